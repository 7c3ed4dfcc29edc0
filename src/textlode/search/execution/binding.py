"""Binds a plan's words to terms, once for each language, and opens its leaves in one segment at a time."""

import math

import numpy as np

from textlode.analysis.bulk_stemming import stem_word
from textlode.index.cursors import CURSOR, SEGMENT, cursor_at, is_checked, live_documents, open_list, segment_at
from textlode.index.field_lists import (
    EVERYWHERE,
    FIELD_SIZE,
    LACKING,
    NOWHERE,
    WHOLE,
    field_at,
    field_documents,
    field_list,
    take_main_bounds,
)
from textlode.index.layout import MAX_IMPACT
from textlode.index.lexicon import look_up
from textlode.index.occurrences import sort_by_df
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, address, copy_bytes, int64, load64, pointer, record, store64
from textlode.kernels.strings import hash_bytes
from textlode.search.execution.leaves import place_of
from textlode.search.execution.plan import BITS, GROUP, LISTED, NODE, NOT_RUN, node_at, word_at
from textlode.search.execution.plan_reader import BOOST, LINE_END, TAB, read_number

# One language in which a plan is run. A plan that was written from a tree has one for all, with no tag.
READING = np.dtype(
    [
        ("language", np.int64),
        ("tag", np.int64),  # the bytes that its terms start with
        ("tag_length", np.int64),
        ("stemmer", np.int64),  # Snowball's, or 0 to leave words as they are
    ]
)
READING_SIZE = READING.itemsize
BOUND, UNBOUND = 0, 1
STEM_ROOM = 16  # bytes beyond a word's own, half of them for copying eight at a time
_SMALL = 0x2020202020202020  # the bit that small ASCII letters and digits have
_TANGENT_AT = 0.6  # the saturation near which the best documents' bounds usually are


@helper(forceinline=True)
def smooth_idf(df: float, documents: float) -> float:
    return math.log1p((documents - df + 0.5) / (df + 0.5))


@helper(forceinline=True)
def statistics_of(search: Record, language: int) -> int:
    """The address of float64s: a language's N, and for each segment its odds, as a ``FIELD`` has them."""
    return search.statistics + 8 * language * (search.segment_count + 1)


@helper
def _find_word(search: Record, plan: Record, leaf: Record, word: int, at: int, length: int) -> int:
    """Look a term up in every segment. Returns its df, or -1 if pages must be checked first."""
    code, cursor, df, ready = hash_bytes(at, length), cursor_at(plan.cursors, word), 0, True
    numbers = pointer(plan.numbers + 8 * word * search.segment_count, np.int64)
    for number in range(search.segment_count):
        segment = segment_at(search.segments, number)
        numbers[number] = term = look_up(segment, at, length, code)
        if term < 0:
            continue
        if not is_checked(segment, term):
            ready = False
            continue
        if plan.weighed or not search.k:
            df += 1
            continue
        open_list(cursor, segment, term)
        if leaf.field and leaf.words == 1:
            count = field_documents(field_at(leaf.field, number), cursor, record(leaf.spare, CURSOR), segment)
        else:
            count = live_documents(cursor, segment)
        ready &= count >= 0
        df += count
    return df if ready else -1


@helper(forceinline=True)
def _copy(target: int, source: int, length: int) -> None:
    for place in range(0, length, 8):
        store64(target + place, load64(source + place))


