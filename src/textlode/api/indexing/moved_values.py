"""Keeps the values set by ``update`` with documents whose ids change, as when a file is renamed."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import xxhash

from textlode.core.strings import Strings
from textlode.index.commit import Change
from textlode.index.fields import ID, SOURCE
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer

_DOCS_AT_ONCE = 256


class _Document(NamedTuple):
    id: str
    source: str
    digest: int  # of its text


# Documents with the same text are told apart by their file's name, their place within it, or their folder.
_KEYS: tuple[Callable[[_Document], object], ...] = (
    lambda each: each.id.rpartition(os.sep)[2],
    lambda each: each.id.removeprefix(each.source),
    lambda each: tuple(each.id.rsplit(os.sep, 2)[1:]),
    lambda each: None,
)


def values_wait(writer: Writer, before: Snapshot) -> bool:
    """Whether a document with values has left since ``before``. A commit would drop the text that they follow."""
    sides = Snapshot.latest(writer.directory, writer.committed).side.values()  # update needs no writer's lock
    if not (sides and before.count):
        return False
    writer.flush()
    valued = Strings.concatenate([side.content.ids.strings for side in sides])
    return bool(np.any((before.find(valued) >= 0) & (writer.draft.find(valued) < 0)))


def carry_values(writer: Writer, before: Snapshot, sources: Collection[str]) -> None:
    """Give the values of documents that have left since ``before`` to the new ones with the same text.

    ``sources`` are the files that were read or dropped. A document with an id of its own inherits nothing.
    """
    if not (sources and values_wait(writer, before)):
        return
    after, latest = writer.draft, Snapshot.latest(writer.directory, writer.committed)
    arrived = [each for each in _only_in(after, before, sources) if each.id.startswith(each.source)]
    pairs = _pair(_only_in(before, after, sources), arrived) if arrived else {}
    old, new, change = Strings.of(list(pairs)), Strings.of(list(pairs.values())), Change()
    for name, side in latest.side.items():
        places = side.content.ids.find(old)
        if len(rows := np.flatnonzero((places >= 0) & (side.content.ids.find(new) < 0))):
            change.values.append((name, new.take(rows), side.content.column.cells(places[rows])))
            change.types[name] = latest.fields[name]
    if change.values:
        writer.delete(old)  # so that another file of the old name starts afresh
        writer.set_values(change)


def _only_in(snapshot: Snapshot, other: Snapshot, sources: Collection[str]) -> list[_Document]:
    docs, found = snapshot.docs_from(sources), []
    for start in range(0, len(docs), _DOCS_AT_ONCE):
        cells = snapshot.cells(docs[start : start + _DOCS_AT_ONCE], [ID, SOURCE, "text"])
        text = cells["text"]
        for row in np.flatnonzero(other.find(cells[ID]) < 0).tolist():
            digest = xxhash.xxh3_64_intdigest(text.data[text.offsets[row] : text.offsets[row + 1]].tobytes())
            found.append(_Document(cells[ID][row], cells[SOURCE][row], digest))
    return found


def _pair(left: list[_Document], arrived: list[_Document]) -> dict[str, str]:
    """Old ids with their new ones, where only one document on each side fits."""
    pairs: dict[str, str] = {}
    for key in _KEYS:
        groups: dict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (documents, paired) in enumerate([(left, set(pairs)), (arrived, set(pairs.values()))]):
            for each in documents:
                if each.id not in paired:
                    groups[each.digest, key(each)][side].append(each.id)
        pairs |= {old[0]: new[0] for old, new in groups.values() if len(old) == len(new) == 1}
    return pairs
