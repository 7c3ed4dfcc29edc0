"""The rule for a document's identity: which new document each old one has become.

Documents are matched by their content, then by their likeness, and only then by their names. No two get the same
successor. A document from Python has no identity but its id.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.content import EMPTY
from textlode.ingest.edits import EditMatcher
from textlode.ingest.ledger import as_prefix, prefixes
from textlode.ingest.rereading import reread_pairs
from textlode.ingest.versions import Version, Versions, only_pairs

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

    def unedited(self, ranks: np.ndarray) -> np.ndarray:
        """As ``unchanged``, and also for documents that only read differently now."""
        found = self.unchanged(ranks)
        return self._with_reread[ranks] if len(self.new) and np.any(found < 0) else found

    def successors(self, ranks: np.ndarray, is_elsewhere: Callable[[Pair], bool] = lambda _: False) -> np.ndarray:
        """The rank of the successor of each old document, edited or not, or -1.

        ``is_elsewhere`` is asked about a pair that has nothing in common but its name: whether one of the two is known
        to belong with a document outside this matching.
        """
        found = self.unedited(ranks)
        for place in np.flatnonzero(found < 0).tolist() if len(self.new) else ():
            if successor := self._edits.successor(int(ranks[place]), is_elsewhere):
                found[place] = successor.rank
        return found

    @on_demand
    def _with_reread(self) -> np.ndarray:
        successors, (olds, news) = self._successors.copy(), self._unmatched()
        for old, new in reread_pairs(self.old, olds, self.new, news, self._lineage):
            successors[old.rank] = new.rank
        return successors

    @on_demand
    def _edits(self) -> EditMatcher:
        return EditMatcher(self.old, self.new, self._with_reread, self._lineage)

    def _match_content(self) -> None:
        self._is_matched_by_content = True
        self._taken = set(self._successors.tolist())
        unique = only_pairs(*self._unmatched(), _content, _content)
        in_place = set(self.old.contents[self._in_place >= 0].tolist())
        self._lineage = _lineage([*self._pairs(), *unique], self.old.all, self.new.all)
        self._renumbered = {old.source for old, new in unique if old.key != new.key and old.content not in in_place}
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
        """Pair documents with the same content and key, in their order.

        Rows keep their own ids, unless a row whose content is unique shows that their table was numbered again.
        """
        olds, news = self._unmatched()
        wanted, groups = set(map(_content, olds)), defaultdict(list)
        for new in reversed(news):
            if _content(new) in wanted:
                groups[_content(new), key(new, new.source)].append(new)
        for old in olds:
            source = self._lineage.get(old.source, "")
            group = groups.get((_content(old), key(old, source)))
            if group and (old.may_be(group[-1]) or (group[-1].source == source and old.source in self._renumbered)):
                self._join(old, group.pop())

    def _match_texts(self) -> None:
        """Pair documents that alone have some text, as rows do after a change to their other cells."""
        olds, _ = self._unmatched()
        if not olds:
            return
        old_texts = self.old.text_hashes()
        new_texts = self.new.text_hashes()
        if any(old.source not in self._lineage for old in olds):  # A renamed table may have other columns too.
            same_text = only_pairs(
                self.old.all, self.new.all, lambda old: old_texts[old.rank], lambda new: new_texts[new.rank]
            )
            taken = set(self._lineage.values())
            found = _lineage([pair for pair in same_text if pair[0].may_be(pair[1])], olds, self.new.all)
            self._lineage = {old: new for old, new in found.items() if new not in taken} | self._lineage

        def key(version: Version, source: str, text: int) -> Hashable:
            return text and (text, None if version.is_file else source)

        pairs = only_pairs(
            self.old.all,
            self.new.all,
            lambda old: key(old, self._lineage.get(old.source, ""), old_texts[old.rank]),
            lambda new: key(new, new.source, new_texts[new.rank]),
        )
        ids = {new.id for new in self.new.all}
        for old, new in pairs:
            is_free = self._successors[old.rank] < 0 and new.rank not in self._taken
            is_renumbered = old.key and old.id in ids  # Its id is another row's now.
            if is_free and (old.may_be(new) or is_renumbered):
                self._join(old, new)


def _content(version: Version) -> Hashable:
    """Files that hold nothing, such as pages with only a picture, are told apart by their names alone."""
    return version.last_parts(1) if version.content == EMPTY and version.is_file else version.content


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


def _lineage(pairs: Sequence[Pair], olds: Sequence[Version], news: Sequence[Version]) -> dict[str, str]:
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
        moved = (new + old.removeprefix(folder) for folder in prefixes(old) for new in folders.get(folder, ()))
        name = next((name for name in (old, *moved) if name in new_sizes and name not in taken), None)
        if name is not None:  # That of records from Python is empty.
            lineage[old] = name
    return lineage


def _renamed_folders(lineage: Mapping[str, str]) -> dict[str, list[str]]:
    """For folders that are no longer there, those that their files have moved to."""
    folders: dict[tuple[Path, Path], None] = {}
    for old, new in lineage.items():
        one, other = Path(old), Path(new)
        while one != other and one.name and one.name == other.name:
            one, other = one.parent, other.parent
            folders[one, other] = None
    renamed = defaultdict(list)
    for before, after in folders:
        if not before.is_dir():
            renamed[as_prefix(str(before))].append(as_prefix(str(after)))
    return renamed
