"""Files that are wrapped in OLE objects ([MS-OLEDS]), as when one is dragged into a document."""

import ntpath
import re
import struct

from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.office.extraction import Extraction

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PACKAGE = re.compile(rb"\x02\0([^\0]*+)\0([^\0]*+)\0\0\0\x03\0(....)", re.DOTALL)
_EMBEDDED = 2  # and not linked


def embed_ole1(extraction: Extraction, name: str, data: bytes) -> None:
    """An object as RTF has it: the names of its class, topic and item, and then its data, each after its length."""
    if data[4:5] != bytes([_EMBEDDED]):
        return
    fields, at = [], 8
    for _ in range(4):
        (size,) = struct.unpack_from("<I", data, at)
        at += 4 + size
        fields.append(data[at - size : at])
    if fields[0].startswith(b"Package"):
        embed_packaged(extraction, fields[3])
    elif fields[3].startswith((COMPOUND_FILE, b"PK", b"%PDF")):
        extraction.embed(name, fields[3])


def embed_packaged(extraction: Extraction, data: bytes) -> None:
    """An object of the class Package: a label, two paths and a file. The data of other classes is ignored."""
    if not (found := _PACKAGE.match(data)):
        return
    label, path = (own.decode("cp1252", "replace") for own in found.group(1, 2))
    extraction.flow.add_aside(label, is_note=True)
    name = ntpath.basename(path or label)
    if format_by_name(name) != "image":
        at = found.end() + int.from_bytes(found[3], "little")
        (size,) = struct.unpack_from("<I", data, at)
        extraction.embed(name or "object", data[at + 4 : at + 4 + size])
