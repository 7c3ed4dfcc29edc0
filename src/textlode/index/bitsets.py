"""Sets of documents, a bit each, lowest first, in arrays of bytes whose length is a multiple of eight."""

import numpy as np


def from_mask(mask: np.ndarray) -> np.ndarray:
    return np.packbits(mask, bitorder="little")


def to_mask(bits: np.ndarray) -> np.ndarray:
    return np.unpackbits(bits, bitorder="little").view(np.bool_)
