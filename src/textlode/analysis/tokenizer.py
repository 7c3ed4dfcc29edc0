"""Splits UTF-8 text into words.

A word is a run of letters and digits with their combining marks. It may hold an apostrophe between
letters (don't), and a lone letter keeps ``++`` or ``#`` (C++, C#). In scripts written without spaces,
and for emoji, each character is a word. An e-mail address or URL gives its words and, on request,
one more token for the whole of it.
"""

from pathlib import Path

import numpy as np

from textlode.core.jit import helper, kernel
from textlode.core.pointers import Pointer, address, int64, load64, pointer
from textlode.core.strings import Strings, StringTable, hash_bytes, load_prefix, number_string

SEPARATOR, LETTER, MARK, SINGLE = 0, 1, 2, 3
ADDRESS_OPEN, ADDRESS_CLOSE = ord("<"), ord(">")  # wrap a whole address, so that no stemmer cuts its end

_APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH, _AT, _COLON, _SLASH, _DOT = map(ord, "'’+#@:/.")
_HIGH_BITS = -0x7F7F7F7F7F7F7F80  # the top bit of each of eight bytes
_RECENT_BITS = 14
_RECENT_MIX = 0x5851F42D4C957F2D

# The byte tables follow the code points' classes in one array, so kernels take a single argument.
_WORD_BYTE, _MAILBOX_BYTE, _HOST_BYTE, _URL_BYTE, _URL_LAST_BYTE = range(0x110000, 0x110500, 256)


def _load_tables() -> np.ndarray:
    text = Path(__file__).with_name("character_classes.txt").read_text().partition("\n")[2]
    runs = np.array(text.split(), np.int64)
    high = bytes(range(128, 256))
    plain = bytes(code for code in range(128) if chr(code).isalnum())
    tables = np.zeros((5, 256), np.uint8)
    allowed = plain + high, plain + b"._%+-", plain + b".-", plain + b"-._~:/?#@!$&*+,;=%()", plain + b"=_-"
    for table, members in zip(tables, allowed, strict=True):
        table[list(members)] = list(members.lower())
    # Bytes that only sometimes belong to a word look like non-ASCII ones, which sends their run the careful way.
    tables[0, list(b"'+#")] = [code | 0x80 for code in b"'+#"]
    return np.concatenate([np.repeat(runs[::2].astype(np.uint8), runs[1::2]), tables.ravel()])


TABLES = _load_tables()


