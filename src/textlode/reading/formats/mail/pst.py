"""Outlook's data files, .pst and .ost, by libpff: a document for each message, contact or appointment."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from textlode.core.errors import UnreadableError, import_extra
from textlode.reading.formats import explain
from textlode.reading.formats.items import DOCUMENT, SKIPPED, ExpansionError, Item, Pieces, too_large
from textlode.reading.formats.mail import mapi
from textlode.reading.formats.mail.mapi import Attachment, Properties, Stored

_MESSAGE_ID, _TOP_FOLDER = 0x1035, 0x35E0
_BY_VALUE, _EMBEDDED_MESSAGE, _OLE_OBJECT = 1, 5, 6  # methods of attaching


def read_pst(item: Item) -> Pieces:
    file = import_extra("pypff", "outlook").file()
    try:
        file.open_file_object(item.stream)
    except OSError as error:
        raise UnreadableError("damaged: its directory cannot be read; Outlook's scanpst may mend it") from error
    try:
        for message, folder in _messages(item, file):
            item.reading.alive()
            if isinstance(message, OSError):
                yield SKIPPED, item.name, (f"some of the folder {folder or '/'} is damaged", False)
            else:
                yield from _read_message(item, message, folder)
    finally:
        file.close()


def _messages(item: Item, file: Any) -> Iterator[tuple[Any, str]]:
    """Each message, or the error in its place, with its folder's path as Outlook shows it."""
    store = _properties(file.message_store) if file.message_store else {}
    top = int.from_bytes(store.get(_TOP_FOLDER, (0, b""))[1][-4:], "little")
    waiting, seen = [(file.root_folder, "")], set()
    while waiting:
        folder, path = waiting.pop()
        for place in _places(folder.get_number_of_sub_messages):
            try:
                message = folder.get_sub_message(place)
                if message.identifier not in seen:  # A search folder lists those of others.
                    seen.add(message.identifier)
                    yield message, path
            except OSError as error:
                yield error, path
        for place in reversed(_places(folder.get_number_of_sub_folders)):
            try:
                inner = folder.get_sub_folder(place)
                is_top = inner.identifier == top or inner.name == "IPM_SUBTREE"
                if inner.identifier not in seen:
                    seen.add(inner.identifier)
                    waiting.append((inner, "" if is_top else f"{path}/{inner.name or ''}".strip("/")))
            except OSError as error:
                yield error, path
    for place in range(file.number_of_orphan_items):  # those whose folder is lost
        try:
            if mapi.CLASS in _properties(orphan := file.get_orphan_item(place)):
                yield orphan, ""
        except OSError as error:
            yield error, ""


def _places(count: Any) -> range:
    """If a table cannot be counted, one place, at which the error comes again."""
    try:
        return range(count())
    except OSError:
        return range(1)


def _read_message(item: Item, message: Any, folder: str) -> Pieces:
    """Its id ends with its Message-ID, so that it stays when the message is moved."""
    name = f"{item.name}#{message.identifier}"
    try:
        properties = _properties(message)
        key = properties.get(_MESSAGE_ID, (0, b""))[1].replace(b"\0", b"").strip(b"<> ")
        name = f"{item.name}#{key.decode('latin-1')}" if key else name
        recipients = []
        with suppress(OSError):  # The properties have their names too.
            recipients = [_values(own) for own in message.recipients.record_sets] if message.recipients else []
        attachments = [partial(_attachment, item, message, n) for n in _places(message.get_number_of_attachments)]
        for piece in mapi.read_stored(item.inner(name, "", b""), Stored(properties, recipients, attachments)):
            if piece[0] == DOCUMENT and folder:
                piece[2]["_folder"] = folder
            yield piece
    except ExpansionError:
        raise
    except Exception as error:  # One damaged message does not lose the others.
        yield SKIPPED, name, explain(error)


def _properties(owner: Any) -> Properties:
    return _values(owner.get_record_set(0)) if owner.number_of_record_sets else {}


def _values(record_set: Any) -> Properties:
    entries = (entry for entry in record_set.entries if entry.entry_type != mapi.DATA)
    return {entry.entry_type: (entry.value_type, entry.data or b"") for entry in entries if entry.entry_type}


def _attachment(item: Item, message: Any, place: int) -> Attachment:
    attachment = message.get_attachment(place)
    properties = _properties(attachment)
    method = mapi.number(properties, mapi.METHOD)
    if method == _EMBEDDED_MESSAGE:  # libpff's Python module has no call that opens it.
        return Attachment(properties, unsupported="an Outlook item attached to another in a data file")
    if method in (_BY_VALUE, _OLE_OBJECT) and (size := attachment.size):
        if size > item.reading.limits.document_bytes:
            raise too_large(item.reading.limits.document_bytes)
        item.reading.unpacked(size)
        properties[mapi.DATA] = mapi.BINARY, attachment.read_buffer(size)
    return Attachment(properties)
