"""Splits UTF-8 text into words.

A word is a run of letters and digits with their combining marks. It may hold an apostrophe between
letters (don't), and a lone letter keeps ``++`` or ``#`` (C++, C#). In scripts written without spaces,
and for emoji, each character is a word. An index adds the rules of ``wholes``.
"""

import numpy as np

from textlode.analysis.characters import LETTER, MARK, PLAIN_BYTE, SINGLE, TABLES, character, class_at
from textlode.analysis.scanning import scan_bytes
from textlode.analysis.wholes import find_wholes
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import (
    Pointer,
    address,
    copy_bytes,
    int64,
    load64,
    pointer,
    prefetch,
    shift_right,
    trailing_zeros,
)
from textlode.kernels.strings import PADDING, Strings, StringTable, hash_bytes, number_string

ADDRESS_OPEN, ADDRESS_CLOSE = ord("<"), ord(">")  # wrap a whole address, so that no stemmer cuts its end
# For an index, a whole or a word of any language but number 0 starts with this byte, its language and its width.
MARKED, MARK_BYTES = 1, 3
MAX_WIDTH = 63  # words

_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH = map(ord, "'’+#")
_MIX = 0x5851F42D4C957F2D
_CACHED_BYTES = 12  # a cache entry is two integers: a word of up to so many bytes, and its number
_CACHE_BITS = 18
_KEY_MASKS = np.frombuffer(b"".join((b"\xff" * size).ljust(16, b"\0") for size in range(_CACHED_BYTES + 2)), np.int64)
_ROUND = 128  # tokens
_WAITING_BYTES = 1 << 15  # of texts whose tokens are not all numbered yet
_MISS = np.dtype([(name, np.int64) for name in ("target", "at", "length", "code", "number", "cell", "low", "high")])

Table = tuple[np.ndarray, np.ndarray, np.ndarray]  # a ``StringTable``'s data, offsets and slots
Cache = tuple[Pointer, int, int]  # its entries, how many integers they are, and the address of room for a round's keys


@helper
def _split_run(text: Pointer, at: int, stop: int, tables: Pointer, spans: Pointer, count: int) -> int:
    """Apply the word rules to a run that holds more than ASCII letters and digits."""
    while at < stop:
        start = at
        code, length = character(text, at, stop)
        kind = tables[code]
        at += length
        if kind != LETTER and kind != SINGLE:
            continue
        while at < stop:
            if kind == LETTER and tables[PLAIN_BYTE + text[at]]:
                at += 1
                continue
            code, length = character(text, at, stop)
            inside = tables[code] == LETTER
            if code in (_APOSTROPHE, _RIGHT_QUOTE):
                inside = class_at(text, at + length, stop, tables) == LETTER
            if tables[code] != MARK and not (inside and kind == LETTER):
                break
            at += length
        if at == start + 1 and at < stop and text[start] >= 65:
            if text[at] == _PLUS and at + 1 < stop and text[at + 1] == _PLUS:
                at += 2
            elif text[at] == _HASH and class_at(text, at + 1, stop, tables) != LETTER:
                at += 1
        spans[2 * count], spans[2 * count + 1] = start, at
        count += 1
    return count


@helper
def split_words(source: int, size: int, tables: Pointer, text: Pointer, edges: Pointer, spans: Pointer) -> int:
    """Write each word's first and past-the-last byte to ``spans``, and return how many there are.

    ``text`` receives the text with ASCII in lower case, and needs ``size + 80`` bytes. ``spans`` needs
    ``size + 4`` int32 values and ``edges`` 68. Runs of ASCII letters and digits are words as they stand;
    others go by the rules.
    """
    copy_bytes(address(text), source, size)
    at = inside = 0
    careful = False  # whether the runs that end in this chunk may hold more than ASCII letters and digits
    for chunk in range((size >> 6) + 1):
        plain, other = scan_bytes(address(text) + 64 * chunk)
        real = -1 if 64 * chunk + 64 <= size else (1 << (size & 63)) - 1
        run = (plain | other) & real
        changes, inside = run ^ (run << 1 | inside), shift_right(run, 63)
        careful |= other & real != 0
        first = at & -2
        while changes:
            spans[at] = 64 * chunk + trailing_zeros(changes)
            changes &= changes - 1
            at += 1
        if careful and at - first > 1:
            copy_bytes(address(edges), address(spans) + 4 * first, 4 * (at - first))
            count, runs = first >> 1, (at - first) >> 1
            for i in range(runs):
                count = _split_run(text, int64(edges[2 * i]), int64(edges[2 * i + 1]), tables, spans, count)
            spans[2 * count], at = edges[2 * runs], 2 * count + inside
            careful = inside != 0 and shift_right(other, edges[2 * runs] & 63) != 0
    return at >> 1


