"""Learning from a few labels and unlabelled text. Figures are means over draws of the labels, ± their deviation.

--only chooses among: newsgroups, curve, harm, sureness, transductive, suggest, time.
"""

import logging
from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl
from textlode.api.suggesting import suggest
from textlode.classify import ExpectationMaximization, LinearSVM, NaiveBayes, TransductiveSVM
from textlode.documents.batches import to_table

FOUR = ["course", "faculty", "project", "student"]


def spread(values):
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values):.1f}"


def documents(records):
    return pa.table({name: [record.get(name) or "" for record in records] for name in ("title", "text")})


@cache
def load(data, name):
    """Training documents, their lists of labels, and the same for the test part."""
    if name.startswith("webkb"):
        pages = webkb(data)
        classes = np.array([labels[0] for labels in pages["labels"].to_pylist()])
        rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(classes, FOUR) | (name == "webkb-7")))
        parts = [pages.take(part).select(["title", "text", "labels"]).to_pylist() for part in np.split(rows, [-1400])]
    else:
        parts = [read_jsonl(data / name.partition("-top")[0] / f"{part}.jsonl.gz") for part in ("train", "test")]
    if "-top" in name:
        top = {label for label, _ in Counter(label for row in parts[0] for label in row["labels"]).most_common(10)}
        parts = [[row | {"labels": sorted(top.intersection(row["labels"]))} for row in part] for part in parts]
        if name.endswith("single"):
            parts = [[row for row in part if len(row["labels"]) == 1] for part in parts]
    return [item for part in parts for item in (documents(part), [row["labels"] for row in part])]


@cache
def webkb(data):
    return to_table(tl.read(data / "webkb" / "pages.jsonl.gz"))


def draw(labels, each, seed, equal=True):
    """The rows of so many labels a class: equally many of each, or at random."""
    order, classes = np.random.default_rng(seed).permutation(len(labels)), sorted({c for own in labels for c in own})
    if equal:
        return np.unique([row for name in classes for row in [row for row in order if name in labels[row]][:each]])
    return order[: each * len(classes)]


def fit(docs, labels, rows, method="auto", unlabeled=True):
    rest = docs.take(np.delete(np.arange(len(docs)), rows)) if unlabeled else None
    return tl.Classifier(method).fit(docs.take(rows), [labels[row] for row in rows], rest)


def newsgroups(options):
    docs, labels, test, truth = load(options.data, "20newsgroups")
    rows, draws = [], [draw(labels, 15, seed) for seed in range(options.draws)]
    for name in "labels alone", *options.methods.split(","):
        settings = ("auto", False) if name == "labels alone" else (name, True)
        rows.append([name, spread([fit(docs, labels, known, *settings).score(test, truth) for known in draws])])
    print_table(["15 labels a class", "accuracy"], rows)


def curve(options):
    docs, labels, test, truth = load(options.data, "20newsgroups")
    words, rows = tl.Vectorizer("count", stop_words=True, min_df=2), []
    X, X_test, y, y_test = words.fit_transform(docs), words.transform(test), np.ravel(labels), np.ravel(truth)
    for each in 1, 2, 5, 15, 50, 250:
        scores = []
        for known in (draw(labels, each, seed) for seed in range(options.draws)):
            plain = ExpectationMaximization(scale=1, alpha=0.1, label_weight=1, annealing=1, proportions=None)
            models = (
                NaiveBayes(alpha=0.1).fit(X[known], y[known]),
                plain.fit(X[known], y[known], X[np.delete(np.arange(len(y)), known)]),
            )
            scores.append([model.score(X_test, y_test) for model in models])
            scores[-1] += [fit(docs, labels, known, "auto", both).score(test, truth) for both in (False, True)]
        rows.append([20 * each, *map(spread, np.transpose(scores))])
    print_table(["labels", "Naive Bayes", "plain EM", "default, labels alone", "default"], rows)


def harm(options):
    from sklearn.metrics import f1_score

    def quality(model, test, truth):
        """Accuracy, or with several labels, micro-F1."""
        if not model.multilabel_ and all(len(own) == 1 for own in truth):
            return model.score(test, truth)
        names = sorted({name for own in truth for name in own})
        pair = ([[name in own for name in names] for own in each] for each in (truth, model.predict(test)))
        return f1_score(*pair, average="micro")

    rows = []
    for name in options.sets.split(","):
        docs, labels, test, truth = load(options.data, name)
        for equal, each in ((equal, each) for equal in (False, True) for each in map(int, options.labels.split(","))):
            draws = [draw(labels, each, seed, equal) for seed in range(options.draws)]
            draws = [known for known in draws if len({tuple(labels[row]) for row in known}) > 1]
            alone, both = (
                np.array([quality(fit(docs, labels, known, "auto", use), test, truth) for known in draws])
                for use in (False, True)
            )
            changes = [f"{100 * change:+.1f}" for change in (np.mean(both - alone), np.min(both - alone))]
            rows.append([name, "equal" if equal else "random", each, spread(alone), spread(both), *changes])
    print_table(["set", "draw", "labels a class", "labels alone", "default", "change", "worst draw"], rows)


