"""Words between flat arrays and Python, in bulk. No word holds a line feed, so they travel as lines of one string."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.analysis import folding
from textlode.core.threads import chunks
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.strings import PADDING, Strings

_LINE_FEED = 10
_BYTES = np.arange(256)
_IS_UNUSUAL = (_BYTES >= 0xC0) & ((_BYTES < 0xE4) | (_BYTES > 0xE9))  # those between start common Chinese characters
_IS_IRREGULAR = _IS_UNUSUAL | (ord("'") == _BYTES)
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
def _holding(data: np.ndarray, offsets: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    found, count, word = np.empty(len(offsets), np.int64), 0, -1
    text = pointer(data, np.uint8)
    for at in range(offsets[0], offsets[-1]):
        if is_wanted[text[at]] and at >= offsets[word + 1]:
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
    return _holding(words.data, words.offsets, _IS_UNUSUAL)


def irregular(words: Strings) -> np.ndarray:
    """The numbers of the words that are ``unusual`` or hold an apostrophe."""
    return _holding(words.data, words.offsets, _IS_IRREGULAR)


def changed(words: list[str], change: Callable[[list[str]], list[str]]) -> Strings:
    """What ``change`` makes of the words, which it gets a few at a time."""
    spans = chunks(len(words), WORDS_A_CALL)
    parts = [from_lines("\n".join([*change(words[start:stop]), ""])) for start, stop in spans]
    return parts[0] if len(parts) == 1 else Strings.concatenate(parts)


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
