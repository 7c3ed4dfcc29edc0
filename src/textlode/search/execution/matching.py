"""All the documents that match a query tree, and all those that have one of its leaves."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from textlode.index import bitsets, cells, fields
from textlode.index.columns import Column, spelled
from textlode.index.field_values import FieldValues, Layer
from textlode.index.languages import Language
from textlode.index.postings import Frequencies, Postings
from textlode.search.execution.collection import CollectionStatistics
from textlode.search.execution.executor import Executor
from textlode.search.execution.patterns import pattern_frequencies
from textlode.search.execution.replaced_cells import ReplacedCells
from textlode.search.execution.tree_plans import TreePlan
from textlode.search.execution.values import with_values
from textlode.search.query.tree import (
    EVERYTHING,
    Between,
    Boolean,
    Equals,
    IdSet,
    Leaf,
    Node,
    Pattern,
    Words,
    is_phrase,
)
from textlode.search.query.words import split_query


def _is_one_value(node: Equals) -> bool:
    return not (node.prefix or node.wildcard or node.value is None)


class Matcher:
    """Serves one query: it keeps the postings that it has read, since matching and scoring both need them."""

    def __init__(self, postings: Postings, collection: CollectionStatistics | None = None) -> None:
        self.postings, self.snapshot = postings, postings.snapshot
        self.collection = collection or CollectionStatistics(postings)
        self.replaced = ReplacedCells.of(self.snapshot)
        self._read: dict[tuple[object, ...], Frequencies] = {}

    def frequencies(self, leaf: Leaf, weights: Mapping[str, float] | None = None) -> Frequencies:
        """The live documents that have a leaf, ascending, and how often. ``weights`` replaces the index's own."""
        found = self.indexed(leaf, weights)
        if self.replaced.have(leaf):
            return self.replaced.taken_from(found, self.snapshot, leaf, partial(self.indexed, leaf))
        return found

    def indexed(self, leaf: Leaf, weights: Mapping[str, float] | None = None) -> Frequencies:
        """``frequencies``, with replaced values still counted. A df is of these, so it is the same on every path."""
        said = leaf.slots if type(leaf) is Pattern else leaf.terms
        key = (type(leaf), said, leaf.field, getattr(leaf, "slop", 0), weights and tuple(weights.items()))
        if key not in self._read:
            counted = {leaf.field: 1.0} if leaf.field else weights
            if type(leaf) is Pattern:
                found = pattern_frequencies(self.postings, leaf, counted)
            elif is_phrase(leaf):
                found = self.postings.of_phrase(leaf.terms, leaf.slop, counted)
            elif len(leaf.terms) > 1:
                found = self.postings.of_any(leaf.terms, counted)
            else:
                found = self.postings.of_terms(leaf.terms, counted)
            self._read[key] = found
        return self._read[key]

    def bits(self, node: Node) -> np.ndarray:
        """The bit set of the live documents that match."""
        while type(node) is Boolean and len(only := (*node.must, *node.should)) == 1 and not node.must_not:
            node = only[0]
        if isinstance(node, Equals | Between):
            bits = self.any_value([node])
            return np.bitwise_and(bits, self.snapshot.live_bits, out=bits)
        if node == EVERYTHING:
            return self.snapshot.live_bits.copy()
        executor = Executor(self.postings)
        plan = TreePlan(node, self, executor)
        found = executor.bits(plan.program, self.snapshot.live_bits.ctypes.data)
        assert found is not None
        return found

    def mask(self, node: Node) -> np.ndarray:
        return bitsets.to_mask(self.bits(node))

    def any_term(self, terms: Sequence[str]) -> np.ndarray:
        """The bit set of the documents that have any of some terms, deleted ones too."""
        self.postings.mark(terms, bits := bitsets.empty(self.snapshot.size))
        return bits

    def any_value(self, nodes: Sequence[Equals | Between]) -> np.ndarray:
        """The bit set of the documents that meet any of some conditions. Those on one field share a pass."""
        bits = bitsets.empty(self.snapshot.size)
        values: dict[str, list[Equals | Between]] = {}
        ids: list[str] = []
        for node in nodes:
            if isinstance(node, Equals) and isinstance(node.value, IdSet):
                docs = self.snapshot.find(node.value.strings)
                bitsets.include(bits, docs[docs >= 0])
            elif isinstance(node, Equals) and not self._has_column(node):
                bitsets.include(bits, self._equal_texts(node))
            elif isinstance(node, Equals) and node.field == fields.ID and _is_one_value(node):
                ids.append(spelled(node.value))
            else:
                values.setdefault(node.field, []).append(node)
        if ids:
            docs = self.snapshot.find(cells.encode_all(ids))
            bitsets.include(bits, docs[docs >= 0])
        for name, wanted in values.items():
            bits |= with_values(self.snapshot.values(name), wanted)
        return bits

    def _has_column(self, node: Equals) -> bool:
        text = self.snapshot.fields[node.field] == fields.TEXT
        return not text or all(live.segment.has_column(node.field) for live in self.snapshot.segments)

    def _equal_texts(self, node: Equals) -> np.ndarray:
        """Long text has no column: find the documents that have the value's words, then compare what is stored."""
        # A joined text is indexed in parts, which no phrase spans. A paragraph is within one.
        paragraphs = map(split_query, spelled(node.value or "").split("\n\n"))
        if words := [word.word for word in next(filter(None, paragraphs), ())]:
            readings = (Language(self.snapshot.analyzer, own).terms(words) for own in self.snapshot.languages)
            phrases = tuple(Words(tuple(terms), "", node.field) for terms in readings)
            docs = bitsets.members(self.bits(Boolean(should=phrases)))
        else:
            docs = np.flatnonzero(self.snapshot.live & (self.snapshot.lengths({node.field: 1}) == 0))
        column = Column.of(self.snapshot.cells(docs, [node.field])[node.field], fields.TEXT)
        values = FieldValues([Layer(len(docs), None, column)], [0], len(docs) + 63 & -64, fields.TEXT)
        return docs[bitsets.members(with_values(values, [Equals(node.field, node.value)]))]
