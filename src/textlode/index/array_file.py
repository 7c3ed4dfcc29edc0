"""The container behind every file of an index: named arrays, mapped into memory and checked page by page."""

import ctypes
import json
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash
import zstandard

from textlode.core.errors import DamagedFileError, TextlodeError
from textlode.index.pages import CHECKED, PAGE_BITS, STATES_AT, WANTED, check_bytes, checksums
from textlode.kernels.strings import PADDING, Strings

_FIRST_PAGE_BITS = 16  # in format 1, whose pages have XXH3 checksums
_ADDRESSES = struct.Struct("=2q").pack
_ALIGNMENT = 64  # and at least this many zeros follow each array, so that kernels may read past its end
_ZEROS = np.zeros(2 * _ALIGNMENT, np.uint8)


@dataclass(unsafe_hash=True)  # never changed, but a frozen one is slower to make
class FileRef:
    """How the manifest names a file and knows it to be whole."""

    name: str
    size: int
    footer: int  # where the footer starts
    checksum: str  # of the footer, which holds the pages' checksums
    page_bits: int = _FIRST_PAGE_BITS


class _Zstandard(threading.local):
    """Making a context takes longer than its work on a short array."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(3).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_ZSTANDARD = _Zstandard()


@dataclass
class Contents:
    """A file in the making. ``info`` is any JSON that should go with the arrays."""

    info: dict[str, Any] = field(default_factory=dict)
    sections: dict[str, tuple[str, bool, Sequence[np.ndarray]]] = field(default_factory=dict)

    def put(self, name: str, *parts: np.ndarray, compress: bool = False) -> None:
        """Add a flat array, whole or in parts. A compressed one is unpacked whole when it is read."""
        dtype = parts[0].dtype.str
        pieces = [part.ravel().view(np.uint8) for part in parts]
        if compress:
            pieces = [np.frombuffer(_ZSTANDARD.compress(b"".join(piece.data for piece in pieces)), np.uint8)]
        self.sections[name] = (dtype, compress, pieces)

    def put_strings(self, name: str, strings: Strings) -> None:
        lengths = strings.offsets[1:] - strings.offsets[:-1]
        self.put(
            f"{name}.lengths", lengths.astype(np.uint8 if lengths.max(initial=0) < 256 else np.int32), compress=True
        )
        text = strings.data[strings.offsets[0] : strings.offsets[-1]]
        self.put(f"{name}.text", text, np.zeros(PADDING, np.uint8), compress=True)

    def serialize(self, name: str) -> tuple[FileRef, list[np.ndarray]]:
        """The file's bytes, in pieces, and the reference to it."""
        pieces: list[np.ndarray] = []
        table, size = {}, 0
        for section, (dtype, compressed, parts) in self.sections.items():
            length = sum(map(len, parts))
            table[section] = [size, length, dtype, compressed]
            pieces += [*parts, _ZEROS[: _ALIGNMENT + -length % _ALIGNMENT]]
            size += length + len(pieces[-1])
        header = json.dumps({"sections": table, "info": self.info}, separators=(",", ":"))
        footer = checksums(pieces).tobytes() + header.encode()
        reference = FileRef(name, size + len(footer), size, xxhash.xxh3_64_hexdigest(footer), PAGE_BITS)
        return reference, [*pieces, np.frombuffer(footer, np.uint8)]

    def in_memory(self) -> "ArrayFile":
        """The file, readable without having been stored."""
        reference, pieces = self.serialize("")
        return ArrayFile(reference, np.concatenate(pieces), "A file in memory")


