"""What an index remembers of the files that it has read. It is committed together with their documents."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from textlode.index.array_file import Contents
from textlode.index.fields import SOURCE
from textlode.index.snapshot import Snapshot
from textlode.reading.formats import READERS_VERSION, TABLES
from textlode.reading.formats.detection import format_by_name
from textlode.reading.limits import Limits
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File, Listing, Skipped, printable

ATTACHMENT = "files"
_MAY_HOLD_TABLES = (*TABLES, "excel", "zip", None)


class Entry(NamedTuple):
    """``state`` is the file's size and times and the options that it was read with. ``identity`` outlasts a rename.

    ``batches`` has a digest of each batch of rows that a large table's file began with.
    """

    state: str
    documents: int
    skipped: list[Skipped]
    device: int
    identity: str
    batches: Sequence[str] = ()


class Ledger:
    def __init__(self, snapshot: Snapshot, options: ReadOptions) -> None:
        stored = snapshot.attachments.get(ATTACHMENT)
        folders, rows = json.loads(stored.array("entries").tobytes()) if stored else ([], {})
        self.folders: set[str] = set(folders)  # all that were ever named
        self.entries = {
            name: Entry(state, documents, skipped and [Skipped(*each) for each in skipped], *others)
            for name, (state, documents, skipped, *others) in rows.items()
        }
        self.held = _documents_by_source(snapshot)
        self.altered = False
        self._limits = _digest(astuple(options.limits))
        self._for_tables = _digest((READERS_VERSION, replace(options, include=(), exclude=(), limits=Limits())))
        self._for_others = _digest((READERS_VERSION, options.format, options.passages))

    def _state(self, file: File, had_trouble: bool) -> str:
        options = self._for_tables if format_by_name(file.path) in _MAY_HOLD_TABLES else self._for_others
        return (
            f"{file.size} {file.modified_ns} {file.changed_ns} {options} {self._limits * had_trouble} {file.folder!r}"
        )

    def place(self, listing: Listing) -> list[File]:
        """The files, each with its sub-folder of the outermost folder that was ever named.

        So indexing a part of a folder by itself changes no label.
        """
        named = {printable(folder).rstrip(os.sep) + os.sep for folder in listing.folders}
        self.altered |= not named <= self.folders
        self.folders |= named
        outermost_first = sorted(self.folders, key=len)

        def placed(file: File) -> File:
            root = next(filter((name := file.name).startswith, outermost_first), None)
            if root is None:
                return file
            folder = name[len(root) : max(name.find(os.sep, len(root)), 0)]
            return file if folder == file.folder else file._replace(folder=folder)

        return list(map(placed, listing.files))

    def former_names(self, files: Iterable[File]) -> set[str]:
        """The paths under which some of these very files were read before they were moved or renamed."""
        new = {_identity(file): file for file in files if file.inode and file.name not in self.entries}
        return {
            name
            for name, entry in (self.entries.items() if new else ())
            if (file := new.get(entry.identity)) and (is_gone(name) or _is_other_spelling(name, file))
        }

    def is_current(self, file: File) -> bool:
        """Whether reading the file again would give the documents that the index has of it."""
        entry = self.entries.get(name := file.name)
        return (
            entry is not None
            and entry.state == self._state(file, bool(entry.skipped))
            and entry.documents == self.held.get(name, 0)
            and not (entry.skipped and any(skipped.retry for skipped in entry.skipped))
        )

    def record(self, file: File, documents: int, skipped: list[Skipped], batches: list[str]) -> None:
        name = file.name
        entry = Entry(self._state(file, bool(skipped)), documents, skipped, file.device, _identity(file), batches)
        self.altered |= entry != self.entries.get(name)
        self.entries[name], self.held[name] = entry, documents

    def intact_batches(self, name: str) -> Sequence[str]:
        """The file's ``Entry.batches``, if the index still has all its documents."""
        entry = self.entries.get(name)
        return entry.batches if entry and entry.documents == self.held.get(name, 0) else ()

    def lose(self, source: str, documents: int) -> None:
        """Note that another source has taken over some of this one's ids."""
        self.held[source] = self.held.get(source, 0) - documents
        if source in self.entries:
            self.entries[source] = self.entries[source]._replace(documents=self.held[source], batches=())

    def known_under(self, folder: str) -> list[str]:
        prefix = folder.rstrip(os.sep) + os.sep
        return [name for name in self.entries.keys() | self.held.keys() if name.startswith(prefix)]

    def forget(self, name: str) -> None:
        self.altered |= self.entries.pop(name, None) is not None
        self.held.pop(name, None)

    def contents(self) -> Contents:
        contents = Contents()
        data = json.dumps([sorted(self.folders), self.entries]).encode()
        contents.put("entries", np.frombuffer(data, np.uint8), compress=True)
        return contents


def is_gone(path: str) -> bool:
    """Whether a file is surely no longer there. One that cannot be looked at may be."""
    try:
        return Path(path).is_dir() or not Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False


def _identity(file: File) -> str:
    return f"{file.inode} {file.size} {file.modified_ns}"


def _is_other_spelling(path: str, file: File) -> bool:
    """Whether a path leads to the file, as it does through a link that was left in a moved folder's place."""
    try:
        return Path(path).samefile(file.path) and Path(path).stat().st_nlink == 1
    except OSError:
        return False


def _digest(values: tuple[object, ...]) -> str:
    return xxhash.xxh32_hexdigest(repr(values).encode())


def _documents_by_source(snapshot: Snapshot) -> dict[str, int]:
    if not snapshot.count:
        return {}
    column = snapshot.column(SOURCE)
    counts = np.bincount(column.codes[snapshot.live], minlength=len(column.values))
    used = np.flatnonzero(counts)
    return dict(zip(column.values.take(used).tolist(), counts[used].tolist(), strict=True))