@helper(forceinline=True)
def _cache_key(at: int, length: int, salt: int, cells: int) -> tuple[int, int, int]:
    """The first eight and the next bytes of a word, with zeros past its end, and its cell in the cache.

    A word that is too long for the cache has a fifth byte in the second part, which no entry has.
    """
    masks = pointer(address(_KEY_MASKS) + 16 * min(length, _CACHED_BYTES + 1), np.int64)
    low, high = load64(at) & masks[0] ^ salt, load64(at + 8) & masks[1]
    return low, high, shift_right((low + (high << 29)) * _MIX, 40) & (cells - 2)


@helper(forceinline=True)
def _probe(
    text: int, spans: Pointer, run: tuple[int, int], salt: int, cache: Cache, out: Pointer, missed: Pointer
) -> int:
    """Number up to ``_ROUND`` words by the cache. Those that it lacks are listed in ``missed``, and counted."""
    entries, cells, keys = cache
    for word in range(*run):
        at, length = text + spans[2 * word], int64(spans[2 * word + 1] - spans[2 * word])
        key = pointer(keys + 24 * (word - run[0]), np.int64)
        key[0], key[1], key[2] = _cache_key(at, length, salt, cells)
        prefetch(address(entries) + 8 * key[2])
    count = 0
    for word in range(*run):
        key = pointer(keys + 24 * (word - run[0]), np.int64)
        low, rest = entries[key[2]], entries[key[2] + 1]
        missed[count] = word
        count += (low ^ key[0]) | (rest & 0xFFFFFFFF ^ key[1]) != 0
        out[word] = rest >> 32
    return count


@helper
def _marked(at: int, length: int, language: int, width: int, out: int) -> int:
    """Copy a token to ``out`` behind its mark, and return its new length. A negative ``width`` is an address's."""
    target, wrap = pointer(out, np.uint8), int64(width < 0)
    target[0], target[1], target[2], target[MARK_BYTES] = MARKED, language, min(abs(width), MAX_WIDTH), ADDRESS_OPEN
    copy_bytes(out + MARK_BYTES + wrap, at, length)
    target[MARK_BYTES + wrap + length] = ADDRESS_CLOSE
    return MARK_BYTES + length + 2 * wrap


@helper
def _look_up(misses: np.ndarray, table: Table, known: int, cache: Pointer) -> int:
    """Number the tokens that the cache lacked. Returns how many words are known then, or -1 if the table is too small.

    Each pass fetches what the next will read, so that the tokens wait for memory together.
    """
    data, ends, cells, mask = table[0], pointer(table[1], np.int64), pointer(table[2], np.int64), len(table[2]) - 1
    size = ends[known] + PADDING
    for miss in misses:
        miss.code = hash_bytes(miss.at, miss.length)
        prefetch(address(cells) + 8 * (miss.code & mask))
        size += miss.length
    if 2 * (known + len(misses)) > mask or size > len(data):
        return -1
    for miss in misses:
        miss.number = max((cells[miss.code & mask] & 0xFFFFFFFF) - 1, 0)
        prefetch(address(ends) + 8 * miss.number)
    for miss in misses:
        prefetch(address(data) + ends[miss.number])
    for miss in misses:
        number = number_string(miss.at, miss.length, miss.code, address(data), ends, cells, mask, known)
        known += number == known
        pointer(miss.target, np.int32)[0] = number
        cache[miss.cell], cache[miss.cell + 1] = miss.low, number << 32 | miss.high
    return known


