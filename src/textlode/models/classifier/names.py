"""Learning from the classes' names, with no labels."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.propagation import document_graph, guess_from_names
from textlode.classify.semi_supervised import for_each_class
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.models.base import Embeddings
from textlode.models.classifier.embedded import EmbeddingScorer, fit_plane, linear_scores, sampled
from textlode.models.classifier.labels import Labels, label_key
from textlode.models.classifier.learning import HeldOut, Scorer, Training, learn_supervised
from textlode.models.classifier.unlabeled import enough_unlabeled
from textlode.models.documents import Documents, take_documents
from textlode.models.embedder import DocumentEmbedder
from textlode.vectors.estimator import clone
from textlode.vectors.targets import Targets

_JOINS = re.compile(r"_+|(?<=\w\w)\.(?=\w\w)|(?<=[a-z]{2})(?=[A-Z][a-z])")  # late_fee, sci.space, lateFee
_SHARES = np.array([0.5, 1, 0.3])  # of the words, the SVM of embeddings, and the names themselves
_COST = 0.3
_SPREAD, _COSINE_SCALE = 0.25, 6.5  # which make scores give probabilities that are about right


def described(classes: Iterable[str] | Mapping[str, str]) -> tuple[Labels, list[str]]:
    """The classes in sorted order, and the text that stands for each: its description, or its name as words."""
    if isinstance(classes, str) or not isinstance(classes, Iterable):
        raise InputError(f"Give the classes as a list of names, or a mapping to descriptions, not {classes!r}.")
    pairs = list(classes.items()) if isinstance(classes, Mapping) else [(name, "") for name in classes]
    if not all(isinstance(name, str) and name.strip() and isinstance(text or "", str) for name, text in pairs):
        raise InputError("A class's name, and its description, are words. One of these is blank or is not text.")
    if len({label_key(name) for name, _ in pairs}) < max(len(pairs), 2):
        raise InputError("Name at least two classes, and each only once.")
    pairs.sort()
    rows = np.arange(len(pairs))
    labels = Labels(np.array([name for name, _ in pairs]), Targets.of(rows, len(rows)), rows, len(rows), "single")
    return labels, [(text or "").strip() or _JOINS.sub(" ", name) for name, text in pairs]


def learn_from_names(training: Training, embeddings: Embeddings) -> tuple[Scorer, HeldOut]:
    """``training.docs`` has each class's description. The models learn from guesses for the unlabelled documents."""
    targets, none = training.labels.targets, np.arange(0)
    given: Documents = training.unlabeled
    nothing = HeldOut(contrast(np.zeros((0, targets.count)), False), targets.take(none), none, none)
    docs = take_documents(given, sampled(np.arange(len(given)), training.seed))
    reader = clone(training.vectorizer).set_params(min_df=1, features="words").fit(docs if len(docs) else training.docs)
    embedder = DocumentEmbedder(embeddings, docs, reader.fields, reader.space_.analysis)
    names, vectors = embedder(training.docs), embedder(docs)
    by_name = contrast(np.vstack([names.T, np.zeros(len(names))]), False)
    written = np.flatnonzero(vectors.any(axis=1))
    if not enough_unlabeled(len(written), targets):
        if len(docs):
            notice("There are too few documents to learn from, so each gets the class whose name is nearest.")
        training.vectorizer.set_params(min_df=1)
        words = learn_supervised(replace(training, unlabeled=None))[0]
        return EmbeddingScorer(words, 0, embedder, _COSINE_SCALE * by_name), nothing

    docs, vectors = take_documents(docs, written), vectors[written]
    guessed = Targets.of(guess_from_names(document_graph(vectors, len(names)), vectors, names), len(names))
    labels = replace(training.labels, targets=guessed, rows=np.arange(len(docs)), total=len(docs))
    words = learn_supervised(replace(training, docs=docs, labels=labels, unlabeled=None))[0]
    plane = fit_plane(vectors, guessed, _COST)
    trials = words.scores(docs), linear_scores(plane, vectors), linear_scores(by_name, vectors)
    weights = _SPREAD * _SHARES / np.maximum([_spread(scores) for scores in trials], 1e-3)
    return EmbeddingScorer(words, weights[0], embedder, weights[1] * plane + weights[2] * by_name), nothing


def _spread(scores: np.ndarray) -> float:
    each = for_each_class(scores)
    return float((each - each.mean(axis=1, keepdims=True)).std())
