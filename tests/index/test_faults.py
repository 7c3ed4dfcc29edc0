import errno
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

import textlode as tl
from textlode.analysis import analyzer
from textlode.core.errors import DamagedFileError, LockedError, StorageError
from textlode.index import directory, snapshot

DOCUMENTS = 12


def version(number):
    """Commit ``number`` replaces all the documents of one of three groups, and adds one."""
    group = [{"id": f"{number % 3}-{n}", "text": f"group{number % 3} v{number}"} for n in range(DOCUMENTS)]
    return [*group, {"id": f"mark-{number}", "text": "mark"}]


def whole_commit(index):
    """The number of the commit that an index shows, having checked that it shows all of it."""
    last = index.count("mark") - 1
    assert len(index) == 3 * DOCUMENTS + last + 1
    assert [index.count(f"v{last - back}") for back in range(-1, 4)] == [0, DOCUMENTS, DOCUMENTS, DOCUMENTS, 0]
    return last


def write_forever(path, committed):
    index = tl.Index.open(path)
    for number in range(index.count("mark"), 10**6):
        index.add(version(number))
        committed.value = number


@pytest.fixture
def index(tmp_path):
    index = tl.Index.create(tmp_path / "index")
    for number in range(8):
        index.add(version(number))
    whole_commit(index)
    return index


