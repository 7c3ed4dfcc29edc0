"""Documents that are copies, or nearly copies, of others."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.cluster.canopies import find_canopies
from textlode.core.errors import check_number
from textlode.core.progress import notice
from textlode.kernels.sparse import SparseRows
from textlode.models.documents import Documents, Fields, language_of, read_texts
from textlode.models.vectorizer import Vectorizer

THRESHOLD = 0.85
_NUMBER = re.compile(  # with its minus, currency sign and scale
    r"(?:(?<![\w-])[-−])?[$¢-¥₠-₿]?(?:(?<![\w-])[-−])?\d+(?:[.,]\d+)*"
    r"(?: ?(?:[%€]|(?i:[kmb]|bn|[mb]ln|mio|mrd|thousand|[a-z]{1,2}illi[oa][a-z]+)\b))?"
)
_PROSE = 20  # characters. A longer value that the text holds is compared there, by its words.

Facts = tuple[Hashable, ...]  # a document's numbers, in order, and then its other fields with their values


@dataclass
class Duplicates:
    """The positions of a document and of its later copies, and each one's similarity to that first."""

    documents: list[int]
    similarities: list[float]


def find_duplicates(
    docs: Documents,
    threshold: float = THRESHOLD,
    *,
    language: str | Analyzer | None = None,
    fields: Fields = None,
    other_fields: Callable[[np.ndarray], list[dict[str, Any]]] | None = None,
) -> list[Duplicates]:
    """Groups of near-duplicates, the largest first.

    Similarity is the cosine between two documents' sets of words and of adjacent pairs of words. Each document
    joins the first earlier one that is at least ``threshold`` similar and is no copy itself, so groups never
    chain. The two must also agree in their numbers, and in the ``other_fields`` that a function gives for some
    positions: one may have more of those, but none that differs. Documents without words are in no group.
    """
    check_number("threshold", threshold, most=1)
    texts = read_texts(docs, fields)
    if not texts.strings.offsets[-1] - texts.strings.offsets[0]:
        return []
    rows = Vectorizer("boolean", features=["words", "words:2"], language=language_of(docs, language)).fit_rows(texts)
    members = find_canopies(rows, threshold).members
    members = members.take(np.flatnonzero(members.lengths > 1))
    alike = np.sort(members.indices).astype(np.int64)
    strings = texts.take(alike).strings.tolist()
    records = other_fields(alike) if other_fields else [{}] * len(alike)
    facts = {row: _facts("\n".join(strings[at :: len(alike)]), records[at]) for at, row in enumerate(alike.tolist())}

    groups: list[Duplicates] = []
    for number in range(len(members)):
        canopy = members.slice(number, number + 1)
        cosines = dict(sorted(zip(canopy.indices.tolist(), canopy.data.tolist(), strict=True)))
        groups += _agreeing(cosines, facts, rows, threshold)
    if differing := len(groups) - len(members):
        hint = " To compare the text alone, name its field with --field or fields=." if any(records) else ""
        notice(f"Documents that read like an earlier one, but differ in a number or a field: {differing:,}.{hint}")
    return sorted(
        (group for group in groups if len(group.documents) > 1), key=lambda g: (-len(g.documents), g.documents)
    )


def _facts(text: str, record: Mapping[str, Any]) -> Facts:
    values = ((name, getattr(value, "value", value)) for name, value in record.items())
    fields = [
        (name, " ".join(value.casefold().split()) if isinstance(value, str) else _hashable(value))
        for name, value in values
        if not (isinstance(value, str) and (not value.strip() or (len(value) > _PROSE and value.strip() in text)))
    ]
    return (*_NUMBER.findall(text), *fields)


def _hashable(value: Any) -> Hashable:
    return value if isinstance(value, Hashable) else repr(value)


def _agreeing(
    cosines: dict[int, float], facts: dict[int, Facts], rows: SparseRows, threshold: float
) -> Iterator[Duplicates]:
    """Split documents that read like the first, given their ``cosines`` to it, into groups whose facts agree.

    Of two that agree, one has the other's rarest fact. So the rows of a template are not all compared.
    """
    first = next(iter(cosines))
    holders = Counter(chain.from_iterable(facts[row] for row in cosines))
    groups: dict[int, Duplicates] = {}
    by_fact, by_rarest = defaultdict[Hashable, list[int]](list), defaultdict[Hashable, list[int]](list)
    for row, to_first in cosines.items():
        own = facts[row]
        rarest = min(own, key=holders.__getitem__, default=None)
        candidates = {first, *by_fact.get(rarest, ()), *chain.from_iterable(by_rarest.get(fact, ()) for fact in own)}
        for original in sorted(candidates - {row}):
            if _agree(own, facts[original]):
                cosine = to_first if original == first else _cosine(rows, original, row)
                if original == first or cosine >= threshold - 1e-5:
                    groups[original].documents.append(row)
                    groups[original].similarities.append(round(cosine, 4))
                    break
        else:
            groups[row] = Duplicates([row], [1.0])
            by_rarest[rarest].append(row)
            for fact in set(own):
                by_fact[fact].append(row)
    yield from groups.values()


def _agree(one: Facts, other: Facts) -> bool:
    """Whether the shorter is a subsequence of the longer."""
    shorter, longer = (one, iter(other)) if len(one) <= len(other) else (other, iter(one))
    return all(fact in longer for fact in shorter)


def _cosine(rows: SparseRows, one: int, other: int) -> float:
    first, second = (set(rows.slice(row, row + 1).indices.tolist()) for row in (one, other))
    return float(len(first & second) / (len(first) * len(second)) ** 0.5)
