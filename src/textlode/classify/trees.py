"""A decision tree, and AdaBoost over trees. scikit-learn grows them; they are kept as arrays, so that they save."""

from typing import Any

import numpy as np
from scipy.sparse import csc_matrix
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from textlode.classify.base import MatrixClassifier, contrast
from textlode.core.errors import InputError, check_number
from textlode.core.saveable import require, require_array, require_offsets
from textlode.core.threads import parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import random_state
from textlode.vectors.targets import Targets

Voters = list[tuple[Any, np.ndarray]]  # scikit-learn's trees, each with what its nodes add to each class's score


class _Trees(MatrixClassifier):
    """Scores are sums over trees of the values at the leaves. With several labels, each label has its own trees."""

    max_depth: int | None
    random_state: int | None

    def _grow(self, matrix: csc_matrix, labels: np.ndarray, classes: int, seed: int) -> Voters:
        raise NotImplementedError

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, whole=True)
        matrix, seed = rows.to_scipy().tocsc(), random_state(self.random_state).randint(1 << 30)
        if targets.multilabel:
            columns = targets.indicators().T
            groups = parallel_map(lambda members: self._grow(matrix, members.astype(int), 2, seed), columns)
        else:
            groups = [self._grow(matrix, targets.members.indices, targets.count, seed)]
        trees = [tree for group in groups for tree, _ in group]
        self.roots_ = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        self.columns_ = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self.nodes_ = np.concatenate([np.c_[tree.feature, tree.children_left, tree.children_right] for tree in trees])
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.values_ = np.concatenate([contrast(values, False) for group in groups for _, values in group])

    def scores(self, rows: SparseRows) -> np.ndarray:
        scores = np.zeros((len(rows), self.columns_[-1] + self.values_.shape[1]))
        forest = self.roots_, self.columns_, self.nodes_, self.thresholds_, self.values_
        parallel_map(lambda span: _descend(*rows.arrays, *span, rows.n_columns, *forest, scores), rows.spans)
        return scores

    def _verify(self) -> None:
        count = len(self.nodes_)
        require_array(self.nodes_, np.integer, count, 3)
        require_array(self.thresholds_, np.float64, count)
        require_array(self.values_, np.float64, count, None)
        require_offsets(np.append(self.roots_, count), count)
        require_array(self.roots_, np.integer, None, within=range(count))
        require_array(self.columns_, np.integer, len(self.roots_), within=range(self.columns_[-1] + 1))
        require(self.columns_[-1] < len(self.classes_))
        forks = np.flatnonzero(self.nodes_[:, 1] >= 0)
        require_array(self.nodes_[forks, 0], np.integer, None, within=range(self.n_features_in_))
        children = self.nodes_[forks, 1:] + self.roots_[np.searchsorted(self.roots_, forks, "right") - 1, None]
        ends = np.append(self.roots_, count)[np.searchsorted(self.roots_, forks, "right"), None]
        require(((forks[:, None] < children) & (children < ends)).all())  # so every descent ends, inside its own tree


class DecisionTree(_Trees):
    """Splits by information gain, as C4.5 does (Quinlan 1993). A class scores its smoothed share of the leaf."""

    def __init__(self, *, max_depth: int | None = None, min_leaf: int = 2, random_state: int | None = 0) -> None:
        self.max_depth, self.min_leaf, self.random_state = max_depth, min_leaf, random_state

    def _grow(self, matrix: csc_matrix, labels: np.ndarray, classes: int, seed: int) -> Voters:
        check_number("min_leaf", self.min_leaf, whole=True)
        model = DecisionTreeClassifier(
            criterion="entropy", max_depth=self.max_depth, min_samples_leaf=self.min_leaf, random_state=seed
        ).fit(matrix, labels)
        sizes, shares = model.tree_.n_node_samples[:, None], np.zeros((model.tree_.node_count, classes))
        shares[:, model.classes_] = model.tree_.value[:, 0]
        return [(model.tree_, (shares * sizes + 1) / (sizes + classes))]


class BoostedTrees(_Trees):
    """AdaBoost (Freund and Schapire 1996) in its multi-class form SAMME (Zhu et al. 2009)."""

    def __init__(self, rounds: int = 100, *, max_depth: int | None = 10, random_state: int | None = 0) -> None:
        self.rounds, self.max_depth, self.random_state = rounds, max_depth, random_state

    def _grow(self, matrix: csc_matrix, labels: np.ndarray, classes: int, seed: int) -> Voters:
        check_number("rounds", self.rounds, whole=True)
        # Boosting ends at a tree that makes no mistake, which a rare class would soon give if leaves could be light.
        learner = DecisionTreeClassifier(
            criterion="entropy", max_depth=self.max_depth, min_weight_fraction_leaf=0.002, max_features=0.3
        )
        try:
            booster = AdaBoostClassifier(learner, n_estimators=self.rounds, random_state=seed).fit(matrix, labels)
        except ValueError as error:
            raise InputError("No tree tells these classes apart better than chance. Add more examples.") from error
        votes = booster.estimator_weights_ / booster.estimator_weights_.sum()
        return [
            (model.tree_, vote * (model.classes_[model.tree_.value[:, 0].argmax(axis=1), None] == np.arange(classes)))
            for model, vote in zip(booster.estimators_, votes, strict=False)
        ]


@kernel
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    last: int,
    width: int,
    roots: np.ndarray,
    columns: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    dense = np.zeros(width, np.float32)
    for row in range(first, last):
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = data[entry]
        for tree in range(len(roots)):
            node = roots[tree]
            while nodes[node, 1] >= 0:
                node = roots[tree] + nodes[node, 1 + (dense[nodes[node, 0]] > thresholds[node])]
            for k in range(values.shape[1]):
                scores[row, columns[tree] + k] += values[node, k]
        for entry in range(indptr[row], indptr[row + 1]):
            dense[indices[entry]] = 0
