"""A classifier whose features are a page's words, and its topics in a joint model of words and links."""

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.learners import fit_copy
from textlode.classify.stacking import beside
from textlode.kernels.sparse import SparseRows
from textlode.links.phits import PHITS, Citations
from textlode.models.classifier.learning import HeldOut, Scorer, Training, cross_validate
from textlode.models.classifier.unlabeled import all_documents, sized, without_selection
from textlode.models.documents import Documents, held
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.estimator import clone

_TOPICS_A_CLASS, _MOST_TOPICS = 8, 64
_TOPIC_WEIGHT = 0.5  # beside words of unit length


class LinkTopicScorer(Scorer):
    reads_links = True
    counter: Vectorizer
    citations: Citations
    topics: PHITS

    def scores(self, docs: Documents) -> np.ndarray:
        docs = held(docs)
        texts = self.vectorizer.texts(docs)
        mixtures = self.topics.transform(self.counter.rows(texts), self.citations.rows(docs, texts.sizes))
        return scores_of(self.estimator, _widened(self.vectorizer.rows(texts), mixtures), self.classes, self.multilabel)


def _widened(words: SparseRows, mixtures: np.ndarray) -> SparseRows:
    return beside(words, SparseRows.of(_TOPIC_WEIGHT * np.sqrt(mixtures)))


def learn_link_topics(training: Training) -> tuple[Scorer, HeldOut]:
    docs, labels, estimator = all_documents(training), training.labels, without_selection(training.estimator)
    texts, scorer = training.vectorizer.texts(docs), LinkTopicScorer(training.vectorizer, None, labels.targets)
    scorer.citations, words = Citations(docs, texts.sizes), sized(training.vectorizer, len(texts)).fit_rows(texts)
    scorer.counter = clone(training.vectorizer).set_params(weighting="boolean", features="words", stop_words=True)
    counts, cited = scorer.counter.fit_rows(texts), scorer.citations.rows()
    count = min(_TOPICS_A_CLASS * labels.targets.count, _MOST_TOPICS, len(texts) // 4 + 1)
    scorer.topics = PHITS(count, random_state=training.seed).fit(counts, links=cited)
    mixtures = scorer.topics.transform(counts.take(labels.rows), cited.take(labels.rows))
    rows = _widened(words.take(labels.rows), mixtures)
    scorer.estimator = fit_copy(estimator, rows, labels.targets)
    return scorer, cross_validate(estimator, rows, labels.targets, training.seed, training.wanted)
