"""A watcher runs in a thread. Tests wait for what it must do, or for a file that they save last to be found."""

import errno
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from itertools import count

import numpy as np
import pytest

import textlode as tl
from textlode.core.errors import InputError
from textlode.ingest import file_events, ledger, settling, watching
from textlode.reading.walk import Subtrees, list_files

STORY = "the keeper climbed the lighthouse stairs each evening to trim the wick and wind the clockwork"
ROWS = ["id,text\n", *(f"{n},row number{n} tells of subject{n} at length\n" for n in range(6))]


class Watching:
    def __init__(self, index, folder, *sources, read=None, **options):
        self.index, self.folder, self.results, self.stop, self.marks = index, folder, [], threading.Event(), count()
        results = index.watch(tl.read(*sources, **read or {}) if sources else None, stop=self.stop, **options)
        self.thread = threading.Thread(target=lambda: [self.results.append(each) for each in results])
        self.thread.start()
        self.until(lambda: self.results)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert self.thread.is_alive() and time.monotonic() < deadline, self.results[-3:]
            time.sleep(0.01)

    def finds(self, query, number=1):
        self.until(lambda: self.index.count(query) == number)

    def catch_up(self):
        (self.folder / "mark.txt").write_text(word := f"mark{next(self.marks)}")
        self.finds(word)

    def labels(self):
        rows = self.index.select("label:*", ["id", "label"]).to_pylist()
        return {row["id"].removeprefix(f"{self.folder}{os.sep}").replace(os.sep, "/"): row["label"] for row in rows}


@pytest.fixture
def docs(write):
    write("docs/other.txt", "rye bread")
    return write("docs/sub/a.txt", STORY).parents[1]


