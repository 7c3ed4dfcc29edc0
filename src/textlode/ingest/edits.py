"""Finds what became of the documents whose content changed: by their likeness, and then by their names.

Only documents with values are compared, each against a few candidates that a search finds.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.snapshot import id_strings
from textlode.ingest.ledger import source_sizes
from textlode.ingest.likeness import Likeness, Words
from textlode.ingest.versions import Version, Versions

# The least likeness for an edit of a document that has kept its name or its place among rows, for one that has not, and
# for a passage of the same document, whose bounds shift.
ALIKE_IN_PLACE, ALIKE_ANYWHERE, ALIKE_PASSAGE = 0.5, 0.8, 0.35
ALIKE_BUT_FOR_SPELLING = 0.97  # the least for a text of fewer words than _SHORT, in a turnover
_SHORT = 50
_EDITED_SHARE = 0.3
_MARGIN = 0.05  # by which the best must lead. A document's own name or place counts for twice this.
_CANDIDATES = 8
_QUERY_WORDS = 32
_SIBLINGS, _SIBLING_CHARACTERS = 200, 5000
_SAMPLED_ROWS = 50
_SURVIVING_SHARE = 0.1  # A file in which no more of the documents are the same or alike is another file.


class _Side:
    """The documents on one side of a matching that have no partner yet."""

    def __init__(self, versions: Versions, free: Sequence[Version]) -> None:
        self.versions, self.free = versions, {version.rank: version for version in free}
        self._filter = versions.filter_for(list(self.free))

    def near(self, fields: Mapping[str, Words], likeness: Likeness) -> list[Version]:
        """A few that may be like a document."""
        if len(self.free) <= _CANDIDATES:
            return list(self.free.values())
        rarest = sorted(dict.fromkeys(_words(fields)), key=likeness.idf, reverse=True)[:_QUERY_WORDS]
        return [self.free[rank] for rank in self.versions.search(rarest, self._filter, _CANDIDATES)]


class EditMatcher:
    """``matched`` has the successor of each old document that was matched by its content, and otherwise -1.

    ``lineage`` has the file that each old file has become.
    """

    def __init__(self, old: Versions, new: Versions, matched: np.ndarray, lineage: Mapping[str, str]) -> None:
        olds, news = old.all, new.all
        self._matched, self._olds, self._news, self._lineage = matched, olds, news, lineage
        taken = set(matched.tolist())
        self._old = _Side(old, [version for version in olds if matched[version.rank] < 0])
        self._new = _Side(new, [version for version in news if version.rank not in taken])
        self._by_name = {(version.source, version.name): version for version in self._new.free.values()}
        self._by_id = {version.id: version for version in self._new.free.values()}
        self._renumbered = {
            version.source
            for version, rank in zip(olds, matched.tolist(), strict=True)
            if rank >= 0 and version.key != news[rank].key
        }
        self._found: dict[int, Version | None] = {}
        self._claimed: set[Version] = set()
        self._scores: dict[tuple[int, int], float] = {}
        self._is_same_file: dict[str, bool] = {}

    def successor(self, rank: int, is_elsewhere: Callable[[tuple[Version, Version]], bool]) -> Version | None:
        if rank not in self._found:
            found = self._find(self._olds[rank], is_elsewhere)
            self._found[rank] = None if found in self._claimed else found
            self._claimed |= {found} if found else set()
        return self._found[rank]

    def _find(self, old: Version, is_elsewhere: Callable[[tuple[Version, Version]], bool]) -> Version | None:
        namesake = self._namesake(old)
        if namesake and old.key and not old.is_passage and self._has_sure_key(old, namesake):
            return namesake if self._continues(old.source) else None
        expected = [namesake, self._by_id.get(old.id), *self._in_place(old)]
        distinct = list({new for new in expected if new})
        if len(distinct) == 1 and not old.is_passage and self._score(old, distinct[0]) >= 1 + _MARGIN:
            return distinct[0]  # No search could find a rival.
        near = self._new.near(self._old.versions.fields(old), self._likeness)
        scores = {new: self._score(old, new) for new in [*expected, *near] if new and new not in self._claimed}
        if (best := _leader(scores)) and (old.is_passage or self._predecessor(best, old) is old):
            return best
        is_ambiguous = not best and any(scores.values()) and not scores.get(namesake or old)
        if (
            not (namesake and old.may_be(namesake))
            or is_ambiguous
            or self._predecessor(namesake, old) not in (None, old)
        ):
            return None
        if old.source in self._renumbered or (old.is_passage and not self._is_alone(old)):
            return None  # Its name is only its place.
        return namesake if self._continues(old.source) and not is_elsewhere((old, namesake)) else None

    def _predecessor(self, new: Version, old: Version) -> Version | None:
        """The old document that is clearly the most like a new one. ``old`` is among those tried."""
        rivals = [old, *self._old.near(self._new.versions.fields(new), self._likeness)]
        return _leader({rival: self._score(rival, new) for rival in rivals})

    def _score(self, old: Version, new: Version) -> float:
        """Their likeness, with more for the same name or place, or 0 if they cannot be the same document."""
        is_heir = self._lineage.get(old.source) == new.source
        if not (old.may_be(new) or (is_heir and old.key and self._may_be_renumbered(old, new))):
            return 0.0
        if not (is_heir or old.is_file or self._may_leave(old)):
            return 0.0
        likeness = self._likeness_of(old, new)
        if is_heir and old.is_passage and old.parent == new.parent:
            return likeness * 1000 if likeness >= ALIKE_PASSAGE else 0.0  # so that any lead is clear
        if is_heir and (old.name == new.name or (new in self._in_place(old) and self._has_sure_place(old))):
            return likeness + 2 * _MARGIN if likeness >= ALIKE_IN_PLACE else 0.0
        if ALIKE_ANYWHERE <= likeness < ALIKE_BUT_FOR_SPELLING and len(_words(self._old.versions.fields(old))) < _SHORT:
            return 0.0 if self._is_turnover else likeness
        return likeness if likeness >= ALIKE_ANYWHERE else 0.0

    def _has_sure_place(self, old: Version) -> bool:
        """Among rows that were all replaced, some new one stands in each one's place."""
        neighbours = self._matched[max(old.rank - 1, 0) : old.rank + 2]
        return np.count_nonzero(neighbours < 0) == 1 or not self._is_turnover

    @on_demand
    def _is_turnover(self) -> bool:
        """Whether many documents have gone and many unlike ones have come. Some short ones are then alike by chance."""
        olds, fewer = list(self._old.free.values()), min(len(self._old.free), len(self._new.free))
        if fewer <= _CANDIDATES:
            return False
        sample, edited = olds[:: len(olds) // _SAMPLED_ROWS + 1], 0
        for old in sample:
            near = self._new.near(self._old.versions.fields(old), self._likeness)
            is_in_place = any(self._likeness_of(old, new) >= ALIKE_IN_PLACE for new in self._in_place(old))
            edited += is_in_place or any(self._likeness_of(old, new) >= ALIKE_ANYWHERE for new in near)
        return edited * len(olds) / len(sample) < _EDITED_SHARE * fewer

    def _likeness_of(self, old: Version, new: Version) -> float:
        if (pair := (old.rank, new.rank)) not in self._scores:
            one, other = self._old.versions.fields(old), self._new.versions.fields(new)
            names = sorted({"text"} | (one.keys() & other.keys()))  # A column that has come or gone is no difference.
            self._scores[pair] = self._likeness(_words(one, names), _words(other, names))
        return self._scores[pair]

    @on_demand
    def _likeness(self) -> Likeness:
        """The siblings are the documents that were indexed next to the changed ones."""
        versions, changed = self._old.versions, list(self._old.free.values())
        changed = changed[:: len(changed) // _SIBLINGS + 1]
        reach, live = _SIBLINGS // len(changed) // 2, versions.snapshot.live
        siblings: dict[int, Version] = {}
        for version in changed:
            doc = int(versions.docs[version.rank])
            siblings |= dict.fromkeys(range(max(doc - reach, 0), min(doc + reach + 1, len(live))), version)
        found = (versions.read_fields(doc, like, _SIBLING_CHARACTERS) for doc, like in siblings.items() if live[doc])
        return Likeness(_words(fields) for fields in found)

    def _namesake(self, old: Version) -> Version | None:
        return self._by_name.get((self._lineage.get(old.source, ""), old.name))

    def _has_sure_key(self, old: Version, namesake: Version) -> bool:
        """Whether a row's own id settles it: it is the only such id, no row was numbered again, and they are alike."""
        is_fixed = old.source not in self._renumbered and self._new_keys[namesake.source, old.key] == 1
        return is_fixed and self._likeness_of(old, namesake) >= ALIKE_IN_PLACE

    def _may_be_renumbered(self, old: Version, new: Version) -> bool:
        """If one id has gone and the other is new, they are two rows, unless other rows were numbered again."""
        is_reused = self._new_keys[new.source, old.key] or self._old_keys[old.source, new.key]
        is_twin = old.content == new.content  # Rows that repeat each other are known only by their ids.
        return (bool(is_reused) and not is_twin) or old.source in self._renumbered

    @on_demand
    def _old_keys(self) -> Counter[tuple[str, str | None]]:
        return Counter((version.source, version.key) for version in self._olds)

    @on_demand
    def _new_keys(self) -> Counter[tuple[str, str | None]]:
        return Counter((version.source, version.key) for version in self._news)

    def _in_place(self, old: Version) -> list[Version]:
        """The rows that stand as far from the nearest unchanged rows, or from their table's ends, as this one did."""
        if old.is_file or old.key:
            return []
        ranks = (anchors[old.rank] for anchors in self._expected_ranks)
        return [new for rank in ranks if (new := self._new.free.get(rank))]

    @on_demand
    def _expected_ranks(self) -> list[list[int]]:
        """Where each old row would be, counting from the rows before it, and counting from those after it."""
        directions = []
        for step in 1, -1:
            edges = {new.source: new.rank for new in self._news[::-step]}
            expected, source, rank = [-1] * len(self._olds), None, -1
            for old, successor in zip(self._olds[::step], self._matched[::step].tolist(), strict=True):
                edge = edges.get(self._lineage.get(old.source, ""), -len(self._olds) - 1)
                rank = successor if successor >= 0 else rank + step if old.source == source else edge
                expected[old.rank], source = rank, old.source
            directions.append(expected)
        return directions

    @on_demand
    def _changed_by_source(self) -> dict[str, list[Version]]:
        found = defaultdict(list)
        for version in self._old.free.values():
            found[version.source].append(version)
        return found

    @on_demand
    def _sizes(self) -> dict[str, int]:
        """How many documents each file had."""
        return source_sizes(self._old.versions.snapshot)

    def _is_alone(self, old: Version) -> bool:
        """Whether a passage is the only one of its document, before and after."""
        second = f"{old.parent}#p2"
        before = self._old.versions.snapshot.find(id_strings(old.id.removesuffix(old.name) + second))[0]
        return old.name != second and before < 0 and (self._lineage[old.source], second) not in self._by_name

    def _may_leave(self, old: Version) -> bool:
        """Whether an edited row may turn up in another table. If all its fellows went too, their table was replaced."""
        return self._sizes[old.source] == 1 or len(self._changed_by_source[old.source]) < self._sizes[old.source]

    def _continues(self, source: str) -> bool:
        """Whether a file's names still mean the same documents, as the ids in next month's export do not."""
        if source not in self._is_same_file:
            changed = self._changed_by_source[source]
            pairs = [(old, new) for old in changed if (new := self._namesake(old))]
            survivors: float = self._sizes[source] - len(changed)
            if len(pairs) > 1 and survivors <= _SURVIVING_SHARE * len(pairs):
                sample = pairs[:: len(pairs) // _SAMPLED_ROWS + 1]
                alike = sum(self._likeness_of(*pair) >= ALIKE_IN_PLACE for pair in sample)
                survivors += alike * len(pairs) / len(sample)
            self._is_same_file[source] = len(pairs) < 2 or survivors > _SURVIVING_SHARE * len(pairs)
        return self._is_same_file[source]


def _words(fields: Mapping[str, Words], names: Iterable[str] = ()) -> Words:
    return [word for name in names or fields for word in fields.get(name, ())]


def _leader(scores: Mapping[Version, float]) -> Version | None:
    """The one with a score that is clearly the highest."""
    first, second, *_ = [*sorted(scores.values(), reverse=True), 0.0, 0.0]
    return max(scores, key=scores.__getitem__) if first - second >= _MARGIN else None
