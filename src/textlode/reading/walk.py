"""From the sources that a user names to a list of files."""

import glob
import os
import stat
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from textlode.core.errors import REST_WAS_READ, InputError
from textlode.core.overwriting import INDEX_MANIFEST
from textlode.reading.formats.items import is_hidden, not_supported
from textlode.reading.formats.unsupported import name_of_bundle

STANDARD_INPUT = "-"
OTHER_LINES_READ = "the other lines were read"
# A listing on Windows lacks the device and the inode.
_status: Callable[[os.DirEntry[str]], os.stat_result] = os.stat if sys.platform == "win32" else os.DirEntry.stat


class File(NamedTuple):
    """A file to read. ``folder`` is the sub-folder of the source that holds it: "" at the top, None if it was named."""

    path: str
    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0
    folder: str | None = None
    is_stream: bool = False
    device: int = 0
    inode: int = 0
    depth: int = 0  # how many folders lie between the source and the file

    @property
    def name(self) -> str:
        """The path as valid Unicode."""
        return self.path if self.path.isascii() else printable(self.path)

    @property
    def relative_name(self) -> str:
        """The name from the source's folder down."""
        return os.sep.join(self.name.rsplit(os.sep, self.depth + 1)[-self.depth - 1 :])  # noqa: PTH118


class Skipped(NamedTuple):
    """A file, or a part of one, that was not read. ``retry`` says that the cause lies outside the file."""

    path: str
    reason: str
    retry: bool = False

    @property
    def is_partial(self) -> bool:
        """Whether only some lines, pages or records were passed over, and reading went on to the end."""
        return OTHER_LINES_READ in self.reason or self.reason.endswith(REST_WAS_READ)


@dataclass
class Listing:
    """The files of some sources, the folders and wildcards that were named, and what could not be listed.

    ``sources`` has the real path of each source as it was named, but for pipes. ``only`` has the names that were
    looked for, if the listing says nothing of the sources' other files.
    """

    files: list[File] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    wildcards: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    only: frozenset[str] | None = None

    @classmethod
    def concatenate(cls, listings: Sequence["Listing"]) -> "Listing":
        whole = cls()
        for name in "files", "folders", "wildcards", "skipped", "sources":
            setattr(whole, name, [item for each in listings for item in getattr(each, name)])
        whole.files = list({file.path: file for file in whole.files}.values())
        return whole


