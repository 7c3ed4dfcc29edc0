"""Tells the language of texts."""

import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np

from textlode.analysis.languages import NAMES
from textlode.analysis.stop_words import stop_list
from textlode.kernels.strings import Strings

_SCRIPTS = {"cjk": "chinese", "hiragana": "japanese", "hangul": "korean", "thai": "thai", "hebrew": "hebrew"}
_SAMPLE_BYTES = 400


@cache
def _users() -> dict[str, list[int]]:
    users: dict[str, list[int]] = {}
    for number, name in enumerate(NAMES):
        for word in stop_list(name):
            users.setdefault(word, []).append(number)
    return users


def _guess(text: str) -> int:
    votes = Counter({0: 1})
    for word in re.findall(r"\w+", text.lower()):
        votes.update(_users().get(word, ()))
        if not word.isascii() and (name := _SCRIPTS.get(unicodedata.name(word[0], "?").split()[0].lower())):
            votes[NAMES.index(name)] += 2
    best, count = votes.most_common(1)[0]
    return best if count > 1 else -1


def guess_languages(
    texts: Strings, sources: np.ndarray | None = None, fallback: str = "english", threads: int | None = None
) -> np.ndarray:
    """Each text's language, as its place in ``NAMES`` (int8).

    A text that is too short to tell takes the commonest language of its source, or else ``fallback``.
    ``sources`` numbers each text's source, from zero up.
    """
    stops = np.minimum(texts.offsets[1:], texts.offsets[:-1] + _SAMPLE_BYTES)
    spans = zip(texts.offsets.tolist(), stops.tolist(), strict=False)
    found = np.array([_guess(str(texts.data[start:stop].data, "utf-8", "replace")) for start, stop in spans], np.int8)
    if sources is not None:
        for source in np.unique(sources[found < 0]):
            if len(told := found[(sources == source) & (found >= 0)]):
                found[(sources == source) & (found < 0)] = np.bincount(told).argmax()
    found[found < 0] = NAMES.index(fallback)
    return found


def guess_language(text: str, fallback: str = "english") -> str:
    """The language of one text, or ``fallback`` if it is too short to tell."""
    return NAMES[guess_languages(Strings.of([text]), fallback=fallback)[0]]
