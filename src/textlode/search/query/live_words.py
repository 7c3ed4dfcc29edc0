"""Looks up the words of a commit's live documents, in all its segments at once.

A *key* is a word that is normalised, joined and without accents. Words are numbered a segment after another.
"""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from textlode.analysis.characters import SEPARATOR, SINGLE, TABLES, character
from textlode.analysis.lines import normalized, to_lines
from textlode.analysis.tokenizer import ADDRESS_CLOSE
from textlode.core.lazy import on_demand
from textlode.index import bitsets, forms
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    advance_position,
    form_at,
    has_bit,
    is_checked,
    open_list,
    open_positions,
    read_docs,
    segment_at,
)
from textlode.index.languages import languages_of
from textlode.index.layout import BLOCK, BLOCK_BITS, MAX_FORM
from textlode.index.postings import Postings
from textlode.index.segment import Segment
from textlode.index.snapshot import Snapshot
from textlode.index.string_lists import StringList, StringLists, list_at, lower_bound, string_at
from textlode.index.words import StoredWords
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, bit_length, copy_bytes, int64, pointer, record
from textlode.kernels.strings import Strings, hash_bytes, same_bytes
from textlode.search.query.spelling import WordList, WordLists, automaton, fits

# What kernels know of a segment's words. All but ``base`` and ``count`` are addresses.
_WORDS = np.dtype(
    [
        ("base", np.int64),  # the number of its first word
        ("count", np.int64),
        ("terms", np.int64),  # int32 a word
        ("firsts", np.int64),  # int64 a term: its first word
        ("counts", np.int64),  # int32 a word: its occurrences
        ("live_counts", np.int64),  # int32 a word: its live ones plus one, or 0 until they are counted
    ]
)
_WORDS_SIZE = _WORDS.itemsize
_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH, _LINE_FEED, _ZERO = map(ord, "'’+#\n0")
_THREE_BYTES = 0xE0  # the least first byte of any script without spaces
_UNCHECKED = -1
_CHARACTERS = TABLES.ctypes.data, forms.LOWER.ctypes.data, len(forms.LOWER)
_NO_PARTS = 0, 0, *_CHARACTERS, 0


class Known(NamedTuple):
    """One spelling that a segment has."""

    word: str  # normalised and joined
    spelling: str
    term: str
    count: int  # type: ignore[assignment]


@kernel
def _find_cores(data: np.ndarray, offsets: np.ndarray, owners: np.ndarray, cuts: np.ndarray) -> None:
    """Write the start and the stop of the longest part of each of some words that apostrophes divide."""
    for i in range(len(owners)):
        start, stop, length, longest = offsets[owners[i]], offsets[owners[i] + 1], 0, -1
        for at in range(start, stop + 1):
            if at < stop and data[at] != _APOSTROPHE:
                length += data[at] & 0xC0 != 0x80
                continue
            if length > longest:
                cuts[2 * i], cuts[2 * i + 1], longest = start, at, length
            start, length = at + 1, 0


