"""Fields cost by the cells that are filled, not by documents times fields."""

import json
import random
import tracemalloc
from collections import Counter

import pyarrow as pa
import pytest
from naive_search import random_words

import textlode as tl
from textlode.documents import sparse
from textlode.search import BM25


def value(rng, field):
    choices = [
        lambda: " ".join(random_words(rng, rng.randint(4, 9))),
        lambda: rng.sample("abcd", rng.randint(1, 2)),
        lambda: rng.randint(0, 20),
        lambda: rng.random() < 0.5,
        lambda: {"depth": rng.randint(0, 3)},
        lambda: rng.randint(0, 9) + 0.5,
    ]
    return choices[field % len(choices)]()


def documents(rng, count, fields, most=3):
    return [
        {"id": str(number)}
        | {f"f{field}": value(rng, field) for field in rng.sample(range(fields), rng.randint(0, most))}
        for number in range(count)
    ]


def lines(path, docs):
    path.write_text("".join(f"{json.dumps(doc)}\n" for doc in docs))
    return path


def assert_answers(index, docs, rng):
    index.check()
    assert len(index) == len(docs)
    for id, doc in docs.items():
        assert {name: own for name, own in index.get(id).items() if name != "text"} == doc
    for field in rng.sample(range(0, 120, 6), 4):
        text, labels, number = (f"f{field + step}" for step in range(3))
        for words in ("the", "of the"):
            holders = {id for id, doc in docs.items() if f" {words} " in f" {doc.get(text, '')} "}
            hits = index.search(f'{text}:"{words}"', 1000)
            assert set(hits.ids) == holders
            assert all(list(hit.highlights) == [text] for hit in hits)
        counts = Counter(label for doc in docs.values() for label in doc.get(labels, ()))
        assert index.search("*").facets(labels) == counts
        assert set(index.search(f"{number}:>9", 1000).ids) == {id for id, doc in docs.items() if doc.get(number, 0) > 9}
        assert index.count(where={number: None}) == sum(number not in doc for doc in docs.values())
        table = index.select(None, ["id", text, number]).to_pylist()
        assert table == [{name: docs[row["id"]].get(name) for name in row} for row in table]


@pytest.mark.parametrize("from_file", [False, True])
def test_rare_fields_are_kept_and_found_through_merges(tmp_path, from_file):
    rng, index, known = random.Random(3), tl.Index.create(language="english"), {}
    docs = documents(rng, 2000, 120)
    for start in range(0, len(docs), 400):
        some = docs[start : start + 400]
        index.add(tl.read(lines(tmp_path / f"{start}.jsonl", some)) if from_file else [*some, some[5]])
        known |= {doc["id"]: doc for doc in some}
    assert index.info()["segments"] < 5
    assert_answers(index, known, rng)
    index.update("7", f0="the end of the day", f2=15)
    known["7"] = known["7"] | {"f0": "the end of the day", "f2": 15}
    index.delete(gone := rng.sample(sorted(known), 700))
    known = {id: doc for id, doc in known.items() if id not in gone}
    assert_answers(index, known, rng)
    index.compact()
    assert_answers(index, known, rng)


def test_weights_count_each_of_many_fields():
    docs = documents(random.Random(4), 500, 120)
    weights = {f"f{field}": field % 7 + 1 for field in range(0, 120, 6)}
    plain, weighted = tl.Index.create(language="english"), tl.Index.create(language="english", weights=weights)
    plain.add(docs)
    weighted.add(docs)
    for query in ("oil price", '"of the"', '"the and"~2', "pri*"):
        hits, expected = plain.search(query, 500, ranking=BM25(weights=weights)), weighted.search(query, 500)
        assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(
            dict(zip(expected.ids, expected.scores, strict=True)), rel=1e-5
        )


@pytest.mark.parametrize("options", [{}, {"text": ["f6", "F0"], "id": "f2"}, {"passages": 5}])
def test_packed_fields_are_read_as_columns_are(tmp_path, monkeypatch, options):
    rng = random.Random(5)
    docs = [{name: own for name, own in doc.items() if name != "id"} for doc in documents(rng, 600, 120)]
    for number, doc in enumerate(docs[:60]):
        doc |= rng.choice([{" due ": f"{13 + number % 9}/01/2024"}, {"_n": str(number)}, {"n": None}, {"Title": "A"}])
    path = lines(tmp_path / "a.jsonl", docs)
    (batch,) = tl.read(path, **options).batches()
    assert batch.table.num_columns < 32

    def results():
        index = tl.Index.create(language="english")
        index.add(tl.read(path, **options))
        records = [own | {"text": sorted(own["text"].split())} for own in tl.read(path, **options)]
        return records, index.fields, tl.read(path, **options).to_arrow().to_pylist()

    packed = results()
    monkeypatch.setattr(sparse, "MANY_FIELDS", 10_000)
    assert packed == results()


def test_json_lines_have_only_the_rare_fields_that_a_document_has(tmp_path, cli):
    docs = documents(random.Random(7), 600, 120)
    index = tl.Index.create(tmp_path / "a.lode", "english")
    index.add(docs[:400])
    index.add(docs[400:])
    index.update("3", label="seen")
    cli("select", index.path, "-o", tmp_path / "out.jsonl")
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert written == [doc | {"label": "seen" if doc["id"] == "3" else None} for doc in docs]


def test_an_index_and_its_hits_are_copied_with_their_rare_fields():
    docs, index = documents(random.Random(8), 600, 120), tl.Index.create(language="english")
    index.add(docs)
    hits = index.search("*", 500, sort="-id")
    for source, ids in ((index, [doc["id"] for doc in docs]), (hits, hits.ids)):
        assert source.packed_table().num_columns < 32
        copy = tl.Index.create(language="english")
        copy.add(source)
        assert copy.select(None, ["id"])["id"].to_pylist() == ids
        assert [copy.get(id) for id in ids] == [docs[int(id)] for id in ids]


def peak_bytes(job):
    """Python's peak, and all that Arrow allocates."""
    usual = pa.default_memory_pool()
    before = usual.total_bytes_allocated()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] + usual.total_bytes_allocated() - before
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("from_file", [False, True])
def test_memory_and_room_follow_the_cells(tmp_path, from_file):
    def job(count, fields):
        docs = documents(random.Random(6), count, fields, most=1)
        path, index = lines(tmp_path / "a.jsonl", docs), tl.Index.create(language="english")

        def run():
            index.sync(tl.read(path)) if from_file else index.add(docs)
            index.delete("1")
            index.compact()
            index.check()
            assert index.search("f0:the", where={"f2": None})[0].snippet

        return peak_bytes(run), index.info()["bytes"]

    job(500, 60)  # loads the kernels
    (memory, room), (more_memory, more_room) = job(30_000, 60), job(30_000, 600)
    assert more_memory < 2 * memory
    assert more_room < 2 * room
