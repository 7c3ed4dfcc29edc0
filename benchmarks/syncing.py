"""Bringing an index up to date when little has changed, through the API and as a whole command.

CORPUS is JSON Lines with an id and a text. The table is its first --rows lines, and the folder has a text file for each
of the first --files. Only the public API is used, so another release can be timed by putting it first on PYTHONPATH.
"""

import json
import logging
import tempfile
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


def unchanged_folder(docs, scratch, repeats):
    folder, index = scratch / "files", scratch / "files.lode"
    for number, doc in enumerate(docs):
        path = folder / str(number // 1000) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(doc["text"], encoding="utf-8")
    tl.Index.create(index).sync(tl.read(folder))
    yield f"{len(docs):,} files, unchanged", *measure(index, folder, lambda: None, repeats)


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
    given = arguments(__doc__, "corpus", files=50_000, rows=343_167, repeats=3)
    with given.corpus.open(encoding="utf-8") as lines:
        docs = list(map(json.loads, islice(lines, max(given.files, given.rows))))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            *unchanged_folder(docs[: given.files], Path(scratch), given.repeats),
            *growing_table(docs[: given.rows], Path(scratch), given.repeats),
        ]
    print_table(["a second run", "`sync`, s", "`textlode index`, s"], rows)
