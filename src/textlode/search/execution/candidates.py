"""Decides a batch of candidate documents, cheapest test first, and drops each as soon as it cannot match or rank.

A batch is up to 64 documents in slots, and a set of slots is the bits of one integer. Positions are read last, and
only for the documents that could still enter the top k.
"""

import numpy as np

from textlode.index.cursors import CURSOR, allowed_slots, has_bit, next_slot
from textlode.index.extents import EXTENTS
from textlode.index.layout import BLOCK, RANGE_BITS
from textlode.index.position_sets import find_starts
from textlode.index.proximity import ALL, weighted_count
from textlode.index.simd import lanes_at_least
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, address, int64, pointer, popcount, record
from textlode.search.execution.collector import collect
from textlode.search.execution.leaves import find_leaf, leaf_score, read_tfs, term_score
from textlode.search.execution.plan import leaf_in, matching_slots

# What all the searches of one commit share. Ranking needs the last two.
CONTEXT = np.dtype(
    [
        ("segments", np.int64),
        ("segment_count", np.int64),
        ("readings", np.int64),
        ("reading_count", np.int64),
        ("stemmers", np.int64),  # Snowball's functions
        ("statistics", np.int64),
        ("scale", np.float64),  # k1 + 1
    ]
)
# One run of a plan. All without a type or a meaning of their own are addresses.
SEARCH = np.dtype(
    [
        *CONTEXT.descr,
        ("status", np.int64),
        ("term", np.int64),  # room for the longest term,
        ("stems", np.int64),  # and for each word's stem: this plus its ``start`` plus STEM_ROOM for each word before
        ("k", np.int64),  # 0 to find all the matches, and score none
        ("count", np.int64),  # of those matches,
        ("bits", np.int64),  # and their bit set, if one is wanted
        ("heap", np.int64),  # the rest of this group is the collector's
        ("heap_size", np.int64),
        ("hits", np.int64),
        ("size", np.int64),
        ("measured", np.int64),  # how many of the first hits have their distances
        ("least", np.int64),  # a hit under this is out
        ("doc_bits", np.int64),
        ("spellings", np.int64),  # a written plan's line of them
        ("typed", np.int64),  # room for their codes
        ("terms", np.int64),  # rows for the terms that have a say in ties: each one's number in every segment
        ("term_count", np.int64),
        ("floor", np.float64),  # a document whose bound is under this is out; 0 until the heap is full
        # For the open segment.
        ("allowed", np.int64),  # a bit a document, or 0 for all
        ("ceiling", np.int64),  # float32 for each range of documents: the most that dense leaves add; or 0
        ("shared", np.int64),  # a bit for each document that is in several sparse leaves; or 0 if not known
        ("room", np.int64),  # for those two
        ("led", np.int64),  # how many of the plan's leads have had their turn
        # For one lead.
        ("known", np.int64),  # the cursor that the batches come from, or 0
        ("scored", np.int64),  # the leaf whose scores a batch starts with, or 0
        ("rest", np.float64),  # the most that the other sparse leaves add
        ("contested", np.int64),  # the slots that those may have
        ("dense", np.float64),  # the most that the dense ones add
        ("docs", np.int32, BLOCK),
        ("frequencies", np.int32, BLOCK),
        ("own", np.float32, BLOCK),  # the lead's scores
        ("reach", np.float32, BLOCK),  # the score so far, plus the most that the dense leaves to come can add
        ("starts", np.int64, 3 * BLOCK),
        ("scores", np.float64, BLOCK),  # with an unsure leaf at its most
    ]
)


@helper(forceinline=True)
def hopeful(search: Record, rest: float) -> int:
    """The slots that could still enter the top k if ``rest`` were added to their ``reach``."""
    return lanes_at_least(address(search.reach), np.float32(search.floor - rest)) if search.floor else -1


@helper
def _reach_by_presence(search: Record, plan: Record, first: int, slots: int) -> None:
    """Bound what the dense leaves from ``first`` on add: their ranges' bounds, where the document has them."""
    docs, reach, scores = (
        pointer(search.docs, np.int32),
        pointer(search.reach, np.float32),
        pointer(search.scores, np.float64),
    )
    for slot in range(BLOCK):
        reach[slot] = scores[slot]
    for place in range(first, plan.live_count):
        leaf, left = leaf_in(plan.live, place), slots
        bits, ranges = record(leaf.rarest, CURSOR).bits, pointer(record(leaf.rarest, CURSOR).ranges, np.uint8)
        step, lift = np.float32(leaf.step), np.float32(leaf.lift)
        while left:
            slot, left = next_slot(left)
            doc = int64(docs[slot])
            reach[slot] += (step * np.float32(ranges[doc >> RANGE_BITS]) + lift) * np.float32(has_bit(bits, doc))


@helper
def _add_leaf(search: Record, leaf: Record, slots: int) -> None:
    docs, reach = pointer(search.docs, np.int32), pointer(search.reach, np.float32)
    ranges = record(leaf.rarest, CURSOR).ranges if leaf.dense else 0
    step, lift = np.float32(leaf.step), np.float32(leaf.lift)
    if leaf.unsure and not search.floor:  # a bound would rule nothing out
        for slot in range(BLOCK):
            pointer(leaf.tfs, np.float32)[slot] = 0
        return
    read_tfs(leaf, slots)
    weight, codes, norms = np.float32(leaf.weight), pointer(leaf.codes, np.uint16), pointer(leaf.norms, np.float32)
    while slots:
        slot, slots = next_slot(slots)
        doc = int64(docs[slot])
        score = term_score(weight, pointer(leaf.tfs, np.float32)[slot], norms[codes[doc]])
        pointer(search.scores, np.float64)[slot] += score
        if ranges:
            score -= step * np.float32(pointer(ranges, np.uint8)[doc >> RANGE_BITS]) + lift
        reach[slot] += score


