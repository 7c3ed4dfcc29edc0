"""Finds where a source has gone: with the index, into a newly named source, or file by file into another one."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import numpy as np

from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.index import content
from textlode.index.fields import CONTENT
from textlode.index.snapshot import Snapshot
from textlode.index.writer import rows_of
from textlode.ingest.ledger import Ledger, as_prefix, prefixes
from textlode.ingest.matching import Matching
from textlode.ingest.versions import Version, Versions
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents
from textlode.reading.walk import File, Listing, list_files

_SAMPLE = 50


def moved_with_index(ledger: Ledger, home: str) -> dict[str, str]:
    """The new paths of the sources that stand beside the index as they did before it was moved or copied."""
    moves = {}
    for path, source in ledger.sources.items():
        if not (home and source.home) or source.home == home:
            continue

        def moved(name: str, before: str = source.home) -> str:
            return os.path.realpath(Path(home, os.path.relpath(name, before)))

        with suppress(ValueError):  # They were on different drives.
            if moved(path) != path and _most_exist(list(map(moved, _sample(ledger.files_of(path))))):
                moves[path] = moved(path)
    return moves


def _sample(files: Sequence[str]) -> list[str]:
    return sorted(files)[:: len(files) // _SAMPLE + 1]


def _most_exist(files: Sequence[str]) -> bool:
    return bool(files) and 2 * sum(map(os.path.isfile, files)) >= len(files)


def vanished(ledger: Ledger) -> list[str]:
    """The sources that are no longer where they were. A link that was left in a folder's place does not count."""
    return [
        path
        for path, source in ledger.sources.items()
        if not source.is_wildcard
        if not os.path.exists(path) or (ledger.is_folder(path) and os.path.realpath(path) != path)  # noqa: PTH110
    ]


def predecessors(ledger: Ledger, missing: Mapping[str, list[str]], new: Set[str], listing: Listing) -> dict[str, str]:
    """For ``missing`` sources, given with their files, the new ones that look like them before they are read."""
    files = [file for file in listing.files if file.folder is None and file.name not in ledger.entries]
    by_name = {Path(file.path).name: file.path for file in files}
    by_inode = {(file.inode, Path(file.path).suffix): file.path for file in files}
    folders = {as_prefix(path): path for path in listing.folders if path in new}
    holders = defaultdict(list)  # the new folders, under the names that files have within them
    for file in listing.files if missing else ():
        for prefix in filter(folders.__contains__, prefixes(file.name)):
            holders[file.name.removeprefix(prefix)].append(folders[prefix])
    found, namesakes = {}, {Path(path).name: [path] for path in folders.values()}
    for old, known in missing.items():
        if entry := ledger.entries.get(old):
            found[old] = by_name.get(Path(old).name) or by_inode.get((entry.inode, Path(old).suffix))
        else:
            inner = [name.removeprefix(as_prefix(old)) for name in _sample(known)]
            likely = chain(namesakes.get(Path(old).name, ()), *(holders[name][:_SAMPLE] for name in inner))
            found[old] = next((path for path in likely if _most_exist([as_prefix(path) + n for n in inner])), None)
    return {old: path for old, path in found.items() if path and path in new}


def turned_up(before: Snapshot, after: Snapshot, missing: Mapping[str, list[str]], read: Collection[str]) -> list[str]:
    """The ``missing`` sources, given with their files, at least half of which are among the files just ``read``."""
    if not (missing and read and before.count):
        return []
    old = Versions(before, before.docs_from(name for files in missing.values() for name in files))
    matching, ranks = Matching(old, Versions(after, after.docs_from(read))), defaultdict(list)
    for version in old.all:
        ranks[version.source].append(version.rank)

    def share_found(name: str) -> float:
        sample = ranks[name][:: len(ranks[name]) // _SAMPLE + 1]
        return float((matching.successors(np.array(sample), is_elsewhere=lambda _: True) >= 0).mean())

    def has_moved(files: list[str]) -> bool:
        shares = list(map(share_found, _sample([name for name in files if name in ranks])))
        return any(shares) and 2 * sum(shares) >= len(shares)

    return [source for source, files in missing.items() if has_moved(files)]


class OtherSources:
    """Looks for a document in the sources that a sync leaves alone, before another takes over its name."""

    def __init__(self, ledger: Ledger, listed: Sequence[File], sources: Collection[str]) -> None:
        self._entries, self._listed = dict(ledger.entries), listed
        self._others = {path: source for path, source in ledger.sources.items() if path not in sources}
        self._contents: dict[tuple[str, str], set[int]] = {}

    @on_demand
    def _files(self) -> dict[str, list[File]]:
        """Their files, under their sizes and under their inodes."""
        listed, found = {file.name for file in self._listed}, defaultdict(list)
        for path, source in self._others.items():
            own = ReadOptions.from_json(source.options)
            with suppress(InputError):
                for file in list_files([path], own.include, own.exclude).files:
                    if file.name not in listed:
                        found[f"size {file.size}"].append(file)
                        found[f"inode {file.device} {file.inode or None}"].append(file)
        return found

    def holds(self, version: Version) -> bool:
        """Whether the document's file has been moved or copied to one of them since it was last read."""
        if not (entry := self._entries.get(version.source)):
            return False

        def changed(key: str) -> list[File]:
            return [file for file in self._files.get(key, ()) if file.changed_ns >= entry.read_ns]

        copies = changed(f"size {entry.size}")
        is_moved = bool(changed(f"inode {entry.device} {entry.inode}"))
        return is_moved or any(version.content in self._read(file, entry.options) for file in copies)

    def _read(self, file: File, options: str) -> set[int]:
        if (file.name, options) not in self._contents:
            found = self._contents[file.name, options] = set()
            with closing(Documents([], ReadOptions.from_json(options)).read_files([file])) as batches:
                for rows in (rows for batch, _ in batches for rows in rows_of(batch)):
                    found.update(content.from_cells(rows[CONTENT]).tolist())
        return self._contents[file.name, options]