@kernel
def _number_words(
    source: int,
    offsets: np.ndarray,
    first: int,
    languages: np.ndarray,
    tables: np.ndarray,
    table: Table,
    known: int,
    recent: np.ndarray,
    numbers: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
) -> tuple[int, int]:
    """Number the tokens of texts ``first`` onward. Stops early, at the text to start from, if the table is too small.

    ``languages`` and ``lengths`` are empty, except for an index. ``recent`` is a direct-mapped cache of words and
    their numbers, with a spare entry last. It answers most look-ups without a branch. The rest wait, over several
    short texts, to go to the table together.
    """
    longest = 0
    for doc in range(first, len(offsets) - 1):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    room = (longest + _WAITING_BYTES) & -8
    memory, misses = np.empty(8 * room, np.int32), np.empty(3 * _ROUND + 2, _MISS)
    spans, gaps = pointer(memory, np.int32), pointer(address(memory) + 8 * room, np.int32)
    wholes, missed = pointer(address(memory) + 12 * room, np.int32), pointer(address(memory) + 20 * room, np.int64)
    texts, marked = address(memory) + 21 * room, address(memory) + 23 * room
    classes, spare_cell = pointer(tables, np.uint8), len(recent) - 2
    cache = pointer(recent, np.int64), spare_cell, address(missed) + 16 * _ROUND
    waiting, copy, spare = 0, texts, marked
    for doc in range(first, len(offsets) - 1):
        size, text = offsets[doc + 1] - offsets[doc], pointer(copy, np.uint8)
        for ahead in range(0, 384, 64):
            prefetch(source + offsets[doc + 1] + ahead)
        words, more, language = split_words(source + offsets[doc], size, classes, text, gaps, spans), 0, 0
        if len(languages):
            copy_bytes(copy, source + offsets[doc], size)  # for its capitals
            words, more = find_wholes(text, size, classes, spans, words, gaps, wholes)
            lengths[doc], language = words, int64(languages[doc])
        starts[doc + 1] = starts[doc] + words + more
        out, salt = pointer(address(numbers) + 4 * starts[doc], np.int32), language * _MIX
        word = whole = passed = count = 0
        is_done = False
        while not is_done:
            after = int64(wholes[2 * whole]) + 1 if whole < more else words  # a whole follows its first word
            stop = min(after, word + _ROUND)
            shifted, rest = pointer(address(out) + 4 * whole, np.int32), pointer(address(missed) + 8 * count, np.int64)
            count, word = count + _probe(copy, spans, (word, stop), salt, cache, shifted, rest), stop
            if stop == after and whole < more:
                missed[count] = words + whole
                count, whole = count + 1, whole + 1
            is_done = word == words and whole == more
            if count < _ROUND and not is_done:
                continue
            for place in range(count):
                i, miss = missed[place], misses[waiting + place]
                at, length = copy + spans[2 * i], int64(spans[2 * i + 1] - spans[2 * i])
                miss.low, miss.high, cell = _cache_key(at, length, salt, spare_cell)
                miss.cell = cell if (length <= _CACHED_BYTES) & (i < words) else spare_cell
                miss.target = address(out) + 4 * (i + passed)
                if i >= words:
                    miss.target = address(out) + 4 * (wholes[2 * passed] + 1 + passed)
                    passed += 1
                if language or i >= words:
                    width = 1 if i < words else int64(wholes[2 * (i - words) + 1])
                    at, length = spare, _marked(at, length, language, width, spare)
                    spare += length + 1
                miss.at, miss.length = at, length
            waiting, count = waiting + count, 0
            if waiting >= _ROUND or doc == len(offsets) - 2 or 2 * (copy + size - texts) > _WAITING_BYTES:
                found = _look_up(misses[:waiting], table, known, cache[0])
                if found < 0:
                    return first, known
                known, first, waiting, spare = found, doc + is_done, 0, marked
        copy = copy + size if waiting else texts
    memory[0] = 0  # keeps the scratch memory alive to here
    return len(offsets) - 1, known


