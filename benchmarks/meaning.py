"""Rankings by meaning: MAP on four judged collections and, with --scale, time on the large corpus.

--scale is a folder with corpus.jsonl and queries/. --cache is a folder in which to keep the texts' vectors between
runs: embedding the collections takes about ten core-minutes.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import xxhash
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.encoders import DEFAULT_MODEL, Encoder

COLLECTIONS = ("cranfield", "med", "npl", "scifact")
QUERY_SETS = ("web-or", "long")


class CachedModel:
    """The default model, with its vectors kept in a file under their texts' hashes."""

    def __init__(self, path):
        self.path, self.model, self.known = path, Encoder(), {}
        if path.exists():
            with np.load(path) as saved:
                self.known = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))

    def __call__(self, texts):
        keys = [xxhash.xxh3_64_hexdigest(text.encode()) for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self.known}
        self.known.update(zip(new, self.model(list(new.values())), strict=True))
        return [self.known[key] for key in keys]

    def save(self):
        np.savez(self.path, keys=list(self.known), vectors=list(self.known.values()))


def quality(data, rankings, cache):
    means = {ranking: [] for ranking in rankings}
    for name in COLLECTIONS:
        index = tl.Index.create()
        index.add(read_jsonl(data / name / "corpus.jsonl.gz"))
        queries = {query["id"]: query["text"] for query in read_jsonl(data / name / "queries.jsonl.gz")}
        for ranking in rankings:
            model = CachedModel(Path(cache) / f"{name}.npz") if cache and ranking == "hybrid" else None
            report = evaluate_search(index, queries, data / name / "qrels.txt.gz", ranking=ranking, embed=model)
            means[ranking].append(report.means)
            if model:
                model.save()
    rows = []
    for ranking, own in means.items():
        maps, gains = ([row[measure] for row in own] for measure in ("map", "ndcg"))
        rows.append([ranking, *(f"{value:.3f}" for value in (*maps, np.mean(maps), np.mean(gains)))])
    print_table(["ranking", *COLLECTIONS, "mean MAP", "mean nDCG@10"], rows)


def latencies(index, queries, ranking):
    """Milliseconds a query: the median, the 95th percentile and the worst. Each query is run once."""
    times = []
    for query in queries:
        start = time.perf_counter()
        index.search(query, plain=True, ranking=ranking)
        times.append(1000 * (time.perf_counter() - start))
    return "{:.1f} / {:.1f} / {:.1f}".format(*np.percentile(times, [50, 95, 100]))


def speed(scale, rankings):
    """For ``hybrid`` the documents' vectors are random, which takes a search as long; queries go through the model."""
    sets = [(scale / "queries" / f"{name}.txt").read_text().splitlines()[:150] for name in QUERY_SETS]
    with tempfile.TemporaryDirectory() as folder:
        index, rows = tl.Index.create(folder), []
        index.add(tl.read(scale / "corpus.jsonl"))
        for ranking in rankings:
            before = index.info()["bytes"]
            if ranking == "hybrid":
                index.embed(DEFAULT_MODEL, vectors=np.random.default_rng(0).standard_normal((len(index), 384), "f"))
            first, _ = best_time(lambda index=index, ranking=ranking: index.search("water", ranking=ranking), 1)
            index = tl.Index.open(folder)
            opening, _ = best_time(lambda index=index, ranking=ranking: index.search("water", ranking=ranking), 1)
            size = (index.info()["bytes"] - before) / 1e6
            rows.append([ranking, first, size, 1000 * opening, *(latencies(index, own, ranking) for own in sets)])
    columns = ["first search, s", "stored, MB", "first after opening, ms", *(f"{name}, ms" for name in QUERY_SETS)]
    print_table(["ranking", *columns], rows)


if __name__ == "__main__":
    options = arguments(__doc__, "data", rankings="bm25,rm3,lsi,plsa,blend,hybrid", cache="", scale="")
    if options.scale:
        speed(Path(options.scale), options.rankings.split(","))
    else:
        quality(options.data, options.rankings.split(","), options.cache)
