import json
import shutil
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import textlode as tl
from textlode.core.errors import InputError
from textlode.index import builder, merge_policy

RICH = {
    "id": "a",
    "text": "naïve 😀\0\n",
    "empty": "",
    "count": -3,
    "big": 2**70,
    "ratio": 0.25,
    "flag": False,
    "day": date(2024, 2, 29),
    "moment": datetime(2024, 2, 29, 12, 30),
    "labels": ["x", "y z", ""],
    "nested": {"a": [1, None]},
}


def ids(table):
    return table["id"].to_pylist()


def test_values_come_back_as_they_went_in(tmp_path):
    tl.Index.create(tmp_path / "index", "english").add([RICH, {"id": "b", "text": "plain"}])
    index = tl.Index.open(tmp_path / "index")
    assert index.get("a") == RICH
    assert index.get("b") == {"id": "b", "text": "plain"}
    assert index.get("c") is None and "a" in index and "c" not in index
    assert index.select(fields=["count", "day", "labels"]).to_pydict() == {
        "count": [-3, None],
        "day": [RICH["day"], None],
        "labels": [RICH["labels"], None],
    }


def test_types_are_inferred_once():
    index = tl.Index.create(language="english", types={"code": "keyword"})
    index.add([{"text": "12", "url": "u", "html": "<u2>", "year": 2001, "when": "2001-02-03", "code": "A b"}])
    index.add([{"text": "x", "later": "new field", "year": 2002.5}])
    expected = {"text": "text", "url": "keyword", "html": "stored", "year": "number", "when": "date", "later": "text"}
    assert index.fields.items() >= (expected | {"code": "keyword", "id": "keyword"}).items()
    assert [index.count(query) for query in ("u", "u2", "field", 'code:"a B"', "code:a")] == [1, 0, 1, 1, 0]


def test_a_value_of_another_type_is_kept_and_reported():
    index = tl.Index.create(language="english")
    index.add([{"id": 1, "year": 2001}])
    (note,) = index.add([{"id": 2, "year": "unknown"}, {"id": 3, "year": "2003"}]).notes
    assert "year" in note and "unknown" in note
    assert index.get(2)["year"] == "unknown"
    assert ids(index.select("year:2000..")) == ["1", "3"]
    assert ids(index.select({"year": "unknown"})) == ["2"]


def test_changing_a_type_indexes_the_field_again():
    index = tl.Index.create(language="english")
    index.add([{"id": "a", "kind": "red wine"}])
    assert index.count("kind:red") == 1
    index.add([], types={"kind": "keyword"})
    assert (index.count("kind:red"), index.count('kind:"red wine"')) == (0, 1)


@pytest.mark.parametrize("convert", [pa.table, pd.DataFrame, pl.DataFrame])
def test_frames(convert):
    index = tl.Index.create(language="english")
    index.add(convert({"id": [7, 8], "text": ["red fox", None], "price": [1.5, None]}))
    assert [index.get(7), index.get(8)] == [{"id": "7", "text": "red fox", "price": 1.5}, {"id": "8"}]


def test_strings_get_fresh_ids():
    index = tl.Index.create(language="english")
    index.add(["same", "same"])
    index.add("same")
    assert len(set(index.search("same").ids)) == 3


def test_a_known_id_is_replaced():
    index = tl.Index.create(language="english")
    index.add([{"id": "007", "text": "old"}, {"id": "7", "text": "old"}])
    changes = index.add([{"id": "7", "text": "first"}, {"id": "7", "text": "second"}])
    assert (changes.added, changes.replaced, len(changes.notes)) == (0, 2, 1)
    assert (index.search("old").ids, index.count("first"), index.get(7)["text"]) == (["007"], 0, "second")


def test_an_id_of_another_source_is_an_error(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"id": 1, "text": f"from {name}"}))
    index = tl.Index.create(language="english")
    with pytest.raises(InputError, match="replace=True"):
        index.add(tl.read(tmp_path / "a.jsonl", tmp_path / "b.jsonl"))
    assert len(index) == 0
    index.add(tl.read(tmp_path / "a.jsonl"))
    with pytest.raises(InputError, match=r"a\.jsonl"):
        index.add(tl.read(tmp_path / "b.jsonl"))
    assert index.get(1)["text"] == "from a"
    index.add(tl.read(tmp_path / "b.jsonl"), replace=True)
    assert index.get(1)["text"] == "from b"


def test_a_large_add_is_cut_into_segments_and_is_all_or_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(merge_policy, "SEGMENT_BYTES", 20_000)
    monkeypatch.setattr(builder, "_SEGMENTS_WITHOUT_KEYS", 2)
    docs = [{"id": number % 2500, "text": f"word{number} and so on"} for number in range(3000)]
    index = tl.Index.create(tmp_path / "index", "english")
    index.add(docs)
    assert index.info()["segments"] > 3
    assert (len(index), index.search("word2600 word100").ids, index.get(2499)["id"]) == (2500, ["100"], "2499")
    before = sorted(index.path.iterdir())

    def failing():
        yield from ({"text": "lost " * 200_000} for _ in range(40))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(failing())
    assert sorted(index.path.iterdir()) == before and index.count("lost") == 0