@helper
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
def split_words(text: Pointer, size: int, tables: Pointer, lowered: Pointer, edges: Pointer, spans: Pointer) -> int:
    """Write each word's first and past-the-last byte to ``spans``, and return how many there are.

    ``lowered`` receives the text with ASCII in lower case. It needs ``size + 8`` bytes; ``edges`` and
    ``spans`` need ``size + 2`` int32 values.
    """
    found, before = 0, False
    for i in range(size):
        byte = tables[_WORD_BYTE + text[i]]
        lowered[i] = byte
        edges[found] = i
        found += (byte != 0) != before
        before = byte != 0
    edges[found] = size
    count = 0
    for run in range((found + 1) >> 1):
        start, stop = int64(edges[2 * run]), int64(edges[2 * run + 1])
        seen = 0
        for at in range(start, stop, 8):
            seen |= load_prefix(address(lowered) + at, stop - at)
        if seen & _HIGH_BITS:
            count = _split_run(text, start, stop, tables, spans, count)
            for at in range(start, stop):
                if text[at] < 0x80:
                    lowered[at] &= 0x7F
        else:
            spans[2 * count], spans[2 * count + 1] = start, stop
            count += 1
    return count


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
        while end > stop and not tables[_WORD_BYTE + text[end - 1]]:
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

    ``recent`` is a small direct-mapped cache of (eight bytes, number) pairs for short words. It answers most
    look-ups without a branch; the rest are gathered and go to the table together.
    """
    data, word_offsets, slots = table
    longest = 0
    for doc in range(first, len(offsets) - 1):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    memory = np.empty(5 * longest + 64, np.int32)
    edges, spans = pointer(memory, np.int32), pointer(address(memory) + 4 * longest + 8, np.int32)
    lowered = pointer(address(memory) + 16 * longest + 64, np.uint8)
    classes, cache = pointer(tables, np.uint8), pointer(recent, np.int64)
    ends, cells, mask = pointer(word_offsets, np.int64), pointer(slots, np.int64), len(slots) - 1
    shift, cache_mask = 63 - _RECENT_BITS, len(recent) - 2
    doc = first
    while doc < len(offsets) - 1:
        text, size = pointer(source + offsets[doc], np.uint8), offsets[doc + 1] - offsets[doc]
        words = split_words(text, size, classes, lowered, edges, spans)
        count = _find_addresses(text, size, classes, spans, words) if with_addresses else words
        out, missed = pointer(address(numbers) + 4 * starts[doc], np.int32), 0
        for i in range(words):
            length = int64(spans[2 * i + 1] - spans[2 * i])
            key = load64(address(lowered) + spans[2 * i]) & ~(-256 << (8 * min(length, 8) - 8))
            cell = (key * _RECENT_MIX) >> shift & cache_mask
            out[i] = cache[cell + 1]
            edges[missed] = i
            missed += (cache[cell] != key) | (length > 8)
        for j in range(missed + count - words):
            i = int64(edges[j]) if j < missed else words + j - missed
            at, length = address(lowered) + spans[2 * i], int64(spans[2 * i + 1] - spans[2 * i])
            if i >= words:
                at = address(lowered)
                for k in range(length):
                    lowered[k + 1] = classes[_URL_BYTE + text[spans[2 * i] + k]]
                lowered[0], lowered[length + 1] = ADDRESS_OPEN, ADDRESS_CLOSE
                length += 2
            if 2 * known >= len(slots) - 1 or ends[known] + length + 8 > len(data):
                return doc, known
            out[i] = number_string(at, length, hash_bytes(at, length), address(data), ends, cells, mask, known)
            known += out[i] == known
            if length <= 8:
                key = load_prefix(at, length)
                cell = (key * _RECENT_MIX) >> shift & cache_mask
                cache[cell], cache[cell + 1] = key, out[i]
        starts[doc + 1] = starts[doc] + count
        doc += 1
    memory[0] = 0  # keeps the scratch memory alive to here
    return doc, known


def number_words(texts: Strings, words: StringTable, addresses: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Split texts into words and number them in ``words``, which grows. ASCII letters are lowered.

    Returns every token's number (int32), and where each text's tokens start (int64, with the total last).
    Whole addresses follow their text's words, as ``<address>``.
    """
    size = int(texts.offsets[-1] - texts.offsets[0])
    numbers = np.empty(size + 1, np.int32)  # pages that are never written cost nothing
    starts = np.zeros(len(texts) + 1, np.int64)
    recent = np.zeros(2 << min(_RECENT_BITS, size.bit_length()), np.int64)
    expected = int(8 * size**0.55)  # Heaps's law
    done, source = 0, texts.data.ctypes.data
    words.reserve(max(expected - len(words), 0) + 1, 16 * expected + 16)
    while True:
        table = (words.data, words.offsets, words.slots)
        done, words.count = _number_words(
            source, texts.offsets, done, addresses, TABLES, table, words.count, recent, numbers, starts
        )
        if done == len(texts):
            return numbers[: starts[-1]], starts
        words.reserve(len(words) + 1, len(words.data))


@kernel
def _character_spans(source: int, size: int, with_addresses: bool, tables: np.ndarray) -> tuple[np.ndarray, int]:
    text, classes = pointer(source, np.uint8), pointer(tables, np.uint8)
    spans, scratch = np.empty(2 * size + 4, np.int32), np.empty(2 * size + 8, np.int32)
    characters, lowered = pointer(scratch, np.int32), pointer(address(scratch) + 4 * size + 8, np.uint8)
    words = split_words(text, size, classes, lowered, characters, pointer(spans, np.int32))
    count = _find_addresses(text, size, classes, pointer(spans, np.int32), words) if with_addresses else words
    scratch[0] = 0
    for i in range(size):
        scratch[i + 1] = scratch[i] + (text[i] & 0xC0 != 0x80)
    for i in range(2 * count):
        spans[i] = scratch[spans[i]]
    return spans[: 2 * count], words


def word_spans(text: str, addresses: bool = False) -> tuple[np.ndarray, int]:
    """The (start, stop) character offsets of a text's tokens, in ``number_words``' order, and how many are words."""
    encoded = np.frombuffer(text.encode(errors="replace"), np.uint8)
    spans, words = _character_spans(encoded.ctypes.data, len(encoded), addresses, TABLES)
    return spans.reshape(-1, 2), words


def is_unspaced(word: str) -> bool:
    """Whether a token is one character of a script that is written without spaces."""
    return bool(TABLES[ord(word[0])] == SINGLE)
