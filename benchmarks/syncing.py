"""Bringing an index up to date when little has changed, through the API and as a whole command.

CORPUS is JSON Lines with an id and a text. The table is its first --rows lines, and the folder has a text file for each
of the first --files. Only the public API is used, so another release can be timed by putting it first on PYTHONPATH.

Then ``textlode index --watch`` runs on a folder of the first --watched lines, in which every hundredth file has a
label. Files are saved as editors do it, and timed until another process finds their new word. A count of 0 leaves a
part out. The watcher's processor time is read from /proc, so that part needs Linux.
"""

import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from harness import arguments, best_time, print_table, run_textlode

import textlode as tl


def measure(index, source, change, repeats):
    """The least seconds of a sync through the API and of a command, each after ``change``."""
    calls, commands = [], []
    for _ in range(repeats):
        change()
        calls.append(best_time(lambda: tl.Index.open(index).sync(tl.read(source)), 1)[0])
        change()
        commands.append(run_textlode("index", index, source)[0])
    return min(calls), min(commands)


def indexed_folder(docs, folder):
    for number, doc in enumerate(docs):
        path = folder / str(number // 1000) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(doc["text"], encoding="utf-8")
    index = tl.Index.create(folder.with_suffix(".lode"))
    index.sync(tl.read(folder))
    return index


def unchanged_folder(docs, scratch, repeats):
    index = indexed_folder(docs, scratch / "files")
    yield f"{len(docs):,} files, unchanged", *measure(index.path, scratch / "files", lambda: None, repeats)


def processor_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def watched_folder(index, saves, idle_seconds):
    """The files, the median and the longest wait for a save, and the share of a core that the idle watcher uses."""
    labelled = index.select(None, ["id"])["id"].to_pylist()[::100]
    index.update(labelled, label="kept")
    command, waits = [sys.executable, "-m", "textlode", "index", index.path, "--watch"], []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            watcher.stdout.readline()
            for file in map(Path, labelled[:: -(-len(labelled) // saves)]):
                word, draft = f"saved{time.time_ns()}", file.with_name("draft")
                draft.write_text(f"{file.read_text('utf-8')} {word}", encoding="utf-8")
                draft.replace(file)
                start = time.perf_counter()
                while not (index.refresh() and index.count(word)):
                    time.sleep(0.01)
                waits.append(time.perf_counter() - start)
                watcher.stdout.readline()
            before = processor_seconds(watcher)
            time.sleep(idle_seconds)
            idle = (processor_seconds(watcher) - before) / idle_seconds
        finally:
            watcher.terminate()
    if index.count("label:kept") != len(labelled):
        raise SystemExit("The watcher lost labels.")
    return f"{len(index):,}", statistics.median(waits), max(waits), f"{idle:.2%}"


def growing_table(docs, scratch, repeats):
    table, index = scratch / "table.jsonl", scratch / "table.lode"
    table.write_text("".join(json.dumps(doc) + "\n" for doc in docs), encoding="utf-8")

    def append():
        size = table.stat().st_size
        with table.open("a", encoding="utf-8") as file:
            file.write(json.dumps(docs[0] | {"id": f"new-{size}", "text": f"one more row at {size}"}) + "\n")

    tl.Index.create(index).sync(tl.read(table))
    yield f"{len(docs):,} rows, one appended", *measure(index, table, append, repeats)
    tl.Index.open(index).update([doc["id"] for doc in docs], label=[f"class{n % 7}" for n in range(len(docs))])
    yield "the same, with a label on every row", *measure(index, table, append, repeats)
    after = tl.Index.open(index)
    if len(after) != len(docs) + 4 * repeats or after.count("label:class0") != len(docs[::7]):
        raise SystemExit("The syncs lost rows or labels.")


if __name__ == "__main__":
    logging.disable()
    given = arguments(__doc__, "corpus", files=50_000, rows=343_167, repeats=3, watched=100_000, saves=20, idle=600)
    with given.corpus.open(encoding="utf-8") as lines:
        docs = list(map(json.loads, islice(lines, max(given.files, given.rows, given.watched))))
    with tempfile.TemporaryDirectory() as scratch:
        parts = (unchanged_folder, given.files), (growing_table, given.rows)
        rows = [row for part, size in parts if size for row in part(docs[:size], Path(scratch), given.repeats)]
        print_table(["a second run", "`sync`, s", "`textlode index`, s"], rows)
        if given.watched:
            index = indexed_folder(docs[: given.watched], Path(scratch, "watched"))
            header = ["files watched", "save to search, median s", "longest, s", "idle, share of a core"]
            print()
            print_table(header, [watched_folder(index, given.saves, given.idle)])
