"""What an extractor finds, whether it works by rules or was trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textlode.core.display import Records
from textlode.core.errors import InputError
from textlode.core.threads import parallel_map
from textlode.extract.text import Text, batches

_BATCH = 1 << 18  # characters


class Span(NamedTuple):
    """``value`` is ``text[start:end]``. A rule's ``confidence`` is 1."""

    field: str
    value: str
    start: int
    end: int
    confidence: float


@dataclass
class Found:
    """Spans as columns, in the order of the texts. ``documents`` holds places in the list of texts."""

    documents: np.ndarray
    fields: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    confidence: np.ndarray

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
        joined = cls(*map(np.concatenate, zip(*(vars(result).values() for _, result in results), strict=True)))
        firsts = np.cumsum([0, *(texts for texts, _ in results[:-1])])
        joined.documents += np.repeat(firsts, [len(result.documents) for _, result in results])
        return joined

    def take(self, rows: np.ndarray) -> "Found":
        return Found(*(column[rows] for column in vars(self).values()))

    def spans(self) -> list[Span]:
        columns = self.fields, self.values, self.starts, self.ends, self.confidence
        return Records(map(Span, *(column.tolist() for column in columns)))


class Extractor:
    """A subclass supplies ``field_names`` and ``_find``."""

    threads: int | None = None

    def field_names(self) -> list[str]:
        """Every field that can be found."""
        raise NotImplementedError

    def name_fields(self) -> list[str]:
        """The fields that hold names, whose spellings are merged when they are stored in an index."""
        return []

    def unreadable_texts(self, texts: Sequence[str]) -> list[int]:
        """The places of the ``texts`` that ``find`` cannot read."""
        return []

    def _find(self, texts: Sequence[str]) -> Found:
        raise NotImplementedError

    def extract(self, text: str) -> list[Span]:
        """The spans of one ``text``, from first to last."""
        if not isinstance(text, str):
            raise InputError(f"extract takes one string, not {type(text).__name__}. For many, use extract_table.")
        return self._find([text]).spans()

    def find(self, texts: Sequence[str], threads: int | None = None, ids: Sequence[object] | None = None) -> Found:
        """The spans of many ``texts``. Their ``ids`` name any that cannot be read, in a notice."""
        threads = threads or self.threads
        runs = batches(np.fromiter(map(len, texts), np.int64, len(texts)), _BATCH, threads)
        results = parallel_map(lambda run: self._find(texts[run[0] : run[1]]), runs, threads)
        return Found.concatenate([(stop - start, result) for (start, stop), result in zip(runs, results, strict=True)])
