"""``Index.add(passages=...)``: records from Python as passages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.documents.batches import Batch, BatchSource, to_batches
from textlode.index import bitsets, fields
from textlode.index.writer import Writer
from textlode.kernels.strings import StringTable
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents


class RecordPassages(BatchSource):
    """Records, split as they are asked for."""

    def __init__(self, docs: Any, size: int, overlap: int | None) -> None:
        self.docs, self.size, self.overlap = docs, size, overlap
        self.counts: dict[str, int] = {}  # how many passages each record has

    def batches(self) -> Iterator[Batch]:
        from textlode.documents.passages import PASSAGE_TYPES, split_passages
        from textlode.documents.roles import text_columns, with_text

        for batch in to_batches(self.docs):
            table = batch.table
            table = with_text(table, [] if "text" in table.column_names else text_columns(table))
            table = split_passages(table, self.size, self.overlap)
            for name in table["id"].to_pylist():
                parent, _, number = name.rpartition("#p")
                self.counts[parent] = int(number)
            yield Batch(table, {name: kind for name, kind in PASSAGE_TYPES.items() if name in table.column_names})

    def drop_outdated(self, writer: Writer) -> None:
        """Delete what the index had of these records before: further passages, or a record as a whole."""
        writer.flush()
        draft, parents = writer.draft, StringTable(list(self.counts))
        if not self.counts:
            return
        passages = bitsets.members(draft.values("parent").equal_to(parents.strings) & draft.live_bits)
        docs = np.intersect1d(np.union1d(passages, draft.find(parents.strings)), draft.docs_from([""]))
        ids = draft.cells(docs, [fields.ID])[fields.ID]
        writer.changes.deleted += writer.remove(docs[np.flatnonzero(list(map(self._is_outdated, ids.tolist())))])

    def _is_outdated(self, name: str) -> bool:
        parent, _, number = name.rpartition("#p")
        if parent in self.counts and number.isdecimal():
            return int(number) > self.counts[parent]
        return name in self.counts


def in_passages(docs: Any, size: int | None, overlap: int | None) -> Any:
    """The documents under these two options of ``read``."""
    if isinstance(docs, Documents):
        given: dict[str, Any] = {"passages": size, "overlap": overlap}
        options = replace(docs.options, **{name: value for name, value in given.items() if value is not None})
        return Documents(docs.sources, options)
    options = ReadOptions(passages=size, overlap=overlap)
    if size is None:
        raise InputError("overlap is that of passages. Give passages too, as in passages=200.")
    return RecordPassages(docs, options.passages, overlap) if options.passages else docs
