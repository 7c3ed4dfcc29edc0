"""Copies of the files that some documents were read from."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from textlode.api.index import Index
from textlode.core.display import Record, Records, counted
from textlode.core.errors import InputError, StorageError
from textlode.core.files import write_errors
from textlode.core.overwriting import check_outside_index
from textlode.core.progress import notice, progress
from textlode.core.protocols import StrPath
from textlode.index import cells
from textlode.index.fields import ID, SOURCE
from textlode.ingest.ledger import Ledger
from textlode.reading.members import take_members
from textlode.search.context import Where

_NO_FILE = "it was not read from a file"
_GONE = "its file is gone, or cannot be read"
_SHARED = "it is not a file of its own, and its file holds documents that are not selected"
_UNFIT = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^\.+$|[. ]+$|(?i:^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)))')
_EXTENSION = re.compile(r"(?:\.\w{1,10})?\Z")
_LONGEST_NAME = 200  # bytes, before an extension or a number


def copy_originals(index: Index, folder: StrPath, where: Where = None) -> list[Record]:
    """Copy the files of an ``index``'s documents that match ``where`` into a new or empty ``folder``.

    Files keep their times, and their places below the folder that they share. Members are taken out of their archive,
    and messages out of their mailbox. A table, or an Outlook store, is copied only if all its documents are selected.

    Returns:
        A record for each document: its ``id``, and its ``file`` in the folder or the ``reason`` why it has none.
    """
    target, searcher = Path(folder).expanduser(), index.searcher
    check_outside_index(target)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{folder} holds something already. Name a new or empty folder.")
    snapshot, selected = searcher.snapshot, searcher.filter(where).mask
    if not selected.any():
        raise InputError("No document is selected, so there is nothing to copy.")
    docs = np.flatnonzero(snapshot.live)
    found = snapshot.cells(docs, [ID, "parent", SOURCE])
    ids, parents, sources = ([cells.decode(cell) for cell in cells.split(column)] for column in found.values())
    held: dict[str, set[str]] = defaultdict(set)  # by source: its documents, with passages as the one that they are of
    chosen: dict[str, dict[str, str]] = defaultdict(dict)  # by source: the same for each id that is selected
    for id, parent, source, is_selected in zip(ids, parents, sources, selected[docs].tolist(), strict=True):
        whole = parent if source and isinstance(parent, str) and parent.startswith(source) else id
        held[source].add(whole)
        if is_selected:
            chosen[source][id] = whole

    copier, copies = _Copier(target, [source for source in chosen if source]), Records[Record]()
    ledger = Ledger(snapshot)
    with progress("Copying", len(chosen)) as advance:
        for source, wholes in chosen.items():
            entry = ledger.entries.get(source)  # It counts those too that have been deleted since.
            is_all = len(wholes) >= max(ledger.held.get(source, 0), entry.documents if entry else 0)
            wanted = set(wholes.values())
            files, reason = copier.copy(source, wanted, held[source], is_all) if source else ({}, _NO_FILE)
            copies += [
                {"id": id, "file": files.get(whole), "reason": None if whole in files else reason}
                for id, whole in wholes.items()
            ]
            advance(1)
    _report(copies, copier.statuses, ledger)
    return copies


def _report(copies: list[Record], statuses: dict[str, os.stat_result], ledger: Ledger) -> None:
    firsts = {copy["reason"]: copy["id"] for copy in reversed(copies)}
    for reason, count in Counter(copy["reason"] for copy in copies if copy["reason"]).items():
        notice(f"No copy of {counted(count, 'document')}, such as {firsts[reason]}: {reason}.")
    read = ((source, ledger.entries[source], status) for source, status in statuses.items() if source in ledger.entries)
    if changed := [source for source, entry, status in read if not entry.describes(status)]:
        notice(f"{counted(len(changed), 'file')} changed after being indexed, such as {changed[0]}.")


class _Copier:
    """Puts files in a folder, under names that any system takes and that no two share."""

    def __init__(self, folder: Path, sources: list[str]) -> None:
        self.folder = folder
        self.statuses: dict[str, os.stat_result] = {}
        self._names: set[str] = set()
        levels = zip(*(Path(source).parent.parts for source in sources), strict=False)
        self._shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))

    def copy(self, source: str, wanted: set[str], held: set[str], is_all: bool) -> tuple[dict[str, str], str]:
        """The copy of each ``wanted`` document, out of those ``held`` from one file, and why any other has none."""
        if os.path.realpath(source) != source or not (os.access(source, os.R_OK) and Path(source).is_file()):
            return {}, _GONE
        self.statuses[source] = status = Path(source).stat()
        parts = Path(source).parts[self._shared :]
        files = {} if source in held else self._members(source, parts, {id: _outermost(id, held) for id in wanted})
        if len(files) < len(wanted) and (is_all or source in held):
            with Path(source).open("rb") as content:
                name = self._write(parts, "", content)
            os.utime(self.folder / name, ns=(status.st_atime_ns, status.st_mtime_ns))
            files = dict.fromkeys(wanted, name) | files
        return files, _SHARED

    def _members(self, source: str, parts: Sequence[str], members: dict[str, str]) -> dict[str, str]:
        files: dict[str, str] = {}
        failures: list[StorageError] = []

        def take(id: str, extension: str, content: BinaryIO) -> None:
            rest = id[len(source) + 1 :]
            try:
                files[id] = self._write([*parts, *re.split("[/#]", rest)], extension, content)
            except StorageError as error:  # A reader would take it for a damaged member.
                failures.append(error)

        take_members(source, set(members.values()), take)
        if failures:
            raise failures[0]
        return {id: files[member] for id, member in members.items() if member in files}

    def _write(self, parts: Sequence[str], extension: str, content: BinaryIO) -> str:
        *folders, last = (_portable(part) for part in parts if part)
        stem, suffix = os.path.splitext(last)  # noqa: PTH122
        if extension and suffix.lower() != f".{extension}":
            stem, suffix = last, f".{extension}"
        for depth in range(len(folders)):
            while "/".join(folders[: depth + 1]).casefold() in self._names:  # A file has this folder's name.
                folders[depth] += "_"
        name, number = "/".join([*folders, stem + suffix]), 1
        while name.casefold() in self._names or (self.folder / name).exists():
            name = "/".join([*folders, f"{stem} ({(number := number + 1)}){suffix}"])
        self._names.add(name.casefold())
        with write_errors(path := self.folder / name):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)
        return name


def _portable(name: str) -> str:
    """A name that any system takes. One that is cut short keeps its extension."""
    stem = _EXTENSION.sub("", name)
    return _UNFIT.sub("_", stem.encode()[:_LONGEST_NAME].decode(errors="ignore") + name[len(stem) :])


def _outermost(id: str, documents: set[str]) -> str:
    """The document that this one is embedded in, as a file is in a PDF, or else itself."""
    return next((id[: cut.start()] for cut in re.finditer("/", id) if id[: cut.start()] in documents), id)
