"""Iterative collective classification (Neville and Jensen 2000), trained in stacked rounds (Kou and Cohen 2007).

Each round classifies every page again, from its own evidence and from what the last round believed of the pages that
link to it, that it links to, and that are cited with it. Each round has its own weights, learnt from beliefs that are
as uncertain as those that it will meet.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from textlode.core.saveable import Saveable
from textlode.kernels.sparse import SparseRows
from textlode.links.combiner import Combiner
from textlode.links.graph import LinkGraph

Evidence = Sequence[np.ndarray]  # pages × classes scores of each view of a page, its text first

ROUNDS = 2
_NEAR = 3  # links on either side that count as next to one
_USUAL_TRUST = [0.0, 0.0, 1.0, 1.0]  # in the four kinds of neighbour


class Known(NamedTuple):
    """Pages whose classes are given: their numbers, and a matrix of bools with a column for each class."""

    pages: np.ndarray
    truth: np.ndarray

    def take(self, rows: np.ndarray) -> "Known":
        return Known(self.pages[rows], self.truth[rows])

    def imposed_on(self, beliefs: np.ndarray) -> np.ndarray:
        beliefs[self.pages] = self.truth
        return beliefs


def usual_trust(evidence: Evidence) -> list[float]:
    """For margins of an SVM: the text counts most."""
    return [3.0] + [1.0] * (len(evidence) - 1)


class IterativeClassification(Saveable):
    def fit(self, graph: LinkGraph, evidence: Evidence, known: Known, multilabel: bool) -> Self:
        """The evidence of the known pages must come from models that did not learn from them."""
        self.stages_: list[Combiner] = []
        opinions, usual = list(evidence), usual_trust(evidence)
        for stage in range(ROUNDS + 1):
            if stage:
                opinions = [*evidence, *neighbourhood(graph, self.stages_[-1].beliefs(opinions))]
            seen = [opinion[known.pages] for opinion in opinions]
            self.stages_.append(Combiner(seen, known.truth, multilabel, usual + _USUAL_TRUST * bool(stage)))
        return self

    def scores(self, graph: LinkGraph, evidence: Evidence, known: Known) -> np.ndarray:
        """Log-odds for each page and class. A known page's label speaks only to its neighbours."""
        opinions = list(evidence)
        for stage in self.stages_[:-1]:
            opinions = [*evidence, *neighbourhood(graph, known.imposed_on(stage.beliefs(opinions)))]
        return self.stages_[-1].scores(opinions)


def neighbourhood(graph: LinkGraph, beliefs: np.ndarray) -> list[np.ndarray]:
    """Mean beliefs of the pages that link to each page, that it links to, that share a citing page with it, and that
    are cited next to it. A citing page counts by how alike the pages that it cites are: a list of students, most."""
    out, cited = graph.matrix, beliefs[graph.matrix.indices]
    citing, sums = np.repeat(np.arange(len(out)), out.lengths), out.dot(beliefs)
    others = (out.lengths[citing] - 1).astype(np.float32)[:, None]
    near, weights = np.zeros_like(cited), np.zeros_like(others)
    for step in range(1, _NEAR + 1):
        same = (citing[step:] == citing[:-step])[:, None] / np.float32(step)
        for here, there in (np.s_[step:], np.s_[:-step]), (np.s_[:-step], np.s_[step:]):
            near[here] += same * cited[there]
            weights[here] += same
    links_to = SparseRows(np.arange(len(cited) + 1), out.indices, out.data, len(out)).transposed

    def pooled(means: np.ndarray, scale: np.ndarray | int) -> np.ndarray:
        purity = np.square(np.square(means).sum(axis=1, keepdims=True)) * scale
        return links_to.dot(means * purity) / (links_to.dot(purity) + np.float32(0.1))

    means = [
        out.transposed.dot(beliefs) / (out.transposed.lengths[:, None] + 1),
        sums / (out.lengths[:, None] + 1),
        pooled((sums[citing] - cited) / (others + 1), 1),
        pooled(near / (weights + np.float32(0.5)), np.log(others + 2)),
    ]
    return [2 * mean.astype(np.float32) for mean in means]  # on the scale of the evidence
