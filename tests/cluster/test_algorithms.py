import numpy as np
import planted
import pytest
from scipy.cluster.hierarchy import fcluster, is_valid_linkage, linkage
from scipy.spatial.distance import jensenshannon, pdist
from scipy.special import logsumexp
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import textlode as tl
from textlode.cluster import (
    Agglomerative,
    InformationBottleneck,
    MultinomialMixture,
    SphericalKMeans,
    agglomerative,
    base,
    structure_distance,
)
from textlode.cluster.bottleneck import natural_count
from textlode.cluster.hierarchy import merge_groups
from textlode.cluster.information import information_lost, join_costs, sweep
from textlode.core.errors import InputError
from textlode.evaluate.clustering import score_clusters
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows, column_totals

each_kind = pytest.mark.parametrize("kind", [SphericalKMeans, MultinomialMixture, InformationBottleneck, Agglomerative])


@each_kind
@pytest.mark.parametrize("groups", [2, 9])
def test_planted_groups_are_found(kind, groups, tmp_path):
    counts, truth = planted.counts(groups)
    model = kind(groups).fit(counts)
    assert adjusted_rand_score(truth, model.labels_) > 0.97
    model.save(tmp_path / "m")
    assert tl.load(tmp_path / "m").predict(counts).tolist() == model.labels_.tolist()


@each_kind
def test_threads_change_nothing(kind):
    counts = planted.counts(documents=1000, length=300, terms=300)[0]
    model = kind(7, n_init=2) if kind in (SphericalKMeans, InformationBottleneck) else kind(7)
    one, three = (model.set_params(threads=threads).fit_predict(counts).tolist() for threads in (1, 3))
    assert one == three


@each_kind
def test_empty_identical_and_too_few_rows(kind, caplog):
    assert kind(5).fit_predict([[0, 0, 0], [0, 0, 4], [1, 2, 0], [1, 2, 0]]).tolist() == [-1, 1, 0, 0]
    assert "Only 2 of the documents differ" in caplog.text
    assert kind(3).fit_predict(np.ones((40, 5))).tolist() == [0] * 40
    assert kind(1).fit_predict([[1]]).tolist() == [0]


@each_kind
def test_canopies_keep_the_groups(kind, monkeypatch):
    for module in base, agglomerative:
        monkeypatch.setattr(module, "CANOPIES", 100)
    counts, truth = planted.counts(documents=600, terms=12)
    assert adjusted_rand_score(truth, kind(4, canopies=True).fit_predict(counts)) > 0.95


def test_kmeans_ends_at_a_fixed_point_and_its_shards_add_up():
    points = normalize(np.random.default_rng(0).normal(size=(200, 6)))
    model, rows = SphericalKMeans(5, tol=0).fit(points), SparseRows.of(points)
    sums = np.eye(5)[model.labels_].T @ points
    np.testing.assert_allclose(model.cluster_centers_, normalize(sums), atol=1e-5)
    assert model.objective_ == pytest.approx((points @ model.cluster_centers_.T).max(axis=1).sum(), rel=1e-5)
    found = sum(model.accumulate(model.shard(part))[0] for part in (rows.slice(0, 70), rows.slice(70, 200)))
    np.testing.assert_allclose(found[:, :5], sums.T, atol=1e-4)


def test_mixture_step_is_bayes_rule():
    counts = planted.counts(documents=40, length=4)[0]
    model = MultinomialMixture(3).fit(counts)
    joint = counts @ model.centres_[:, :3] + np.log(model.weights_)
    posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    term_counts, sizes, likelihood = model.accumulate(SparseRows.of(counts))
    np.testing.assert_allclose(model.predict_proba(counts), posterior, atol=1e-4)
    np.testing.assert_allclose(term_counts[:, :3], counts.T @ posterior, atol=1e-3)
    assert (*sizes, likelihood) == pytest.approx((*posterior.sum(axis=0), logsumexp(joint, axis=1).sum()), rel=1e-4)


def test_the_cost_of_joining_is_the_jensen_shannon_divergence():
    random = np.random.default_rng(0)
    rows, groups = (normalize(random.random((n, 30)) * (random.random((n, 30)) < 0.4), "l1") for n in (5, 11))
    sums = padded(groups.T)
    expected = [[2 * jensenshannon(row, group) ** 2 for group in groups] for row in rows]
    np.testing.assert_allclose(
        join_costs(SparseRows.of(rows), sums, column_totals(sums), 0.0, 1)[:, :11], expected, 1e-4
    )


