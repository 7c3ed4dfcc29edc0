"""What the benchmarks share: arguments, timing, the table that they print, and the page of their figures."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
SUMMARY_ROWS = {  # each row of the page's summary, in order, and the module that has a function of its name
    **dict.fromkeys(["index", "top10", "soup", "pages", "pdf", "office", "tiny"], "summary_search"),
    **dict.fromkeys(
        ["vectors", "svm", "classifier", "lsi", "lda", "plsa", "cluster", "kmeans", "crf"], "summary_mining"
    ),
}


def arguments(description, *folders, **options):
    """Parse the named folders, then ``--options`` whose types and defaults are those of the values given."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for folder in folders:
        parser.add_argument(folder, type=Path)
    for name, default in options.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def read_jsonl(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def best_time(work, repeats=3):
    """The least wall time of some runs, in seconds, and the last run's result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def run_textlode(*words, **environment):
    """A whole command's seconds, its peak memory in bytes, and the number of lines that it printed."""
    command, start = [sys.executable, "-m", "textlode", *map(str, words)], time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        lines = sum(1 for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), lines


def print_table(header, rows):
    """A Markdown table, ready for the docs. Floats keep three significant digits."""

    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
