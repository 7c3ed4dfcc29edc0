"""Reading posting lists inside kernels. A cursor is a record that holds one list's place and its last block."""

import numpy as np

from textlode.index import layout
from textlode.index.codecs import (
    GROUP,
    GROUP_BITS,
    group_width,
    packed_value,
    read_gamma_gaps,
    seek_group,
    unpack_counts,
    unpack_gaps,
)
from textlode.index.layout import BLOCK, BLOCK_BITS, PARTS, aligned, bit_words, form_bits, form_code, locate_parts
from textlode.index.lexicon import DAMAGED
from textlode.index.pages import is_whole
from textlode.index.simd import lanes_at_most, lanes_equal
from textlode.kernels.jit import helper
from textlode.kernels.pointers import (
    Pointer,
    Record,
    address,
    int64,
    pointer,
    popcount,
    prefetch,
    record,
    shift_right,
    trailing_zeros,
)

# What kernels know of a segment. All but ``base``, ``docs``, ``slot_count`` and ``offset`` are addresses.
SEGMENT = np.dtype(
    [
        ("base", np.int64),  # the snapshot's number for its first document
        ("docs", np.int64),
        ("slots", np.int64),
        ("slot_count", np.int64),
        ("entries", np.int64),
        ("text", np.int64),
        ("postings", np.int64),
        ("offset", np.int64),  # of the postings in their file
        ("pages", np.int64),  # the file's page states
        ("live", np.int64),  # a bit a document, or 0 if none is deleted
        ("live_df", np.int64),  # int32 a term: its live documents plus one, or 0 until they are counted
        ("length_codes", np.int64),
        ("breaks", np.int64),  # where the items of lists part, or 0 if there are none
        ("norms", np.int64),  # set by a ranking: float32 for each length code
    ]
)
CURSOR = np.dtype(
    [
        *PARTS.descr,
        ("lone", np.int32, 2),  # the last document and the offset of a list's only block
        ("lone_impact", np.int64),
        ("block", np.int64),  # the block that ``docs`` holds, or -1
        ("summed", np.int64),  # the block that ``sums`` holds, or -1
        ("forms", np.int64),  # that block's forms, or 0 until they are needed
        ("end", np.int64),  # of the list
        ("position", np.int64),  # while reading positions: the current one,
        ("widths", np.int64),  # the block's groups' widths,
        ("widest", np.int64),
        ("group", np.int64),  # the group being read,
        ("group_bits", np.int64),
        ("next_position", np.int64),  # and the range of those left to read
        ("last_position", np.int64),
        ("term", np.int64),
        ("place", np.int64),  # in its phrase
        ("docs", np.int32, BLOCK),
        ("sums", np.int32, BLOCK),  # running sums of a block's term frequencies: where each posting's positions end
        ("ordinals", np.int32, BLOCK),  # for each slot of a batch, its posting's number in the list
    ]
)
SEGMENT_SIZE, CURSOR_SIZE = SEGMENT.itemsize, CURSOR.itemsize
NO_MORE = 1 << 40  # the position after a document's last


@helper(forceinline=True)
def segment_at(segments: int, number: int) -> Record:
    return record(segments + SEGMENT_SIZE * number, SEGMENT)


@helper(forceinline=True)
def cursor_at(cursors: int, number: int) -> Record:
    return record(cursors + CURSOR_SIZE * number, CURSOR)


@helper(forceinline=True)
def has_bit(bits: int, number: int) -> int:
    return pointer(bits, np.int64)[number >> 6] >> (number & 63) & 1


@helper
def is_checked(segment: Record, term: int) -> bool:
    """Whether a term's list is whole. If not, ``ArrayFile.check_wanted`` raises the error."""
    if term == DAMAGED:
        return False
    entries, offset = pointer(segment.entries, np.uint32), segment.offset
    return is_whole(segment.pages, offset + int64(entries[2 * term + 1]), offset + int64(entries[2 * term + 3]))


@helper
def open_list(cursor: Record, segment: Record, term: int) -> None:
    start = segment.postings + int64(pointer(segment.entries, np.uint32)[2 * term + 1])
    cursor.end = segment.postings + int64(pointer(segment.entries, np.uint32)[2 * term + 3])
    cursor.term, cursor.block, cursor.summed, cursor.df = term, -1, -1, pointer(start, np.uint8)[0]
    if cursor.df == 0:
        locate_parts(record(cursor, PARTS), segment.postings + aligned(start + 1 - segment.postings), segment.docs)
        return
    lone = address(cursor.lone)
    pointer(lone, np.int32)[0], pointer(lone, np.int32)[1], cursor.lone_impact = segment.docs, 0, layout.MAX_IMPACT
    cursor.blocks, cursor.top, cursor.bits, cursor.data = 1, layout.MAX_IMPACT, 0, start + 1
    cursor.lasts, cursor.offsets, cursor.impacts = lone, lone + 4, lone + 8
    cursor.wide = pointer(start, np.uint8)[1 + layout.POSITION_BITS] & layout.WIDE


@helper(forceinline=True)
def block_size(cursor: Record, block: int) -> int:
    return min(cursor.df - (block << BLOCK_BITS), BLOCK)


