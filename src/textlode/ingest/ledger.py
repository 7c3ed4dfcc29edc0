"""What an index remembers of its sources and their files. It is committed together with their documents.

A few recent changes are stored apart, so that a save does not rewrite the entries of all the other files.
"""

import json
import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.array_file import Contents, FileRef
from textlode.index.fields import SOURCE
from textlode.index.snapshot import Snapshot
from textlode.reading.formats import READERS_VERSION, TABLES
from textlode.reading.formats.detection import format_by_name
from textlode.reading.limits import Limits
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File, Skipped, fits_wildcard, printable

ATTACHMENT, _RECENT = "files", "recent-files"
_ENTRIES_PER_RECENT = 16
UNKNOWN = ""  # in place of options that were not recorded
_MAY_HOLD_TABLES = (*TABLES, "excel", "zip", None)


class Source(NamedTuple):
    """A file, folder or wildcard that was named to a sync.

    options: the reading options for its new files, as ``ReadOptions.to_json`` gives them.
    home: where the index was at the time, so that the source can be found again when both have moved.
    is_guessed: it comes from an index of format 1, and its options may not be all that were given.
    """

    options: str
    home: str
    is_wildcard: bool = False
    is_guessed: bool = False


class Entry(NamedTuple):
    """A file as it was last read.

    state: its size and times, its ``folder`` and the version of the readers.
    identity: what stays the same when it is renamed.
    batches: a digest of each batch of rows that a large table's file began with.
    """

    state: str
    documents: int
    skipped: list[Skipped]
    device: int
    identity: str
    options: str
    read_ns: int
    batches: Sequence[str] = ()

    @property
    def size(self) -> int:
        return int(self.state.partition(" ")[0])

    @property
    def inode(self) -> int:
        return int(self.identity.partition(" ")[0])

    def describes(self, status: os.stat_result) -> bool:
        return self.state.startswith(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} ")


@dataclass
class Stored:
    """One of the ledger's attachments. In that of recent changes, None stands for a file that was forgotten."""

    folders: list[str]
    sources: dict[str, Source]
    entries: dict[str, Any]


_PARSED: WeakValueDictionary[FileRef, Stored] = WeakValueDictionary()


def parsed(snapshot: Snapshot, attachment: str = ATTACHMENT) -> Stored:
    """It is not parsed again for as long as anyone holds the result, which must not be changed."""
    if not (file := snapshot.attachments.get(attachment)):
        return Stored([], {}, {})
    if stored := _PARSED.get(file.reference):
        return stored
    with file.parsing():
        folders, sources, rows = json.loads(file.array("entries").tobytes())
        entries = {name: row and Entry._make(row) for name, row in rows.items()}
        for entry in filter(attrgetter("skipped"), filter(None, entries.values())):
            entry.skipped[:] = [Skipped(*each) for each in entry.skipped]
        stored = Stored(folders, {path: Source(*source) for path, source in sources.items()}, entries)
    return _PARSED.setdefault(file.reference, stored)


