"""The ways to say which documents are meant: ids, hits, tables, paths and words."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import textlode as tl
from textlode.api.corpus_statistics import corpus_statistics
from textlode.api.mining import Collection

PARTIES = ["Republican", "Democratic-Republican", "Republican", "Whig"]


@pytest.fixture
def index(tmp_path):
    index = tl.Index.create(tmp_path / "my.lode", types={"party": "text"})
    index.add([{"id": n, "party": party, "text": ["rain", "soil"][n % 2]} for n, party in enumerate(PARTIES)])
    return index


@pytest.mark.parametrize(
    "choose",
    [
        lambda index: index.search("soil"),
        lambda index: list(index.search("soil")),
        lambda index: index.concordance("soil"),
        lambda index: index.select("soil"),
        lambda index: index.select("soil")["id"],
        lambda index: index.select("soil").to_pylist(),
        lambda index: index.select("soil").to_batches()[0],
        lambda index: index.select("soil").to_pandas(),
        lambda index: index.select("soil").to_pandas().set_index("id"),
        lambda index: list(index.select("soil")["id"]),
        lambda index: pa.array(["1", "3"]).dictionary_encode(),
        lambda index: pd.Series([1.0, 3.0]),
        lambda index: np.array([1, 3], np.float32),
        lambda index: (n for n in (1, 3)),
    ],
)
def test_delete_and_update_take_whatever_stands_for_documents(index, choose):
    index.update(choose(index), label=["a", "b"])
    assert index.select("label:*")["id"].to_pylist() == ["1", "3"]
    assert index.delete(choose(index)) == 2 and index.select()["id"].to_pylist() == ["0", "2"]


def test_one_hit_or_record_is_one_document(index):
    index.update(index.search("soil")[0], labels=["a", "b"])
    assert index.get(3)["labels"] == ["a", "b"]
    assert index.delete(index.search("soil")[0]) == index.delete(index.get(0)) == 1 and len(index) == 2


@pytest.mark.parametrize(
    "wrong",
    [{"party": "Whig"}, [None], [float("nan")], np.array([True, False]), b"1", [["1"]], object(), pa.table({"a": [1]})],
)
def test_what_is_no_id_is_an_error(index, wrong):
    for call in (index.delete, lambda ids: index.update(ids, label="a")):
        with pytest.raises(ValueError, match=r"not a document's id|no column named id"):
            call(wrong)
    assert len(index) == 4


@pytest.mark.parametrize("command", ["select", "search soil", "stats", "update --set seen=yes", "delete"])
def test_a_filter_says_when_its_words_are_in_several_values(cli, index, command):
    name, *rest = command.split()
    for exact in ("party:Whig", "party:=Whig"):
        assert "values of party" not in cli("select", index.path, "--where", exact).err
    said = cli(name, index.path, *rest, "--where", "party:Republican").err
    assert "2 values of party: 'Republican' (2), 'Democratic-Republican' (1)" in said


def test_so_does_one_that_excludes(index, caplog):
    assert index.delete(where="-party:Republican") == 1 and "Democratic-Republican" in caplog.text


def test_a_filter_takes_a_path_as_it_is_displayed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for name in ("docs/a.txt", "docs/my notes/b.txt", "docs2/c.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("soil")
    index = tl.Index.create()
    index.add(tl.read("docs", "docs2"))

    def found(where):
        return "".join(Path(id).stem for id in index.select(where)["id"].to_pylist())

    for where in ("path:docs/a.txt", "id:./docs/a.txt", "path:=~/docs/a.txt", {"id": ["docs/a.txt"]}, "id:docs/a*"):
        assert found(where) == "a"
    assert found('path:"docs/my notes/b.txt"') == found('path:"docs/my notes"') == "b"
    assert found("path:docs") == found("path:docs/") == found("path:docs/*") == found("-path:docs2") == "ab"
    assert found("path:docs*") == "abc" and found("id:docs") == found({"path": "docs"}) == found("path:.*") == ""
    assert index.count("soil path:docs2/c.txt") == 1
    index.add({"id": "docs/a.txt", "text": "another"})
    assert index.select("id:docs/a.txt")["text"].to_pylist() == ["another"]


def test_a_selection_is_read_as_its_index_reads():
    index = tl.Index.create(language="german", stop_words=["garten"], synonyms=[["Auto", "Wagen"]])
    texts = ["Häuser Garten Auto", "Haus Wagen", "Bäume Wiese", "Baum Wiese"]
    index.add([{"text": text, "label": "ab"[n // 2 % 2]} for n, text in enumerate(texts * 2)])
    whole = index.select()
    for table in (whole, whole[1:], whole.filter(pc.field("label") != "c").sort_by("text").select(["text", "label"])):
        vectorizers = tl.Vectorizer().fit(table), tl.train_classifier(table, folds=0)[0].scorer_.vectorizer
        for vectorizer in vectorizers:
            assert vectorizer.space_.analyzer.settings == index.analyzer.settings
        assert Collection.of(table).language.settings == index.analyzer.settings
    assert "garten" not in [row["word"] for row in corpus_statistics(whole).frequent_words(20, False)]
    assert tl.Vectorizer(language="french").fit(whole).space_.analyzer.language == "french"
