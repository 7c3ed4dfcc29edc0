"""The same work on one machine and through a Ray cluster on that machine's cores.

Each side runs in a process of its own. Start-up, of Ray and of the kernels, is timed apart by indexing a few documents.
"""

import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from harness import arguments, best_time, print_table

import textlode as tl


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def index(corpus, folder, ray):
    start = time.perf_counter()
    with corpus.open(encoding="utf-8") as lines:
        (folder / "few.jsonl").write_text("".join(islice(lines, 2000)), "utf-8")
    few = tl.Index.create(folder / "few.lode", ray=ray)
    few.sync(tl.read(folder / "few.jsonl"))
    started, built = time.perf_counter() - start, tl.Index.create(folder / "index.lode", ray=ray)
    seconds, _ = best_time(lambda: built.sync(tl.read(corpus)), 1)
    info = built.info()
    return [len(built), started, seconds, peak_megabytes(), info["segments"], info["bytes"] >> 20]


def search(path, queries, ray):
    """Milliseconds for each query: asked for the first time, asked again, and with its snippets."""
    opened = tl.Index.open(path, ray=ray)
    for query in queries[::2]:  # These warm the process. The others are timed.
        snippets(opened.search(query))
    works = [lambda query: opened.search(query).ids] * 2 + [lambda query: snippets(opened.search(query))]
    times = [[1000 * best_time(partial(work, query), 1)[0] for query in queries[1::2]] for work in works]
    if ray:
        print(f"\nThe shards' own memory: {sum(opened.cluster.get(memory_of(opened.searcher.shards._actors)))} MB\n")
    return times


def memory_of(actors):
    """Without the mapped files, which the system drops as it needs. Linux only."""

    def megabytes(_):
        return int(Path("/proc/self/status").read_text().partition("RssAnon:")[2].split()[0]) >> 10

    return [actor.__ray_call__.remote(megabytes) for actor in actors]


def snippets(hits):
    return [hit.snippet for hit in hits]


def mine(path, ray):
    from textlode.api.corpus_statistics import corpus_statistics

    opened = tl.Index.open(path, ray=ray)
    docs = opened.shards()
    labels, bayes = docs["source"], tl.Classifier("naive-bayes")
    works = {
        "stats": lambda: corpus_statistics(docs).summary(),
        "Naive Bayes": lambda: bayes.fit(docs, labels),
        "predict": lambda: bayes.predict(docs),
        "extract": lambda: tl.extract_table("email,date", docs),
        "k-means, 20 clusters": lambda: tl.Clusterer(20, method="kmeans").fit(docs),
    }
    return {name: best_time(work, 1)[0] for name, work in works.items()}


def apart(function, *given):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *given).result()


def main():
    options = arguments(__doc__, "corpus", "queries", parts="index,search")
    parts, sides = options.parts.split(","), {"one machine": None, "Ray": "local"}
    with tempfile.TemporaryDirectory() as scratch:
        rows = []
        for side, ray in sides.items():
            (folder := Path(scratch, side)).mkdir()
            rows.append([side, *apart(index, options.corpus, folder, ray)])
        print_table(["", "documents", "start-up, s", "indexing, s", "this process's peak, MB", "segments", "MB"], rows)
        path = folder / "index.lode"
        if "search" in parts:
            names = sorted(options.queries.glob("*.txt"))
            queries = [line for name in names for line in name.read_text("utf-8").splitlines()[:200]]
            times = [apart(search, path, queries, ray) for ray in sides.values()]
            rows = []
            for kind, local, sharded in zip(["first time", "again", "again, with snippets"], *times, strict=True):
                added = statistics.quantiles([one - other for one, other in zip(sharded, local, strict=True)], n=100)
                rows.append([kind, *map(statistics.median, (local, sharded)), added[49], added[94], added[98]])
            print_table(["ms a query", "one machine", "Ray", "added: median", "95th percentile", "99th"], rows)
        if "mine" in parts:
            local, spread = (apart(mine, path, ray) for ray in sides.values())
            print_table(["seconds", *sides], [[name, local[name], spread[name]] for name in local])


if __name__ == "__main__":
    main()
