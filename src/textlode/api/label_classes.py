"""What an index remembers of the classes that are taught in a field: their number keys and descriptions."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from textlode.index.array_file import Contents
from textlode.index.snapshot import Snapshot
from textlode.models.classifier.labels import label_key

Label = str | int | float
KEYS = "1234567890"


class LabelClass(NamedTuple):
    """``key`` is the digit that gives the label. A class with a ``description``, even "", was named in advance."""

    label: Label
    key: str | None = None
    description: str | None = None


class Classes(dict[str, LabelClass]):
    """Classes by ``label_key``. They are committed with the labels, so a key means the same in any browser."""

    @staticmethod
    def attachment(field: str) -> str:
        return f"classes of {field}"

    @classmethod
    def stored(cls, snapshot: Snapshot, field: str) -> Self:
        if not (file := snapshot.attachments.get(cls.attachment(field))):
            return cls()
        with file.parsing():
            return cls((label_key(row[0]), LabelClass(*row)) for row in file.info["classes"])

    def contents(self) -> Contents | None:
        return Contents({"classes": list(self.values())}) if self else None

    def include(self, labels: Iterable[Label]) -> None:
        """Remember some labels, and give a key to each that has none, while there are keys."""
        for label in labels:
            own = self.get(label_key(label), LabelClass(label))
            self[label_key(label)] = own._replace(key=own.key or self._free_key())

    def _free_key(self) -> str | None:
        """A key that has lost its class is the last to get another, since fingers still know its old meaning."""
        taken = {own.key for own in self.values() if own.key}
        after = max(map(KEYS.index, taken), default=-1) + 1
        return next((key for key in KEYS[after:] + KEYS[:after] if key not in taken), None)

    def rename(self, old: Label, new: Label | None) -> None:
        """A new name inherits the key and the description. A class that is there already keeps its own."""
        own = self.pop(label_key(old), LabelClass(old))
        if new is not None:
            other = self.get(label_key(new), own)
            description = own.description if other.description is None else other.description
            self[label_key(new)] = LabelClass(new, other.key or own.key, description)

    def restore(self, before: "Classes", after: "Classes") -> None:
        """Take back the step from ``before`` to ``after``, for the classes that have not changed since."""
        changed = [name for name in before | after if before.get(name) != after.get(name) == self.get(name)]
        keys = {before[name].key for name in changed if name in before}
        for name in changed:
            own = self.pop(name, None)
            if own and name not in before:  # Documents may have been given this label since.
                self[name] = LabelClass(own.label, None if own.key in keys else own.key)
        for name in filter(before.__contains__, changed):
            is_taken = before[name].key and before[name].key in {own.key for own in self.values()}
            self[name] = before[name]._replace(key=self._free_key()) if is_taken else before[name]

    def prune(self, used: Collection[str]) -> None:
        """Forget the classes that no document has, unless they were named in advance."""
        for name in [name for name, own in self.items() if name not in used and own.description is None]:
            del self[name]
