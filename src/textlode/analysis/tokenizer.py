"""Splits UTF-8 text into words.

A word is a run of letters and digits with their combining marks. It may hold an apostrophe between
letters (don't), and a lone letter keeps ``++`` or ``#`` (C++, C#). In scripts written without spaces,
and for emoji, each character is a word. An e-mail address or URL gives its words and, on request,
one more token for the whole of it.
"""

from pathlib import Path

import numpy as np

from textlode.analysis.scanning import scan_bytes
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, copy_bytes, int64, load64, pointer, shift_right, trailing_zeros
from textlode.kernels.strings import Strings, StringTable, hash_bytes, number_string

SEPARATOR, LETTER, MARK, SINGLE = 0, 1, 2, 3
ADDRESS_OPEN, ADDRESS_CLOSE = ord("<"), ord(">")  # wrap a whole address, so that no stemmer cuts its end

_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH, _AT, _COLON, _SLASH, _DOT = map(ord, "'’+#@:/.")
_MIX = 0x5851F42D4C957F2D
_CACHED_BYTES = 12  # a cache entry is two integers: a word of up to so many bytes, and its number
_CACHE_BITS = 16
_WORDS_A_ROUND = 64

# The byte tables follow the code points' classes in one array, so kernels take a single argument.
_PLAIN_BYTE, _MAILBOX_BYTE, _HOST_BYTE, _URL_BYTE, _URL_LAST_BYTE = range(0x110000, 0x110500, 256)


def _load_tables() -> np.ndarray:
    text = Path(__file__).with_name("character_classes.txt").read_text().partition("\n")[2]
    runs = np.array(text.split(), np.int64)
    plain = bytes(code for code in range(128) if chr(code).isalnum())
    tables = np.zeros((5, 256), np.uint8)
    allowed = plain, plain + b"._%+-", plain + b".-", plain + b"-._~:/?#@!$&*+,;=%()", plain + b"=_-"
    for table, members in zip(tables, allowed, strict=True):
        table[list(members)] = list(members.lower())
    return np.concatenate([np.repeat(runs[::2].astype(np.uint8), runs[1::2]), tables.ravel()])


TABLES = _load_tables()


@helper(forceinline=True)
def _character(text: Pointer, at: int, stop: int) -> tuple[int, int]:
    """The code point at a byte, and its length. Broken UTF-8 reads as a space."""
    code = int64(text[at])
    if code < 0x80:
        return code, 1
    length = 2 + (code >= 0xE0) + (code >= 0xF0)
    if not 0xC0 <= code <= 0xF4 or at + length > stop:
        return 32, 1
    code &= 0x7F >> length
    for i in range(1, length):
        code = code << 6 | (text[at + i] & 0x3F)
    return min(code, 0x10FFFF), length


@helper
def _class_at(text: Pointer, at: int, stop: int, tables: Pointer) -> int:
    return int64(tables[_character(text, at, stop)[0]]) if at < stop else SEPARATOR


@helper
def _split_run(text: Pointer, at: int, stop: int, tables: Pointer, spans: Pointer, count: int) -> int:
    """Apply the word rules to a run that holds more than ASCII letters and digits."""
    while at < stop:
        start = at
        code, length = _character(text, at, stop)
        kind = tables[code]
        at += length
        if kind != LETTER and kind != SINGLE:
            continue
        while at < stop:
            if kind == LETTER and tables[_PLAIN_BYTE + text[at]]:
                at += 1
                continue
            code, length = _character(text, at, stop)
            inside = tables[code] == LETTER
            if code in (_APOSTROPHE, _RIGHT_QUOTE):
                inside = _class_at(text, at + length, stop, tables) == LETTER
            if tables[code] != MARK and not (inside and kind == LETTER):
                break
            at += length
        if at == start + 1 and at < stop and text[start] >= 65:
            if text[at] == _PLUS and at + 1 < stop and text[at + 1] == _PLUS:
                at += 2
            elif text[at] == _HASH and _class_at(text, at + 1, stop, tables) != LETTER:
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


