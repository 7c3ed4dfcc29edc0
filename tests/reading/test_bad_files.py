import gzip
import os
import shutil
import threading

import pytest
from sample_files import docx, pdf, zipped

import textlode as tl
from textlode.reading.limits import Limits

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how a file for olefile starts


def outcome(folder, **limits):
    """The texts that were read, and the reason for each skipped file."""
    documents = tl.read(folder, limits=Limits(**limits))
    texts = [record["text"] for record in documents]
    return texts, {path.removeprefix(f"{folder}/"): reason for path, reason, _ in documents.skipped}


def test_damaged_files_are_summed_up(write, tmp_path, caplog):
    damaged = {
        "a.pdf": pdf(["x"])[:60],
        "b.docx": docx("x")[:200],
        "c.xlsx": b"nonsense",
        "d.txt.gz": gzip.compress(b"words " * 1000)[:30],
        "e.parquet": b"PAR1\x15nonsense",
        "f.json": b"[" * 100_000,
        "g.bin": bytes(range(256)),
        "h.png": b"some/other/file.png",
        "i.zip": b"nonsense",
    }
    for name, content in damaged.items():
        write(name, content)
    write("z.html", "fine")
    os.mkfifo(tmp_path / "pipe.txt")
    texts, skipped = outcome(tmp_path)
    assert texts == ["fine"] and skipped.keys() == damaged.keys()
    assert "Skipped 9 files" in caplog.text


@pytest.mark.parametrize(
    ("fault", "reason"), [("import os; os.abort()", "crashed"), ("sum(range(10**15))", "no progress for 1.5 seconds")]
)
def test_a_parser_that_crashes_or_hangs_costs_one_file(write, tmp_path, monkeypatch, fault, reason):
    monkeypatch.syspath_prepend(write("parsers/olefile.py", fault).parent)
    for name, content in {"a.eml": "\nbefore", "b.doc": COMPOUND_FILE, "c.eml": "\nafter"}.items():
        write(f"docs/{name}", content)
    texts, skipped = outcome(tmp_path / "docs", seconds=1.5)
    assert texts == ["before", "after"] and reason in skipped["b.doc"]


def test_a_misnamed_file_is_parsed_apart_too(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write("parsers/olefile.py", "import os; os.abort()").parent)
    for name, content in {"a.txt": "before", "b.txt": COMPOUND_FILE, "c.html": pdf(["after"])}.items():
        write(f"docs/{name}", content)
    assert outcome(tmp_path / "docs") == (["before", "after"], {"b.txt": "it crashed the parser"})


def test_limits(write, tmp_path):
    nested = b"core"
    for _ in range(4):
        nested = zipped({"in.zip": nested})
    write("deep.zip", nested)
    write("bomb.txt.gz", gzip.compress(b"a" * 9_000_000))
    write("bomb.zip", zipped({"a.txt": b"a" * 9_000_000}))
    write("many.zip", zipped({f"{number}.txt": "x" for number in range(11)}))
    write("huge.txt", "x" * 2000)
    texts, skipped = outcome(tmp_path, depth=2, members=10, text_bytes=1000, free_bytes=1000)
    assert not texts
    for word, reason in zip(["unpacks", "unpacks", "nested", "larger", "over 10 files"], skipped.values(), strict=True):
        assert word in reason


def test_the_only_file_failing_or_a_missing_source_is_an_error(write, tmp_path):
    with pytest.raises(tl.TextlodeError, match=r"Cannot read .*a\.pdf: damaged"):
        list(tl.read(write("a.pdf", "nonsense")))
    with pytest.raises(tl.TextlodeError, match="No such file"):
        tl.read(tmp_path / "absent")
    with pytest.raises(tl.TextlodeError, match="fetches nothing"):
        tl.read("https://acme.example/")


@pytest.mark.skipif(not shutil.which("gs"), reason="needs gs")
def test_postscript_cannot_touch_other_files_or_run_forever(write, tmp_path):
    secret = write("secret", "hidden")
    write("docs/loop.ps", "%!PS\n{} loop")
    write("docs/read.ps", f"%!PS\n({secret}) (r) file 6 string readstring pop 9 9 moveto show showpage")
    write("docs/write.ps", f"%!PS\n({secret}) (w) file (changed) writestring")
    texts, skipped = outcome(tmp_path / "docs", seconds=2)
    assert not texts and len(skipped) == 3 and secret.read_text() == "hidden"


def test_modules_in_the_current_folder_are_not_run(write, tmp_path, monkeypatch):
    write("struct.py", "raise SystemExit")
    write("page.docx", docx("fine"))
    monkeypatch.chdir(tmp_path)
    assert [record["text"] for record in tl.read("page.docx")] == ["fine"]


def test_a_name_that_is_not_unicode(tmp_path):
    try:
        (tmp_path / os.fsdecode(b"caf\xe9.html")).write_text("fine")
    except OSError:
        pytest.skip("this file system has only Unicode names")
    assert [record["id"] for record in tl.read(tmp_path)] == [f"{tmp_path}/caf\\xe9.html"]


def test_stopping_early_leaves_nothing_running(write, tmp_path):
    write("a.csv", "text\nrow")
    write("b.mbox", "From a 10:00\nSubject: x\n\nbody\n" * 20_000)
    records = iter(tl.read(tmp_path))
    assert next(records)["text"] == "row"
    records.close()
    for thread in threading.enumerate():
        if thread.name.startswith("textlode-read"):
            thread.join(10)
            assert not thread.is_alive()
