"""Reruns the table of Joachims (1998): breakeven points on Reuters-21578, ModApte, 90 topics.

Features are his: stems that occur in three stories or more, without stop words, as unit-length tf-idf.
"""

import sys

import numpy as np
from harness import arguments, print_table, read_jsonl
from sklearn.preprocessing import MultiLabelBinarizer

import textlode as tl
from textlode import classify
from textlode.evaluate.classification import breakeven

TOP_TEN = ["earn", "acq", "money-fx", "grain", "crude", "trade", "interest", "ship", "wheat", "corn"]


def on_best(estimator, words):
    return classify.OneAgainstAll(classify.FeatureSelection(estimator, n_features=words))


# Each method with its weighting and the published micro-average; that of boosting is from Weiss et al. (1999).
METHODS = {
    "Bayes": (classify.NaiveBayes(), "count", 72.0),
    "Rocchio": (on_best(classify.Rocchio(), 1000), "tfidf", 79.9),
    "tree": (on_best(classify.DecisionTree(), 300), "count", 79.4),
    "k-NN": (classify.NearestNeighbors(30), "tfidf", 82.3),
    "polynomial": (classify.KernelSVM("polynomial", degree=4), "tfidf", 86.2),
    "RBF": (classify.KernelSVM("rbf", gamma=0.8), "tfidf", 86.5),
    "boosting": (on_best(classify.BoostedTrees(), 300), "count", 87.8),
}


def column(name, train, test):
    estimator, weighting, published = METHODS[name]
    vectorizer = tl.Vectorizer(weighting, stop_words=True, min_df=3, idf="log" if weighting == "tfidf" else None)
    binarizer = MultiLabelBinarizer()
    estimator.fit(vectorizer.fit_rows(train), binarizer.fit_transform([doc["labels"] for doc in train]))
    scores, truth = estimator.scores(vectorizer.rows(test)), binarizer.transform([doc["labels"] for doc in test]) > 0
    points = 100 * np.array([breakeven(*pair) for pair in zip(truth.T, scores.T, strict=True)])
    top, sizes = np.searchsorted(binarizer.classes_, TOP_TEN), truth.sum(axis=0)
    print(name, "done", file=sys.stderr)
    return [*points[top], np.average(points[top], weights=sizes[top]), np.average(points, weights=sizes), published]


if __name__ == "__main__":
    options = arguments(__doc__, "data", methods=",".join(METHODS))
    parts = [read_jsonl(options.data / "reuters21578" / f"{part}.jsonl.gz") for part in ("train", "test")]
    names = options.methods.split(",")
    columns = [[f"{value:.1f}" for value in column(name, *parts)] for name in names]
    print_table(["", *names], zip([*TOP_TEN, "top ten", "all 90", "all 90, published"], *columns, strict=True))
