"""Numbers the distinct pairs of a language and a length, so that a document's norm is one look-up."""

from typing import NamedTuple

import numpy as np


class LengthCodes(NamedTuple):
    codes: np.ndarray  # uint16 a document
    values: np.ndarray  # for each code, its length
    languages: np.ndarray  # and its language


def length_codes(lengths: np.ndarray, languages: np.ndarray) -> LengthCodes:
    """Lengths are rounded if two bytes are too few. That takes dozens of languages with thousands of lengths each."""
    longest = np.zeros(int(languages.max()) + 1, np.int64)
    np.maximum.at(longest, languages, lengths)
    firsts = np.cumulative_sum(longest + 1, include_initial=True)
    present = np.bincount(keys := firsts[languages] + lengths) > 0
    distinct = np.flatnonzero(present)
    if len(distinct) > 1 << 16:
        unit = 2 * int(np.gcd.reduce(lengths))
        return length_codes(lengths // unit * unit, languages)
    owners = np.searchsorted(firsts, distinct, "right") - 1
    codes = (np.cumsum(present, dtype=np.int32) - 1)[keys].astype(np.uint16)
    return LengthCodes(codes, distinct - firsts[owners], owners.astype(np.uint8))
