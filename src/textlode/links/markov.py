"""A pairwise Markov network over the classes of pages (after Taskar, Abbeel and Koller 2002).

    P(y) ∝ exp(Σᵢ uᵢ(yᵢ) + Σ₍ᵢ,ⱼ₎ wᵢⱼ θₜ(yᵢ, yⱼ))

An edge is of one of two types t: a link from i to j, or two pages that a third cites close together. Only close
ones, so that the edges are no more than a few times the links. wᵢⱼ = 1 / √(degreeᵢ degreeⱼ) keeps a hub from outvoting
a page's own words. u and θ maximise the pseudo-likelihood, and marginals come from loopy belief propagation.
"""

from typing import NamedTuple, Self

import numpy as np

from textlode.core.errors import InputError
from textlode.core.probabilities import log_sum_exp
from textlode.core.saveable import Saveable, require_array
from textlode.kernels.jit import kernel
from textlode.links.collective import Evidence, Known, usual_trust
from textlode.links.combiner import Combiner
from textlode.links.graph import LinkGraph

_NEAR = 3
_SWEEPS = 20
_SETTLED = 0.02  # the greatest change of a message's logarithm at which propagation stops
_CERTAIN = 30.0


class Edges(NamedTuple):
    """Edge e joins the pages ``ends[e]`` with the potential ``weights[e] * tables[kinds[e]]``."""

    ends: np.ndarray
    weights: np.ndarray
    kinds: np.ndarray


class MarkovNetwork(Saveable):
    def fit(self, graph: LinkGraph, evidence: Evidence, known: Known, multilabel: bool) -> Self:
        """The evidence of the known pages must come from models that did not learn from them."""
        if multilabel:
            raise InputError("A Markov network needs one label a page. For several, use the method collective.")
        usual, seen = usual_trust(evidence), [opinion[known.pages] for opinion in evidence]
        beliefs = known.imposed_on(Combiner(seen, known.truth, False, usual).beliefs(evidence))
        (ends, weights, kinds), sums = _edges(graph), np.zeros((3, *beliefs.shape), np.float32)
        for side in 0, 1:  # what a page hears as a link's source, as its target, and as one of two cited together
            np.add.at(sums, (np.where(kinds, 2, side), ends[:, side]), weights[:, None] * beliefs[ends[:, 1 - side]])
        self.own_ = Combiner([*seen, *sums[:, known.pages]], known.truth, False, [*usual, 0, 0, 2])
        as_source, as_target, together = self.own_.weights[-3:]
        self.tables_ = np.array([_joint(as_source, as_target), _joint(together, together)])
        return self

    def scores(self, graph: LinkGraph, evidence: Evidence, known: Known) -> np.ndarray:
        """Log-marginals, up to a constant. A known page's label speaks only to its neighbours."""
        own = self.own_.scores(evidence).astype(float)
        given = own.copy()
        given[known.pages] = _CERTAIN * known.truth
        return (own + propagate(given, _edges(graph), self.tables_)).astype(np.float32)

    def _verify(self) -> None:
        require_array(self.tables_, np.float64, 2, len(self.own_.bias), len(self.own_.bias))


def _joint(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One table from the two ends' weights, each of them indexed by the other end's class and then by its own."""
    pulls = [weights.mean(axis=0) for weights in (first, second)]
    shared = ((first - pulls[0]).T + second - pulls[1]) / 2
    return (shared + pulls[0][:, None] + pulls[1]).astype(float)


def _edges(graph: LinkGraph) -> Edges:
    cited = graph.matrix.indices.astype(np.int64)
    citing = np.repeat(np.arange(len(graph)), graph.matrix.lengths)
    close = np.concatenate(
        [
            np.column_stack([cited[step:], cited[:-step]])[citing[step:] == citing[:-step]]
            for step in range(1, _NEAR + 1)
        ]
    )
    pairs = np.unique(close.min(axis=1) * len(graph) + close.max(axis=1))
    parts, weights = [np.column_stack([citing, cited]), np.column_stack(np.divmod(pairs, len(graph)))], []
    for ends in parts:
        weights.append(1 / np.sqrt(np.bincount(ends.ravel())[ends].prod(axis=1)))
    return Edges(np.concatenate(parts), np.concatenate(weights), np.repeat([0, 1], list(map(len, parts))))


def propagate(own: np.ndarray, edges: Edges, tables: np.ndarray, tol: float = _SETTLED) -> np.ndarray:
    """The sum of the log-messages that reach each page. Without loops, adding ``own`` gives exact log-marginals."""
    totals, messages = (
        own - log_sum_exp(own),
        np.zeros((len(edges.ends), 2, own.shape[1]), np.float32),
    )
    start = totals.copy()
    for _ in range(_SWEEPS):
        if _sweep(*edges, tables, totals, messages) < tol:
            break
    return totals - start


@kernel(fastmath={"reassoc", "contract", "afn"})
def _sweep(
    ends: np.ndarray,
    weights: np.ndarray,
    kinds: np.ndarray,
    tables: np.ndarray,
    totals: np.ndarray,
    messages: np.ndarray,
) -> float:
    """mᵢⱼ(b) ∝ Σₐ exp(wθ(a, b) + totalᵢ(a) − ln mⱼᵢ(a)), both ways along each edge. Returns the greatest change."""
    classes, change = totals.shape[1], 0.0
    potential, cavity, sent = np.empty((classes, classes)), np.empty(classes), np.empty(classes)
    for edge in range(len(ends)):
        for a in range(classes):
            for b in range(classes):
                potential[a, b] = np.exp(weights[edge] * tables[kinds[edge], a, b])
        for side in range(2):
            sender, receiver, top, total = ends[edge, 1 - side], ends[edge, side], -np.inf, 0.0
            for a in range(classes):
                cavity[a], sent[a] = totals[sender, a] - messages[edge, 1 - side, a], 0.0
                top = max(top, cavity[a])
            for a in range(classes):
                belief = np.exp(cavity[a] - top)
                for b in range(classes):
                    sent[b] += belief * (potential[a, b] if side else potential[b, a])
            for b in range(classes):
                total += sent[b]
            for b in range(classes):
                message = np.float32(np.log(sent[b] * classes / total))
                step = message - messages[edge, side, b]
                totals[receiver, b] += step
                messages[edge, side, b], change = message, max(change, abs(step))
    return change
