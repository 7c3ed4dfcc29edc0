"""FOIL (Quinlan 1990): learns the clauses of one relation from its positive and negative examples.

A clause grows by the literal of greatest gain, p′ (log₂ p′/(p′ + n′) − log₂ p/(p + n)), where it covers p positive and
n negative examples before and p′ and n′ after. A link to a new variable is tried together with a first test of that
variable, because alone it gains little. As in Craven et al. (2000), a clause's worth is the m-estimate of its
precision. The positive examples that it covers are then set aside, and the next clause is learnt from the rest.

A clause reaches one link from a page, so testing it is linear in the links.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from textlode.core.errors import InputError, check_number
from textlode.kernels.jit import helper, kernel
from textlode.links.relations import Branch, Rule, View, written
from textlode.vectors.estimator import Estimator

_M = 2.0
_SIGNIFICANT = 6.0  # half a likelihood-ratio statistic: a literal below it is taken for chance
_FEW = 60  # among fewer positive examples, less evidence is asked for


class _Step(NamedTuple):
    gain: float
    branch: int  # past the clause's last branch for a new one
    view: int
    aspect: int
    column: int
    negated: bool


class FOIL(Estimator):
    """Learns ``rules_`` for one class or relation, over the views that ``page_views`` or ``link_views`` gives.

    Args:
        max_literals: the most tests in one clause, not counting its links.
        max_rules: the most clauses.
        min_precision: learning ends when a new clause is right about less than this share of what it adds.
    """

    def __init__(self, *, max_literals: int = 6, max_rules: int = 50, min_precision: float = 0.2) -> None:
        self.max_literals, self.max_rules, self.min_precision = max_literals, max_rules, min_precision

    def fit(self, views: Sequence[View], positive: np.ndarray, known: np.ndarray | None = None) -> Self:
        """``positive`` has a bool for each example. Those that ``known`` leaves unmarked are neither kind."""
        check_number("max_literals", self.max_literals, whole=True, most=25)
        check_number("max_rules", self.max_rules, whole=True)
        check_number("min_precision", self.min_precision, zero=True, most=1)
        positive, count = np.asarray(positive, bool), len(views[0].starts) - 1
        known = np.ones(count, bool) if known is None else np.asarray(known, bool)
        if positive.shape != (count,) or known.shape != (count,):
            raise InputError(f"There are {count:,} examples. Say of each whether it is positive.")
        positive, negative = positive & known, ~positive & known
        prior, least = positive.sum() / max(known.sum(), 1), 2 if positive.sum() >= _FEW else 1
        search, open_ = _Search(views, negative, _SIGNIFICANT * min(positive.sum() / _FEW, 1)), known.copy()
        self.rules_: list[Rule] = []
        while len(self.rules_) < self.max_rules and (positive & open_).any():
            branches, covered = search.clause(positive & open_, self.max_literals)
            right, wrong = int((covered & positive & open_).sum()), int((covered & negative).sum())
            confidence = (right + _M * prior) / (right + wrong + _M)
            if not branches or right < least or confidence < self.min_precision:
                break
            all_right = int((covered & positive).sum())
            self.rules_.append(Rule(branches, written(branches, views), all_right, wrong, float(confidence)))
            open_ &= ~covered
        self.default_ = float(((positive & open_).sum() + _M * prior) / (open_.sum() + _M))
        return self

    def confidences(self, views: Sequence[View]) -> np.ndarray:
        """For each example, the confidence of the best rule that holds; with none, the share of positives left over."""
        self._check_fitted("rules_")
        result = np.full(len(views[0].starts) - 1, self.default_)
        for rule in self.rules_:
            np.maximum(result, rule.confidence, out=result, where=rule.holds(views))
        return result

    def predict(self, views: Sequence[View]) -> np.ndarray:
        return self.confidences(views) >= 0.5


class _Search:
    """Grows clauses against fixed negative examples, whose counts for a first literal it therefore keeps."""

    def __init__(self, views: Sequence[View], negative: np.ndarray, significant: float) -> None:
        self.views, self.negative, self.significant = views, negative, significant
        self.all_items = [np.ones(view.starts[-1], bool) for view in views]
        self.first_counts: dict[tuple[int, int], np.ndarray] = {}

    def clause(self, positive: np.ndarray, max_literals: int) -> tuple[list[Branch], np.ndarray]:
        """The best clause that greedy search finds, and the examples that it covers."""
        branches: list[Branch] = [(0, [])]
        items, covered = [self.all_items[0]], np.ones(len(positive), bool)
        for length in range(max_literals):
            examples = np.flatnonzero(positive & covered), np.flatnonzero(self.negative & covered)
            if not len(examples[1]):
                break
            places = [(place, view, items[place]) for place, (view, _) in enumerate(branches)]
            places += [(len(branches), view, self.all_items[view]) for view in range(1, len(self.views))]
            steps = [
                self._best(place, view, aspect, alive, *examples, first=not length)
                for place, view, alive in places
                for aspect in range(len(self.views[view].aspects))
            ]
            gain, place, number, aspect, column, negated = max(steps, key=lambda step: step.gain)
            if gain <= 0:
                break
            view = self.views[number]
            if place == len(branches):
                branches.append((number, []))
                items.append(self.all_items[number])
            branches[place][1].append((aspect, view.aspects[aspect].predicates.names[column], negated))
            items[place] = items[place] & view.passing(aspect, column, negated)
            covered &= view.having(items[place])
        return [branch for branch in branches if branch[1]], covered

    def _best(
        self, place: int, view: int, aspect: int, alive: np.ndarray, yes: np.ndarray, no: np.ndarray, first: bool
    ) -> _Step:
        starts, (predicates, rows, _) = self.views[view].starts, self.views[view].aspects[aspect]
        truth = predicates.truth

        def count(examples: np.ndarray) -> np.ndarray:
            return _count(starts, alive, rows, truth.indptr, truth.indices, truth.n_columns, examples)

        if first and (view, aspect) not in self.first_counts:
            self.first_counts[view, aspect] = count(no)
        kept, wrong = count(yes), self.first_counts[view, aspect] if first else count(no)
        gain, choice = _greatest_gain(kept, wrong, len(yes), len(no), self.significant)
        return _Step(gain, place, view, aspect, choice % max(truth.n_columns, 1), choice >= truth.n_columns)


@kernel
def _count(
    starts: np.ndarray,
    alive: np.ndarray,
    rows: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    width: int,
    examples: np.ndarray,
) -> np.ndarray:
    """For each predicate, the examples that have a live item of which it is true; then, of which it is false."""
    counts, seen, touched = np.zeros(2 * width, np.int32), np.zeros(width, np.int32), np.empty(width + 1, np.int32)
    with_items = 0
    for example in examples:
        items = distinct = 0
        for item in range(starts[example], starts[example + 1]):
            if alive[item]:
                items += 1
                for entry in range(indptr[rows[item]], indptr[rows[item] + 1]):
                    column = indices[entry]
                    touched[distinct] = column
                    distinct += seen[column] == 0
                    seen[column] += 1
        with_items += items > 0
        for place in range(distinct):
            column = touched[place]
            counts[column] += 1
            counts[width + column] -= seen[column] == items
            seen[column] = 0
    for column in range(width):
        counts[width + column] += with_items
    return counts


@kernel
def _greatest_gain(right: np.ndarray, wrong: np.ndarray, p: int, n: int, significant: float) -> tuple[float, int]:
    """The gain and number of the best literal among those whose split of the examples is beyond chance."""
    best, choice, before = 0.0, 0, np.log2(p / (p + n))
    for literal in range(len(right)):
        a, b = right[literal], wrong[literal]
        if -before * a > best and a * n > b * p:
            gain = a * (np.log2(a / (a + b)) - before)
            if gain > best and _entropy(p, n) - _entropy(a, b) - _entropy(p - a, n - b) >= significant:
                best, choice = gain, literal
    return best, choice


@helper
def _entropy(p: int, n: int) -> float:
    """In nats, summed over the examples."""
    return p * np.log((p + n) / p) + n * np.log((p + n) / n) if p and n else 0.0
