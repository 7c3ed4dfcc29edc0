"""Which of an index's files have been removed, as opposed to being on a disk that is not mounted."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from textlode.core.errors import InputError
from textlode.ingest.ledger import Ledger, identity
from textlode.reading.walk import File, Listing, fits_wildcard


def gone_files(ledger: Ledger, listing: Listing, allow_empty: bool) -> set[str]:
    """The names whose documents must go: those missing from the listed folders and wildcards, and former names."""

    @cache
    def devices() -> set[int]:
        """Those of the sources. A disk may get another number when it is mounted again, so old numbers count too."""
        known = {entry.device for name in listed if (entry := ledger.entries.get(name))}
        return known | {Path(each).stat().st_dev for each in listing.folders} | {file.device for file in listing.files}

    def has_disk(name: str) -> bool:
        return name not in ledger.entries or ledger.entries[name].device in devices()

    listed = {file.name for file in listing.files}
    gone = _former_names(ledger, listing.files) - listed
    for folder in listing.folders:
        known = [name for name in ledger.known_under(folder) if name not in gone]
        missing = {name for name in known if name not in listed and is_gone(name)}
        if not allow_empty:
            _check_mounted(folder, [name for name in missing if ledger.held.get(name)], has_disk)
        gone |= missing
    for name in ledger.entries.keys() - listed if listing.wildcards else ():
        if any(fits_wildcard(name, each) for each in listing.wildcards) and is_gone(name) and has_disk(name):
            gone.add(name)
    return gone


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


def _check_mounted(folder: str, missing: list[str], has_disk: Callable[[str], bool]) -> None:
    """``missing`` are the folder's files that have documents and are not there."""
    if missing and not any(Path(folder).iterdir()):
        cause = f"{folder} is empty, as if its disk were not mounted"
    elif lost := [name for name in missing if not has_disk(name)]:
        cause = f"{min(lost)} was on a disk that no longer seems to be mounted"
    else:
        return
    raise InputError(
        f"{cause}, so nothing was changed. If its files were removed on purpose, use --allow-empty "
        "(allow_empty=True) to drop their documents."
    )