class ArrayFile:
    """Reads what ``Contents`` wrote. No byte is used before the page that holds it has been checked."""

    def __init__(self, reference: FileRef, data: np.ndarray, where: str) -> None:
        self.reference, self.data, self.where = reference, data, where
        self._bytes, end = data.data, reference.footer
        if len(data) != reference.size:
            raise self._damaged(f"it has {len(data):,} bytes in place of {reference.size:,}")
        if xxhash.xxh3_64_hexdigest(self._bytes[end:]) != reference.checksum:
            raise self._damaged("its table of contents has changed")
        try:
            self.require(end >= 0 and not end % _ALIGNMENT)
            header = json.loads(str(self._bytes[end + 8 * -(-end >> reference.page_bits) :], "ascii"))
            self.sections: dict[str, list[Any]] = dict(header["sections"])
            self.info: dict[str, Any] = dict(header["info"])
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise self._damaged("its parts disagree") from error
        self.address: int = data.ctypes.data
        self._states = bytearray(_ADDRESSES(self.address, self.address + end) + bytes(-(-end >> PAGE_BITS)))
        self.states = ctypes.addressof(ctypes.c_char.from_buffer(self._states)) + STATES_AT  # as kernels take them
        if reference.page_bits != PAGE_BITS:
            self._check_as_first()

    def _check_as_first(self) -> None:
        """A file of format 1 is only ever read whole."""
        pages, size = self._bytes[: self.reference.footer], 1 << _FIRST_PAGE_BITS
        sums = np.frombuffer(self._bytes, np.uint64, -(-len(pages) // size), len(pages))
        for page, checksum in enumerate(sums.tolist()):
            if xxhash.xxh3_64_intdigest(pages[page * size : (page + 1) * size]) != checksum:
                raise self._damaged(f"the bytes from {page * size:,} on have changed")
        self._states[STATES_AT:] = bytes([CHECKED]) * (len(self._states) - STATES_AT)

    def require(self, condition: object) -> None:
        """Refuse the file unless this holds. A checksum shows only that a file is as it was written."""
        if not condition:
            raise self._damaged("its parts disagree")

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Blame the file for whatever goes wrong in a block that only makes sense of its contents."""
        try:
            yield
        except (TextlodeError, MemoryError):
            raise
        except Exception as error:
            raise self._damaged("its parts disagree") from error

    def _damaged(self, how: str) -> DamagedFileError:
        return DamagedFileError(f"{self.where} is damaged: {how}. Restore it from a backup, or index again.")

    def _check(self, start: int, stop: int) -> None:
        self.require(0 <= start <= stop <= self.reference.footer)
        if not check_bytes(self.states, start, stop):
            page = self._states.find(WANTED, STATES_AT + (start >> PAGE_BITS)) - STATES_AT
            raise self._damaged(f"the bytes from {page << PAGE_BITS:,} on have changed")

    def check_wanted(self) -> None:
        """Raise the error for a page at which a kernel has given up, if there is one."""
        if (page := self._states.find(WANTED, STATES_AT) - STATES_AT) >= 0:
            self._check(page << PAGE_BITS, (page << PAGE_BITS) + 1)

    def view(self, start: int, stop: int) -> memoryview:
        """Checked bytes of the file."""
        first, last = STATES_AT + (start >> PAGE_BITS), STATES_AT + (stop - 1 >> PAGE_BITS)
        if self._states.count(CHECKED, first, last + 1) <= last - first:
            self._check(start, stop)
        return self._bytes[start:stop]

    def read(self, start: int, stop: int) -> np.ndarray:
        """``view`` as an array."""
        return np.frombuffer(self.view(start, stop), np.uint8)

    def span(self, name: str) -> tuple[int, int]:
        """Where a section starts, and its bytes, for those who read it in parts."""
        try:
            start, length, _, _ = self.sections[name]
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged(f"its {name} cannot be read") from error
        last = self.reference.footer - _ALIGNMENT
        if not (type(start) is type(length) is int and 0 <= start <= start + length <= last):
            raise self._damaged(f"its {name} cannot be read")
        return start, length

    def offset(self, name: str) -> int:
        return self.span(name)[0]

    def checked_address(self, name: str) -> int:
        """That of a section that is not compressed."""
        start, length = self.span(name)
        self.view(start, start + length)
        return self.address + start

    def array(self, name: str) -> np.ndarray:
        """A whole section. One that is not compressed is a read-only view of the file."""
        start, length = self.span(name)
        content, (_, _, dtype, compressed) = self.view(start, start + length), self.sections[name]
        try:
            return np.frombuffer(bytearray(_ZSTANDARD.decompress(content)) if compressed else content, dtype)
        except (TypeError, ValueError, zstandard.ZstdError) as error:
            raise self._damaged(f"its {name} cannot be read") from error

    def contents(self) -> Contents:
        """What writes a copy of this file."""
        sections = self.sections.items()
        copies = {name: (dtype, packed, [self.read(at, at + size)]) for name, (at, size, dtype, packed) in sections}
        return Contents(self.info, dict(copies))

    def strings(self, name: str) -> Strings:
        text, lengths = self.array(f"{name}.text"), self.array(f"{name}.lengths")
        self.require(text.dtype == np.uint8 and lengths.dtype in (np.uint8, np.int32) and lengths.min(initial=0) >= 0)
        strings = Strings.from_lengths(text, lengths)
        self.require(strings.offsets[-1] + PADDING == len(text))
        return strings
