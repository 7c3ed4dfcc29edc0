"""Canopies (McCallum, Nigam and Ungar 2000): overlapping groups, found cheaply, outside which nothing is compared.

Similarity is the cosine, found through an inverted index. With features ordered from rare to common, two rows can
be as similar as t only if, at the first feature that they share, the lengths of what remains of each multiply to
at least t (Bayardo, Ma and Srikant 2007). So the common features are never indexed, and no member is missed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.core.threads import parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows

MOST_PAIRS = 50_000_000
_SLACK = 1e-5  # rounding must not part rows that are exactly as similar as a threshold
_ROWS_PER_CALL = 1 << 12


@dataclass
class Canopies:
    """Canopy ``c`` has the row ``centres[c]`` at its centre. ``members[c, row]`` is a member's cosine to it."""

    centres: np.ndarray
    members: SparseRows

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, number: int) -> np.ndarray:
        """The rows in one canopy, its centre first."""
        return self.members.indices[self.members.indptr[number] : self.members.indptr[number + 1]]

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the canopy with the most similar centre and that cosine; -1 and 0 for a row in none."""
        canopy, cosine = np.full(self.members.n_columns, -1), np.zeros(self.members.n_columns, np.float32)
        np.maximum.at(cosine, self.members.indices, self.members.data)
        best = self.members.data == cosine[self.members.indices]
        np.maximum.at(canopy, self.members.indices[best], np.repeat(np.arange(len(self)), self.members.lengths)[best])
        return canopy, cosine

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of rows that share a canopy, once and in order, with the first below the second."""
        if (count := int((self.members.lengths * (self.members.lengths - 1) // 2).sum())) > MOST_PAIRS:
            raise InputError(f"The canopies hold {count:,} pairs, and the limit is {MOST_PAIRS:,}. Raise loose.")
        members = self.members.with_data(np.ones_like(self.members.data)).to_scipy()
        shared = (members.T.tocsr() @ members).sorted_indices().tocoo()
        return shared.row[shared.row < shared.col], shared.col[shared.row < shared.col]


def find_canopies(
    matrix: Any, loose: float, tight: float | None = None, order: np.ndarray | None = None, most: int | None = None
) -> Canopies:
    """Cover the rows of a matrix with canopies. Rows of zeros are in none.

    Args:
        loose: a canopy holds the rows whose cosine to its centre is at least this.
        tight: rows at least this similar to a centre do not become centres. With 1, any two rows as similar as
            ``loose`` share a canopy. With None, canopies do not overlap: a row stays in the first that takes it.
        order: the row numbers in the order in which they may become centres. Default: as they come.
        most: stop after so many canopies.
    """
    if not 0 < loose <= (loose if tight is None else tight) <= 1:
        raise InputError(f"Similarities must be above 0 and at most 1, loose not above tight, not {loose} and {tight}.")
    rows = _rare_first(SparseRows.of(matrix).unit_rows())
    order = np.arange(len(rows)) if order is None else np.arange(len(rows))[order]
    rest = _remaining_lengths(rows.indptr, rows.data)
    postings = rows.with_data(rest).keep(rest >= loose - _SLACK).transposed
    state = np.full(len(rows), -1), ~rows.filled
    dense, limits = np.zeros(rows.n_columns, np.float32), (loose - _SLACK, (tight or loose) - _SLACK, tight is None)
    members, cosines = np.empty(2 * len(rows), np.int32), np.empty(2 * len(rows), np.float32)
    sizes, parts, done, held, found = np.zeros(len(order), np.int64), [(members[:0], cosines[:0])], 0, 0, 0
    with progress("Finding similar documents", len(order)) as advance:
        while done < len(order) and found < (most or len(order)):
            batch = order[done : done + min(_ROWS_PER_CALL, (most or len(order)) - found)]
            output = sizes[done:], members, cosines
            seen, size = _cover(*rows.arrays, rest, *postings.arrays, batch, *limits, *state, dense, *output)
            parts.append((members[:size].copy(), cosines[:size].copy()))
            done, held, found = done + seen, held + size, found + int((sizes[done : done + seen] > 0).sum())
            if held > MOST_PAIRS + len(rows):
                raise InputError(f"The canopies hold over {MOST_PAIRS:,} members. Raise loose, or lower tight.")
            advance(seen)
    indices, data = map(np.concatenate, zip(*parts, strict=True))
    return Canopies(order[sizes > 0], SparseRows(np.append(0, sizes[sizes > 0].cumsum()), indices, data, len(rows)))


def _rare_first(rows: SparseRows) -> SparseRows:
    """Renumber the columns from rare to common, and sort each row."""
    frequencies = np.bincount(rows.indices, minlength=rows.n_columns)
    rank = np.empty(rows.n_columns, np.int32)
    rank[np.argsort(frequencies, kind="stable")] = np.arange(rows.n_columns)
    result = SparseRows(rows.indptr, np.empty_like(rows.indices), np.empty_like(rows.data), rows.n_columns)

    def sort(span: tuple[int, int]) -> None:
        given, made = rows.slice(*span), result.slice(*span)
        ranks = rank.take(given.indices)
        order = (np.repeat(np.arange(len(given)) * rows.n_columns, given.lengths) + ranks).argsort()
        made.indices[:], made.data[:] = ranks.take(order), given.data.take(order)

    parallel_map(sort, rows.spans)
    return result


@kernel
def _remaining_lengths(indptr: np.ndarray, data: np.ndarray) -> np.ndarray:
    rest = np.empty(len(data), np.float32)
    for row in range(len(indptr) - 1):
        squares = 0.0
        for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            squares += data[entry] * data[entry]
            rest[entry] = np.sqrt(squares)
    return rest


@kernel
def _cover(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    rest: np.ndarray,
    starts: np.ndarray,
    holders: np.ndarray,
    their_rest: np.ndarray,
    order: np.ndarray,
    loose: float,
    tight: float,
    exclusive: bool,
    seen_by: np.ndarray,
    covered: np.ndarray,
    dense: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    cosines: np.ndarray,
) -> tuple[int, int]:
    """Make canopies until ``members`` might overflow. Returns the rows of ``order`` done and the members written."""
    size = 0
    for number in range(len(order)):
        centre, first = order[number], size
        if size + len(covered) > len(members):
            return number, size
        if covered[centre]:
            continue
        members[size], cosines[size], seen_by[centre], covered[centre] = centre, 1, centre, True
        size += 1
        for entry in range(indptr[centre], indptr[centre + 1]):
            dense[indices[entry]] = data[entry]
        for entry in range(indptr[centre], indptr[centre + 1]):
            if rest[entry] < loose:
                break
            for posting in range(starts[indices[entry]], starts[indices[entry] + 1]):
                row = holders[posting]
                if rest[entry] * their_rest[posting] < loose or seen_by[row] == centre or (exclusive and covered[row]):
                    continue
                seen_by[row], cosine = centre, 0.0
                for other in range(indptr[row], indptr[row + 1]):
                    cosine += data[other] * dense[indices[other]]
                if cosine >= loose:
                    members[size], cosines[size] = row, min(cosine, 1.0)
                    covered[row] |= cosine >= tight
                    size += 1
        for entry in range(indptr[centre], indptr[centre + 1]):
            dense[indices[entry]] = 0
        sizes[number] = size - first
    return len(order), size
