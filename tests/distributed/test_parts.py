"""Learning from a collection in parts gives what learning from the whole does. These tests need no cluster."""

import numpy as np
import pyarrow as pa
import pytest
from equal_models import CLASSIFIERS, assert_same_classifier, assert_same_statistics, assert_same_themes, theme_models
from hypothesis import given
from hypothesis import strategies as st
from random_articles import articles

import textlode as tl
from textlode.api.corpus_statistics import corpus_statistics
from textlode.documents.partitions import ByPartition, ByRow, Partitions
from textlode.documents.row_partitions import RowPartitions, stacked
from textlode.kernels.sparse import SparseRows
from textlode.topics.mixtures import split_counts

FIELDS = ["id", "title", "text", "label", "labels"]
TABLE = pa.table({name: [record.get(name) for record in articles(400)] for name in FIELDS})


def cut(table=TABLE):
    return Partitions.of(table.slice(0, 1), table.slice(1, 149), table.slice(150, 0), table.slice(150))


@given(st.lists(st.integers(0, 6), min_size=1, max_size=5), st.randoms())
def test_steps_see_their_own_rows(sizes, random):
    whole = np.arange(sum(sizes))
    parts = Partitions.of(*np.split(whole, np.cumsum(sizes)[:-1]))
    rows = np.array([row for row in range(2 * len(whole)) if random.random() < 0.6], int)
    taken = (parts.map(np.add, ByRow(whole)) + parts.map(np.multiply, ByPartition(sizes)).keep()).take(rows)
    wanted = np.append(2 * whole, whole * np.repeat(sizes, sizes))[rows]
    assert taken.joined(np.negative).tolist() == (-wanted).tolist()
    assert taken.keep().sum(lambda part: (len(part), part.sum())) == (len(wanted), wanted.sum())


def test_rows_are_gathered_in_the_order_asked_for():
    dense = np.random.default_rng(0).poisson(1, (30, 7))
    parts = RowPartitions.of(SparseRows.of(dense[:11]), SparseRows.of(dense[11:]))
    assert (parts.gathered(np.array([29, 0, 12, 3])).to_scipy().toarray() == dense[[29, 0, 12, 3]]).all()
    assert (parts.sample(8, 1).to_scipy() != RowPartitions.of(SparseRows.of(dense)).sample(8, 1).to_scipy()).nnz == 0


def test_held_out_words_are_binomial_and_the_same_in_parts():
    counts = SparseRows.of(np.full((400, 100), 6))
    _, held = split_counts(counts, 0.25, 3)
    dense = held.to_scipy().toarray()
    assert dense.mean() == pytest.approx(1.5, 0.02) and dense.var() == pytest.approx(6 * 0.25 * 0.75, 0.05)
    halves = split_counts(counts.slice(0, 90), 0.25, 3)[1], split_counts(counts.slice(90, 400), 0.25, 3, 9000)[1]
    assert (stacked(*halves).to_scipy().toarray() == dense).all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weighting": "bm25", "stop_words": True, "min_df": 3, "max_features": 25},
        {"features": ["words", "words:2", "chars:3"], "phrases": ["of the"], "metadata": ["label"], "max_df": 0.5},
    ],
)
def test_vectors(settings):
    whole, split = tl.Vectorizer(**settings), tl.Vectorizer(**settings)
    wanted, found = whole.fit_transform(TABLE).toarray(), split.fit_transform(cut()).toarray()
    names = whole.get_feature_names_out(), split.get_feature_names_out()
    assert sorted(names[0]) == sorted(names[1])
    assert np.allclose(wanted[:, np.argsort(names[0])], found[:, np.argsort(names[1])], atol=1e-6)
    assert np.allclose(split.transform(TABLE).toarray(), found)


@pytest.mark.parametrize(("method", "field", "every"), [*CLASSIFIERS, ("svm", "label", 1)])
def test_classifiers(method, field, every):
    assert_same_classifier(method, field, every, TABLE, cut())


@pytest.mark.parametrize("most", [1000, 150])
def test_labelled_records_beside_unlabelled_parts(monkeypatch, most):
    monkeypatch.setattr("textlode.models.classifier.unlabeled.MOST_UNLABELED", most)
    known, labels = TABLE.slice(0, 30), TABLE["label"][:30]
    found = tl.Classifier("em").fit(known, labels, unlabeled=cut()).predict_proba(TABLE)
    assert np.allclose(found, tl.Classifier("em").fit(known, labels, unlabeled=TABLE).predict_proba(TABLE), atol=1e-3)


@pytest.mark.parametrize("model", [*theme_models(), tl.Clusterer(), tl.TopicModel(3), tl.Clusterer(3, lsi=5)], ids=repr)
def test_topics_and_clusters(model):
    assert_same_themes(model, TABLE, cut())


def test_statistics():
    assert_same_statistics(corpus_statistics(TABLE, stem=True), corpus_statistics(cut(), stem=True))
