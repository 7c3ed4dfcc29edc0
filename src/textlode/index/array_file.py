"""The container behind every file of an index: named arrays, mapped into memory and checked page by page."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash
import zstandard

from textlode.core.errors import DamagedFileError, TextlodeError
from textlode.kernels.strings import PADDING, Strings

PAGE_BITS = 16
UNCHECKED, CHECKED, WANTED = 0, 1, 2  # what is known of a page; kernels mark the ones that they need as WANTED
_ALIGNMENT = 64  # and at least this many zeros follow each array, so that kernels may read past its end


@dataclass(frozen=True)
class FileRef:
    """How the manifest names a file and knows it to be whole."""

    name: str
    size: int
    footer: int  # where the footer starts
    checksum: str  # of the footer, which holds the pages' checksums


@dataclass
class Contents:
    """A file in the making. ``info`` is any JSON that should go with the arrays."""

    info: dict[str, Any] = field(default_factory=dict)
    sections: dict[str, tuple[str, bool, Sequence[np.ndarray]]] = field(default_factory=dict)

    def put(self, name: str, *parts: np.ndarray, compress: bool = False) -> None:
        """Add a flat array, whole or in parts. A compressed one is unpacked whole when it is read."""
        dtype = parts[0].dtype.str
        pieces = [np.ascontiguousarray(part).reshape(-1).view(np.uint8) for part in parts]
        if compress:
            pieces = [np.frombuffer(zstandard.compress(b"".join(piece.data for piece in pieces), 3), np.uint8)]
        self.sections[name] = (dtype, compress, pieces)

    def put_strings(self, name: str, strings: Strings) -> None:
        lengths = np.diff(strings.offsets)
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
            pieces += [*parts, np.zeros(_ALIGNMENT + -length % _ALIGNMENT, np.uint8)]
            size += length + len(pieces[-1])
        pages = np.fromiter(_page_checksums(pieces), np.uint64)
        footer = pages.tobytes() + json.dumps({"sections": table, "info": self.info}).encode()
        reference = FileRef(name, size + len(footer), size, xxhash.xxh3_64_hexdigest(footer))
        return reference, [*pieces, np.frombuffer(footer, np.uint8)]

    def in_memory(self) -> "ArrayFile":
        """The file, readable without having been stored."""
        reference, pieces = self.serialize("")
        return ArrayFile(reference, np.concatenate(pieces), "A file in memory")


def _page_checksums(pieces: list[np.ndarray]) -> Iterator[int]:
    digest, room = xxhash.xxh3_64(), 1 << PAGE_BITS
    for piece in pieces:
        while len(piece) >= room:
            digest.update(piece[:room].data)
            yield digest.intdigest()
            digest, piece, room = xxhash.xxh3_64(), piece[room:], 1 << PAGE_BITS
        digest.update(piece.data)
        room -= len(piece)
    if room < 1 << PAGE_BITS:
        yield digest.intdigest()


class ArrayFile:
    """Reads what ``Contents`` wrote. No byte is used before the page that holds it has been checked."""

    def __init__(self, reference: FileRef, data: np.ndarray, where: str) -> None:
        self.reference, self.data, self.where = reference, data, where
        if len(data) != reference.size:
            raise self._damaged(f"it has {len(data):,} bytes in place of {reference.size:,}")
        footer = data[reference.footer :].tobytes()
        if xxhash.xxh3_64_hexdigest(footer) != reference.checksum:
            raise self._damaged("its table of contents has changed")
        with self.parsing():
            self._checksums = np.frombuffer(footer, np.uint64, -(-reference.footer >> PAGE_BITS))
            header = json.loads(footer[self._checksums.nbytes :])
            self.sections: dict[str, list[Any]] = header["sections"]
            self.info: dict[str, Any] = dict(header["info"])
            last = reference.footer - _ALIGNMENT
            self.require(all(0 <= start <= start + length <= last for start, length, _, _ in self.sections.values()))
        self.pages = np.full(len(self._checksums), UNCHECKED, np.uint8)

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

    def check_page(self, page: int) -> None:
        content = self.data[page << PAGE_BITS : min((page + 1) << PAGE_BITS, self.reference.footer)]
        if xxhash.xxh3_64_intdigest(content.data) != self._checksums[page]:
            raise self._damaged(f"the bytes from {page << PAGE_BITS:,} on have changed")
        self.pages[page] = CHECKED

    def check_wanted(self) -> None:
        """Check the pages that a kernel has asked for."""
        for page in np.flatnonzero(self.pages == WANTED).tolist():
            self.check_page(page)

    def read(self, start: int, stop: int) -> np.ndarray:
        """Checked bytes of the file."""
        for page in range(start >> PAGE_BITS, ((stop - 1) >> PAGE_BITS) + 1):
            if self.pages.item(page) != CHECKED:
                self.check_page(page)
        return self.data[start:stop]

    def offset(self, name: str) -> int:
        """Where a section starts, for those who read it in parts."""
        return int(self.sections[name][0])

    def array(self, name: str) -> np.ndarray:
        """A whole section. One that is not compressed is a read-only view of the file."""
        try:
            start, length, dtype, compressed = self.sections[name]
            content = self.read(start, start + length)
            return np.frombuffer(bytearray(zstandard.decompress(content.data)) if compressed else content, dtype)
        except (KeyError, TypeError, ValueError, zstandard.ZstdError) as error:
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
