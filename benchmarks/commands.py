"""Whole command-line processes: python benchmarks/commands.py CORPUS [--cold 1]

Gives wall time and peak memory. With --cold, the small index is made and searched with no kernel compiled yet.
"""

import tempfile
from itertools import islice
from pathlib import Path

from harness import arguments, print_table, run_textlode


def run(*words, **environment):
    seconds, memory, _ = run_textlode(*words, **environment)
    return seconds, memory / 2**20


if __name__ == "__main__":
    given, rows = arguments(__doc__, "corpus", cold=0), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with given.corpus.open("rb") as lines:
            (folder / "small.jsonl").write_bytes(b"".join(islice(lines, 100)))
        cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")} if given.cold else {}
        rows.append(["index, 100 documents", *run("index", folder / "small", folder / "small.jsonl", **cache)])
        rows.append(["search, 100 documents", *run("search", folder / "small", "the", **cache)])
        rows.append(["index", *run("index", folder / "large", given.corpus)])
        rows.append(["search", *min(run("search", folder / "large", "oil price") for _ in range(3))])
        rows.append(["--help", *min(run("--help") for _ in range(3))])
    print_table(["command", "seconds", "peak MB"], rows)
