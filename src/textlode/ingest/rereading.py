"""Matches the documents of a file that has not changed, but was read with other options or by another version.

They are the same documents, so the fields that still read the same are enough to tell which is which.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from textlode.index.fields import ID
from textlode.ingest.ledger import Entry, Ledger
from textlode.ingest.versions import Version, Versions, only_pairs, value_of

_AGREEING_SHARE = 0.9  # of a field's values, for it to count as read the same


def reread_pairs(
    old: Versions, olds: Sequence[Version], new: Versions, news: Sequence[Version], lineage: Mapping[str, str]
) -> Iterator[tuple[Version, Version]]:
    """Pairs among ``olds`` and ``news``. ``lineage`` has the file that each old file has become."""
    before, after = _by_source(olds), _by_source(news)
    sources = [source for source in before if lineage.get(source) in after]
    entries = Ledger(old.snapshot).entries if sources else {}
    for source in sources:
        if source in entries and _is_unchanged(entries[source], lineage[source]):
            yield from _pairs(_values(old, before[source]), _values(new, after[lineage[source]]))


def _by_source(versions: Sequence[Version]) -> dict[str, list[Version]]:
    found = defaultdict(list)
    for version in versions:
        if not version.is_passage:  # Their bounds may have shifted.
            found[version.source].append(version)
    return found


def _is_unchanged(entry: Entry, path: str) -> bool:
    """A file last read by format 1, which has no ``read_ns``, may also have been copied along with its index."""
    with suppress(OSError):
        status = Path(path).stat()
        looks_same = entry.state.startswith(f"{status.st_size} {status.st_mtime_ns} ")
        return entry.describes(status) or (looks_same and not entry.read_ns)
    return False


Values = dict[Version, dict[str, bytes]]


def _values(side: Versions, versions: Sequence[Version]) -> Values:
    found = {}
    for version in versions:
        row = side.snapshot.row(int(side.docs[version.rank]))
        found[version] = {name: value_of(cell) for name, cell in row.items()} | {ID: version.name.encode()}
    return found


def _pairs(olds: Values, news: Values) -> list[tuple[Version, Version]]:
    before, after = (Counter(cell for row in side.values() for cell in row.items()) for side in (olds, news))
    old_sizes, new_sizes, shared = (
        Counter(name for name, _ in cells.elements()) for cells in (before, after, before & after)
    )
    agreeing = {name for name in shared if shared[name] >= _AGREEING_SHARE * min(old_sizes[name], new_sizes[name])}
    telling = agreeing - {"path", "filetype", "folder", "sheet"}

    def key(row: dict[str, bytes]) -> tuple[bytes | None, frozenset[tuple[str, bytes]]] | None:
        cells = frozenset(cell for cell in row.items() if cell[0] in telling and (cell[1] or cell[0] == ID))
        return (row.get("sheet"), cells) if cells else None

    return only_pairs(list(olds), list(news), lambda old: key(olds[old]), lambda new: key(news[new]))
