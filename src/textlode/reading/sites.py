"""Which site a web page belongs to, and so which of its lines are menus and footers.

For a file that is learned from the folder on disk, so it gives the same document whichever others are read with it.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import nsmallest

import xxhash

from textlode.documents.boilerplate import (
    FEWEST_PAGES,
    SAMPLE,
    Page,
    clean_sites,
    host_of,
    move_to_margins,
    repeated_lines,
)
from textlode.reading.formats import read_file
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import DOCUMENT, FileReading, is_hidden
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File, root_of


class Sites:
    """A file's site is the outermost folder, within the one that was named, whose repeated lines open or close it.

    In an archive, a site is the pages of one host, or all those that have none.
    """

    def __init__(self, options: ReadOptions, scratch: str) -> None:
        self.reading = FileReading(options.limits, scratch, encoding=options.encoding)
        self._paths: dict[tuple[str, bool], dict[str, list[str]]] = {}  # for a root, the pages under each folder
        self._lines: dict[tuple[str, bool, str], frozenset[str]] = {}
        self._samples: dict[Hashable, list[Page]] = {}

    def clean(self, pages: Sequence[tuple[File, Page]]) -> None:
        """Move the pages' boilerplate to their margins."""
        on_disk = [(file, page) for file, page in pages if page["id"] == file.name]
        known = {file.path: dict(page) for file, page in on_disk}
        for file, page in on_disk:
            edges = page["text"].partition("\n")[0], page["text"].rpartition("\n")[2]
            repeated: frozenset[str] = frozenset()
            for lines in self._candidates(file, known):
                repeated = repeated | lines if repeated else lines
                if not lines.isdisjoint(edges):
                    break
            move_to_margins(page, repeated)
        members = [((file, host_of(page.get("url", ""))), page) for file, page in pages if page["id"] != file.name]
        clean_sites(members, self._samples)
        last = pages[-1][0]  # Only that file can have more members to come.
        self._samples = {site: self._samples[site] for site, _ in members if site[0] == last}

    def _candidates(self, file: File, known: dict[str, Page]) -> Iterator[frozenset[str]]:
        """The repeated lines of each folder on the way down to a file."""
        root, is_deep = root_of(file), file.folder is not None
        if (root, is_deep) not in self._paths:
            self._paths[root, is_deep] = _pages_by_folder(root, is_deep)
        for folder in _folders(root, file.path):
            if (root, is_deep, folder) not in self._lines:
                sample = self._sample(folder, self._paths[root, is_deep].get(folder, []), known)
                # Sub-folders may be classes of documents, whose common text is what a classifier must see.
                self._lines[root, is_deep, folder] = repeated_lines(sample, need_links=folder != root)
            yield self._lines[root, is_deep, folder]

    def _sample(self, folder: str, paths: Sequence[str], known: dict[str, Page]) -> Iterator[Page]:
        """Chosen by their names within the folder, so that few change when it grows, and none when it moves."""
        if len(paths) < FEWEST_PAGES:
            return
        for path in nsmallest(SAMPLE, paths, key=lambda path: xxhash.xxh64_intdigest(os.fsencode(path[len(folder) :]))):
            if path in known:
                yield known[path]
            elif os.path.isfile(path):  # noqa: PTH113 (a pipe would never answer)
                pieces = read_file(path, path, path.rpartition(os.sep)[2], None, self.reading)
                yield from (page for kind, _, page in pieces if kind == DOCUMENT)


def in_new_sites(files: Sequence[File], is_known: Callable[[File], bool]) -> set[str]:
    """The names of the pages whose folder had too few to be a site when they were read, and now has enough."""
    folders: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if format_by_name(file.path) == "html":
            for folder in _folders(root_of(file), file.path):
                folders[folder].append(file)
    known = (list(filter(is_known, pages)) for pages in folders.values() if len(pages) >= FEWEST_PAGES)
    return {file.name for pages in known if len(pages) < FEWEST_PAGES for file in pages}


def _folders(root: str, path: str) -> Iterator[str]:
    yield root
    end = len(root)
    while (end := path.find(os.sep, end + 1)) > 0:
        yield path[:end]


def _pages_by_folder(root: str, is_deep: bool) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = defaultdict(list)
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if is_deep and not is_hidden(name)]
        pages = [folder + os.sep + name for name in names if format_by_name(name) == "html" and not is_hidden(name)]
        for above in _folders(root, folder + os.sep) if pages else ():
            paths[above] += pages
    return paths