@helper
def _address_around(text: Pointer, size: int, start: int, stop: int, floor: int, tables: Pointer) -> tuple[int, int]:
    """The e-mail address or URL whose mailbox or scheme ends with the word at ``start:stop``; empty if none."""
    end = stop + 1
    if text[stop] == _AT:
        start = stop
        while start > floor and tables[_MAILBOX_BYTE + text[start - 1]]:
            start -= 1
        while start < stop and not tables[_URL_LAST_BYTE + text[start]]:
            start += 1
        while end < size and tables[_HOST_BYTE + text[end]]:
            end += 1
        while end > stop and not tables[_PLAIN_BYTE + text[end - 1]]:
            end -= 1
        dots = 0
        for at in range(stop + 2, end):
            dots += text[at] == _DOT
        return (start, end) if dots and start < stop else (0, 0)
    if stop + 3 >= size or text[stop + 1] != _SLASH or text[stop + 2] != _SLASH:
        return 0, 0
    while end < size and tables[_URL_BYTE + text[end]]:
        end += 1
    while end > stop and not tables[_URL_LAST_BYTE + text[end - 1]]:
        end -= 1
    return (start, end) if end > stop else (0, 0)


@helper
def _find_addresses(text: Pointer, size: int, tables: Pointer, spans: Pointer, words: int) -> int:
    """Append the spans of whole addresses to those of the words, and return the new count."""
    count, floor = words, 0
    for word in range(words):
        stop = int64(spans[2 * word + 1])
        if floor <= stop < size and (text[stop] == _AT or text[stop] == _COLON):
            start, stop = _address_around(text, size, int64(spans[2 * word]), stop, floor, tables)
            if start < stop:
                spans[2 * count], spans[2 * count + 1] = start, stop
                count, floor = count + 1, stop + 1
    return count


@helper(forceinline=True)
def _cache_key(at: int, length: int) -> tuple[int, int]:
    """The first eight and the next four bytes of a word, with zeros past its end."""
    low = load64(at) & ~(-256 << (8 * min(length, 8) - 8))
    return low, load64(at + 8) & ~(-1 << (8 * min(max(length - 8, 0), _CACHED_BYTES - 8)))


@helper(forceinline=True)
def _cache_cell(low: int, high: int, mask: int) -> int:
    return ((low + (high << 29)) * _MIX) >> (63 - _CACHE_BITS) & mask


@kernel
def _number_words(
    source: int,
    offsets: np.ndarray,
    first: int,
    with_addresses: bool,
    tables: np.ndarray,
    table: tuple[np.ndarray, np.ndarray, np.ndarray],
    known: int,
    recent: np.ndarray,
    numbers: np.ndarray,
    starts: np.ndarray,
) -> tuple[int, int]:
    """Number the words of texts ``first`` onward. Stops early at a text for which the table is too small.

    ``recent`` is a direct-mapped cache of words and their numbers. It answers most look-ups without a branch;
    the rest go to the table.
    """
    data, word_offsets, slots = table
    longest = 0
    for doc in range(first, len(offsets) - 1):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    memory = np.empty(3 * longest + 128, np.int32)
    edges, spans = pointer(memory, np.int32), pointer(address(memory) + 288, np.int32)
    text = pointer(address(memory) + 8 * longest + 320, np.uint8)
    classes, cache, cache_mask = pointer(tables, np.uint8), pointer(recent, np.int64), len(recent) - 2
    ends, cells, mask = pointer(word_offsets, np.int64), pointer(slots, np.int64), len(slots) - 1
    doc = first
    while doc < len(offsets) - 1:
        size = offsets[doc + 1] - offsets[doc]
        words = split_words(source + offsets[doc], size, classes, text, edges, spans)
        count = _find_addresses(text, size, classes, spans, words) if with_addresses else words
        out = pointer(address(numbers) + 4 * starts[doc], np.int32)
        for begin in range(0, count, _WORDS_A_ROUND):
            missed = 0  # a bit a word
            for i in range(begin, min(begin + _WORDS_A_ROUND, count)):
                length = int64(spans[2 * i + 1] - spans[2 * i])
                low, high = _cache_key(address(text) + spans[2 * i], length)
                cell = _cache_cell(low, high, cache_mask)
                out[i] = cache[cell + 1] >> 32
                differs = (cache[cell] ^ low) | ((cache[cell + 1] & 0xFFFFFFFF) ^ high)
                missed |= int64((differs != 0) | (length > _CACHED_BYTES) | (i >= words)) << (i - begin)
            while missed:
                i = begin + trailing_zeros(missed)
                missed &= missed - 1
                at, length = address(text) + spans[2 * i], int64(spans[2 * i + 1] - spans[2 * i])
                if i >= words:
                    copy_bytes(address(text) + size + 1, at, length)
                    text[size], text[size + length + 1] = ADDRESS_OPEN, ADDRESS_CLOSE
                    at, length = address(text) + size, length + 2
                if 2 * known >= len(slots) - 1 or ends[known] + length + 8 > len(data):
                    return doc, known
                out[i] = number_string(at, length, hash_bytes(at, length), address(data), ends, cells, mask, known)
                known += out[i] == known
                if length <= _CACHED_BYTES:
                    low, high = _cache_key(at, length)
                    cell = _cache_cell(low, high, cache_mask)
                    cache[cell], cache[cell + 1] = low, int64(out[i]) << 32 | high
        starts[doc + 1] = starts[doc] + count
        doc += 1
    memory[0] = 0  # keeps the scratch memory alive to here
    return doc, known


