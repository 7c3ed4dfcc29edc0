"""Trains a rare class's SVM on its members and the few other rows that come near them.

The solution rests only on the rows inside the margin, and a rare class has few of those. So it is solved on a working
set, the rows that violate that solution's margin join the set, and this repeats until they add little to the duality
gap (as in Joachims 1999).

Scoring every row to find them would cost as much as training on all. Instead the heaviest weights are looked up in an
inverted index, and rows are scored in the order of these estimates until a long run of them violates nothing.

This is for the squared hinge with ``CountRatios``. Without those scales many more rows are inside the margin, and
blocks are faster.

A calibration fold's sets start from the full model's support vectors, but not from their multipliers, which would leak
the held-out labels.
"""

import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textlode.classify.count_ratios import CountRatios
from textlode.classify.dual_descent import Settings, solve
from textlode.classify.products import dense_product, squared_lengths
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import int64, pointer
from textlode.kernels.sparse import SparseRows

_FIRST_ROWS = 16  # random rows, to set against the members in the first round
_LEAST_GROWTH = 100  # a round may add so many rows, or as many as there are support vectors
_LARGEST_SHARE = 1 / 8  # of all rows. A class that needs more is faster in a block
_CANDIDATES = 4  # rows that a round may score, for each that it may add
_PATIENCE = 64  # the length of the run that ends the scoring
_POSTINGS_PER_ROW = 16  # an estimate reads at least so many
_POSTINGS_PER_LOOKUP = 16  # finding a list costs as much as reading these
_ERROR = 0.035  # times √tol: the most that the weights left out of an estimate move a typical score
_BIN_SHIFT = 21  # leaves a positive float32's exponent and two bits


def are_rare(rows: SparseRows, sizes: np.ndarray) -> np.ndarray:
    """Whether a class with so many members is likely to be faster on a working set than in a block.

    Costs are counted in entries of a block, which reads all of them. A working set ends with about 150 rows and three
    for each member, whose entries cost 25 times as much. The estimates cost 40 a row, and calls from Python 400,000.
    """
    entries = len(rows.data)
    return 25 * (150 + 3 * sizes) * (entries / max(len(rows), 1)) + 40 * len(rows) + 400_000 < entries


class InvertedRows:
    """The rows, the list of those that hold each feature, and the sum of each list's squares."""

    def __init__(self, rows: SparseRows) -> None:
        self.rows = rows
        self.lists = replace(rows).transposed  # of a copy, or the rows would keep it
        self.squares = squared_lengths(self.lists)


class ClassWeights(NamedTuple):
    features: np.ndarray
    weights: np.ndarray
    intercept: float
    support: np.ndarray  # the numbers of the support vectors
    sweeps: int  # the most that a round took


