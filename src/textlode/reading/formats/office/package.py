"""The zip file around a document of Office Open XML, OpenDocument or EPUB."""

import io
import posixpath
import re
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import Item, not_supported, too_large
from textlode.reading.formats.office.extraction import CUT_SHORT, PASSWORD, Extraction
from textlode.reading.formats.office.tags import as_xml, attribute, content, elements, is_whole
from textlode.reading.formats.unpacking import RAW, inflated

Parsed = TypeVar("Parsed")
_shared: dict[tuple[object, int, bytes], Any] = {}
_MOST_SHARED, _LARGEST_SHARED = 128, 1 << 19
END_BYTES = 2 << 20
_END_MARK = b"PK\5\6"
_END_OF_DIRECTORY = struct.Struct("<10xHII2x")
_DIRECTORY_ENTRY = struct.Struct("<4s4xHH4xIIIHHH8xI")
_LOCAL_SIZES = struct.Struct("<26xHH")
_STORED, _DEFLATED, _UNKNOWN_SIZE = 0, 8, 0xFFFFFFFF
_USUAL_LINK = re.compile(r'<Relationship Id="([^"<]*+)" Type="([^"<]*+)" Target="([^"<&]*+)"/>')
_DETAILS = {
    "title": ("dc:title",),
    "author": ("meta:initial-creator", "dc:creator"),
    "date": ("dcterms:created", "meta:creation-date", "dc:date"),
}
_DAY = re.compile(r"(1[7-9]|2\d)\d\d-(0[1-9]|1[0-2])-[0-3]\d")


class Link(NamedTuple):
    """A relationship of one part to another. ``kind`` is the last word of its type, such as ``footer``."""

    kind: str
    target: str


class Member(NamedTuple):
    name: str
    flags: int
    method: int
    checksum: int
    packed_size: int
    size: int | None
    start: int  # of its data


def _listed_members(data: bytes) -> list[Member]:
    """Those in a zip file's directory. ``zipfile`` takes longer to list and open them than their text takes to read."""
    count, _, at = _END_OF_DIRECTORY.unpack_from(data, data.rindex(_END_MARK))
    members = []
    for _ in range(count):
        mark, flags, method, checksum, packed, size, name, extra, comment, header = _DIRECTORY_ENTRY.unpack_from(
            data, at
        )
        if mark != b"PK\1\2" or _UNKNOWN_SIZE in (packed, size):
            raise ValueError("not a plain directory")
        at += _DIRECTORY_ENTRY.size
        start = header + _LOCAL_SIZES.size + sum(_LOCAL_SIZES.unpack_from(data, header))
        members.append(
            Member(data[at : at + name].decode(errors="replace"), flags, method, checksum, packed, size, start)
        )
        at += name + extra + comment
    return members


def _salvaged_members(item: Item) -> list[Member]:
    """Those that are found by their own headers, if the directory is lost or is that of Zip64."""
    from textlode.reading.formats.zip_files import names_of, salvaged_members

    found = list(salvaged_members(item.stream, item.reading))
    return [
        Member(name, own.flag_bits, own.compress_type, own.CRC, own.compress_size, None, own.header_offset)
        for name, own in zip(names_of(found), found, strict=True)
    ]


