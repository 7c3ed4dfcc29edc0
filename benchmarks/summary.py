"""Measure the summary of docs/benchmarks.md, by the rule in contest.py. chart.py then publishes the figures.

Each row runs in a process of its own, and replaces its earlier figures in the output file. The rows call only
textlode's public API, so --alone can time another release that is first on PYTHONPATH.
"""

import argparse
import json
import logging
import multiprocessing
import sys
import tempfile
import time
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from contest import climb
from harness import SUMMARY_ROWS
from joblib.externals.loky import get_reusable_executor


def shown(trial):
    print(f"  {trial.seconds:9.4g} s {trial.quality:10.5g}  {trial.setting}", flush=True)
    return trial


def measure(row, options):
    """A dict for each of a row's contests."""
    logging.disable()
    warnings.simplefilter("ignore")  # the peers warn when a low rung stops them early
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        for contest in getattr(import_module(SUMMARY_ROWS[row]), row)(options, Path(scratch)):
            line = {"job": contest.job, "peer": contest.peer, "measure": contest.measure}
            line["ours"] = contest.ours._asdict()
            print(contest.job)
            shown(contest.ours)
            if not options.alone:
                ladders = (map(shown, ladder) for ladder in contest.ladders)
                chosen, tried = climb(ladders, contest.ours.quality, contest.sign)
                line |= {"theirs": chosen._asdict(), "tried": [trial._asdict() for trial in tried]}
                print(f"  {chosen.seconds / contest.ours.seconds:.2f} times as fast as {chosen.setting}")
            lines.append(line)
    get_reusable_executor().shutdown()  # or this process would wait minutes for the peers' idle workers
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of public data sets")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="the folder of the large corpus")
    parser.add_argument("--rows", nargs="+", choices=SUMMARY_ROWS, default=list(SUMMARY_ROWS))
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("summary.json"))
    parser.add_argument("--lucene", metavar="CLASSPATH", help="Lucene's jars, to be run by the java on PATH")
    parser.add_argument("--alone", action="store_true", help="time textlode, and no peer")
    parser.add_argument("--small", action="store_true", help="check on a sample that everything runs")
    options = parser.parse_args()
    if (options.alone or options.small) and options.out == parser.get_default("out"):
        parser.error("--alone and --small need --out, so that they do not replace the published figures")
    figures = json.loads(options.out.read_text(encoding="utf-8")) if options.out.exists() else {}
    failed = []
    for row in options.rows:
        start = time.perf_counter()
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                lines = pool.submit(measure, row, options).result()
        except Exception:
            traceback.print_exc()
            failed.append(row)
            continue
        figures[row] = {"publishable": not (options.alone or options.small), "contests": lines}
        options.out.write_text(json.dumps(figures, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        print(f"({row} took {time.perf_counter() - start:.0f} s)", flush=True)
    if failed:
        sys.exit(f"Failed: --rows {' '.join(failed)}")


if __name__ == "__main__":
    main()
