"""Clustering of documents and of search results, beside scikit-learn.

python benchmarks/clustering.py DATA [--only quality,methods,results] [--seeds 3]
"""

import random
from collections import Counter, defaultdict

import numpy as np
from harness import arguments, best_time, print_table, read_jsonl
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

import textlode as tl
from textlode.api.result_clusters import cluster_results
from textlode.evaluate.clustering import score_clusters


def labelled(data, name):
    docs = [doc for part in ("train", "test") for doc in read_jsonl(data / name / f"{part}.jsonl.gz")]
    return [doc for doc in docs if len(doc["labels"]) == 1]


def nmi(docs, clusters):
    return score_clusters([doc["labels"] for doc in docs], clusters)["nmi"]


def quality(options):
    """Mean NMI over the seeds, with the lowest and highest. k is the number of classes."""
    from resiliparse.extract.html2text import extract_plain_text

    reuters = labelled(options.data, "reuters21578")
    largest = dict(Counter(doc["labels"][0] for doc in reuters).most_common(8))
    pages = [
        {"text": extract_plain_text(page["html"]), "labels": page["labels"]}
        for page in read_jsonl(options.data / "webkb/pages.jsonl.gz")
        if page["labels"][0] in ("student", "faculty", "course", "project")
    ]
    rows = []
    for name, docs, language in [
        ("20 Newsgroups", labelled(options.data, "20newsgroups"), "english"),
        ("WebKB, four classes", pages, "english"),
        ("Reuters, single label", reuters, "english"),
        ("Reuters, eight largest classes", [doc for doc in reuters if doc["labels"][0] in largest], "english"),
        ("10kGNAD sample", labelled(options.data, "10kgnad-sample"), "german"),
    ]:
        k, scores = len({doc["labels"][0] for doc in docs}), defaultdict(list)
        matrix = tl.Vectorizer("sublinear", language=language, stop_words=True, min_df=3).fit_transform(docs)
        for seed in range(options.seeds):
            for method in "auto", "kmeans":
                model = tl.Clusterer(k, method=method, language=language, random_state=seed)
                scores[method].append(nmi(docs, model.fit_predict(docs)))
            scores["peer"].append(nmi(docs, KMeans(k, random_state=seed).fit_predict(matrix)))
        rows.append([name, k, *(f"{np.mean(own):.3f} ({min(own):.3f}–{max(own):.3f})" for own in scores.values())])
    print_table(["NMI", "k", "default", "spherical k-means", "KMeans"], rows)


def methods(options):
    """Every method from text to named clusters."""
    docs, rows = labelled(options.data, "20newsgroups"), []
    for settings in [
        *({"method": method} for method in ("sib", "kmeans", "em", "ward")),
        *({"method": method, "lsi": 100} for method in ("sib", "kmeans", "em")),
        *({"method": method, "canopies": True} for method in ("sib", "kmeans", "em")),
    ]:
        tl.Clusterer(20, **settings).fit(docs[:100])
        seconds, labels = best_time(lambda settings=settings: tl.Clusterer(20, **settings).fit_predict(docs), 1)
        rows.append([", ".join(f"{name}={value}" for name, value in settings.items()), seconds, nmi(docs, labels)])
    print_table(["20 Newsgroups, k = 20", "seconds", "NMI"], rows)


def results(options):
    """All 100 results of a query are grouped; those with one subtopic are scored. "Other" counts as a cluster."""
    queries, scores, stable = defaultdict(list), [], 0
    for result in read_jsonl(options.data / "ambient/results.jsonl.gz"):
        queries[result["query"]].append(result)
    for query, found in queries.items():
        groups, truth = cluster_results(found, query), [result["labels"] for result in found]
        labels = dict(sorted((place, group.label) for group in groups for place in group.positions))
        k = len({own[0] for own in truth if len(own) == 1})
        texts = [f"{result['title']} {result['snippet']}" for result in found]
        matrix = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
        peer = KMeans(k, n_init=10, random_state=0).fit_predict(matrix)
        scores.append([score_clusters(truth, clusters)["ari"] for clusters in (labels.values(), peer)])
        shuffled = cluster_results(random.Random(0).sample(found, len(found)), query)
        before, after = ([(g.label, {hit["id"] for hit in g.hits}) for g in own] for own in (groups, shuffled))
        stable += before == after
        if query in ("Jaguar", "Hornet", "La Plata", "Zebra"):
            print(f"{query}: {'; '.join(f'{group.label} ({len(group.hits)})' for group in groups[:6])}")
    parts = {"all": scores, "odd (settings chosen here)": scores[::2], "even": scores[1::2]}
    print_table(["ARI, queries", "textlode", "KMeans, true k"], [[n, *np.mean(s, axis=0)] for n, s in parts.items()])
    lists = list(queries.values())
    pairs = [first + second for first, second in zip(lists[::2], lists[1::2], strict=True)]
    times = [1000 * best_time(lambda pair=pair: cluster_results(pair))[0] for pair in pairs]
    print(f"200 results: median {np.median(times):.1f} ms, longest {max(times):.1f} ms.")
    print(f"The same after shuffling: {stable} of {len(queries)} queries.")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (quality, methods, results)}
    options = arguments(__doc__, "data", only=",".join(jobs), seeds=3)
    for name in options.only.split(","):
        jobs[name](options)