def sureness(options):
    """The mean probability of the predicted class, less the accuracy, from labels that are drawn at random."""
    rows = []
    for name in "sms-spam", "banking77", "webkb-4", "reuters21578-top-single":
        docs, labels, test, truth = load(options.data, name)
        rows.append([name])
        for each in 2, 5, 15:
            draws = [draw(labels, each, seed, equal=False) for seed in range(4 * options.draws)]
            draws = [known for known in draws if len({labels[row][0] for row in known}) > 1][: options.draws]
            models = [fit(docs, labels, known, unlabeled=False) for known in draws]
            gaps = [model.predict_proba(test).max(axis=1).mean() - model.score(test, truth) for model in models]
            rows[-1].append(f"{100 * np.mean(gaps):+.1f}")
    print_table(["too sure by", "2 labels a class", "5", "15"], rows)


def transductive(options):
    """The mean over the classes of precision where it equals recall. A draw holds every class that it is scored on."""
    rows = []
    for name, count in ("reuters21578-top", 17), ("webkb-4", 9):
        docs, labels, test, truth = load(options.data, name)
        if name == "webkb-4":
            test, truth = docs.slice(len(docs) // 2), labels[len(docs) // 2 :]
            docs, labels = docs.slice(0, len(docs) // 2), labels[: len(docs) // 2]
        names = sorted({label for own in labels for label in own})
        Y, Y_test = (np.array([[name in own for name in names] for own in each]) for each in (labels, truth))
        words = tl.Vectorizer("sublinear", stop_words=True, min_df=2).fit(docs)
        X, X_test, scores = words.transform(docs), words.transform(test), []
        for random in map(np.random.default_rng, range(options.draws)):
            while not Y[known := random.permutation(len(Y))[:count]].any(axis=0).all():
                pass
            apart = X[random.permutation(np.delete(np.arange(len(Y)), known))[: len(test)]]
            models = [LinearSVM(10, loss="hinge").fit(X[known], Y[known])]
            models += [TransductiveSVM().fit(X[known], Y[known], rest) for rest in (X_test, apart)]
            ranked = [
                np.take_along_axis(Y_test, np.argsort(-model.decision_function(X_test), 0), 0) for model in models
            ]
            scores.append([np.mean([hits[: hits.sum()].mean() for hits in each.T]) for each in ranked])
        rows.append([name, count, *map(spread, np.transpose(scores))])
    print_table(["breakeven", "labels", "SVM", "TSVM on the test set", "TSVM on other documents"], rows)


def suggestions(options):
    rows = []
    for name, k in ("sms-spam", 10), ("webkb-4", 20), ("reuters21578-top-single", 20):
        docs, labels, test, truth = load(options.data, name)
        scores = []
        for seed in range(options.draws):
            known, given = [], [None] * len(labels)
            for _ in range(5):
                known += suggest(docs, given, k, random_state=seed)
                for row in known:
                    given[row] = labels[row]
            drawn = np.random.default_rng(seed).permutation(len(labels))[: len(known)]
            scores.append([fit(docs, labels, np.array(each)).score(test, truth) for each in (drawn, known)])
        rows.append([name, f"5 × {k}", *map(spread, np.transpose(scores))])
    print_table(["accuracy", "labels", "at random", "suggested"], rows)


def time(options):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.semi_supervised import SelfTrainingClassifier

    docs, labels, _, _ = load(options.data, "20newsgroups")
    known, texts = draw(labels, 15, 0), docs["text"].to_pylist()
    y = np.where(np.isin(np.arange(len(texts)), known), np.unique(np.ravel(labels), return_inverse=True)[1], -1)

    def peer():
        X = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(texts)
        return SelfTrainingClassifier(MultinomialNB(alpha=0.1), criterion="k_best", k_best=1000).fit(X, y)

    rows = [["scikit-learn self-training", best_time(peer, 1)[0]]]
    rows += [
        [name, best_time(lambda name=name: fit(docs, labels, known, name), 2)[0]] for name in options.methods.split(",")
    ]
    print_table(["20 Newsgroups, from text", "seconds"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (newsgroups, curve, harm, sureness, transductive, time)} | {
        "suggest": suggestions
    }
    sets = "sms-spam,webkb-4,webkb-7,reuters21578-top-single,reuters21578-top"
    options = arguments(
        __doc__, "data", only=",".join(parts), methods="auto,em,tsvm,lsi,co-training", sets=sets, labels="5,15", draws=5
    )
    logging.disable(logging.WARNING)
    for name in options.only.split(","):
        parts[name](options)
