"""The files of some sources as they were last seen, and which of them differ now."""

import glob
import os
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from textlode.core.errors import InputError
from textlode.ingest.plan import Patterns
from textlode.reading.walk import File, Listing, Skipped, Subtrees, fits_wildcard, list_files, printable, upwards

Seen = File | Skipped


class WatchedFiles:
    """``away`` has the sources that cannot be listed, and since when. Nothing is concluded about their files.

    ``to_watch`` has the folders in which changes happen, each with whether its sub-folders count.
    """

    def __init__(self, sources: Mapping[str, Patterns], wildcards: Collection[str], listing: Listing) -> None:
        self._sources, self._wildcards = sources, wildcards
        self.seen = _by_path(listing)
        self.away: dict[str, float] = {}
        self._holders = _holders(self.seen)
        self._folders = set(listing.folders)
        self.to_watch = self._to_watch()
        self._own_output = set()  # Reading a log of the watcher's own work would add a line to it.
        for descriptor in 1, 2:
            with suppress(OSError):
                status = os.fstat(descriptor)
                self._own_output.add((status.st_dev, status.st_ino or -1))

    def _to_watch(self) -> dict[str, bool]:
        """A file is watched through its folder, since saving replaces it."""
        folders: dict[str, bool] = {}
        for source in self._sources:
            parent = os.path.dirname(source)  # noqa: PTH120
            folder = source if source in self._folders else parent
            if source in self._wildcards:
                folder = next(each for each in upwards(source) if glob.escape(each) == each or os.path.isdir(each))  # noqa: PTH112
            is_deep = folder != parent or "**" in source or self._matches_folder(source)
            folders[folder] = folders.get(folder, False) or is_deep
        return folders

    def _matches_folder(self, source: str) -> bool:
        return source in self._wildcards and any(fits_wildcard(folder, source) for folder in self._folders)

    def look(self, paths: Iterable[str] | None = None) -> dict[str, Seen | None]:
        """Look at these files and folders, or at all. Returns what was last seen of each file that differs now."""
        within = None if paths is None else Subtrees(paths)
        listings, were_away = [], set(self.away)
        for source, patterns in self._sources.items():
            if not within or source in self._wildcards or source in within or within.leads_to(source):
                try:
                    listings.append(list_files([source], *patterns, within))
                    self.away.pop(source, None)
                except InputError:
                    self.away.setdefault(source, time.monotonic())
        if (returned := were_away - self.away.keys()) and within:
            self.away |= dict.fromkeys(returned, time.monotonic())
            return self.look()
        listing = listings[0] if len(listings) == 1 else Listing.concatenate(listings)
        if not self._folders.issuperset(listing.folders):
            self._folders.update(listing.folders)
            self.to_watch = self._to_watch()
        found, seen = _by_path(listing), self.seen
        changed = {
            path: seen.get(path) for path, now in found.items() if returned or self._differs(seen.get(path), now)
        }
        missing = (self._known(within) if within else seen.keys()) - found.keys()
        changed |= {path: seen.pop(path) for path in self.reachable(missing)}
        seen.update(found)
        self._holders |= _holders(changed)
        return changed

    def _differs(self, old: Seen | None, new: Seen) -> bool:
        if old == new:
            return False
        if isinstance(old, File) and isinstance(new, File):
            is_same = (old.size, old.modified_ns, old.changed_ns) == (new.size, new.modified_ns, new.changed_ns)
            return not is_same and (new.device, new.inode) not in self._own_output
        return True

    def _known(self, within: Subtrees) -> set[str]:
        known = self.seen.keys() & within.paths
        if folders := tuple(path.rstrip(os.sep) + os.sep for path in within.paths & self._holders):
            known.update(path for path in self.seen if path.startswith(folders))
        return known

    def reachable(self, paths: Iterable[str]) -> set[str]:
        """Those that belong to no source that is away. A source within another goes as any part of that does."""
        if not self.away:
            return set(paths)
        present = Subtrees(self._folders.intersection(self._sources) - self.away.keys())
        away = Subtrees(source for source in self.away if source not in present)
        wildcards = away.paths.intersection(self._wildcards)
        return {
            path
            for path in paths
            if path not in away and not any(fits_wildcard(own, each) for each in wildcards for own in upwards(path))
        }

    def listing(self, paths: Collection[str]) -> Listing:
        """What was last seen of some files, for a sync that leaves all others alone."""
        found = [self.seen.get(path) for path in sorted(paths)]
        sources = [source for source in self._sources if source not in self.away]
        matched = sorted(self._folders - self._sources.keys())
        return Listing(
            files=[each for each in found if isinstance(each, File)],
            folders=[*filter(self._folders.__contains__, sources), *filter(os.path.isdir, matched)],
            wildcards=[printable(source) for source in sources if source in self._wildcards],
            skipped=[each for each in found if isinstance(each, Skipped)],
            sources=sources,
            only=frozenset(map(printable, paths)),
        )


def _by_path(listing: Listing) -> dict[str, Seen]:
    found: list[Seen] = [*listing.skipped, *listing.files]
    return {each.path: each for each in found}


def _holders(paths: Iterable[str]) -> set[str]:
    """The folders that hold these files, at any depth."""
    return {folder for parent in {path.rpartition(os.sep)[0] for path in paths} for folder in upwards(parent)}
