"""The rule for a document's identity: which new document each old one has become.

Documents are matched by their content, then by their likeness, and only then by their names. No two get the same
successor. A document from Python has no identity but its id.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from textlode.core.lazy import on_demand
from textlode.ingest.edits import Edits
from textlode.ingest.ledger import as_prefix
from textlode.ingest.versions import Version, Versions

Pair = tuple[Version, Version]
Key = Callable[[Version, str], Hashable]  # of a version, given the source that it is or would be in


class Matching:
    """Matches the ``old`` documents of one state of an index, which are gone, to the ``new`` ones of a later state."""

    def __init__(self, old: Versions, new: Versions) -> None:
        self.old, self.new = old, new
        namesakes = new.ranks_of(new.snapshot.find(old.ids))
        contents = np.append(new.contents, -1)[namesakes]
        same = (namesakes >= 0) & ((old.contents == contents) | (old.contents == 0) | (contents == 0))
        self._in_place = np.where(same, namesakes, -1)
        self._successors = self._in_place.copy()
        self._is_matched_by_content = False

    def in_place(self, ranks: np.ndarray) -> np.ndarray:
        """The rank of the successor of each old document that has one with the same id and content, or -1."""
        return self._in_place[ranks]

    def unchanged(self, ranks: np.ndarray) -> np.ndarray:
        """The rank of the successor of each old document that has one with the same content or text, or -1."""
        if not self._is_matched_by_content and len(self.new) and np.any(self._successors[ranks] < 0):
            self._match_content()
        return self._successors[ranks]

    def successors(self, ranks: np.ndarray, is_elsewhere: Callable[[Pair], bool] = lambda _: False) -> np.ndarray:
        """The rank of the successor of each old document, edited or not, or -1.

        ``is_elsewhere`` is asked about a pair that has nothing in common but its name: whether one of the two is known
        to belong with a document outside this matching.
        """
        found = self.unchanged(ranks)
        for place in np.flatnonzero(found < 0).tolist() if len(self.new) else ():
            if successor := self._edits.successor(int(ranks[place]), is_elsewhere):
                found[place] = successor.rank
        return found

    @on_demand
    def _edits(self) -> Edits:
        return Edits(self.old, self.new, self._successors, self._lineage)

    def _match_content(self) -> None:
        self._is_matched_by_content = True
        self._taken = set(self._successors.tolist())
        unique = _only_pairs(*self._unmatched(), _content, _content)
        self._lineage = _lineage([*self._pairs(), *unique], self.old.all, self.new.all)
        for key in _TIE_BREAKERS:
            self._match_groups(key)
        self._match_texts()

    def _pairs(self) -> Iterator[Pair]:
        for old, rank in zip(self.old.all, self._successors.tolist(), strict=True):
            if rank >= 0:
                yield old, self.new.all[rank]

    def _unmatched(self) -> tuple[list[Version], list[Version]]:
        olds = [self.old.all[rank] for rank in np.flatnonzero(self._successors < 0).tolist()]
        return olds, [new for new in self.new.all if new.rank not in self._taken] if olds else []

    def _join(self, old: Version, new: Version) -> None:
        self._successors[old.rank] = new.rank
        self._taken.add(new.rank)

    def _match_groups(self, key: Key) -> None:
        """Pair documents with the same content and key, in their order. Rows keep their own ids between tables."""
        olds, news = self._unmatched()
        wanted, groups = set(map(_content, olds)), defaultdict(list)
        for new in reversed(news):
            if new.content in wanted:
                groups[new.content, key(new, new.source)].append(new)
        for old in olds:
            source = self._lineage.get(old.source, "")
            group = groups.get((old.content, key(old, source)))
            if group and (group[-1].source == source or old.may_be(group[-1])):
                self._join(old, group.pop())

    def _match_texts(self) -> None:
        """Pair documents that alone have some text, as rows do after a change to their other cells."""
        olds, _ = self._unmatched()
        if not olds:
            return
        old_texts = self.old.text_hashes()
        new_texts = self.new.text_hashes()

        def key(version: Version, source: str, text: int) -> Hashable:
            return text and (text, None if version.is_file else source)

        pairs = _only_pairs(
            self.old.all,
            self.new.all,
            lambda old: key(old, self._lineage.get(old.source, ""), old_texts[old.rank]),
            lambda new: key(new, new.source, new_texts[new.rank]),
        )
        ids = {new.id for new in self.new.all}
        for old, new in pairs:
            is_free = self._successors[old.rank] < 0 and new.rank not in self._taken
            if is_free and (old.may_be(new) or old.id in ids):  # Its id is another row's: they were numbered again.
                self._join(old, new)


def _content(version: Version) -> int:
    return version.content


# Documents with the same content are told apart by these, the surest first.
_TIE_BREAKERS: tuple[Key, ...] = (
    lambda version, source: (source, version.name),
    lambda version, source: (source, version.key),
    lambda version, _: version.last_parts(3),
    lambda version, _: version.last_parts(2),
    lambda version, _: version.last_parts(1),
    lambda version, _: version.key,
    lambda _, source: source,
    lambda *_: None,
)


def _only_pairs(
    olds: Sequence[Version],
    news: Sequence[Version],
    old_key: Callable[[Version], Hashable],
    new_key: Callable[[Version], Hashable],
) -> list[Pair]:
    """The old and new documents that are alone on each side in having some key other than 0."""
    sides = []
    for versions, key in (olds, old_key), (news, new_key):
        alone: dict[Hashable, Version | None] = {}
        for version in versions:
            value = key(version)
            alone[value] = None if value in alone else version
        sides.append(alone)
    return [(old, new) for value, old in sides[0].items() if value and old and (new := sides[1].get(value))]


def _lineage(pairs: Sequence[Pair], olds: Sequence[Version], news: Sequence[Version]) -> Mapping[str, str]:
    """The file that each old file has become: the one that took most of its documents, or else that of its name.

    A file's name moves with its folder, if other files show that the folder was renamed.
    """
    old_sizes, new_sizes = (Counter(version.source for version in side) for side in (olds, news))
    shared = Counter((old.source, new.source) for old, new in pairs)
    lineage: dict[str, str] = {}
    for (old, new), count in shared.most_common():
        is_most = 2 * count >= min(old_sizes[old], new_sizes[new]) and (count > 1 or old_sizes[old] <= 2)
        if old not in lineage and (is_most or old == new):
            lineage[old] = new
    taken = set(lineage.values())
    folders = _renamed_folders(lineage)
    for old in old_sizes.keys() - lineage.keys():
        moved = (new + old.removeprefix(folder) for folder, new in folders if old.startswith(folder))
        if name := next((name for name in (old, *moved) if name in new_sizes and name not in taken), None):
            lineage[old] = name
    return lineage


def _renamed_folders(lineage: Mapping[str, str]) -> list[tuple[str, str]]:
    """The old and new paths of folders whose files have moved, and that are no longer there."""
    folders: dict[tuple[Path, Path], None] = {}
    for old, new in lineage.items():
        one, other = Path(old), Path(new)
        while one != other and one.name and one.name == other.name:
            one, other = one.parent, other.parent
            folders[one, other] = None
    return [(as_prefix(str(old)), as_prefix(str(new))) for old, new in folders if not old.is_dir()]
