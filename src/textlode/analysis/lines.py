"""Words between flat arrays and Python, in bulk. No word holds a line feed, so they travel as lines of one string."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.analysis import folding
from textlode.core.threads import chunks
from textlode.kernels.jit import kernel
from textlode.kernels.strings import PADDING, Strings

_LINE_FEED = 10
_HAN_LEADS = 0xE4, 0xE9  # the first bytes of the common Chinese characters
WORDS_A_CALL = 1000  # a call on words holds the GIL, which other threads need now and then


@kernel
def _join(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    out = np.empty(offsets[-1] - offsets[0] + len(offsets) - 1, np.uint8)
    for word in range(len(offsets) - 1):
        shift = word - offsets[0]
        for at in range(offsets[word], offsets[word + 1]):
            out[at + shift] = data[at]
        out[offsets[word + 1] + shift] = _LINE_FEED
    return out


@kernel
def _part(lines: bytes, count: int) -> tuple[np.ndarray, np.ndarray]:
    data, offsets = np.zeros(len(lines) + PADDING, np.uint8), np.zeros(count + 2, np.int64)
    size = word = 0
    for byte in lines:
        data[size] = byte
        size += byte != _LINE_FEED
        offsets[word + 1] = size
        word += byte == _LINE_FEED
    return data, offsets[: count + 1]


@kernel
def _unusual(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    found, count, word = np.empty(len(offsets), np.int64), 0, -1
    for at in range(offsets[0], offsets[-1]):
        if data[at] >= 0xC0 and not _HAN_LEADS[0] <= data[at] <= _HAN_LEADS[1] and at >= offsets[word + 1]:
            while at >= offsets[word + 1]:
                word += 1
            found[count] = word
            count += 1
    return found[:count]


def line_bytes(words: Strings) -> np.ndarray:
    """The words, each ended by a line feed."""
    return _join(words.data, words.offsets)


def to_lines(words: Strings) -> list[str]:
    listed = str(line_bytes(words).data, "utf-8").split("\n")
    listed.pop()
    return listed


def from_lines(lines: str) -> Strings:
    """The words of a string in which a line feed ends each."""
    return Strings(*_part(lines.encode(), lines.count("\n")))


def unusual(words: Strings) -> np.ndarray:
    """The numbers of the words that normalising or folding may change: not all ASCII and Chinese characters."""
    return _unusual(words.data, words.offsets)


def changed_at(words: list[str], places: Sequence[int], change: Callable[[str], str]) -> list[str]:
    """Change some of the words in place. ``change`` gets many as the lines of one string. No word becomes empty."""
    for start, stop in chunks(len(places), WORDS_A_CALL):
        own = places[start:stop]
        for place, word in zip(own, change("\n".join([words[place] for place in own])).split("\n"), strict=True):
            words[place] = word or words[place]
    return words


def normalized(words: Strings) -> list[str]:
    """Words whose ASCII letters are in lower case already, as the analyser takes them."""
    return changed_at(to_lines(words), unusual(words).tolist(), folding.normalize)