@helper
def _count_forms(segment: Record, term: int, counts: Pointer, size: int) -> None:
    """Write one more than the live occurrences of each of a term's ``size`` forms."""
    scratch = np.zeros(CURSOR_SIZE // 4 + BLOCK + size, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    open_list(cursor, segment, term)
    for block in range(cursor.blocks):
        for slot in range(read_docs(cursor, block, docs)):
            if has_bit(segment.live, int64(docs[slot])):
                pointer(cursor.ordinals, np.int32)[0] = (block << BLOCK_BITS) + slot
                open_positions(cursor, 0)
                while cursor.position != NO_MORE:
                    docs[BLOCK + form_at(cursor, cursor.next_position - 1)] += 1
                    advance_position(cursor, cursor.position + 1)
    for form in range(size):
        counts[form] = scratch[len(scratch) - size + min(form, MAX_FORM)] + 1


@helper
def _has_fitting_part(states: np.ndarray, last: int, parts: tuple[int, ...], place: int, word: int) -> bool:
    """Whether a word is a whole, and one of the words that it joins fits an ``automaton``. A number has no parts."""
    if not has_bit(pointer(parts[5], np.int64)[place], word):
        return False
    at, size = string_at(list_at(parts[0], place), word)
    key, key_size = string_at(list_at(parts[1], place), word)
    text, classes, lower, digits = pointer(at, np.uint8), pointer(parts[2], np.uint8), pointer(parts[3], np.uint16), 0
    for i in range(key_size):
        digits += _ZERO <= pointer(key, np.uint8)[i] <= _ZERO + 9
    part, is_unspaced = np.empty(size + 2, np.uint8), classes[character(text, 0, size)[0]] == SINGLE
    done = filled = count = found = 0
    while done < size:
        code, length = character(text, done, size)
        is_inside = classes[code] != SEPARATOR or code in (_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH)
        copy_bytes(address(part) + filled, at + done, length)
        if code < parts[4] and length == 1:
            part[filled] = lower[code]
        elif code < parts[4] and length == 2 and 0x80 <= lower[code] < 0x800:
            part[filled], part[filled + 1] = 0xC0 | lower[code] >> 6, 0x80 | lower[code] & 0x3F
        done, filled = done + length, filled + length * is_inside
        if filled and (is_unspaced or not is_inside or done == size):
            count += not is_unspaced or classes[code] == SINGLE
            found, filled = found | fits(states, last, address(part), filled), 0
    return found != 0 and count > 1 and digits < key_size


@kernel
def _live_terms(
    segments: int,
    table: int,
    count: int,
    numbers: np.ndarray,
    pattern: bytes,
    parts: tuple[int, ...],
    repeats: bool,
    counts: np.ndarray,
) -> np.ndarray:
    """Set zeros to how often live documents have some words, and return a line with the term of each that they do.

    Addresses count as absent, and so do wholes with a part that fits a ``pattern``. For that, ``parts`` has the tables
    of the spellings and the keys. Without ``repeats``, so do the later words of a term.
    """
    states, last = automaton(address(pattern), len(pattern))
    spans, size, lines = np.empty((len(numbers), 2), np.int64), 0, 0
    seen = np.zeros(2 << bit_length(len(numbers)), np.int32)  # a hash table of lines' numbers plus one
    place, own = 0, record(table, _WORDS)
    for i in range(len(numbers)):
        if not own.base <= numbers[i] < own.base + own.count:
            place = lower_bound(table, _WORDS_SIZE, 0, count, numbers[i] + 1) - 1
            own = record(table + _WORDS_SIZE * place, _WORDS)
        word, segment = numbers[i] - own.base, segment_at(segments, place)
        term, entries = int64(pointer(own.terms, np.int32)[word]), pointer(segment.entries, np.uint32)
        at, length = segment.text + int64(entries[2 * term]), int64(entries[2 * term + 2]) - int64(entries[2 * term])
        slot = hash_bytes(at, length) & len(seen) - 1
        while seen[slot]:
            if spans[seen[slot] - 1, 1] == length and same_bytes(spans[seen[slot] - 1, 0], at, length):
                break
            slot = slot + 1 & len(seen) - 1
        if (seen[slot] and not repeats) or pointer(at, np.uint8)[length - 1] == ADDRESS_CLOSE:
            continue
        if len(pattern) and _has_fitting_part(states, last, parts, place, word):
            continue
        if own.live_counts and not pointer(own.live_counts, np.int32)[word]:
            if not is_checked(segment, term):
                counts[-1] = _UNCHECKED
                continue
            first, stop = pointer(own.firsts, np.int64)[term], pointer(own.firsts, np.int64)[term + 1]
            _count_forms(segment, term, pointer(own.live_counts + 4 * first, np.int32), stop - first)
        counts[i] = pointer(own.live_counts or own.counts, np.int32)[word] - (own.live_counts != 0)
        if counts[i]:
            spans[lines, 0], spans[lines, 1] = at, length
            lines, size = lines + 1, size + length + 1
            seen[slot] = lines
    out, size = np.empty(size, np.uint8), 0
    for line in range(lines):
        copy_bytes(address(out) + size, spans[line, 0], spans[line, 1])
        size += spans[line, 1] + 1
        out[size - 1] = _LINE_FEED
    return out


@kernel
def _words_of(lists: int, count: int, table: int, terms: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> int:
    """Write the numbers of some terms' words, and how many each has. ``terms`` is as ``Postings.find`` gives it."""
    size = 0
    for place in range(count):
        own = record(table + _WORDS_SIZE * place, _WORDS)
        for i in range(terms.shape[1]):
            firsts = pointer(own.firsts + 8 * max(terms[place, i], 0), np.int64)
            sizes[place, i] = firsts[1] - firsts[0] if terms[place, i] >= 0 else 0
            for word in range(sizes[place, i]):
                out[min(size, len(out) - 1)], size = own.base + firsts[0] + word, size + 1
    return size


class _SegmentWords:
    """What every commit that has a segment can share."""

    def __init__(self, segment: Segment) -> None:
        self._words: StoredWords = segment.words
        self._file = segment.file
        self._by_language: dict[int, WordList] = {}

    @on_demand
    def count(self) -> int:
        return self._words.firsts.item(-1)

    @on_demand
    def terms(self) -> np.ndarray:
        firsts = self._words.firsts
        return np.repeat(np.arange(len(firsts) - 1, dtype=np.int32), np.diff(firsts))

    @on_demand
    def addresses(self) -> tuple[int, int, int]:
        """Its part of a ``_WORDS`` record."""
        for name in ("terms.entries", "terms.text"):
            self._file.array(name)  # checks their pages
        return self.terms.ctypes.data, self._words.firsts.ctypes.data, self._words.counts.ctypes.data

    @on_demand
    def spellings(self) -> StringList:
        return StringList(self._words.spellings)

    @on_demand
    def keys(self) -> WordList:
        return WordList(self._words.keys())

    def keys_in(self, language: int, segment: Segment) -> WordList:
        """The keys of one language's words, which may be a handful among millions."""
        if language not in self._by_language:
            own = np.flatnonzero(languages_of(segment.terms)[self.terms] == language)
            is_all = len(own) == self.count
            self._by_language[language] = self.keys if is_all else WordList(self.keys.strings.take(own), own)
        return self._by_language[language]

    @on_demand
    def may_be_whole(self) -> np.ndarray:
        """The bit set of the words that have more bytes than their keys, or that are of a script without spaces."""
        keys, spellings = self.keys.strings, self._words.spellings
        mask = (np.diff(spellings.offsets - keys.offsets) > 0) | (keys.data.take(keys.offsets[:-1]) >= _THREE_BYTES)
        return bitsets.from_mask(np.append(mask, np.zeros(64, np.bool_)))

    @on_demand
    def without_clitics(self) -> WordList:
        """The longest part of each key that has an apostrophe."""
        keys = self.keys.strings
        marks = np.flatnonzero(keys.data[: keys.offsets[-1]] == _APOSTROPHE)
        owners = np.searchsorted(keys.offsets, marks, "right") - 1
        owners = owners[np.diff(owners, prepend=-1) > 0]
        _find_cores(keys.data, keys.offsets, owners, cuts := np.full(2 * len(owners) + 1, keys.offsets[-1]))
        return WordList(Strings(keys.data, cuts).take(np.arange(0, 2 * len(owners), 2)), owners)

    @on_demand
    def unusual(self) -> StringList:
        """The keys of the words that are spelt otherwise outside ASCII."""
        return StringList(self._words.folded, self._file.array("words.unusual").astype(np.int64))


_loaded: WeakKeyDictionary[Segment, _SegmentWords] = WeakKeyDictionary()


class LiveWords:
    """Each question loads only the lists that it needs. Its answer is a list, so that shards' answers can be joined."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_language: dict[int, WordLists] = {}

    @on_demand
    def _postings(self) -> Postings:
        return Postings(self._snapshot)

    @on_demand
    def _segments(self) -> list[_SegmentWords]:
        segments = (reader.segment for reader in self._snapshot.segments)
        return [_loaded.get(own) or _loaded.setdefault(own, _SegmentWords(own)) for own in segments]

    @on_demand
    def _bases(self) -> list[int]:
        return list(accumulate((own.count for own in self._segments), initial=0))[:-1]

    @on_demand
    def _table(self) -> np.ndarray:
        live = (reader.live_counts.ctypes.data if reader.deletions else 0 for reader in self._snapshot.segments)
        rows = zip(self._bases, self._segments, live, strict=True)
        return np.array([(base, own.count, *own.addresses, counts) for base, own, counts in rows], _WORDS)

    @on_demand
    def _arguments(self) -> tuple[int, int, int]:
        return self._postings.address, self._table.ctypes.data, len(self._table)

    @on_demand
    def _spellings(self) -> StringLists:
        return StringLists([own.spellings for own in self._segments], self._bases)

    @on_demand
    def _keys(self) -> WordLists:
        return WordLists([own.keys for own in self._segments], self._bases)

    def _keys_in(self, language: int) -> WordLists:
        if language not in self._by_language:
            pairs = zip(self._segments, self._snapshot.segments, strict=True)
            lists = [own.keys_in(language, reader.segment) for own, reader in pairs]
            self._by_language.setdefault(language, WordLists(lists, self._bases))
        return self._by_language[language]

    @on_demand
    def _keys_and_cores(self) -> WordLists:
        return WordLists([*self._keys.lists, *(own.without_clitics for own in self._segments)], 2 * self._bases)

    @on_demand
    def _may_be_whole(self) -> np.ndarray:
        return np.array([own.may_be_whole.ctypes.data for own in self._segments], np.int64)

    @on_demand
    def _parts(self) -> tuple[int, ...]:
        """What ``_has_fitting_part`` takes."""
        self._spellings.load("offsets", "data")
        self._keys.load("offsets", "data")
        return self._spellings.arguments[0], self._keys.arguments[0], *_CHARACTERS, self._may_be_whole.ctypes.data

    @on_demand
    def _unusual(self) -> StringLists:
        """Its numbers have a segment's place above that of the word, since ``_bases`` would take more reading."""
        return StringLists([own.unusual for own in self._segments], [n << 32 for n in range(len(self._segments))])

    def _terms(self, numbers: np.ndarray, pattern: str = "", repeats: bool = True) -> tuple[list[str], np.ndarray]:
        """The lines and the counts of ``_live_terms``."""
        if not len(numbers):
            return [], numbers
        given = numbers, pattern.encode(errors="replace"), self._parts if pattern else _NO_PARTS, repeats
        while True:
            lines = _live_terms(*self._arguments, *given, counts := np.zeros(len(numbers) + 1, np.int64))
            if counts.item(-1) != _UNCHECKED:
                return str(lines, "utf-8").split("\n")[:-1], counts[:-1]
            self._postings.check_wanted()

    def _listed(self, numbers: np.ndarray) -> tuple[np.ndarray, list[Known]]:
        """The places in ``numbers`` of the words that are live and no addresses, and those words."""
        terms, counts = self._terms(numbers)
        if not len(places := counts.nonzero()[0]):
            return places, []
        spellings = self._spellings.take(numbers[places])
        words = normalized(forms.joined(spellings))
        return places, list(map(Known, words, spellings.tolist(), terms, counts[places].tolist()))

    def matching(self, pattern: str, in_phrase: bool, spelled: bool) -> list[tuple[str, str]]:
        """The term of each live word that fits a wildcard, with or without its l' or 's, and if asked its spelling.

        Outside a phrase, a whole that one of its parts finds would count twice.
        """
        numbers = self._keys_and_cores.matching(pattern)
        terms, counts = self._terms(numbers, "" if in_phrase else pattern, spelled)
        if not spelled:
            return [(term, "") for term in terms]
        return list(zip(terms, self._spellings.take(numbers[counts > 0]).tolist(), strict=True))

    def containing(self, letters: str, language: int, more: int) -> list[tuple[str, str]]:
        """The key and the term of each word of a language that has some letters in a row, and ``more`` beside them."""
        if not len(numbers := self._keys_in(language).matching(f"*{letters}*")):
            return []
        terms, counts = self._terms(numbers)
        keys, spellings = (lists.take(numbers[counts > 0]).tolist() for lists in (self._keys, self._spellings))
        shortest = len(letters.encode()) + more
        return [
            (key, term)
            for key, spelling, term in zip(keys, spellings, terms, strict=True)
            if spelling.isalpha() and len(key.encode()) >= shortest
        ]

    def present(self, terms: Sequence[str]) -> list[str]:
        """Those of some terms that live documents have."""
        return list(compress(terms, self._postings.find(terms).df.tolist()))

    def near(self, key: str, limit: int) -> list[tuple[int, Known]]:
        """Each word within ``limit`` edits, after its distance."""
        numbers, distances = self._keys.near(key, limit).T
        places, found = self._listed(numbers.copy())
        return list(zip(distances[places].tolist(), found, strict=True))

    def forms_of(self, term: str) -> list[Known]:
        """The live spellings of a term."""
        terms = self._postings.find([term]).numbers
        if terms.max(initial=-1) < 0:
            return []
        return self._listed(self._words_of(terms)[1])[1]

    def _words_of(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.empty_like(terms)
        return sizes, self._spellings.collect(_words_of, (64,), self._arguments[1], terms, sizes)

    def spellings_of(self, terms: np.ndarray) -> tuple[np.ndarray, Strings]:
        """For terms as ``Postings.find`` numbers them: how many spellings each has in each segment, and those."""
        sizes, numbers = self._words_of(terms)
        return sizes, self._spellings.take(numbers)

    def accented(self, keys: Sequence[str]) -> list[str]:
        """Those of some keys that belong to a word that is spelt otherwise outside ASCII, even a deleted one."""
        found = self._unusual.find(Strings.of(keys))
        return [keys[place] for place in set(found[:, 0].tolist())] if len(found) else []

    def accented_keys(self) -> list[str]:
        """All the keys that ``accented`` would give."""
        return [key for own in self._segments for key in to_lines(own.unusual.strings)]

    def accented_terms(self, key: str) -> list[str]:
        """The terms of the live ones of a key's ``accented`` words."""
        found = self._unusual.find(Strings.of([key]))[:, 1]
        return self._terms(self._table["base"][found >> 32] + (found & 0xFFFFFFFF))[0] if len(found) else []