class WorkingSetSolver(threading.local):
    """Solves one class after another. Each thread that calls it gets working memory of its own."""

    def __init__(self, inverted: InvertedRows, ratios: CountRatios, settings: Settings) -> None:
        self.inverted = inverted
        self.settings = settings
        self.chosen = _ChosenRows(ratios)

    def solve(self, costs: np.ndarray, first_rows: np.ndarray | None = None) -> ClassWeights | None:
        """Returns None if the class turns out to need too many rows.

        ``costs`` is yᵢCᵢ for each row; zero leaves a row out. The set starts with the members and ``first_rows``.
        """
        chosen, settings, others = self.chosen, self.settings, costs < 0
        chosen.start(np.flatnonzero(costs > 0))
        if first_rows is None:
            first_rows = np.unique(np.random.default_rng(settings.seed).integers(len(costs), size=_FIRST_ROWS))
        new, alpha, sweeps, last = first_rows[others[first_rows]], np.zeros((0, 1), np.float32), 0, False
        while len(chosen.numbers) + len(new) <= _LARGEST_SHARE * len(costs):
            chosen.add(new)
            others[new] = False
            start = np.zeros((len(chosen.numbers), 1), np.float32)
            start[: len(alpha)] = alpha
            solution = solve(chosen.rows, costs[chosen.numbers, None], *settings, start=start)
            weights, intercept, alpha = solution.weights[:, 0] * chosen.roots, solution.intercept[0], solution.alpha
            sweeps = max(sweeps, solution.sweeps)
            most = max(int(np.count_nonzero(alpha)), _LEAST_GROWTH)
            if not last:
                new, slacks = self._violators(weights, intercept, others, most)
            if last or not len(new):
                support = chosen.numbers[alpha[:, 0] > 0]
                return ClassWeights(chosen.features[1:].copy(), weights[1:], intercept, support, sweeps)
            gap = -(costs[new] * slacks**2).sum()
            last = len(new) < most and gap <= settings.tol * alpha.sum() / 2
        return None

    def _violators(
        self, weights: np.ndarray, intercept: float, others: np.ndarray, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to ``most`` of the rows that ``others`` marks which lie inside the margin, and how far inside."""
        chosen = self.chosen
        rows, lists, squares = self.inverted.rows, self.inverted.lists, self.inverted.squares
        allowed = _ERROR**2 * self.settings.tol * len(rows)
        heavy = _heavy(chosen.features, weights, lists.indptr, squares, allowed, _POSTINGS_PER_ROW * len(rows))
        query = SparseRows(np.array([0, len(heavy)]), chosen.features[heavy], weights[heavy], len(lists))
        order = -dense_product(query, lists)[0]
        order[~others] = np.inf
        count = min(_CANDIDATES * most, int(np.count_nonzero(others)))
        candidates = np.argpartition(order, count - 1)[:count]
        candidates = candidates[np.lexsort((candidates, order[candidates]))]
        slacks = _slacks(*rows.arrays, candidates, chosen.places, weights, intercept, most)
        return candidates[slacks > 0], slacks[slacks > 0]


class _ChosenRows:
    """Copies of some rows, with columns only for the features that they hold, so that the weights fit in the cache.

    ``places`` has each feature's column. Column 0 stands for all other features, and is empty. Values are multiplied
    by ``roots``, which has √s for each column.
    """

    def __init__(self, ratios: CountRatios) -> None:
        self.source = source = ratios.rows
        self.ratios = ratios
        self.places = np.zeros(source.n_columns, np.int32)
        self._features = np.zeros(source.n_columns + 2, np.int32)  # ``_append`` writes one past the last column
        self._indices = np.empty(0, np.int32)
        self._data = np.empty(0, np.float32)
        self.rows = SparseRows(np.zeros(1, np.int64), self._indices, self._data, 1)

    @property
    def features(self) -> np.ndarray:
        """Each column's feature."""
        return self._features[: self.rows.n_columns]

    def start(self, members: np.ndarray) -> None:
        """Hold only the members of a class."""
        self.places[self.features] = 0
        self.numbers = members
        self.roots = np.empty(0, np.float32)
        self.rows = SparseRows(np.zeros(1, np.int64), self._indices[:0], self._data[:0], 1)
        self._copy(members)
        sums = self.ratios.targets.take(members).pooled().sums(self.rows)
        self._inside = sums.sum(axis=0)
        self._scale(0, sums)

    def add(self, others: np.ndarray) -> None:
        first = len(self.rows.data)
        self.numbers = np.append(self.numbers, others)
        self._copy(others)
        self._scale(first, 0)

    def _copy(self, numbers: np.ndarray) -> None:
        source, old = self.source, self.rows
        starts = source.indptr[numbers]
        indptr = np.append(old.indptr, old.indptr[-1] + (source.indptr[numbers + 1] - starts).cumsum())
        if indptr[-1] > len(self._data):
            self._indices = np.pad(self._indices, (0, indptr[-1]))
            self._data = np.pad(self._data, (0, indptr[-1]))
        entries = self._indices[: indptr[-1]], self._data[: indptr[-1]]
        renumbering = self.places, self._features, old.n_columns
        columns = _append(starts, source.indices, source.data, indptr[len(old) :], *entries, *renumbering)
        self.rows = SparseRows(indptr, *entries, columns)

    def _scale(self, first: int, sums: np.ndarray | float) -> None:
        """Scale the entries from ``first`` on. ``sums`` are the members' sums of the new features."""
        scales = self.ratios.of_features(self.features[len(self.roots) :], sums, self._inside)
        self.roots = np.append(self.roots, np.sqrt(scales))
        self.rows.data[first:] *= self.roots.take(self.rows.indices[first:])


@kernel
def _append(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    places: np.ndarray,
    features: np.ndarray,
    count: int,
) -> int:
    """Copy rows, and give each new feature the next column. Returns the number of columns."""
    place_of, unplaced = pointer(places, np.int32), pointer(features, np.int32)
    for row in range(len(starts)):
        source, target = pointer(columns[starts[row] :], np.int32), pointer(indices[indptr[row] :], np.int32)
        source_data, target_data = pointer(values[starts[row] :], np.float32), pointer(data[indptr[row] :], np.float32)
        length, stop = indptr[row + 1] - indptr[row], count
        for entry in range(length):  # with no branch, so that the cache misses overlap
            target[entry] = place_of[int64(source[entry])]
            target_data[entry] = source_data[entry]
        for entry in range(length):
            unplaced[stop] = entry
            stop += target[entry] == 0
        for column in range(count, stop):
            entry = int64(unplaced[column])
            features[column] = source[entry]
            place_of[int64(source[entry])] = target[entry] = column
        count = stop
    return count


@kernel
def _heavy(
    features: np.ndarray, weights: np.ndarray, starts: np.ndarray, squares: np.ndarray, allowed: float, postings: int
) -> np.ndarray:
    """The places of the heaviest weights: enough to read ``postings``, and to leave out Σ w² x² up to ``allowed``."""
    bins = weights.view(np.int32)
    lost, work = np.zeros(1 << 31 - _BIN_SHIFT), np.zeros(1 << 31 - _BIN_SHIFT, np.int64)
    for place in range(len(weights)):
        feature, size = np.uint32(features[place]), np.uint32(bins[place] & 0x7FFFFFFF) >> _BIN_SHIFT
        lost[size] += weights[place] * weights[place] * squares[feature]
        work[size] += starts[feature + 1] - starts[feature] + _POSTINGS_PER_LOOKUP
    least, spare = 1, -postings
    for heavier in range(least, len(work)):
        spare += work[heavier]
    while least < len(work) - 1 and lost[least] <= allowed and work[least] <= spare:
        allowed -= lost[least]
        spare -= work[least]
        least += 1
    heavy, count = np.empty(len(weights), np.int64), 0
    for place in range(len(weights)):
        heavy[count] = place
        count += (bins[place] & 0x7FFFFFFF) >> _BIN_SHIFT >= least
    return heavy[:count]


@kernel(fastmath={"reassoc", "contract"})
def _slacks(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    candidates: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    intercept: float,
    most: int,
) -> np.ndarray:
    """1 + w·x + b for the candidates, until ``most`` are above zero or a long run is not. The rest get zero."""
    slacks, found, run = np.zeros(len(candidates), np.float32), 0, 0
    for number in range(len(candidates)):
        total = np.float32(0)
        for entry in range(np.uint64(indptr[candidates[number]]), np.uint64(indptr[candidates[number] + 1])):
            total += data[entry] * weights[np.uint32(places[np.uint32(indices[entry])])]
        slacks[number] = 1 + total + intercept
        found += slacks[number] > 0
        run = 0 if slacks[number] > 0 else run + 1
        if found == most or run == _PATIENCE:
            break
    return slacks
