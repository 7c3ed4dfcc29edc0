"""Classes of characters and of bytes, as kernels look them up."""

from pathlib import Path

import numpy as np

from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, int64

SEPARATOR, LETTER, MARK, SINGLE = 0, 1, 2, 3

# The byte tables follow the code points' classes in one array, so kernels take a single argument.
PLAIN_BYTE, MAILBOX_BYTE, HOST_BYTE, URL_BYTE, URL_LAST_BYTE, JOINING_BYTE = range(0x110000, 0x110600, 256)
# Of a gap between two words: the byte before it, its first, its last, and the byte after it.
BEFORE_GAP, GAP_FIRST, GAP_LAST, AFTER_GAP = range(0x110600, 0x110A00, 256)
_JOINING = b"-._/:&*\\!$"


def _gap_tables() -> np.ndarray:
    """A bit for each kind of gap that a whole or a number may span. A gap is of a kind if its four bytes all are."""
    every, digits = bytes(range(256)), b"0123456789"
    kinds = [
        (every, _JOINING, _JOINING, every),
        (every, b"@:" + every[0x80:], every[0x21:], every),  # addresses, and punctuation outside ASCII
        (every, b',"', b',"', every[0x80:]),  # digits of other scripts, and Hebrew abbreviations
        (digits, every, every, digits),
        (every, every, every, every[0xE0:]),  # scripts without spaces
    ]
    tables = np.zeros((4, 256), np.uint8)
    for bit, kind in enumerate(kinds):
        for table, members in zip(tables, kind, strict=True):
            table[list(members)] |= 1 << bit
    return tables.ravel()


def _load_tables() -> np.ndarray:
    text = Path(__file__).with_name("character_classes.txt").read_text().partition("\n")[2]
    runs = np.array(text.split(), np.int64)
    plain = bytes(code for code in range(128) if chr(code).isalnum())
    tables = np.zeros((6, 256), np.uint8)
    allowed = plain, plain + b"._%+-", plain + b".-", plain + b"-._~:/?#@!$&*+,;=%()", plain + b"=_-", _JOINING
    for table, members in zip(tables, allowed, strict=True):
        table[list(members)] = list(members.lower())
    return np.concatenate([np.repeat(runs[::2].astype(np.uint8), runs[1::2]), tables.ravel(), _gap_tables()])


TABLES = _load_tables()


@helper(forceinline=True)
def character(text: Pointer, at: int, stop: int) -> tuple[int, int]:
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
def class_at(text: Pointer, at: int, stop: int, tables: Pointer) -> int:
    return int64(tables[character(text, at, stop)[0]]) if at < stop else SEPARATOR