def start_writer(index):
    """Forked where that is possible, which spares a hundred writers their start-up."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    committed = context.RawValue("q", -1)
    writer = context.Process(target=write_forever, args=(index.path, committed))
    writer.start()
    return writer, committed


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_killed_writer_leaves_the_last_commit_whole(index):
    rng, last = random.Random(0), 7
    for _ in range(100):
        writer, committed = start_writer(index)
        while committed.value < 0 and writer.is_alive():
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.03))
        writer.kill()
        writer.join()
        reopened = tl.Index.open(index.path)
        reopened.check()
        before, last = last, whole_commit(reopened)
        assert before < committed.value <= last <= committed.value + 1
    index.add(version(last + 1))
    named = {file.name for file in index.snapshot.manifest.files()} | {directory.MANIFEST}
    assert {file.name for file in index.path.iterdir() if file.suffix != ".lock"} == named


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_search_while_another_process_commits(index):
    writer, committed = start_writer(index)

    def read(thread):
        while committed.value < 40 and writer.is_alive():
            whole_commit(tl.Index.open(index.path))
            assert [hit.snippet for hit in index.search("v7", 2)] == ["group1 v7"] * 2
        return whole_commit(index)

    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(read, range(6))) == [7] * 6
    finally:
        writer.kill()
        writer.join()
    assert index.refresh() and whole_commit(index) >= 40 and not index.refresh()


def test_threads_that_share_an_index_take_turns_to_write():
    index = tl.Index.create()

    def work(number):
        index.add({"id": number, "text": "word"})
        index.update(number, n=number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    assert sorted(index.select("word")["n"].to_pylist()) == list(range(40))


def test_a_second_writer_is_told_but_may_set_labels(index, monkeypatch):
    monkeypatch.setitem(directory._PATIENCE, directory.WRITER, 0.05)
    other = tl.Index.open(index.path)

    def slow_source():
        with pytest.raises(LockedError, match="Another writer"):
            other.add("refused")
        other.update("mark-0", label="kept")
        yield from version(8)

    index.add(slow_source())
    assert whole_commit(index) == 8 and index.get("mark-0")["label"] == "kept"


@pytest.mark.parametrize("calls", range(8))
def test_a_full_disk_loses_nothing(index, monkeypatch, calls):
    fsync, left = os.fsync, iter(range(calls))

    def failing(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        patch.setattr(os, "fsync", failing)
        for number in (8, 9, 10):
            index.add(version(number))
    last = whole_commit(tl.Index.open(index.path))
    assert last == whole_commit(index) and not list(index.path.glob("*.tmp"))
    index.add(version(last + 1))
    assert whole_commit(index) == last + 1


def everything(path):
    index = tl.Index.open(path)
    queries = ("w3 w50", '"w1 w2"', "w12*", "+w1 label:x", "n:<50")
    return [[(hit.id, hit.score, hit.snippet, hit.fields) for hit in index.search(query)] for query in queries]


def test_damage_is_named_and_never_gives_wrong_hits(tmp_path):
    rng, index = random.Random(0), tl.Index.create(tmp_path / "index")
    index.add(
        [{"id": n, "n": n, "text": " ".join(f"w{int(rng.paretovariate(0.4))}" for _ in range(30))} for n in range(4000)]
    )
    index.delete(range(5))
    index.update(range(5, 50), label="x")
    expected = everything(index.path)
    for number, name in enumerate(file.name for file in index.path.iterdir() if file.suffix != ".lock"):
        content = (index.path / name).read_bytes()
        places = [0, len(content) - 1, *rng.sample(range(len(content)), 12)]
        flipped = [content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :] for at in places]
        for case, damaged in enumerate([*flipped, content[:-1], content[: len(content) // 2], b"", None]):
            copy = shutil.copytree(index.path, tmp_path / f"copy-{number}-{case}")
            (copy / name).unlink() if damaged is None else (copy / name).write_bytes(damaged)
            try:
                assert everything(copy) == expected
            except DamagedFileError as error:
                assert name in str(error)
            with pytest.raises(DamagedFileError, match=name):
                tl.Index.open(copy).check()


def test_a_newer_format_is_refused(index):
    manifest = index.path / directory.MANIFEST
    manifest.write_bytes(manifest.read_bytes().replace(b"textlode index ", b"textlode index 9", 1))
    with pytest.raises(StorageError, match="newer textlode"):
        tl.Index.open(index.path)


def test_what_is_not_an_index_is_left_alone(tmp_path, index):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_text("mine")
    for path in (tmp_path / "notes", tmp_path / "notes" / "a.txt", index.path):
        with pytest.raises(StorageError, match="index"):
            tl.Index.create(path)
    with pytest.raises(StorageError, match="no index"):
        tl.Index.open(tmp_path / "notes")
    assert [(file.name, file.read_text()) for file in (tmp_path / "notes").iterdir()] == [("a.txt", "mine")]


@pytest.mark.parametrize("busy", [False, True])
def test_a_changed_stemmer_is_noticed_and_put_right(tmp_path, monkeypatch, caplog, busy):
    with monkeypatch.context() as patch:
        patch.setattr(analyzer.snowball, "RELEASE", "PyStemmer 0.1")
        patch.setattr(analyzer.snowball, "stemmer", lambda language: list)
        patch.setattr(snapshot, "_analyzer_with", snapshot._analyzer_with.__wrapped__)  # as in another process
        old = tl.Index.create(tmp_path / "index")
        old.add([{"id": "a", "text": "running"}])
        old.update("a", label="kept")
        assert old.count("run") == 0
    monkeypatch.setitem(directory._PATIENCE, directory.WRITER, 0.05)
    with old.directory.lock(directory.WRITER) if busy else nullcontext():
        index = tl.Index.open(old.path)
    assert index.search("run label:kept").ids == ["a"] and "PyStemmer 0.1" in caplog.text
    assert ("in memory" in caplog.text) == busy
    index.add({"id": "b", "text": "runs"})
    assert tl.Index.open(old.path).count("run") == index.count("run") == 2


def test_searching_loads_no_heavy_library(index, cli):
    assert cli("search", index.path, "mark").code == 0
    code = (
        "import sys\nfrom textlode.cli import main\ntry: main(sys.argv[1:])\n"
        "finally: print(sorted({'sklearn', 'pyarrow', 'pandas', 'scipy.linalg', 'numba'} & set(sys.modules)))"
    )
    for arguments, expected in ((["search", index.path, "mark"], "['numba']"), (["--help"], "[]")):
        result = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
        assert result.stdout.splitlines()[-1] == expected and "Compiling" not in result.stderr


def test_a_file_is_whole_though_the_system_takes_it_in_parts(tmp_path, monkeypatch):
    def write_some(descriptor, pieces):
        return os.write(descriptor, b"".join(pieces)[:1000])

    monkeypatch.setattr(os, "writev", write_some, raising=False)
    tl.Index.create(tmp_path / "index").add(version(0))
    assert tl.Index.open(tmp_path / "index").count("v0") == DOCUMENTS