class Subtrees:
    """Some real paths of files and folders, with all that is beneath them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = frozenset(paths)
        self._on_the_way = {each for path in self.paths for each in upwards(path)}

    def __contains__(self, path: str) -> bool:
        return not self.paths.isdisjoint(upwards(path))

    def leads_to(self, path: str) -> bool:
        """Whether a path is one of them, or a folder that holds one."""
        return path in self._on_the_way


def upwards(path: str) -> Iterator[str]:
    """A path, and then each folder that holds it."""
    yield path
    while path != (path := os.path.dirname(path)):  # noqa: PTH120
        yield path


def root_of(file: File) -> str:
    """The folder in which a file was found, at any depth."""
    above = file.path.rpartition(f"{os.sep}{file.folder}{os.sep}")[0] if file.folder else ""
    return above or file.path.rpartition(os.sep)[0] or os.sep


def printable(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def list_files(
    sources: Iterable[str], include: Sequence[str] = (), exclude: Sequence[str] = (), within: Subtrees | None = None
) -> Listing:
    """Each file once, in the order of the sources and then of names. A source that cannot be read is an error.

    With ``within``, no other part of a folder is looked at.
    """
    listing = Listing()
    found: dict[str, File] = {}
    for source in chain.from_iterable(_expand(source, listing) for source in sources):
        try:
            for file in _files_of(source, listing, include, exclude, within):
                found.setdefault(file.path, file)
        except (OSError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot read {source[:200]}: {cause}. Check the path, and that its disk is mounted."
            ) from error
    listing.files = list(found.values())
    return listing


def _expand(source: str, listing: Listing) -> list[str]:
    """What a shell would have made of ``~`` and wildcards."""
    if not source:
        raise InputError("A source is empty. Name a file or a folder; . is the current one.")
    if source.startswith(("http://", "https://")):
        raise InputError(
            f"{source[:200]} is a web address, and textlode fetches nothing. Save the site first, as with wget "
            "--mirror, and name its folder."
        )
    source = os.path.expanduser(source)  # noqa: PTH111
    if source == STANDARD_INPUT or os.path.lexists(source):
        if source != STANDARD_INPUT and (os.path.isfile(source) or os.path.isdir(source)):  # noqa: PTH112, PTH113
            listing.sources.append(os.path.realpath(source))
        return [source]
    listing.sources.append(os.path.realpath(source))
    listing.wildcards.append(printable(listing.sources[-1]))
    return sorted(glob.glob(source, recursive=True)) or [source]  # noqa: PTH207


def fits_wildcard(path: str, wildcard: str) -> bool:
    """Whether a wildcard would have found a file. Only ``**`` stands for several folders."""
    depths = [wildcard.replace(f"**{os.sep}", f"*{os.sep}" * depth) for depth in range(path.count(os.sep))]
    return any(each.count(os.sep) == path.count(os.sep) and fnmatch(path, each) for each in set(depths))


def _files_of(
    source: str, listing: Listing, include: Sequence[str], exclude: Sequence[str], within: Subtrees | None
) -> Iterator[File]:
    if source == STANDARD_INPUT:
        yield File(source, is_stream=True)
        return
    status = Path(source).stat()
    if stat.S_ISFIFO(status.st_mode):
        yield File(source, is_stream=True)
        return
    path = os.path.realpath(source)
    if stat.S_ISREG(status.st_mode):
        yield _file(path, status, None)
    elif not stat.S_ISDIR(status.st_mode):
        raise InputError(f"{source} is neither a file nor a folder.")
    elif Path(path, INDEX_MANIFEST).exists():
        raise InputError(f"{source} is an index, not a file to read. Take its documents with select.")
    elif bundle := name_of_bundle(path):
        raise InputError(f"Cannot read {source}: {not_supported(bundle)}.")
    else:
        listing.folders.append(path)
        yield from walk(path, listing.skipped, include, exclude, within)


def _file(path: str, status: os.stat_result, folder: str | None, depth: int = 0) -> File:
    size, modified, changed = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    # The constructor of a named tuple takes half as long as the call to the system did.
    return tuple.__new__(File, (path, size, modified, changed, folder, False, status.st_dev, status.st_ino, depth))


def walk(
    root: str, skipped: list[Skipped], include: Sequence[str], exclude: Sequence[str], within: Subtrees | None = None
) -> Iterator[File]:
    """The files beneath a folder, in the order of names. What cannot be listed is added to ``skipped``."""
    prefix = root.rstrip(os.sep) + os.sep

    def matches(entry: os.DirEntry[str], patterns: Sequence[str]) -> bool:
        spellings = _folded(entry.name), _folded(entry.path.removeprefix(prefix))
        return any(fnmatch(each, _folded(pattern).rstrip(f"/{os.sep}")) for pattern in patterns for each in spellings)

    def is_walked(path: str) -> bool:
        return path.startswith(prefix) and not any(map(is_hidden, path.removeprefix(prefix).split(os.sep)))  # noqa: PTH206

    waiting = [(entry, "", 0) for entry in _entries(root, within)]
    while waiting:
        entry, folder, depth = waiting.pop()
        if exclude and matches(entry, exclude):
            continue
        try:
            if entry.is_symlink() and is_walked(os.path.realpath(entry.path)):
                continue  # It is read under its real name.
            if not entry.is_dir():
                if (not include or matches(entry, include)) and stat.S_ISREG((status := _status(entry)).st_mode):
                    yield _file(entry.path, status, folder, depth)
            elif entry.is_symlink() or _is_junction(entry):
                skipped.append(Skipped(printable(entry.path), "a link to a folder; name it as a source to read it"))
            elif bundle := name_of_bundle(entry.path):
                if not include or matches(entry, include):
                    skipped.append(Skipped(printable(entry.path), str(not_supported(bundle))))
            else:
                inner = _entries(entry.path, within)
                waiting += zip(inner, repeat(folder or printable(entry.name)), repeat(depth + 1))
        except OSError as error:
            skipped.append(Skipped(printable(entry.path), error.strerror or str(error), retry=True))


def _folded(name: str) -> str:
    """macOS often keeps é as two characters, and people type it as one."""
    return unicodedata.normalize("NFC", name).lower()


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows's other kind of link to a folder, which passes for a folder."""
    return sys.platform == "win32" and os.path.realpath(entry.path) != entry.path


def _entries(folder: str, within: Subtrees | None) -> list[os.DirEntry[str]]:
    """What a folder holds that may be documents, last name first."""
    with os.scandir(folder) as scan:
        entries = {entry.name: entry for entry in scan}
    if INDEX_MANIFEST in entries:
        return []
    is_maildir = {"cur", "new"} <= entries.keys()  # Its sub-mailboxes start with a dot, and all else is housekeeping.
    if within and folder not in within:
        entries = {name: entry for name, entry in entries.items() if within.leads_to(entry.path)}
    names = sorted(entries, reverse=True)
    if not is_maildir:
        return [entries[name] for name in names if not is_hidden(name)]
    return [
        entries[name]
        for name in names
        if not is_hidden(name) or Path(entries[name].path, "cur").is_dir()
        if not name.startswith(("tmp", "dovecot", "courier", "maildirfolder", "subscriptions"))
    ]
