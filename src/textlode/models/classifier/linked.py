"""Classifiers of linked pages. They keep what they know of the training pages, because new pages are linked to them.

They learn their weights from held-out evidence, with whole sites as folds.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.base import contrast
from textlode.classify.learners import fit_copy
from textlode.classify.semi_supervised import for_each_class
from textlode.core.errors import InputError
from textlode.core.threads import parallel_map
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.kernels.sparse import SparseRows
from textlode.kernels.strings import Strings
from textlode.links.addresses import path_words, site
from textlode.links.collective import IterativeClassification, Known
from textlode.links.markov import MarkovNetwork
from textlode.links.memory import PageMemory
from textlode.models.classifier.learning import FOLDS, HeldOut, Scorer, Training, hold_out
from textlode.models.classifier.unlabeled import all_documents, sized
from textlode.models.documents import Documents
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.batch import Texts
from textlode.vectors.estimator import clone
from textlode.vectors.targets import Targets

if TYPE_CHECKING:
    from textlode.links.graph import LinkGraph


def as_texts(strings: Strings) -> Texts:
    return Texts(strings, np.ones(1, np.float32))


def fit_view(vectorizer: Vectorizer, texts: Texts) -> tuple[Vectorizer | None, SparseRows]:
    """Fit a view that may turn out to have no words. Then there is no vectorizer, and the rows are empty."""
    try:
        return vectorizer, sized(vectorizer, len(texts)).fit_rows(texts)
    except InputError:
        return None, view_rows(None, texts)


def view_rows(vectorizer: Vectorizer | None, texts: Texts) -> SparseRows:
    return SparseRows.of(np.zeros((len(texts), 1))) if vectorizer is None else vectorizer.rows(texts)


class CollectiveScorer(Scorer):
    """Scores the pages that it is given together. ``views`` are the models of anchor text and of URLs."""

    reads_links = True
    views: list[tuple[Vectorizer | None, Any]]
    memory: PageMemory
    evidence: np.ndarray  # views × training pages × classes
    known: tuple[np.ndarray, np.ndarray]
    network: IterativeClassification | MarkovNetwork

    def scores(self, docs: Documents) -> np.ndarray:
        texts = self.vectorizer.texts(docs)
        graph, kept, places = self.memory.join(docs, texts.sizes)
        views = zip(
            [(self.vectorizer, self.estimator), *self.views], [texts, *_link_texts(graph, len(kept))], strict=True
        )
        found = [self.opinion(model, view_rows(vectorizer, view_texts)) for (vectorizer, model), view_texts in views]
        evidence = np.concatenate([self.evidence[:, kept], found], axis=1)
        known = Known(places[self.known[0]], self.known[1])
        scores = self.network.scores(graph, list(evidence), known.take(np.flatnonzero(known.pages >= 0)))
        return contrast(scores[len(kept) :], self.multilabel)

    def opinion(self, model: Any, rows: SparseRows) -> np.ndarray:
        """A score for each class. A view that a page lacks is silent."""
        if model is None:
            return np.zeros((len(rows), self.classes), np.float32)
        scores = scores_of(model, rows, self.classes, self.multilabel)
        return (scores if self.multilabel else for_each_class(2 * scores if self.classes == 2 else scores)) * (
            rows.lengths[:, None] > 0
        )


def _link_texts(graph: "LinkGraph", first: int) -> list[Texts]:
    pages = np.arange(first, len(graph))
    return [as_texts(graph.anchor_texts(pages)), as_texts(Strings.of(list(map(path_words, graph.places(pages)))))]


def learn_iterative(training: Training) -> tuple[Scorer, HeldOut]:
    return _learn(training, IterativeClassification())


def learn_markov(training: Training) -> tuple[Scorer, HeldOut]:
    return _learn(training, MarkovNetwork())


def _learn(training: Training, network: IterativeClassification | MarkovNetwork) -> tuple[Scorer, HeldOut]:
    docs, pages, targets = all_documents(training), training.labels.rows, training.labels.targets
    texts, scorer = training.vectorizer.texts(docs), CollectiveScorer(training.vectorizer, None, targets)
    scorer.memory = PageMemory(docs, texts.sizes)
    graph = scorer.memory.graph
    short = Vectorizer("sublinear", features=["words", "chars:4"], language=training.vectorizer.language)
    vectorizers, views = zip(*(fit_view(clone(short), view_texts) for view_texts in _link_texts(graph, 0)), strict=True)
    words = sized(training.vectorizer, len(texts)).fit_rows(texts)
    folds = page_folds(graph, pages, targets, words, training.seed)

    def learn_view(rows: SparseRows) -> tuple[Any, np.ndarray]:
        def fit(train: np.ndarray) -> Any:
            train = train[rows.lengths[pages[train]] > 0]
            own = targets.take(train)
            return fit_copy(training.estimator, rows.take(pages[train]), own) if own.has_enough_classes else None

        model = fit(np.arange(len(pages)))
        evidence = scorer.opinion(model, rows)
        for fold in range(FOLDS):
            test = pages[folds == fold]
            evidence[test] = scorer.opinion(fit(np.flatnonzero(folds != fold)), rows.take(test))
        return model, evidence

    models, evidence = zip(*parallel_map(learn_view, [words, *views]), strict=True)
    known = Known(pages, targets.indicators())
    scorer.estimator = models[0] or fit_copy(training.estimator, words.take(pages), targets)
    scorer.views, scorer.evidence = list(zip(vectorizers, models[1:], strict=True)), np.array(evidence, np.float32)
    scorer.known, scorer.network = (known.pages, known.truth), network.fit(graph, evidence, known, targets.multilabel)

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The network has weights enough to learn a few labels by heart, so with few, each fold gets its own."""
        given, few = known.take(train), len(pages) <= training.wanted
        own = type(network)().fit(graph, evidence, given, targets.multilabel) if few else network
        return contrast(own.scores(graph, evidence, given)[pages[test]], targets.multilabel)

    return scorer, hold_out(score, targets, folds, training.wanted)


def page_folds(graph: "LinkGraph", pages: np.ndarray, targets: Targets, words: SparseRows, seed: int) -> np.ndarray:
    """Folds of whole sites where there are enough of them: within a site, a shared template gives classes away."""
    _, sites, sizes = np.unique(list(map(site, graph.places(pages))), return_inverse=True, return_counts=True)
    if len(sizes) >= FOLDS and sizes.max() <= len(pages) / 2:
        folds = np.argsort(np.argsort(-sizes, kind="stable"))[sites] % FOLDS
        if all(
            (targets.take(np.flatnonzero(folds == fold)).sizes <= 0.8 * targets.sizes).all() for fold in range(FOLDS)
        ):
            return folds
    return assign_folds(targets.members, FOLDS, seed, duplicate_groups(words.take(pages)))
