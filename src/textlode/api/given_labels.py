"""The labels that a field holds at one commit, read as ``textlode train`` reads a column."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from textlode.api.label_classes import KEYS, Classes, Label, LabelClass
from textlode.index import cells
from textlode.index.snapshot import Snapshot
from textlode.models.classifier.label_cells import unpacked
from textlode.models.classifier.label_columns import find_separator, undecided_labels
from textlode.models.classifier.labels import label_key

Held = tuple[Label, ...] | None  # a document's labels: None if it has no answer, and () for none of the classes


class GivenLabels:
    """``?`` in a source's cell is no label, and ``a; b`` may be two. A label that was typed in is taken as it is.

    Attributes:
        counts: how many documents have each label, under its most common spelling. The commonest comes first.
        classes: those with a key or a description, and those that were typed in.
        has_lists: whether some cell is a list.
    """

    def __init__(self, snapshot: Snapshot, field: str, taught: str) -> None:
        """``taught`` is the field whose classes these are: ``field`` itself, unless that holds predictions."""
        self.snapshot, self.field = snapshot, field
        self.classes = Classes.stored(snapshot, taught)
        docs, values, codes = _cells(snapshot, field)
        is_set = np.zeros(snapshot.size + 1, bool)  # The last place takes the ids that have no document.
        if field in snapshot.side:
            is_set[snapshot.find(snapshot.side[field].content.ids.strings)] = True
        kinds, places, sizes = np.unique(2 * codes + is_set[docs], return_inverse=True, return_counts=True)
        values = [values[kind >> 1] for kind in kinds.tolist()]
        self.has_lists = any(isinstance(value, list) for value in values)
        read = unpacked(values)
        words = [item for value in read for item in (value if isinstance(value, list) else [value])]
        # The cells that answers have replaced still count, or one answer could change how other documents are read.
        words += _source_values(snapshot, field) if field in snapshot.side else []
        self._undecided, self._separator = undecided_labels(words), find_separator(words)
        held = [
            (value,) if kind & 1 and isinstance(value, str) and label_key(value) in self.classes else self._parts(own)
            for kind, value, own in zip(kinds.tolist(), values, read, strict=True)
        ]
        named = {name: own.label for name, own in self.classes.items() if own.description is not None}
        self._spellings = named | _commonest_spellings(held, sizes.tolist())
        self._held: list[Held] = [*map(self.spelled, held), None]
        self._places = np.full(snapshot.size, len(held), np.int32)
        self._places[docs] = places
        self.counts = self.counted(docs)
        if not self.classes:
            self.classes.include(list(self.counts)[: len(KEYS)])

    @classmethod
    def of(cls, snapshot: Snapshot, field: str, taught: str) -> "GivenLabels":
        return snapshot.recent(("given labels", field, taught), lambda: cls(snapshot, field, taught))

    def _parts(self, value: Any) -> Held:
        if isinstance(value, str) and value in self._undecided:
            return None
        if not isinstance(value, list):
            value = value.split(self._separator) if self._separator and isinstance(value, str) else [value]
        labels = tuple(item if type(item) in (int, float, bool) else str(item) for item in value if label_key(item))
        return labels if labels or not value else None

    def spelled(self, labels: Iterable[Label] | None) -> Held:
        """Each label once, as the field spells it."""
        if labels is None:
            return None
        distinct = {name: label for label in labels if (name := label_key(label))}
        return tuple(self._spellings.get(name, tidied(label)) for name, label in distinct.items())

    def knows(self, label: Label) -> bool:
        return label_key(label) in self._spellings

    def held(self, docs: np.ndarray) -> list[Held]:
        return [self._held[place] for place in self._places[docs].tolist()]

    def own(self, docs: np.ndarray) -> list[Held]:
        """What the documents' sources say, whatever has been set since."""
        found: list[Held] = [None] * len(docs)
        for segment, own, places in self.snapshot.by_segment(docs):
            if self.field in segment.names:
                column = cells.split(segment.filled(own, [self.field])[self.field].dense(len(own)))
                distinct = list(set(column))
                read = map(self._parts, unpacked(list(map(cells.decode, distinct))))
                held = dict(zip(distinct, map(self.spelled, read), strict=True))
                for place, cell in zip(places.tolist(), column, strict=True):
                    found[place] = held[cell]
        return found

    def mask(self, test: Callable[[Held], bool] = lambda held: held is not None) -> np.ndarray:
        """The documents whose labels pass a ``test``. By default, those that have an answer."""
        return np.fromiter(map(test, self._held), bool)[self._places] & self.snapshot.live

    def having(self, label: Label) -> np.ndarray:
        """The mask of the documents with a label."""
        name = label_key(label)
        return self.mask(lambda held: name in map(label_key, held or ()))

    def counted(self, docs: np.ndarray) -> dict[Label, int]:
        """``counts`` among some documents."""
        counts = Counter[Label]()
        sizes = np.bincount(self._places[docs], minlength=len(self._held))
        for held, size in zip(self._held, sizes.tolist(), strict=True):
            counts.update(dict.fromkeys(held or (), size))
        return dict(sorted((+counts).items(), key=lambda own: (-own[1], str(own[0]))))

    @property
    def several(self) -> bool:
        """Whether some document has more than one label, or none of the classes."""
        return any(held is not None and len(held) != 1 for held in self._held)

    def listed(self) -> list[LabelClass]:
        """All the classes, in an order that labelling does not change: by key, and then by name."""
        found = [
            self.classes.get(name, LabelClass(label))._replace(label=label) for name, label in self._spellings.items()
        ]
        return sorted(found, key=lambda own: (KEYS.index(own.key) if own.key else len(KEYS), label_key(own.label)))


def tidied(label: Label) -> Label:
    return " ".join(label.split()) if isinstance(label, str) else label


def _cells(snapshot: Snapshot, field: str) -> tuple[np.ndarray, list[Any], np.ndarray]:
    """The documents that have a cell, the distinct values, and each document's place among those."""
    if field not in snapshot.fields:
        return np.zeros(0, np.int64), [], np.zeros(0, np.int64)
    docs = np.flatnonzero(snapshot.live)
    column = snapshot.values(field).of(docs)
    values = list(map(cells.decode, cells.split(column.values)))
    filled = np.array([value is not None for value in values], bool)[column.codes]
    return docs[filled], values, column.codes[filled].astype(np.int64)


def _source_values(snapshot: Snapshot, field: str) -> list[Any]:
    layers = (reader.segment.layer(field, snapshot.fields[field]) for reader in snapshot.segments)
    return unpacked([cells.decode(cell) for layer in layers for cell in cells.split(layer.column.values)])


def _commonest_spellings(held: list[Held], sizes: list[int]) -> dict[str, Label]:
    counts = Counter[Label]()
    for labels, size in zip(held, sizes, strict=True):
        counts.update(dict.fromkeys(map(tidied, labels or ()), size))
    return {label_key(label): label for label, _ in reversed(counts.most_common())}
