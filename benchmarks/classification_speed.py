"""Times predicting against scikit-learn, on 20 Newsgroups. summary.py times vectors and training."""

import logging
from argparse import Namespace

from contest import attempt, defaults
from harness import arguments, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from summary_mining import newsgroups

import textlode as tl
from textlode.classify import NearestNeighbors

SHORT = ["Oil prices rose sharply on Monday after the meeting in Vienna ended without a deal"]


def compare(name, peer, ours):
    theirs, mine = attempt("", peer).seconds, defaults(ours).seconds
    return name, theirs, mine, theirs / mine


def rows(data):
    (texts, y), (new, _) = (newsgroups(Namespace(data=data, small=False), part) for part in ("train", "test"))
    tfidf = TfidfVectorizer()
    X, X_new = tfidf.fit_transform(texts), tfidf.transform(new)
    yield compare(
        "k-NN, fit and predict",
        lambda: KNeighborsClassifier(30, metric="cosine", n_jobs=-1).fit(X, y).predict(X_new),
        lambda: NearestNeighbors(30, weights="vote").fit(X, y).predict(X_new),
    )
    models = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts, y), tl.Classifier().fit(texts, y)
    yield compare(
        "one short text 1,000 times, default model",
        *(lambda model=model: [model.predict(SHORT) for _ in range(1000)] for model in models),
    )


if __name__ == "__main__":
    logging.disable()
    print_table(["work", "scikit-learn, s", "textlode, s", "ratio"], list(rows(arguments(__doc__, "data").data)))
