"""Writes a query's tree as a plan. See ``plan_reader`` for its language.

Words and phrases become cursors in the kernel. The df of an expansion or a pattern takes all its documents, so those
are listed first. Conditions on values become bit sets.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from textlode.index.postings import Frequencies
from textlode.search.execution.executor import Executor
from textlode.search.execution.kernel import END
from textlode.search.execution.replaced_cells import ReplacedCells
from textlode.search.execution.ties import is_typed
from textlode.search.query.tree import AnyTerm, Between, Boolean, Equals, Hints, Leaf, Node, Words, leaf_language

_MOST_WORDS = 1000  # of some clauses side by side. Past this they become a bit set, so that a plan stays small.
_MOST_TYPED = 8  # terms of a listed leaf that have a say in ties


class LeafSource(Protocol):
    """A ``Matcher``."""

    replaced: ReplacedCells

    def frequencies(self, leaf: Leaf, weights: Mapping[str, float] | None = None) -> Frequencies: ...
    def bits(self, node: Node) -> np.ndarray: ...
    def any_value(self, nodes: Sequence[Equals | Between]) -> np.ndarray: ...
    def any_term(self, terms: Sequence[str]) -> np.ndarray: ...


@lru_cache(64)
def boost(weight: float) -> str:
    """A weight, as a plan has it."""
    return f"^{np.float64(weight).view(np.int64)};"


def _size(node: Node) -> int:
    """About how many cursors or bit sets a node needs."""
    if isinstance(node, Boolean):
        return 1 + sum(map(_size, (*node.must, *node.should, *node.must_not)))
    return len(node.terms) if type(node) is Words else 1


class TreePlan:
    """A plan's ``program``. It holds the arrays that the program points to, so it must outlive the run."""

    def __init__(
        self,
        root: Node,
        source: LeafSource,
        executor: Executor,
        scored: bool = False,
        spellings: str = "",
        weigh: Callable[[Leaf], float] | None = None,
    ) -> None:
        """Unless it is ``scored``, it can only be matched. ``weigh`` gives a leaf's whole weight, idf and all."""
        self._source, self._executor, self._weigh = source, executor, weigh
        self._held: list[object] = []
        self._terms: list[str] = ["0"]
        self._typed: list[str] = []  # clauses for the terms of listed leaves, which only settle ties
        self._typed_terms: list[str] = []
        self._has_ties = bool(spellings)
        text = " ".join([self._node(root, scored, True), *self._typed])
        terms = "\t".join(self._terms + self._typed_terms)
        self.program = f"={int(bool(weigh))};{text}\n{terms}\n{spellings or 0}\n".encode(errors="replace") + END

    def _address(self, array: np.ndarray) -> int:
        self._held.append(array)
        return array.ctypes.data

    def _field(self, name: str | None) -> int:
        address, held = self._executor.field(name)
        self._held.append(held)
        return address

    def _node(self, node: Node, scores: bool, typed: bool) -> str:
        if isinstance(node, Boolean):
            return self._group(node, scores, typed and type(node) is not Hints)
        if not isinstance(node, Leaf):
            return f"@{self._address(self._source.any_value([node]))};"
        if not node.terms:
            return "#0;0;0;"
        text = ""
        if scores:
            weight, language = self._weigh(node) if self._weigh else node.weight, leaf_language(node)
            text = (boost(weight) if weight != 1 else "") + (f"%{language};" if language else "")
            typed = typed and self._has_ties and is_typed(node)
        if not self._source.replaced.have(node):
            if type(node) is Words or (type(node) is AnyTerm and len(node.terms) == 1):
                return text + ("" if typed else "!") + self._words(node)
            if not scores and type(node) is AnyTerm and not node.field:
                return f"@{self._address(self._source.any_term(node.terms))};"
        if scores and typed:
            self._typed_terms += node.terms[:_MOST_TYPED]
            self._typed += ["?^0;w"] * len(node.terms[:_MOST_TYPED])
        docs, frequencies = self._source.frequencies(node)
        field = f"${self._field(node.field)};" if scores and node.field else ""
        return f"{text}{field}#{self._address(docs)};{self._address(frequencies)};{len(docs)};"

    def _words(self, leaf: Words | AnyTerm) -> str:
        self._terms += leaf.terms
        field = f"${self._field(leaf.field)};" if leaf.field else ""
        if not isinstance(leaf, Words) or len(leaf.terms) == 1:
            return field + "w"
        phrase = f'{field}"{"w " * len(leaf.terms)}"'
        return f"&{self._field(None)};{phrase}~{leaf.slop}" if leaf.slop else phrase

    def _group(self, node: Boolean, scores: bool, typed: bool) -> str:
        clauses = self._clauses(node.must, "+", scores, typed)
        clauses += self._clauses(node.should, "", scores, typed)
        clauses += self._clauses(node.must_not, "-", False, False)
        clauses += self._clauses(node.optional, "?", scores, typed) if scores else []
        return f"[{' '.join(clauses)}]"

    def _clauses(self, nodes: Sequence[Node], sign: str, scores: bool, typed: bool) -> list[str]:
        if not nodes:
            return []
        if sign != "+":  # most languages have no word for a wildcard
            nodes = [node for node in nodes if type(node) is not AnyTerm or node.terms] or nodes[:1]
        sets = []
        if sign != "+" and (values := [node for node in nodes if isinstance(node, Equals | Between)]):
            sets.append(self._source.any_value(values))
            nodes = [node for node in nodes if not isinstance(node, Equals | Between)]
        if not scores and len(nodes) > 1 and sum(sizes := list(map(_size, nodes))) > _MOST_WORDS:
            sets.append(self._in_turns(nodes, sizes, sign == "+"))
            nodes = ()
        return [f"{sign}@{self._address(own)};" for own in sets] + [
            sign + self._node(node, scores, typed) for node in nodes
        ]

    def _in_turns(self, nodes: Sequence[Node], sizes: list[int], needs_all: bool) -> np.ndarray:
        """The documents that have all, or any, of more clauses than one plan should hold."""
        bits, start = None, 0
        while start < len(nodes):
            stop, total = start + 1, sizes[start]
            while stop < len(nodes) and (total := total + sizes[stop]) <= _MOST_WORDS:
                stop += 1
            some = tuple(nodes[start:stop])
            own = self._source.bits(Boolean(must=some) if needs_all else Boolean(should=some))
            bits, start = own if bits is None else bits & own if needs_all else bits | own, stop
        assert bits is not None
        return bits
