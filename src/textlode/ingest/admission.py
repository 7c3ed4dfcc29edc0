"""Whether a table's fields and ids fit into the index. A table that does not is left out whole."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.strings import Strings, StringTable
from textlode.index import fields
from textlode.index.writer import Writer
from textlode.ingest.ledger import Ledger
from textlode.reading.walk import File

MOST_FIELDS = fields.MAX_FIELDS - 100  # The rest are kept for documents and for ``update``.
TOO_MANY_FIELDS = f"its columns would take the index over the limit of {fields.MAX_FIELDS:,} fields"
_TAKEN = "its id"


class Refused(Exception):
    """Some files must be left out, for these reasons, after rows of theirs were indexed. The run starts again."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons


def clash(id: str, holder: str) -> str:
    """The reason for leaving out a table that has another source's id."""
    return f"{_TAKEN} {id!r} belongs to a document from {holder or 'Python or standard input'}"


def is_clash(reason: str) -> bool:
    return reason.startswith(_TAKEN)


class Admission:
    """``rereading`` has the files of this run, which give up their old ids unless they cannot be read.

    ``borrowed`` has files that are not in this run, and have changed or gone since they were read. A table may take
    their ids, but is refused, for the reason given here, unless it proves to be that file in another place.
    """

    def __init__(self, writer: Writer, ledger: Ledger, files: Sequence[File], replace: bool) -> None:
        self.writer, self.ledger, self.replace = writer, ledger, replace
        self.rereading = {file.name for file in files if not file.is_stream}
        self.borrowed: dict[str, dict[str, str]] = {}
        self._names = set(writer.draft.fields)
        self._claimants = [] if replace else list(self.rereading)
        self._has_rivals = len(files) > 1

    @on_demand
    def _claimed(self) -> StringTable:
        """The ids of this run. Each file holds its own path from the start, which an export has as an id."""
        return StringTable(self._claimants)

    def refusal(self, ids: Strings, names: Collection[str], source: str) -> str | None:
        """Why some rows of one file, with these fields, cannot be added. If they can, their ids are claimed."""
        if len(self._names.union(names)) > MOST_FIELDS:
            return TOO_MANY_FIELDS
        holders = {row: holder for row, holder in sorted(self._holders(ids).items()) if holder != source}
        firsts: dict[str, int] = {}
        for row, holder in holders.items():
            firsts.setdefault(holder, row)
        for holder, row in () if self.replace else firsts.items():
            if not self.may_borrow(holder, source, ids[row]):
                return clash(ids[row], holder)
        for holder, count in Counter(holders.values()).items():
            self.ledger.lose(holder, count)
        self._admit(ids, names, [source] * len(ids) if self._has_rivals else [])
        return None

    def admits_together(self, ids: Strings, names: Collection[str], sources: list[str]) -> bool:
        """Whether the rows of several files all fit. If not, each file must be admitted by itself."""
        is_free = all(holder == sources[row] for row, holder in self._holders(ids).items())
        if fits := is_free and len(self._names.union(names)) <= MOST_FIELDS:
            self._admit(ids, names, sources)
        return fits

    def may_borrow(self, holder: str, source: str, id: str) -> bool:
        entry = self.ledger.entries.get(holder)
        if not entry or holder in self.rereading or not source:
            return False
        with suppress(OSError):
            if entry.describes(os.stat(holder)):  # noqa: PTH116
                return False
        self.borrowed.setdefault(holder, {}).setdefault(source, clash(id, holder))
        return True

    def _holders(self, ids: Strings) -> dict[int, str]:
        """The source of each id that is held, by its place in ``ids``."""
        holders: dict[int, str] = {}
        if (snapshot := self.writer.draft).count:
            docs, column = snapshot.find(ids), snapshot.column(fields.SOURCE)
            rows = np.flatnonzero(docs >= 0)
            codes = column.codes[docs[rows]]
            for code in np.unique(codes).tolist():
                if (holder := column.values[code]) not in self.rereading:
                    holders |= dict.fromkeys(rows[codes == code].tolist(), holder)
        if self._has_rivals:
            numbers = self._claimed.find(ids)
            holders |= {row: self._claimants[numbers[row]] for row in np.flatnonzero(numbers >= 0).tolist()}
        return holders

    def _admit(self, ids: Strings, names: Collection[str], sources: list[str]) -> None:
        self._names.update(names)
        if sources:
            self._claimants += compress(sources, (self._claimed.add(ids) >= len(self._claimants)).tolist())
