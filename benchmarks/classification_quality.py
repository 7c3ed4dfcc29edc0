"""Scores the default classifier, and sublinear tf-idf with LinearSVC, on the test parts of five data sets."""

import logging

import numpy as np
from harness import arguments, print_table, read_jsonl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textlode as tl
from textlode.api.validation import measure
from textlode.evaluate.classification import ClassificationReport

SETS = ("reuters21578", "20newsgroups", "banking77", "sms-spam", "10kgnad-sample")


def peer_report(train, test, multilabel):
    tfidf, binarizer = TfidfVectorizer(sublinear_tf=True), MultiLabelBinarizer()
    texts, new = ([f"{doc.get('title', '')} {doc['text']}" for doc in docs] for docs in (train, test))
    Y = binarizer.fit_transform([doc["labels"] for doc in train])
    scores = OneVsRestClassifier(LinearSVC()).fit(tfidf.fit_transform(texts), Y).decision_function(tfidf.transform(new))
    chosen = scores > 0 if multilabel else scores == scores.max(axis=1, keepdims=True)
    truth = binarizer.transform([doc["labels"] for doc in test]) > 0
    return ClassificationReport(list(binarizer.classes_), truth, chosen, scores, multilabel)


def figures(report):
    if not report.multilabel:
        return {"accuracy": report.summary["accuracy"]}
    largest = sorted(report.per_class, key=lambda row: -row["documents"])[:10]
    top_ten = np.average([row["breakeven"] for row in largest], weights=[row["documents"] for row in largest])
    return {name: report.summary[name] for name in ("micro_f1", "macro_f1", "micro_breakeven")} | {"top ten": top_ten}


def calibration_error(report):
    """The mean gap between confidence and accuracy over ten bins, for each document's likeliest label."""
    best = report.probabilities.argmax(axis=1)
    confidence, right = (each[np.arange(len(best)), best] for each in (report.probabilities, report.truth))
    return np.abs(np.bincount((confidence * 10).astype(int).clip(0, 9), confidence - right)).sum() / len(best)


def rows(data):
    for name in SETS:
        train, test = (read_jsonl(data / name / f"{part}.jsonl.gz") for part in ("train", "test"))
        model = tl.Classifier().fit(train, [doc["labels"] for doc in train])
        report, _ = measure(model, test, [doc["labels"] for doc in test])
        peer = figures(peer_report(train, test, model.multilabel_))
        for figure, value in figures(report).items():
            yield name, figure, f"{100 * peer[figure]:.2f}", f"{100 * value:.2f}"
        yield name, "calibration error", "", f"{100 * calibration_error(report):.2f}"


if __name__ == "__main__":
    logging.disable()
    print_table(["data", "measure", "scikit-learn", "textlode"], list(rows(arguments(__doc__, "data").data)))
