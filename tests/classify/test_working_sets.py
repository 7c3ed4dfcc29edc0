"""Rare classes that are trained on working sets, against LIBLINEAR and against training on all rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from textlode.classify import LinearSVM, linear_svm, weight_table
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets

ROWS, WORDS, LABELS = 6000, 3000, 20


@pytest.fixture(autouse=True)
def small_sets_count_as_large(monkeypatch):
    monkeypatch.setattr(linear_svm, "are_rare", lambda rows, sizes: sizes < 100)


def corpus(seed):
    """Each label has a few words of its own. The first is common, the last has no row, and some rows are empty."""
    random = np.random.default_rng(seed)
    Y = random.random((ROWS, LABELS)) < [0.2, *random.uniform(0.001, 0.004, LABELS - 2), 0]
    rates = 4 / np.arange(1, WORDS + 1) + Y @ (0.7 * (random.random((LABELS, WORDS)) < 0.004))
    rates[::500] = 0
    return normalize(sparse.csr_matrix(random.random(rates.shape) < rates, dtype=float)), Y.astype(int)


def svm(C=1.5, tol=1e-5):
    return LinearSVM(C, balance=0.5, ratio_smoothing=0.025, tol=tol)


def in_blocks(monkeypatch):
    monkeypatch.setattr(linear_svm, "are_rare", lambda rows, sizes: sizes < 0)


def test_working_sets_reach_liblinears_solution():
    X, Y = corpus(0)
    model = svm().fit(X, Y)
    assert set(range(1, LABELS - 1)) <= set(model._support) and 0 not in model._support
    for label in 0, 1, 7:
        member = Y[:, label] == 1
        p, q = X[member].sum(axis=0).A1, X[~member].sum(axis=0).A1
        added = 0.025 / np.sqrt(p.sum() * q.sum())
        scaled = X.multiply((0.2 + np.abs(np.log((p / p.sum() + added) / (q / q.sum() + added)))) ** 0.5).tocsr()
        costs = {1: ((~member).sum() / member.sum()) ** 0.5, 0: 1}
        peer = LinearSVC(C=1.5, class_weight=costs, tol=1e-8).fit(scaled, Y[:, label])
        assert np.allclose(model.decision_function(X)[:, label], peer.decision_function(scaled), atol=0.01)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_fold_of_weighted_rows_is_as_if_the_rest_were_absent(seed, monkeypatch):
    X, Y = corpus(seed)
    random = np.random.default_rng(seed)
    rows, targets = SparseRows.of(X), replace(Targets.of_matrix(Y), weights=random.uniform(0.5, 2, ROWS))
    train = np.flatnonzero(random.random(ROWS) < 0.8)
    fold = svm().fit(rows, targets).fit_fold(RowPartitions.of(rows), targets, train)
    assert len(fold._support) >= LABELS - 2
    in_blocks(monkeypatch)
    assert np.allclose(fold.scores(rows), svm().fit(rows.take(train), targets.take(train)).scores(rows), atol=0.01)


def test_classes_with_too_many_support_vectors_go_to_blocks(monkeypatch):
    X, Y = corpus(3)
    model = svm(C=0.001).fit(X, Y)
    assert not model._support
    in_blocks(monkeypatch)
    assert np.array_equal(model.coef_, svm(C=0.001).fit(X, Y).coef_)


def test_a_sparse_model_is_the_same_at_any_thread_count(monkeypatch):
    X, Y = corpus(4)
    monkeypatch.setattr(weight_table, "MAX_DENSE_WEIGHTS", 0)
    models = []
    for threads in "1", "3":
        monkeypatch.setenv("TEXTLODE_THREADS", threads)
        models.append(svm(tol=0.5).fit(X, Y))
    assert models[0]._support and not (models[0].coef_ != models[1].coef_).nnz
    assert np.allclose(
        models[0].decision_function(X), (X @ models[1].coef_.T).toarray() + models[1].intercept_, atol=1e-5
    )
