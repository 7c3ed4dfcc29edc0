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
from textlode.kernels.strings import Strings, StringTable, hash_bytes, number_string

ADDRESS_OPEN, ADDRESS_CLOSE = ord("<"), ord(">")  # wrap a whole address, so that no stemmer cuts its end
# For an index, a whole or a word of any language but number 0 starts with this byte, its language and its width.
MARKED, MARK_BYTES = 1, 3
MAX_WIDTH = 63  # words

_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH = map(ord, "'’+#")
_MIX = 0x5851F42D4C957F2D
_CACHED_BYTES = 12  # a cache entry is two integers: a word of up to so many bytes, and its number
_CACHE_BITS = 16
_WORDS_A_ROUND = 64
_MISS = np.dtype([(name, np.int64) for name in ("token", "at", "length", "code", "number")])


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
def _cache_key(at: int, length: int) -> tuple[int, int]:
    """The first eight and the next four bytes of a word, with zeros past its end."""
    low = load64(at) & ~(-256 << (8 * min(length, 8) - 8))
    return low, load64(at + 8) & ~(-1 << (8 * min(max(length - 8, 0), _CACHED_BYTES - 8)))


@helper(forceinline=True)
def _cache_cell(low: int, high: int, mask: int) -> int:
    return ((low + (high << 29)) * _MIX) >> (63 - _CACHE_BITS) & mask


@helper
def _marked(at: int, length: int, language: int, width: int, out: int) -> int:
    """Copy a token to ``out`` behind its mark, and return its new length. A negative ``width`` is an address's."""
    target, wrap = pointer(out, np.uint8), int64(width < 0)
    target[0], target[1], target[2], target[MARK_BYTES] = MARKED, language, min(abs(width), MAX_WIDTH), ADDRESS_OPEN
    copy_bytes(out + MARK_BYTES + wrap, at, length)
    target[MARK_BYTES + wrap + length] = ADDRESS_CLOSE
    return MARK_BYTES + length + 2 * wrap


@helper
def _interleave(tokens: Pointer, words: int, wholes: Pointer, count: int) -> None:
    """Move each of the wholes, which follow the words, to the place after its first word."""
    for whole in range(count):
        wholes[2 * whole + 1] = tokens[words + whole]
    for whole in range(count - 1, -1, -1):
        after = int64(wholes[2 * whole]) + 1
        for word in range(words - 1, after - 1, -1):
            tokens[word + whole + 1] = tokens[word]
        words = after
        tokens[words + whole] = wholes[2 * whole + 1]


