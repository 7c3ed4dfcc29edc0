"""Deletes the documents that a file had before it was read again."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.documents.batches import PART
from textlode.index import cells
from textlode.index.fields import ID
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer
from textlode.kernels.strings import Strings


class Replacement:
    """The documents that the writer's draft has now are the old ones. Use it until the next commit."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self._before = writer, writer.draft
        self._outdated: list[str] = []
        self._kept: list[Strings] = []

    def outdate(self, source: str) -> None:
        self._outdated.append(source)

    def keep(self, ids: Strings) -> None:
        self._kept.append(ids)

    def salvage(self, source: str, parts: Sequence[str], add_waiting: Callable[[], None]) -> int:
        """Keep the old documents of some parts of a file, such as members of an archive, that have not come again.

        Returns how many those are.
        """
        if not _within(self._before, self._before.docs_from([source]), source, parts).any():
            return 0
        add_waiting()
        self.writer.flush()
        draft, docs = self.writer.draft, self._old_docs([source])
        docs = docs[_within(draft, docs, source, parts)]
        ids = draft.cells(docs, [ID])[ID]
        kept = np.flatnonzero(draft.find(ids) == docs)  # On a cluster, those that have come again are still there.
        self.keep(ids.take(kept))
        return len(kept)

    def apply(self) -> None:
        if self._outdated:
            self.writer.flush()
            self.writer.remove(self._old_docs(self._outdated))
            self._outdated, self._kept = [], []

    def _old_docs(self, sources: Sequence[str]) -> np.ndarray:
        """Those that no new document has replaced, and that are not to be kept."""
        draft, old = self.writer.draft, {reader.segment for reader in self._before.segments}
        is_old = np.zeros(draft.size + 1, bool)  # The last place takes the ids that are not found.
        for span, reader in draft.spans():
            is_old[span] = reader.segment in old
        is_old[draft.find(Strings.concatenate(self._kept))] = False
        docs = draft.docs_from(sources)
        return docs[is_old[docs]]


def _within(snapshot: Snapshot, docs: np.ndarray, source: str, parts: Sequence[str]) -> np.ndarray:
    """Whether each of a file's documents came from one of these parts of it."""
    if source in parts:
        return np.ones(len(docs), bool)
    found, wanted = snapshot.cells(docs, [ID, PART]), set(parts)
    names = [cells.decode(part) or id for id, part in zip(found[ID].tolist(), cells.split(found[PART]), strict=True)]

    def is_within(name: str) -> bool:
        ends = (place for place in range(len(source), len(name)) if name[place] in "/#")
        return name in wanted or any(name[:end] in wanted for end in ends)

    return np.array(list(map(is_within, names)), bool)
