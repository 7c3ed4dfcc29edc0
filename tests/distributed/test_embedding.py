"""Vectors are made and searched on the cluster, with the results of one machine."""

import os
import threading

import pytest
from meaning.themes import documents

import textlode as tl
from textlode.index.vector_store.vector_index import VectorIndex


def test_tasks_embed_and_shards_scan(cluster, tmp_path, monkeypatch):
    def embed(texts):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return [[1 + text.count(letter) for letter in "aeioucrst"] for text in texts]

    local, docs = tl.Index.create(tmp_path / "i"), documents(90)
    local.add(docs[:50])
    local.add(docs[50:])
    local.delete("car2")
    sharded = tl.Index.open(local.path, ray=cluster.address)
    assert sharded.embed(embed) == 89
    assert list(tmp_path.glob("*.pid")) and not (tmp_path / f"{os.getpid()}.pid").exists()
    sharded.add({"id": "late", "text": "engine oven", "year": 2021})
    asked = [
        {"ranking": "embedding", "embed": embed, "min_score": 0.9, "where": "year:2021"},
        {"ranking": "bm25", "min_score": 1.5},
        {"ranking": "bm25", "rerank": lambda pairs: [len(passage) for _, passage in pairs]},
    ]
    with monkeypatch.context() as patch:
        patch.setattr(VectorIndex, "_scan", pytest.fail)
        found = [sharded.search("engine oven", **given) for given in asked]
        totals = [hits.total for hits in found]
    assert found[0].ids[0] == "late" and len(sharded.searcher.shards.bases) > 1
    local.refresh()
    for given, hits, total in zip(asked, found, totals, strict=True):
        expected = local.search("engine oven", **given)
        assert hits == expected and total == expected.total > 0
    assert sharded.search("engine", ranking="hybrid") == local.search("engine", ranking="hybrid")

    lock = threading.Lock()  # which cannot be sent to a worker
    assert sharded.embed(lambda texts: [[len(text), lock.locked()] for text in texts], replace=True) == 90
