"""Inputs whose cost could grow much faster than their size."""

import unicodedata

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.classify import AllPairs, output_codes
from textlode.core.unicode import normalized

MARKS = "\u0301\u0316\u0327\u0344\u0345\u05b0\u0f71\u0f72\u0f73\uff9e\u0903\u2260\U0001d165"
RUNS = st.lists(st.text(MARKS, min_size=64, max_size=90) | st.text("aeéｶ\u1100\u1161 " + MARKS), max_size=4)


@given(RUNS.map("".join), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_long_runs_of_marks_are_normalised_as_unicodedata_does(text, form):
    assert normalized(form, text) == unicodedata.normalize(form, text)


def test_no_long_run_of_marks_is_left_for_unicodedata_to_sort(tmp_path, monkeypatch):
    original, disorder = unicodedata.normalize, [0]

    def watched(form, text):
        disorder.append(text.count("\u0301\u0316"))
        return original(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)
    word = "a" + "\u0301\u0316" * 1000
    (tmp_path / "t.csv").write_text(f"id,text,kind,{word}\n1,soil {word},{word},2\n", "utf-8")
    index = tl.Index.create(types={"kind": "keyword"})
    index.add(tl.read(tmp_path / "t.csv"))
    assert index.search(word, sort="kind").ids == index.search("soil", where=f"kind:{word}").ids == ["1"]
    assert tl.Rules().extract(f"{word} ada@example.org")[0].value == "ada@example.org"
    assert len(tl.Classifier().fit(["soil", "rain"], [word, "b"]).classes_) == 2
    assert max(disorder) < 100


def test_all_pairs_of_many_classes_keeps_only_the_weights_that_each_pair_uses(monkeypatch, tmp_path):
    classes = np.repeat(np.arange(12), 6)
    rows = scipy.sparse.random(len(classes), 3000, 0.004, "lil", random_state=0)
    rows[np.arange(len(classes)), classes] = 1
    dense = AllPairs().fit(rows, classes)
    monkeypatch.setattr(output_codes, "MAX_DENSE_WEIGHTS", 0)
    monkeypatch.setattr(output_codes, "_OUTPUTS_AT_ONCE", 500)
    AllPairs().fit(rows, classes).save(tmp_path / "m")
    sparse = tl.load(tmp_path / "m")
    assert sparse.decision_function(rows) == pytest.approx(dense.decision_function(rows), abs=1e-4)
    assert sparse.estimators_[0].weights_.nnz <= 11 * rows.nnz
