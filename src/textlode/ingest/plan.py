"""Which files a sync looks at, and with which options: those given now, over those that their sources remember."""

import glob
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from textlode.core.progress import notice
from textlode.ingest.gone_files import gone_files
from textlode.ingest.ledger import Ledger, Source, as_prefix, prefixes
from textlode.ingest.moved_sources import moved_with_index, predecessors, vanished
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents
from textlode.reading.walk import File, Listing, fits_wildcard, list_files, printable

Patterns = tuple[tuple[str, ...], tuple[str, ...]]


class SyncPlan:
    """For ``documents``, or for all the index's sources if that names none. It brings the ledger's sources up to date.

    gone: the files and sources whose documents must go.
    vanished: the files of each missing source that a newly named one may have come from.
    expects_moves: whether one of those looks like a newly named one.
    failures: why some sources were passed over.
    missing: those of them that are not there.
    unmounted: the folders whose disks seem to be away. Their missing files are not ``gone``.
    """

    def __init__(
        self, ledger: Ledger, home: Path | None, documents: Documents, allow_empty: bool, reset_options: bool
    ) -> None:
        self._ledger, self._home = ledger, os.path.realpath(home) if home else ""
        self._given, self._reset = documents.given_options, reset_options
        self._for_file = cache(self._merge_for_file)
        self._of_folder = cache(self._inherited)  # for use once the sources are remembered
        self._parsed = cache(ReadOptions.from_json)
        self._former_options: dict[str, str] = {}
        self._wildcards = [path for path, source in ledger.sources.items() if source.is_wildcard]
        self.gone: set[str] = set()
        self.vanished: dict[str, list[str]] = {}
        self.expects_moves = False
        self.failures: dict[str, str] = {}
        self.missing: list[str] = []
        named, moves = documents.listing.sources, moved_with_index(ledger, self._home)
        if documents.sources:
            moves = moves and _overlapping(moves, named)
        else:
            named = self._present([path for path in ledger.sources if path not in moves], allow_empty)
        self._follow(moves)
        paths = list(dict.fromkeys([*named, *moves.values()]))
        self._find_predecessors(set(paths) - ledger.sources.keys(), documents.listing)
        self._remember(paths, documents.listing)
        self.listing = self._list(paths, documents)
        self.files = ledger.place(self.listing.files, self.listing.folders)
        gone, self.unmounted = gone_files(ledger, self.listing, allow_empty)
        self.gone |= gone
        if self.gone:
            self.gone -= {file.name for file in self.files}.union(paths)

    def options_for(self, file: File) -> str:
        """A known file keeps the options that it was read with, and a new one gets those of its source."""
        entry = self._ledger.entries.get(name := file.name)
        known = entry.options if entry else self._former_options.get(name)
        if known or file.is_stream:
            return self._for_file(known or "")
        if self._wildcards or file.path in self._ledger.sources:
            return self._for_file(self._inherited(file.path))
        return self._for_file(self._of_folder(file.path.rpartition(os.sep)[0]))

    def _merge_for_file(self, remembered: str) -> str:
        values = json.loads(remembered) if remembered and not self._reset else {}
        return ReadOptions.from_json(json.dumps(values | self._given | {"include": (), "exclude": ()})).to_json()

    def _merge_for_source(self, remembered: str, is_known: bool) -> str:
        """A source goes on taking in all the files that it was ever asked to include."""
        values = json.loads(remembered) if remembered and not self._reset else {}
        merged = values | self._given
        if is_known and remembered and not self._reset and self._given.get("include"):
            merged["include"] = sorted({*values["include"], *merged["include"]}) if "include" in values else ()
        return ReadOptions.from_json(json.dumps(merged)).to_json()

    def _inherited(self, path: str) -> str:
        """The options of the nearest source that holds a path."""
        sources = self._ledger.sources
        if path not in sources:
            path = next((wildcard for wildcard in self._wildcards if fits_wildcard(path, wildcard)), path)
        while path not in sources and path != (parent := path.rpartition(os.sep)[0]):
            path = parent
        return sources[path].options if path in sources else ""

    def _present(self, paths: Iterable[str], allow_empty: bool) -> list[str]:
        """Those of the remembered sources that can be read. A file that was deleted from its folder is gone."""
        present = []
        for path in paths:
            source = self._ledger.sources[path]
            if source.is_guessed:
                self.failures[path] = (
                    f"{printable(path)} was indexed before options were remembered. Name it once, with its options."
                )
            elif any(glob.iglob(path, recursive=True)) if source.is_wildcard else os.path.exists(path):  # noqa: PTH110, PTH207
                present.append(path)
            elif allow_empty or self._is_deleted(path):
                self._drop(path)
            else:
                self.missing.append(path)
                self.failures[path] = (
                    f"{printable(path)} is missing, and its documents were kept. If it has moved, name its new place. "
                    "To drop them, use --allow-empty (allow_empty=True)."
                )
        return present

    def _is_deleted(self, path: str) -> bool:
        """Whether a missing source is a file whose folder and disk are still there."""
        with suppress(OSError, KeyError):
            return Path(path).parent.stat().st_dev == self._ledger.entries[printable(path)].device
        return False

    def _drop(self, source: str) -> None:
        self.gone.update([source, *self._ledger.files_of(source)])

    def _follow(self, moves: Mapping[str, str]) -> None:
        """Read sources that were moved or copied together with the index in their new places."""
        for old, new in moves.items():
            self._hand_over(old, new)
            self._drop(old)
        if moves:
            old, new = map(printable, next(iter(moves.items())))
            notice(f"The index has moved with its sources, so {new} takes the place of {old}.")

    def _find_predecessors(self, new: set[str], listing: Listing) -> None:
        ledger = self._ledger
        if new:
            self.vanished = {path: ledger.files_of(path) for path in vanished(ledger) if path not in self.gone}
            for old, path in predecessors(ledger, self.vanished, new, listing).items():
                self._hand_over(old, path)
                self.expects_moves = True

    def _hand_over(self, old: str, new: str) -> None:
        """Give the options of a source, and of its files, to those that take their places."""
        ledger, old_name, new_name = self._ledger, printable(old), printable(new)
        ledger.remember(new, ledger.sources.get(new) or ledger.sources[old])
        for name in ledger.files_of(old):
            if name in ledger.entries:
                self._former_options[new_name + name.removeprefix(old_name)] = ledger.entries[name].options

    def _remember(self, paths: list[str], listing: Listing) -> None:
        """Options that are given for a folder hold for the sources within it too."""
        ledger, merge = self._ledger, cache(self._merge_for_source)
        folders = tuple(map(as_prefix, listing.folders)) if self._given or self._reset else ()
        inner = [path for path in ledger.sources if path.startswith(folders)]
        for path in dict.fromkeys([*paths, *inner]):
            known = ledger.sources.get(path)
            is_wildcard = known.is_wildcard if known else printable(path) in listing.wildcards
            options = merge(self._inherited(path), bool(known and not known.is_guessed))
            ledger.remember(path, Source(options, self._home, is_wildcard))
        self._wildcards = [path for path, source in ledger.sources.items() if source.is_wildcard]

    def patterns(self, source: str) -> Patterns:
        """The wildcards that include and exclude a source's files."""
        own = self._parsed(self._ledger.sources[source].options)
        return tuple(self._given.get("include", own.include)), tuple(own.exclude)

    def _list(self, paths: list[str], documents: Documents) -> Listing:
        """The files of the sources. ``documents`` has listed them already, unless remembered patterns choose others."""
        listed, groups = documents.listing, defaultdict(list)
        if listed.only is not None:
            return listed
        for path in paths:
            groups[self.patterns(path)].append(path)
        if groups.keys() <= {(documents.options.include, documents.options.exclude)} and paths == listed.sources:
            return listed
        streams = Listing([file for file in listed.files if file.is_stream])
        return Listing.concatenate([streams, *(list_files(own, *patterns) for patterns, own in groups.items())])


def _overlapping(moves: Mapping[str, str], named: Iterable[str]) -> dict[str, str]:
    """The moves that end at a named path, inside one, or at a folder that holds one."""
    paths = set(map(as_prefix, named))
    holders = {prefix for path in paths for prefix in prefixes(path)}
    return {
        old: new
        for old, new in moves.items()
        if as_prefix(new) in holders or not paths.isdisjoint(prefixes(as_prefix(new)))
    }
