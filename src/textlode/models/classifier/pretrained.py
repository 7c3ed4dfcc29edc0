"""Scores documents with an encoder that was trained to classify, such as one for sentiment."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from textlode.classify.calibration import Calibration
from textlode.core.display import counted
from textlode.core.errors import InputError
from textlode.core.progress import notice, progress
from textlode.core.threads import chunks
from textlode.documents.passages import spans
from textlode.models.documents import Documents, read_texts
from textlode.models.pretrained import Pretrained, sentences

_PASSAGE_WORDS = 300  # which nearly always fit 512 tokens
_CONTEXT_WORDS = 30  # of a sentence, when a word is explained
_TEXTS_A_STEP = 64
_WORD = re.compile(r"\w+(?:['’]\w+)*")


class EncoderScorer(Pretrained):
    """Stands in for a ``Scorer``. Its scores are the model's own log-odds."""

    reads_links = False

    def learnt(self) -> dict[str, Any]:
        """What ``fit`` would have given a ``Classifier``."""
        labels = self.encoder.labels
        if not np.isclose(self.encoder.classify([""]).sum(), 1, atol=1e-5) or len(labels) < 2:
            raise InputError(
                f"{self.name} does not choose one of several classes. For its scores, use Encoder.classify."
            )
        classes = np.array([label.lower() if label.isupper() else label for label in labels])
        return {
            "scorer_": self,
            "calibration_": Calibration.of_log_odds(len(classes)),
            "classes_": classes,
            "multilabel_": False,
            "form_": "single",
            "examples_": 0,
            "positive_": None,
        }

    def scores(self, docs: Documents) -> np.ndarray:
        """For a long document, the mean over its passages, by their length. A blank one leans to no class."""
        texts = _whole_texts(docs)
        if foreign := self.foreign(texts):
            notice(f"Do not trust the labels of {counted(len(foreign), 'document')} {self.describe_foreign(foreign)}.")
        parts = [[text[start:stop] for start, stop in spans(text, _PASSAGE_WORDS, 0)] or [text] for text in texts]
        passages = [passage for own in parts for passage in own]
        owners = np.repeat(np.arange(len(texts)), list(map(len, parts))).astype(np.int64)
        lengths = np.array([len(passage) + 1 for passage in passages], float)
        shares = lengths / np.bincount(owners, lengths)[owners]
        odds = np.zeros((len(texts), len(self.encoder.labels)), np.float32)
        np.add.at(odds, owners, self._log_probabilities(passages) * shares[:, None])
        odds[[not text.strip() for text in texts]] = 0
        return odds[:, 1:] - odds[:, :1] if odds.shape[1] == 2 else odds

    def words(self, docs: Documents, classes: list[int | None]) -> list[dict[str, float]]:
        """For each document, how far the log-odds of its class fall in a word's sentence when that word is left out."""
        result = []
        for text, number in zip(_whole_texts(docs), classes, strict=True):
            credit: dict[str, float] = {}
            for context, words in _contexts(text) if number is not None else ():
                cut = [context[: word.start()] + context[word.end() :] for word in words]
                logs = self._log_probabilities([context, *cut])
                odds = logs[:, number] - np.logaddexp.reduce(np.delete(logs, number or 0, axis=1), axis=1)
                for word, fall in zip(words, (odds[0] - odds[1:]).tolist(), strict=True):
                    credit[word[0].lower()] = credit.get(word[0].lower(), 0) + fall
            result.append(credit)
        return result

    def _log_probabilities(self, texts: Sequence[str]) -> np.ndarray:
        rows = np.empty((len(texts), len(self.encoder.labels)), np.float32)
        with progress("Reading", len(texts)) as advance:
            for start, stop in chunks(len(texts), _TEXTS_A_STEP):
                rows[start:stop] = self.encoder.classify(texts[start:stop])
                advance(stop - start)
        return np.log(np.maximum(rows, np.finfo(np.float32).tiny))


def _whole_texts(docs: Documents) -> list[str]:
    """Each document's title and text."""
    texts = read_texts(docs)
    strings = texts.strings.tolist()
    return ["\n\n".join(filter(None, strings[row :: len(texts)])) for row in range(len(texts))]


def _contexts(text: str) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """Each sentence, or part of a long one, with its words."""
    for start, stop in sentences(text):
        for first, last in spans(sentence := text[start:stop], _CONTEXT_WORDS, 0):
            yield sentence[first:last], list(_WORD.finditer(sentence[first:last]))
