"""The paths for Windows and macOS, under those systems' rules as far as Linux can imitate them."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import textlode as tl
from textlode.cli import app, terminal
from textlode.core import files
from textlode.core.errors import StorageError
from textlode.index import directory
from textlode.reading import pool, walk
from textlode.reading.formats import programs
from textlode.reading.limits import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="imitates other systems with Linux's /proc")
EXAMPLES = Path(__file__).parents[2] / "examples"


class As:
    """Stands in for a module in one of ours, with some attributes changed."""

    def __init__(self, module, **changed):
        vars(self).update(changed, _module=module)

    def __getattr__(self, name):
        return getattr(self._module, name)


def is_open(path):
    held = (os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())  # a map holds its file open too
    return os.path.realpath(path) in held


@pytest.fixture
def windows(monkeypatch):
    """A file that is open or mapped cannot be removed, renamed or replaced."""

    def guarded(function):
        def call(*paths, **options):
            if not options and any(is_open(path) and not str(path).endswith(".lock") for path in paths):
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return function(*paths, **options)

        return call

    for name in "unlink", "replace":
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    for module in files, walk, pool, programs, terminal:
        monkeypatch.setattr(module, "sys", As(sys, platform="win32"))
    monkeypatch.setattr(directory, "_READ_WHOLE", 0)
    monkeypatch.setattr(files, "_WINDOWS_PAUSES", (0.01,) * 20)


def test_windows_compacts_an_index_that_has_been_searched(windows, tmp_path):
    index = tl.Index.create(tmp_path / "index")
    index.sync(tl.read(EXAMPLES / "articles.jsonl", EXAMPLES / "garden"))
    old = set(index.path.glob("*.segment"))
    index.delete("1")
    assert index.search("bread", ranking="blend")
    other = tl.Index.open(index.path)
    with pytest.raises(StorageError, match=r"Deleted text is still in .*Close the programs"):
        index.compact()
    assert other.count("bread") == index.count("bread")
    del other
    index.compact()
    assert not any(file.exists() for file in old)


def test_windows_waits_for_a_reader_of_the_manifest(windows, tmp_path, monkeypatch):
    index = tl.Index.create(tmp_path / "index")
    index.add("first")
    with (index.path / directory.MANIFEST).open("rb") as reader:
        monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: reader.close()))
        index.add("second")
        assert reader.closed
    assert len(tl.Index.open(index.path)) == 2


def test_windows_says_to_close_a_workbook_that_is_open(windows, tmp_path):
    tl.write([{"text": "old"}], path := tmp_path / "result.xlsx")
    with path.open("rb"), pytest.raises(StorageError, match="Close any program that has it open"):
        tl.write([{"text": "new"}], path)
    assert [row["text"] for row in tl.read(tmp_path)] == ["old"] and list(tmp_path.iterdir()) == [path]


def test_windows_runs_no_program_from_the_current_folder(windows, tmp_path, monkeypatch):
    installed = tmp_path / "Program Files/gs/gs10.04.0/bin/gswin64c.exe"
    installed.parent.mkdir(parents=True)
    for path in installed, tmp_path / "gswin64c.exe", tmp_path / "tesseract.exe":
        path.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "Program Files"))
    assert programs.find_program(programs.GHOSTSCRIPT) == str(installed)
    assert programs.find_program(programs.TESSERACT) is None


def test_windows_ends_a_parser_that_hangs_without_a_signal(windows, tmp_path, monkeypatch):
    pretend = (
        "import sys, time, types; sys.path[:] = sys.argv[1:]; from textlode.reading.formats import worker; "
        "worker.sys = types.SimpleNamespace(platform='win32', stdin=sys.stdin); "
        "worker.read_file = lambda *_: time.sleep(60); worker.main()"
    )
    monkeypatch.setattr(pool, "_START", pretend)
    monkeypatch.setattr(pool, "TIMED_OUT", 1)
    documents = tl.read(EXAMPLES / "garden/guides", include=["*.pdf", "*.txt"], limits=Limits(seconds=0.2))
    assert len(list(documents)) == 1 and "no progress" in documents.skipped[0].reason


def test_windows_leaves_a_querys_wildcards_alone_and_writes_utf8(windows, tmp_path, monkeypatch):
    import typer.core

    tl.Index.create(tmp_path / "index").add(["petrol 図書", "petroleum"])
    (tmp_path / "petrol").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(typer.core, "os", As(os, name="nt"))
    monkeypatch.setattr(app, "gc", As(app.gc, set_threshold=int, freeze=int))
    monkeypatch.setattr(sys, "argv", ["textlode", "search", "index", "petro*"])
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit):
        app.main()
    assert all(word in out.buffer.getvalue().decode() for word in ("petroleum", "図書"))


def test_commands_run_under_a_narrow_default_encoding(tmp_path):
    code = """if True:
        import sys, warnings
        from textlode.cli.app import COMMANDS, main
        warnings.filterwarnings("error", category=EncodingWarning, module="textlode.(?!analysis)")  # its data is ASCII
        jobs = [["index", "i", sys.argv[1]], ["search", "i", "caf*", "--explain"], ["stats", "i"], ["info", "i"]]
        for sys.argv[1:] in [*jobs, ["extract", "builtin", "i"], *([name, "--help"] for name in COMMANDS)]:
            try: main()
            except SystemExit as stop: assert not stop.code, sys.argv
    """
    (tmp_path / "a.txt").write_text("Café 図書 for 5 €", "utf-8")
    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONWARNDEFAULTENCODING": "1"}
    done = subprocess.run(
        [sys.executable, "-c", code, "a.txt"], cwd=tmp_path, env=os.environ | narrow, capture_output=True
    )
    assert not done.returncode, done.stderr.decode()[-2000:]
    assert tl.Index.open(tmp_path / "i").search("図書")[0].snippet == "Café 図書 for 5 €"


def test_macos_flushes_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(files, "sys", As(sys, platform="darwin"))
    monkeypatch.setattr(files, "fcntl", As(files.fcntl, F_FULLFSYNC=51, fcntl=lambda file, _: asked.append(file.name)))
    index = tl.Index.create(tmp_path / "index")
    index.add("word")
    assert asked[-2].endswith(".segment") and directory.MANIFEST in asked[-1]


def test_macos_opens_an_index_of_more_files_than_its_default_limit(tmp_path, monkeypatch):
    import resource

    index = tl.Index.create(tmp_path / "index")
    index.add({"id": "a", "text": "word"})
    index.update("a", **{f"field{n}": n for n in range(40)})
    monkeypatch.setattr(directory, "_READ_WHOLE", 0)
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/proc/self/fd").iterdir())) + 5, usual[1]))
    try:
        assert tl.Index.open(index.path).get("a")["field39"] == 39
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)


def test_macos_names_with_decomposed_accents_match_what_is_typed(tmp_path):
    for folder in "cafe\u0301", "the\u0301":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text("word")
    index = tl.Index.create()
    index.add(tl.read(tmp_path, exclude=["thé"]))
    assert len(index) == index.count("folder:café") == index.count(where={"folder": "café"}) == 1
    assert index.count("folder:=café") == 1 and index.count("folder:=Café") == 0


def test_a_disk_that_cannot_sync_a_folder_still_saves(tmp_path, monkeypatch):
    def fsync(descriptor):
        if Path(f"/proc/self/fd/{descriptor}").is_dir():
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    tl.Index.create(tmp_path / "index").add("word")
    assert len(tl.Index.open(tmp_path / "index")) == 1
