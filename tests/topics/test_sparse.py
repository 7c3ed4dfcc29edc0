import numpy as np
import pytest
from scipy import sparse

from textlode.core.errors import InputError
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows, column_totals


@pytest.fixture(params=range(3))
def matrix(request):
    return sparse.random_array((60, 45), density=0.04 * (1 + request.param), rng=request.param).tocsr()


@pytest.mark.parametrize("width", [1, 8, 9, 24, 32, 50, 100])
def test_product_of_any_width(matrix, width):
    dense = np.random.default_rng(width).normal(size=(45, width))
    rows = SparseRows.of(matrix)
    np.testing.assert_allclose(rows.dot(dense), matrix @ dense, atol=1e-5)
    np.testing.assert_allclose(rows.best_columns(dense, width)[1], (matrix @ dense).max(axis=1), atol=1e-5)
    np.testing.assert_allclose(column_totals(padded(dense), squared=True)[:width], (dense**2).sum(axis=0), rtol=1e-5)


def test_reshaping_agrees_with_numpy(matrix):
    rows, dense, groups = SparseRows.of(matrix), matrix.toarray(), np.arange(60) % 4 - 1
    third = np.sort(dense, axis=1)[:, -3:-2]
    for found, expected in [
        (SparseRows.of(dense), dense),
        (rows.transposed, dense.T),
        (rows.take(np.array([5, 5, 59, 0])), dense[[5, 5, 59, 0]]),
        (rows.slice(7, 30), dense[7:30]),
        (rows.keep(rows.data > 0.5), dense * (dense > 0.5)),
        (rows.strongest(3), dense * (dense >= third)),
        (rows.unit_rows(), dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-30)),
    ]:
        np.testing.assert_allclose(found.to_scipy().toarray(), expected, atol=1e-6)
    np.testing.assert_allclose(rows.row_sums(), dense.sum(axis=1), atol=1e-5)
    np.testing.assert_allclose(rows.group_sums(groups, 3)[:, :3], dense.T @ np.eye(4)[groups][:, :3], atol=1e-5)


def test_repeated_entries_are_added():
    assert SparseRows.of(sparse.csr_matrix(([1.0, 2.0], [1, 1], [0, 2]), (1, 3))).data.tolist() == [3]


@pytest.mark.parametrize("bad", [["a text"], [1, 2], [[1.0, np.nan]]])
def test_what_is_not_a_matrix_is_refused(bad):
    with pytest.raises(InputError):
        SparseRows.of(bad)
