"""The records of OfficeArt drawings ([MS-ODRAW]), which PowerPoint 97 uses for the whole of its files."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_HEADER = struct.Struct("<HHI")
_PROPERTIES = 0xF00B
_WORD_ART = 0xC0
_MOST_DEPTH = 64


class Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    body: memoryview

    def children(self) -> Iterator["Record"]:
        return records(self.body)

    def find(self, kind: int) -> Iterator["Record"]:
        """The records of a kind at any depth within this one, in order."""
        return (own for own in descendants(self.body) if own.kind == kind)

    @property
    def text(self) -> str:
        return str(self.body, "utf-16-le", "replace")


def records(data: memoryview, at: int = 0) -> Iterator[Record]:
    while at + _HEADER.size <= len(data):
        flags, kind, size = _HEADER.unpack_from(data, at)
        at += _HEADER.size + size
        yield Record(kind, flags >> 4, flags & 15 == 15, data[at - size : at])


def descendants(data: memoryview, depth: int = 0) -> Iterator[Record]:
    for record in records(data):
        yield record
        if record.is_container and depth < _MOST_DEPTH:
            yield from descendants(record.body, depth + 1)


def word_art(record: Record) -> str:
    """The text of a WordArt shape or a watermark, if this record holds the properties of one."""
    if record.kind == _PROPERTIES and (at := 6 * record.instance) <= len(record.body):
        for key, size in struct.iter_unpack("<HI", record.body[:at]):
            if key & 0x8000:  # Its value follows the table.
                if key & 0x3FFF == _WORD_ART:
                    return str(record.body[at : at + size], "utf-16-le", "replace")
                at += size
    return ""
