"""Rankings by meaning: MAP on four judged collections, or what one of these options asks for.

--rerank N: nDCG@10 with and without reranking, on up to N queries of each collection, and MRR@10 on English XQuAD.
--languages de,ru,zh: MRR@10 of XQuAD's questions in those languages, over its English paragraphs.
--scale FOLDER (with corpus.jsonl and queries/): times, and how much of the exact top ten the first pass finds.
--documents N takes a random sample of that corpus; embedding all of it takes some twenty core-minutes.
--cache is a folder in which to keep vectors between runs.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import xxhash
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.encoders import Encoder
from textlode.index.vector_store import vector_index
from textlode.reading.list_files import read_judgements
from textlode.search.rankings.meaning.models import MULTILINGUAL_MODEL

COLLECTIONS = ("cranfield", "med", "npl", "scifact")
QUERY_SETS = ("web-or", "long")
EMBEDDED = ("hybrid", "embedding")
FILTERS = (None, "source:wn", "water OR plant", "church")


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


def collection(folder, cache, embedded=True):
    """An index, its queries by id, and its judgements."""
    index = tl.Index.create()
    index.add(read_jsonl(folder / "corpus.jsonl.gz"))
    if embedded:
        index.embed(model := CachedModel(Path(cache) / f"{folder.name}.npz") if cache else None)
        if model:
            model.save()
    return index, questions(folder), read_judgements(folder / "qrels.txt.gz")


def questions(folder):
    return {query["id"]: query["text"] for query in read_jsonl(folder / "queries.jsonl.gz")}


def sampled(judged, most):
    ids = list(judged)
    return {ids[place]: judged[ids[place]] for place in np.random.default_rng(0).permutation(len(ids))[:most]}


def reranking(data, most, cache):
    rows = {(ranking, rerank): [] for ranking in ("bm25", "hybrid") for rerank in (False, True)}
    for name in (*COLLECTIONS, "xquad/en"):
        index, queries, judged = collection(data / name, cache)
        judged = sampled(judged, most)
        queries = {id: queries[id] for id in judged}
        for (ranking, rerank), row in rows.items():
            means = evaluate_search(index, queries, judged, depth=10, ranking=ranking, rerank=rerank).means
            row.append(means["ndcg" if name in COLLECTIONS else "mrr"])
    print_table(
        ["ranking", "rerank", *COLLECTIONS, "mean nDCG@10", "XQuAD MRR@10"],
        [[*key, *(f"{value:.3f}" for value in (*row[:-1], np.mean(row[:-1]), row[-1]))] for key, row in rows.items()],
    )


def across_languages(data, languages):
    index, _, judged = collection(data / "xquad/en", "", embedded=False)
    index.embed(MULTILINGUAL_MODEL)
    rows = []
    for ranking in ("bm25", *EMBEDDED):
        asked = (questions(data / "xquad" / language) for language in languages)
        reports = (evaluate_search(index, queries, judged, depth=10, ranking=ranking) for queries in asked)
        rows.append([ranking, *(f"{report.means['mrr']:.3f}" for report in reports)])
    print_table(["ranking", *languages], rows)


def quality(data, rankings, cache):
    means = {ranking: [] for ranking in rankings}
    for name in COLLECTIONS:
        index, queries, judged = collection(data / name, cache, bool(set(EMBEDDED).intersection(rankings)))
        for ranking in rankings:
            means[ranking].append(evaluate_search(index, queries, judged, ranking=ranking).means)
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


def recall(index, queries, ranking, where):
    """The share of a full scan's best ten that a search finds. A hit that ties with the tenth counts."""
    found = [index.search(query, plain=True, ranking=ranking, where=where) for query in queries]
    with patch.object(vector_index, "FEWEST_SKETCHED", sys.maxsize):
        exact = [index.search(query, plain=True, ranking=ranking, where=where) for query in queries]
    kept = sum(
        hit.id in best.ids or hit.score == best.scores[-1]
        for own, best in zip(found, exact, strict=True)
        for hit in own
    )
    return f"{kept / sum(map(len, exact)):.1%}"


def large_index(scale, documents, folder):
    if folder.exists():
        return tl.Index.open(folder)
    index = tl.Index.create(folder)
    if documents:
        lines = (scale / "corpus.jsonl").read_bytes().splitlines()
        index.add([json.loads(lines[line]) for line in np.random.default_rng(0).permutation(len(lines))[:documents]])
    else:
        index.add(tl.read(scale / "corpus.jsonl"))
    return index


def speed(scale, rankings, documents, cache):
    sets = [(scale / "queries" / f"{name}.txt").read_text().splitlines()[:150] for name in QUERY_SETS]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(cache or temporary) / f"large-{documents}.lode"
        index, rows = large_index(scale, documents, folder), []
        for ranking in rankings:
            first, _ = best_time(lambda index=index, ranking=ranking: index.search("water", ranking=ranking), 1)
            index = tl.Index.open(folder)
            opening, _ = best_time(lambda index=index, ranking=ranking: index.search("water", ranking=ranking), 1)
            rows.append([ranking, first, 1000 * opening, *(latencies(index, own, ranking) for own in sets)])
        columns = ["first search, s", "first after opening, ms", *(f"{name}, ms" for name in QUERY_SETS)]
        print_table(["ranking", *columns], rows)
        queries, names = [query for own in sets for query in own], [own for own in rankings if own in EMBEDDED]
        rows = [
            [where or "none", index.count("*", where=where), *(recall(index, queries, own, where) for own in names)]
            for where in FILTERS
        ]
        print_table(["filter", "documents", *names], rows)


if __name__ == "__main__":
    usual = "bm25,rm3,lsi,plsa,blend,hybrid,embedding"
    options = arguments(__doc__, "data", rankings=usual, cache="", rerank=0, languages="", scale="", documents=0)
    if options.scale:
        speed(Path(options.scale), options.rankings.split(","), options.documents, options.cache)
    elif options.rerank:
        reranking(options.data, options.rerank, options.cache)
    elif options.languages:
        across_languages(options.data, options.languages.split(","))
    else:
        quality(options.data, options.rankings.split(","), options.cache)
