"""Splits many columns of numbers and keywords into words. A short cell that repeats is split only once."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from textlode.analysis.tokenizer import Splitter
from textlode.index.cells import spellings
from textlode.index.extents import narrowed
from textlode.index.filled import Filled, addresses
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, copy_bytes, int64, pointer, shift_right
from textlode.kernels.strings import PADDING, Strings

_SHORT = 7  # bytes, which fit into an integer with their count
_CACHE_BITS = 15
_MIX = 0x2545F4914F6CDD1D


@kernel
def _keep_new(
    runs: np.ndarray, languages: np.ndarray, data: np.ndarray, ends: np.ndarray, spoken: np.ndarray, numbers: np.ndarray
) -> int:
    """Copy the cells that a direct-mapped cache does not know, with their languages, and return how many they are.

    ``runs`` is from ``addresses``. ``numbers`` gets each cell's place among the copies.
    """
    cache = np.zeros((1 << _CACHE_BITS, 2), np.int64)
    count = cell = 0
    for run in range(len(runs)):
        docs, offsets = pointer(runs[run, 2], np.int64), pointer(runs[run, 4], np.int64)
        content = pointer(runs[run, 3], np.uint8)
        for place in range(runs[run, 1]):
            start, stop, language = offsets[place], offsets[place + 1], int64(languages[docs[place]])
            number = count
            if stop - start <= _SHORT:
                key = 1
                for at in range(start, stop):
                    key = key << 8 | int64(content[at])
                slot = shift_right((key ^ language << 57) * _MIX, 64 - _CACHE_BITS)
                if cache[slot, 0] == key and spoken[cache[slot, 1]] == language:
                    number = cache[slot, 1]
                cache[slot, 0], cache[slot, 1] = key, number
            if number == count:
                copy_bytes(address(data) + ends[count], runs[run, 3] + start, stop - start)
                ends[count + 1], spoken[count] = ends[count] + stop - start, language
                count += 1
            numbers[cell] = number
            cell += 1
    return count


@kernel
def _repeat_tokens(numbers: np.ndarray, tokens: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The runs of tokens that have these numbers, end to end, and where each starts."""
    offsets = np.empty(len(numbers) + 1, np.int64)
    offsets[0] = total = 0
    for cell in range(len(numbers)):
        total += starts[numbers[cell] + 1] - starts[numbers[cell]]
        offsets[cell + 1] = total
    out = np.empty(total, np.int32)
    for cell in range(len(numbers)):
        for at in range(offsets[cell + 1] - offsets[cell]):
            out[offsets[cell] + at] = tokens[starts[numbers[cell]] + at]
    return out, offsets


def split_columns(
    splitter: Splitter, columns: Sequence[tuple[int, Filled]], languages: np.ndarray
) -> list[tuple[Strings, np.ndarray]]:
    """For each numbered column, its cells' tokens and how many words each has. ``languages`` has one a document."""
    if not columns:
        return []
    bounds = [0, *accumulate(len(docs) for _, (docs, _) in columns)]
    size = sum(cells.offsets.item(-1) - cells.offsets.item(0) for _, (_, cells) in columns)
    data, ends = np.empty(size + PADDING, np.uint8), np.empty(bounds[-1] + 1, np.int64)
    spoken, numbers = np.empty(bounds[-1], np.uint8), np.empty(bounds[-1], np.int32)
    ends[0] = 0
    count = _keep_new(addresses(columns), languages, data, ends, spoken, numbers)
    found, starts, lengths = splitter.split_for_index(spellings(Strings(data, ends[: count + 1])), spoken[:count])
    tokens, offsets = _repeat_tokens(numbers, found, starts)
    lengths = narrowed(lengths).take(numbers)
    return [(Strings(tokens, offsets[start : stop + 1]), lengths[start:stop]) for start, stop in pairwise(bounds)]
