"""Sets of documents, a bit each, lowest first, in arrays of bytes whose length is a multiple of eight."""

import sys

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer, trailing_zeros


def empty(size: int) -> np.ndarray:
    return np.zeros(size >> 3, np.uint8)


def from_mask(mask: np.ndarray) -> np.ndarray:
    return np.packbits(mask, bitorder="little")


def to_mask(bits: np.ndarray) -> np.ndarray:
    return np.unpackbits(bits, bitorder="little").view(np.bool_)


def count(bits: np.ndarray) -> int:
    return int(np.bitwise_count(bits.view(np.uint64)).sum())


def of(docs: np.ndarray, size: int) -> np.ndarray:
    include(bits := empty(size), docs)
    return bits


@kernel
def include(bits: np.ndarray, docs: np.ndarray) -> None:
    for i in range(len(docs)):
        bits[docs[i] >> 3] |= 1 << (docs[i] & 7)


def members(bits: np.ndarray, most: int = sys.maxsize) -> np.ndarray:
    """The documents in ascending order, or the first few."""
    _list_members(bits, docs := np.empty(min(count(bits), most), np.int64))
    return docs


@kernel
def _list_members(bits: np.ndarray, docs: np.ndarray) -> None:
    words, size = pointer(bits, np.int64), 0
    for number in range(len(bits) >> 3):
        word = words[number]
        while word and size < len(docs):
            docs[size], word, size = number << 6 | trailing_zeros(word), word & (word - 1), size + 1