@pytest.fixture
def watch(index, docs, monkeypatch):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(settling, "PATIENCE_SECONDS", 600)
    monkeypatch.setattr(file_events, "_STEP_MS", 10)
    monkeypatch.setattr(watching, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(watching, "_AWAY_SECONDS", 0)
    monkeypatch.setattr(watching, "_IDLE_PAUSES", 1e9)  # so that no scan hides an event that was not understood
    started = []

    def start(*sources, index=index, **options):
        started.append(Watching(index, docs, *sources, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop.set()
        each.thread.join()
    assert not [thread for thread in threading.enumerate() if thread.name == "textlode events"]


def in_place(file, text, pause):
    file.write_text("")
    pause()
    file.write_text(text[:20])
    pause()
    file.write_text(text)


def rename_over(file, text, pause):
    file.with_name("sedX4k2").write_text(text)
    pause()
    file.with_name("sedX4k2").replace(file)


def delete_then_write(file, text, pause):
    file.unlink()
    pause()
    file.write_text(text)


def keep_backup(file, text, pause):
    file.rename(file.with_name("a.txt.bak"))
    pause()
    file.write_text(text)


def with_side_files(file, text, pause):
    for name in ".a.txt.swp", "~$a.txt", ".~lock.a.txt#", "#a.txt#", "a.txt___jb_tmp___":
        file.with_name(name).write_text(text)
    file.rename(file.with_name("a.txt~"))
    pause()
    file.with_name("a.txt___jb_tmp___").rename(file)


def replace_folder(file, text, pause):
    shutil.rmtree(file.parent)
    pause()
    file.parent.mkdir()
    file.write_text(text)


@pytest.mark.parametrize("is_slow", [False, True])
@pytest.mark.parametrize(
    "save", [in_place, rename_over, delete_then_write, keep_backup, with_side_files, replace_folder]
)
def test_each_way_of_saving_keeps_the_label(watch, index, docs, save, is_slow):
    watcher, file = watch(docs), docs / "sub" / "a.txt"
    index.update(str(file), label="kept")
    save(file, f"{STORY} faithfully", watcher.catch_up if is_slow else lambda: None)
    watcher.until(lambda: index.search("faithfully").ids == [str(file)])
    watcher.catch_up()
    assert watcher.labels() == {"sub/a.txt": "kept"} and len(index) == 3 and not len(index.orphans())


def test_a_renamed_folder_keeps_its_labels_and_is_still_watched(watch, index, docs):
    watcher = watch(docs)
    index.update(str(docs / "sub" / "a.txt"), label="kept")
    (docs / "sub").rename(docs / "moved")
    watcher.until(lambda: watcher.labels() == {"moved/a.txt": "kept"})
    (docs / "moved" / "b.txt").write_text("pea soup")
    watcher.finds("soup")
    (docs / "other.txt").unlink()
    watcher.finds("rye", 0)
    assert len(index) == 2


def test_a_half_written_table_loses_no_row_or_label(watch, index, docs, write):
    table = write("tables/t.csv", "".join(ROWS))
    watcher = watch(docs, table)
    index.update(["1", "5"], label=["one", "five"])
    table.write_text("".join(ROWS[:3]))
    watcher.catch_up()
    assert "5" in index
    table.unlink()
    watcher.catch_up()
    table.write_text("".join(ROWS).replace("subject5", "subject5 again"))
    watcher.finds("again")
    assert watcher.labels() == {"1": "one", "5": "five"}


def test_a_labelled_file_that_stays_deleted_goes_in_the_end(watch, index, docs, monkeypatch):
    watcher = watch(docs)
    index.update(str(docs / "sub" / "a.txt"), label="lost")
    (docs / "sub" / "a.txt").unlink()
    watcher.catch_up()
    assert index.count("keeper") == 1
    monkeypatch.setattr(settling, "PATIENCE_SECONDS", 0.1)
    watcher.finds("keeper", 0)
    assert index.orphans()["label"].to_pylist() == ["lost"]


def test_a_label_does_not_pass_to_another_file_that_takes_the_name(watch, index, docs, monkeypatch):
    watcher = watch(docs)
    index.update(str(docs / "sub" / "a.txt"), label="lost")
    (docs / "other.txt").replace(docs / "sub" / "a.txt")
    watcher.catch_up()
    monkeypatch.setattr(settling, "PATIENCE_SECONDS", 0.1)
    watcher.finds("keeper", 0)
    assert watcher.labels() == {} and index.orphans()["label"].to_pylist() == ["lost"]


def test_a_file_that_never_rests_is_not_put_off_for_ever():
    waiting, tried = settling.Settling(), {}
    for now in np.arange(0, 200, 0.1):
        waiting.changed(["log"] if now * 10 % 50 > 1 else ["log", "table"], now)
        for path in waiting.due(now):
            if path == "table" and path not in waiting.held:
                waiting.hold([path], now)
            else:
                tried.setdefault(path, now)
                waiting.done([path], now)
    assert tried == pytest.approx({"log": 10, "table": 120}, abs=1)


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_disk_that_goes_away_costs_nothing(watch, index, docs, write, tmp_path, leaves_mount_point):
    disk = write("disk/x.txt", "walrus").parent
    write("disk/y.txt", "narwhal")
    watcher = watch(docs, disk)
    disk.rename(tmp_path / "away")
    if leaves_mount_point:
        disk.mkdir()
    watcher.until(lambda: watcher.results[-1].problems)
    watcher.catch_up()
    assert str(disk) in watcher.results[-1].problems[0] and index.count("walrus narwhal") == 2
    (tmp_path / "away" / "y.txt").unlink()
    write("away/z.txt", "beluga")
    if leaves_mount_point:
        disk.rmdir()
    (tmp_path / "away").rename(disk)
    watcher.until(lambda: [index.count(word) for word in ("walrus", "narwhal", "beluga")] == [1, 0, 1])
    write("disk/w.txt", "orca")
    watcher.finds("orca")
    watcher.until(lambda: not watcher.results[-1].problems)


def test_a_source_that_is_away_at_the_start_is_awaited(watch, index, docs, write, tmp_path):
    index.sync(tl.read(docs, passages=5))
    docs.rename(tmp_path / "away")
    watcher = watch()
    write("away/new.txt", "one two three four five. six seven eight nine ten.")
    (tmp_path / "away").rename(docs)
    watcher.until(lambda: index.search("nine").ids == [f"{docs / 'new.txt'}#p2"])


def test_patterns_wildcards_and_the_report_of_skipped_files(watch, index, docs, write, tmp_path):
    write("notes/1/a.md", "first")
    watcher = watch(docs, tmp_path / "notes" / "*" / "*.md", read={"exclude": "*.log"})
    for name in "docs/x.log", "docs/.git/x.txt", "notes/1/x.txt":
        write(name, "unwanted")
    write("notes/2/b.md", "second")
    broken = write("docs/broken.zip", b"PK\x03\x04" + bytes(40))
    watcher.finds("second")
    watcher.until(lambda: index.info()["skipped"])
    (tmp_path / "notes" / "1" / "a.md").unlink()
    watcher.finds("first", 0)
    assert index.info()["skipped"][0]["paths"] == [str(broken)] and not index.count("unwanted")
    broken.unlink()
    watcher.until(lambda: not index.info()["skipped"])


def test_a_table_that_clashed_gets_in_once_the_other_has_gone(watch, index, docs):
    (docs / "old.csv").write_text("".join(ROWS))
    watcher = watch(docs)
    (docs / "new.csv").write_text("".join(ROWS) + "9,ninth row\n")
    watcher.until(lambda: watcher.results[-1].problems)
    (docs / "old.csv").unlink()
    watcher.finds("ninth")
    watcher.until(lambda: not watcher.results[-1].problems)


@pytest.mark.parametrize("fault", ["limit", "share", "overflow"])
def test_changes_are_found_without_events(watch, docs, monkeypatch, fault):
    def refuse(*_, ignore_permission_denied, stop_event, **__):
        if not ignore_permission_denied:  # With it, watchfiles says nothing of the limit either.
            raise OSError(errno.ENOSPC, "OS file watch limit reached")
        while not stop_event.is_set():
            time.sleep(0.01)
        return []

    put = file_events.FileEvents.put
    if fault == "limit":
        monkeypatch.setattr(file_events.watchfiles, "watch", refuse)
    else:
        monkeypatch.setattr(file_events.FileEvents, "put", lambda *_: None)
    monkeypatch.setattr(watching, "_LEAST_PAUSE", 0.05)
    watcher = watch(docs, poll=0.1 if fault == "share" else None)
    (docs / "sub" / "b.txt").write_text("unannounced")
    if fault == "overflow":
        burst = {str(docs / f"{n}.gone") for n in range(1000)}
        monkeypatch.setattr(file_events.FileEvents, "put", lambda self, _: put(self, burst))
        (docs / ".noise").touch()
    watcher.finds("unannounced")
    assert any("watch limit" in problem for problem in watcher.results[0].problems) == (fault == "limit")


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are not Unicode")
def test_links_and_odd_names_do_not_end_the_events(watch, docs):
    for name in "link", "zlink":
        (docs / name).symlink_to(docs / "sub")
    watcher = watch(docs)
    (docs / "sub" / "b.txt").write_text("linked")
    watcher.finds("linked")
    (docs / os.fsdecode(b"caf\xe9.txt")).write_text("latin")
    watcher.finds("latin")
    (docs / os.fsdecode(b"caf\xe9.txt")).unlink()
    watcher.finds("latin", 0)
    watcher.catch_up()


def test_its_own_index_and_other_writers_do_not_disturb_it(watch, docs):
    index = tl.Index.create(docs / "inner.lode")
    watcher, other = watch(docs, index=index), tl.Index.open(docs / "inner.lode")
    with other.writing():
        (docs / "b.txt").write_text("patience")
        time.sleep(2.3)  # longer than a writer waits for the lock
    other.add([{"id": "own", "text": "added by hand"}])
    watcher.finds("patience")
    watcher.catch_up()
    assert "own" in index and index.info()["commits"] == 4 and not any(each.problems for each in watcher.results)


def test_vectors_are_kept_current(watch, index, docs):
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return np.array([[1.0, "soup" in text] for text in texts])

    index.sync(tl.read(docs))
    index.embed(embed)
    watcher = watch()
    embedded.clear()
    (docs / "other.txt").rename(docs / "bread.txt")
    (docs / "b.txt").write_text("pea soup")
    watcher.until(lambda: sum(result.read for result in watcher.results) == 2)
    assert [text for text in embedded if "soup" not in text] == []
    hits = tl.Index.open(index.path).search("", ranking="embedding", vector=[0, 1])
    assert hits.ids[0] == str(docs / "b.txt")


def test_random_changes_end_as_a_fresh_index_would(watch, index, docs):
    choose, watcher = random.Random(5), watch(docs)
    for step in range(150):
        one, other = (docs.joinpath(*choose.choices("pqr", k=choose.randint(1, 2))) for _ in range(2))
        file, action = one / f"{choose.randrange(3)}.{choose.choice(['txt', 'html'])}", choose.random()
        if action < 0.7:
            one.mkdir(parents=True, exist_ok=True)
            file.write_text(f"<nav><a href=/>Home</a></nav><p>Menu line</p><p>Page about thing{step}.</p>")
        elif action < 0.8:
            file.unlink(missing_ok=True)
        elif action < 0.85:
            shutil.rmtree(one, ignore_errors=True)
        elif one.is_dir() and other.parent.is_dir() and not other.exists() and not other.is_relative_to(one):
            one.rename(other)
        if step % 30 == 0:
            watcher.catch_up()
    fresh = tl.Index.create()
    fresh.sync(tl.read(docs))
    watcher.until(lambda: set(index.select(None, ["id"])["id"]) == set(fresh.select(None, ["id"])["id"]))
    watcher.catch_up()
    assert index.sync().read == 0


def test_a_listing_of_some_subtrees_is_that_part_of_the_whole(write, tmp_path):
    names = ["a/1.txt", "a/b/2.txt", "a/.git/3.txt", "ab/4.txt", "m/cur/5", "m/new/6", "m/tmp/7", "x.log", "y.txt"]
    paths = [str(write(f"t/{name}", "x")) for name in names] + [str(tmp_path / "t" / name) for name in ("a", "m", "")]
    whole, choose = list_files([str(tmp_path / "t")], exclude=["*.log"]).files, random.Random(0)
    for _ in range(30):
        some = choose.sample(paths, 2)
        wanted = [file for file in whole if any(f"{file.path}{os.sep}".startswith(path + os.sep) for path in some)]
        assert list_files([str(tmp_path / "t")], exclude=["*.log"], within=Subtrees(some)).files == wanted


def test_a_small_change_leaves_the_record_of_other_files_alone(index, write):
    files = [write(f"many/{n}.txt", f"text {n}") for n in range(40)]
    index.sync(tl.read(files[0].parent))
    before = index.snapshot.manifest.attachments[ledger.ATTACHMENT]
    for step, file in enumerate(files[:5]):
        file.write_text("rewritten") if step % 2 else file.unlink()
        result = index.sync()
        assert result.read + result.gone == 1
        assert (index.snapshot.manifest.attachments[ledger.ATTACHMENT] == before) == (step < 2)
    assert set(ledger.Ledger(index.snapshot).entries) == {str(file) for file in files if file.exists()}


def test_bad_arguments(index, docs, cli):
    with pytest.raises(InputError, match="poll must be"):
        index.watch(tl.read(docs), poll=0)
    with pytest.raises(InputError, match="no files to watch"):
        next(index.watch())
    assert "cannot be watched" in cli("index", index.path, "-", "--watch").err
    assert "goes with --watch" in cli("index", index.path, docs, "--poll", 5).err


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_command_reports_each_change_and_stops_cleanly(docs, tmp_path):
    command = [sys.executable, "-m", "textlode", "index", tmp_path / "c.lode", docs, "--watch", "--json"]
    with (
        (docs / "log.txt").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            assert json.loads(process.stdout.readline())["documents"] == 3
            (docs / "b.txt").write_text("pea soup")
            change = json.loads(process.stdout.readline())
            assert (change["read"], change["documents"]) == (1, 4)  # Its own log is not read again.
        finally:
            process.terminate()
        assert process.wait() == 0
    assert "Traceback" not in (docs / "log.txt").read_text() and tl.Index.open(tmp_path / "c.lode").count("soup") == 1