class Splitter:
    """Splits texts into words and numbers those in ``words``, by first appearance. ASCII letters are lowered."""

    def __init__(self, size: int, addresses: bool = False) -> None:
        """About ``size`` bytes will come. With ``addresses``, each follows its text's words as <address>."""
        self.words, self._addresses = StringTable(), addresses
        expected = int(8 * size**0.55) + 1  # Heaps's law
        self.words.reserve(expected, 16 * expected)
        self._recent = np.zeros(2 << min(_CACHE_BITS, (size >> 3).bit_length()), np.int64)

    def split(self, texts: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Every token's number (int32), and where each text's tokens start (int64, with the total last)."""
        numbers = np.empty(texts.offsets[-1] - texts.offsets[0] + 1, np.int32)  # pages never written cost nothing
        starts, words = np.zeros(len(texts) + 1, np.int64), self.words
        done, source = 0, texts.data.ctypes.data
        while True:
            table = (words.data, words.offsets, words.slots)
            done, words.count = _number_words(
                source, texts.offsets, done, self._addresses, TABLES, table, words.count, self._recent, numbers, starts
            )
            if done == len(texts):
                return numbers[: starts[-1]], starts
            words.reserve(len(words) + 1, len(words.data))


def number_words(texts: Strings, addresses: bool = False) -> tuple[np.ndarray, np.ndarray, StringTable]:
    """``Splitter.split`` for one run of texts, with its words."""
    splitter = Splitter(int(texts.offsets[-1] - texts.offsets[0]), addresses)
    return *splitter.split(texts), splitter.words


@kernel
def _character_spans(
    source: bytes, characters: int, with_addresses: bool, tables: np.ndarray
) -> tuple[np.ndarray, int]:
    size, classes = len(source), pointer(tables, np.uint8)
    spans, scratch = np.empty(2 * size + 4, np.int32), np.empty(2 * size + 128, np.int32)
    text = pointer(address(scratch) + 4 * size + 288, np.uint8)
    words = split_words(address(source), size, classes, text, pointer(scratch, np.int32), pointer(spans, np.int32))
    count = _find_addresses(text, size, classes, pointer(spans, np.int32), words) if with_addresses else words
    scratch[0] = 0
    if characters < size:  # else bytes and characters are the same
        for i in range(size):
            scratch[i + 1] = scratch[i] + (text[i] & 0xC0 != 0x80)
        for i in range(2 * count):
            spans[i] = scratch[spans[i]]
    scratch[0] = 0  # keeps the scratch memory alive to here
    return spans[: 2 * count].reshape(-1, 2), words


def word_spans(text: str, addresses: bool = False) -> tuple[np.ndarray, int]:
    """The (start, stop) character offsets of a text's tokens, in ``number_words``' order, and how many are words."""
    return _character_spans(text.encode(errors="replace"), len(text), addresses, TABLES)


def is_unspaced(word: str) -> bool:
    """Whether a token is one character of a script that is written without spaces."""
    return bool(TABLES[ord(word[0])] == SINGLE)
