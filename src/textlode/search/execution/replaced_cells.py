"""Keywords, numbers and dates that ``update`` has replaced. Their words are still in the posting lists.

A search takes them out again, because indexing the document anew would need the writer's lock and would move it.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from textlode.index import cells
from textlode.index.languages import Language
from textlode.index.postings import Frequencies
from textlode.index.snapshot import Snapshot
from textlode.search.query.tree import AnyTerm, Leaf, Pattern, leaf_language
from textlode.search.query.words import split_query


class ReplacedCells:
    """Those of one commit. It is false if there are none."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.docs: dict[str, np.ndarray] = {}  # for each field, those whose own value has given way to another
        old_values: set[bytes] = set()
        for name in snapshot.side.keys() & {name for own in snapshot.segments for name in own.segment.visible}:
            side, found = snapshot.side[name].content, [np.zeros(0, np.int64)]
            docs = snapshot.find(side.ids.strings)
            for segment, own, places in snapshot.by_segment(docs):
                holders, old = segment.filled(own, [name])[name].without_nulls()
                changed = np.flatnonzero(~old.equals(side.column.cells(places[holders])))
                found.append(docs[places[holders[changed]]])
                old_values.update(cells.split(old.take(changed)))
            if len(replaced := np.concatenate(found)):
                self.docs[name] = replaced
        numbers = {number for docs in self.docs.values() for number in np.unique(snapshot.doc_languages[docs]).tolist()}
        self._languages = [Language(snapshot.analyzer, number) for number in numbers]
        spellings = _spellings("\n".join(map(cells.as_text, old_values))) if old_values else []
        self._terms = {term for language in self._languages for term in language.terms(spellings)}

    @classmethod
    def of(cls, snapshot: Snapshot) -> "ReplacedCells":
        return snapshot.derived("replaced cells", partial(cls, snapshot))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def have_words(self, words: list[str]) -> bool:
        """Whether an old value may have any of some words."""
        return not all(self._terms.isdisjoint(language.terms(words)) for language in self._languages)

    def have(self, leaf: Leaf) -> bool:
        """Whether an old value may match a leaf."""
        return bool(self._terms) and not leaf.field and not self._terms.isdisjoint(leaf.terms)

    def taken_from(
        self, found: Frequencies, snapshot: Snapshot, leaf: Leaf, read: Callable[[Mapping[str, float]], Frequencies]
    ) -> Frequencies:
        """What was ``found`` of a leaf, less its matches in old values. ``read`` gives its matches in some fields."""
        docs, counts = found[0], found[1].copy()
        for name, replaced in self.docs.items():
            holders, own = read({name: 1.0})
            gone = np.flatnonzero(np.isin(holders, replaced))
            values = cells.split(snapshot.cells(holders[gone], [name])[name])
            lacks = {value: not _has(snapshot, value, leaf) for value in set(values)}
            gone = gone[np.fromiter(map(lacks.__getitem__, values), np.bool_, len(values))]
            counts[np.searchsorted(docs, holders[gone])] -= own[gone]
        return docs[counts > 0], counts[counts > 0]


def _spellings(text: str) -> list[str]:
    """The distinct words that an index has for a text."""
    words = split_query(text)
    return list({*(word.word for word in words), *(whole for word in words for whole, _ in word.wholes)})


def _has(snapshot: Snapshot, cell: bytes, leaf: Leaf) -> bool:
    """Whether a new value has each word of a leaf, as a list does that only gained or lost another item."""
    spellings = _spellings(cells.as_text(cell)) if cell != cells.NULL else []
    terms = set(Language(snapshot.analyzer, leaf_language(leaf)).terms(spellings))
    if type(leaf) is Pattern:
        return not any(terms.isdisjoint(slot.terms) for slot in leaf.slots)
    return not terms.isdisjoint(leaf.terms) if type(leaf) is AnyTerm else terms.issuperset(leaf.terms)
