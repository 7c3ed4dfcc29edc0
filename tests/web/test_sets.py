import shutil

import pytest

import textlode as tl
from textlode.api import document_sets
from textlode.api.document_sets import DocumentSets, GoneError
from textlode.api.selection import Selection


def ids_in(index, key):
    return sorted(Selection(index, sets=[key]).hits(100).ids)


def test_a_set_means_the_same_documents_after_commits_and_a_restart(index):
    selection = Selection(index, "tomato")
    wanted, key = sorted(selection.hits(100).ids), selection.keep("Red", selection.docs())["key"]
    assert ids_in(index, key) == wanted
    index.delete([wanted.pop(0), "1"])
    index.add([{"id": wanted[0], "text": "rewritten"}, {"id": "new", "text": "tomato"}], replace=True)
    index.search("moon", ranking="lsi")  # The cache's vectors come and go beside the sets.
    index.add([{"text": "more"}])
    assert ids_in(tl.Index.open(index.path), key) == [id for id in wanted if id != "1"]


def test_every_route_obeys_sets(client):
    keys = [client.post("/api/sets", json={"name": "n", "ids": list(ids)}).json()["key"] for ids in ("1234", "345")]
    assert client.get(f"/api/sets/{keys[1]}").json() == {"key": keys[1], "name": "n", "documents": 3}
    assert [hit["id"] for hit in client.get("/api/search", params={"set": keys}).json()["hits"]] == ["3", "4"]
    job = client.post("/api/extract", json={"set": keys}).json()
    while job["state"] == "running":
        job = client.get(f"/api/jobs/{job['id']}").json()
    assert job["result"]["selected"] == 2
    assert client.get("/api/search", params={"set": "0" * 16}).status_code == 410


def test_sets_are_bounded_and_the_longest_unused_go_first(index, monkeypatch):
    monkeypatch.setattr(document_sets, "MOST_HELD", 2)
    monkeypatch.setattr(document_sets, "MOST_SAVED", 3)
    sets = DocumentSets.of(index)
    keys = [sets.get(sets.keep("n", [n]).key).key for n in range(1, 6)]
    assert len(list(index.path.glob("cache/sets/*"))) == 3 and ids_in(index, keys[-1]) == ["5"]
    monkeypatch.setattr(document_sets, "MOST_BYTES", 1)
    sets.get(sets.keep("n", ["9"]).key)
    with pytest.raises(GoneError, match="choose it again"):
        sets.get(keys[-1])


def test_a_damaged_or_unwritable_cache_never_gives_other_documents(index):
    key = DocumentSets.of(index).keep("n", ["1", "2"]).key
    assert ids_in(index, key) == ["1", "2"]
    (file,) = index.path.glob("cache/sets/*")
    file.write_text(file.read_text().replace('"2"', '"3"'))
    with pytest.raises(GoneError):
        ids_in(tl.Index.open(index.path), key)
    shutil.rmtree(index.path / "cache")
    (index.path / "cache").touch()
    assert ids_in(index, key) == ["1", "2"]


def test_compact_erases_what_sets_say_of_deleted_documents(index):
    ids_in(index, DocumentSets.of(index).keep("a secret name", ["1"]).key)
    index.delete(["1"])
    index.compact()
    assert not any(b"a secret name" in path.read_bytes() for path in index.path.rglob("*") if path.is_file())


def test_saving_a_selection_keeps_other_values_and_checks_the_count(client, index):
    index.update(["1"], tag="old")
    asked = {"where": "id:=1 OR id:=2", "field": "tag", "value": "new"}
    assert client.post("/api/selection/field", json=asked | {"count": 3}).status_code == 409
    assert client.post("/api/selection/field", json=asked | {"field": "text"}).status_code == 400
    assert client.post("/api/selection/field", json=asked | {"count": 2}).json() == {"field": "tag", "changed": 2}
    index.refresh()
    assert [index.get(id).get("tag") for id in "123"] == [["old", "new"], "new", None]
