"""How alike two documents are, to tell an edited document from another one."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, repeat

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

Words = list[str]

_MOST_RESPELLED = 20  # with more words of its own than this, a text is no nearer for its spelling
_LETTERS_AN_EDIT = 8


class Likeness:
    """Compares documents that stand among some ``siblings``. Words that most of those have prove little."""

    def __init__(self, siblings: Iterable[Words]) -> None:
        distinct = list(map(set, siblings))
        counts = Counter(word for words in distinct for word in words)
        self._idf = {word: math.log((len(distinct) + 2) / (count + 0.5)) for word, count in counts.items()}
        self._highest_idf = math.log((len(distinct) + 2) / 1.5)

    def __call__(self, one: Words, other: Words) -> float:
        """From 0 to 1: the lower of Dice's coefficients for words weighted by idf, and for words with their pairs.

        A mended spelling is no difference.
        """
        respelled = _respellings(set(one) - set(other), set(other) - set(one))
        one = [respelled.get(word, word) for word in one] if respelled else one
        first, second = set(one), set(other)
        if not (shared := first & second):
            return 0.0
        weighted = 2 * self._weight(shared) / (self._weight(first) + self._weight(second))
        pairs, other_pairs = set(pairwise(one)), set(pairwise(other))
        features = len(first) + len(second) + len(pairs) + len(other_pairs)
        return min(weighted, 2 * (len(shared) + len(pairs & other_pairs)) / features)

    def idf(self, word: str) -> float:
        return self._idf.get(word, self._highest_idf)

    def _weight(self, words: set[str]) -> float:
        return math.fsum(map(self._idf.get, words, repeat(self._highest_idf)))


def _respellings(removed: set[str], added: set[str]) -> dict[str, str]:
    """Removed words with the added ones that are a slip away. Numbers and codes that differ are other ones."""
    if max(len(removed), len(added)) > _MOST_RESPELLED:
        return {}
    olds, news = (sorted(word for word in words if len(word) > 2 and word.isalpha()) for words in (removed, added))
    nearest = (
        extractOne(old, news, scorer=OSA.distance, score_cutoff=1 + (len(old) >= _LETTERS_AN_EDIT)) for old in olds
    )
    return {old: found[0] for old, found in zip(olds, nearest, strict=True) if found}
