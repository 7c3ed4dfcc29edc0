"""Co-training on two views of a document: its fields, or its text and the anchor text of the links to it."""

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.stacking import beside
from textlode.core.progress import notice
from textlode.documents.names import field_name
from textlode.kernels.strings import Strings
from textlode.links.graph import LinkGraph
from textlode.links.memory import PageMemory
from textlode.models.classifier.learning import HeldOut, Scorer, Training
from textlode.models.classifier.linked import as_texts, fit_view, view_rows
from textlode.models.classifier.unlabeled import (
    all_documents,
    chosen_rows,
    fit_with_unlabeled,
    sized,
    without_selection,
)
from textlode.models.documents import Documents, field_weights, held, read_texts
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.batch import Texts
from textlode.vectors.estimator import clone

ANCHORS = "anchors"


class TwoViewScorer(Scorer):
    """``second`` reads the other view: the anchor text if there is a ``memory`` of pages, and else a field."""

    second: Vectorizer | None
    memory: PageMemory | None

    def scores(self, docs: Documents) -> np.ndarray:
        docs = held(docs)
        texts = self.vectorizer.texts(docs)
        if self.memory:
            graph, kept, _ = self.memory.join(docs, texts.sizes)
            other = as_texts(graph.anchor_texts(np.arange(len(kept), len(graph))))
        else:
            other = _field(docs, self.second)
        rows = beside(self.vectorizer.rows(texts), view_rows(self.second, other))
        return scores_of(self.estimator, rows, self.classes, self.multilabel)


def _field(docs: Documents, vectorizer: Vectorizer | None) -> Texts:
    """The second view's field, which new documents may lack."""
    if vectorizer and _present(docs, list(field_weights(vectorizer.fields))):
        return vectorizer.texts(docs)
    return as_texts(Strings.of([""] * len(docs)))


def _present(docs: Documents, names: list[str]) -> list[str]:
    columns = set(map(field_name, getattr(docs, "column_names", ())))
    return [name for name in names if field_name(name) in columns]


def learn_co_training(training: Training) -> tuple[Scorer, HeldOut]:
    """The last of the fields that the documents have is the second view. With one field, its words are halved."""
    docs, first, estimator = all_documents(training), training.vectorizer, without_selection(training.estimator)
    weights, chosen = dict(field_weights(first.fields)), chosen_rows(training, len(docs))
    names = [name for name in _present(docs, list(weights)) if read_texts(docs, name).sizes.any()]
    if linked := list(weights)[-1] == ANCHORS and _present(docs, ["links"]) and len(LinkGraph.of(docs).inner):
        names = [*(name for name in names if name != ANCHORS), ANCHORS]
    if len(names) > 1:
        first.set_params(fields={name: weights[name] for name in names[:-1]})
    texts = first.texts(docs)
    scorer = TwoViewScorer(first, None, training.labels.targets)
    rows = sized(first, len(chosen)).fit_rows(texts.take(chosen))
    if len(names) > 1:
        scorer.memory = PageMemory(docs, texts.sizes) if linked else None
        scorer.reads_links = bool(linked)
        second = clone(first).set_params(fields=names[-1], min_df=1, metadata=())
        other = as_texts(scorer.memory.graph.anchor_texts()) if scorer.memory else second.texts(docs)
        scorer.second, more = fit_view(second, other.take(chosen))
        if scorer.second:
            estimator.set_params(split=rows.n_columns)
            scorer.estimator, held_out = fit_with_unlabeled(training, beside(rows, more))
            return scorer, held_out
    notice("The documents have only one view, so each classifier gets half of their words. Name two fields for two.")
    fitted, held_out = fit_with_unlabeled(training, rows)
    return Scorer(first, fitted, training.labels.targets), held_out
