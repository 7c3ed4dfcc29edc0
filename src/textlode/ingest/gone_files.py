"""Which of an index's files have been removed, as opposed to being on a disk that is not mounted."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from textlode.ingest.ledger import Ledger, as_prefix, identity
from textlode.reading.walk import File, Listing, fits_wildcard


class Unmounted(NamedTuple):
    """Why a folder's disk seems to be away, and the missing files that may be on it."""

    cause: str
    files: set[str]


def gone_files(ledger: Ledger, listing: Listing, allow_empty: bool) -> tuple[set[str], dict[str, Unmounted]]:
    """The names whose documents must go: those missing from the listed folders and wildcards, and former names.

    Also the folders of which some missing files are not among those.
    """

    @cache
    def devices() -> set[int]:
        """Those of the sources. A disk may get another number when it is mounted again, so old numbers count too."""
        known = {entry.device for name in listed if (entry := ledger.entries.get(name))}
        return known | {Path(each).stat().st_dev for each in listing.folders} | {file.device for file in listing.files}

    @cache
    def has_unlisted_file(device: int) -> bool:
        names = (name for name, entry in ledger.entries.items() if entry.device == device)
        return only is not None and any(not is_gone(name) for name in names if name not in only)

    def has_disk(name: str) -> bool:
        return not (entry := ledger.entries.get(name)) or entry.device in devices() or has_unlisted_file(entry.device)

    def known_under(folder: str) -> list[str]:
        if only is None:
            return ledger.known_under(folder)
        prefix = as_prefix(folder)
        return [name for name in only if name.startswith(prefix) and (name in ledger.entries or name in ledger.held)]

    listed, only = {file.name for file in listing.files}, listing.only
    gone, unmounted = _former_names(ledger, listing.files) - listed, {}
    for folder in listing.folders:
        missing = {name for name in known_under(folder) if name not in gone and name not in listed and is_gone(name)}
        if not allow_empty and (away := _unmounted(folder, set(filter(ledger.held.get, missing)), has_disk)):
            unmounted[folder] = away
        gone |= missing
    for name in (ledger.entries.keys() if only is None else only) - listed if listing.wildcards else ():
        if any(fits_wildcard(name, each) for each in listing.wildcards) and is_gone(name) and has_disk(name):
            gone.add(name)
    return gone.difference(*(away.files for away in unmounted.values())), unmounted


def is_gone(path: str) -> bool:
    """Whether a file is surely no longer there. One that cannot be looked at may be."""
    try:
        return Path(path).is_dir() or not Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False


def _former_names(ledger: Ledger, files: Iterable[File]) -> set[str]:
    """The paths under which some of these very files were read before they were moved or renamed."""
    if not ledger.entries:
        return set()
    new = {identity(file): file for file in files if file.inode and file.name not in ledger.entries}
    return {
        name
        for name, entry in (ledger.entries.items() if new else ())
        if (file := new.get(entry.identity)) and (is_gone(name) or _is_other_spelling(name, file))
    }


def _is_other_spelling(path: str, file: File) -> bool:
    """Whether a path leads to the file, as it does through a link that was left in a moved folder's place."""
    try:
        return Path(path).samefile(file.path) and Path(path).stat().st_nlink == 1
    except OSError:
        return False


def _unmounted(folder: str, missing: set[str], has_disk: Callable[[str], bool]) -> Unmounted | None:
    """``missing`` are the folder's files that have documents and are not there."""
    if missing and not any(Path(folder).iterdir()):
        return Unmounted(f"{folder} is empty, as if its disk were not mounted", missing)
    if lost := {name for name in missing if not has_disk(name)}:
        return Unmounted(f"{min(lost)} was on a disk that no longer seems to be mounted", lost)
    return None
