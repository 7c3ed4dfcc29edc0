"""The part of a word after its apostrophe: Brien in O'Brien, art in d'art, data in b'data'.

It is indexed as an *alias*: one more token at the word's own position, whose form has the width 0.
"""

import re

import numpy as np

from textlode.analysis import Analyzer, folding
from textlode.index.languages import Language
from textlode.index.layout import WIDTH_MASK
from textlode.kernels.strings import Strings

_AFTER_APOSTROPHE = re.compile(r"[^\W\d]{1,4}['’](?:.*['’])?([^\W\d]{3,})(?:['’]s)?").fullmatch


def find_aliases(
    spellings: Strings, languages: np.ndarray, codes: np.ndarray, analyzer: Analyzer
) -> tuple[np.ndarray, Strings]:
    """The words that have an alias, and each one's alias as it is spelt."""
    text = spellings.data[: spellings.offsets[-1]]
    marks = np.flatnonzero((text == ord("'")) | (text == "’".encode()[-1]))
    if not len(marks):
        return marks, spellings.slice(0, 0)
    owners = np.searchsorted(spellings.offsets, marks, "right") - 1
    owners = np.unique(owners[(spellings.offsets[owners + 1] - marks > 3) & (codes[owners] & WIDTH_MASK == 1)])
    hosts, tails = [], []
    for number in np.unique(languages[owners]).tolist():
        language, own = Language(analyzer, number), owners[languages[owners] == number]
        matches = zip(own.tolist(), map(_AFTER_APOSTROPHE, spellings.take(own).tolist()), strict=True)
        found = [(host, match) for host, match in matches if match]
        words = [folding.normalize(word) for _, match in found for word in match.group(0, 1)]
        stems = language.stems(words)
        for (host, match), tail, whole, part in zip(found, words[1::2], stems[::2], stems[1::2], strict=True):
            # The stemmer may have taken off what stands before the apostrophe (l'eau), or what follows (ABD'nin).
            if whole != part and part[:2] in whole[1:] and tail not in language.analyzer.stop_words:
                hosts.append(host)
                tails.append(match[1])
    return np.array(hosts, np.int64), Strings.of(tails)
