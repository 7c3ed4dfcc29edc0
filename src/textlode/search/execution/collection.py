"""The numbers of the whole collection that scores depend on.

Each is a sum over documents. Rankings take them from here alone, so a shard that is told the sums scores its
documents as the whole index would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from textlode.index import languages
from textlode.index.postings import Frequencies, Postings
from textlode.index.segment_field import SegmentField
from textlode.index.snapshot import Snapshot, id_strings
from textlode.kernels.strings import Strings
from textlode.search.query.tree import Leaf

Weights: TypeAlias = tuple[tuple[str, float], ...]


class FrequencySource(Protocol):
    """What a sum is measured with: a ``Matcher``."""

    snapshot: Snapshot
    postings: Postings

    def indexed(self, leaf: Leaf, weights: Mapping[str, float] | None = None) -> Frequencies: ...


@dataclass(unsafe_hash=True, slots=True)  # never changed, but a frozen one is slower to make
class Holders:
    """A leaf's document frequency: in the fields that ``weights`` count, and ``among`` some ids if any are given."""

    leaf: Leaf
    weights: Weights | None = None
    among: tuple[str, ...] | None = None

    @classmethod
    def of(cls, leaf: Leaf, weights: Mapping[str, float] | None = None, among: tuple[str, ...] | None = None) -> Self:
        return cls(replace(leaf, label="", weight=1.0), tuple(weights.items()) if weights else None, among)

    def measure(self, matcher: FrequencySource) -> int:
        docs, _ = matcher.indexed(self.leaf, dict(self.weights) if self.weights else None)
        if not self.among:
            return len(docs) if self.among is None else 0
        return int(np.isin(np.unique(matcher.snapshot.find(id_strings(self.among))), docs).sum())


@dataclass(frozen=True)
class Length:
    """The tokens in some fields of each language's documents, each field counted by its weight."""

    weights: Weights

    def measure(self, matcher: FrequencySource) -> np.ndarray:
        snapshot, weights = matcher.snapshot, dict(self.weights)

        def add_up() -> np.ndarray:
            if list(weights.values()) != [1]:
                return np.bincount(snapshot.doc_languages, snapshot.lengths(weights), languages.COUNT)
            parts = map(SegmentField.tokens, matcher.postings.fields(weights).segments, snapshot.segments)
            return sum(parts, np.zeros(languages.COUNT))

        return snapshot.derived(self, add_up)


Total: TypeAlias = str | Holders | Length  # a string is a term, and stands for its df


class CollectionStatistics:
    """The statistics of a collection that is all in one snapshot. Shards subclass this."""

    is_whole = True  # so that kernels may count a term's documents themselves

    def __init__(self, postings: Postings) -> None:
        self.postings = postings
        self.sizes = postings.snapshot.sizes

    def documents_of(self, terms: Strings) -> np.ndarray:
        """For each term, how many documents its language has."""
        return self.sizes.documents[languages.languages_of(terms)]

    def df(self, terms: Sequence[str] | Strings) -> np.ndarray:
        """For each term, how many documents have it."""
        return self.postings.find(terms).df

    def totals(self, matcher: FrequencySource, wanted: Sequence[Total]) -> dict[Total, Any]:
        """Ask for all that a query needs at once: on a shard, each call may cost a round of messages."""
        terms = [total for total in wanted if isinstance(total, str)]
        found: dict[Total, Any] = dict(zip(terms, self.postings.find(terms).df.tolist(), strict=True)) if terms else {}
        return found | {total: total.measure(matcher) for total in wanted if not isinstance(total, str)}
