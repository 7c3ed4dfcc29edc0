import json
import os
import shutil

import pytest

import textlode as tl
from textlode.api.sources import load_documents
from textlode.index.writer import Writer
from textlode.ingest import sync_run
from textlode.reading import gathering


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
    result = index.sync(tl.read(*sources, **reading or {}), **options)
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
        assert [each.path for each in index.sync(tl.read(docs)).skipped] == [str(docs / "a.txt")]
    assert "apple" in texts(index)


def test_new_options_and_deleted_documents_are_noticed(index, docs):
    sync(index, docs)
    index.delete(["1"])
    assert sync(index, docs) == (1, 2, 0) and "1" in index
    assert sync(index, docs, reading={"prefix_ids": True}) == (1, 2, 0) and len(index) == 4
    assert sync(index, docs, reading={"passages": 50}) == (3, 0, 0) and len(index) == 4


def test_an_interrupted_run_resumes(index, docs, monkeypatch):
    monkeypatch.setattr(gathering, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(sync_run, "FIRST_COMMIT_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sync_run.Run, "_takes_rows", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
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
    assert "1 read, 3 unchanged" in cli("index", docs / "own.lode", docs, "--reset-options").out
    assert cli("index", docs / "own.lode", docs / "absent").code == 1


def test_a_command_takes_files_and_indexes_alike(index, docs):
    sync(index, docs)
    for source in (docs, index.path):
        assert load_documents([source], "folder:sub OR cherry")["text"].to_pylist() == ["banana", "cherry"]
        assert len(load_documents([source], passages=5)) == 4
        with pytest.raises(tl.TextlodeError, match="No document"):
            load_documents([source], "mango")


def topics(index):
    return {row["text"]: row["topic"] for row in index.select().to_pylist()}


def label_all(index):
    table = index.select()
    index.update(table["id"].to_pylist(), topic=[text.upper() for text in table["text"].to_pylist()])
    return topics(index)


@pytest.mark.parametrize("link", [False, True])
def test_set_fields_follow_files_that_are_renamed_or_moved(index, docs, write, link):
    write("docs/rows.csv", "text,n\nelder,1\nfig,2\n")
    sync(index, docs)
    labels = label_all(index)
    (docs / "a.txt").rename(docs / "sub" / "c.txt")
    (docs / "rows.csv").rename(docs / "other.csv")
    assert sync(index, docs) == (2, 2, 2) and topics(index) == labels
    moved = docs.rename(docs.parent / "moved")
    if link:
        docs.symlink_to(moved)
    assert sync(index, moved) == (4, 0, 4) and len(index) == 6 and topics(index) == labels
    write("moved/sub/c.txt", "apple")
    sync(index, write("moved/a.txt", "grape"))
    assert topics(index) == labels | {"grape": None}


def test_set_fields_outlast_a_new_column(index, write):
    path = write("t.csv", "text,n\nelder,1\nsame,2\nsame,3\n")
    sync(index, path)
    ids = index.select()["id"].to_pylist()
    index.update(ids, topic=["a", "b", "c"])
    sync(index, write("t.csv", "text,n\nelder,1\nsame,2\nsame,3\nfig,0.5\n"))
    assert index.select()["id"].to_pylist()[:3] == ids
    sync(index, write("t.csv", "text,n,m\nelder,1,x\nsame,3,x\nsame,2,x\n"))
    assert index.select()["topic"].to_pylist() == ["a", "c", "b"]


def test_a_copy_takes_the_place_of_a_source_that_is_gone(index, docs):
    sync(index, docs / "sub")
    shutil.copytree(docs / "sub", docs / "copy")
    shutil.rmtree(docs / "sub")
    assert sync(index, docs / "copy") == (1, 0, 1) and len(index) == 1


def test_a_wildcard_drops_only_what_it_would_find(index, docs, write):
    extra = write("docs/extra.txt", "elder")
    sync(index, docs)
    for path in (extra, docs / "t.csv", docs / "sub" / "b.txt"):
        path.unlink()
    assert sync(index, docs / "*.txt") == (0, 1, 1)
    assert sync(index, docs / "**" / "*.txt") == (0, 1, 1)
    assert texts(index) == ["apple", "cherry", "damson"]


def test_folder_labels_do_not_depend_on_the_order_of_runs(index, docs, write):
    sync(index, docs / "sub")
    sync(index, docs)
    sync(index, write("docs/sub/deep/c.txt", "fig").parent)
    assert index.select("folder:sub")["text"].to_pylist() == ["banana", "fig"]
    assert sync(index, docs) == (0, 4, 0)


@pytest.mark.parametrize("edited", ["id,text\n1,cherry\n3,fig\n", bytes(range(256))])
def test_a_new_table_takes_no_id_from_an_edited_one(index, docs, write, edited):
    sync(index, docs)
    write("docs/t.csv", edited)
    write("docs/a.csv", "id,text\n1,other\n")
    with pytest.raises(tl.TextlodeError, match=r"a\.csv was left out"):
        sync(index, docs)
    assert index.get("1")["text"] == "cherry"


def test_a_disk_that_was_mounted_inside_a_folder(index, docs):
    documents = tl.read(docs)
    files = documents.listing.files
    files[:] = [file._replace(device=file.device + (file.folder == "sub")) for file in files]
    index.sync(documents)
    (docs / "sub" / "b.txt").unlink()
    with pytest.raises(tl.TextlodeError, match=r"b\.txt was on a disk.*--allow-empty"):
        sync(index, docs)
    assert "banana" in texts(index)
    assert sync(index, docs, allow_empty=True) == (0, 2, 1)


def test_a_link_into_a_hidden_store_is_read(index, docs, write):
    (docs / "kept.txt").symlink_to(write("docs/.annex/1234", "elder"))
    sync(index, docs)
    assert "elder" in texts(index)


def test_a_table_of_paths_does_not_overwrite_the_files(index, docs, write):
    write("docs/export.csv", f"id,text\n{docs / 'a.txt'},old apple\n")
    with pytest.raises(tl.TextlodeError, match=r"export\.csv was left out"):
        sync(index, docs)
    assert "apple" in texts(index)


def test_numbers_in_json_strings_filter_and_stay_as_written(index, write):
    rows = '{"text": "a", "price": "12.50", "code": "007"}\n{"text": "b", "price": "100", "code": "8"}\n'
    sync(index, write("t.jsonl", rows))
    assert index.select("price:10..20")["price"].to_pylist() == ["12.50"]
    assert index.fields["code"] == "text"


def test_a_large_table_is_indexed_again_only_from_its_first_change(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sync_run, "_LARGE_FILE_BYTES", 0)
    monkeypatch.setattr("textlode.reading.tables.json_rows.BATCH_BYTES", 1000)
    rows = [f'{{"id": "{number}", "text": "row {number} of many"}}\n' for number in range(100, 300)]
    index, indexed, add = tl.Index.create(), [], Writer.add
    monkeypatch.setattr(Writer, "add", lambda self, rows, *types: indexed.append(len(rows)) or add(self, rows, *types))

    def cost(lines, **options):
        indexed.clear()
        path = write("t.jsonl", "".join(lines))
        index.sync(tl.read(path), **options)
        assert index.select(fields=["id", "text"]).to_pylist() == list(tl.read(path))
        return sum(indexed)

    assert cost(rows) == 200
    assert cost(rows) == 0
    assert cost([*rows, '{"id": "new", "text": "appended"}\n']) <= 26
    assert cost(rows[:150]) <= 26
    assert 50 <= cost([*rows[:100], rows[100].replace("many", "more"), *rows[101:150]]) <= 76
    assert cost(rows[:150], reread=True) == 150
    index.delete(["100"])
    assert cost(rows[:150]) == 150


def test_json_files_of_one_document_each(index, write, tmp_path):
    records = {"a": {"id": 1, "text": "one"}, "b": {"id": 2, "text": "two"}, "c": {"id": 3, "Text": "three"}}
    records |= {"d": {"body": "four"}, "e": {"body": "five"}, "g": {"rows": [{"id": 7, "text": "seven"}]}}
    paths = {name: str(write(f"docs/{name}.json", json.dumps(record))) for name, record in records.items()}
    other = str(write("docs/f.txt", "six"))
    found = [(record["id"], record["text"], record["path"]) for record in tl.read(tmp_path / "docs")]
    ids, files = ["1", "2", "3", paths["d"], paths["e"], other, "7"], sorted([*paths.values(), other])
    assert found == list(zip(ids, ["one", "two", "three", "four", "five", "six", "seven"], files, strict=True))
    assert sync(index, tmp_path / "docs") == (7, 0, 0) and sync(index, tmp_path / "docs") == (0, 7, 0)
    write("docs/a.json", '{"id": 1, "text": "uno"}')
    write("docs/h.json", '{"id": 2, "text": "taken"}')
    write("docs/i.json", '{"id": 9, "text": "nine"}')
    write("docs/j.json", '{"id": 9, "text": "again"}')
    with pytest.raises(
        tl.TextlodeError, match=r"h\.json was left out: its id '2' belongs to a document from .*b\.json"
    ):
        sync(index, tmp_path / "docs")
    assert texts(index) == sorted(["uno", "two", "three", "four", "five", "six", "seven", "nine"])


def test_an_option_that_fails_for_json_files_names_each(write, tmp_path):
    paths = [str(write(f"docs/{name}.json", '{"text": "x"}')) for name in "ab"]
    documents = tl.read(tmp_path / "docs", text="body")
    assert not list(documents) and [each.path for each in documents.skipped] == paths
