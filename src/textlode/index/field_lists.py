"""How kernels search one text field. A term's list is for all fields, so its positions tell which one has it.

A long list would take too long to read for that. Such a term has one more list for each field that it is in, without
positions. The *main* field, which has the most words, would double the index that way, so its list is of the documents
that have the term only elsewhere, and it has bounds of its own for the term's list.
"""

import numpy as np

from textlode.index.cursors import (
    SEGMENT,
    allowed_slots,
    is_checked,
    live_documents,
    next_slot,
    open_list,
    read_lead,
)
from textlode.index.extents import EXTENTS
from textlode.index.layout import range_count
from textlode.index.proximity import weighted_count
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, address, int64, pointer, record

LONG_LIST = 256  # a term in more documents of a segment has lists by field
LACKING, PART, WHOLE = range(3)  # how much of a segment's words a field has
UNLISTED, EVERYWHERE, NOWHERE = -1, -2, -3  # in place of a list: positions must tell, or all or none have the term

# One field of a segment.
FIELD = np.dtype(
    [
        *EXTENTS.descr,
        ("share", np.int64),
        ("lists", np.int64),  # a ``SEGMENT`` whose terms are the lists of all fields, or 0 if this one has none
        ("first_list", np.int64),  # this field's. Their entries have terms' numbers in place of their text, ascending.
        ("stop_list", np.int64),
        ("is_main", np.int64),
        ("first_bounds", np.int64),  # the entries that have bounds in the main field
        ("stop_bounds", np.int64),
        ("codes", np.int64),  # uint16 a document, for its language and this field's length
        ("norms", np.int64),  # set by a ranking: float32 for each code,
        ("odds", np.float64),  # and the most by which they raise tf / norm above what a term's own list assumes,
        ("listed_odds", np.float64),  # or above what the field's own bounds do
    ]
)
FIELD_SIZE = FIELD.itemsize


@helper(forceinline=True)
def field_at(fields: int, number: int) -> Record:
    return record(fields + FIELD_SIZE * number, FIELD)


@helper
def _find_entry(field: Record, low: int, stop: int, term: int) -> tuple[int, int]:
    """The number and the size of a term's entry among some of a field's, or -1 and 0."""
    entries, high = pointer(record(field.lists, SEGMENT).entries, np.uint32), stop
    while low < high:
        middle = (low + high) >> 1
        if int64(entries[2 * middle]) < term:
            low = middle + 1
        else:
            high = middle
    if low == stop or int64(entries[2 * low]) != term:
        return -1, 0
    return low, int64(entries[2 * low + 3]) - int64(entries[2 * low + 1])


@helper
def field_list(field: Record, cursor: Record) -> int:
    """The number of the list that says where the term of an open cursor is in a field, or what stands for one."""
    if field.share != PART:
        return EVERYWHERE if field.share == WHOLE else NOWHERE
    if not field.lists or cursor.df <= LONG_LIST:
        return UNLISTED
    number, size = _find_entry(field, field.first_list, field.stop_list, cursor.term)
    if number < 0:
        return EVERYWHERE if field.is_main else NOWHERE
    return number if size else NOWHERE


@helper
def take_main_bounds(field: Record, cursor: Record, docs: int) -> bool:
    """Give an open cursor the bounds of its term in the main field alone, if there are any."""
    number, size = _find_entry(field, field.first_bounds, field.stop_bounds, cursor.term)
    lists = record(field.lists, SEGMENT)
    if size < 1 + cursor.blocks + (range_count(docs) if cursor.bits else 0) or not is_checked(lists, number):
        return False
    start = lists.postings + int64(pointer(lists.entries, np.uint32)[2 * number + 1])
    cursor.top = pointer(start, np.uint8)[0]
    cursor.impacts = start + 1
    cursor.ranges = start + 1 + cursor.blocks
    return True


@helper
def field_documents(field: Record, cursor: Record, spare: Record, segment: Record) -> int:
    """How many live documents have the term of an open cursor in a field, or -1 if pages must be checked first."""
    number = field_list(field, cursor)
    if number == NOWHERE:
        return 0
    if number == EVERYWHERE:
        return live_documents(cursor, segment)
    if number == UNLISTED:
        docs, order, count = pointer(spare.docs, np.int32), pointer(spare.sums, np.int64), 0
        order[0] = address(cursor)
        cursor.place = 0
        for block in range(cursor.blocks):
            slots = allowed_slots(segment.live, docs, read_lead(cursor, block, docs))
            while slots:
                slot, slots = next_slot(slots)
                count += weighted_count(order, 1, 0, slot, int64(docs[slot]), segment, address(field), 1) > 0
        return count
    lists = record(field.lists, SEGMENT)
    if not is_checked(lists, number):
        return -1
    open_list(spare, lists, number)
    listed = live_documents(spare, lists)
    return max(live_documents(cursor, segment) - listed, 0) if field.is_main else listed
