"""Trains taggers, and measures them on examples that they have not seen."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from textlode.api.sources import load_documents
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.evaluate.tagging import OUTSIDE, TaggingScores, tagging_scores
from textlode.extract.examples import Spelling
from textlode.extract.training_files import TaggedExamples, holds_examples
from textlode.models.tagger import METHODS, Tagger

_FOLDS = 5
_ENOUGH_TOKENS = 10_000  # unless folds are asked for, no more are tried once so many tokens have been held out


def is_tagging(sources: Sequence[Any], method: str = "auto", label: str | None = None) -> bool:
    """Whether a request to train is for a tagger: by its method or, with none named, by what its files hold."""
    return method in METHODS or (method == "auto" and label is None and any(map(holds_examples, sources)))


def untagged_texts(sources: Sequence[Any]) -> list[str]:
    return [text for text in load_documents(sources)["text"].to_pylist() if text]


def train_tagger(
    examples: TaggedExamples, folds: int | None = None, unlabeled: list[Any] | None = None, **options: Any
) -> tuple[Tagger, TaggingScores | None]:
    """Train on all the examples, and score copies on held-out ones. ``folds=0`` scores nothing.

    A fold is a run of neighbouring examples, since those often come from one document, and copies of an example stay
    together. ``options`` are ``Tagger``'s.
    """
    if folds == 1:
        raise InputError("Cross-validation needs two folds or more. Use 0 to skip it.")
    inputs, answers = examples.inputs, examples.answers
    model = Tagger(**options).fit(inputs, answers, unlabeled)
    numbers: dict[Any, int] = {}
    distinct = np.array(
        [numbers.setdefault(item if isinstance(item, str) else tuple(item), len(numbers)) for item in inputs]
    )
    count = min(_FOLDS if folds is None else folds, len(numbers))
    marked = np.array(
        [any(not isinstance(item, str) or item.strip().upper() != OUTSIDE for item in answer) for answer in answers]
    )
    truth: list[Any] = []
    predicted: list[Any] = []
    for fold in reversed(range(count)):
        held = distinct * count // len(numbers) == fold
        if marked[~held].any() and (folds or sum(map(len, truth)) < _ENOUGH_TOKENS):
            copy = Tagger(**options).fit(compress(inputs, ~held), compress(answers, ~held), unlabeled)
            wanted, found = copy.compare(compress(inputs, held), compress(answers, held))
            truth += wanted
            predicted += found
    if sum(map(len, truth)):
        spelling = Spelling(model.field_names())
        return model, tagging_scores(spelling.tags(truth), spelling.tags(predicted))
    if count:
        notice("There are too few examples to hold any out, so the model was not measured.")
    return model, None
