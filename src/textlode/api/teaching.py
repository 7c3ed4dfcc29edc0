"""The teaching loop: label a document, retrain, and get the next one that is worth labelling."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.api.browsing import facet_fields, title_of
from textlode.api.classification import predict_labels
from textlode.api.given_labels import GivenLabels, Held
from textlode.api.label_classes import Label
from textlode.api.labelling import Labeller, holds_labels, revised
from textlode.api.openings import after_title
from textlode.api.selection import Selection
from textlode.api.suggesting import suggest
from textlode.core.display import Record
from textlode.core.errors import InputError, TextlodeError
from textlode.core.progress import notice, progress
from textlode.documents.columns import from_values, to_values, with_column
from textlode.documents.names import MAIL_KEYWORDS
from textlode.index import cells
from textlode.index.commit import Change, commit
from textlode.index.fields import KEYWORD
from textlode.index.snapshot import Snapshot, id_strings
from textlode.models.classifier.classifier import Classifier
from textlode.models.classifier.labels import label_key, read_labels
from textlode.models.classifier.methods import FIELDS

POOL = 2_000, 250_000  # the most unlabelled documents, and the most words, that a round looks at
EMBEDDED_POOL = 1_000, 60_000  # where each must be embedded
LABELLED = 2_000, 400_000  # and labelled ones
SUGGESTED = 8
FEWEST_SCORED = 6  # held-out documents
FEWEST_EXAMPLES = 5  # of a named class; guesses from its name make up for those that it lacks
_MOST_SHOWN = 20_000  # characters
_READERS_OWN = ("sheet", "filetype", "sender", *MAIL_KEYWORDS, "to", "author")


@dataclass
class Lesson:
    """One round. ``accuracy`` is the share that was right of ``held_out`` labels, each hidden from its model.

    ``next`` holds the documents to label, best first: each has an ``id``, and the model's ``predicted`` label and its
    ``probability``. There is no ``model`` until two classes have labels or names. ``problem`` says why names failed.
    """

    counts: dict[Any, int]
    model: Classifier | None = None
    accuracy: float | None = None
    held_out: int = 0
    next: list[dict[str, Any]] = field(default_factory=list)
    problem: str | None = None


class Teacher(Labeller):
    """Teaches a classifier whose labels are a ``field`` of an ``index``, which also keeps the classes' keys and names.

    Once classes are named in advance, with ``name_classes``, it learns from embeddings too, and needs no labels.
    """

    def lesson(self, selection: Selection | None = None, skip: Sequence[str] = (), *, quick: bool = True) -> Lesson:
        """Train on the labels and a sample of the ``selection``, and choose among those that are not to ``skip``.

        If ``quick``, very many labels are sampled too.
        """
        selection = selection or Selection(self.index)
        given, problem = self.given(selection.snapshot), None
        if sum(own.description is not None for own in given.classes.values()) > 1:
            try:
                return self._lesson(selection, given, skip, quick, by_names=True)
            except TextlodeError as error:
                notice(problem := f"The classes' names are not used, so only labels are learnt from. {error}")
        return replace(self._lesson(selection, given, skip, quick, by_names=False), problem=problem)

    def _lesson(
        self, selection: Selection, given: GivenLabels, skip: Sequence[str], quick: bool, by_names: bool
    ) -> Lesson:
        is_labelled, lesson = given.mask(), Lesson(dict(given.counts))
        labelled = np.flatnonzero(is_labelled)
        labelled = selection.sample(labelled, *LABELLED) if quick else labelled
        pool = _pool(selection, is_labelled, skip, by_names)
        table = selection.table(np.append(labelled, pool), self._languages(selection))
        labels = _as_cells(given.held(labelled), given.several) + [None] * len(pool)
        options: dict[str, Any] = {"language": selection.snapshot.analyzer}
        options["fields"] = {name: FIELDS.get(name, 1) for name in selection.text_fields if name != self.field}
        with progress("Learning", 2) as advance:
            if by_names:
                lesson.model = _from_names(given, table, labels, options)
            elif read_labels(labels).targets.has_enough_classes:
                lesson.model = Classifier(**options).fit(table, labels)
            if model := lesson.model:
                model.columns_ = {"label": self.field, "separator": "", "text": []}
                if model.examples_ and len(right := model.held_out_results(len(labelled))) >= FEWEST_SCORED:
                    lesson.accuracy, lesson.held_out = float(right.mean()), len(right)
            advance(1)
            if len(pool):
                # What is left may have no words, or be copies of labelled documents. It still needs a label.
                rows = suggest(table, labels, SUGGESTED, model=model, **options)
                chosen = table.take(rows or np.arange(len(labelled), len(table))[:SUGGESTED])
                lesson.next = (_predictions(model, chosen) if model else chosen.select(["id"])).to_pylist()
        return lesson

    def model(self, selection: Selection | None = None) -> Classifier:
        """The classifier of the labels so far, to save for ``textlode predict``. It also reads the ``selection``."""
        if (model := self.lesson(selection, quick=False).model) is None:
            raise InputError("There is no model yet. Label documents of at least two classes.")
        return model

    def predict(self, selection: Selection | None = None) -> int:
        """Commit a prediction for each document of the ``selection`` to ``predicted_field``. Returns their number."""
        selection, name = selection or Selection(self.index), self.predicted_field
        if self._owns_predicted_field(selection.snapshot):
            raise InputError(f"The documents have a field {name!r} of their own. Teach under another name.")
        model, docs = self.model(selection), selection.docs()
        ids, predicted = [], []
        with progress("Predicting", len(docs)) as advance:
            for table in selection.batches(docs, self._languages(selection)):
                ids += table["id"].to_pylist()
                predicted += to_values(_predictions(model, table)["predicted"])
                advance(len(table))

        def stage(current: Snapshot, change: Change) -> None:
            """Documents may have been deleted by now, and classes taken away."""
            given, values = self.given(current), predicted
            if gone := {label_key(label) for label in model.classes_.tolist() if not given.knows(label)}:
                if len(given.listed()) < 2:
                    raise InputError("There is no model any more. Label documents of at least two classes.")
                values = [revised(value, lambda own: None if label_key(own) in gone else own) for value in values]
            kept = np.flatnonzero(current.find(strings := id_strings(ids)) >= 0)
            change.values.append((name, strings.take(kept), cells.encode_all(values).take(kept)))

        commit(self.index.directory, change := Change(types={name: KEYWORD}), selection.snapshot, stage)
        self.index.refresh()
        return len(change.values[0][1])

    def predicted(self, snapshot: Snapshot | None = None) -> GivenLabels:
        """The predictions at a ``snapshot``, by default the index's."""
        return GivenLabels.of(snapshot or self.index.snapshot, self.predicted_field, self.field)

    def keep(self, label: Label, selection: Selection | None = None, *, predicted: bool = False) -> Record:
        """``Selection.keep`` for the ``selection``'s documents that have a ``label``, or are ``predicted`` to."""
        selection = selection or Selection(self.index)
        labels = (self.predicted if predicted else self.given)(selection.snapshot)
        name = f"predicted {self.field}: {label}" if predicted else f"{self.field}: {label}"
        return selection.keep(name, np.flatnonzero(labels.having(label) & selection.mask()))

    def overview(self, selection: Selection | None = None) -> Record:
        """The ``classes`` in a fixed order, and how many documents are ``selected`` and ``unlabelled`` among those.

        A class has its ``label``, ``key`` and ``description``, the number of documents that were ``given`` it, and the
        number in the ``selection`` that are ``predicted`` to have it.
        """
        selection = selection or Selection(self.index)
        given, chosen = self.given(selection.snapshot), selection.mask()
        guesses = self.predicted(selection.snapshot).counted(np.flatnonzero(chosen))
        predicted = {label_key(label): count for label, count in guesses.items()}
        return {
            "field": self.field,
            "classes": [
                own._asdict()
                | {"given": given.counts.get(own.label, 0), "predicted": predicted.get(label_key(own.label), 0)}
                for own in given.listed()
            ],
            "several": given.several,
            "embeddings": has_embeddings(),
            "selected": int(chosen.sum()),
            "unlabelled": int((chosen & ~given.mask()).sum()),
        }

    def document(self, id: str, selection: Selection | None = None) -> Record:
        """What to show of the document ``id``: its start, the matches of the ``selection``'s query, and its labels."""
        selection = selection or Selection(self.index)
        snapshot, hits, name = selection.snapshot, selection.hits(0), selection.body_field
        docs = snapshot.require([id])
        hit = hits.hit_type(hits, int(docs[0]), 0.0)
        text, title = cells.as_text(hit.cells.get(name, b"")), title_of(hit.cells)
        start = after_title(text, title)
        stop = start + _MOST_SHOWN
        return {
            "id": id,
            "title": title,
            "text": text[start:stop],
            "shortened": len(text) > stop,
            "matches": [(a - start, b - start) for a, b in hit.highlights.get(name, []) if start <= a < stop],
            "labels": self.given(snapshot).held(docs)[0],
            "predicted": self.predicted(snapshot).held(docs)[0],
            "version": self.version(id, snapshot),
        }

    def labels(self) -> pa.Table:
        """The labelled documents' ids, text and labels: what ``textlode train`` takes."""
        selection = Selection(self.index)
        given = self.given(selection.snapshot)
        if not len(docs := np.flatnonzero(given.mask())):
            raise InputError("No document has a label yet.")
        return with_column(selection.table(docs), self.field, from_values(_as_cells(given.held(docs), given.several)))

    def _languages(self, selection: Selection) -> list[str]:
        """The field of the documents' languages, unless those are the labels."""
        return [name for name in selection.language_fields if name != self.field]


