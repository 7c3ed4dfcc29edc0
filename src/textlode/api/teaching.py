"""The teaching loop: label a document, retrain, and get the next one that is worth labelling."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.api.browsing import DOCUMENT_FIELDS, facet_fields
from textlode.api.classification import predict_labels
from textlode.api.index import Index
from textlode.api.selection import Selection
from textlode.api.suggesting import suggest
from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.documents.columns import to_values
from textlode.index import bitsets, cells
from textlode.index.commit import Change, commit
from textlode.index.fields import KEYWORD, TEXT
from textlode.index.snapshot import Snapshot, id_strings
from textlode.models.classifier.classifier import Classifier
from textlode.models.classifier.label_columns import undecided_labels
from textlode.models.classifier.labels import label_key, read_labels
from textlode.models.classifier.methods import FIELDS
from textlode.search.results.facets import Facet, value_counts
from textlode.search.searcher import Searcher

POOL = 2_000, 250_000  # the most unlabelled documents, and the most words, that a round looks at
LABELLED = 2_000, 400_000  # and labelled ones
SUGGESTED = 8
FEWEST_SCORED = 6  # held-out documents
_NAME = re.compile(r"[^\W\d_]\w{0,63}")
_RESERVED = (*DOCUMENT_FIELDS, "folder", "html", "links")
_READERS_OWN = ("sheet", "filetype", "sender", "sender_domain", "to", "author")


@dataclass
class Lesson:
    """One round. ``accuracy`` is the share that was right of ``held_out`` labels, each hidden from its model.

    ``next`` holds the documents to label, best first: each has an ``id``, and the model's ``predicted`` label and its
    ``probability``. There is no ``model`` until two classes have labels.
    """

    counts: dict[Any, int]
    model: Classifier | None = None
    accuracy: float | None = None
    held_out: int = 0
    next: list[dict[str, Any]] = field(default_factory=list)


class Teacher:
    """Teaches a classifier whose labels are a field of an index. All its state is in that field."""

    def __init__(self, index: Index, field: str = "label") -> None:
        if not _NAME.fullmatch(field):
            raise InputError("Name the field of the labels with letters, digits and _, starting with a letter.")
        self.index = index
        self.field = next(
            (name for name in [field, *index.fields] if name in index.fields and name.lower() == field.lower()), field
        )
        self.predicted_field = f"{self.field}_predicted"
        if not _suits(index.snapshot, self.field):
            raise InputError(
                f"The field {field!r} does not seem to hold labels. Choose a new name or, if it does hold them, "
                f"index again with --type {field}=keyword."
            )

    def counts(self, snapshot: Snapshot | None = None) -> dict[Any, int]:
        """How many documents have each label, under its most common spelling."""
        written, counts, spellings = self._written(snapshot or self.index.snapshot), Counter[Any](), dict[str, Any]()
        undecided = undecided_labels(written)
        for label, count in written.items():
            if label not in undecided:
                counts[spellings.setdefault(label_key(label), label)] += count
        return dict(counts.most_common())

    def _written(self, snapshot: Snapshot) -> dict[Any, int]:
        return value_counts(snapshot, snapshot.live_bits, Facet(self.field)) if self.field in snapshot.fields else {}

    def label(self, id: str, label: Any) -> Any:
        """Commit a document's label or list of labels, and return it as spelled before. None takes it away."""
        self.index.refresh()
        snapshot = self.index.snapshot
        known = {label_key(name): name for name in self.counts(snapshot)}
        given = {label_key(name): name for name in (label if isinstance(label, list) else [label])}
        names = [known.get(key, " ".join(str(name).split())) for key, name in given.items() if key]
        label = names if isinstance(label, list) else next(iter(names), None)
        own = cells.decode(snapshot.row(int(snapshot.require([id])[0])).get(self.field, cells.NULL))
        if label == (None if own == "" else own) and snapshot.fields.get(self.field) == KEYWORD:
            # A stored copy would hide whatever the document's source says later.
            commit(self.index.directory, Change(reverted={self.field: id_strings([id])}), snapshot)
            self.index.refresh()
        else:
            self.index.update([id], **{self.field: [label]})
        return label

    def lesson(self, selection: Selection | None = None, skip: Sequence[str] = (), *, quick: bool = True) -> Lesson:
        """Train on the labels and a sample of the selection's other documents, and choose among those.

        If ``quick``, very many labels are sampled too.
        """
        selection = selection or Selection(self.index)
        snapshot, labelled = selection.snapshot, self._labelled(selection.snapshot)
        rest = np.setdiff1d(np.flatnonzero(selection.mask()), np.append(labelled, snapshot.find(id_strings(skip))))
        labelled = selection.sample(labelled, *LABELLED) if quick else labelled
        table = selection.table(np.append(labelled, selection.sample(rest, *POOL)), self._languages(selection))
        labels = to_values(snapshot.table(labelled, [self.field])[self.field]) if len(labelled) else []
        targets, lesson = read_labels(labels).targets, Lesson(self.counts(snapshot))
        labels += [None] * (len(table) - len(labels))
        options: dict[str, Any] = {"language": snapshot.analyzer}
        options["fields"] = {name: FIELDS.get(name, 1) for name in selection.text_fields if name != self.field}
        with progress("Learning", 2) as advance:
            if targets.has_enough_classes:
                model = lesson.model = Classifier(**options).fit(table, labels)
                model.columns_ = {"label": self.field, "separator": "", "text": []}
                if len(right := model.held_out_results()) >= FEWEST_SCORED:
                    lesson.accuracy, lesson.held_out = float(right.mean()), len(right)
            advance(1)
            if len(rest) and (rows := suggest(table, labels, SUGGESTED, model=lesson.model, **options)):
                chosen = table.take(rows)
                lesson.next = (
                    _predictions(lesson.model, chosen) if lesson.model else chosen.select(["id"])
                ).to_pylist()
        return lesson

    def model(self, selection: Selection | None = None) -> Classifier:
        """The classifier of the labels so far, to save for ``textlode predict``."""
        if (model := self.lesson(selection, quick=False).model) is None:
            raise InputError("There is no model yet. Label documents of at least two classes.")
        return model

    def predict(self, selection: Selection | None = None) -> int:
        """Commit a prediction for each selected document to ``predicted_field``, and return how many they were."""
        selection = selection or Selection(self.index)
        snapshot, name = selection.snapshot, self.predicted_field
        if (
            any(name in reader.segment.names for reader in snapshot.segments)
            or snapshot.fields.get(name, KEYWORD) != KEYWORD
        ):
            raise InputError(f"The documents have a field {name!r} of their own. Teach under another name.")
        model, docs = self.model(selection), selection.docs()
        ids, predicted = [], []
        with progress("Predicting", len(docs)) as advance:
            for table in selection.batches(docs, self._languages(selection)):
                ids += table["id"].to_pylist()
                predicted += to_values(_predictions(model, table)["predicted"])
                advance(len(table))
        self.index.refresh()
        kept = np.flatnonzero(self.index.snapshot.find(id_strings(ids)) >= 0).tolist()  # some may be deleted by now
        self.index.update([ids[row] for row in kept], **{name: [predicted[row] for row in kept]})
        return len(kept)

    def labels(self) -> pa.Table:
        """The labelled documents' ids, text and labels: what ``textlode train`` takes."""
        selection = Selection(self.index)
        if not len(docs := self._labelled(selection.snapshot)):
            raise InputError("No document has a label yet.")
        return selection.table(docs, [self.field])

    def _languages(self, selection: Selection) -> list[str]:
        """The field of the documents' languages, unless those are the labels."""
        return [name for name in selection.language_fields if name != self.field]

    def _labelled(self, snapshot: Snapshot) -> np.ndarray:
        if self.field not in snapshot.fields:
            return np.zeros(0, np.int64)
        values = snapshot.values(self.field)
        says_none = values.equal_to(cells.encode_all([[]]))  # [] means none of the classes
        labelled = snapshot.live_bits & (says_none | ~values.lacking())
        if undecided := undecided_labels(self._written(snapshot)):
            labelled &= ~Searcher(snapshot).filter({self.field: list(undecided)}).bits
        return bitsets.members(labelled)


def label_fields(snapshot: Snapshot) -> list[str]:
    """The fields that may hold labels already."""
    facets = (name for name in facet_fields(snapshot) if not name.endswith("_predicted") and name not in _READERS_OWN)
    return [name for name in facets if _NAME.fullmatch(name) and _suits(snapshot, name)]


def _suits(snapshot: Snapshot, name: str) -> bool:
    kind = snapshot.fields.get(name, KEYWORD)
    return name.lower() not in _RESERVED and (kind == KEYWORD or (kind == TEXT and name in facet_fields(snapshot)))


def _predictions(model: Classifier, table: pa.Table) -> pa.Table:
    answers = predict_labels(model, table, layout="brief")
    return answers.select(["id", "predicted", "probability"])
