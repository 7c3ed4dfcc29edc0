"""Inference against a sum over every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from textlode.extract import chain
from textlode.extract.crf import _pieces, loss_gradient
from textlode.extract.tags import FIRST, LAST, MIDDLE, ONLY, segments
from textlode.kernels.jit import kernel
from textlode.kernels.simd import padded

FIELDS = 3


def well_formed(path):
    for before, state in pairwise([0, *path, 0]):
        goes_on = state % 4 in (MIDDLE, LAST)
        if goes_on != (before % 4 in (FIRST, MIDDLE)) or (goes_on and before // 4 != state // 4):
            return False
    return True


def paths(length):
    return [path for path in product([0, *range(4, 4 * FIELDS)], repeat=length) if well_formed(path)]


def path_score(path, scores, transitions, before=FIELDS, after=FIELDS):
    fields = [before, *(state // 4 for state in path if state % 4 in (ONLY, FIRST)), after]
    return sum(float(scores[t, s]) for t, s in enumerate(path)) + sum(transitions[pair] for pair in pairwise(fields))


@pytest.fixture(params=range(8))
def problem(request):
    random = np.random.default_rng(request.param)
    length = 1 + request.param % 4
    scores = padded(random.normal(0, 2, (length, 4 * FIELDS)))
    return scores, random.normal(0, 2, (FIELDS + 1, FIELDS + 1)), np.array([0, 0, length]), paths(length)


def test_viterbi_finds_the_best_path(problem):
    scores, transitions, starts, every = problem
    best = max(every, key=lambda path: path_score(path, scores, transitions))
    assert tuple(chain.best_path(scores, transitions, starts)) == best


def test_forward_backward_sums_every_path(problem):
    scores, transitions, starts, every = problem
    totals = np.array([path_score(path, scores, transitions) for path in every])
    chances = np.exp(totals - logsumexp(totals))
    states, taken = np.zeros(scores.shape), np.zeros(transitions.shape)
    for path, chance in zip(every, chances, strict=True):
        states[np.arange(len(path)), path] += chance
        taken += chance * chain.transition_counts(np.array(path), starts, FIELDS)

    best = chain.best_path(scores, transitions, starts)
    confidence = chain.span_confidence(scores.copy(), transitions, starts, best)
    for first, last in zip(*segments(best), strict=True):
        same = [path[first : last + 1] == tuple(best[first : last + 1]) for path in every]
        assert confidence[last] == pytest.approx(chances[same].sum(), abs=1e-4)

    log_z, expected = chain.marginals(scores, transitions, starts)
    assert log_z == pytest.approx(logsumexp(totals), abs=1e-4)
    np.testing.assert_allclose(scores, states, atol=1e-4)
    np.testing.assert_allclose(expected, taken, atol=1e-4)


@kernel
def gradient(scores, transitions, states, before, after):
    return loss_gradient(scores, transitions, states, before, after)


@pytest.mark.parametrize("edges", [(FIELDS, FIELDS), (1, 2)])
def test_the_gradient_is_the_slope_of_the_loss(problem, edges):
    scores, transitions, _, every = problem
    true, exact = every[len(every) // 2], scores.astype(float)

    def loss():
        totals = [path_score(path, exact, transitions, *edges) for path in every]
        return np.logaddexp.reduce(totals) - path_score(true, exact, transitions, *edges)

    counts, base = gradient(scores, transitions, np.array(true, np.int32), *edges), loss()
    for values, slopes in (exact, scores), (transitions, counts):
        for place in np.ndindex(values.shape):
            values[place] += 1e-6
            assert slopes[place] == pytest.approx((loss() - base) / 1e-6, abs=2e-4)
            values[place] -= 1e-6


def test_a_long_sequence_of_extreme_scores_stays_finite_and_well_formed():
    random = np.random.default_rng(0)
    scores, starts = padded(random.normal(0, 300, (50_000, 4 * FIELDS))), np.array([0, 50_000])
    transitions = random.normal(0, 5, (FIELDS + 1, FIELDS + 1))
    assert well_formed(chain.best_path(scores, transitions, starts).tolist())
    log_z, _ = chain.marginals(scores, transitions, starts)
    assert np.isfinite(log_z)
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-3)


def test_long_sequences_are_cut_between_spans_and_know_their_neighbours():
    states = np.array([0] * 255 + [4 + FIRST, 4 + MIDDLE, 4 + LAST, 8 + ONLY, 0, 0], np.int32)
    pieces = _pieces(states, np.array([0, 260, 260, 261]), FIELDS)
    assert pieces.tolist() == [[0, 258, FIELDS, 2], [258, 260, 1, FIELDS], [260, 261, FIELDS, FIELDS]]