@pytest.mark.parametrize("threads", [1, 2])
def test_many_documents_replace_those_of_a_segment_that_is_still_being_written(threads, monkeypatch):
    monkeypatch.setattr(merge_policy, "SEGMENT_BYTES", 100_000)
    docs = [{"id": number * 7 % 3000, "text": f"word{number} and so on"} for number in range(9000)]
    index = tl.Index.create(language="english")
    changes = index.add(docs, threads=threads)
    assert (changes.added, changes.replaced, len(index)) == (3000, 6000, 3000)
    assert [index.get(doc["id"])["text"] for doc in docs[6000:]] == [doc["text"] for doc in docs[6000:]]


def test_delete(tmp_path):
    index = tl.Index.create(tmp_path / "index", "english")
    index.add([{"id": number, "text": "secret" if number == 3 else "public", "n": number} for number in range(20)])
    assert (index.delete([3, "nope"]), index.delete("3"), index.delete(where="n:>17")) == (1, 0, 2)
    assert index.info()["deleted"] == 3
    index.compact()
    assert index.info()["deleted"] == 0 and len(index) == 17
    assert not any(b"secret" in file.read_bytes() for file in index.path.iterdir())
    for nothing in ({}, {"where": ""}, {"where": {}}):
        with pytest.raises(InputError, match="Say what to delete"):
            index.delete(**nothing)


def test_updated_fields_outlive_replacement_and_merges(tmp_path):
    index = tl.Index.create(tmp_path / "index", "english")
    index.add([{"id": name, "text": "x", "labels": ["old"]} for name in "abc"])
    index.update(["a", "b"], topic=["Oil Price", "gas"], rank=[2, 1], labels=[["p", "q"], []])
    index.update("c", topic="gas")
    for number in range(9):
        index.add([{"id": "a", "text": f"version {number}"}, {"id": number, "text": "filler"}])
    index = tl.Index.open(index.path)
    assert index.get("a") == {"id": "a", "text": "version 8", "topic": "Oil Price", "rank": 2, "labels": ["p", "q"]}
    assert index.search("*").facets("topic") == {"gas": 2, "Oil Price": 1}
    assert [ids(index.select(query)) for query in ("rank:<2", "labels:old", "labels:q")] == [["b"], ["c"], ["a"]]
    assert index.select("rank:*", ["topic"])["topic"].to_pylist() == ["gas", "Oil Price"]
    index.update(["b"], topic=None)
    index.delete("a")
    index.add({"id": "a", "text": "another document"})
    assert ids(index.select("topic:*")) == ["c"]


def test_updating_a_text_field_changes_what_is_found():
    index = tl.Index.create(language="english")
    index.add({"id": "a", "title": "draft", "text": "body"})
    index.update("a", title="final")
    index.add({"id": "a", "title": "draft", "text": "new body"})
    assert [index.count(query) for query in ("draft", "final", "title:=final", "new")] == [0, 1, 1, 1]


def test_bad_updates_change_nothing():
    index = tl.Index.create(language="english")
    index.add({"id": "a", "text": "x"})
    for arguments, values in ((["a", "z"], {"t": "v"}), (["a"], {"t": [1, 2]}), (["a"], {"id": "b"}), (["a"], {})):
        with pytest.raises(InputError):
            index.update(arguments, **values)
    assert index.get("a") == {"id": "a", "text": "x"}


def test_times_with_a_zone_filter_in_utc():
    index = tl.Index.create(language="english")
    index.add([{"id": "a", "at": "2024-03-01T23:30:00-05:00"}, {"id": "b", "at": "2024-03-01"}])
    assert ids(index.select({"at": {">": datetime(2024, 3, 2, tzinfo=UTC)}})) == ["a"]


def test_merging_rewrites_each_document_a_few_times():
    segments, rewritten, most = [], 0, 0
    for _ in range(2000):
        segments.append((20_000, 1, 1))
        while run := merge_policy.next_merge(segments):
            count = sum(live for _, _, live in segments[run[0] : run[1]])
            segments[run[0] : run[1]], rewritten = [(20_000 * count, count, count)], rewritten + count
        most = max(most, len(segments))
    assert rewritten < 2000 * 8 and most < 16


def test_a_field_that_starts_blank_filters_once_it_has_values():
    index = tl.Index.create(language="english")
    index.add([{"id": name, "text": "x", "label": None} for name in "abc"])
    index.update("a", Label="keep")
    index.add({"id": "d", "label": "keep"})
    assert index.delete(where="-label:keep") == 2 and ids(index.select({"label": "keep"})) == ["a", "d"]


def test_a_document_may_be_only_an_id():
    index = tl.Index.create(language="english")
    index.add({"id": "a"})
    assert index.get("a") == {"id": "a"} and [hit.snippet for hit in index.search("*")] == [""]


def test_an_open_index_follows_its_folder_being_made_again(tmp_path):
    old = tl.Index.create(tmp_path / "index", "english")
    old.add("houses")
    shutil.rmtree(old.path)
    tl.Index.create(old.path, "german").add("Haus")
    assert old.refresh() and old.count("Häuser") == 1
