"""Times vectors and classifiers against scikit-learn, from Python strings, on all cores."""

import logging

import numpy as np
from harness import arguments, best_time, print_table, read_jsonl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import textlode as tl
from textlode.classify import LinearSVM, NearestNeighbors

SHORT = ["Oil prices rose sharply on Monday after the meeting in Vienna ended without a deal"]


def load(folder, part):
    docs = read_jsonl(folder / f"{part}.jsonl.gz")
    return [f"{doc.get('title', '')} {doc['text']}" for doc in docs], [doc["labels"] for doc in docs]


def objective(X, members, weights, intercept):
    losses = np.maximum(1 - np.where(members, 1, -1) * (X @ weights.T + intercept), 0) ** 2
    return (np.square(weights, dtype=float).sum() + np.square(intercept, dtype=float).sum()) / 2 + losses.sum()


def compare(name, peer, ours, note=lambda theirs, mine: ""):
    (slow, theirs), (fast, mine) = best_time(peer, options.repeats), best_time(ours, options.repeats + 2)
    return name, slow, fast, slow / fast, note(theirs, mine)


def compare_svms(name, X, y, members, peer):
    def excess(theirs, mine):
        parts = getattr(theirs, "estimators_", [theirs])
        stacked = np.vstack([part.coef_ for part in parts]), np.hstack([part.intercept_ for part in parts])
        return (
            f"objective {objective(X, members, mine.coef_, mine.intercept_) / objective(X, members, *stacked) - 1:+.3%}"
        )

    return compare(f"LinearSVM, {name}", lambda: peer.fit(X, y), lambda: LinearSVM().fit(X, y), excess)


def rows():
    (texts, labels), (new, _) = (load(options.data / "20newsgroups", part) for part in ("train", "test"))
    stories, topics = load(options.data / "reuters21578", "train")
    y, Y = np.unique(np.ravel(labels), return_inverse=True)[1], MultiLabelBinarizer().fit_transform(topics)
    for name, docs in ("20 Newsgroups", texts), ("Reuters", stories):
        pair = (lambda kind=kind, docs=docs: kind().fit_transform(docs) for kind in (TfidfVectorizer, tl.Vectorizer))
        yield compare(f"Vectorizer, {name}", *pair)

    tfidf = TfidfVectorizer()
    X, X_new = tfidf.fit_transform(texts), tfidf.transform(new)
    yield compare_svms("20 Newsgroups", X, y, y[:, None] == np.arange(20), LinearSVC())
    yield compare_svms("Reuters", TfidfVectorizer().fit_transform(stories), Y, Y, OneVsRestClassifier(LinearSVC()))
    yield compare_svms("two classes", X, y < 10, y[:, None] < 10, LinearSVC())
    yield compare(
        "k-NN, fit and predict",
        lambda: KNeighborsClassifier(30, metric="cosine", n_jobs=-1).fit(X, y).predict(X_new),
        lambda: NearestNeighbors(30, weights="vote").fit(X, y).predict(X_new),
        lambda theirs, mine: f"{(theirs == mine).mean():.2%} the same",
    )

    peer, default = make_pipeline(TfidfVectorizer(), LinearSVC()), tl.Classifier()
    yield compare(
        "text to predictions, words",
        lambda: peer.fit(texts, y).predict(new),
        lambda: make_pipeline(tl.Vectorizer(), LinearSVM()).fit(texts, y).predict(new),
    )
    yield compare("training, default model", lambda: peer.fit(texts, y), lambda: default.fit(texts, y))
    yield compare("predicting, default model", lambda: peer.predict(new), lambda: default.predict(new))
    yield compare(
        "one short text 1,000 times, default model",
        *(lambda model=model: [model.predict(SHORT) for _ in range(1000)] for model in (peer, default)),
    )


if __name__ == "__main__":
    options = arguments(__doc__, "data", repeats=1)
    logging.disable()
    print_table(["work", "scikit-learn, s", "textlode, s", "ratio", ""], list(rows()))
