"""Keeps the values set by ``update``, and vectors, with their documents while files are read again."""

from collections.abc import Callable, Collection
from weakref import proxy

import numpy as np

from textlode.core.display import counted
from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.index import cells, content, fields
from textlode.index.commit import Change, altered_side_columns
from textlode.index.fields import CONTENT
from textlode.index.side_columns import SideColumn
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Postponed, Writer, WriterHook
from textlode.ingest import orphans, vectors
from textlode.ingest.link_fields import link_fields
from textlode.ingest.matching import Matching, Pair
from textlode.ingest.orphans import VECTORS, Orphans
from textlode.ingest.versions import Version, Versions, only_in, with_content
from textlode.kernels.strings import Strings


class WouldOrphan(Exception):
    """A job was called off, because some values would have found no successor.

    ``sources`` has their files, and those whose documents have moved into them: the two must be synced together.
    """

    def __init__(self, sources: set[str]) -> None:
        super().__init__(sources)
        self.sources = sources


class ValueCarrier(WriterHook):
    """Moves values at each commit, under its lock, so that none which was set before the commit is left behind.

    It raises ``WouldOrphan`` rather than make orphans of the values from the ``protected`` sources.
    """

    def __init__(self, writer: Writer, protected: frozenset[str] = frozenset()) -> None:
        self.protected = protected
        self.writer: Writer = proxy(writer)  # a cycle would keep the files of old commits open
        self.has_moved: Callable[[Version], bool] = lambda _: (
            False
        )  # whether a document's file is now in another source
        self.orphaned = 0  # documents whose values have found no successor
        self._succession: _Succession | None = None
        self._is_checkpoint = False
        writer.hooks.insert(0, self)  # The anchors follow what this does.

    def committing(self, is_checkpoint: bool) -> None:
        """Index again the documents that get values for their text or links, and match ahead of the lock."""
        writer, self._is_checkpoint = self.writer, is_checkpoint
        self._succession = _Succession(writer.committed, writer.draft, self.has_moved)
        latest = Snapshot.latest(writer.directory, writer.committed)
        if not (change := self._change_for(latest)[0]):
            return
        types = writer.draft.fields
        indexed = [name for name in types if types[name] == fields.TEXT or link_fields([name])]
        if indexed := [name for name in indexed if name in latest.side]:
            writer.set_values(self._succession.restated(latest, change, indexed))

    def publishing(self, current: Snapshot, change: Change) -> None:
        moves, orphaned = self._change_for(current)
        succession, self._succession = self._succession, None
        if not (moves and succession and change.draft):
            return
        change.forgotten += moves.forgotten
        given = succession.moved_vectors(current)
        for name, ids, column in moves.values:
            if name == VECTORS:
                given += vectors.from_cells(current, ids, column)
            else:
                change.values.append((name, ids, column))
        change.attachments |= moves.attachments | vectors.attachments(current, change.draft, given)
        self.orphaned += orphaned

    def _change_for(self, current: Snapshot) -> tuple[Change | None, int]:
        """What the commit must do to the values of ``current``, and how many documents' values become orphans."""
        assert self._succession
        if not (current.side or orphans.count(current) or vectors.stored(current)):
            return None, 0
        if self._is_checkpoint and self._succession.would_lose(current):
            raise Postponed  # Its successor may be in a file that has not been read yet.
        change, lost = self._succession.change(current)
        if self.protected and (sources := self.protected.intersection(lost[fields.SOURCE].tolist())):
            raise WouldOrphan(set(sources | (self.protected & self._succession.origins(sources))))
        return change, len(lost)

    def report(self) -> None:
        if self.orphaned:
            self.writer.note(
                f"The values that were set on {counted(self.orphaned, 'document')} have no document now, and are kept "
                "aside. They return if that content does. To export them: textlode orphans INDEX -o FILE, or "
                "index.orphans()."
            )