@helper
def _stem(search: Record, plan: Record, number: int, stemmer: int) -> tuple[int, int]:
    """The address and the length of the stem of a word of the plan's text. Languages may share a stemmer."""
    word = word_at(plan, number)
    if pointer(word.start, np.uint8)[0] >= 128:  # Chinese characters, as any other letters come with their stems
        return word.start, word.length
    at = search.stems + word.start + STEM_ROOM * number
    if word.stemmer != stemmer:
        for place in range(0, word.length, 8):
            store64(at + place, load64(word.start + place) | _SMALL)
        stem, length = stem_word(search.stemmers, stemmer, at, word.length)
        word.stemmer = stemmer
        word.stem_length = min(length, word.length + STEM_ROOM // 2) or word.length
        copy_bytes(at, stem, word.stem_length if length else 0)
    return at, word.stem_length


@helper
def bind(search: Record, plan: Record, reading: Record, line: int) -> int:
    """Find the terms and weigh the leaves. Returns BOUND, NOT_RUN, or UNBOUND if no document can match.

    ``line`` has a bit for each stop word, as a number; perhaps a boost for all the leaves; and each word's stem
    after a tab, unless the reading's stemmer is to make them.
    """
    stops, at = read_number(line)
    share = 1.0
    if pointer(at, np.uint8)[0] == BOOST:
        bits, at = read_number(at + 1)
        share, at = int64(bits).view(np.float64), at + 1
    status, has_stems, is_found = BOUND, plan.written or pointer(at, np.uint8)[0] == TAB, plan.written != 0
    for number in range(1, plan.node_count):
        leaf = node_at(plan, number)
        if leaf.kind == GROUP:
            continue
        group = record(leaf.parent, NODE)
        leaf.language = leaf.language if plan.written or leaf.pinned else reading.language
        leaf.dropped = (stops & group.bare) >> (leaf.first & 63) & 1 and (group.anchored or group.bare & ~stops)
        leaf.dropped |= not plan.written and leaf.language != reading.language
        documents = pointer(statistics_of(search, leaf.language), np.float64)[0] if search.k else 0.0
        idf = smooth_idf(np.float64(leaf.size), documents) if leaf.kind == LISTED and search.k else 0.0
        for word in range(leaf.first, leaf.first + leaf.words):
            stem = at = at + (pointer(at, np.uint8)[0] == TAB)
            while pointer(at, np.uint8)[0] > LINE_END:
                at += 1
            if leaf.dropped:
                continue
            stem, length = (stem, at - stem) if has_stems else _stem(search, plan, word, reading.stemmer)
            store64(search.term, reading.tag)
            _copy(search.term + reading.tag_length, stem, length)
            df = _find_word(search, plan, leaf, word, search.term, reading.tag_length + length)
            is_found |= df != 0
            if search.k and leaf.scores and not leaf.untyped:
                row = 8 * search.segment_count
                _copy(search.terms + row * search.term_count, plan.numbers + row * word, row)
                search.term_count += 1
            if not df and leaf.needed:
                return UNBOUND
            status = NOT_RUN if df < 0 else status
            idf += smooth_idf(np.float64(df), documents) if df > 0 and search.k else 0.0
        leaf.weight = leaf.boost if plan.weighed else search.scale * idf * leaf.boost * share
    return status if is_found else UNBOUND


@helper
def _open_words(search: Record, plan: Record, leaf: Record, segment: Record, number: int) -> float:
    """Open a leaf's lists. Returns by how much its tf / norm may exceed what the rarest one's bounds assume."""
    order, is_whole = pointer(plan.orders + 8 * leaf.first, np.int64), True
    for place in range(leaf.words):
        cursor = cursor_at(plan.cursors, leaf.first + place)
        term = pointer(plan.numbers, np.int64)[(leaf.first + place) * search.segment_count + number]
        cursor.df = 0
        if term >= 0:
            open_list(cursor, segment, term)
        is_whole &= term >= 0
        cursor.place = place
        order[place] = address(cursor)
    if not is_whole:
        return 0.0
    sort_by_df(order, leaf.words)
    leaf.unsure = leaf.words > 1
    leaf.extents = plan.extents + FIELD_SIZE * number if leaf.slop else 0
    odds = pointer(statistics_of(search, leaf.language), np.float64)[1 + number] if search.k else 1.0
    if leaf.field:
        field = field_at(leaf.field, number)
        listed = field_list(field, record(order[0], CURSOR))
        if field.share == LACKING or listed == NOWHERE:
            return 0.0
        leaf.extents = address(field)
        odds = field.odds
        if listed >= 0 and leaf.words == 1 and not field.is_main:
            if not is_checked(record(field.lists, SEGMENT), listed):
                search.status = NOT_RUN
                return 0.0
            open_list(record(leaf.spare, CURSOR), record(field.lists, SEGMENT), listed)
            order[0] = leaf.spare
            odds = field.listed_odds
        elif field.share != WHOLE and (listed != EVERYWHERE or search.k):
            leaf.unsure = True
            if field.is_main and leaf.words == 1 and take_main_bounds(field, record(order[0], CURSOR), segment.docs):
                odds = field.listed_odds
    leaf.order = address(order)
    leaf.rarest = order[0]
    leaf.second = order[min(1, leaf.words - 1)]
    leaf.df = record(leaf.rarest, CURSOR).df
    leaf.dense = record(leaf.rarest, CURSOR).bits != 0
    return odds * (leaf.words + leaf.slop if leaf.slop else 1)


@helper
def _open_leaf(search: Record, plan: Record, leaf: Record, segment: Record, number: int) -> None:
    """Saturation is s = o / (1 + o), where o = tf / norm. With o raised, a tangent to the new s bounds it."""
    leaf.df = leaf.dense = leaf.unsure = leaf.maybe = leaf.sure = leaf.rarest = 0
    leaf.bound = leaf.step = leaf.lift = 0.0
    odds, top = 1.0, MAX_IMPACT
    if leaf.kind == BITS:
        leaf.df = segment.docs
    elif leaf.kind == LISTED:
        leaf.start = place_of(leaf.data, 0, leaf.size, segment.base)
        leaf.df = place_of(leaf.data, leaf.start, leaf.size, segment.base + segment.docs) - leaf.start
    elif not leaf.dropped:
        odds = max(_open_words(search, plan, leaf, segment, number), 1.0)
        top = record(leaf.rarest, CURSOR).top if leaf.df else 0
    if not search.k or not leaf.df:
        return
    leaf.codes = field_at(leaf.field, number).codes if leaf.field else segment.length_codes
    leaf.norms = field_at(leaf.field, number).norms if leaf.field else segment.norms
    shrink = 1 / (1 + (odds - 1) * _TANGENT_AT)
    leaf.step = leaf.weight * odds * shrink * shrink / MAX_IMPACT
    leaf.lift = leaf.weight * odds * shrink * _TANGENT_AT * (1 - shrink)
    leaf.bound = min(leaf.step * top + leaf.lift, leaf.weight)


@helper
def open_segment(search: Record, plan: Record, segment: Record, number: int) -> bool:
    """Open the leaves and sort them into ``leads`` and ``others``. False if the segment lacks a needed one."""
    leads, others = pointer(plan.leads, np.int64), pointer(plan.others, np.int64)
    plan.lead_count = plan.other_count = 0
    for place in range(1, plan.node_count):
        leaf = node_at(plan, place)
        if leaf.kind == GROUP:
            continue
        _open_leaf(search, plan, leaf, segment, number)
        if not leaf.df:
            if leaf.needed:
                return False
        elif leaf.kind != BITS and leaf.scores and (leaf.weight > 0 if search.k else leaf.decides):
            hole = plan.lead_count
            while hole:
                other = record(leads[hole - 1], NODE)
                if other.dense << 32 | other.df <= leaf.dense << 32 | leaf.df:
                    break
                leads[hole] = leads[hole - 1]
                hole -= 1
            leads[hole] = address(leaf)
            plan.lead_count += 1
        elif leaf.decides:
            others[plan.other_count] = address(leaf)
            plan.other_count += 1
    return True
