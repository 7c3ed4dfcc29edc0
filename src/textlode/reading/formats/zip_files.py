"""The members of a zip file: their names, and what can be found of them when its directory is lost."""

import os
import re
import struct
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from textlode.core.decoding import decode
from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import FileReading, not_supported
from textlode.reading.formats.unpacking import RAW, find, inflated

_ENCRYPTED, _SIZES_FOLLOW, _UTF8 = 0x1, 0x8, 0x800  # flags
_LOCAL_HEADER = struct.Struct("<6xHH4xIIIHH")
_MEMBER, _AFTER_MEMBER = re.compile(rb"PK\x03\x04"), re.compile(rb"PK(\x07\x08|\x03\x04|\x01\x02)")
_UNICODE_PATH = re.compile(rb"up(..)\x01", re.DOTALL)
_CHUNK = 1 << 20


def names_of(members: Sequence[ZipInfo]) -> list[str]:
    """Many programs write UTF-8, or the system's own code page, and do not say so."""
    return [unicodedata.normalize("NFC", _name(member)) for member in members]


def _name(member: ZipInfo) -> str:
    if member.flag_bits & _UTF8 or member.orig_filename.isascii():
        return member.filename
    if extra := _UNICODE_PATH.search(member.extra):
        return member.extra[extra.end() + 4 : extra.end() - 1 + int.from_bytes(extra[1], "little")].decode(
            errors="replace"
        )
    raw = member.orig_filename.encode("cp437")
    with suppress(UnicodeError):
        return raw.decode()
    with suppress(UnreadableError):
        if re.search(rb"[\x80-\xff]{3}|([\x80-\xff].){3}", raw):  # Western names have such letters singly.
            return decode(raw)
    return raw.decode("cp850")


def member_chunks(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableError("it needs a password")
    try:
        source = archive.open(member)
    except NotImplementedError as error:
        raise not_supported(f"zip's compression method {member.compress_type}") from error
    with source:
        yield from iter(lambda: source.read(_CHUNK), b"")


def salvaged_members(stream: BinaryIO, reading: FileReading) -> Iterator[ZipInfo]:
    """Those that are found by their own headers. ``header_offset`` is where each one's data starts."""
    size, at = stream.seek(0, os.SEEK_END), 0
    while (at := find(stream, _MEMBER, at)) + _LOCAL_HEADER.size <= size:
        reading.alive()
        stream.seek(at)
        flags, method, checksum, packed, _, name, extra = _LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))
        member = ZipInfo(stream.read(name).decode("cp437"))
        member.extra, member.flag_bits, member.compress_type = stream.read(extra), flags & ~_UTF8, method
        member.header_offset, member.CRC = stream.tell(), checksum
        if flags & _SIZES_FOLLOW or packed == 0xFFFFFFFF:
            packed = find(stream, _AFTER_MEMBER, member.header_offset) - member.header_offset
        member.compress_size = packed
        at = member.header_offset + packed
        yield member


def salvaged_chunks(stream: BinaryIO, member: ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableError("it needs a password")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("the archive's directory is lost")
    stream.seek(member.header_offset)
    checksum, size = 0, member.compress_size
    stored = (stream.read(min(_CHUNK, size - done)) for done in range(0, size, _CHUNK))
    for chunk in inflated(stream, RAW) if member.compress_type == ZIP_DEFLATED else stored:
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    following = stream.read(8) if member.flag_bits & _SIZES_FOLLOW else b""
    if checksum != member.CRC and checksum.to_bytes(4, "little") not in following:
        raise BadZipFile("it is cut short, or its checksum is wrong")
