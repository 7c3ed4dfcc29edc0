"""Learning from links on WebKB. Each university is left out in turn, and no label of any of its pages is used.

--only chooses among: four, seven, rules, co-training, clusters, time, growth.
"""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
from harness import arguments, best_time, print_table
from sklearn.metrics import normalized_mutual_info_score, precision_recall_fscore_support

import textlode as tl
from textlode.documents.batches import to_table

SITES = ["cornell", "texas", "washington", "wisconsin"]
FOUR = ["course", "faculty", "project", "student"]
SEVEN = ["course", "student", "faculty", "staff", "project", "department", "other"]
METHODS = ["auto", "collective", "markov-network", "phits", "foil", "foil-bayes"]


def spread(values):
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values):.1f}"


def by_site(pages, classes, sites, method, known, seed=0):
    """For each site, the model, the site's classes, and the predictions for all of its pages."""
    labels = np.where(np.isin(classes, known), classes, None)
    for site in SITES:
        train, test = np.flatnonzero(sites != site), np.flatnonzero(sites == site)
        model = tl.Classifier(method, random_state=seed).fit(pages.take(train), labels[train])
        yield model, classes[test], model.predict(pages.take(test))


def four(data, options):
    rows = []
    for method in options.methods.split(","):
        scores = [
            [np.mean((truth == found)[np.isin(truth, FOUR)]) for _, truth, found in by_site(*data, method, FOUR, seed)]
            for seed in range(options.draws)
        ]
        rows.append([method, *(f"{100 * score:.1f}" for score in np.mean(scores, 0)), spread(np.mean(scores, 1))])
    print_table(["method", *SITES, "mean"], rows)


def seven(data, options):
    rows = []
    for method in "naive-bayes", "auto", "collective":
        truth, found = map(np.concatenate, list(zip(*by_site(*data, method, SEVEN), strict=True))[1:])
        scores = zip(*precision_recall_fscore_support(truth, found, labels=SEVEN, zero_division=0)[:2], strict=True)
        rows.append([method, *(f"{100 * p:.0f} / {100 * r:.0f}" for p, r in scores), 100 * np.mean(truth == found)])
    print_table(["precision / recall", *SEVEN, "accuracy"], rows)


def rules(data, options):
    rows = []
    for method in "foil", "foil-bayes":
        for known in FOUR, SEVEN:
            models, *answers = zip(*by_site(*data, method, known), strict=True)
            truth, found = map(np.concatenate, answers)
            kept, names = np.isin(truth, known), ["student", "faculty"]
            scores = zip(*precision_recall_fscore_support(truth[kept], found[kept], labels=names)[:2], strict=True)
            rows.append([method, len(known), *(f"{100 * p:.0f} / {100 * r:.0f}" for p, r in scores)])
        for name in names:
            print(*[rule for rule in models[-1].rules_ if rule["rule"].startswith(name)][:3], sep="\n")
    print_table(["precision / recall", "classes", *names], rows)


def co_training(data, options):
    """Blum and Mitchell's task: the course pages among the universities' home pages, from 3 + 9 labels."""
    pages, classes, sites = data
    homes = np.flatnonzero(np.isin(sites, SITES) & (classes != "other"))
    is_course, errors = classes == "course", {}
    for seed in range(options.draws):
        test, rest = np.split(np.random.default_rng(seed).permutation(homes), [len(homes) // 4])
        known = np.append(rest[is_course[rest]][:3], rest[~is_course[rest]][:9])
        # Every other page lends its links, but has no text to learn from.
        records = pages.select(["url", "links", "title", "text"]).to_pylist()
        for row in np.setdiff1d(np.arange(len(pages)), rest):
            records[row] = {"links": records[row]["links"]}
        labels = np.where(np.isin(np.arange(len(pages)), known), is_course, None)
        for name, method in ("naive-bayes", "naive-bayes"), ("auto, labels alone", "auto"), ("co-training",) * 2:
            docs, given = (records, labels) if method == "co-training" else (pages.take(known), is_course[known])
            found = tl.Classifier(method).fit(docs, given).predict(pages.take(test))
            errors.setdefault(name, []).append(np.mean(found != is_course[test]))
    print_table(["method", "error, %"], [[name, spread(values)] for name, values in errors.items()])


def clusters(data, options):
    pages, classes, sites = data
    rows, judged = [], np.isin(classes, FOUR)
    for method in "plsa", "phits":
        models = [tl.TopicModel(8, method=method, random_state=seed).fit(pages) for seed in range(options.draws)]
        scores = [
            [normalized_mutual_info_score(truth[judged], model.labels_[judged]) for model in models]
            for truth in (classes, sites)
        ]
        rows.append([method, *map(spread, scores)])
    print_table(["8 topics, NMI × 100", "with the classes", "with the sites"], rows)


def time(data, options):
    pages, classes, _ = data
    rows = []
    for method in options.methods.split(","):
        labels = (
            np.where(np.arange(len(pages)) % 20, None, classes)
            if method in ("em", "tsvm", "lsi", "co-training")
            else classes
        )
        rows.append([method, best_time(partial(tl.Classifier(method).fit, pages, labels), 1)[0]])
    print_table(["method", "seconds"], rows)


def growth(data, options):
    """The pages keep only their titles, so that the links are most of the work."""
    pages, classes, _ = data
    some, random, rows = pages.select(["title"])[:2000], np.random.default_rng(0), []
    for count in 10, 40, 160:
        links = random.integers(len(some), size=(len(some), count)).astype(str).tolist()
        linked = some.append_column("id", pa.array(map(str, range(len(some))))).append_column("links", pa.array(links))
        fits = [partial(tl.Classifier(method).fit, linked, classes[: len(some)]) for method in METHODS[1:5]]
        rows.append([f"{count * len(some):,}", *(best_time(fit, 1)[0] for fit in fits)])
    print_table(["random links among 2,000 pages", *METHODS[1:5]], rows)


if __name__ == "__main__":
    parts = {
        part.__name__.replace("_", "-"): part for part in (four, seven, rules, co_training, clusters, time, growth)
    }
    options = arguments(__doc__, "data", only=",".join(parts), methods=",".join(METHODS), draws=5)
    logging.disable(logging.WARNING)
    table = to_table(tl.read(options.data / "webkb" / "pages.jsonl.gz"))
    labels = np.array([labels[0] for labels in table["labels"].to_pylist()])
    data = table.drop_columns(["html", "headers", "labels", "site"]), labels, np.array(table["site"].to_pylist())
    for name in options.only.split(","):
        parts[name](data, options)
