"""Flat queries, as the kernels take them.

A flat query is some optional, required and excluded terms, or one phrase. Its program is a line for each language:
two characters for the language, a role character for each term, then the terms, all separated by tabs. A document has
one language, so no two lines of a query find the same one.
"""

import numpy as np

from textlode.index import languages
from textlode.index.cursors import CURSOR_SIZE, cursor_at, is_checked, live_documents, open_list, segment_at
from textlode.index.lexicon import slot_address
from textlode.index.occurrences import sort_by_df
from textlode.index.postings import look_up
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, address, int64, pointer, prefetch
from textlode.kernels.strings import hash_bytes

OPTIONAL, REQUIRED, EXCLUDED, PHRASE = b'?+-"'
NOT_RUN = -1  # a query's result until its pages have been checked
END = "\n" * 8  # ends the last line, and pads it for eight-byte loads
OR = "\b"  # parts the lines of one query, and a line feed ends the last
_TAB, _NEWLINE = b"\t\n"
_HEAD = 2
HEADS = [chr(64 + (language >> 4)) + chr(64 + (language & 15)) for language in range(languages.COUNT)]

# A program line, read. Its arrays share one allocation of ``plan_bytes``.
PLAN = np.dtype(
    [
        ("language", np.int64),
        ("terms", np.int64),
        ("roles", np.int64),  # uint8 a term
        ("numbers", np.int64),  # int64 for each term in each segment, or -1
        ("df", np.int64),  # int64 a term, over the live documents of all segments
        ("cursors", np.int64),
        ("order", np.int64),  # for the open segment: cursors' addresses, excluded ones first, then the rarest
        ("excluded", np.int64),  # how many of those are excluded,
        ("required", np.int64),  # how many required,
        ("opened", np.int64),  # and how many there are
    ]
)
_PLAN_SIZE = PLAN.itemsize


@helper
def measure_line(line: int) -> tuple[int, int]:
    """A line's number of terms, and the address of the next line."""
    text, terms = pointer(line + _HEAD, np.uint8), 0
    while text[terms] != _TAB:
        terms += 1
    length = 2 * terms
    while text[length] > _NEWLINE or text[length] == _TAB:
        length += 1
    return terms, line + _HEAD + length + 1


@helper(forceinline=True)
def ends_query(following: int) -> bool:
    """Whether the line before the one at this address was its query's last."""
    return pointer(following - 1, np.uint8)[0] == _NEWLINE


@helper(forceinline=True)
def plan_bytes(terms: int, segments: int) -> int:
    return _PLAN_SIZE + terms * (CURSOR_SIZE + 8 * segments + 40)


@helper
def read_line(plan: Record, line: int, terms: int, segments: int, segment_count: int) -> bool:
    """Find a line's terms in every segment. False if some pages must be checked first."""
    plan.language = (pointer(line, np.uint8)[0] & 15) << 4 | pointer(line, np.uint8)[1] & 15
    plan.terms, plan.roles, plan.cursors = terms, line + _HEAD, address(plan) + _PLAN_SIZE
    plan.order = plan.cursors + CURSOR_SIZE * terms
    plan.df, plan.numbers = plan.order + 8 * terms, plan.order + 40 * terms
    df, numbers, words = (
        pointer(plan.df, np.int64),
        pointer(plan.numbers, np.int64),
        pointer(plan.df + 8 * terms, np.int64),
    )
    at, ready = plan.roles + terms + 1, True
    for i in range(terms):
        text, length = pointer(at, np.uint8), 0
        while text[length] > _NEWLINE:
            length += 1
        code = hash_bytes(at, length)
        words[3 * i], words[3 * i + 1], words[3 * i + 2], df[i] = at, length, code, 0
        for number in range(segment_count):
            prefetch(slot_address(segment_at(segments, number).slots, segment_at(segments, number).slot_count, code))
        at += length + 1
    for number in range(segment_count):
        segment = segment_at(segments, number)
        for i in range(terms):
            term = numbers[number * terms + i] = look_up(segment, words[3 * i], words[3 * i + 1], words[3 * i + 2])
            if term >= 0 and is_checked(segment, term):
                open_list(cursor_at(plan.cursors, i), segment, term)
                df[i] += live_documents(cursor_at(plan.cursors, i), segment)
            elif term >= 0:
                ready = False
    return ready


@helper
def open_segment(plan: Record, segment: Record, number: int) -> bool:
    """Open the plan's lists in one segment and order them. False if the segment lacks a required one."""
    roles, order = pointer(plan.roles, np.uint8), pointer(plan.order, np.int64)
    numbers: Pointer = pointer(plan.numbers + 8 * number * plan.terms, np.int64)
    excluded = required = opened = 0
    for i in range(plan.terms):
        role = int64(roles[i])
        needed = role in (REQUIRED, PHRASE)
        if numbers[i] < 0:
            if needed:
                return False
            continue
        cursor = cursor_at(plan.cursors, i)
        open_list(cursor, segment, numbers[i])
        cursor.role, cursor.place, order[opened] = role, i, address(cursor)
        if role == EXCLUDED:
            order[opened], order[excluded] = order[excluded], address(cursor)
            excluded += 1
        required += needed
        opened += 1
    sort_by_df(order, excluded, opened)
    plan.excluded, plan.required, plan.opened = excluded, required, opened
    return True