def label_fields(snapshot: Snapshot) -> list[str]:
    """The fields that may hold labels already."""
    facets = (name for name in facet_fields(snapshot) if not name.endswith("_predicted") and name not in _READERS_OWN)
    return [name for name in facets if holds_labels(snapshot, name)]


def has_embeddings() -> bool:
    """Whether the ``embeddings`` extra is installed, which pretrained models need."""
    return all(map(find_spec, ("huggingface_hub", "onnx", "onnxruntime", "tokenizers")))


def _pool(selection: Selection, is_labelled: np.ndarray, skip: Sequence[str], is_embedded: bool) -> np.ndarray:
    """Documents to choose from. Embedded ones stay the same from round to round, so that each is embedded once."""
    selected, skipped = selection.mask(), selection.snapshot.find(id_strings(skip))
    is_open = selected & ~is_labelled
    is_open[skipped[skipped >= 0]] = False
    if is_embedded:
        sample = selection.sample(np.flatnonzero(selected), *EMBEDDED_POOL)
        if 4 * is_open[sample].sum() > len(sample):
            return sample[is_open[sample]]
    return selection.sample(np.flatnonzero(is_open), *(EMBEDDED_POOL if is_embedded else POOL))


def _from_names(given: GivenLabels, table: pa.Table, labels: list[Any], options: dict[str, Any]) -> Classifier:
    """Learn from the ``labels`` and, for each named class that has few, from the documents that best fit its name."""
    model, listed, labels = Classifier(embeddings=True, **options), given.listed(), list(labels)
    lacking = {
        str(own.label): FEWEST_EXAMPLES - given.counts.get(own.label, 0)
        for own in listed
        if own.description is not None and given.counts.get(own.label, 0) < FEWEST_EXAMPLES
    }
    if not lacking:
        return model.fit(table, labels)
    named = Classifier(embeddings=True, **options)
    named.fit_names({str(own.label): own.description or "" for own in listed}, table)
    if not given.counts:
        return named
    chances, is_open = named.predict_proba(table), np.array([label is None for label in labels])
    for number, name in enumerate(named.classes_.tolist()):
        rows = np.flatnonzero(is_open & (chances.argmax(axis=1) == number))
        for row in rows[np.argsort(-chances[rows, number])][: lacking.get(name, 0)]:
            labels[row] = [name] if given.several else name
    return model.fit(table, labels) if read_labels(labels).targets.has_enough_classes else named


def _as_cells(held: list[Held], as_lists: bool) -> list[Any]:
    return [list(own or ()) if as_lists else own and own[0] for own in held]


def _predictions(model: Classifier, table: pa.Table) -> pa.Table:
    answers = predict_labels(model, table, layout="brief")
    return answers.select(["id", "predicted", "probability"])