class Ledger:
    """The entries of a commit, to be changed for the next. A few changes to many are stored by themselves."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._whole = stored = parsed(snapshot)
        self.entries: dict[str, Entry] = dict(stored.entries)
        self._recent: dict[str, Entry | None] = {}
        if _RECENT in snapshot.attachments:
            stored = parsed(snapshot, _RECENT)
            for name, entry in stored.entries.items():
                self._put(name, entry)
        self.folders = set(stored.folders)  # all that were ever named, each with a separator at its end
        self.sources = dict(stored.sources)
        self.altered = False

    @on_demand
    def held(self) -> dict[str, int]:
        """How many documents each file has in the index."""
        return source_sizes(self._snapshot)

    def _put(self, name: str, entry: Entry | None) -> None:
        self._recent[name], self.altered = entry, True
        if entry:
            self.entries[name] = entry
        else:
            self.entries.pop(name, None)

    def remember(self, path: str, source: Source) -> None:
        self.altered |= self.sources.get(path) != source
        self.sources[path] = source

    def place(self, files: Iterable[File], folders: Iterable[str]) -> list[File]:
        """The files, each with its sub-folder of the outermost folder that was ever named.

        So indexing a part of a folder by itself changes no label.
        """
        named = set(map(as_prefix, folders))
        self.altered |= not named <= self.folders
        self.folders |= named

        @cache
        def place_of(parent: str) -> tuple[str, int] | None:
            root = next(filter(self.folders.__contains__, prefixes(parent + os.sep)), None)
            return (parent[len(root) :].partition(os.sep)[0], parent.count(os.sep, len(root) - 1)) if root else None

        def placed(file: File) -> File:
            place = place_of(file.name.rpartition(os.sep)[0])
            if place is None or place == (file.folder, file.depth):
                return file
            return file._replace(folder=place[0], depth=place[1])

        return list(map(placed, files))

    def is_current(self, file: File, options: str) -> bool:
        """Whether reading the file with these options would give the documents that the index has of it."""
        entry = self.entries.get(name := file.name)
        if not entry or entry.state != _state(file):
            return False
        if entry.options != options:
            needs = format_by_name(file.path) in _MAY_HOLD_TABLES, bool(entry.skipped)
            if _that_matter(entry.options, *needs) != _that_matter(options, *needs):
                return False
            self._put(name, entry._replace(options=options))
        is_settled = not (entry.skipped and any(skipped.retry for skipped in entry.skipped))
        return is_settled and entry.documents == self.held.get(name, 0)

    def record(self, file: File, options: str, skipped: list[Skipped], batches: list[str], read_ns: int) -> None:
        """Note a file that has been read. ``held`` must have its number of documents."""
        name, state = file.name, _state(file)
        documents = self.held.get(name, 0)
        entry = Entry._make((state, documents, skipped, file.device, identity(file), options, read_ns, batches))
        if name not in self.entries or entry != self.entries[name]._replace(read_ns=read_ns):
            self._put(name, entry)

    def intact_batches(self, name: str) -> Sequence[str]:
        """The file's ``Entry.batches``, if the index still has all its documents."""
        entry = self.entries.get(name)
        return entry.batches if entry and entry.documents == self.held.get(name, 0) else ()

    def lose(self, source: str, documents: int) -> None:
        """Note that another source has taken over some of this one's ids."""
        self.held[source] = self.held.get(source, 0) - documents
        if source in self.entries:
            self._put(source, self.entries[source]._replace(documents=self.held[source], batches=()))

    def known_under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth. Ask before any file is recorded or forgotten."""
        prefix, names = as_prefix(folder), self._sorted_names
        return names[bisect_left(names, prefix) : bisect_left(names, prefix[:-1] + chr(ord(os.sep) + 1))]

    @on_demand
    def _sorted_names(self) -> list[str]:
        return sorted(self.entries | self.held)

    def is_folder(self, path: str) -> bool:
        return as_prefix(path) in self.folders

    def files_of(self, path: str) -> list[str]:
        """The known files of a source."""
        name = printable(path)
        if self.sources[path].is_wildcard:
            return [file for file in self.entries if fits_wildcard(file, name)]
        return self.known_under(path) if self.is_folder(path) else [name] * (name in self.entries)

    def forget(self, name: str) -> None:
        """Drop a file, or a source, that is gone."""
        if name in self.entries:
            self._put(name, None)
        self.altered |= bool(self.sources.pop(name, None))
        self.held.pop(name, None)

    def attachments(self) -> dict[str, Contents | None]:
        """What the next commit must store."""
        self.altered = False
        if len(self._recent) * _ENTRIES_PER_RECENT < len(self.entries):
            return {_RECENT: as_contents(self.folders, self.sources, self._recent)}
        self._recent = {}
        return {ATTACHMENT: as_contents(self.folders, self.sources, self.entries), _RECENT: None}


def as_contents(folders: Iterable[str], sources: dict[str, Source], entries: Mapping[str, Entry | None]) -> Contents:
    contents = Contents()
    data = json.dumps([sorted(folders), sources, entries], check_circular=False, separators=(",", ":")).encode()
    contents.put("entries", np.frombuffer(data, np.uint8), compress=True)
    return contents


def as_prefix(folder: str) -> str:
    return printable(folder).rstrip(os.sep) + os.sep


def prefixes(name: str) -> Iterator[str]:
    """The folders that hold a path, each with a separator at its end, the outermost first."""
    end = 0
    while end := name.find(os.sep, end) + 1:
        yield name[:end]


def identity(file: File) -> str:
    return f"{file.inode} {file.size} {file.modified_ns}"


def _state(file: File) -> str:
    return f"{file.size} {file.modified_ns} {file.changed_ns} {READERS_VERSION} {file.folder!r}"


@lru_cache(256)
def _that_matter(options: str, may_hold_tables: bool, had_trouble: bool) -> ReadOptions:
    """The options that bear on a file. Limits do only if it could not be read whole."""
    own = ReadOptions.from_json(options)
    kept = (
        own
        if may_hold_tables
        else ReadOptions(format=own.format, passages=own.passages, overlap=own.overlap, encoding=own.encoding)
    )
    return replace(kept, limits=own.limits if had_trouble else Limits())


def source_sizes(snapshot: Snapshot) -> dict[str, int]:
    """How many documents each file has in the index."""
    if not snapshot.count:
        return {}
    column, counts = snapshot.values(SOURCE).counted(snapshot.live_bits)
    return dict(zip(column.values.tolist(), counts.tolist(), strict=True))
