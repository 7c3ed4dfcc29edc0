"""Changes the labels in a field. Each change is one commit, is checked against the newest one, and can be undone."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import xxhash

from textlode.api.browsing import DOCUMENT_FIELDS, facet_fields
from textlode.api.given_labels import GivenLabels, Held, tidied
from textlode.api.index import Index
from textlode.api.label_classes import Classes, Label
from textlode.api.selection import Selection
from textlode.core.errors import ConflictError, InputError, check_choice
from textlode.documents.names import text_fields
from textlode.index import cells, fields
from textlode.index.commit import Change, commit
from textlode.index.document_languages import decides_terms
from textlode.index.snapshot import Snapshot, id_strings
from textlode.ingest.carrying import followed
from textlode.models.classifier.labels import label_key

_NAME = re.compile(r"[^\W\d_]\w{0,63}")
_RESERVED = (*DOCUMENT_FIELDS, "folder", "html", "links")


@dataclasses.dataclass
class Edit:
    """What a change did: the documents whose labels it changed, with those labels ``before`` and ``after``."""

    field: str
    ids: list[str]
    before: list[Held]
    after: list[Held]
    classes: tuple[Classes, Classes] = dataclasses.field(repr=False)
    renamed: dict[Label, Label] = dataclasses.field(repr=False)


class _Plan(NamedTuple):
    """Some documents, a function that gives their labels from those that they have, and any new names of classes."""

    docs: np.ndarray
    labels: Callable[[list[Held]], Iterable[Held]]
    renamed: Mapping[Label, Label] = {}
    as_lists: bool = False


class Labeller:
    """The labels in one ``field`` of an ``index``. Labels that differ only in case or spacing are one.

    Example:
        >>> index = tl.Index.create()
        >>> _ = index.add([{"id": "a", "text": "Wheat and corn fell", "topics": ["wheat", "corn"]}])
        >>> labeller = Labeller(index, "topics")
        >>> edit = labeller.rename("corn", "maize")
        >>> index.get("a")["topics"]
        ['wheat', 'maize']
        >>> labeller.undo(edit).ids
        ['a']
    """

    def __init__(self, index: Index, field: str = "label") -> None:
        if not _NAME.fullmatch(field):
            raise InputError("Name the field of the labels with letters, digits and _, starting with a letter.")
        self.index = index
        self.field = next(
            (name for name in [field, *index.fields] if name in index.fields and name.lower() == field.lower()), field
        )
        self.predicted_field = f"{self.field}_predicted"
        if not holds_labels(index.snapshot, self.field):
            raise InputError(
                f"The field {field!r} does not seem to hold labels. Choose a new name or, if it does hold them, "
                f"index again with --type {field}=keyword."
            )

    def given(self, snapshot: Snapshot | None = None) -> GivenLabels:
        """The labels at a commit, by default the index's."""
        return GivenLabels.of(snapshot or self.index.snapshot, self.field, self.field)

    def counts(self, snapshot: Snapshot | None = None) -> dict[Any, int]:
        """How many documents have each label, under its most common spelling."""
        return dict(self.given(snapshot).counts)

    def version(self, id: str, snapshot: Snapshot | None = None) -> str:
        """A string that changes when the text of the document ``id`` does."""
        snapshot = snapshot or self.index.snapshot
        row = snapshot.row(int(snapshot.require([id])[0]))
        texts = (row[name] for name in text_fields(snapshot.fields) if name in row and name != self.field)
        return xxhash.xxh3_64_hexdigest(cells.CELL_END.join(texts))

    def label(self, id: str, label: Any) -> Any:
        """``answer`` with no checks. Returns the ``label`` as the field spells it."""
        self.answer(id, label)
        return self.spelled(label)

    def spelled(self, label: Any) -> Any:
        """A ``label``, or a list of them, as the field spells it."""
        held = self.given().spelled(_listed(label))
        return list(held or ()) if isinstance(label, list) else next(iter(held or ()), None)

    def answer(
        self,
        id: str,
        label: Label | list[Any] | None,
        *,
        action: str = "set",
        seen: Sequence[Label] | None = None,
        version: str | None = None,
        new: bool = True,
    ) -> Edit:
        """Give the document ``id`` a ``label`` or a list of them. None takes all away, and [] says that none applies.

        Args:
            action: ``set`` replaces its labels. ``add`` and ``remove`` leave the others.
            seen, version: the labels and the ``version`` that the document had when it was looked at.
            new: whether the label may be one that the field does not have yet.

        Raises:
            ConflictError: the text has changed, or a label would be replaced that was not seen, or the label is new.
        """

        def plan(given: GivenLabels, classes: Classes) -> _Plan:
            docs, labels = given.snapshot.require([id]), self._checked(given, label, new or action == "remove")
            if version is not None and version != self.version(id, given.snapshot):
                raise ConflictError("The text of this document has changed since it was shown. Read it again.")
            now = given.held(docs)[0] or ()
            if action == "set" and seen is not None and _names(now) not in (_names(seen), _names(labels)):
                told = f"It is now labelled {', '.join(map(str, now))}" if now else "It now has no label"
                raise ConflictError(f"This document's label was changed elsewhere. {told}.")
            classes.include(labels or () if action != "remove" else ())
            return _Plan(docs, _each(_ACTIONS[action], labels), as_lists=isinstance(label, list))

        check_choice("action", action, ("set", "add", "remove"))
        return self._edit(plan)

    def label_all(self, selection: Selection, label: Label, *, action: str = "fill", count: int | None = None) -> Edit:
        """Give a ``label`` to the documents of a ``selection``.

        Args:
            action: ``fill`` labels only those with no label. ``set``, ``add`` and ``remove`` are as for ``answer``.
            count: how many documents the selection had when it was looked at. Another number is a ``ConflictError``.
        """
        check_choice("action", action, _ACTIONS)
        docs = selection.docs()
        if count not in (None, len(docs)):
            raise ConflictError(f"The selection now has {len(docs):,} documents, not {count:,}. Look at it again.")
        ids = selection.snapshot.cells(docs, [fields.ID])[fields.ID]

        def plan(given: GivenLabels, classes: Classes) -> _Plan:
            labels = self._checked(given, label, True)
            classes.include(labels or () if action != "remove" else ())
            now = given.snapshot.require(followed(selection.snapshot, given.snapshot, ids))
            return _Plan(now, _each(_ACTIONS[action], labels))

        return self._edit(plan)

    def rename(self, old: Label, new: Label | None) -> Edit:
        """Change the label ``old`` to ``new`` on every document and prediction. None takes it away.

        If ``new`` is a label already, the two are merged.
        """

        def plan(given: GivenLabels, classes: Classes) -> _Plan:
            (source,) = self._checked(given, old, False) or (old,)
            target = self._checked(given, new, True)
            if target == (source,) and new is not None:  # only the spelling changes
                target = (tidied(new),)
            classes.rename(source, target[0] if target else None)

            def renamed(held: Held, labels: Held) -> Held:
                parts = ((labels or ()) if own == source else (own,) for own in held or ())
                return tuple(dict.fromkeys(own for part in parts for own in part)) or None

            docs = np.flatnonzero(given.having(source))
            return _Plan(docs, _each(renamed, target), {source: target[0]} if target else {})

        return self._edit(plan)

    def name_classes(self, classes: Iterable[str] | Mapping[str, str]) -> Edit:
        """Name the ``classes`` in advance, or map their names to descriptions. This replaces earlier such names."""
        from textlode.models.classifier.names import described

        classes = classes if isinstance(classes, Mapping | str) else list(classes)
        if classes:
            described(classes)  # refuses blank or repeated names
        descriptions = dict(classes) if isinstance(classes, Mapping) else dict.fromkeys(classes, "")

        def plan(given: GivenLabels, known: Classes) -> _Plan:
            known.update({name: own._replace(description=None) for name, own in known.items()})
            known.prune(_names([*given.counts, *descriptions]))
            known.include(given.spelled(descriptions) or ())
            for label, text in descriptions.items():
                known[label_key(label)] = known[label_key(label)]._replace(description=(text or "").strip())
            return _Plan(np.zeros(0, np.int64), list)

        return self._edit(plan)

    def undo(self, edit: Edit) -> Edit:
        """Take back an ``edit``, which need not be the last. A label that has been changed again since is left."""

        def plan(given: GivenLabels, classes: Classes) -> _Plan:
            classes.restore(*edit.classes)
            docs = given.snapshot.find(id_strings(edit.ids))
            before, after = (compress(own, docs >= 0) for own in (edit.before, edit.after))
            renamed = {new: old for old, new in edit.renamed.items()}
            return _Plan(docs[docs >= 0], lambda held: map(cache(_undone), held, before, after), renamed)

        return self._edit(plan)

    def _checked(self, given: GivenLabels, label: Any, new: bool) -> Held:
        labels = given.spelled(_listed(label))
        if label is not None and label != [] and not labels:
            raise InputError("A label cannot be blank.")
        if not new and (unknown := [own for own in labels or () if not given.knows(own)]):
            raise ConflictError(f"There is no label {unknown[0]!r} now. It may have been renamed or removed elsewhere.")
        return labels

    def _edit(self, plan: Callable[[GivenLabels, Classes], _Plan]) -> Edit:
        """Make a ``plan`` from the newest commit and carry it out, while no one else can change these labels."""
        edits: list[Edit] = []

        def revise(current: Snapshot, change: Change) -> None:
            given = self.given(current)
            classes = Classes(given.classes)
            edits.append(self._stage(given, classes, plan(given, classes), change))

        snapshot = self.index.snapshot
        try:
            if decides_terms(snapshot.manifest, self.field, snapshot.fields.get(self.field, fields.KEYWORD)):
                with self.index.writing() as writer:
                    revise(writer.draft, change := Change())
                    writer.set_values(change)
                    for name, contents in change.attachments.items():
                        writer.attach(name, contents)
            else:
                commit(self.index.directory, Change(), snapshot, revise)
        finally:
            self.index.refresh()
        return edits[0]

    def _stage(self, given: GivenLabels, classes: Classes, plan: _Plan, change: Change) -> Edit:
        snapshot, before = given.snapshot, given.held(plan.docs)
        after = list(plan.labels(before))
        changed = np.array([old != new for old, new in zip(before, after, strict=True)], bool)
        docs, before, after = plan.docs[changed], list(compress(before, changed)), list(compress(after, changed))
        ids = snapshot.cells(docs, [fields.ID])[fields.ID]
        # A stored copy of what a document's source says would hide whatever it says later.
        is_own = np.zeros(len(docs), bool)
        if not decides_terms(snapshot.manifest, self.field, snapshot.fields.get(self.field, fields.KEYWORD)):
            is_own[:] = [own == new for own, new in zip(given.own(docs), after, strict=True)]
            change.reverted[self.field] = ids.take(np.flatnonzero(is_own))
        if not is_own.all():
            fields.check_count({*snapshot.fields, self.field})
            as_lists = plan.as_lists or given.has_lists
            values = [
                held if held is None or as_lists or len(held) != 1 else held[0] for held in compress(after, ~is_own)
            ]
            change.values.append((self.field, ids.take(np.flatnonzero(~is_own)), cells.encode_all(values)))
            change.types[self.field] = fields.KEYWORD

        counts = Counter(given.counts)
        counts.update(label for held in after for label in held or ())
        counts.subtract(label for held in before for label in held or ())
        classes.prune(_names(+counts))
        if classes != Classes.stored(snapshot, self.field):
            change.attachments[Classes.attachment(self.field)] = classes.contents()
        kept = {own.label for own in classes.values() if own.description is not None} | set(+counts)
        if gone := {own.label for own in given.listed()} - kept:
            self._stage_predictions(snapshot, {own: plan.renamed.get(own) for own in gone}, len(kept) > 1, change)
        return Edit(self.field, ids.tolist(), before, after, (given.classes, classes), dict(plan.renamed))

    def _stage_predictions(
        self, snapshot: Snapshot, successors: Mapping[Label, Label | None], has_model: bool, change: Change
    ) -> None:
        """No prediction outlives its class, nor any the second class."""
        if (name := self.predicted_field) in snapshot.side and not self._owns_predicted_field(snapshot):
            side, by_name = snapshot.side[name].content, {label_key(old): new for old, new in successors.items()}
            values = [
                revised(cells.decode(cell), lambda own: by_name.get(label_key(own), own)) if has_model else None
                for cell in cells.split(side.column.values)
            ]
            change.values.append((name, side.ids.strings, cells.encode_all(values).take(side.column.codes)))

    def _owns_predicted_field(self, snapshot: Snapshot) -> bool:
        """Whether the documents have brought a field of that name."""
        name = self.predicted_field
        is_keyword = snapshot.fields.get(name, fields.KEYWORD) == fields.KEYWORD
        return not is_keyword or any(name in reader.segment.names for reader in snapshot.segments)