@helper(forceinline=True)
def _header(cursor: Record, block: int) -> Pointer:
    return pointer(cursor.data + pointer(cursor.offsets, np.int32)[block], np.uint8)


@helper(forceinline=True)
def _counts_of(header: Pointer, size: int) -> int:
    """Where a block's term frequencies start: after its gaps."""
    code = int64(header[layout.GAP_BITS])
    return (
        address(header)
        + layout.BLOCK_HEADER
        + (4 * (code - layout.GAMMA) if code >= layout.GAMMA else (size * code + 7) >> 3)
    )


@helper
def read_docs(cursor: Record, block: int, out: Pointer) -> int:
    """Decode a block's documents into 64 int32 places, and return how many they are."""
    size = block_size(cursor, block)
    previous = int64(pointer(cursor.lasts, np.int32)[block - 1]) if block else -1
    if cursor.bits:
        bits, word = pointer(cursor.bits, np.int64), (previous + 1) >> 6
        rest = bits[word] & (-1 << ((previous + 1) & 63))
        for i in range(size):
            while not rest:
                word += 1
                rest = bits[word]
            out[i] = word << 6 | trailing_zeros(rest)
            rest &= rest - 1
        return size
    header = _header(cursor, block)
    if header[layout.GAP_BITS] >= layout.GAMMA:
        read_gamma_gaps(address(header) + layout.BLOCK_HEADER, size, previous, out)
    else:
        unpack_gaps(address(header) + layout.BLOCK_HEADER, int64(header[layout.GAP_BITS]), size, previous, out)
    return size


@helper
def read_frequencies(cursor: Record, block: int, out: Pointer) -> None:
    """Decode a block's term frequencies into 64 int32 places."""
    header, size = _header(cursor, block), block_size(cursor, block)
    unpack_counts(_counts_of(header, size), header[layout.COUNT_BITS] & layout.BITS_MASK, size, out)


@helper(forceinline=True)
def frequency(cursor: Record, ordinal: int) -> int:
    """The term frequency of one posting."""
    block = ordinal >> BLOCK_BITS
    header = _header(cursor, block)
    counts = _counts_of(header, block_size(cursor, block))
    return packed_value(counts, header[layout.COUNT_BITS] & layout.BITS_MASK, ordinal & (BLOCK - 1)) + 1


@helper(forceinline=True)
def first_slots(count: int) -> int:
    """The set of slots 0 to ``count - 1``. A batch is 64 slots, and a set of them is the bits of one integer."""
    return -1 if count == BLOCK else (1 << count) - 1


@helper(forceinline=True)
def next_slot(slots: int) -> tuple[int, int]:
    """The lowest slot of a set, and the rest of the set."""
    return trailing_zeros(slots), slots & (slots - 1)


@helper
def read_lead(cursor: Record, block: int, docs: Pointer) -> int:
    """Make a batch of one block's documents, and return its slots."""
    ordinals = pointer(cursor.ordinals, np.int32)
    prefetch(address(_header(cursor, min(block + 2, cursor.blocks - 1))))
    for slot in range(BLOCK):
        ordinals[slot] = (block << BLOCK_BITS) + slot
    return first_slots(read_docs(cursor, block, docs))


@helper
def allowed_slots(allowed: int, docs: Pointer, slots: int) -> int:
    """Those of the slots whose documents are in a bit set. The address 0 allows all."""
    kept = 0 if allowed else slots
    while slots and allowed:
        slot, slots = next_slot(slots)
        kept |= has_bit(allowed, int64(docs[slot])) << slot
    return kept


@helper
def find(cursor: Record, docs: Pointer, slots: int) -> int:
    """Those of the slots whose documents, which ascend, are in a list. Sets ``ordinals`` for them."""
    ordinals, found = pointer(cursor.ordinals, np.int32), 0
    if cursor.bits:
        bits, ranks = pointer(cursor.bits, np.int64), pointer(cursor.ranks, np.uint16)
        bases = pointer(cursor.rank_bases, np.int32)
        while slots:
            slot, slots = next_slot(slots)
            doc = int64(docs[slot])
            upto = bits[doc >> 6] << (63 - (doc & 63))
            ordinals[slot] = bases[doc >> 16] + int64(ranks[doc >> 6]) + popcount(upto) - 1
            found |= shift_right(upto, 63) << slot
        return found
    lasts, own = pointer(cursor.lasts, np.int32), pointer(cursor.docs, np.int32)
    block = cursor.block if slots and cursor.block > 0 and lasts[cursor.block - 1] < docs[trailing_zeros(slots)] else 0
    while slots and docs[trailing_zeros(slots)] <= lasts[cursor.blocks - 1]:
        while lasts[block] < docs[trailing_zeros(slots)]:
            block += 1
        if block != cursor.block:
            cursor.block = block
            prefetch(address(_header(cursor, min(block + 2, cursor.blocks - 1))))
            read_docs(cursor, block, own)
        size, within = block_size(cursor, block), slots & lanes_at_most(address(docs), int64(lasts[block]))
        slots ^= within
        while within:
            slot, within = next_slot(within)
            lane = trailing_zeros(lanes_equal(address(own), int64(docs[slot])))
            ordinals[slot] = (block << BLOCK_BITS) + lane
            found |= int64(lane < size) << slot
    return found


