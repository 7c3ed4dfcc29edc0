"""Each algorithm against an independent oracle."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import ensemble, metrics, naive_bayes, neighbors, svm, tree
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import textlode as tl
from textlode import classify
from textlode.classify import weight_table
from textlode.classify.dual_descent import solve
from textlode.core.errors import InputError
from textlode.kernels.sparse import SparseRows
from textlode.vectors.selection import chi_square, information_gain, markov_blanket
from textlode.vectors.targets import Targets


def corpus(classes, rows=240, unit=True):
    random = np.random.default_rng(classes)
    y = np.arange(rows) % classes
    rates = random.gamma(0.3, 0.5, (classes, 80)) + 3 / np.arange(1, 81)
    counts = sparse.csr_matrix(random.poisson(rates[y]).astype(float))
    return normalize(counts) if unit else counts, y


def several_labels(y):
    return np.column_stack([y == 0, y <= 1, y % 2 == 1]).astype(int)


@pytest.mark.parametrize("classes", [2, 3, 21])
@pytest.mark.parametrize(("loss", "power"), [("hinge", 1), ("squared_hinge", 2)])
def test_svm_reaches_liblinears_objective(classes, loss, power):
    X, y = corpus(classes)
    signs = np.where(y[:, None] == np.arange(classes == 2, classes), 1, -1)

    def objective(model):
        losses = np.maximum(1 - signs * (X @ model.coef_.T + model.intercept_), 0) ** power
        return ((model.coef_**2).sum() + (model.intercept_**2).sum()) / 2 + 2 * losses.sum()

    peer = svm.LinearSVC(C=2, loss=loss, tol=1e-6, max_iter=100_000).fit(X, y)
    assert objective(classify.LinearSVM(2, loss=loss).fit(X, y)) == pytest.approx(objective(peer), rel=1e-3)


def test_crammer_singer_matches_liblinear():
    X, y = corpus(11)
    peer = svm.LinearSVC(multi_class="crammer_singer", tol=1e-6).fit(X, y)
    assert np.allclose(classify.LinearSVM(loss="crammer_singer", tol=1e-5).fit(X, y).coef_, peer.coef_, atol=0.02)


@pytest.mark.parametrize("classes", [2, 10])
def test_ratio_scaling_and_balance_match_a_scaled_matrix(classes):
    X, y = corpus(classes)
    member = y == classes - 1
    p, q = X[member].sum(axis=0).A1, X[~member].sum(axis=0).A1
    added = 0.5 / np.sqrt(p.sum() * q.sum())
    scaled = X.multiply((0.2 + np.abs(np.log((p / p.sum() + added) / (q / q.sum() + added)))) ** 0.5).tocsr()
    peer = svm.LinearSVC(class_weight={1: (classes - 1) ** 0.5, 0: 1}, tol=1e-7).fit(scaled, member.astype(int))
    ours = classify.LinearSVM(balance=0.5, ratio_smoothing=0.5, tol=1e-7).fit(X, y)
    assert np.allclose(ours.decision_function(X).reshape(len(y), -1)[:, -1], peer.decision_function(scaled), atol=5e-3)


def test_a_warm_start_gives_the_same_solution_sooner():
    X, y = corpus(2)
    rows, costs = SparseRows.of(X), (2 * y[:, None] - 1).astype(np.float32)
    cold = solve(rows, costs, tol=1e-6)
    warm = solve(rows, costs, tol=1e-5, start=cold.alpha)
    assert warm.sweeps < cold.sweeps / 2 and np.allclose(warm.weights, cold.weights, atol=0.01)


def test_rows_that_all_settle_are_looked_at_again():
    rows, costs = SparseRows.of(np.eye(4)), np.full((4, 1), -1, np.float32)
    cold, warm = solve(rows, costs, tol=1e-6), solve(rows, costs, tol=1e-6, start=np.full((4, 1), 5, np.float32))
    assert warm.intercept == pytest.approx(cold.intercept, abs=0.01)


def test_large_models_drop_the_weights_that_add_least(monkeypatch, tmp_path):
    X, y = corpus(21)
    dense = classify.LinearSVM().fit(X, y).coef_
    monkeypatch.setattr(weight_table, "MAX_DENSE_WEIGHTS", 100)
    classify.LinearSVM().fit(X, y).save(tmp_path / "model")
    for full, kept in zip(dense, tl.load(tmp_path / "model").coef_.toarray(), strict=True):
        lightest, dropped = np.abs(kept[kept != 0]).min(), np.square(full - kept).sum()
        assert np.array_equal(kept, full * (np.abs(full) >= lightest))
        assert dropped <= 0.01 * np.square(full).sum() < dropped + lightest**2


def test_large_models_keep_their_heaviest_weights(monkeypatch):
    X, y = corpus(21)
    dense = classify.LinearSVM().fit(X, y)
    monkeypatch.setattr(weight_table, "MAX_DENSE_WEIGHTS", 100)
    monkeypatch.setattr(weight_table, "MAX_SPARSE_WEIGHTS", 21 * 20)
    pruned = classify.LinearSVM().fit(X, y)
    heavy = np.abs(dense.coef_) >= np.sort(np.abs(dense.coef_))[:, [-20]]
    assert np.array_equal(pruned.coef_.toarray(), dense.coef_ * heavy)
    assert np.allclose(pruned.decision_function(X), X @ (dense.coef_ * heavy).T + dense.intercept_, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("peer", [naive_bayes.MultinomialNB, naive_bayes.BernoulliNB])
def test_naive_bayes_matches_scikit_learn(classes, peer):
    X, y = corpus(classes, 31, unit=False)
    ours = classify.NaiveBayes(peer.__name__[:-2].lower(), alpha=0.5, class_alpha=0)
    assert np.allclose(ours.fit(X, y).predict_proba(X), peer(alpha=0.5).fit(X, y).predict_proba(X), atol=1e-4)
    Y = several_labels(y)
    assert np.allclose(
        ours.fit(X, Y).predict_proba(X)[:, 0], peer(alpha=0.5).fit(X, Y[:, 0]).predict_proba(X)[:, 1], atol=1e-4
    )


def test_poisson_naive_bayes_matches_its_distribution():
    X, y = corpus(2, unit=False)
    X = X.toarray()
    logs = [stats.poisson.logpmf(X, (X[y == c].sum(axis=0) + 1) / 121).sum(axis=1) for c in (0, 1)]
    assert np.allclose(
        classify.NaiveBayes("poisson").fit(X, y).scores(SparseRows.of(X))[:, 0], logs[1] - logs[0], atol=1e-3
    )


def test_soft_labels_accumulate_in_parts():
    X, _ = corpus(3, unit=False)
    soft, model = np.random.default_rng(0).dirichlet([1] * 3, 240), classify.NaiveBayes(class_alpha=0)
    model.update(model.accumulate(X[:100], soft[:100]) + model.accumulate(X[100:], soft[100:]))
    peer = naive_bayes.MultinomialNB().fit(sparse.vstack([X] * 3), np.repeat(range(3), 240), soft.T.ravel())
    assert np.allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-4)


def test_rocchio_prototypes():
    X, y = corpus(3)
    expected = np.maximum(X[y == 1].mean(axis=0) - 0.5 * X[y != 1].mean(axis=0), 0).A
    assert np.allclose(classify.Rocchio(0.5).fit(X, y).coef_[1], normalize(expected)[0], atol=1e-6)


def test_perceptron_separates_what_can_be_separated():
    X, y = corpus(3, 40)
    model = classify.Perceptron(500, average=False).fit(X, y)
    assert model.n_iter_ < 500 and ((model.decision_function(X) > 0) == (y[:, None] == range(3))).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_neighbours_match_scikit_learn(metric):
    X, y = corpus(4, unit=False)
    X.data *= np.random.default_rng(0).uniform(0.5, 1, X.nnz)
    peer = neighbors.KNeighborsClassifier(7, metric=metric).fit(X[:200], y[:200])
    ours = classify.NearestNeighbors(7, metric=metric, weights="vote").fit(X[:200], y[:200])
    assert np.allclose(ours.kneighbors(X[200:])[0], peer.kneighbors(X[200:])[0], atol=1e-4)
    assert np.allclose(ours.decision_function(X[200:]), peer.predict_proba(X[200:]))


def test_neighbours_sum_their_cosines():
    model = classify.NearestNeighbors(3).fit([[1, 0], [3, 4], [4, 3], [0, 1]], [0, 1, 1, 2])
    assert np.allclose(model.decision_function([[2, 0]]), [[1 / 2.4, 1.4 / 2.4, 0]])


@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (classify.KernelSVM("rbf"), svm.SVC(C=10, gamma=0.8)),
        (classify.KernelSVM("polynomial", degree=3), svm.SVC(C=10, kernel="poly", gamma=1, coef0=1)),
    ],
)
def test_kernel_svm_matches_libsvm(ours, peer):
    X, y = corpus(2)
    new = X[200:]
    assert np.allclose(*(m.fit(X[:200], y[:200]).decision_function(new) for m in (ours, peer)), atol=5e-3)


def test_stored_trees_answer_as_scikit_learns_do():
    X, y = corpus(4)
    seed = np.random.RandomState(0).randint(1 << 30)
    stump = tree.DecisionTreeClassifier(criterion="entropy", max_depth=3, random_state=seed)
    learner = clone(stump).set_params(min_weight_fraction_leaf=0.002, max_features=0.3)
    booster = ensemble.AdaBoostClassifier(learner, n_estimators=9, random_state=seed)
    pairs = (classify.DecisionTree(max_depth=3, min_leaf=1), stump), (classify.BoostedTrees(9, max_depth=3), booster)
    for pair in pairs:
        assert np.array_equal(*(model.fit(X[:150], y[:150]).predict(X) for model in pair))


def test_information_gain_and_chi_square():
    X, y = corpus(3)
    rows, targets, present = SparseRows.of(X), Targets.of(y, 3), X[:, 30].toarray().ravel() > 0
    assert information_gain(rows, targets)[30] == pytest.approx(metrics.mutual_info_score(y, present) / np.log(2))
    assert chi_square(rows, targets)[30] == pytest.approx(
        stats.chi2_contingency(stats.contingency.crosstab(y, present)[1])[0]
    )
    Y = several_labels(y)
    expected = sum(metrics.mutual_info_score(column, present) for column in Y.T) / np.log(2)
    assert information_gain(rows, Targets.of_matrix(Y))[30] == pytest.approx(expected)


def test_markov_blanket_drops_the_copy_that_information_gain_keeps():
    random = np.random.default_rng(0)
    y = np.arange(400) % 2
    strong, weak = (y ^ (random.random(400) < noise) for noise in (0.1, 0.25))
    rows, targets = SparseRows.of(np.column_stack([strong, strong, weak, random.random(400) < 0.5])), Targets.of(y, 2)
    assert set(np.argsort(-information_gain(rows, targets))[:2]) == {0, 1}
    assert set(markov_blanket(rows, targets, 2, 2)[:2]) == {0, 2}


def test_the_wrapper_finds_that_noise_does_harm():
    random = np.random.default_rng(0)
    y = np.arange(150) % 2
    X = np.column_stack([y, 1 - y, random.random((150, 500)) < 0.5])
    model = classify.FeatureSelection(classify.NearestNeighbors(3), n_features=[2, 502]).fit(X, y)
    assert set(model.selected_) == {0, 1} and model.curve_[2] == 1 > model.curve_[502]


@pytest.mark.parametrize("name", sorted(set(classify.__all__) - {"Calibration", "Products"}))
def test_every_classifier_learns_saves_and_ignores_the_thread_count(name, tmp_path, monkeypatch):
    X, y = corpus(4)
    model = classify.BoostedTrees(10) if name == "BoostedTrees" else getattr(classify, name)()
    for labels in [y, several_labels(y)][: 1 + model.__sklearn_tags__().classifier_tags.multi_label]:
        monkeypatch.setenv("TEXTLODE_THREADS", "3")
        model.fit(X[:180], labels[:180]).save(tmp_path / "m")
        assert (model.predict(X[180:]) == labels[180:]).mean() > 0.6
        monkeypatch.setenv("TEXTLODE_THREADS", "1")
        for other in tl.load(tmp_path / "m"), clone(model).fit(X[:180], labels[:180]):
            assert np.array_equal(other.scores(SparseRows.of(X)), model.scores(SparseRows.of(X)))


def test_a_foreign_estimator_trains_but_cannot_be_saved(tmp_path):
    X, y = corpus(4)
    model = classify.AllPairs(LogisticRegression()).fit(X, y)
    assert model.score(X, y) > 0.8
    with pytest.raises(InputError, match="your own LogisticRegression"):
        model.save(tmp_path / "m")
