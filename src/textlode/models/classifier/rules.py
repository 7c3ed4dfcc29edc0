"""Classifiers that are readable rules, learnt by FOIL, about a document's words and the pages linked with it."""

from typing import Any

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.learners import fit_copy
from textlode.classify.naive_bayes import NaiveBayes
from textlode.classify.semi_supervised import for_each_class
from textlode.classify.stacking import beside
from textlode.core.probabilities import logit
from textlode.core.saveable import require
from textlode.core.threads import parallel_map
from textlode.documents.row_partitions import stacked
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.kernels.sparse import SparseRows
from textlode.links.foil import FOIL
from textlode.links.graph import LinkGraph
from textlode.links.memory import PageMemory
from textlode.links.relations import Predicates, View, page_views
from textlode.models.classifier.learning import FOLDS, HeldOut, Scorer, Training, hold_out
from textlode.models.classifier.linked import as_texts, fit_view, page_folds, view_rows
from textlode.models.classifier.unlabeled import all_documents, sized, without_selection
from textlode.models.documents import Documents, held
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.estimator import clone
from textlode.vectors.targets import Targets

_HAS, _ANCHOR = "has_", "anchor_has_"
_LEVELS = {"looks_like_": 0.0, "surely_": 3.0}  # how far a class must lead in Naive Bayes, in log-odds


class RuleScorer(Scorer):
    """``estimator`` is a ``FOIL`` for each class, and ``names`` are the predicates that their rules use."""

    memory: PageMemory | None = None
    remembered: Any = None  # which of those predicates are true of the training pages, as a scipy matrix
    anchors: Vectorizer | None = None
    bayes: tuple[NaiveBayes | None, NaiveBayes | None] = (None, None)  # of pages' words, and of anchor text
    class_names: list[str]
    names: list[str]

    def scores(self, docs: Documents) -> np.ndarray:
        views, first = self._views(docs)
        return _log_odds(self.estimator, views, self.multilabel)[first:]

    def words(self, docs: Documents, classes: list[int | None]) -> list[dict[str, float]]:
        """The rules that hold, with their confidences."""
        views, first = self._views(docs)
        credits: list[dict[str, float]] = [{} for _ in classes]
        for number in set(classes) - {None}:
            wanted = np.array([each == number for each in classes])
            for rule in self.estimator[number].rules_:
                for place in np.flatnonzero(rule.holds(views)[first:] & wanted).tolist():
                    credits[place][rule.body] = rule.confidence
        return credits

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """Each rule, and how it did on the training documents."""
        return [
            {"rule": f"{name}(A) :- {rule.body}.", "right": rule.right, "wrong": rule.wrong}
            for name, foil in zip(self.class_names, self.estimator, strict=True)
            for rule in foil.rules_
        ]

    def predicates(self, anchors: bool, words: SparseRows, odds: np.ndarray | None = None) -> Predicates:
        """What is true of pages or of links' anchor texts, given their words. ``odds`` stand in for Naive Bayes's."""
        vectorizer, bayes = self.anchors if anchors else self.vectorizer, self.bayes[anchors]
        prefix = _ANCHOR if anchors else _HAS
        names = [prefix + word.replace(" ", "_") for word in vectorizer.get_feature_names_out()] if vectorizer else [""]
        if bayes is not None:
            leads = bayes.scores(words.unit_rows()) if odds is None else odds
            if not self.multilabel:
                leads = for_each_class(leads)
                second, best = np.partition(leads, -2, axis=1)[:, -2:].T[:, :, None]
                leads = leads - np.where(leads == best, second, best)
            for level, least in _LEVELS.items():
                words = beside(words, SparseRows.of((leads > least) & (words.lengths[:, None] > 0)))
                names += ["anchor_" * anchors + level + name for name in self.class_names]
        return Predicates(words, names)

    def _views(self, docs: Documents) -> tuple[list[View], int]:
        """Views of some training pages and then the documents, and the number of the first document."""
        docs = held(docs)
        texts = self.vectorizer.texts(docs)
        pages = self.predicates(False, self.vectorizer.rows(texts)).select(self.names)
        if self.memory is None:
            return page_views(pages), 0
        graph, kept, _ = self.memory.join(docs, texts.sizes)
        pages = pages._replace(truth=stacked(SparseRows.of(self.remembered).take(kept), pages.truth))
        anchors = self.predicates(True, view_rows(self.anchors, as_texts(graph.anchors))).select(self.names)
        return page_views(pages, graph, anchors), len(kept)

    def _verify(self) -> None:
        require(len(self.class_names) == len(self.estimator) == self.classes)
        require(self.memory is None or self.remembered.shape == (len(self.memory.graph), len(self.names)))


