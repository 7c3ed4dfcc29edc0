import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

import textlode as tl
from textlode.core.errors import InputError

TEXTS = ["a b b c", "b c c c d", "", "a a e b"]
texts = st.lists(st.lists(st.sampled_from(["ab", "b", "cécé", "dog", "жук", "abcde"]), max_size=9).map(" ".join))


def named(vectorizer, matrix):
    names = vectorizer.get_feature_names_out()
    return [{names[c]: pytest.approx(v, rel=1e-5) for c, v in zip(r.indices, r.data, strict=True)} for r in matrix]


def vectors(docs, *arguments, **options):
    vectorizer = tl.Vectorizer(*arguments, **{"language": "none"} | options)
    return named(vectorizer, vectorizer.fit_transform(docs))


@pytest.mark.parametrize("weighting", ["tfidf", "sublinear"])
def test_matches_scikit_learn(weighting):
    peer = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=weighting == "sublinear").fit(TEXTS)
    ours = tl.Vectorizer(weighting, language="none").fit(TEXTS)
    order = np.argsort(ours.get_feature_names_out())
    new = [*TEXTS, "unseen b b a"]
    assert np.allclose(ours.transform(new).toarray()[:, order], peer.transform(new).toarray())


def test_worked_weights():
    assert vectors(TEXTS, "boolean")[1] == {"b": 1, "c": 1, "d": 1}
    assert vectors(TEXTS, "tf")[1] == {"b": 0.2, "c": 0.6, "d": 0.2}
    assert vectors(TEXTS, idf="log", unit_length=False)[1]["c"] == 0.6 * math.log(2)
    assert vectors(TEXTS, idf="ratio", unit_length=False)[1]["c"] == 0.6 * 2
    assert vectors(TEXTS, "tfidf-max")[1]["d"] == 1 / 3
    assert vectors(TEXTS, "bm25")[1]["c"] == math.log(2) * 3 * 2.2 / (3 + 1.2 * (0.25 + 0.75 * 5 / 3.25))
    assert vectors(TEXTS, "conditional", features="words:2")[0] == {"a b": 1, "b b": 0.5, "b c": 0.5}
    assert vectors(["abac"], "conditional", features="chars:2")[0]["[ab]"] == 0.5


@given(texts, texts, st.integers(1, 4))
def test_grams_match_naive_counting(train, new, size):
    def grams(text):
        words = text.split()
        found = [" ".join(words[i : i + size]) for i in range(len(words) - size + 1)]
        for word in words:
            found += [f"[{f' {word} '[i : i + size]}]" for i in range(max(len(word) + 3 - size, 1))]
        return Counter(found)

    train = [*train, "dog"]
    vectorizer = tl.Vectorizer("count", features=[f"words:{size}", f"chars:{size}"], language="none")
    assert named(vectorizer, vectorizer.fit_transform(train)) == list(map(grams, train))
    known = set(vectorizer.get_feature_names_out())
    expected = [{gram: count for gram, count in grams(text).items() if gram in known} for text in new]
    assert named(vectorizer, vectorizer.transform(new)) == expected


def test_cut_offs_and_stop_words():
    assert vectors(TEXTS, "count", min_df=2, max_df=0.5)[0] == {"a": 1, "c": 1}
    assert vectors(TEXTS, "count", max_features=1)[0] == {"b": 2}
    assert vectors(TEXTS, "count", stop_words=["B"], features="words:2")[0] == {"a c": 1}
    assert vectors(["The studies, studies and study"], "count", language="english", stop_words=True) == [{"studies": 3}]


def test_records_give_title_and_text_only():
    docs = [{"id": "x", "title": "a", "text": "a b", "label": "y"}, {"text": "b"}]
    assert vectors(docs, "count") == vectors(pd.DataFrame(docs), "count") == [{"a": 2, "b": 1}, {"b": 1}]
    assert vectors(docs, "count", fields={"title": 3, "text": 1})[0] == {"a": 4, "b": 1}
    assert vectors(docs, "count", features="words:2")[0] == {"a b": 1}
    with pytest.raises(InputError, match="They have: body"):
        vectors([{"body": "a"}])


def test_own_features():
    docs = [{"text": "Make MONEY!!! making money", "from": "A.com "}, {"text": "money, make", "from": None}]
    own = {"phrases": ["make money"], "patterns": {"shout": "!{2,}"}, "metadata": ["from"], "language": "english"}
    assert vectors(docs, "count", **own) == [
        {"make": 2, "money": 2, '"make money"': 2, "/shout/": 1, "from=a.com": 1},
        {"make": 1, "money": 1},
    ]


def test_same_at_any_thread_count_and_after_saving(monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    docs = [" ".join(f"w{n}" for n in random.zipf(1.5, 200)) for _ in range(600)]
    vectorizer = tl.Vectorizer(features={"words": 1, "words:2": 0.5, "chars:3": 0.5}, min_df=2, phrases=["w1 w2"])
    monkeypatch.setenv("TEXTLODE_THREADS", "1")
    single = clone(vectorizer).fit_transform(docs)
    monkeypatch.setenv("TEXTLODE_THREADS", "3")
    assert (vectorizer.fit_transform(docs) != single).nnz == 0
    assert np.allclose(single.multiply(single).sum(axis=1), 1, atol=1e-5)
    vectorizer.save(tmp_path / "v")
    assert (tl.load(tmp_path / "v").transform(docs) != single).nnz == 0


@pytest.mark.parametrize(
    ("docs", "options", "message"),
    [
        ([], {}, "no documents"),
        (["", "!"], {}, "no words"),
        (TEXTS, {"min_df": 9}, "cut-offs"),
        (TEXTS, {"min_df": 2.0}, "min_df"),
        (TEXTS, {"features": "pairs"}, "words:N"),
        (TEXTS, {"weighting": "idf"}, "Choose one"),
        (TEXTS, {"patterns": ["("]}, "Cannot use the pattern"),
        (TEXTS, {"metadata": ["from"]}, "no field named 'from'"),
    ],
)
def test_bad_input_is_explained(docs, options, message):
    with pytest.raises(InputError, match=message):
        tl.Vectorizer(**options).fit(docs)


def test_models_read_an_index_in_its_own_language():
    index = tl.Index.create(language="german")
    index.add(["Die Häuser und das Haus", "Die Katzen und die Katze", "Ein Haus mit Häusern", "Eine Katze der Katzen"])
    for docs in index, index.search("Haus Katze"):
        vectorizers = [
            tl.Vectorizer().fit(docs),
            tl.TopicModel(2).fit(docs).vectorizer_,
            tl.Clusterer(2).fit(docs).vectorizer_,
            tl.Classifier().fit(docs, list("abab")).scorer_.vectorizer,
        ]
        assert [each.space_.analyzer.language for each in vectorizers] == ["german"] * 4
    assert tl.Vectorizer(language="english").fit(index).space_.analyzer.language == "english"
