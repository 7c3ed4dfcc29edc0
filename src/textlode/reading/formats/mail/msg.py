"""Outlook's .msg files (MS-OXMSG): a compound file with a stream for each long property."""

import struct
from collections import defaultdict
from functools import partial

import olefile

from textlode.core.errors import UnreadableError
from textlode.reading.formats import read_item
from textlode.reading.formats.items import Item, Pieces, too_large
from textlode.reading.formats.mail.mapi import DATA, INTEGER, TIME, Attachment, Properties, Stored, read_stored

_Path = tuple[str, ...]
_VALUE, _FIXED, _INNER = "__substg1.0_", "__properties_version1.0", "__substg1.0_3701000d"
_TOP_HEADER, _EMBEDDED_HEADER, _OTHER_HEADER = 32, 24, 8  # bytes before the first fixed property
_OFFICE_STREAMS = {"worddocument", "workbook", "powerpoint document"}
_EMBEDDED_FILES = ("contents", "package")  # streams in which an OLE object may keep a file


def read_msg(item: Item) -> Pieces:
    if item.stream.seek(0, 2) > item.reading.limits.document_bytes:
        raise too_large(item.reading.limits.document_bytes)
    file = _File(item)
    if _FIXED in file.children[()] or any(name.startswith(_VALUE) for name in file.children[()]):
        yield from read_stored(item, file.message((), _TOP_HEADER))
    elif not file.children[()]:
        raise UnreadableError("damaged: its directory cannot be read")
    else:  # another compound file, under this name
        yield from read_item(item, "office")


class _File:
    def __init__(self, item: Item) -> None:
        self.item, self.ole = item, olefile.OleFileIO(item.stream)
        self.children: defaultdict[_Path, set[str]] = defaultdict(set)
        for path in self.ole.listdir(streams=True, storages=True):
            *folder, name = map(str.lower, path)
            self.children[tuple(folder)].add(name)

    def _read(self, *path: str) -> bytes:
        data = self.ole.openstream(list(path)).read()
        self.item.reading.unpacked(len(data))  # Streams may share their sectors.
        return data

    def _properties(self, folder: _Path, header: int) -> Properties:
        properties: Properties = {}
        for name in self.children[folder]:
            if name == _FIXED:
                rows = self._read(*folder, name)[header:]
                for kind, key, _, value in struct.iter_unpack("<HHI8s", rows[: len(rows) // 16 * 16]):
                    if kind in (INTEGER, TIME):
                        properties[key] = kind, value
            elif name.startswith(_VALUE) and len(name) == len(_INNER) and name != _INNER:
                properties[int(name[-8:-4], 16)] = int(name[-4:], 16), self._read(*folder, name)
        return properties

    def message(self, folder: _Path, header: int) -> Stored:
        def storages(start: str) -> list[_Path]:
            return [(*folder, name) for name in sorted(self.children[folder]) if name.startswith(start)]

        recipients = [self._properties(path, _OTHER_HEADER) for path in storages("__recip_")]
        attachments = [partial(self._attachment, path) for path in storages("__attach_")]
        return Stored(self._properties(folder, header), recipients, attachments)

    def _attachment(self, folder: _Path) -> Attachment:
        properties, inner = self._properties(folder, _OTHER_HEADER), (*folder, _INNER)
        if _FIXED in self.children[inner]:
            return Attachment(properties, partial(self.message, inner, _EMBEDDED_HEADER))
        if self.children[inner] & _OFFICE_STREAMS:
            return Attachment(properties, unsupported="an Office 97 object pasted into a message")
        if self.children[inner]:
            return Attachment(properties | {DATA: (0, self._object(inner))})
        return Attachment(properties)

    def _object(self, folder: _Path) -> bytes:
        """The file in an object that was pasted into the body, if it has one that is not a bitmap."""
        data = next((self._read(*folder, name) for name in _EMBEDDED_FILES if name in self.children[folder]), b"")
        return data if data.startswith((b"PK", b"%PDF")) else b""
