import subprocess
import sys

import numpy as np
import planted
import pytest

from textlode.core.errors import InputError
from textlode.topics import LSI

# Terms × ten headlines on Linux and on genomes (Baldi, Frasconi and Smyth 2003).
HEADLINES = """1000100000 1001000000 1001000000 0111000000 0110000000 0010100000 0000100100 0000010001 0000010010
0000001110 0000002001"""
COSMONAUTS = "101000 010000 110000 100110 000101"


def documents(terms):
    return np.array([[int(digit) for digit in row] for row in terms.split()]).T


def test_worked_examples():
    headlines = documents(HEADLINES)
    expected = [2.57, 2.49, 1.99, 1.90, 1.68, 1.53, 0.94, 0.66, 0.36, 0.10]
    assert LSI(10).fit(headlines).singular_values_ == pytest.approx(expected, abs=0.0051)
    model = LSI(2)
    released = model.inverse_transform(model.fit_transform(headlines))[:, 3]
    assert released[:5] == pytest.approx([0.63, 0.53, 0.72, 0.79, 0.45], abs=0.0051)
    assert LSI(5).fit(documents(COSMONAUTS)).singular_values_ == pytest.approx([2.16, 1.59, 1.28, 1, 0.39], abs=0.0051)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("common", [0, 30])
def test_agrees_with_the_exact_decomposition(turned, common):
    matrix = planted.counts(groups=8, documents=500)[0].toarray()
    matrix[:, -1] += common  # a word like "the" makes the spectrum steep
    matrix = matrix.T if turned else matrix
    model, (_, values, vectors) = LSI(20).fit(matrix), np.linalg.svd(matrix, full_matrices=False)
    assert model.singular_values_[:8] == pytest.approx(values[:8], rel=1e-3)
    assert model.singular_values_ == pytest.approx(values[:20], rel=0.05)
    assert abs(model.components_[0] @ vectors[0]) == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(20), atol=2e-3)
    np.testing.assert_allclose(model.transform(matrix[:3]), matrix[:3] @ model.components_.T, atol=1e-2)


def test_dimensions_that_the_matrix_lacks_are_zero():
    matrix = np.tile(np.random.default_rng(0).random((2, 300)), (100, 1))
    model = LSI(5).fit(matrix)
    assert model.singular_values_[:2] == pytest.approx(np.linalg.svd(matrix, compute_uv=False)[:2], rel=1e-4)
    assert not model.singular_values_[2:].any() and not model.components_[2:].any()
    assert LSI(200).fit_transform(np.eye(3)).shape == (3, 3)


def test_bad_input():
    with pytest.raises(InputError, match="nothing to learn"):
        LSI(2).fit(np.zeros((3, 3)))
    with pytest.raises(ValueError, match="expecting 3"):
        LSI(2).fit(np.eye(3)).transform(np.eye(4))
    with pytest.raises(InputError, match="n_components"):
        LSI(0).fit(np.eye(3))


def test_folding_in_needs_no_scikit_learn():
    code = "import sys, textlode.topics.svd, textlode.topics.mixtures; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
