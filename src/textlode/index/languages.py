"""The languages of an index. A term starts with its language's tag, so each language has lists and statistics apart.

A language is known by its place in ``NAMES``. Number 0 has no tag: it is English or, in an index whose language was
given, that language.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.languages import NAMES, code_of
from textlode.kernels.strings import Strings

COUNT = len(NAMES)
TAGS = ("", *(f"{code_of(name)}:" for name in NAMES[1:]))
_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}
_FEWEST_DOCUMENTS = 10
_CONTRACTIONS = ("'ll", "'d", "'re", "'ve", "'m", "'s")  # without its apostrophe, we'll would be another word


def language_of(term: str) -> int:
    return _NUMBERS.get(term[: term.find(":") + 1], 0)


def languages_of(terms: Strings) -> np.ndarray:
    """``language_of``, for many terms that have their padding."""
    starts, found = terms.offsets[:-1], np.zeros(len(terms), np.uint8)
    tagged = np.flatnonzero((terms.data[starts + 2] == ord(":")) & (np.diff(terms.offsets) > 2))
    codes = terms.data[starts[tagged]].astype(np.uint16) << 8 | terms.data[starts[tagged] + 1]
    distinct, places = np.unique(codes, return_inverse=True)
    tags = (int(code).to_bytes(2).decode("latin-1") + ":" for code in distinct)
    found[tagged] = np.array([_NUMBERS.get(tag, 0) for tag in tags], np.uint8)[places]
    return found


class Sizes(NamedTuple):
    """How many documents each language has, and how many tokens (both int64)."""

    documents: np.ndarray
    tokens: np.ndarray

    @classmethod
    def of(cls, languages: np.ndarray, lengths: np.ndarray) -> "Sizes":
        return cls(np.bincount(languages, minlength=COUNT), np.bincount(languages, lengths, COUNT).astype(np.int64))

    @classmethod
    def summed(cls, rows: Iterable[Sequence[int]]) -> "Sizes":
        """From any number of ``rows``."""
        sums = [0] * (2 * COUNT)
        for language, documents, tokens in rows:
            sums[language] += documents
            sums[COUNT + language] += tokens
        return cls(*np.array(sums, np.int64).reshape(2, COUNT))

    @property
    def rows(self) -> list[list[int]]:
        """As they are stored: each language that has documents, with its two numbers."""
        return [[own, self.documents.item(own), self.tokens.item(own)] for own in self.documents.nonzero()[0].tolist()]

    @property
    def populations(self) -> np.ndarray:
        """BM25's N. Among one or two documents every word would be common, and they would rank below all others."""
        return np.maximum(self.documents, min(self.documents.max(), _FEWEST_DOCUMENTS))

    @property
    def mean_lengths(self) -> np.ndarray:
        """1 for a language with no tokens."""
        return np.where(self.tokens > 0, self.tokens / np.maximum(self.documents, 1), 1.0)


def _without_apostrophe(stem: str) -> str:
    return stem if stem.endswith(_CONTRACTIONS) else stem.replace("'", "") or stem


class Language:
    """Makes one language's terms."""

    def __init__(self, analyzer: Analyzer, number: int) -> None:
        self.number, self.tag, self.analyzer = number, TAGS[number], analyzer.in_language(NAMES[number])
        self.tab = "\t" + self.tag  # what stands before each of its stems in a query's line

    def stems(self, words: list[str]) -> list[str]:
        """The terms of some normalised words, without the tag. O'Brien and OBrien have the same."""
        stems = self.analyzer.terms(words)
        if "'" in "".join(stems):
            return [_without_apostrophe(stem) if "'" in stem else stem for stem in stems]
        return stems

    def terms(self, words: list[str]) -> list[str]:
        stems = self.stems(words)
        return [self.tag + stem for stem in stems] if self.tag else stems
