"""What an extractor finds, whether it works by rules or was trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textlode.core.display import Records
from textlode.core.errors import InputError
from textlode.core.threads import parallel_map
from textlode.extract.text import Text, batches

_BATCH = 1 << 18  # characters


class _Located(NamedTuple):
    field: str
    value: str
    start: int
    end: int
    confidence: float


class Span(_Located):
    """The tuple (field, value, start, end, confidence). ``value`` is ``text[start:end]``. A rule's confidence is 1.

    Attributes:
        source: "text", or "title" if the offsets count in the title.
        iso_date: a date as ``2024-05-31``, or as much as is known of it: ``2024-05``, ``2024-XX-XX``, ``XXXX-05-31``.
        amount: an amount of money as a number. None for a range, or if its decimal mark is in doubt.
        currency: its ISO 4217 code, or else the sign or word that several currencies share, such as ``$``.
    """

    source: str = "text"
    iso_date: str | None = None
    amount: float | None = None
    currency: str | None = None

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"source": self.source} | vars(self)

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + "".join(f", {name}={own!r}" for name, own in vars(self).items()) + ")"


@dataclass
class Found:
    """Spans as columns, in the order of the texts. ``documents`` holds places in the list of texts.

    ``details`` has columns of objects, named as the attributes of a ``Span`` are, for those that can be found.
    """

    documents: np.ndarray
    fields: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    confidence: np.ndarray
    details: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.documents, self.fields, self.values, self.starts, self.ends, self.confidence

    @classmethod
    def within(
        cls, text: Text, fields: np.ndarray, starts: np.ndarray, ends: np.ndarray, confidence: np.ndarray
    ) -> "Found":
        """From positions in a batch."""
        documents = np.searchsorted(text.starts, starts, "right") - 1
        values = np.array([text.string[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)], object)
        return cls(
            documents, fields, values, starts - text.starts[documents], ends - text.starts[documents], confidence
        )

    @classmethod
    def concatenate(cls, results: Sequence[tuple[int, "Found"]]) -> "Found":
        """From the number of texts in each of some batches, and what was found in it."""
        columns: list[Any] = [*map(np.concatenate, zip(*(result._columns for _, result in results), strict=True))]
        joined = cls(*columns)
        for name in results[0][1].details:
            joined.details[name] = np.concatenate([result.details[name] for _, result in results])
        firsts = np.cumsum([0, *(texts for texts, _ in results[:-1])])
        joined.documents += np.repeat(firsts, [len(result.documents) for _, result in results])
        return joined

    def take(self, rows: np.ndarray) -> "Found":
        taken = Found(*(column[rows] for column in self._columns))
        taken.details = {name: column[rows] for name, column in self.details.items()}
        return taken

    def spans(self) -> list[Span]:
        spans = Records(map(Span, *(column.tolist() for column in self._columns[1:])))
        for name, column in self.details.items():
            for span, detail in zip(spans, column.tolist(), strict=True):
                if detail != getattr(Span, name):
                    setattr(span, name, detail)
        return spans


class Extractor:
    """A subclass supplies ``field_names`` and ``_find``."""

    threads: int | None = None

    def field_names(self) -> list[str]:
        """Every field that can be found."""
        raise NotImplementedError

    def name_fields(self) -> list[str]:
        """The fields that hold names, whose spellings are merged when they are stored in an index."""
        return []

    def normal_forms(self) -> dict[str, list[str]]:
        """The fields that can be a date or an amount, each with those attributes of a ``Span`` that it can have."""
        return {}

    def unreadable_texts(self, texts: Sequence[str]) -> list[int]:
        """The places of the ``texts`` that ``find`` cannot read."""
        return []

    def _find(self, texts: Sequence[str]) -> Found:
        raise NotImplementedError

    def extract(self, text: str, title: str | None = None) -> list[Span]:
        """The spans of one ``text``, from first to last. Rules read a ``title`` first, unless the text repeats it."""
        if not isinstance(text, str):
            raise InputError(f"extract takes one string, not {type(text).__name__}. For many, use extract_table.")
        return self._find_one(text, title).spans()

    def _find_one(self, text: str, title: str | None) -> Found:
        return self._find([text])

    def find(self, texts: Sequence[str], threads: int | None = None, ids: Sequence[object] | None = None) -> Found:
        """The spans of many ``texts``. Their ``ids`` name any that cannot be read, in a notice."""
        return in_batches(lambda some: self._find(texts[some]), texts, threads or self.threads, _BATCH)


def in_batches(find: Callable[[slice], Found], texts: Sequence[str], threads: int | None, most: int) -> Found:
    """What ``find`` gives for runs of up to about ``most`` characters, which the threads share."""
    runs = batches(np.fromiter(map(len, texts), np.int64, len(texts)), most, threads)
    results = parallel_map(lambda run: find(slice(*run)), runs, threads)
    return Found.concatenate([(stop - start, result) for (start, stop), result in zip(runs, results, strict=True)])
