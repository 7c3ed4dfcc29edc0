"""Inference over a chain of spans, for every tagging model.

A path gives each token a state (see ``tags``). Its score is the sum of ``scores[t, state]`` and, wherever one
span ends and the next begins, of ``transitions[field, next field]``. The last row and column of ``transitions``
stand for the start and the end of the sequence. Inside a span the field cannot change, so a step costs
fields² and not states², and a path that is not well formed does not exist. ``scores`` is a padded float32
matrix (see ``kernels.simd``).
"""

import numpy as np

from textlode.extract.tags import FIRST, LAST, MIDDLE, ONLY, ROLES, segments
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, pointer
from textlode.kernels.simd import LANES, at_least, load, padded, spread, store

_FLOOR = 60.0  # how far below a token's best score the others may lie; it keeps the sums from underflowing


def score_width(transitions: np.ndarray) -> int:
    """The columns of the scores that go with these transitions."""
    return -(-ROLES * (len(transitions) - 1) // LANES) * LANES


def best_path(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The states of the best path through each sequence (Viterbi, 1967)."""
    states = np.empty(len(scores), np.int32)
    _viterbi(scores, padded(transitions), starts, states)
    return states


def marginals(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray) -> tuple[float, np.ndarray]:
    """Replace scores by each state's probability. Returns the sum of log Z, and the expected transition counts."""
    return _sum_paths(scores, transitions.astype(np.float64), starts, np.empty(0, np.int32), np.empty(0))


def span_confidence(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray, states: np.ndarray) -> np.ndarray:
    """At the last token of each span of ``states``, the probability of exactly that span. Uses up ``scores``."""
    confidence = np.zeros(len(states))
    _sum_paths(scores, transitions.astype(np.float64), starts, states, confidence)
    return np.minimum(confidence, 1.0)


def transition_counts(states: np.ndarray, starts: np.ndarray, fields: int) -> np.ndarray:
    """How often a path takes each transition."""
    first, _ = segments(states)
    field = states // ROLES
    before = np.roll(field, 1)
    filled = starts[1:] > starts[:-1]
    before[starts[:-1][filled]] = fields
    counts = np.zeros((fields + 1, fields + 1))
    np.add.at(counts, (before[first], field[first]), 1)
    np.add.at(counts, (field[starts[1:][filled] - 1], fields), 1)
    return counts


def _sum_paths(
    scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray, states: np.ndarray, confidence: np.ndarray
) -> tuple[float, np.ndarray]:
    factors, counts = np.exp(transitions), np.zeros(transitions.shape)
    return _each_sequence(scores, factors, starts, counts, states, confidence), counts * factors


@kernel
def _each_sequence(
    scores: np.ndarray,
    factors: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    states: np.ndarray,
    confidence: np.ndarray,
) -> float:
    log_z, edge = 0.0, len(factors) - 1
    for i in range(len(starts) - 1):
        a, b = starts[i], starts[i + 1]
        if a < b:
            log_z += forward_backward(scores[a:b], factors, edge, edge, counts, states[a:b], confidence[a:b])
    return log_z


@helper(fastmath=True)
def _exponentiate(scores: np.ndarray, t: int, fields: int) -> float:
    """Turn a token's scores into exp(score − best score), and return the best score."""
    width = scores.shape[1]
    row = pointer(address(scores) + 4 * t * width, np.float32)
    top = row[ONLY]
    for k in range(ROLES, ROLES * fields, ROLES):
        top = max(top, max(max(row[k], row[k + 1]), max(row[k + 2], row[k + 3])))
    for at in range(t * width, (t + 1) * width, LANES):
        x = at_least(load(scores, at) - top, -_FLOOR) * (1 / 64)  # eˣ = (e^(x / 64))⁶⁴, by a Taylor series
        y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
        for _ in range(6):
            y *= y
        store(scores, at, y)
    row[FIRST] = row[MIDDLE] = row[LAST] = 0
    for k in range(ROLES * fields, width):
        row[k] = 0
    return top


@helper(fastmath=True)
def forward_backward(
    scores: np.ndarray,
    factors: np.ndarray,
    before: int,
    after: int,
    counts: np.ndarray,
    states: np.ndarray,
    confidence: np.ndarray,
) -> float:
    """Scaled forward-backward (Rabiner, 1989) on one sequence, which lies between the fields ``before`` and ``after``.

    With ψ = exp(scores) and A = exp(transitions), the ``factors``, the mass that reaches token t

        to start field k:     enter[t, k] = Σⱼ closed[t, j] A[j, k]
        inside field k:       opened[t + 1, k] = enter[t, k] ψ[t, k, FIRST] + opened[t, k] ψ[t, k, MIDDLE]
        just after field k:   closed[t + 1, k] = enter[t, k] ψ[t, k, ONLY] + opened[t, k] ψ[t, k, LAST]

    and the backward pass mirrors it. Returns log Z. ``scores`` become the states' probabilities, and ``counts`` gains
    the transitions' expectations divided by A. If there are ``states``, their spans get a ``confidence``.
    """
    fields, (length, width) = len(factors) - 1, scores.shape
    enter, opened = np.empty((length + 1, fields)), np.empty((length + 1, fields))
    closed, scale = np.empty((length + 1, fields)), np.empty(length)
    after_closed, after_opened, after_enter = np.empty(fields), np.empty(fields), np.empty(fields)
    log_z = 0.0
    for k in range(fields):
        enter[0, k], opened[0, k] = factors[before, k], 0.0
    for t in range(length):
        log_z += _exponentiate(scores, t, fields)
        psi, total = pointer(address(scores) + 4 * width * t, np.float32), 0.0
        for k in range(fields):
            new, old = enter[t, k], opened[t, k]
            opened[t + 1, k] = new * psi[ROLES * k + FIRST] + old * psi[ROLES * k + MIDDLE]
            closed[t + 1, k] = new * psi[ROLES * k + ONLY] + old * psi[ROLES * k + LAST]
            total += opened[t + 1, k] + closed[t + 1, k]
        scale[t] = 1 / total
        log_z += np.log(total)
        for k in range(fields):
            opened[t + 1, k] *= scale[t]
            closed[t + 1, k] *= scale[t]
        for k in range(fields):
            total = 0.0
            for j in range(fields):
                total += closed[t + 1, j] * factors[j, k]
            enter[t + 1, k] = total
    total = 0.0
    for k in range(fields):
        total += closed[length, k] * factors[k, after]
    log_z += np.log(total)
    for k in range(fields):
        counts[k, after] += closed[length, k] / total
        after_closed[k], after_opened[k] = factors[k, after] / total, 0.0
    span, last = 0.0, 0
    for t in range(length - 1, -1, -1):
        psi = pointer(address(scores) + 4 * width * t, np.float32)
        if len(states):
            if states[t] % ROLES == ONLY or states[t] % ROLES == LAST:
                span, last = after_closed[states[t] // ROLES], t
            span *= psi[states[t]] * scale[t]
            confidence[last] = span * enter[t, states[t] // ROLES]
        for k in range(fields):
            ends, goes_on, s = after_closed[k] * scale[t], after_opened[k] * scale[t], ROLES * k
            only, begin = psi[s + ONLY] * ends, psi[s + FIRST] * goes_on
            middle, end = psi[s + MIDDLE] * goes_on, psi[s + LAST] * ends
            after_enter[k], after_opened[k] = only + begin, middle + end
            psi[s + ONLY], psi[s + FIRST] = enter[t, k] * only, enter[t, k] * begin
            psi[s + MIDDLE], psi[s + LAST] = opened[t, k] * middle, opened[t, k] * end
        for j in range(fields if t else 0):
            total, mass = 0.0, closed[t, j]
            for k in range(fields):
                total += factors[j, k] * after_enter[k]
                counts[j, k] += mass * after_enter[k]
            after_closed[j] = total
    for k in range(fields):
        counts[before, k] += after_enter[k]
    return log_z


@kernel(fastmath=True)
def _viterbi(scores: np.ndarray, transitions: np.ndarray, starts: np.ndarray, states: np.ndarray) -> None:
    """The forward recurrence with max for Σ. Choices are worked out again on the way back, along one path only."""
    fields, width, longest = len(transitions) - 1, transitions.shape[1], 0
    for i in range(len(starts) - 1):
        longest = max(longest, starts[i + 1] - starts[i])
    enter, opened = np.empty((longest + 1, width), np.float32), np.empty((longest + 1, width), np.float32)
    closed, never = np.empty((longest, width), np.float32), np.float32(-1e30)
    for i in range(len(starts) - 1):
        first, length = starts[i], starts[i + 1] - starts[i]
        for k in range(fields):
            enter[0, k], opened[0, k] = transitions[fields, k], never
        for t in range(length):
            row = pointer(address(scores) + 4 * scores.shape[1] * (first + t), np.float32)
            shift = enter[t, 0]  # taking it off keeps the numbers small, and float32 exact, on a text of any length
            for k in range(fields):
                new, old, s = enter[t, k] - shift, opened[t, k] - shift, ROLES * k
                opened[t + 1, k] = max(new + row[s + FIRST], old + row[s + MIDDLE])
                closed[t, k] = max(new + row[s + ONLY], old + row[s + LAST])
            opened[t + 1, 0] = never
            for k in range(0, width, LANES):
                lanes = spread(never)
                for j in range(fields):
                    lanes = at_least(lanes, closed[t, j] + load(transitions, j * width + k))
                store(enter, (t + 1) * width + k, lanes)
        field, inside = fields, False
        for t in range(length - 1, -1, -1):
            if not inside:
                best = 0
                for j in range(fields):
                    if closed[t, j] + transitions[j, field] > closed[t, best] + transitions[best, field]:
                        best = j
                field = best
            new, old = ROLES * field + (FIRST if inside else ONLY), ROLES * field + (MIDDLE if inside else LAST)
            inside = opened[t, field] + scores[first + t, old] > enter[t, field] + scores[first + t, new]
            states[first + t] = old if inside else new
