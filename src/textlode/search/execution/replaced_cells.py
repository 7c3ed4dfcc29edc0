"""Keywords, numbers and dates that ``update`` has replaced. Their words are still in the posting lists.

A search takes them out again, because indexing the document anew would need the writer's lock and would move it.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from textlode.analysis.tokenizer import Splitter
from textlode.index import cells
from textlode.index.languages import Language
from textlode.index.postings import Frequencies
from textlode.index.snapshot import Snapshot
from textlode.index.words import NewWords
from textlode.kernels.strings import Strings
from textlode.search.query.tree import AnyTerm, Leaf, Pattern


class ReplacedCells:
    """Those of one commit. It is false if there are none."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._docs: dict[str, np.ndarray] = {}  # for each field, those whose own value was replaced, ascending
        self._terms: set[str] = set()  # of the old values
        for name in snapshot.side.keys() & {name for own in snapshot.segments for name in own.segment.visible}:
            side, found = snapshot.side[name].content, [np.zeros(0, np.int64)]
            docs = snapshot.find(side.ids.strings)
            for segment, own, places in snapshot.by_segment(docs):
                holders, old = segment.filled(own, [name])[name].without_nulls()
                if len(changed := np.flatnonzero(~old.equals(side.column.cells(places[holders])))):
                    found.append(docs[places[holders[changed]]])
                    self._terms.update(_tokens(snapshot, old.take(changed), found[-1])[1].terms.strings.tolist())
            if len(replaced := np.concatenate(found)):
                self._docs[name] = replaced
        numbers = {
            number for docs in self._docs.values() for number in np.unique(snapshot.doc_languages[docs]).tolist()
        }
        self._languages = [Language(snapshot.analyzer, number) for number in numbers]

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

    def fields_of(self, doc: int) -> list[str]:
        """The fields in which a document's own value was replaced."""
        return [name for name, docs in self._docs.items() if doc in docs[docs.searchsorted(doc) :][:1]]

    def taken_from(
        self, found: Frequencies, snapshot: Snapshot, leaf: Leaf, read: Callable[[Mapping[str, float]], Frequencies]
    ) -> Frequencies:
        """What was ``found`` of a leaf, less its matches in old values. ``read`` gives its matches in some fields."""
        docs, counts = found[0], found[1].copy()
        for name, replaced in self._docs.items():
            holders, own = read({name: 1.0})
            gone = np.flatnonzero(np.isin(holders, replaced))
            gone = gone[~_still_have(snapshot, name, holders[gone], leaf)] if len(gone) else gone
            counts[np.searchsorted(docs, holders[gone])] -= own[gone]
        return docs[counts > 0], counts[counts > 0]


def _tokens(snapshot: Snapshot, values: Strings, docs: np.ndarray) -> tuple[Strings, NewWords]:
    """The tokens that an index would have for a value of each of some documents, and their terms."""
    splitter = Splitter(int(np.ptp(values.offsets)))
    numbers, starts, _ = splitter.split_for_index(cells.spellings(values), snapshot.doc_languages[docs])
    words = splitter.words.strings
    return Strings(numbers, starts), NewWords(words, np.ones(len(words)), snapshot.analyzer)


def _still_have(snapshot: Snapshot, name: str, docs: np.ndarray, leaf: Leaf) -> np.ndarray:
    """Whether each new value has all the words of a leaf, as a list does that only gained or lost another item."""
    tokens, words = _tokens(snapshot, snapshot.cells(docs, [name])[name], docs)
    terms, owners = words.term_of_token[tokens.data], np.repeat(np.arange(len(docs)), np.diff(tokens.offsets))
    if type(leaf) is Pattern:
        places = [slot.terms for slot in leaf.slots]
    else:
        places = [leaf.terms] if type(leaf) is AnyTerm else [(term,) for term in leaf.terms]
    holders = (owners[np.isin(terms, words.terms.find(own))] for own in places)
    return np.all([np.bincount(own, minlength=len(docs)) for own in holders], axis=0)
