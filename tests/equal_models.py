"""Compares what is learnt from a table with what is learnt from the same documents in parts.

Sums are taken in another order, so numbers may differ by rounding.
"""

import numpy as np
import pytest

import textlode as tl
from textlode.api.corpus_statistics import TABLES, Study
from textlode.vectors.estimator import clone

# A method, the field of its labels, and one in how many documents has them.
CLASSIFIERS = [("naive-bayes", "label", 2), ("bernoulli", "labels", 1), ("em", "label", 15)]


def theme_models():
    return [tl.Clusterer(7, method="kmeans"), tl.Clusterer(method="em"), tl.TopicModel(4, method="plsa", ignore="moon")]


def assert_same_classifier(method, field, every, table, parts):
    labels = [None if row % every else label for row, label in enumerate(table[field].to_pylist())]
    whole, split = tl.Classifier(method).fit(table, labels), tl.Classifier(method).fit(parts, labels)
    assert list(split.predict(parts)) == list(whole.predict(table))
    assert np.allclose(split.predict_proba(parts), whole.predict_proba(table), atol=1e-3)


def assert_same_themes(model, table, parts):
    whole, split = clone(model).fit(table), clone(model).fit(parts)
    for _ in range(2):
        assert split.labels_.tolist() == whole.labels_.tolist() and split.names_ == whole.names_
        assert [theme.coherence for theme in split.themes_] == pytest.approx([each.coherence for each in whole.themes_])
        assert split.predict(parts).tolist() == whole.predict(table).tolist()
        assert np.allclose(split.transform(parts), whole.transform(table), atol=1e-3)
        if len(whole.names_) > 1:
            whole.merge([0, 1]), split.merge([0, 1])


def assert_same_statistics(whole, split):
    words = [row["word"] for row in whole.frequent_words(3)] + [whole.ngrams(2, 1)[0]["words"], "s*"]
    groups = [f"g{number % 3}" for number in range(whole.documents)]

    def tables(corpus):
        found = {name: Study(lambda _: corpus, words=words, size=3).table(name) for name in TABLES[:5] + TABLES[7:-1]}
        pairs = [corpus.cooccurrences(30, window) for window in (3, None)]
        return found, pairs, corpus.keyness(groups), corpus.matrix().to_arrow().to_pylist()

    assert tables(split) == tables(whole)
