import gzip
import os

import pytest
from sample_files import message, zipped

import textlode as tl


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def indexed(folder, files, **options):
    for name, content in files.items():
        (path := folder / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    index = tl.Index.create(folder / "index")
    index.sync(tl.read(folder / "docs", **options))
    return index


def mailbox(*messages):
    envelope = (
        "From a@example.com Mon Jan  1 00:00:00 2024\nMessage-ID: <{}>\nFrom: a@example.com\nSubject: {}\n\nHi\n\n"
    )
    return "".join(envelope.format(*each) for each in messages).encode()


@pytest.mark.parametrize("options", [{}, {"passages": 3}])
def test_files_keep_their_bytes_times_and_places(tmp_path, options):
    files = {"a/note.txt": b"Oil rose. Oil fell again. Oil rose.", "b/note.txt": b"oil", "b/other.txt": b"wheat"}
    files["b/letter.eml"] = bytes(message("Prices", "See this.", {"list.txt": b"oil"}))
    index = indexed(tmp_path, files, **options)
    copies = tl.copy_originals(index, tmp_path / "out", "oil")
    del files["b/other.txt"]
    assert files_in(tmp_path / "out") == files
    assert {copy["id"] for copy in copies} == set(index.search("oil", 100).ids)
    assert (tmp_path / "out/a/note.txt").stat().st_mtime_ns == (tmp_path / "docs/a/note.txt").stat().st_mtime_ns


def test_only_the_chosen_members_and_messages_are_taken_out(tmp_path):
    inner = zipped({"deep.txt": b"oil", "secret.txt": b"wheat"})
    archive = zipped({"x/a.txt": b"oil one", "x/A.txt": b"oil two", "b.txt": b"wheat", "in.zip": inner})
    box = mailbox(("../../up", "oil"), ("twice", "wheat"), ("twice", "oil again"))
    index = indexed(tmp_path, {"all.zip": archive, "in.mbox.gz": gzip.compress(box)})
    tl.copy_originals(index, tmp_path / "out", "oil")
    found = files_in(tmp_path / "out")
    assert len(found) == 5 and not any(b"wheat" in content for content in found.values())
    assert {"all.zip/x/a.txt", "all.zip/x/A (2).txt", "all.zip/in.zip/deep.txt"} <= set(found)
    again = [record["subject"] for record in tl.read(tmp_path / "out") if "subject" in record]
    assert sorted(again) == ["oil", "oil again"]
    assert sorted(os.listdir(tmp_path)) == ["docs", "index", "out"]  # noqa: PTH208


def test_a_table_is_copied_only_if_all_its_rows_are_chosen(tmp_path, cli):
    index = indexed(tmp_path, {"rows.csv": b"id,text\n1,oil price\n2,wheat price\n", "note.txt": b"oil"})
    done = cli("select", index.path, "--where", "oil", "--copy-to", tmp_path / "some", "--json")
    assert done.code == 1 and "No copy of 1 document" in done.err and "Copied 1 file" in done.err
    assert sorted(bool(row["file"]) for row in done.rows()) == [False, True]
    assert cli("select", index.path, "--where", "price", "--copy-to", tmp_path / "all").code == 0
    assert list(files_in(tmp_path / "all")) == ["rows.csv"]
    index.delete(where="wheat")
    assert [copy["file"] for copy in tl.copy_originals(index, tmp_path / "rest", "price")] == [None]


def test_what_is_gone_or_changed_is_told(tmp_path, caplog):
    index = indexed(tmp_path, {"a.txt": b"oil", "b.txt": b"oil too", "c.txt": b"oil as well"})
    index.add([{"id": "typed", "text": "oil"}])
    (tmp_path / "docs/a.txt").unlink()
    (tmp_path / "docs/b.txt").write_text("now longer")
    copies = tl.copy_originals(index, tmp_path / "out")
    assert [copy["file"] for copy in copies] == [None, "b.txt", "c.txt", None]
    assert all(words in caplog.text for words in ("is gone", "not read from a file", "1 file changed after"))


def test_nothing_is_written_over(tmp_path):
    index = indexed(tmp_path, {"a.txt": b"oil"})
    for folder, problem in [
        ("docs", "holds something"),
        ("docs/a.txt", "holds something"),
        ("index/x", "of the index"),
    ]:
        with pytest.raises(tl.TextlodeError, match=problem):
            tl.copy_originals(index, tmp_path / folder)
    with pytest.raises(tl.TextlodeError, match="No document is selected"):
        tl.copy_originals(index, tmp_path / "out", "wheat")


def test_a_name_that_is_cut_keeps_its_extension(tmp_path):
    index = indexed(tmp_path, {f"{'я' * 110}.txt": b"report"})
    assert [copy["file"] for copy in tl.copy_originals(index, tmp_path / "out")] == [f"{'я' * 100}.txt"]