@helper(forceinline=True)
def _read_position(cursor: Record, index: int) -> int:
    return packed_value(cursor.group, cursor.group_bits, index & (GROUP - 1))


@helper(forceinline=True)
def sum_frequencies(cursor: Record, block: int) -> None:
    """Set ``sums`` for a block, and find its positions."""
    header, size = _header(cursor, block), block_size(cursor, block)
    counts, bits = _counts_of(header, size), header[layout.COUNT_BITS] & layout.BITS_MASK
    unpack_gaps(counts, bits, size, 0, pointer(cursor.sums, np.int32))
    cursor.summed, cursor.widest = block, header[layout.POSITION_BITS] & layout.BITS_MASK
    cursor.widths = counts + ((size * bits + 7) >> 3)
    cursor.forms = 0


@helper(forceinline=True)
def occurrences_of(cursor: Record, slot: int) -> tuple[int, int]:
    """Sum the block of the posting that was found for a slot, and return the span of its occurrences there."""
    ordinal, sums = int64(pointer(cursor.ordinals, np.int32)[slot]), pointer(cursor.sums, np.int32)
    block, lane = ordinal >> BLOCK_BITS, ordinal & (BLOCK - 1)
    if block != cursor.summed:
        sum_frequencies(cursor, block)
    return int64(sums[lane - 1]) if lane else 0, int64(sums[lane])


@helper
def open_positions(cursor: Record, slot: int) -> None:
    """Go to the first position of the posting that was found for a slot."""
    first, stop = occurrences_of(cursor, slot)
    total = int64(pointer(cursor.sums, np.int32)[block_size(cursor, cursor.summed) - 1])
    cursor.group, cursor.group_bits = seek_group(cursor.widths, cursor.widest, total, first >> GROUP_BITS)
    cursor.position = _read_position(cursor, first)
    cursor.next_position, cursor.last_position = first + 1, stop


@helper(forceinline=True)
def advance_position(cursor: Record, target: int) -> int:
    """Go to the first position from ``target`` on, or to NO_MORE, and return it."""
    position, index = cursor.position, cursor.next_position
    while position < target and index < cursor.last_position:
        if not index & (GROUP - 1):
            cursor.group += cursor.group_bits
            cursor.group_bits = group_width(cursor.widths, cursor.widest, index >> GROUP_BITS)
        position += _read_position(cursor, index) + 1
        index += 1
    cursor.position, cursor.next_position = position if position >= target else NO_MORE, index
    return cursor.position


@helper(forceinline=True)
def is_wide(cursor: Record, slot: int) -> bool:
    """Whether the posting that was found for a slot may have a whole."""
    block = int64(pointer(cursor.ordinals, np.int32)[slot]) >> BLOCK_BITS
    return cursor.wide != 0 and _header(cursor, block)[layout.POSITION_BITS] >= layout.WIDE


@helper(forceinline=True)
def has_forms(cursor: Record, slot: int) -> bool:
    """Whether the posting that was found for a slot may have any form but the first."""
    return form_bits(_header(cursor, int64(pointer(cursor.ordinals, np.int32)[slot]) >> BLOCK_BITS)) != 0


@helper
def form_at(cursor: Record, index: int) -> int:
    """The form of one occurrence of the block last summed. The forms follow the positions."""
    bits = form_bits(_header(cursor, cursor.summed))
    if not bits:
        return 0
    if not cursor.forms:
        last = int64(pointer(cursor.sums, np.int32)[block_size(cursor, cursor.summed) - 1]) - 1
        group, width = seek_group(cursor.widths, cursor.widest, last + 1, last >> GROUP_BITS)
        cursor.forms = group + ((((last & (GROUP - 1)) + 1) * width + 7) >> 3)
    return packed_value(cursor.forms, bits, index)


@helper(forceinline=True)
def current_width(cursor: Record) -> int:
    """How many words the occurrence at the cursor's position covers."""
    if not cursor.wide:
        return 1
    return max(form_code(cursor.end, form_at(cursor, cursor.next_position - 1)) & layout.WIDTH_MASK, 1)


@helper
def live_documents(cursor: Record, segment: Record) -> int:
    """How many of an open list's documents are not deleted. The count is kept until the next deletion."""
    if not segment.live:
        return cursor.df
    known, docs = pointer(segment.live_df, np.int32), pointer(cursor.docs, np.int32)
    if not known[cursor.term]:
        count = 0
        for word in range(bit_words(segment.docs) if cursor.bits else 0):
            count += popcount(pointer(cursor.bits, np.int64)[word] & pointer(segment.live, np.int64)[word])
        for block in range(0 if cursor.bits else cursor.blocks):
            for i in range(read_docs(cursor, block, docs)):
                count += has_bit(segment.live, int64(docs[i]))
        known[cursor.term] = count + 1
    return int64(known[cursor.term]) - 1
