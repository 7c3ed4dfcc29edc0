"""Words between flat arrays and Python, in bulk. No word holds a line feed, so they travel as lines of one string."""

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.strings import PADDING, Strings

_LINE_FEED = 10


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
        if data[at] >= 0x80 and at >= offsets[word + 1]:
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
    """The numbers of the words that are not all ASCII."""
    return _unusual(words.data, words.offsets)
