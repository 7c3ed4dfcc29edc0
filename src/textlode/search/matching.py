"""Evaluates any query tree over all of a snapshot's documents."""

from collections.abc import Mapping

import numpy as np

from textlode.analysis import folding
from textlode.index import cells, fields
from textlode.index.columns import Column, spelled
from textlode.index.postings import Postings
from textlode.search.collection import Collection
from textlode.search.query import AnyTerm, Between, Boolean, Equals, Leaf, Node, Words

Frequencies = tuple[np.ndarray, np.ndarray]  # ascending documents (int64), and a frequency for each (float32)


class Matcher:
    """Serves one query: it keeps the postings that it has read, since matching and scoring both need them."""

    def __init__(self, postings: Postings, collection: Collection | None = None) -> None:
        self.postings, self.snapshot = postings, postings.snapshot
        self.collection = collection or Collection(postings)
        self._read: dict[tuple[object, ...], Frequencies] = {}

    def frequencies(self, leaf: Leaf, weights: Mapping[str, float] | None = None) -> Frequencies:
        """The live documents that have a leaf, and how often. ``weights`` replaces the index's field weights."""
        key = (type(leaf), leaf.terms, leaf.field, getattr(leaf, "slop", 0), weights and tuple(weights.items()))
        if key not in self._read:
            docs, counts = self._occurrences(leaf, weights)
            if any(part.deletions for part in self.snapshot.parts):
                live = self.snapshot.live[docs]
                docs, counts = docs[live], counts[live]
            self._read[key] = docs, counts
        return self._read[key]

    def _occurrences(self, leaf: Leaf, weights: Mapping[str, float] | None) -> Frequencies:
        phrases = [leaf.terms] if isinstance(leaf, Words) else [(term,) for term in leaf.terms]
        slop = leaf.slop if isinstance(leaf, Words) else 0
        if leaf.field:
            weights = {leaf.field: 1}
        elif slop and weights is None:  # only a field's own extent keeps a loose phrase from spanning two
            weights = self.snapshot.field_weights
        if weights is not None:
            parts = [
                (docs, np.float32(weight) * counts)
                for field, weight in weights.items()
                for docs, counts in (self.postings.of_phrase(terms, slop, field) for terms in phrases if weight)
            ]
            return parts[0] if len(parts) == 1 else self._summed(parts)
        if isinstance(leaf, Words) and len(leaf.terms) > 1:
            return self.postings.of_phrase(leaf.terms)
        found = self.postings.of_terms(leaf.terms)
        return found if len(leaf.terms) == 1 else self._summed([found])

    def _summed(self, parts: list[Frequencies]) -> Frequencies:
        total = np.zeros(self.snapshot.size, np.float32)
        for docs, counts in parts:
            np.add.at(total, docs, counts)
        docs = np.flatnonzero(total > 0)
        return docs, total[docs]

    def mask(self, node: Node) -> np.ndarray:
        """The live documents that match."""
        mask = self._nothing()
        self._include(node, mask)
        return np.logical_and(mask, self.snapshot.live, out=mask)

    def _nothing(self) -> np.ndarray:
        return np.zeros(self.snapshot.size, np.bool_)

    def _include(self, node: Node, mask: np.ndarray) -> None:
        if isinstance(node, Words | AnyTerm):
            mask[self.frequencies(node)[0]] = True
        elif isinstance(node, Boolean):
            own = self._any(node.should) if node.should else ~self._nothing()
            for child in node.must:
                own &= self._any((child,))
            mask |= own & ~self._any(node.must_not) if node.must_not else own
        else:
            mask |= self._any((node,))

    def _any(self, nodes: tuple[Node, ...]) -> np.ndarray:
        """The union of some nodes. Those that look up one field's values share one pass over its column."""
        mask = self._nothing()
        codes: dict[str, list[int]] = {}
        ids = []
        for node in nodes:
            if isinstance(node, Equals) and not self._has_column(node):
                mask[self._equal_texts(node)] = True
            elif isinstance(node, Equals) and node.field == fields.ID and not (node.prefix or node.value is None):
                ids.append(spelled(node.value))
            elif isinstance(node, Equals | Between):
                codes.setdefault(node.field, []).extend(self._codes(node))
            else:
                self._include(node, mask)
        if ids:
            docs = self.snapshot.find(cells.encode_all(ids))
            mask[docs[docs >= 0]] = True
        for name, wanted in codes.items():
            mask |= self.snapshot.column(name).having(wanted)
        return mask

    def _has_column(self, node: Equals) -> bool:
        text = self.snapshot.fields[node.field] == fields.TEXT
        return not text or all(part.segment.has_column(node.field) for part in self.snapshot.parts)

    def _codes(self, node: Equals | Between) -> list[int]:
        column = self.snapshot.column(node.field)
        if isinstance(node, Between):
            assert column.magnitudes is not None
            return np.flatnonzero((column.magnitudes >= node.low) & (column.magnitudes <= node.high)).tolist()
        if node.value is None:
            return column.missing().tolist()
        wanted = folding.normalize(node.value) if node.ignore_case else spelled(node.value)
        holders = column.by_folded_spelling if node.ignore_case else column.by_spelling
        if node.prefix:
            return [code for spelling, codes in holders.items() if spelling.startswith(wanted) for code in codes]
        return holders.get(wanted, [])

    def _equal_texts(self, node: Equals) -> np.ndarray:
        """Long text has no column: find the documents that have the value's words, then compare what is stored."""
        terms = tuple(token.term for token in self.snapshot.analyzer.tokens(spelled(node.value or "")))
        if terms:
            docs = self.frequencies(Words(terms, "", node.field))[0]
        else:
            docs = np.flatnonzero(self.snapshot.live & (self.snapshot.lengths({node.field: 1}) == 0))
        column = Column.of(self.snapshot.cells(docs, [node.field])[node.field], fields.TEXT)
        return docs[
            column.having(column.missing() if node.value is None else column.by_spelling.get(spelled(node.value), []))
        ]
