import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

from textlode.cluster import canopies, find_canopies
from textlode.core.errors import InputError


def matrix_of(seed):
    random = np.random.default_rng(seed)
    return (random.random((50, 14)) - 0.2 * (seed % 2)) * (random.random((50, 14)) < np.linspace(0.02, 0.5, 14))


@given(st.integers(0, 999), st.sampled_from([(0.2, 0.5), (0.6, 0.6), (0.7, 1), (0.5, None), (0.9, None)]))
def test_canopies_are_those_of_the_naive_method(seed, limits):
    matrix, (loose, tight) = matrix_of(seed), limits
    cosines, covered, expected = cosine_similarity(matrix) + 1e-5, ~matrix.any(axis=1), []
    for row in range(50):
        if not covered[row]:
            expected.append((row, np.flatnonzero((cosines[row] >= loose) & ~(covered & (tight is None))).tolist()))
            covered |= cosines[row] >= (tight or loose)
    found = find_canopies(matrix, loose, tight)
    assert [(centre, sorted(found[number])) for number, centre in enumerate(found.centres)] == expected
    nearest, cosine = found.nearest()
    filled = matrix.any(axis=1)
    assert (nearest >= 0).tolist() == filled.tolist()
    np.testing.assert_allclose(cosine[filled], cosines[np.arange(50), found.centres[nearest]][filled], atol=1e-4)


def test_no_similar_pair_is_missed():
    matrix = matrix_of(0)
    pairs = list(zip(*find_canopies(matrix, 0.7, 1).pairs(), strict=True))
    assert pairs == sorted(set(pairs))
    assert set(pairs) >= set(zip(*np.nonzero(np.triu(cosine_similarity(matrix) >= 0.7, 1)), strict=True))


def test_limits(monkeypatch):
    assert len(find_canopies(np.eye(9), 0.5, most=4)) == 4
    assert len(find_canopies(np.ones((100_000, 2)), 0.9)[0]) == 100_000
    with pytest.raises(InputError, match="pairs"):
        find_canopies(np.ones((100_000, 2)), 0.9).pairs()
    with pytest.raises(InputError, match="loose not above tight"):
        find_canopies(np.eye(2), 0.9, 0.5)
    monkeypatch.setattr(canopies, "MOST_PAIRS", 100)
    with pytest.raises(InputError, match="members"):
        find_canopies(np.random.default_rng(0).random((99, 9)), 0.1, 1)