class Package:
    """Parts are named in lower case and with slashes, however the program that wrote them did."""

    def __init__(self, extraction: Extraction, data: bytes, members: list[Member]) -> None:
        self.extraction = extraction
        self.reading = extraction.item.reading
        self.data = data
        self.members = {member.name.lower().replace("\\", "/"): member for member in members}
        self._links: dict[str, dict[str, Link]] = {}

    @classmethod
    def of(cls, extraction: Extraction, data: bytes) -> "Package":
        with suppress(ValueError, struct.error):
            return cls(extraction, data, _listed_members(data))
        if _END_MARK not in data[-(1 << 17) :]:
            extraction.problems.append(("its end", CUT_SHORT, False))
        return cls(extraction, data, _salvaged_members(extraction.item))

    def read(self, name: str) -> bytes:
        """A part. Of one that is damaged, what comes before the damage."""
        if name not in self.members:
            raise ValueError("the part is missing")
        member = self.members[name]
        if member.flags & 1:
            raise UnreadableError(PASSWORD)
        if member.method not in (_STORED, _DEFLATED):
            raise not_supported(f"zip's compression method {member.method}")
        data = self.data[member.start : member.start + member.packed_size]
        if member.size is not None or member.method == _STORED:
            self._allow(size := member.size or len(data))
            with suppress(zlib.error):
                whole = zlib.decompressobj(RAW).decompress(data, size + 1) if member.method else data
                if zlib.crc32(whole) == member.checksum or member.size is None:
                    return whole
            self.extraction.problems.append((name, "damaged: its checksum is wrong", False))
        return self._start_of(member) if member.method else data

    def end_of(self, name: str) -> bytes:
        """The last megabytes of a part that may be too large to hold, and that has been counted against the limits."""
        member = self.members[name]
        if member.method != _DEFLATED or (member.size or 0) <= END_BYTES:
            return self.read(name)
        chunks: deque[bytes] = deque()
        kept = dropped = 0
        for chunk in self._chunks(member):
            chunks.append(chunk)
            kept += len(chunk)
            while kept - len(chunks[0]) > END_BYTES:
                dropped += len(chunks[0])
                kept -= len(chunks.popleft())
            if dropped > (member.size or 0):
                raise ValueError("it is larger than it says")
        return b"".join(chunks)

    def _chunks(self, member: Member) -> Iterator[bytes]:
        stream = io.BytesIO(self.data)
        stream.seek(member.start)
        return inflated(stream, RAW)

    def _start_of(self, member: Member) -> bytes:
        """As much as can be inflated."""
        data = bytearray()
        with suppress(zlib.error, EOFError):
            for chunk in self._chunks(member):
                self._allow(len(chunk), len(data))
                data += chunk
        return bytes(data)

    def repacked(self, parts: Mapping[str, bytes]) -> io.BytesIO:
        """A zip file of some parts, under the names that they have in this one."""
        import zipfile

        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, data in parts.items():
                archive.writestr(self.members[name].name, data)
        return stream

    def _allow(self, size: int, earlier: int = 0) -> None:
        self.reading.unpacked(size)
        if earlier + size > self.reading.limits.document_bytes:
            raise too_large(self.reading.limits.document_bytes)

    def xml(self, name: str) -> str:
        xml = as_xml(self.read(name))
        if xml and not is_whole(xml):
            self.extraction.problems.append((name, CUT_SHORT, False))
        return xml

    def optional_xml(self, name: str) -> str:
        """A part without which the text can still be read, or "" if it is missing or damaged."""
        if name in self.members:
            with self.extraction.guard(name):
                return self.xml(name)
        return ""

    def shared(self, name: str, parse: Callable[[str], Parsed]) -> Parsed:
        """What ``parse`` makes of an optional part such as the styles, which all files from one template have alike."""
        member = self.members.get(name)
        if not member or not 0 < (member.size or 0) <= _LARGEST_SHARED:
            return parse(self.optional_xml(name))
        key = parse, member.method, self.data[member.start : member.start + member.packed_size]
        if key not in _shared:
            known = len(self.extraction.problems)
            parsed = parse(self.optional_xml(name))
            if len(self.extraction.problems) > known:
                return parsed
            if len(_shared) == _MOST_SHARED:
                del _shared[next(iter(_shared))]
            _shared[key] = parsed
        return _shared[key]

    def links(self, name: str) -> dict[str, Link]:
        """The parts that this one refers to, by their ids. The package's own are those of ""."""
        if name not in self._links:
            folder, slash, base = name.rpartition("/")
            rows = self.shared(f"{folder}{slash}_rels/{base}.rels", _relationships)
            self._links[name] = {id: Link(kind, self.resolved(folder, target)) for id, kind, target in rows}
        return self._links[name]

    def linked(self, name: str, kind: str) -> list[str]:
        return [link.target for link in self.links(name).values() if link.kind == kind]

    def resolved(self, folder: str, reference: str) -> str:
        """The part that a relative URL names."""
        name = _joined(folder, reference)
        return name if name in self.members else unquote(name).lower()


def _relationships(xml: str) -> list[tuple[str, str, str]]:
    """The id, kind and target of those that lead to other parts."""
    rows = _USUAL_LINK.findall(xml)
    if len(rows) != xml.count("<Relationship") - 1:
        inner = (own for own in elements(xml, "Relationship") if attribute(own, "TargetMode") != "External")
        rows = [[attribute(own, key) for key in ("Id", "Type", "Target")] for own in inner]
    return [(id, kind.rpartition("/")[2], target) for id, kind, target in rows]


@lru_cache(4096)
def _joined(folder: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join("/", folder, reference.replace("\\", "/"))).lstrip("/").lower()


def details_of(xml: str) -> dict[str, str]:
    """Title, author and date, from the Dublin Core elements that all the XML formats have."""
    details = {
        name: next((text for tag in tags for own in elements(xml, tag) if (text := content(own))), "")
        for name, tags in _DETAILS.items()
    }
    day = _DAY.match(details["date"])
    return details | {"date": day[0] if day else ""}
