"""Stems many words with no Python object for each, by calling the C library inside PyStemmer.

Where that library's functions cannot be reached, as on Windows, the words are left for ``snowball.stemmer``.
"""

import ctypes
import re
import threading
import weakref
from functools import cache

import numpy as np

from textlode.analysis import snowball
from textlode.core.lazy import once
from textlode.kernels.jit import helper, kernel
from textlode.kernels.native import call, function_addresses
from textlode.kernels.pointers import address, copy_bytes, pointer
from textlode.kernels.strings import PADDING, Strings

_NAMES = "sb_stemmer_new sb_stemmer_stem sb_stemmer_length sb_stemmer_delete"
_NEW, _STEM, _LENGTH, _DELETE = range(4)
# The last two letters of all that the English stemmer changes, and the releases of Snowball that were checked for it.
_ENGLISH_ENDINGS = ".e .s .y al ci ed er gi ic li ll ng nt on or sm st ti ul"
_CHECKED_RELEASES = re.compile(r" 3\.[0-2]\b")
_thread = threading.local()


@once
def _functions() -> np.ndarray | None:
    try:
        return function_addresses(ctypes.CDLL(snowball.LIBRARY), _NAMES) if snowball.LIBRARY else None
    except (OSError, AttributeError):
        return None


def library_address() -> int:
    """That of the library's functions, for ``stem_word``, or 0 if they cannot be reached."""
    return 0 if (functions := _functions()) is None else functions.ctypes.data


class _Stemmers:
    """One thread's stemmers, by algorithm. They are freed when it ends."""

    def __init__(self) -> None:
        self.made: dict[str, int] = {}
        weakref.finalize(self, _free, self.made).atexit = False


def _free(made: dict[str, int]) -> None:
    for stemmer in made.values():
        ctypes.CDLL(snowball.LIBRARY).sb_stemmer_delete(ctypes.c_void_p(stemmer))


def own_stemmer(algorithm: str | None) -> int:
    """The address of this thread's stemmer, for ``stem_word``, or 0 for no algorithm. It needs the library."""
    if not algorithm:
        return 0
    made = (vars(_thread).get("stemmers") or vars(_thread).setdefault("stemmers", _Stemmers())).made
    if algorithm not in made:
        new = ctypes.CDLL(snowball.LIBRARY).sb_stemmer_new
        new.restype = ctypes.c_void_p
        if not (stemmer := new(algorithm.encode(), None)):
            raise MemoryError
        made[algorithm] = stemmer
    return int(made[algorithm])


@helper
def stem_word(library: int, stemmer: int, at: int, size: int) -> tuple[int, int]:
    """The address and the length of a word's stem, which lasts until the stemmer's next. It may be empty."""
    stem = call(pointer(library, np.int64)[_STEM], (stemmer, at, size)) if stemmer else 0
    return stem, call(pointer(library, np.int64)[_LENGTH], (stemmer,)) & 0xFFFFFFFF if stem else 0


@cache
def _english_endings() -> np.ndarray:
    table = np.zeros((256, 256), np.bool_)
    for first, last in map(list, _ENGLISH_ENDINGS.split()):
        table[slice(None) if first == "." else ord(first), ord(last)] = True
    return table


def may_change(algorithm: str | None, words: Strings) -> np.ndarray:
    """For each word without an apostrophe, whether a stemmer may change it. The English one leaves half as they are."""
    if algorithm != "english" or not _CHECKED_RELEASES.search(snowball.RELEASE):
        return np.full(len(words), algorithm is not None)
    stops = words.offsets[1:]
    return _english_endings()[words.data.take(stops - 2), words.data.take(stops - 1)]


@kernel
def _stem(
    library: np.ndarray,
    algorithm: int,
    data: int,
    offsets: np.ndarray,
    is_left: np.ndarray,
    is_wanted: np.ndarray,
    out: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Copy words to ``out``, stemmed if wanted. A stem that is empty, longer than its word or not ASCII is left."""
    stemmer = call(library[_NEW], (algorithm, 0))
    for word in range(len(is_left)):
        at, size = data + offsets[word], offsets[word + 1] - offsets[word]
        if is_wanted[word]:
            stem, length = stem_word(address(library), stemmer, at, size)
            union = 0
            for i in range(length):
                union |= pointer(stem, np.uint8)[i]
            if 0 < length <= size and union < 0x80:
                at, size = stem, length
            else:
                is_left[word] = True
        copy_bytes(address(out) + ends[word], at, size)
        ends[word + 1] = ends[word] + size
    call(library[_DELETE], (stemmer,))


def stem_in_bulk(algorithm: str | None, words: Strings, is_left: np.ndarray) -> Strings:
    """The words, stemmed unless they are marked as left. Any others that cannot be stemmed here get that mark."""
    is_wanted, library = may_change(algorithm, words) & ~is_left, _functions()
    if algorithm is None or library is None:
        is_left |= is_wanted
        return words
    name = np.frombuffer(f"{algorithm}\0".encode(), np.uint8)
    out, ends = np.zeros(np.ptp(words.offsets) + PADDING, np.uint8), np.zeros(len(words) + 1, np.int64)
    _stem(library, name.ctypes.data, words.data.ctypes.data, words.offsets, is_left, is_wanted, out, ends)
    return Strings(out, ends)
