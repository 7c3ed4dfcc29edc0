"""Finds all the matches of a plan in a segment, to count them or to mark them, and scores none.

A sparse leaf that every match has leads, and so do a few short lists in turn. Otherwise the tree is worked out on bit
sets, and only the documents that positions must decide are looked at.
"""

import numpy as np

from textlode.index.cursors import CURSOR
from textlode.index.layout import bit_words
from textlode.index.occurrences import mark_list
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, pointer, popcount, record
from textlode.search.execution.leading import ANY_LANGUAGE, begin_turn, evaluate_marked, follow_lead
from textlode.search.execution.plan import BITS, GROUP, LISTED, MUST, MUST_NOT, NODE, SHOULD, leaf_in, node_at

_FEW_LEADS = 8
_WORDS_A_LOOKUP = 16  # a bit set's words that take as long to pass over


@helper
def _fold(target: int, source: int, role: int, words: int) -> None:
    into, bits, flip = pointer(target, np.int64), pointer(source, np.int64), 0 if role == MUST else -1
    if role == SHOULD:
        for word in range(words):
            into[word] |= bits[word]
    else:
        for word in range(words):
            into[word] &= bits[word] ^ flip


@helper
def _fill(target: int, value: int, words: int) -> None:
    for word in range(words):
        pointer(target, np.int64)[word] = value


@helper
def _mark_leaf(search: Record, leaf: Record, segment: Record, target: int) -> None:
    """Add the documents of a leaf's rarest list to a bit set."""
    bits = pointer(target, np.int64)
    if leaf.kind != LISTED:
        mark_list(record(leaf.rarest, CURSOR), bits, bit_words(segment.docs), pointer(search.docs, np.int32))
        return
    for place in range(leaf.start, leaf.start + leaf.df):
        doc = pointer(leaf.data, np.int64)[place] - segment.base
        bits[doc >> 6] |= 1 << (doc & 63)


@helper
def _combine(search: Record, plan: Record, segment: Record, hopeful: int, out: int) -> None:
    """``matching_slots`` for a whole segment. Each depth has two bit sets, for its group's ``maybe`` and ``sure``."""
    words = bit_words(segment.docs)
    for number in range(plan.node_count - 1, -1, -1):
        node = node_at(plan, number)
        if not node.decides:
            continue
        parent, every, source = record(node.parent, NODE), search.room + 16 * words * node.depth, out
        if number and not parent.begun:
            parent.begun = True
            _fill(every, -1, words)
            _fill(every + 8 * words, 0, 0 if parent.no_choice else words)
        target = every + 8 * words if node.role == SHOULD else every
        if node.kind == GROUP:
            source = every + 16 * words
            _fill(source, -1, 0 if node.begun else words)
            _fold(source, source + 8 * words, MUST, 0 if node.no_choice else words)
            node.begun = False
        elif not node.df or (node.unsure and not hopeful ^ node.negated):
            _fill(target, 0, words if node.role == MUST else 0)
            continue
        elif node.kind == BITS:
            source = node.data + (segment.base >> 3)
        elif node.dense and node.words == 1:
            source = record(node.rarest, CURSOR).bits
        elif node.role == SHOULD and node.words <= 1:
            _mark_leaf(search, node, segment, target)
            continue
        else:
            _fill(out, 0, words)
            _mark_leaf(search, node, segment, out)
            for place in range(1, node.words):
                bits = record(pointer(node.order, np.int64)[place], CURSOR).bits
                _fold(out, bits, MUST, words if bits else 0)
        if number:
            _fold(target, source, node.role, words)
        else:
            own, allowed = pointer(source, np.int64), pointer(search.allowed or source, np.int64)
            for word in range(words):
                pointer(out, np.int64)[word] = own[word] & allowed[word]
            pointer(out, np.int64)[words - 1] &= (2 << ((segment.docs - 1) & 63)) - 1


@helper
def follow_leads(search: Record, plan: Record, segment: Record) -> bool:
    """Find the matches if some leads have them all, and those are short. Returns whether they were."""
    postings = 0
    if not begin_turn(search, plan, 0, ANY_LANGUAGE):
        return True
    for place in range(plan.lead_count):
        lead = leaf_in(plan.leads, place)
        if lead.required and not lead.dense:
            follow_lead(search, plan, segment, lead, False)
            return True
        postings += segment.docs if lead.dense else lead.df
    if plan.lead_count > _FEW_LEADS or postings * _WORDS_A_LOOKUP > bit_words(segment.docs):
        return False
    if begin_turn(search, plan, plan.lead_count, ANY_LANGUAGE):  # a document may match by what it lacks
        return False
    for led in range(plan.lead_count):
        if begin_turn(search, plan, led, ANY_LANGUAGE):
            follow_lead(search, plan, segment, leaf_in(plan.leads, led), False)
    return True


@helper(forceinline=True)
def combining_room(plan: Record, segment: Record) -> int:
    return 16 * bit_words(segment.docs) * (plan.depth + 2)


@helper
def combine_leaves(search: Record, plan: Record, segment: Record) -> None:
    """Find the matches by bit sets, in ``combining_room``. The root's depth needs none, so its two hold the results."""
    words, count, is_unsure = bit_words(segment.docs), 0, False
    sure, maybe = search.room, search.room + 8 * words
    for number in range(1, plan.node_count):
        is_unsure |= node_at(plan, number).kind != GROUP and node_at(plan, number).unsure != 0
    for hopeful in range(1 + is_unsure):
        _combine(search, plan, segment, -hopeful, maybe if hopeful else sure)
    for word in range(words):
        count += popcount(pointer(sure, np.int64)[word])
    search.count += count
    _fold(search.bits + (segment.base >> 3), sure, SHOULD, words if search.bits else 0)
    if is_unsure:
        _fold(maybe, sure, MUST_NOT, words)
        begin_turn(search, plan, 0, ANY_LANGUAGE)
        evaluate_marked(search, plan, segment, pointer(maybe, np.int64))
