"""Whether a table's fields and ids fit into the index. A table that does not is left out whole."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index import fields
from textlode.index.writer import Writer, belongs_to
from textlode.ingest.ledger import Ledger, source_sizes
from textlode.kernels.strings import Strings, StringTable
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
    return f"{_TAKEN} {id!r} {belongs_to(holder)}"


def is_clash(reason: str) -> bool:
    return reason.startswith(_TAKEN)


class Admission:
    """The files of a run ask in turn, and the first to have an id keeps it. ``replace`` gives it to the last.

    ``rereading`` has the files of this run. Others may take their old ids, but give them back if the file has them
    again or cannot be read.

    ``borrowed`` has files that are not in this run, and have changed or gone since they were read. A table may take
    their ids, but is refused, for the reason given here, unless it proves to be that file in another place.
    """

    def __init__(self, writer: Writer, ledger: Ledger, files: Sequence[File], replace: bool) -> None:
        self.writer, self.ledger, self.replace = writer, ledger, replace
        self.rereading = {file.name for file in files if not file.is_stream}
        self.borrowed: dict[str, dict[str, str]] = {}
        self._in_run = frozenset(self.rereading)
        self._unfinished = set(self.rereading)
        self._taken: dict[str, dict[str, str]] = {}  # as ``borrowed``, for the old ids of unfinished files
        self._names = set(writer.draft.fields)
        self._claimants = list(self.rereading)
        self._has_rivals = len(files) > 1

    @on_demand
    def _claimed(self) -> StringTable:
        """The ids of this run. Each file holds its own path from the start, which an export has as an id."""
        return StringTable(self._claimants)

    @property
    def is_provisional(self) -> bool:
        """Whether a table that was let in may yet be refused, so that nothing must be committed."""
        return bool(self.borrowed or self._taken)

    def refusal(self, ids: Strings, names: Collection[str], source: str) -> str | None:
        """Why some rows of one file, with these fields, cannot be added. If they can, their ids are claimed."""
        if not self._has_room(names):
            return TOO_MANY_FIELDS
        if len(ids) and not self.replace:
            held, claimed = self._holders(ids, source)
            released = {row: holder for row, holder in held.items() if holder in self.rereading and row not in claimed}
            kept = {row: holder for row, holder in (held | claimed).items() if row not in released}
            for holder, id in _first_ids(ids, kept).items():
                if taken := self._taken.get(source, {}).get(holder):
                    raise Refused({holder: taken})
                if not self._may_borrow(holder, source, id):
                    return clash(id, holder)
            for holder, id in _first_ids(ids, released).items():
                if holder in self._unfinished:
                    self._taken.setdefault(holder, {}).setdefault(source, clash(id, holder))
            self._claim(ids, [source] * len(ids) if self._has_rivals else [])
        self._names.update(names)
        return None

    def admits_together(self, ids: Strings, names: Collection[str], sources: list[str]) -> bool:
        """Whether the rows of several files all fit. If not, each file must be admitted by itself."""
        if not self._has_room(names):
            return False
        if not self.replace:
            held, claimed = self._holders(ids, None)
            if any(holder != sources[row] for row, holder in (held | claimed).items()):
                return False
            self._claim(ids, sources)
        self._names.update(names)
        return True

    def finish(self, source: str, keeps_old: bool) -> None:
        """A file has been read. One that gave nothing keeps its old documents, and so their ids."""
        self._unfinished.discard(source)
        takers = self._taken.pop(source, {})
        if keeps_old:
            self.rereading.discard(source)
            if takers:
                raise Refused(takers)

    def record_losses(self) -> None:
        """Tell the ledger of the documents that sources have lost to others. No outdated ones must be left."""
        if self.replace or self.borrowed:
            self.writer.flush()
            sizes = source_sizes(self.writer.draft)
            for source, count in list(self.ledger.held.items()):
                if source not in self._unfinished and (lost := count - sizes.get(source, 0)) > 0:
                    self.ledger.lose(source, lost)

    def _has_room(self, names: Collection[str]) -> bool:
        return len(self._names) + len(set(names) - self._names) <= MOST_FIELDS

    def _may_borrow(self, holder: str, source: str, id: str) -> bool:
        entry = self.ledger.entries.get(holder)
        if not entry or holder in self._in_run or not source:
            return False
        with suppress(OSError):
            if entry.describes(os.stat(holder)):  # noqa: PTH116
                return False
        self.borrowed.setdefault(holder, {}).setdefault(source, clash(id, holder))
        return True

    def _holders(self, ids: Strings, but: str | None) -> tuple[dict[int, str], dict[int, str]]:
        """By places in ``ids``, the sources that have them in the index, and those that claimed them in this run."""
        held: dict[int, str] = {}
        claimed: dict[int, str] = {}
        if (snapshot := self.writer.draft).count:
            rows = np.flatnonzero((docs := snapshot.find(ids)) >= 0)
            column = snapshot.values(fields.SOURCE).of(docs[rows])
            codes, places = np.unique(column.codes, return_inverse=True)
            sources = np.array(column.values.take(codes).tolist(), object)
            is_other = (sources != but)[places]
            held = dict(zip(rows[is_other].tolist(), sources[places[is_other]].tolist(), strict=True))
        if self._has_rivals:
            numbers = self._claimed.find(ids)
            claimed = {row: self._claimants[numbers[row]] for row in np.flatnonzero(numbers >= 0).tolist()}
        return held, {row: holder for row, holder in claimed.items() if holder != but}

    def _claim(self, ids: Strings, sources: list[str]) -> None:
        if sources:
            self._claimants += compress(sources, (self._claimed.add(ids) >= len(self._claimants)).tolist())


def _first_ids(ids: Strings, holders: Mapping[int, str]) -> dict[str, str]:
    """The first id of each of the holders of some rows, in the order of the rows."""
    rows: dict[str, int] = {}
    for row, holder in sorted(holders.items()):
        rows.setdefault(holder, row)
    return {holder: ids[row] for holder, row in rows.items()}
