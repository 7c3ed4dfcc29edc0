"""Makes batches of candidates from the leaf whose turn it is to lead, or from a bit set."""

import numpy as np

from textlode.index.cursors import CURSOR, allowed_slots, first_slots, read_frequencies, read_lead
from textlode.index.layout import BLOCK, BLOCK_BITS, RANGE_BITS, bit_words
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, address, pointer, popcount, record, trailing_zeros
from textlode.search.execution.candidates import evaluate, hopeful
from textlode.search.execution.leaves import term_score
from textlode.search.execution.plan import LISTED, leaf_in, matching_slots

ANY_LANGUAGE = -1
_TRIED = 63  # live leaves, to see if they are required


@helper
def begin_turn(search: Record, plan: Record, led: int, language: int) -> bool:
    """Make the leads from ``led`` on live, and see which are required. False if no document can match without the rest.

    The tree is asked once, with slot n standing for a document that has every live leaf but the nth.
    """
    live, count = pointer(plan.live, np.int64), 0
    search.rest = search.dense = 0.0
    for place in range(plan.lead_count):
        leaf = leaf_in(plan.leads, place)
        leaf.maybe = leaf.sure = 0
        if place >= led and (language == ANY_LANGUAGE or language == leaf.language):
            leaf.maybe = ~(1 << count) if count < _TRIED else -1
            search.dense += leaf.bound if leaf.dense else 0.0
            search.rest += 0.0 if leaf.dense else leaf.bound
            live[count] = address(leaf)
            count += 1
    for place in range(plan.other_count):
        leaf_in(plan.others, place).maybe = -1
        leaf_in(plan.others, place).sure = 0
    matching = matching_slots(plan, -1)
    for place in range(count):
        leaf_in(plan.live, place).required = not matching >> min(place, _TRIED) & 1
    plan.live_count = count
    search.led = led
    search.known = search.scored = 0
    search.contested = -1
    return matching < 0


@helper(forceinline=True)
def clear_scores(search: Record) -> None:
    for slot in range(BLOCK):
        pointer(search.scores, np.float64)[slot] = 0
        pointer(search.reach, np.float32)[slot] = search.dense


@helper
def evaluate_marked(search: Record, plan: Record, segment: Record, bits: Pointer) -> None:
    """Evaluate the documents of a bit set."""
    docs, count, words = pointer(search.docs, np.int32), 0, bit_words(segment.docs)
    for word in range(words + 1):
        left = bits[word] if word < words else 0
        while left or (word == words and count):
            if left:
                docs[count] = word << 6 | trailing_zeros(left)
                left &= left - 1
                count += 1
            if count == BLOCK or word == words:
                clear_scores(search)
                evaluate(search, plan, segment, first_slots(count))
                count = 0


@helper(forceinline=True)
def read_listed(leaf: Record, segment: Record, block: int, docs: Pointer) -> int:
    first, size = leaf.start + (block << BLOCK_BITS), min(leaf.df - (block << BLOCK_BITS), BLOCK)
    for slot in range(size):
        docs[slot] = pointer(leaf.data, np.int64)[first + slot] - segment.base
        pointer(leaf.tfs, np.float32)[slot] = pointer(leaf.frequencies, np.float32)[first + slot]
    return size


@helper
def _score_lead(search: Record, lead: Record, block: int, slots: int, rest: float) -> int:
    """Score a block of the lead by its rarest word alone. Returns the slots that ``rest`` may lift to the top."""
    docs, counts, tfs = (
        pointer(search.docs, np.int32),
        pointer(search.frequencies, np.int32),
        pointer(lead.tfs, np.float32),
    )
    own, reach, size = pointer(search.own, np.float32), pointer(search.reach, np.float32), popcount(slots)
    codes, norms, ceiling = pointer(lead.codes, np.uint16), pointer(lead.norms, np.float32), search.ceiling
    if lead.kind != LISTED:
        read_frequencies(record(lead.rarest, CURSOR), block, counts)
        times = np.float32(lead.words + lead.slop if lead.slop else 1)
        for slot in range(BLOCK):
            tfs[slot] = np.float32(counts[slot]) * times
    for slot in range(size):
        own[slot] = norms[codes[docs[slot]]]
    weight, dense = np.float32(lead.weight), np.float32(0.0 if ceiling else search.dense)
    for slot in range(BLOCK):
        own[slot] = term_score(weight, tfs[slot], own[slot])
    for slot in range(BLOCK):
        reach[slot] = own[slot] + dense
        pointer(search.scores, np.float64)[slot] = own[slot]
    for slot in range(size if ceiling else 0):
        reach[slot] += pointer(ceiling, np.float32)[docs[slot] >> RANGE_BITS]
    slots &= hopeful(search, rest)
    search.contested = allowed_slots(search.shared, docs, slots)
    return slots & (search.contested | hopeful(search, 0.0))


@helper
def follow_lead(search: Record, plan: Record, segment: Record, lead: Record, is_alone: bool) -> None:
    """Evaluate the documents of a sparse leaf. Unless it ``is_alone`` in being required, few will need a score."""
    docs, cursor, sparse = pointer(search.docs, np.int32), record(lead.rarest, CURSOR), search.rest
    rest, is_listed = sparse - lead.bound, lead.kind == LISTED
    lead.required = True
    search.known = lead.rarest
    for block in range((lead.df + BLOCK - 1) >> BLOCK_BITS):
        if is_listed:
            slots = first_slots(read_listed(lead, segment, block, docs))
        elif search.floor > lead.step * pointer(cursor.impacts, np.uint8)[block] + lead.lift + search.dense + rest:
            continue
        else:
            slots = read_lead(cursor, block, docs)
        is_scored = is_listed
        if search.k and (is_alone or is_listed or search.floor):
            slots = _score_lead(search, lead, block, slots, rest)
            is_scored = not lead.unsure
        if slots:
            if not is_scored:
                clear_scores(search)
            search.scored = address(lead) if is_scored else 0
            search.rest = rest if is_scored else sparse
            evaluate(search, plan, segment, slots)