def _log_odds(learners: list[FOIL], views: list[View], multilabel: bool) -> np.ndarray:
    confidences = np.column_stack([foil.confidences(views) for foil in learners])
    return contrast(logit(np.clip(confidences, 1e-4, 1 - 1e-4)).astype(np.float32), multilabel)


def learn_rules(training: Training, bayes: bool = False) -> tuple[Scorer, HeldOut]:
    """Rules speak of links if the documents have any between them. ``bayes`` adds Naive Bayes predicates."""
    docs, labelled, targets = all_documents(training), training.labels.rows, training.labels.targets
    foil, scorer = without_selection(training.estimator), RuleScorer(training.vectorizer, None, targets)
    scorer.class_names = ["_".join(str(name).split()) for name in training.labels.classes.tolist()]
    texts = training.vectorizer.texts(docs)
    words, graph = sized(training.vectorizer, len(texts)).fit_rows(texts), None
    if "links" in getattr(docs, "column_names", ()) and len(LinkGraph.of(docs).inner):
        scorer.memory = PageMemory(docs, texts.sizes)
        graph, scorer.reads_links = scorer.memory.graph, True
        plain = Vectorizer("boolean", language=training.vectorizer.language, stop_words=True)
        scorer.anchors, anchor_words = fit_view(plain, as_texts(graph.anchors))
        folds = page_folds(graph, labelled, targets, words, training.seed)
    else:
        folds = assign_folds(targets.members, FOLDS, training.seed, duplicate_groups(words.take(labelled)))

    label_of = np.full(len(texts), -1)
    label_of[labelled] = np.arange(len(labelled))
    silent = None, None
    page_bayes, page_odds = _verdicts(words, label_of, targets, folds) if bayes else silent
    link_bayes, link_odds = (
        _verdicts(anchor_words, label_of[graph.targets], targets, folds) if bayes and graph else silent
    )
    scorer.bayes = page_bayes, link_bayes
    pages = scorer.predicates(False, words, page_odds)
    views = page_views(pages, graph, scorer.predicates(True, anchor_words, link_odds)) if graph else page_views(pages)

    def fit(train: np.ndarray) -> list[FOIL]:
        def marked(rows: np.ndarray) -> np.ndarray:
            return np.isin(label_of, rows)

        known = marked(train)
        return parallel_map(
            lambda number: clone(foil).fit(views, marked(targets.rows_of(number)), known), range(targets.count)
        )

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return _log_odds(fit(train), views, targets.multilabel)[labelled[test]]

    scorer.estimator = fit(np.arange(len(labelled)))
    scorer.names = sorted({name for each in scorer.estimator for rule in each.rules_ for name in rule.predicates})
    scorer.remembered = pages.select(scorer.names).truth.to_scipy() if graph else None
    return scorer, hold_out(score, targets, folds, min(training.wanted, 1500))


def _verdicts(
    words: SparseRows, label_of: np.ndarray, targets: Targets, folds: np.ndarray
) -> tuple[NaiveBayes, np.ndarray]:
    """Naive Bayes, and its scores of the rows. A labelled row's come from a copy that never saw its label."""
    rows, fold_of = words.unit_rows(), np.append(folds, -1)[label_of]

    def fit(left_out: int) -> NaiveBayes:
        train = np.flatnonzero((fold_of >= 0) & (fold_of != left_out))
        return fit_copy(NaiveBayes(alpha=0.03), rows.take(train), targets.take(label_of[train]))

    model = fit(-1)
    odds = model.scores(rows)
    for fold in range(FOLDS):
        odds[fold_of == fold] = fit(fold).scores(rows.take(np.flatnonzero(fold_of == fold)))
    return model, odds
