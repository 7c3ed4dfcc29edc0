"""What rules can say about a page or a link, and whether a rule holds.

A clause's variables form a star: each new one is tied by one link to a variable of the head. Its branches can then be
tested one by one, in time that is linear in the links, where a table of bindings would grow with their square.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textlode.core.saveable import Saveable, require
from textlode.kernels.sparse import SparseRows
from textlode.links.graph import LinkGraph


class Predicates(NamedTuple):
    """An entry in row i and column j means that the predicate ``names[j]`` is true of thing i."""

    truth: SparseRows
    names: Sequence[str]

    def select(self, names: Sequence[str]) -> "Predicates":
        """These predicates, in this order. One that is not here is true of nothing."""
        numbers = {name: number for number, name in enumerate(names)}
        columns = np.array([numbers.get(name, -1) for name in self.names], np.int32)[self.truth.indices]
        kept = self.truth.keep(columns >= 0)
        return Predicates(SparseRows(kept.indptr, columns[columns >= 0], kept.data, len(names)), names)


class Aspect(NamedTuple):
    """Predicates of a view's items. ``arguments`` is how they are written, with {} for the branch's new variable."""

    predicates: Predicates
    rows: np.ndarray  # int32: each item's row of the predicates
    arguments: str


@dataclass
class View:
    """Example ``e`` has the items ``starts[e]`` to ``starts[e + 1]``: itself alone, or its links in one direction."""

    starts: np.ndarray
    aspects: list[Aspect]
    link: str = ""  # the literal that brings in a new variable, if there is one

    def passing(self, aspect: int, column: int, negated: bool) -> np.ndarray:
        """Whether a literal holds for each item."""
        predicates, rows, _ = self.aspects[aspect]
        holders, true = predicates.truth.transposed, np.zeros(len(predicates.truth), bool)
        true[holders.indices[holders.indptr[column] : holders.indptr[column + 1]]] = True
        return true[rows] != negated

    def having(self, items: np.ndarray) -> np.ndarray:
        """Whether each example has one of the items that this mask marks."""
        return np.diff(np.append(0, items.cumsum())[self.starts]) > 0 if self.link else items


Literal = tuple[int, str, bool]  # an aspect, a predicate's name, and whether it is negated
Branch = tuple[int, list[Literal]]  # a view, and what one of an example's items must satisfy


class Rule(Saveable):
    """A clause. In training it was true of ``right`` positive examples and ``wrong`` negative ones."""

    def __init__(self, branches: list[Branch], body: str, right: int, wrong: int, confidence: float) -> None:
        self.branches, self.body = branches, body
        self.right, self.wrong, self.confidence = right, wrong, confidence

    def _verify(self) -> None:
        require(all(isinstance(name, str) for name in [self.body, *self.predicates]))

    def __repr__(self) -> str:
        return f"<Rule {self.body}: {self.right} right, {self.wrong} wrong>"

    @property
    def predicates(self) -> list[str]:
        return [name for _, literals in self.branches for _, name, _ in literals]

    def holds(self, views: Sequence[View]) -> np.ndarray:
        """Whether it is true of each example."""
        result = np.ones(len(views[0].starts) - 1, bool)
        for number, literals in self.branches:
            view = views[number]
            items = np.ones(view.starts[-1], bool)
            for aspect, name, negated in literals:
                names = view.aspects[aspect].predicates.names
                items &= view.passing(aspect, names.index(name), negated) if name in names else negated
            result &= view.having(items)
        return result


def written(branches: list[Branch], views: Sequence[View]) -> str:
    """A clause's body in Prolog's notation."""
    parts, variables = [], iter("BCDEFGHIJKLMNOPQRSTUVWXYZ")
    for number, literals in branches:
        view = views[number]
        variable = next(variables) if view.link else ""
        parts += [view.link.format(variable)] if view.link else []
        for aspect, name, negated in literals:
            atom = f"{name}({view.aspects[aspect].arguments.format(variable)})"
            parts.append(f"not({atom})" if negated else atom)
    return ", ".join(parts)


def page_views(pages: Predicates, graph: LinkGraph | None = None, anchors: Predicates | None = None) -> list[View]:
    """For rules about a page A. ``pages`` has a row for each page, and ``anchors`` one for each of ``graph.inner``."""
    everyone = np.arange(len(pages.truth), dtype=np.int32)
    own = View(np.arange(len(everyone) + 1), [Aspect(pages, everyone, "A")])
    return [own] if graph is None else [own, *_neighbours(pages, graph, anchors)]


def link_views(pages: Predicates, graph: LinkGraph, anchors: Predicates | None = None) -> list[View]:
    """For rules about a link from A to B. The examples are the links of ``graph.inner``."""
    links = np.arange(len(graph.inner), dtype=np.int32)
    aspects = [Aspect(pages, graph.sources, "A"), Aspect(pages, graph.targets, "B")]
    return [View(np.arange(len(links) + 1), aspects + ([Aspect(anchors, links, "A, B")] if anchors else []))]


def _neighbours(pages: Predicates, graph: LinkGraph, anchors: Predicates | None) -> list[View]:
    views = []
    for near, far, pair in (graph.targets, graph.sources, "{}, A"), (graph.sources, graph.targets, "A, {}"):
        links = np.argsort(near, kind="stable").astype(np.int32)
        aspects = [Aspect(pages, far[links], "{}")] + ([Aspect(anchors, links, pair)] if anchors else [])
        views.append(View(np.searchsorted(near[links], np.arange(len(graph) + 1)), aspects, f"link_to({pair})"))
    return views