class _Succession:
    """What became of the documents of one commit in the draft of the next."""

    def __init__(self, before: Snapshot, after: Snapshot, has_moved: Callable[[Version], bool]) -> None:
        self.before, self.after, self.has_moved = before, after, has_moved

    @on_demand
    def old(self) -> Versions:
        return Versions(self.before, only_in(self.before, self.after))

    @on_demand
    def new(self) -> Versions:
        return Versions(self.after, only_in(self.after, self.before))

    @on_demand
    def matching(self) -> Matching:
        return Matching(self.old, self.new)

    @on_demand
    def _held_before(self) -> set[int]:
        """The contents of new documents that the index had already."""
        docs = with_content(self.before, self.new.contents)
        return set(Versions(self.before, docs).contents.tolist()) - {content.EMPTY}

    def _with_values(self, current: Snapshot) -> np.ndarray:
        """The ranks of the old documents that have values."""
        masks = [side.content.ids.find(self.old.ids) >= 0 for side in current.side.values()] if len(self.old) else []
        return np.flatnonzero(np.any(masks, axis=0))

    def _with_vectors(self, current: Snapshot) -> np.ndarray:
        return np.flatnonzero(vectors.embedded(current, self.before, self.old.docs))

    def would_lose(self, current: Snapshot) -> bool:
        """Whether a document that has values or vectors has gone, and has not come back as it was."""
        ranks = np.union1d(self._with_values(current), self._with_vectors(current))
        return bool(len(ranks)) and bool(np.any(self.matching.in_place(ranks) < 0))

    def origins(self, sources: Collection[str]) -> set[str]:
        """The old sources of the documents that these have now."""
        successors = self.matching.unchanged(np.arange(len(self.old))).tolist()
        pairs = ((old, self.new.all[rank]) for old, rank in zip(self.old.all, successors, strict=True) if rank >= 0)
        return {old.source for old, new in pairs if new.source in sources}

    def moved_vectors(self, current: Snapshot) -> list[vectors.Given]:
        """The vectors of the documents from files whose text is the same, with the ids that those have now.

        The user's own cannot be made again, so they also stay with a document that only reads differently.
        """
        ranks = self._with_vectors(current)
        if not len(ranks := ranks[self.old.contents[ranks] != 0]):
            return []
        successors = (self.matching.unedited if vectors.are_own(current) else self.matching.unchanged)(ranks)
        ranks, successors = ranks[successors >= 0], successors[successors >= 0]
        return [(self.new.ids.take(successors), vectors.points_of(current, self.before, self.old.docs[ranks]))]

    def change(self, current: Snapshot) -> tuple[Change, Orphans]:
        """Values go to their documents' successors. Failing that they go to a copy, or else join the orphans."""
        change, waiting = Change(), Orphans.stored(current)
        awaited = set(waiting.hashes.tolist())

        def is_elsewhere(pair: Pair) -> bool:
            old, new = pair
            is_known = new.content in awaited or new.content in self._held_before
            return (is_known and not old.key) or self.has_moved(old)  # A row may well come to repeat another.

        ranks = self._with_values(current)
        if vectors.are_own(current):
            ranks = np.union1d(ranks, self._with_vectors(current))
        successors = self.matching.successors(ranks, is_elsewhere) if len(ranks) else ranks
        self._move(current, change, ranks[successors >= 0], successors[successors >= 0])
        lost = self._orphan(current, change, ranks[successors < 0])
        returned = self.new.docs[np.isin(self.new.contents, waiting.hashes)] if len(waiting) else ranks[:0]
        if len(lost) or len(returned):
            self._adopt(current, change, lost, with_content(self.after, lost.hashes), are_new=False)
            self._adopt(current, change, waiting, returned, are_new=True)
            change.attachments[orphans.ATTACHMENT] = Orphans.concatenate([waiting, lost]).compact().contents()
        return change, lost.compact()

    def _move(self, current: Snapshot, change: Change, ranks: np.ndarray, successors: np.ndarray) -> None:
        if not len(ranks):
            return
        old, new = self.old.ids.take(ranks), self.new.ids.take(successors)
        if len(moved := np.flatnonzero(~old.equals(new))):
            old, new = old.take(moved), new.take(moved)
            change.forgotten.append(old)
            for name, side in current.side.items():
                places = side.content.ids.find(old)
                if len(rows := np.flatnonzero(places >= 0)):
                    change.values.append((name, new.take(rows), side.content.column.cells(places[rows])))

    def _orphan(self, current: Snapshot, change: Change, ranks: np.ndarray) -> Orphans:
        ids, docs = self.old.ids.take(ranks), self.old.docs[ranks]
        values = {name: side.content.apply(ids, cells.nulls(len(ids))) for name, side in current.side.items()}
        if len(ranks):
            change.forgotten.append(ids)
            if vectors.are_own(current):
                values[VECTORS] = vectors.as_cells(current, vectors.points_of(current, self.before, docs))
        return Orphans.of(self.before, docs, values).compact()

    def _adopt(self, current: Snapshot, change: Change, waiting: Orphans, docs: np.ndarray, are_new: bool) -> None:
        """Give orphans to those of ``docs`` that have their content, in each field where these have no value."""
        if not (len(waiting) and len(docs)):
            return
        rows, ids = waiting.heirs(Versions(self.after, docs), are_new)
        sides = {name: side.content for name, side in current.side.items()}
        sides |= altered_side_columns(current, change, current.fields, waiting.fields)
        for name in waiting.fields:
            values = waiting[name].take(rows)
            held = sides.get(name, SideColumn.empty()).apply(ids, cells.nulls(len(ids)))
            is_free = waiting.filled(name)[rows] & (cells.first_bytes(held) == cells.NULL[0])
            if name == VECTORS:
                is_free &= ~vectors.embedded(current, self.after, self.after.find(ids))
            if len(given := np.flatnonzero(is_free)):
                change.values.append((name, ids.take(given), values.take(given)))
            waiting.clear(name, rows[is_free | held.equals(values)])

    def restated(self, current: Snapshot, change: Change, names: Collection[str]) -> Change:
        """For some fields, the values that the new documents have after a change. They were indexed without them."""
        restated = Change(forgotten=change.forgotten)
        sides = altered_side_columns(current, change, current.fields, names)
        for name in names:
            side = sides.get(name) or current.side[name].content
            if len(rows := np.flatnonzero(side.ids.find(self.new.ids) >= 0)):
                ids = self.new.ids.take(rows)
                restated.values.append((name, ids, side.apply(ids, cells.nulls(len(ids)))))
        return restated


def followed(shown: Snapshot, current: Snapshot, ids: Strings) -> Strings:
    """The ids that some documents of one commit have in a later one. A document that has gone is an error."""
    if shown.manifest.segments == current.manifest.segments:
        return ids
    before, now = shown.require(ids), current.find(ids)
    if (
        np.all(now >= 0)
        and shown.cells(before, [CONTENT])[CONTENT].equals(current.cells(now, [CONTENT])[CONTENT]).all()
    ):
        return ids
    old, new = Versions(shown, only_in(shown, current)), Versions(current, only_in(current, shown))
    ranks = old.ranks_of(before)
    changed = np.flatnonzero(ranks >= 0)
    successors = Matching(old, new).successors(ranks[changed])
    if np.any(successors < 0):
        gone = ids[changed[np.argmin(successors)]]
        raise InputError(f"The document {gone!r} has been deleted since the index was opened, so nothing was set.")
    choice = np.arange(len(ids))
    choice[changed] = len(ids) + successors
    return Strings.concatenate([ids, new.ids]).take(choice)