@kernel
def _number_words(
    source: int,
    offsets: np.ndarray,
    first: int,
    languages: np.ndarray,
    tables: np.ndarray,
    table: tuple[np.ndarray, np.ndarray, np.ndarray],
    known: int,
    recent: np.ndarray,
    numbers: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
) -> tuple[int, int]:
    """Number the tokens of texts ``first`` onward. Stops early at a text for which the table is too small.

    ``languages`` and ``lengths`` are empty, except for an index. ``recent`` is a direct-mapped cache of words and
    their numbers. It answers most look-ups without a branch; the rest go to the table, whose three arrays are
    fetched for a round's misses together.
    """
    data, word_offsets, slots = table
    longest = 0
    for doc in range(first, len(offsets) - 1):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    memory, misses = np.empty(7 * longest + 320, np.int32), np.empty(_WORDS_A_ROUND, _MISS)
    edges, spans = pointer(memory, np.int32), pointer(address(memory) + 288, np.int32)
    text = pointer(address(memory) + 8 * longest + 320, np.uint8)  # with room after it for a round's marked tokens
    gaps = pointer(address(memory) + 16 * longest + 1024, np.int32)
    wholes = pointer(address(gaps) + 4 * longest + 16, np.int32)
    classes, cache, cache_mask = pointer(tables, np.uint8), pointer(recent, np.int64), len(recent) - 2
    ends, cells, mask = pointer(word_offsets, np.int64), pointer(slots, np.int64), len(slots) - 1
    doc = first
    while doc < len(offsets) - 1:
        size = offsets[doc + 1] - offsets[doc]
        words, more, language = split_words(source + offsets[doc], size, classes, text, edges, spans), 0, 0
        if len(languages):
            copy_bytes(address(text), source + offsets[doc], size)  # for its capitals
            words, more = find_wholes(text, size, classes, spans, words, gaps, wholes)
            lengths[doc], language = words, int64(languages[doc])
        out, salt = pointer(address(numbers) + 4 * starts[doc], np.int32), language * _MIX
        for begin in range(0, words + more, _WORDS_A_ROUND):
            missed = 0  # a bit a token
            for i in range(begin, min(begin + _WORDS_A_ROUND, words + more)):
                length = int64(spans[2 * i + 1] - spans[2 * i])
                low, high = _cache_key(address(text) + spans[2 * i], length)
                cell = _cache_cell(low ^ salt, high, cache_mask)
                out[i] = cache[cell + 1] >> 32
                differs = (cache[cell] ^ low ^ salt) | ((cache[cell + 1] & 0xFFFFFFFF) ^ high)
                missed |= int64((differs != 0) | (length > _CACHED_BYTES) | (i >= words)) << (i - begin)
            count, spare = 0, address(text) + size
            while missed:
                i = begin + trailing_zeros(missed)
                missed &= missed - 1
                at, length = address(text) + spans[2 * i], int64(spans[2 * i + 1] - spans[2 * i])
                if language or i >= words:
                    at, length = (
                        spare,
                        _marked(at, length, language, 1 if i < words else wholes[2 * (i - words) + 1], spare),
                    )
                    spare += length + 1
                miss = misses[count]
                miss.token, miss.at, miss.length, miss.code = i, at, length, hash_bytes(at, length)
                prefetch(address(cells) + 8 * (miss.code & mask))
                count += 1
            for miss in misses[:count]:
                miss.number = max((cells[miss.code & mask] & 0xFFFFFFFF) - 1, 0)
                prefetch(address(ends) + 8 * miss.number)
            for miss in misses[:count]:
                prefetch(address(data) + ends[miss.number])
            for miss in misses[:count]:
                if 2 * known >= len(slots) - 1 or ends[known] + miss.length + 8 > len(data):
                    return doc, known
                i = miss.token
                out[i] = number_string(miss.at, miss.length, miss.code, address(data), ends, cells, mask, known)
                known += out[i] == known
                length = int64(spans[2 * i + 1] - spans[2 * i])
                if length <= _CACHED_BYTES and i < words:
                    low, high = _cache_key(address(text) + spans[2 * i], length)
                    cell = _cache_cell(low ^ salt, high, cache_mask)
                    cache[cell], cache[cell + 1] = low ^ salt, int64(out[i]) << 32 | high
        _interleave(out, words, wholes, more)
        starts[doc + 1] = starts[doc] + words + more
        doc += 1
    memory[0] = 0  # keeps the scratch memory alive to here
    return doc, known


class Splitter:
    """Splits texts into tokens and numbers those in ``words``, by first appearance."""

    def __init__(self, size: int) -> None:
        """About ``size`` bytes will come."""
        self.words = StringTable()
        expected = int(8 * size**0.55) + 1  # Heaps's law
        self.words.reserve(expected, 16 * expected)
        self._recent = np.zeros(2 << min(_CACHE_BITS, (size >> 3).bit_length()), np.int64)

    def split(self, texts: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Every word's number (int32), and where each text's start (int64, with the total last). ASCII is lowered."""
        return self.split_for_index(texts, np.zeros(0, np.uint8))[:2]

    def split_for_index(self, texts: Strings, languages: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """``split`` with capitals kept, and each whole after its first word. Also gives each text's number of words.

        ``languages`` has a uint8 for each text. A word of two languages gets two numbers.
        """
        room = texts.offsets[-1] - texts.offsets[0] + len(texts) + 1
        numbers = np.empty(room, np.int32)  # pages never written cost nothing
        starts, lengths = np.zeros(len(texts) + 1, np.int64), np.empty(len(languages), np.int64)
        done, source, words = 0, texts.data.ctypes.data, self.words
        while True:
            table, out = (words.data, words.offsets, words.slots), (numbers, starts, lengths)
            done, words.count = _number_words(
                source, texts.offsets, done, languages, TABLES, table, words.count, self._recent, *out
            )
            if done == len(texts):
                return numbers[: starts[-1]], starts, lengths
            words.reserve(len(words) + 1, len(words.data))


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


@kernel
def _character_spans(
    source: bytes, characters: int, for_index: bool, tables: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    spans, _, wholes = split_text(address(source), len(source), for_index, pointer(tables, np.uint8))
    if characters < len(source):  # else bytes and characters are the same
        before = np.zeros(len(source) + 1, np.int32)
        for i in range(len(source)):
            before[i + 1] = before[i] + (source[i] & 0xC0 != 0x80)
        for i in range(len(spans)):
            spans[i] = before[spans[i]]
    return spans.reshape(-1, 2), wholes.reshape(-1, 2)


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
