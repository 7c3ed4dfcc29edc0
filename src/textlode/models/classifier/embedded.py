"""Learning from embeddings as well as words.

Guesses for unlabelled text get one round, since more rounds drift.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from textlode.classify.committee import committee_weights, gains_nothing
from textlode.classify.linear_svm import LinearSVM
from textlode.classify.propagation import document_graph, guess_from_scores
from textlode.classify.semi_supervised import for_each_class
from textlode.core.progress import notice, progress
from textlode.core.saveable import require, require_array
from textlode.kernels.sparse import SparseRows
from textlode.models.base import Embeddings
from textlode.models.classifier.learning import HeldOut, Learn, Scorer, Training
from textlode.models.classifier.unlabeled import enough_unlabeled
from textlode.models.documents import Documents, held, take_documents
from textlode.models.embedder import DocumentEmbedder
from textlode.vectors.nearest import nearest, shares_of
from textlode.vectors.targets import Targets

MOST_UNLABELED = 20_000  # of more, a random sample is embedded
_MOST_VOTERS, _VOTES, _VOTE_SHARPNESS = 20_000, 30, 20.0
_USUAL = 0.35, 0.55, 0.1  # the say of words, the SVM and the vote, until held-out documents tell otherwise
_USUAL_WITH_GUESSES = 0.3, 0.25, 0.05, 0.4
_NO_HELP = "The embeddings are not used: they did not help to predict the labels that were held out."


class EmbeddingScorer(Scorer):
    """A scorer of words times ``weight``, plus a linear model of embeddings, plus a vote of the nearest examples.

    ``plane`` has a column a score, and the intercept last. ``votes`` has a row for each of ``voters``.
    """

    def __init__(self, own: Scorer, weight: float, embedder: DocumentEmbedder, plane: np.ndarray) -> None:
        self.own, self.weight, self.embedder, self.plane = own, float(weight), embedder, plane.astype(np.float32)
        self.voters: np.ndarray | None = None
        self.votes: Any = None

    def __getattr__(self, name: str) -> Any:
        if name not in ("vectorizer", "estimator", "classes", "multilabel", "rules_"):
            raise AttributeError(name)
        return getattr(self.own, name)

    @property
    def reads_links(self) -> bool:  # type: ignore[override]
        return self.own.reads_links

    def scores(self, docs: Documents) -> np.ndarray:
        docs = held(docs)
        scores, vectors = self.weight * self.own.scores(docs), self.embedder(docs)
        scores += linear_scores(self.plane, vectors)
        return scores if self.voters is None else scores + _vote(self.voters, self.votes, vectors)

    def words(self, docs: Documents, classes: list[int | None]) -> list[dict[str, float]]:
        """Only the words' own share of the score can be told word by word."""
        return [{word: self.weight * amount for word, amount in own.items()} for own in self.own.words(docs, classes)]

    def _verify(self) -> None:
        require_array(self.plane, np.floating, self.embedder.dimensions + 1, None)
        if self.voters is not None:
            require_array(self.voters, np.floating, None, self.embedder.dimensions)
            require(self.votes.shape == (len(self.voters), self.plane.shape[1]))


def learn_with_embeddings(training: Training, learn: Learn, embeddings: Embeddings) -> tuple[Scorer, HeldOut]:
    """``learn`` from the words, and add the models of the embeddings with the weights that held-out labels favour."""
    unused: list[str] = []
    words, held_out = learn(replace(training, tell_unused=unused.append))
    embedder = DocumentEmbedder(
        embeddings, held(training.docs), words.vectorizer.fields, words.vectorizer.space_.analysis
    )
    targets, vectors = training.labels.targets, embedder(take_documents(training.docs, training.labels.rows))
    spare = len(training.docs) - len(targets) + (0 if training.unlabeled is None else len(training.unlabeled))
    guesses = enough_unlabeled(spare, targets) and not targets.multilabel and targets.weights is None
    rest = _unlabeled_vectors(training, embedder) if guesses else vectors[:0]
    learner, usual = _Learner(vectors, targets, rest, training.seed), _USUAL_WITH_GUESSES if len(rest) else _USUAL

    members = [held_out.scores, *(np.empty_like(held_out.scores) for _ in usual[1:])]
    folds = held_out.folds[held_out.rows]
    with progress("Weighing words and embeddings", len(np.unique(folds))) as advance:
        for fold in np.unique(folds):
            tested = learner.scores(np.flatnonzero(held_out.folds != fold), vectors[held_out.rows[folds == fold]])
            for member, scores in zip(members[1:], tested, strict=True):
                member[folds == fold] = scores
            advance(1)
    weights = committee_weights(members, held_out.truth, usual)
    together = np.tensordot(weights, members, 1).astype(np.float32)
    if gains_nothing(held_out.scores, together, held_out.truth, targets):
        for message in _NO_HELP, *unused:
            notice(message)
        return words, held_out

    everything = np.arange(len(targets))
    plane = np.tensordot(np.delete(weights, [0, 2]), learner.planes(everything), 1)
    scorer = EmbeddingScorer(words, weights[0], embedder, plane)
    if weights[2]:
        voters, votes = learner.voters(everything)
        scorer.voters, scorer.votes = voters.astype(np.float16), votes * float(weights[2])
    for message in () if weights[3:].any() else unused:
        notice(message)
    return scorer, held_out._replace(scores=together)


