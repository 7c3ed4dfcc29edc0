"""Reading and changing an index through the command line and over loopback.

    python benchmarks/operations.py CORPUS QUERIES

CORPUS is JSON Lines with an id, a text and a source. Each operation runs on its first 100 documents and on all.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from commands import run
from harness import arguments, best_time, print_table, read_jsonl
from workbench import ask

START_PAUSE = 3  # seconds in which a new server loads its kernels


def commands(index, id):
    """Seconds for whole processes."""
    (file := index.with_suffix(".txt")).write_text("One more document.")
    return {
        name: run(command, index, *words)[0]
        for name, (command, *words) in {
            "search": ["search", "oil price"],
            "search, all forms": ["search", '"oil price" text:gas wat* ryce~'],
            "search --facet": ["search", "water", "--facet", "source"],
            "similar": ["similar", id],
            "select to CSV": ["select", "--where", "water", "-o", index.with_suffix(".csv")],
            "update": ["update", id, "--set", "seen=1"],
            "index one file": ["index", file],
            "delete": ["delete", id],
        }.items()
    }


def routes(index, ids, queries):
    """Median milliseconds."""

    def get(route, **parameters):
        return "GET", f"{route}?{urlencode(parameters)}"

    asked = {
        "search": [get("search", q=query) for query in queries],
        "search, a phrase and a prefix": [get("search", q=f'"{query}" {query[:4]}*') for query in queries],
        "search, sorted": [get("search", q=query, sort="source") for query in queries],
        "overview": [get("overview", q=query) for query in queries],
        "document": [get("document", id=id, q="the") for id in ids],
        "similar": [get("similar", id=id) for id in ids],
        "add one": [("POST", "documents", {"documents": [{"text": query}]}) for query in queries],
        "delete one": [("POST", "documents/delete", {"ids": [id]}) for id in ids],
    }
    command = [sys.executable, "-m", "textlode", "serve", index, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            connection = HTTPConnection("127.0.0.1", int(server.stdout.readline().rsplit(":", 1)[1].strip("/\n")))
            ask(connection, *get("overview", q="start"))
            time.sleep(START_PAUSE)
            return {
                name: 1000 * median(best_time(partial(ask, connection, *own), 1)[0] for own in requests)
                for name, requests in asked.items()
            }
        finally:
            server.terminate()


def main():
    given = arguments(__doc__, "corpus", "queries")
    queries = (given.queries / "web-or.txt").read_text().splitlines()[:40]
    with tempfile.TemporaryDirectory() as scratch, given.corpus.open("rb") as lines:
        (small := Path(scratch, "small.jsonl")).write_bytes(b"".join(islice(lines, 100)))
        ids, indexes = [doc["id"] for doc in read_jsonl(small)], [Path(scratch, "few"), Path(scratch, "all")]
        for index, source in zip(indexes, (small, given.corpus), strict=True):
            run("index", index, source)
        for title, measure in (
            ("HTTP, ms", partial(routes, ids=ids[1:41], queries=queries)),
            ("command, s", partial(commands, id=ids[0])),
        ):
            few, many = map(measure, indexes)
            print_table([title, "100 documents", "all"], [[name, few[name], many[name]] for name in few])


if __name__ == "__main__":
    main()
