"""The layout of a posting list, shared by its writer and its readers. docs/index-format.md draws it."""

import numpy as np

from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, int64, load64, pointer

BLOCK_BITS = 6
BLOCK = 1 << BLOCK_BITS  # postings in a block
RANGE_BITS = 4  # a dense list has one bound for every 16 documents
DENSE_SHARE = 28  # a term in one document of so many, or more, is stored as a bit set

# The bytes that start a block. If the first has GAMMA set, the gaps are in Elias γ, and the rest of that byte is
# their length in units of four bytes.
GAP_BITS, COUNT_BITS, POSITION_BITS, BLOCK_HEADER = 0, 1, 2, 3
GAMMA = 128
# The other two have their widths in BITS_MASK. Above that, the second has the forms' width, where the last value
# stands for WIDEST_FORMS. The third has WIDE if one of the block's occurrences is a whole.
BITS_MASK, FORM_BITS_SHIFT, WIDE, WIDEST_FORMS = 31, 5, 128, 12
LAST_FORM_BITS = 255 >> FORM_BITS_SHIFT

# Each occurrence has the number of its *form*, which is one spelling of the term. A list ends with a code for each
# form, the first last: its width in words, its capitals, and above those a hash of it in lower case.
MAX_FORM = 4095  # later forms share this number
FORM_SHIFT = 52  # while a segment is built, an occurrence is form << FORM_SHIFT | document << 32 | position
CODE_BYTES, WIDTH_MASK, CAPITALS_MASK = 3, 0x3F, 0xC0

# Bounds are tf / (tf + NORM_BASE + NORM_SLOPE · length / the segment's mean length), rounded up to 255ths.
NORM_BASE, NORM_SLOPE, MAX_IMPACT = 0.3, 0.9, 255

# Where the parts of a list are.
PARTS = np.dtype(
    [
        ("df", np.int64),
        ("blocks", np.int64),
        ("top", np.int64),  # the bound of the whole list
        ("lasts", np.int64),  # int32 a block: its last document
        ("offsets", np.int64),  # int32 a block: where it starts, from ``data``
        ("impacts", np.int64),  # uint8 a block: its bound
        ("bits", np.int64),  # dense lists: one bit a document; else 0
        ("rank_bases", np.int64),  # dense lists: int32 for each 65,536 documents, the postings before them,
        ("ranks", np.int64),  # and uint16 for each 64, the postings since that base
        ("ranges", np.int64),  # dense lists: uint8 for each 16 documents, their bound
        ("data", np.int64),
        ("wide", np.int64),  # whether any block is
    ]
)


@helper(forceinline=True)
def aligned(at: int) -> int:
    return (at + 7) & ~7


@helper(forceinline=True)
def bit_words(docs: int) -> int:
    return (docs + 63) >> 6


@helper(forceinline=True)
def range_count(docs: int) -> int:
    return bit_words(docs) * (64 >> RANGE_BITS)


def stored_norms(relative_lengths: np.ndarray) -> np.ndarray:
    return NORM_BASE + NORM_SLOPE * relative_lengths


@helper(forceinline=True)
def impact(tf: np.float32, norm: np.float32) -> int:
    """A posting's bound."""
    return min(int64(np.float32(MAX_IMPACT) * tf / (tf + norm)) + 1, MAX_IMPACT)


@helper(forceinline=True)
def form_bits(header: Pointer) -> int:
    bits = int64(header[COUNT_BITS]) >> FORM_BITS_SHIFT
    return WIDEST_FORMS if bits == LAST_FORM_BITS else bits


@helper(forceinline=True)
def form_code(end: int, form: int) -> int:
    """The code of one form of the list that ends at an address."""
    return load64(end - CODE_BYTES * (form + 1)) & ((1 << 8 * CODE_BYTES) - 1)


@helper
def locate_parts(parts: Record, header: int, docs: int) -> None:
    """Fill in where the parts of a list of several blocks are, from its header: int32 df, uint8 top, dense, wide."""
    parts.df, parts.top = pointer(header, np.int32)[0], pointer(header, np.uint8)[4]
    parts.wide = pointer(header, np.uint8)[6]
    parts.blocks = (parts.df + BLOCK - 1) >> BLOCK_BITS
    words = bit_words(docs) if pointer(header, np.uint8)[5] else 0
    parts.bits = header + 8 if words else 0
    parts.rank_bases = header + 8 + 8 * words
    parts.lasts = parts.rank_bases + 4 * ((words + 1023) >> 10)
    parts.offsets = parts.lasts + 4 * parts.blocks
    parts.ranks = parts.offsets + 4 * parts.blocks
    parts.ranges = parts.ranks + 2 * words
    parts.impacts = parts.ranges + (64 >> RANGE_BITS) * words
    parts.data = parts.impacts + parts.blocks
