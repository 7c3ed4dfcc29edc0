import os
import shutil

import pytest

import textlode as tl
from textlode.api import sync as syncing
from textlode.api.sources import load_documents
from textlode.reading import reader


@pytest.fixture
def docs(write, tmp_path):
    write("docs/a.txt", "apple")
    write("docs/sub/b.txt", "banana")
    write("docs/t.csv", "id,text\n1,cherry\n2,damson\n")
    return tmp_path / "docs"


@pytest.fixture
def index(tmp_path):
    return tl.Index.create(tmp_path / "i.lode")


def sync(index, *sources, reading=None, **options):
    result = syncing.sync(index, tl.read(*sources, **reading or {}), **options)
    return result.read, result.unchanged, result.gone


def texts(index):
    return sorted(index.select()["text"].to_pylist()) if len(index) else []


def test_only_changes_are_read_however_the_path_is_spelled(index, docs, write, monkeypatch):
    assert sync(index, docs) == (3, 0, 0)
    commits = index.info()["commits"]
    (docs.parent / "link").symlink_to(docs)
    monkeypatch.chdir(docs)
    assert sync(index, ".") == sync(index, "../link/") == sync(index, "sub/..") == (0, 3, 0)
    assert index.info()["commits"] == commits
    times = (docs / "a.txt").stat()
    os.utime(write("docs/a.txt", "APPLE"), ns=(times.st_atime_ns, times.st_mtime_ns))
    write("docs/t.csv", "id,text\n2,date\n")
    write("docs/new.txt", "elder")
    shutil.rmtree(docs / "sub")
    assert sync(index, docs) == (3, 0, 1)
    assert texts(index) == ["APPLE", "date", "elder"]


def test_other_sources_and_set_fields_stay(index, docs, write):
    sync(index, docs, write("docs2/x.txt", "fig").parent)
    index.add("grape")
    index.update(["1"], topic="fruit")
    (docs / "t.csv").rename(docs / "renamed.csv")
    assert sync(index, docs, reading={"include": "*.csv"}) == (1, 0, 1)
    assert len(index) == 6 and index.get("1")["topic"] == "fruit"


def test_a_missing_or_empty_source_deletes_nothing(index, docs):
    sync(index, docs)
    shutil.rmtree(docs)
    with pytest.raises(tl.TextlodeError, match="mounted"):
        sync(index, docs)
    docs.mkdir()
    with pytest.raises(tl.TextlodeError, match="--allow-empty"):
        sync(index, docs)
    assert len(index) == 4
    assert sync(index, docs, allow_empty=True) == (0, 0, 3) and not len(index)


def test_a_file_that_goes_bad_keeps_its_documents_and_is_reported_each_time(index, docs, write):
    sync(index, docs)
    write("docs/a.txt", bytes(range(256)))
    for _ in range(2):
        assert [each.path for each in syncing.sync(index, tl.read(docs)).skipped] == [str(docs / "a.txt")]
    assert "apple" in texts(index)


def test_new_options_and_deleted_documents_are_noticed(index, docs):
    sync(index, docs)
    index.delete(["1"])
    assert sync(index, docs) == (1, 2, 0) and "1" in index
    assert sync(index, docs, reading={"prefix_ids": True}) == (1, 2, 0) and len(index) == 4
    assert sync(index, docs, reading={"passages": 50}) == (3, 0, 0) and len(index) == 4


def test_an_interrupted_run_resumes(index, docs, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(syncing, "FIRST_COMMIT_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(syncing._Run, "_admit", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        sync(index, docs)
    assert texts(tl.Index.open(index.path)) == ["apple", "banana"]
    assert sync(index, docs) == (1, 2, 0) and len(index) == 4


@pytest.mark.parametrize("together", [True, False])
def test_ids_that_another_table_holds(index, docs, write, together):
    if not together:
        sync(index, docs)
    write("docs/u.csv", "id,text\n1,other\n")
    write("docs/z.txt", "last")
    with pytest.raises(tl.TextlodeError, match=r"u\.csv was left out.*t\.csv.*--prefix-ids"):
        sync(index, docs)
    assert texts(index) == ["apple", "banana", "cherry", "damson", "last"]
    sync(index, docs, replace=True)
    assert index.get("1")["text"] == "other" and sync(index, docs) == (0, 5, 0)
    sync(index, docs, reading={"prefix_ids": True})
    assert len(index) == 6


def test_rows_may_move_between_files(index, docs, write):
    sync(index, docs)
    write("docs/b.csv", "id,text\n2,damson\n")
    write("docs/t.csv", "id,text\n1,cherry\n")
    sync(index, docs)
    assert texts(index) == ["apple", "banana", "cherry", "damson"]


def test_settled_dates_filter(index, write):
    path = write("t.csv", "text,day\na,01/02/2024\nb,03/04/2024\n")
    sync(index, path)
    sync(index, path, reading={"dates": "dmy"})
    assert index.select("day:2024-02-01..2024-03-15")["text"].to_pylist() == ["a"]


def test_the_command(cli, docs, write):
    write("docs/bad.pdf", "nonsense")
    result = cli("index", docs / "own.lode", docs, "--json", "--exclude", "sub")
    (row,) = result.rows()
    assert (result.code, row["added"], row["skipped"][0]["path"]) == (0, 3, str(docs / "bad.pdf"))
    assert "Skipped 1 file" in result.err
    assert "1 read, 3 unchanged" in cli("index", docs / "own.lode", docs).out
    assert cli("index", docs / "own.lode", docs / "absent").code == 1


def test_a_command_takes_files_and_indexes_alike(index, docs):
    sync(index, docs)
    for source in (docs, index.path):
        assert load_documents([source], "folder:sub OR cherry")["text"].to_pylist() == ["banana", "cherry"]
        assert len(load_documents([source], passages=5)) == 4
        with pytest.raises(tl.TextlodeError, match="No document"):
            load_documents([source], "mango")
