"""winmail.dat (MS-OXTNEF): a run of attributes, some of which hold lists of Outlook's properties."""

import struct
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.mail import mapi
from textlode.reading.formats.mail.mapi import BINARY, OBJECT, STRING_8, UNICODE, Attachment, Properties, Stored

_SIGNATURE, _FIRST_ATTRIBUTE, _GUID_BYTES = b'x\x9f>"', 6, 16
_FROM, _SENT, _NEW_ATTACHMENT, _RECIPIENTS, _LISTS = 0x8000, 0x8005, 0x9002, 0x9004, (0x9003, 0x9005)
_ATTACHMENT_LEVEL = 2
_AS_PROPERTIES = {
    0x8004: (mapi.SUBJECT, STRING_8),
    0x800C: (mapi.BODY, STRING_8),
    0x800F: (mapi.DATA, BINARY),
    0x8010: (mapi.SHORT_FILE_NAME, STRING_8),
    0x9007: (mapi.MESSAGE_CODE_PAGE, mapi.INTEGER),
}
_WIDTHS = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, mapi.TIME: 8, 0x48: 16}  # Other fixed types take 4 bytes.
_MULTIPLE = 0x1000


def read_tnef(item: Item) -> Pieces:
    damage: list[Exception] = []
    yield from mapi.read_stored(item, _message(item.content(), damage))
    if damage:
        yield item.read_in_part("some of it is damaged")


class _Cursor:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at

    def take(self, size: int, alignment: int = 1) -> bytes:
        if self.at + size > len(self.data):
            raise ValueError("cut short")
        self.at += size + -size % alignment
        return self.data[(start := self.at - size - -size % alignment) : start + size]

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")


def _message(data: bytes, damage: list[Exception]) -> Stored:
    stored, files = Stored({}), list[Properties]()
    cursor = _Cursor(data, _FIRST_ATTRIBUTE)
    while len(data) - cursor.at > 10:  # Some mailers add a line break.
        level, name, _, size = struct.unpack("<BHHI", cursor.take(9))
        value = data[cursor.at : cursor.at + size]
        cursor.at += size + 2  # a checksum
        if len(value) < size:
            damage.append(ValueError("cut short"))
        if name == _NEW_ATTACHMENT:
            files.append({})
        try:
            _add_attribute(
                stored, files[-1] if level == _ATTACHMENT_LEVEL and files else stored.properties, name, value
            )
        except (ValueError, struct.error) as error:
            damage.append(error)
    stored.attachments = [partial(_attachment, properties, damage) for properties in files]
    return stored


def _add_attribute(stored: Stored, properties: Properties, name: int, value: bytes) -> None:
    cursor = _Cursor(value)
    if name in _AS_PROPERTIES:
        key, kind = _AS_PROPERTIES[name]
        properties.setdefault(key, (kind, value))
    elif name in _LISTS:
        _add_list(properties, cursor)
    elif name == _RECIPIENTS:
        for _ in range(cursor.number()):
            stored.recipients.append({})
            _add_list(stored.recipients[-1], cursor)
    elif name == _FROM:
        _, _, name_size, address_size = struct.unpack("<4H", cursor.take(8))
        properties.setdefault(mapi.SENDER_NAME, (STRING_8, cursor.take(name_size)))
        properties.setdefault(mapi.SENDER_ADDRESS, (STRING_8, cursor.take(address_size).rpartition(b":")[2]))
    elif name == _SENT:
        with suppress(ValueError, OverflowError):
            seconds = (datetime(*struct.unpack_from("<6H", value)) - datetime(1601, 1, 1)) // timedelta(seconds=1)
            properties.setdefault(mapi.SENT, (mapi.TIME, (seconds * 10**7).to_bytes(8, "little")))


def _add_list(properties: Properties, cursor: _Cursor) -> None:
    for _ in range(cursor.number()):
        kind, key = cursor.number(2), cursor.number(2)
        if key >= mapi.FIRST_NAMED:
            cursor.take(_GUID_BYTES)
            cursor.take(cursor.number() if cursor.number() else 4, 4)  # its name, or its number
            key = (mapi.FIRST_NAMED << 1) + len(properties)  # Some mailers give them all one key.
        single = kind & ~_MULTIPLE
        is_sized = single in (STRING_8, UNICODE, BINARY, OBJECT)
        for _ in range(cursor.number() if is_sized or kind & _MULTIPLE else 1):
            properties[key] = kind, cursor.take(cursor.number() if is_sized else _WIDTHS.get(single, 4), 4)


def _attachment(properties: Properties, damage: list[Exception]) -> Attachment:
    kind, data = properties.get(mapi.DATA, (BINARY, b""))
    data = data[_GUID_BYTES:] if kind == OBJECT else data
    if kind == OBJECT and data.startswith(_SIGNATURE):
        return Attachment(properties, partial(_message, data, damage))
    return Attachment(properties | {mapi.DATA: (BINARY, data)})