@pytest.mark.parametrize("imbalance", [0.0, 0.2])
def test_every_sweep_keeps_more_information(imbalance):
    rows, labels = SparseRows.of(planted.counts()[0]), np.arange(240) // 24
    sums = rows.group_sums(labels, 10)
    state, lost = (labels, sums, column_totals(sums), np.bincount(labels), imbalance), []
    for _ in range(4):
        lost.append(information_lost(sums, imbalance))
        sweep(*rows.arrays, np.arange(240), *state)
    assert lost == sorted(lost, reverse=True) and lost[0] > lost[-1] and len(set(labels)) == 10
    np.testing.assert_array_equal(sums, rows.group_sums(labels, 10))


def test_merging_groups_loses_all_their_information():
    joint = np.array([[9, 1, 0, 0], [0, 1, 8, 2], [8, 3, 0, 0], [0, 0, 7, 4], [0, 9, 0, 9]], float)
    tree = merge_groups(padded(joint.T), 5)
    assert is_valid_linkage(tree.linkage) and tree.cut(3).tolist() == [1, 2, 1, 2, 0]
    mutual = entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint.ravel())
    assert tree.linkage[-1, 2] == pytest.approx(mutual, rel=1e-4)
    assert sorted(line[-1] for line in tree.draw(list("abcde")).splitlines() if line[-1].isalpha()) == list("abcde")


@pytest.mark.parametrize("link", ["single", "complete", "average"])
def test_linking_agrees_with_scipy(link):
    points = np.random.default_rng(1).normal(size=(70, 9))
    model, tree = Agglomerative(6, link=link).fit(points), linkage(pdist(points, "cosine"), link)
    np.testing.assert_allclose(model.hierarchy_.linkage, tree, atol=1e-5)
    assert adjusted_rand_score(fcluster(tree, 6, "maxclust"), model.labels_) == 1


def test_own_distance_is_called_less_with_canopies():
    counts, truth = planted.counts(documents=80, terms=8)
    calls = []

    def distance(a, b):
        calls[-1] += 1
        return abs(a - b) + 0.1

    for canopies in False, True:
        calls.append(0)
        model = Agglomerative(4, distance=distance, canopies=canopies).fit(counts, items=truth)
        assert adjusted_rand_score(truth, model.labels_) == 1
    assert calls[0] == 80 * 79 // 2 and calls[1] < calls[0] / 2
    with pytest.raises(InputError, match="finite"):
        Agglomerative(2, distance=lambda a, b: np.nan).fit(counts, items=truth)


def test_quadratic_work_is_refused_or_summarised(monkeypatch, caplog):
    counts, truth = planted.counts(documents=12_000, length=20, terms=8)
    with pytest.raises(InputError, match="up to 10,000 documents"):
        Agglomerative(2, distance=max).fit(counts, items=truth)
    with pytest.raises(InputError, match="Use canopies"):
        Agglomerative(2, distance=max).fit(counts[:6000], items=truth[:6000])
    monkeypatch.setattr(agglomerative, "CANOPIES", 200)
    assert adjusted_rand_score(truth, Agglomerative(4, link="ward").fit_predict(counts)) > 0.9
    assert "canopies of them" in caplog.text


def test_structure_distance_ignores_words():
    assert structure_distance("<p>One <b>two</b></p>", "<P class=x>Three<!-- <i> --><B></B></P>") == 0
    assert structure_distance("<p><b></b></p>", "<p><i></i></p>") == 0.5
    assert structure_distance("", "<br>") == 1


@pytest.mark.parametrize("groups", [2, 3, 7, 15])
def test_the_natural_count_is_the_planted_one(groups):
    assert natural_count(SparseRows.of(planted.counts(groups, documents=50 * groups)[0])) == groups


def test_measures():
    # The worked example of Manning, Raghavan and Schütze (2008).
    scores = score_clusters([*"xxxxxoxoooodxxddd", None, ["x", "o"]], [1] * 6 + [2] * 6 + [3] * 7)
    assert scores == pytest.approx({"purity": 0.71, "nmi": 0.36, "ari": 0.24, "documents": 17}, abs=0.005)
    with pytest.raises(InputError, match="exactly one class"):
        score_clusters([None, " "], [0, 1])