def revised(value: Any, successor: Callable[[Label], Label | None]) -> Any:
    """A label or a list of them, with each one replaced by its ``successor``, or left out if that is None."""
    if isinstance(value, list):
        return [own for own in dict.fromkeys(map(successor, value)) if own is not None]
    return None if value is None else successor(value)


def holds_labels(snapshot: Snapshot, name: str) -> bool:
    """Whether a field, which may be new, can be taught."""
    kind = snapshot.fields.get(name, fields.KEYWORD)
    is_short = kind == fields.KEYWORD or (kind == fields.TEXT and name in facet_fields(snapshot))
    return is_short and bool(_NAME.fullmatch(name)) and name.lower() not in _RESERVED


def _listed(label: Any) -> list[Label] | None:
    return label if label is None or isinstance(label, list) else [label]


def _names(labels: Iterable[Label] | None) -> set[str]:
    return set(map(label_key, labels or ()))


def _added(held: Held, labels: Held) -> Held:
    return (*(held or ()), *(own for own in labels or () if label_key(own) not in _names(held))) or held


def _removed(held: Held, labels: Held) -> Held:
    return tuple(own for own in held if label_key(own) not in _names(labels)) or None if held else held


_ACTIONS: dict[str, Callable[[Held, Held], Held]] = {
    "fill": lambda held, labels: labels if held is None else held,
    "set": lambda _, labels: labels,
    "add": _added,
    "remove": _removed,
}


def _each(action: Callable[[Held, Held], Held], labels: Held) -> Callable[[list[Held]], Iterable[Held]]:
    return lambda held: map(cache(lambda own: action(own, labels)), held)


def _undone(now: Held, before: Held, after: Held) -> Held:
    """Where only other labels have come or gone since, this step's own are still taken back."""
    if _names(now) == _names(after) and (now is None) == (after is None):
        return before
    came, went = _removed(after, before), _removed(before, after)
    if _names(came) <= _names(now) and (came or _names(after) & _names(now)):
        return _added(_removed(now, came), went)
    return now
