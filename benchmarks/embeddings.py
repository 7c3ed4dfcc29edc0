"""Classifies and clusters with and without embeddings, on the test parts. ``--sets`` picks data sets, with commas."""

import logging

import numpy as np
from harness import arguments, print_table, read_jsonl

import textlode as tl
from textlode.api.validation import measure
from textlode.evaluate.clustering import score_clusters

SETS = "banking77,20newsgroups,reuters21578,sms-spam,food-reviews,10kgnad-sample"
LABELS_A_CLASS, DRAWS = 8, 3


def score(model, test):
    """Accuracy or, with several labels, micro-F1."""
    return 100 * measure(model, test, [doc["labels"] for doc in test])[0].summary["micro_f1"]


def with_few_labels(embeddings, train, seed):
    classes, random = np.array([doc["labels"][0] for doc in train]), np.random.default_rng(seed)
    labels = np.full(len(train), None)
    for name in np.unique(classes):
        labels[random.permutation(np.flatnonzero(classes == name))[:LABELS_A_CLASS]] = str(name)
    return tl.Classifier(embeddings=embeddings).fit(train, labels)


def nmi(kind, embeddings, test):
    classes = [doc["labels"][0] for doc in test]
    models = (kind(len(set(classes)), embeddings=embeddings, random_state=seed) for seed in range(DRAWS))
    return np.mean([score_clusters(classes, model.fit(test).labels_.tolist())["nmi"] for model in models])


def rows(data, name):
    train, test = (read_jsonl(data / name / f"{part}.jsonl.gz") for part in ("train", "test"))
    labels, both = [doc["labels"] for doc in train], (False, True)
    yield "all labels", *(f"{score(tl.Classifier(embeddings=used).fit(train, labels), test):.1f}" for used in both)
    if name in ("banking77", "20newsgroups"):
        few = ([score(with_few_labels(used, train, seed), test) for seed in range(DRAWS)] for used in both)
        yield f"{LABELS_A_CLASS} labels a class", *(f"{np.mean(scores):.1f}" for scores in few)
        names = sorted({own[0] for own in labels})
        yield "names alone", "", f"{score(tl.Classifier().fit_names(names), test):.1f}"
        yield "names and unlabelled text", "", f"{score(tl.Classifier().fit_names(names, train), test):.1f}"
        for task, kind in ("NMI of clusters", tl.Clusterer), ("NMI of topics", tl.TopicModel):
            yield task, *(f"{nmi(kind, used, test):.3f}" for used in both)


if __name__ == "__main__":
    logging.disable()
    given = arguments(__doc__, "data", sets=SETS)
    found = [(name, *row) for name in given.sets.split(",") for row in rows(given.data, name)]
    print_table(["data", "task", "words", "with embeddings"], found)
