"""A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001).

    P(path | tokens) = exp(Σₜ xₜ · W[:, stateₜ] + Σ transitions) / Z

It is trained by AdaGrad (Duchi, Hazan and Singer, 2011) on the softmax-margin loss (Gimpel and Smith, 2010), in which
a wrong field costs extra and a missed span costs more. Dropout takes the place of a penalty on the weights, and rare
features are dropped most, so the model learns what to do with words that it has not seen. Several runs go through the
examples in different orders, each on a thread of its own, and their weights are averaged.

That costs a tenth of L-BFGS at equal accuracy, and gives the same model at any thread count.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from textlode.core.progress import progress
from textlode.core.saveable import Saveable, require_array
from textlode.core.threads import chunks, parallel_map, thread_count
from textlode.extract.chain import forward_backward, score_width
from textlode.extract.features import BLOCKS, Design, Features, blocks_of
from textlode.extract.tags import FIRST, LAST, MIDDLE, ONLY, ROLES, segments
from textlode.extract.tokens import Tokens
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import pointer, shift_right
from textlode.kernels.simd import LANES, load, padded, padded_zeros, spread, store
from textlode.kernels.sparse import multiply_rows

RUNS = 4
_TOKENS_A_RUN = 600_000  # a run goes round the examples until it has seen about so many, within _ROUNDS
_ROUNDS = 6, 60
_RATE = 0.15
_WRONG_FIELD_COST, _MISSED_COST = 3.0, 4.0
_DROPOUT = 0.2
_RARE = 5.0  # a feature of b blocks is also dropped with probability _RARE / (_RARE + b^1.5)
_TRANSITION_RATE = 4.0  # times the features' rate
_PIECE = 256  # tokens; longer sequences are learnt from in pieces
_LEARNT = 0.01  # a token whose right state lacks less probability than this changes no weight
_NEGLIGIBLE = 0.02  # a feature with no greater weight is forgotten
_CHANCE = 1 << 16  # a probability of one


class CRF(Saveable):
    """After ``fit``, ``scores`` and ``transitions`` are what ``chain`` takes."""

    def __init__(self, word_lists: Mapping[str, Iterable[str]] | None = None, seed: int = 0) -> None:
        self.features, self.seed = Features(word_lists), seed

    def fit(self, tokens: Tokens, states: np.ndarray, fields: int, threads: int | None = None) -> Self:
        design = self.features.fit_transform(tokens)
        pieces, dropped = _pieces(states, tokens.starts, fields), _rare_dropout(design)
        rounds = int(np.clip(_TOKENS_A_RUN // len(tokens), *_ROUNDS))
        ids = np.append(design.features.indices, np.zeros(LANES, np.int32))
        features = design.features.indptr, ids.view(np.float32), dropped[ids].astype(np.float32)  # as lanes hold them
        data = design.views.arrays, features, states, _sharing(fields)

        def run(number: int) -> tuple[np.ndarray, np.ndarray]:
            random = np.random.default_rng([self.seed, number])
            weights, transitions = padded_zeros(len(dropped), ROLES * fields), np.zeros((fields + 1, fields + 1))
            model = weights, np.ones(len(weights), np.float32), transitions, np.ones_like(transitions)
            for done in range(rounds):
                rate, order = _RATE * min(1, 2 - 2 * done / rounds), random.permutation(pieces)
                for start, stop in chunks(len(order), 1024):  # Ctrl-C is heard between calls
                    _descend(*data, order[start:stop], *model, rate, int(random.integers(1 << 62)))
                advance(1)
            return weights, transitions

        weights, self.transitions = padded_zeros(len(dropped), ROLES * fields), np.zeros((fields + 1, fields + 1))
        with progress("Training", RUNS * rounds) as advance:
            for wave in chunks(RUNS, thread_count(threads)):  # only the running ones are held in memory
                for run_weights, run_transitions in parallel_map(run, range(*wave), threads):
                    weights += run_weights
                    self.transitions += run_transitions / RUNS
        useful = np.flatnonzero(np.abs(weights).max(axis=1) > _NEGLIGIBLE * RUNS)
        self.features.keep(useful)
        self._restore({"weights": (weights[useful] / RUNS).astype(np.float16)})
        return self

    def scores(self, tokens: Tokens) -> np.ndarray:
        return self.features.transform(tokens).dot(self._weights)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._weights = padded(state["weights"])

    def _verify(self) -> None:
        require_array(self._weights, np.float32, len(self.features.known), score_width(self.transitions))


def _pieces(states: np.ndarray, starts: np.ndarray, fields: int) -> np.ndarray:
    """Rows of (first token, stop, field before, field after). Long sequences are cut between spans."""
    firsts, _ = segments(states)
    sequence_starts = starts[np.searchsorted(starts, firsts, "right") - 1]
    cuts = firsts[np.unique(sequence_starts + (firsts - sequence_starts) // _PIECE, return_index=True)[1]]
    cuts = np.append(cuts, len(states))
    at_edge, field = np.isin(cuts, starts), np.append(states // ROLES, fields)
    before, after = np.where(at_edge, fields, field[cuts - 1]), np.where(at_edge, fields, field[cuts])
    return np.column_stack([cuts[:-1], cuts[1:], before[:-1], after[1:]])


def _rare_dropout(design: Design) -> np.ndarray:
    """The chance of dropping each feature for its rarity, which falls with the number of blocks that have it."""
    in_block = design.views.group_sums(blocks_of(len(design.views)), BLOCKS)
    blocks = np.count_nonzero(design.features.transposed.dot(in_block), axis=1)
    return (_CHANCE * _RARE / (_RARE + blocks**1.5)).astype(np.int32)


def _sharing(fields: int) -> np.ndarray:
    """A states × states matrix that spreads a gradient over related states.

    Stepping along it equals having extra weights that the states of a field share, and others that all fields'
    first tokens share, and so on. It lets a rare field learn from the common ones what the edge of a span looks like.
    """
    field, role = np.divmod(np.arange(ROLES * fields), ROLES)
    opens, closes = np.isin(role, (ONLY, FIRST)), np.isin(role, (ONLY, LAST))
    alike = 1.0 * (opens[:, None] == opens) + (closes[:, None] == closes)
    shared = ((field[:, None] == field) + 0.36 * alike) * np.outer(field > 0, field > 0)
    return padded(shared + 0.6 * np.eye(len(field)))


@helper(fastmath=True)
def loss_gradient(
    scores: np.ndarray, transitions: np.ndarray, states: np.ndarray, before: int, after: int
) -> np.ndarray:
    """The gradient of −log P(states): expected counts less true ones. That of ``scores`` takes their place."""
    factors, counts = np.empty(transitions.shape), np.zeros(transitions.shape)
    for j in range(len(factors)):
        for k in range(len(factors)):
            factors[j, k] = np.exp(transitions[j, k])
    forward_backward(scores, factors, before, after, counts, states[:0], np.empty(0))
    for j in range(len(factors)):
        for k in range(len(factors)):
            counts[j, k] *= factors[j, k]
    for t in range(len(states)):
        scores[t, states[t]] -= 1
        if states[t] % ROLES < MIDDLE:
            counts[before, states[t] // ROLES] -= 1
            before = states[t] // ROLES
    counts[before, after] -= 1
    return counts


@kernel(fastmath=True)
def _descend(
    views: tuple[np.ndarray, np.ndarray, np.ndarray],
    features: tuple[np.ndarray, np.ndarray, np.ndarray],
    states: np.ndarray,
    sharing: np.ndarray,
    pieces: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    transitions: np.ndarray,
    transition_squares: np.ndarray,
    rate: float,
    seed: int,
) -> None:
    """One AdaGrad step for each piece. ``squares`` sums squared gradients, one sum for all of a feature's states.

    ``features`` has where each view's features start, their numbers, and their chances of being dropped as rare.
    """
    (view_starts, view_ids, view_values), (feature_starts, feature_ids, dropped) = views, features
    width, firsts, sums = weights.shape[1], pointer(feature_starts, np.int64), pointer(squares, np.float32)
    step = np.empty(width, np.float32)
    for piece in range(len(pieces)):
        first, length, size = pieces[piece, 0], pieces[piece, 1] - pieces[piece, 0], LANES
        for entry in range(view_starts[first], view_starts[first + length]):
            size += firsts[view_ids[entry] + 1] - firsts[view_ids[entry]]
        ends, kept, values = np.zeros(length + 1, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
        listed, rarity = np.empty(size, np.float32), np.empty(size, np.float32)
        kept_at, value_at, rarity_at = pointer(kept, np.int32), pointer(values, np.float32), pointer(rarity, np.float32)
        scores, n = np.empty((length, width), np.float32), 0
        for t in range(length):
            stop = n
            for entry in range(view_starts[first + t], view_starts[first + t + 1]):
                start, count = firsts[view_ids[entry]], firsts[view_ids[entry] + 1] - firsts[view_ids[entry]]
                for k in range(0, count, LANES):  # a loop for each feature would mostly be mispredicted
                    store(listed, stop + k, load(feature_ids, start + k))
                    store(rarity, stop + k, load(dropped, start + k))
                    store(values, stop + k, spread(view_values[entry] * np.float32(1 / (1 - _DROPOUT))))
                stop += count
            seed = _next_random(seed)
            luck = np.float32(shift_right(seed, 48))  # one draw for the token, so that its rare features go together
            for at in range(n, stop):
                seed = _next_random(seed)
                kept_at[n], value_at[n] = pointer(listed, np.int32)[at], value_at[at]
                n += (shift_right(seed, 48) >= int(_DROPOUT * _CHANCE)) & (luck >= rarity_at[at])
            ends[t + 1] = n
        multiply_rows(ends, kept, values, weights, scores, np.int64(0), length)
        for t in range(length):
            field = states[first + t] // ROLES
            scores[t, 0] += _MISSED_COST if field else 0
            for role in range(ROLES):
                scores[t, ROLES * field + role] -= _WRONG_FIELD_COST

        counts = loss_gradient(scores, transitions, states[first : first + length], pieces[piece, 2], pieces[piece, 3])

        for t in range(length):
            if scores[t, states[first + t]] > -_LEARNT:
                continue
            square = np.float32(0)
            step[:] = 0
            for state in range(len(sharing)):
                if abs(scores[t, state]) > 1e-4:
                    square += scores[t, state] ** 2
                    for k in range(0, width, LANES):
                        store(step, k, load(step, k) + scores[t, state] * load(sharing, state * width + k))
            for entry in range(ends[t], ends[t + 1]):
                feature, value = kept[entry], values[entry]
                sums[feature] += square * value * value
                amount = np.float32(rate) * value / np.sqrt(sums[feature])
                for k in range(0, width, LANES):
                    store(weights, feature * width + k, load(weights, feature * width + k) - amount * load(step, k))
        for j in range(len(counts)):
            for k in range(len(counts)):
                transition_squares[j, k] += counts[j, k] ** 2
                transitions[j, k] -= _TRANSITION_RATE * rate * counts[j, k] / np.sqrt(transition_squares[j, k])


@helper(forceinline=True)
def _next_random(seed: int) -> int:
    return seed * 6364136223846793005 + 1442695040888963407
