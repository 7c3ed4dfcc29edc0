"""A kill or a full disk at each step of each job that writes: the last good state stays, and needs no clean-up."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import pytest
from fixtures.answers import embed

import textlode as tl
from textlode.core.errors import LockedError, StorageError
from textlode.core.files import replacing
from textlode.core.overwriting import is_index
from textlode.index.directory import CACHE, MANIFEST, Folder
from textlode.ingest import sync_run

PAGES = [{"id": n, "url": f"http://a.example/{n}", "text": f"page {n}", "links": [["/1", f"to{n}"]]} for n in range(9)]
JOBS = {
    "add": lambda index, _: index.add(
        [{"id": 2, "text": "changed"}, {"id": 20, "links": [["http://a.example/3", "x"]]}]
    ),
    "merge": lambda index, _: [index.add({"id": f"m{n}", "text": "more"}) for n in range(2)],
    "update": lambda index, _: index.update([1, 2], label="new", rating=[4, 5]),
    "update-text": lambda index, _: index.update([3], text="rewritten"),
    "delete": lambda index, _: index.delete([4, 5]),
    "sync": lambda index, folder: index.sync(tl.read(folder)),
    "compact": lambda index, _: index.compact(),
    "vectors": lambda index, _: index.embed(embed, replace=True),
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """An index with deletions, labels, anchors and vectors, and a folder that has changed since it was read."""
    folder, index = tmp_path_factory.mktemp("files"), tl.Index.create(tmp_path_factory.mktemp("start") / "index")
    for name in "stays", "changes", "goes", "moves":
        (folder / f"{name}.txt").write_text(f"This one {name}.")
    index.add([*PAGES, {"id": "secret", "text": "confidential " * 3}])
    index.sync(tl.read(folder))
    index.update([1, 4, str(folder / "moves.txt")], label="old")
    index.embed(embed)
    index.delete("secret")
    assert index.info()["deleted"]
    (folder / "goes.txt").unlink()
    (folder / "moves.txt").rename(folder / "was-moved.txt")
    (folder / "changes.txt").write_text("It has changed.")
    (folder / "new.csv").write_text("id,text\nrow,A new row\n")
    return index.path, folder


def state(path):
    index = tl.Index.open(path)
    index.check()
    return {row["id"]: index.get(row["id"]) for row in index.select(fields=["id"]).to_pylist()}


def leftovers(path):
    """What no manifest names, in an index or in its cache."""
    files = Folder(path).read_manifest().files() if is_index(path) else []
    named = {file.name for file in files} | {MANIFEST, CACHE}
    found = {file.name for file in path.glob("*") if file.suffix != ".lock"} - named
    return found | leftovers(path / CACHE) if (path / CACHE).exists() else found


@contextmanager
def before_each(names, step):
    """Call ``step`` before each of the system calls by which a write goes forward."""

    def hooked(function):
        return lambda *arguments, **options: (step(), function(*arguments, **options))[1]

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            patch.setattr(os, name, hooked(getattr(os, name)))
        yield


def commits(job, start, tmp_path):
    """The states that a job passes through when nothing goes wrong."""
    path = shutil.copytree(start[0], tmp_path / "undisturbed")
    states = []
    with before_each(["replace"], lambda: states.append(state(path))):
        JOBS[job](tl.Index.open(path), start[1])
    return [*states, state(path)]


def recover(path, job, start, states):
    assert state(path) in states
    index = tl.Index.open(path)
    JOBS[job](index, start[1])
    assert state(path) == states[-1]
    index.compact()
    assert not leftovers(path) and not (path / CACHE).exists()
    assert index.embed(embed) <= 4  # the others' vectors were kept


@pytest.fixture(autouse=True)
def commit_after_each_file(monkeypatch):
    monkeypatch.setattr(sync_run, "FIRST_COMMIT_SECONDS", 0)
    monkeypatch.setattr("textlode.reading.gathering._BATCH_SECONDS", 0)


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_each_step(job, start, tmp_path):
    """A killed process leaves the folder as it is at that moment, so each step takes a copy."""
    states, copies = commits(job, start, tmp_path), []
    path, locks = shutil.copytree(start[0], tmp_path / "index"), shutil.ignore_patterns("*.lock")

    def copy():
        listing = sorted(os.listdir(path)), (path / MANIFEST).read_bytes()  # noqa: PTH208
        if not copies or listing != copies[-1][0]:
            copies.append((listing, shutil.copytree(path, tmp_path / str(len(copies)), ignore=locks)))

    with before_each(["fsync", "replace", "unlink"], copy):
        JOBS[job](tl.Index.open(path), start[1])
    assert len(copies) >= 3
    for _, killed in copies:
        recover(killed, job, start, states)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not sync files with fsync")
@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_at_each_step(job, start, tmp_path):
    states = commits(job, start, tmp_path)
    for allowed in count():
        path, calls = shutil.copytree(start[0], tmp_path / str(allowed)), count()

        def fill(calls=calls, allowed=allowed):
            if next(calls) >= allowed:
                raise OSError(errno.ENOSPC, "No space left on device")

        index = tl.Index.open(path)
        try:
            with before_each(["fsync"], fill):
                JOBS[job](index, start[1])
        except StorageError as error:
            assert "No space left" in str(error) and "Free some space" in str(error)
            assert not leftovers(path)
            recover(path, job, start, states)
        else:
            assert next(calls) <= allowed and allowed >= 3
            break


def test_compacting_again_erases_what_a_killed_compaction_left(start, tmp_path):
    path = shutil.copytree(start[0], tmp_path / "index")
    index, old = tl.Index.open(path), {file.name: file.read_bytes() for file in path.glob("*.segment")}
    index.compact()
    for name in old.keys() - {file.name for file in path.iterdir()}:
        (path / name).write_bytes(old[name])
    assert leftovers(path)
    index.compact()
    assert not leftovers(path)


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_change_from_inside_a_change_is_refused(on_disk, tmp_path):
    index = tl.Index.create(tmp_path / "index" if on_disk else None)
    index.add({"id": "kept", "text": "word"})

    def documents():
        yield {"id": "new", "text": "word"}
        index.delete("kept")

    with pytest.raises(LockedError, match="inside a change"):
        index.add(documents())
    assert index.search("word").ids == ["kept"]


WRITERS = {
    "model": lambda path: tl.Vectorizer().fit([f"word{n}" for n in range(5000)]).save(path),
    **dict.fromkeys(
        ["csv", "jsonl", "parquet", "xlsx"],
        lambda path: tl.write([{"id": n, "text": f"{n * 2654435761:x}"} for n in range(3000)], path),
    ),
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("room", [0, 1000, 20_000])
def test_a_file_that_does_not_fit_leaves_the_old_one(kind, room, tmp_path):
    import resource

    path, usual = tmp_path / f"result.{kind}", resource.getrlimit(resource.RLIMIT_FSIZE)
    WRITERS[kind](path)
    path.write_bytes(b"the old one")
    with pytest.raises(StorageError, match=f"Cannot write .*result.{kind}"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            WRITERS[kind](path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"the old one"]


def test_the_next_write_removes_a_killed_writers_file_but_not_a_live_ones(tmp_path):
    path = tmp_path / f"[{'long' * 60}].csv"
    path.write_text("old")
    code = (
        "import sys\nfrom textlode.core.files import replacing\n"
        "with replacing(sys.argv[1]) as file: file.write(b'half'); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert path.read_text() == "old"
        tl.write([{"text": "first"}], path)
        assert len(list(tmp_path.iterdir())) == 2
        writer.kill()
    assert [doc["text"] for doc in tl.read(tmp_path)] == ["first"]  # the half-written file is hidden
    tl.write([{"text": "second"}], path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(pipe) as file:
            file.write(b"through")
        assert reader.read() == b"through" and pipe.is_fifo()


def test_the_job_called_merge_merges(start, tmp_path):
    index = tl.Index.open(shutil.copytree(start[0], tmp_path / "index"))
    before = index.info()["segments"]
    JOBS["merge"](index, start[1])
    assert index.info()["segments"] < before
