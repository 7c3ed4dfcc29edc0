"""Which of an index's files have been removed, as opposed to being on a disk that is not mounted."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from textlode.api.indexing.ledger import Ledger, is_gone
from textlode.core.errors import InputError
from textlode.reading.walk import Listing, fits_wildcard, printable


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
    gone = ledger.former_names(listing.files) - listed
    for folder in listing.folders:
        known = [name for name in ledger.known_under(printable(folder)) if name not in gone]
        missing = {name for name in known if name not in listed and is_gone(name)}
        if not allow_empty:
            _check_mounted(folder, [name for name in missing if ledger.held.get(name)], has_disk)
        gone |= missing
    for name in ledger.entries.keys() - listed if listing.wildcards else ():
        if any(fits_wildcard(name, each) for each in listing.wildcards) and is_gone(name) and has_disk(name):
            gone.add(name)
    return gone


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