class _Learner:
    """Trains the models of embeddings on some of the labelled ``vectors``. ``rest`` has the unlabelled ones."""

    def __init__(self, vectors: np.ndarray, targets: Targets, rest: np.ndarray, seed: int) -> None:
        self.vectors, self.targets, self.seed = np.vstack([vectors, rest]), targets, seed
        self.graph = document_graph(self.vectors, targets.count) if len(rest) else None

    def planes(self, train: np.ndarray) -> list[np.ndarray]:
        """An SVM of the labels and, if there are unlabelled vectors, one that also learns from guesses for those."""
        known = self.targets.take(train)
        plane = fit_plane(self.vectors[train], known)
        if self.graph is None:
            return [plane]
        scores = for_each_class(linear_scores(plane, self.vectors))
        guesses = guess_from_scores(self.graph, scores, train, known.members.indices)
        rows = np.append(train, np.arange(len(self.targets), len(self.vectors)))
        return [plane, fit_plane(self.vectors[rows], Targets.of(guesses[rows], known.count))]

    def voters(self, train: np.ndarray) -> tuple[np.ndarray, Any]:
        """Examples, and the sparse matrix of what each adds to the scores."""
        rows = np.random.default_rng(self.seed).permutation(train)[:_MOST_VOTERS]
        known = self.targets.take(rows)
        return self.vectors[rows], known.members.to_scipy()[:, known.problems]

    def scores(self, train: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
        """The scores of ``new`` vectors by the SVM, the vote and any SVM of guesses."""
        first, *others = (linear_scores(plane, new) for plane in self.planes(train))
        return [first, _vote(*self.voters(train), new), *others]


def sampled(rows: np.ndarray, seed: int) -> np.ndarray:
    """As many of some unlabelled rows as are embedded, ascending."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_UNLABELED])


def _unlabeled_vectors(training: Training, embedder: DocumentEmbedder) -> np.ndarray:
    """Those of the documents that have text and no label."""
    own, more = len(training.docs), training.unlabeled
    total = own + (0 if more is None else len(more))
    rows = sampled(np.delete(np.arange(total), training.labels.rows), training.seed)
    vectors = embedder(take_documents(training.docs, rows[rows < own]))
    if more is not None:
        vectors = np.vstack([vectors, embedder(take_documents(more, rows[rows >= own] - own))])
    return vectors[vectors.any(axis=1)]


def fit_plane(vectors: np.ndarray, targets: Targets, cost: float = 1.0) -> np.ndarray:
    """A linear SVM's weights, with its intercept as the last row."""
    svm = LinearSVM(cost, balance=0.5, tol=0.1).fit(SparseRows.of(vectors), targets)
    weights = svm.coef_.T
    return np.vstack([weights if isinstance(weights, np.ndarray) else weights.toarray(), svm.intercept_])


def linear_scores(plane: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors @ plane[:-1] + plane[-1]


def _vote(voters: np.ndarray, votes: Any, vectors: np.ndarray) -> np.ndarray:
    """The mean of the nearest voters' votes, where a voter counts e times less for each 0.05 of cosine."""
    places, cosines = nearest(vectors, voters, _VOTES)
    return (shares_of(places, np.exp(_VOTE_SHARPNESS * cosines), len(voters)).to_scipy() @ votes).toarray()
