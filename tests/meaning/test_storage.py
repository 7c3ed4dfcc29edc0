"""Latent spaces and embeddings through adds, deletes, merges, reopening and read-only folders."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from meaning.themes import Embedder, build, documents, options, scores

import textlode as tl
from textlode.core.errors import StorageError
from textlode.index.directory import Folder
from textlode.index.snapshot import id_strings
from textlode.index.vector_store.cache import VectorCache
from textlode.index.vector_store.names import PREFIX, in_space
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.search import LSI
from textlode.search.rankings.meaning import spaces


def committed(index):
    return in_space(tl.Index.open(index.path).snapshot.attachments, PREFIX)


def stored(index):
    return committed(index) | VectorCache(Folder(index.path)).read()


def stored_rows(index, space):
    return sum(
        len(QuantizedVectors.read(file).codes) for name, file in stored(index).items() if name.startswith(f"{space}/")
    )


@pytest.fixture
def fits(monkeypatch):
    """The sizes of the indexes that spaces are fitted to."""
    sizes, fit = [], spaces.Space._fit
    monkeypatch.setattr(spaces.Space, "_fit", lambda self, *given: sizes.append(given[0].count) or fit(self, *given))
    return sizes


def test_indexing_and_bm25_store_nothing(tmp_path):
    index = build(path=tmp_path)
    assert index.search("ship") and index.search("ship", ranking="rm3")
    assert not stored(index)


@pytest.mark.parametrize("ranking", ["lsi", "plsa", "blend"])
def test_a_space_is_fitted_once(tmp_path, fits, ranking):
    index = build(path=tmp_path)
    hits = index.search("ship", ranking=ranking)
    index.update(["sea1"], topic="boats")
    assert hits == tl.Index.open(tmp_path).search("ship", ranking=ranking) == index.search("ship", ranking=ranking)
    assert fits == [36]
    index.check()


@pytest.mark.parametrize("ranking", ["rm3", "lsi", "plsa", "blend", "hybrid"])
@pytest.mark.parametrize("seed", range(2))
def test_a_small_index_ranks_like_a_fresh_one(ranking, seed):
    random, index, given = np.random.default_rng(seed), build(documents(12)), options(ranking)
    for step in range(8):
        docs = documents(45, seed=step)
        index.add([docs[number] for number in random.choice(45, 6, replace=False)])
        index.delete([docs[number]["id"] for number in random.choice(45, 3)])
        if step == 5:
            index.compact()
        found, expected = (own.search("ship oven car", 100, **given) for own in (index, build(index.select())))
        assert scores(found) == pytest.approx(scores(expected), abs=0.01)


def test_a_large_index_folds_changes_in_until_they_mount_up(tmp_path, fits, monkeypatch):
    monkeypatch.setattr(spaces, "_SMALL_DOCUMENTS", 10)
    index = build(documents(90), tmp_path)
    index.search("ship", ranking="lsi")
    index.add([{"id": "new", "text": "sailor anchor harbour mast"}, {"id": "odd", "text": "the quasar of the nebula"}])
    index.delete(["sea0"])
    ids = index.search("vessel", 100, ranking="blend").ids
    assert "new" in ids and "sea0" not in ids
    assert index.search("quasar", ranking="lsi").ids == ["odd"]
    assert fits == [90]
    index.add([{"text": f"quasar galaxy star{number}"} for number in range(30)])
    assert "odd" in index.search("galaxy", 100, ranking=LSI(4)).ids
    index.search("galaxy", ranking="lsi")
    assert fits == [90, 121, 121]


def test_nothing_of_a_deleted_document_outlives_its_text(tmp_path):
    index = build([*documents(), {"id": "secret", "text": "swordfish ship"}], tmp_path)
    assert "secret" in index.search("swordfish", **options("hybrid")).ids
    assert stored_rows(index, "meaning/embeddings") == stored_rows(index, "meaning/lsi") == 37
    index.delete(["secret"])
    assert "secret" not in index.search("swordfish ship", 100, ranking="hybrid").ids
    assert not index.search("swordfish", ranking="lsi")
    tl.Index.open(tmp_path).compact()
    assert stored_rows(index, "meaning/embeddings") == 36
    assert not any(name.startswith("meaning/lsi") for name in stored(index))
    assert len(list(tmp_path.rglob("*.attachment"))) == 2


def test_a_stale_reader_brings_no_deleted_vector_back(tmp_path):
    index = build(path=tmp_path)
    reader = tl.Index.open(tmp_path)
    index.delete(["sea0"])
    index.compact()
    assert "sea0" in reader.search("ship", 12, **options("hybrid")).ids
    assert (stored_rows(index, "meaning/embeddings"), stored_rows(index, "meaning/lsi")) == (35, 0)


def test_only_new_text_is_embedded(tmp_path):
    docs, embedder = documents(), Embedder()
    index = build(docs[:6], tmp_path)
    for start in range(6, 36, 3):  # enough commits for merges
        index.add(docs[start : start + 3])
        index.search("ship", ranking="hybrid", embed=embedder)
    index.add([*docs[:-1], {"id": "food11", "text": "sailor ocean"}])
    assert "food11" in index.search("ship", 13, ranking="hybrid").ids
    assert sorted(text for text in embedder.seen if text != "ship") == sorted(
        ["sailor ocean", *(doc["text"] for doc in docs)]
    )


def test_a_new_link_to_a_page_costs_it_no_vector():
    index = build([{"id": "a", "url": "https://acme.example/a", "text": "ship"}])
    index.embed(vectors=[[1, 0]])
    link = ["https://acme.example/a", "vessel"]
    index.add([{"id": "b", "url": "https://acme.example/b", "text": "oven", "links": [link]}])
    assert "a" in index.search("vessel").ids
    assert index.search("", ranking="hybrid", vector=[1, 0]).ids == ["a"]


def test_a_stopped_run_goes_on_from_where_it_was(tmp_path):
    index, embedder = build(documents(150), tmp_path), Embedder()

    def failing(texts):
        if embedder.seen:
            raise KeyboardInterrupt
        return embedder(texts)

    with pytest.raises(KeyboardInterrupt):
        index.embed(failing)
    assert tl.Index.open(tmp_path).embed(Embedder()) == 150 - 64


def test_a_search_needs_no_writers_lock(tmp_path):
    index = build(path=tmp_path)
    with index.writing() as writer:
        assert tl.Index.open(tmp_path).search("ship", ranking="blend")
        writer.delete(id_strings(["sea0"]))
    assert len(stored(index)) == 2
    assert "sea0" not in index.search("ship", 100, ranking="blend").ids


def test_a_read_only_index_keeps_its_vectors_in_memory(tmp_path, monkeypatch, caplog):
    writer, embedder = build(path=tmp_path), Embedder()
    index = tl.Index.open(tmp_path)

    def refuse(name):
        raise StorageError(f"Cannot write to {tmp_path}: Read-only file system.")

    assert isinstance(index.directory, Folder)
    monkeypatch.setattr(index.directory, "_process_lock", refuse)
    assert index.search("ship", ranking="hybrid", embed=embedder) == build().search("ship", **options("hybrid"))
    assert not stored(index) and "kept in memory" in caplog.text
    writer.add([{"id": "new", "text": "sailor"}])
    index.refresh()
    del embedder.seen[:]
    assert "new" in index.search("ship", 13, ranking="hybrid").ids
    assert embedder.seen == ["sailor", "ship"]
    with pytest.raises(StorageError, match="Read-only"):
        index.embed(embedder, replace=True)


def refuse_writes(index, monkeypatch):
    def refuse(name):
        raise StorageError("Cannot write: Read-only file system.")

    monkeypatch.setattr(index.directory, "_process_lock", refuse)


def test_embed_stores_what_a_search_could_not(tmp_path, monkeypatch):
    index, embedder = build(path=tmp_path), Embedder()
    refuse_writes(index, monkeypatch)
    index.search("ship", ranking="hybrid", embed=embedder)
    with pytest.raises(StorageError, match="Read-only"):
        index.embed(embedder)
    monkeypatch.undo()
    index.embed(embedder)
    assert stored_rows(index, "meaning/embeddings") == 36


def test_vectors_in_memory_give_way_to_ones_stored_later(tmp_path, monkeypatch):
    owner = build(path=tmp_path)
    reader = tl.Index.open(tmp_path)
    refuse_writes(reader, monkeypatch)
    reader.search("ship", **options("hybrid"))
    owner.embed(vectors=[[0, 1]] + [[1, 0]] * 35)
    reader.refresh()
    assert reader.search("", ranking="hybrid", vector=[0, 1]).ids[:1] == ["car0"]


@pytest.mark.parametrize("ranking", ["lsi", "plsa", "blend", "hybrid"])
def test_a_search_commits_nothing_and_its_cache_can_be_thrown_away(tmp_path, ranking):
    def files():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    index = build(path=tmp_path)
    before = files()
    hits = index.search("ship", **options(ranking))
    assert files() == before and stored(index)
    shutil.rmtree(tmp_path / "cache")
    assert tl.Index.open(tmp_path).search("ship", **options(ranking)) == hits


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_a_damaged_cache_is_made_again(tmp_path, damage):
    hits = build(path=tmp_path / "i").search("ship", **options("hybrid"))
    for path in (tmp_path / "i" / "cache").iterdir():
        copy = shutil.copytree(tmp_path / "i", tmp_path / path.name)
        content, victim = path.read_bytes(), copy / "cache" / path.name
        victim.write_bytes(content[:-9] if damage == "cut" else bytes([content[0] ^ 1]) + content[1:])
        if damage == "remove":
            victim.unlink()
        index, embedder = tl.Index.open(copy), Embedder()
        index.check()
        assert index.search("ship", **options("hybrid")) == hits
        assert tl.Index.open(copy).search("ship", ranking="hybrid", embed=embedder) == hits
        assert len(embedder.seen) == 2  # the trial of the function, and the query
        assert len(list((copy / "cache").glob("*.attachment"))) == 4


def test_compact_erases_a_cache_that_it_cannot_read(tmp_path):
    index = build(path=tmp_path)
    index.delete(["sea0"])
    index.search("ship", **options("hybrid"))
    (tmp_path / "cache" / "textlode.manifest").write_text("cut short")
    tl.Index.open(tmp_path).compact()
    assert not list(tmp_path.rglob("*.attachment"))


def test_embed_commits_what_searches_cached(tmp_path):
    index = build(path=tmp_path)
    index.search("ship", **options("hybrid"))
    assert index.embed() == 0
    assert not any(name.startswith("meaning/embeddings") for name in VectorCache(Folder(tmp_path)).read())
    assert stored_rows(index, "meaning/embeddings") == 36


def test_cached_embeddings_follow_a_renamed_file(tmp_path):
    notes, index, embedder = tmp_path / "notes", tl.Index.create(tmp_path / "i"), Embedder()
    notes.mkdir()
    (notes / "a.txt").write_text("sailor anchor harbour")
    index.sync(tl.read(notes))
    index.search("ship", ranking="hybrid", embed=embedder)
    (notes / "a.txt").rename(notes / "b.txt")
    index.sync()
    assert index.embed(embedder) == 0


def test_searches_that_fill_the_cache_at_once_agree(tmp_path):
    def search(_):
        return tl.Index.open(tmp_path).search("ship", **options("hybrid"))

    index = build(path=tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, range(8))) == [build().search("ship", **options("hybrid"))] * 8
    assert len(stored(index)) == len(list((tmp_path / "cache").glob("*.attachment"))) == 4
