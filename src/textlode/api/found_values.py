"""The values that were found in a selection's documents: counted, opened as sets, and saved as fields."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, islice

import numpy as np
import pyarrow as pa

from textlode.api.document_sets import DocumentSets
from textlode.api.labelling import holds_labels
from textlode.api.selection import Selection
from textlode.core.display import Record, Records, counted
from textlode.core.errors import ConflictError, InputError, check_choice
from textlode.documents.columns import STRINGS
from textlode.documents.names import distinct_names, field_name, same_fields
from textlode.extract.tables import whole_date
from textlode.index import bitsets
from textlode.index.fields import CONTENT, DATE, ID
from textlode.index.snapshot import Snapshot, id_strings
from textlode.models.classifier.labels import label_key

VALUES_SHOWN = 30
_LONGEST_NAME = 80  # characters of a value in a set's name

ByDocument = Mapping[str, Sequence[str]]  # from an id to that document's values


class FoundValues:
    """For each field, the documents that have each value. Values that differ only in case or spacing are one.

    Args:
        selection: where they were looked for.
        read: the ids of the documents that could be read.
        found: for each field, the values of the documents that have any.
    """

    def __init__(self, selection: Selection, read: list[str], found: Mapping[str, ByDocument]) -> None:
        self.selection, self.read = selection, read
        self._holders = {name: _holders(own) for name, own in found.items()}

    def holders(self, field: str) -> dict[str, list[str]]:
        """Each value of a ``field``, the commonest first, with the ids of the documents that have it."""
        check_choice("field", field, self._holders)
        return self._holders[field]

    def by_document(self, field: str) -> dict[str, list[str]]:
        """The values of a ``field`` in each document that has any."""
        values: dict[str, list[str]] = {}
        for value, ids in self.holders(field).items():
            for id in ids:
                values.setdefault(id, []).append(value)
        return values

    def counts(self, field: str, containing: str = "") -> Record:
        """A ``field``'s commonest ``values`` ``containing`` some text, and how many such ``distinct`` ones there are.

        Each comes with the kept set of its documents.
        """
        holders, wanted = self.holders(field), label_key(containing)
        sets = DocumentSets.of(self.selection.index)
        values = [value for value in holders if not wanted or wanted in label_key(value)]
        shown = [
            (value, sets.keep(f"{field}: {value[:_LONGEST_NAME]}", holders[value]).summary())
            for value in islice(values, VALUES_SHOWN)
        ]
        return {"field": field, "distinct": len(values), "values": shown}

    def summaries(self) -> list[Record]:
        """Each field's ``counts``, its number of ``documents``, and a name under which it could be saved."""
        return [
            self.counts(field) | {"documents": len(self.by_document(field)), "save_as": self._free_name(field)}
            for field in self._holders
        ]

    def table(self) -> Records[Record]:
        """A row for each value, with its number of documents. A whole date is a date, for a sheet to take as one."""
        rows = (
            {"field": field, "value": whole_date(value) or value, "documents": len(ids)}
            for field, own in self._holders.items()
            for value, ids in own.items()
        )
        return Records(rows, ["field", "value", "documents"])

    def documents_table(self) -> pa.Table:
        """A row for each document that was read, with a list of its values of each field."""
        snapshot = self.selection.snapshot
        heads = snapshot.table(snapshot.require(self.read), [ID, *({"title"} & snapshot.fields.keys())])
        lists = [pa.array(map(self.by_document(field).get, self.read), STRINGS) for field in self._holders]
        return pa.table([*heads.columns, *lists], distinct_names(["document", *heads.column_names[1:], *self._holders]))

    def save(self, field: str, name: str, *, overwrite: bool = False) -> Record:
        """Commit the values of a ``field`` as the index's field ``name``. Returns that, and the ``documents``' number.

        A document that has been changed or deleted since it was read is left out.

        Raises:
            ConflictError: some of the documents have values in that field, and ``overwrite`` was not given.
        """
        index, values = self.selection.index, self.by_document(field)
        index.refresh()
        snapshot = index.snapshot
        name = next(iter(same_fields(snapshot.names, name)), name)
        if not _is_free(snapshot, name):
            raise InputError(
                f"Values cannot be saved as {name!r}. Choose a name of letters, digits and _ "
                f"that the documents do not have, such as {self._free_name(field)}."
            )
        ids, docs = _unchanged(self.selection.snapshot, snapshot, self.read)
        is_held = np.zeros(len(ids), bool)
        if name in snapshot.fields:
            is_held = ~bitsets.to_mask(snapshot.values(name).lacking())[docs]
        if is_held.any() and not overwrite:
            raise ConflictError(f"The field {name} has values already in {counted(int(is_held.sum()), 'document')}.")
        ids = [id for id, held in zip(ids, is_held.tolist(), strict=True) if held or id in values]
        is_single = all(len(own) == 1 for own in values.values())
        index.update(ids, **{name: [values[id][0] if is_single and id in values else values.get(id) for id in ids]})
        return {"field": name, "documents": sum(id in values for id in ids)}

    def _free_name(self, field: str) -> str:
        name, snapshot = field_name(field), self.selection.snapshot
        return name if _is_free(snapshot, name) else f"found_{name}"


def _holders(found: ByDocument) -> dict[str, list[str]]:
    written = Counter(value for values in found.values() for value in values)
    keys = {value: label_key(value) for value in written}
    spellings = {keys[value]: " ".join(value.split()) for value, _ in reversed(written.most_common())}
    holders: dict[str, list[str]] = {}
    for id, values in found.items():
        for key in dict.fromkeys(map(keys.__getitem__, values)):
            holders.setdefault(spellings[key], []).append(id)
    return dict(sorted(holders.items(), key=lambda own: (-len(own[1]), own[0])))


def _is_free(snapshot: Snapshot, name: str) -> bool:
    """Whether a field is new, or has only values that were set in the index."""
    brought = [own for reader in snapshot.segments for own in reader.segment.names]
    return (holds_labels(snapshot, name) or snapshot.fields.get(name) == DATE) and not same_fields(brought, name)


def _unchanged(then: Snapshot, now: Snapshot, ids: list[str]) -> tuple[list[str], np.ndarray]:
    """Those of some documents that still have their content, and their numbers now."""
    before, docs = (snapshot.find(id_strings(ids)) for snapshot in (then, now))
    is_same = docs >= 0
    old, new = then.cells(before[is_same], [CONTENT]), now.cells(docs[is_same], [CONTENT])
    is_same[is_same] = old[CONTENT].equals(new[CONTENT])
    return list(compress(ids, is_same)), docs[is_same]