class Splitter:
    """Splits texts into tokens and numbers those in ``words``, by first appearance."""

    def __init__(self, size: int) -> None:
        """About ``size`` bytes will come."""
        self.words = StringTable()
        expected = int(8 * size**0.55) + 1  # Heaps's law
        self.words.reserve(expected, 16 * expected)
        self._recent = np.zeros(2 + (2 << min(_CACHE_BITS, (size >> 5).bit_length())), np.int64)
        self._size, self._room = size, np.empty(0, np.int32)

    def split(self, texts: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Every word's number (int32), and where each text's start (int64, with the total last). ASCII is lowered."""
        return self.split_for_index(texts, np.zeros(0, np.uint8))[:2]

    def split_for_index(self, texts: Strings, languages: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """``split`` with capitals kept, and each whole after its first word. Also gives each text's number of words.

        ``languages`` has a uint8 for each text. A word of two languages gets two numbers.
        """
        room = texts.offsets[-1] - texts.offsets[0] + len(texts) + 1
        if room > len(self._room):
            self._room = np.empty(max(room, self._size), np.int32)  # pages never written cost nothing
        numbers = self._room
        starts, lengths = np.zeros(len(texts) + 1, np.int64), np.empty(len(languages), np.int64)
        done, source, words = 0, texts.data.ctypes.data, self.words
        while True:
            table, out = (words.data, words.offsets, words.slots), (numbers, starts, lengths)
            done, words.count = _number_words(
                source, texts.offsets, done, languages, TABLES, table, words.count, self._recent, *out
            )
            if done == len(texts):
                self._room = numbers[starts[-1] :]
                return numbers[: starts[-1]], starts, lengths
            words.reserve(len(words) + 3 * _ROUND, len(words.data))


def number_words(texts: Strings) -> tuple[np.ndarray, np.ndarray, StringTable]:
    """``Splitter.split`` for one run of texts, with its words."""
    splitter = Splitter(int(texts.offsets[-1] - texts.offsets[0]))
    return *splitter.split(texts), splitter.words


@helper
def split_text(source: int, size: int, for_index: bool, tables: Pointer) -> tuple[np.ndarray, int, np.ndarray]:
    """A text's tokens' bytes, how many of those are words, and what ``find_wholes`` says of the rest. All are flat."""
    spans, wholes = np.empty(2 * size + 4, np.int32), np.empty(2 * size + 4, np.int32)
    scratch = np.empty(2 * size + 128, np.int32)
    text, work, more = pointer(address(scratch) + 4 * size + 288, np.uint8), pointer(scratch, np.int32), 0
    words = split_words(source, size, tables, text, work, pointer(spans, np.int32))
    if for_index:
        words, more = find_wholes(text, size, tables, pointer(spans, np.int32), words, work, pointer(wholes, np.int32))
    scratch[0] = 0  # keeps the scratch memory alive to here
    return spans[: 2 * (words + more)], words, wholes[: 2 * more]


@helper
def character_spans(source: bytes, characters: int, for_index: bool, tables: Pointer) -> tuple[np.ndarray, np.ndarray]:
    """``index_spans`` or ``word_spans`` of a text that has so many characters."""
    spans, _, wholes = split_text(address(source), len(source), for_index, tables)
    if characters < len(source):  # else bytes and characters are the same
        before = np.zeros(len(source) + 1, np.int32)
        for i in range(len(source)):
            before[i + 1] = before[i] + (source[i] & 0xC0 != 0x80)
        for i in range(len(spans)):
            spans[i] = before[spans[i]]
    return spans.reshape(-1, 2), wholes.reshape(-1, 2)


@kernel
def _character_spans(
    source: bytes, characters: int, for_index: bool, tables: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return character_spans(source, characters, for_index, pointer(tables, np.uint8))


def word_spans(text: str) -> np.ndarray:
    """The (start, stop) character offsets of a text's words."""
    return _character_spans(text.encode(errors="replace"), len(text), False, TABLES)[0]


def index_spans(text: str) -> tuple[np.ndarray, np.ndarray]:
    """``word_spans`` by an index's rules, followed by those of the wholes; and each whole's first word and width.

    The width of an address is negative.
    """
    return _character_spans(text.encode(errors="replace"), len(text), True, TABLES)


def is_unspaced(word: str) -> bool:
    """Whether a token is one character of a script that is written without spaces."""
    return bool(TABLES[ord(word[0])] == SINGLE)