@helper
def _add_leaves(search: Record, plan: Record, segment: Record, slots: int) -> int:
    """Find the live leaves and add their scores. Returns the slots that are left."""
    rest, bounded = search.rest, False
    for place in range(plan.live_count):
        leaf = leaf_in(plan.live, place)
        if address(leaf) == search.scored or not slots:
            continue
        if not leaf.dense:
            rest -= leaf.bound
        elif not bounded:  # all from here on are dense
            _reach_by_presence(search, plan, place, slots)
            slots &= hopeful(search, 0.0)
            bounded = True
        if leaf.dense or not leaf.required:
            asked = slots if leaf.dense else slots & search.contested
            find_leaf(leaf, segment, pointer(search.docs, np.int32), asked, 0)
        slots &= leaf.maybe if leaf.required else -1
        _add_leaf(search, leaf, slots & leaf.maybe)
        slots &= hopeful(search, rest)
    return slots


@helper(forceinline=True)
def _scoring_enough(search: Record) -> int:
    for slot in range(BLOCK):
        pointer(search.reach, np.float32)[slot] = pointer(search.scores, np.float64)[slot]
    return hopeful(search, 0.0)


@helper
def _check_positions(search: Record, leaf: Record, segment: Record, slots: int) -> int:
    """Make an unsure leaf sure, and put its true scores in place of their bounds. Returns the slots that are left."""
    docs, scores, left = pointer(search.docs, np.int32), pointer(search.scores, np.float64), slots & leaf.maybe
    order, starts = pointer(leaf.order, np.int64), pointer(search.starts, np.int64)
    is_scored, found, possible, exact = search.k and leaf.scores and leaf.weight > 0, 0, left, 0
    if leaf.words > 1:
        possible, exact = find_starts(order, leaf.words, leaf.slop, left, starts)
        if segment.breaks or (leaf.extents and record(leaf.extents, EXTENTS).extents):
            exact = 0
    if not is_scored:
        found, left = exact, possible & ~exact
    elif leaf.needed:
        slots = left = possible
    while left:
        slot, left = next_slot(left)
        doc, tf = int64(docs[slot]), np.float32(popcount(starts[slot]) if exact >> slot & 1 else 0)
        if (possible & ~exact) >> slot & 1:
            most = ALL if is_scored else 1
            tf = weighted_count(order, leaf.words, leaf.slop, slot, doc, segment, leaf.extents, most)
        found |= int64(tf > 0) << slot
        if is_scored:
            scores[slot] -= leaf_score(leaf, pointer(leaf.tfs, np.float32)[slot], doc)
            scores[slot] += leaf_score(leaf, tf, doc)
    leaf.maybe = leaf.sure = found
    return slots


@helper
def evaluate(search: Record, plan: Record, segment: Record, slots: int) -> None:
    """Finish a batch, and collect what is left of it."""
    docs = pointer(search.docs, np.int32)
    slots = allowed_slots(search.allowed, docs, slots)
    for place in range(plan.live_count):
        leaf = leaf_in(plan.live, place)
        if not leaf.required or not slots:
            continue
        if address(leaf) == search.scored:
            leaf.maybe = leaf.sure = slots
        elif not search.k or not leaf.dense:
            slots = find_leaf(leaf, segment, docs, slots, search.known)
        elif search.known:  # its frequencies can wait
            slots = allowed_slots(record(leaf.rarest, CURSOR).bits, docs, slots)
    if slots and search.k:
        slots = _add_leaves(search, plan, segment, slots)
    for place in range(plan.live_count if slots and not search.k else 0):
        if not leaf_in(plan.live, place).required:
            find_leaf(leaf_in(plan.live, place), segment, docs, slots, 0)
    for place in range(search.led if slots else 0):  # a document that an earlier lead may have has had its turn
        leaf = leaf_in(plan.leads, place)
        slots &= ~find_leaf(leaf, segment, docs, slots, 0)
        leaf.maybe = leaf.sure = 0
    if not slots:
        return
    for place in range(plan.other_count):
        find_leaf(leaf_in(plan.others, place), segment, docs, slots, 0)
    slots &= matching_slots(plan, -1)
    for place in range(plan.live_count + plan.other_count):
        leaf = leaf_in(plan.live, place) if place < plan.live_count else leaf_in(plan.others, place - plan.live_count)
        if leaf.unsure and slots & leaf.maybe:
            settled = 0 if search.k else matching_slots(plan, 0)
            slots &= _scoring_enough(search) if search.k else -1
            slots = settled & slots | _check_positions(search, leaf, segment, slots & ~settled)
            slots &= settled | matching_slots(plan, -1)
    if search.k:
        collect(search, plan, segment, slots)
        return
    search.count += popcount(slots)
    while slots and search.bits:
        slot, slots = next_slot(slots)
        pointer(search.bits, np.int64)[(segment.base + docs[slot]) >> 6] |= 1 << (docs[slot] & 63)
