"""E-mail: one document a message, whose text is its subject, its body and that of its attachments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.reading.formats import read_item
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import DOCUMENT, NO_TEXT, SKIPPED, TABLE, WHOLE, Item, Piece, Pieces, Table
from textlode.reading.formats.text import decoded, unix_lines

_SEPARATOR = re.compile(rb"From \S+ .*(\d\d:\d\d|\d{4})")
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
_PAGE_START = re.compile(rb"\s*<(!doctype html|html|body)\b", re.IGNORECASE)
_PLUMBING = re.compile(r".*(signature|pgp-keys|ms-tnef|rfc822-headers|delivery-status)")


def read_mbox(item: Item) -> Pieces:
    """A message's id ends with its Message-ID, so that it stays when other messages are removed."""
    start, stop = WHOLE if item.depth else item.reading.byte_range
    messages = _split(item.stream, start, stop)
    first = list(islice(messages, 2))
    is_alone = len(first) == 1 and not start and not item.stream.read(1)
    if is_alone and format_by_name(item.file_name) != "mbox":  # One message, saved with its envelope line.
        yield from read_item(item.inner(item.name, "", first[0]), "mail")
        return
    for data in chain(first, messages):
        header = re.search(rb"(?im)^message-id:\s*<?([!-;=?-~]{1,200})", re.split(rb"\n\r?\n", data, maxsplit=1)[0])
        key = header[1].decode() if header else xxhash.xxh3_64_hexdigest(data.rstrip())
        yield from read_item(item.inner(f"{item.name}#{key}", "", data), "mail")


def _split(stream: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    """The messages whose envelope lines start within these bytes.

    The ``mailbox`` module needs a path, and splits at any line that starts with ``From``.
    """
    stream.seek(max(start - 1, 0))
    if start:
        stream.readline()
    lines: list[bytes] = []
    is_wanted = not start
    for line in chain(stream, [b""]):
        if not line or (line.startswith(b"From ") and _SEPARATOR.match(line)):
            if any(map(bytes.strip, lines)):
                yield _QUOTED_FROM.sub(b"\n", b"".join(lines))
            if stream.tell() - len(line) >= stop:
                return
            lines, is_wanted = [], True
        elif is_wanted:
            lines.append(line)
        elif stream.tell() > stop:
            return


def read_message(item: Item) -> Pieces:
    message = message_from_bytes(item.content().removeprefix(b"\xef\xbb\xbf").lstrip())
    body = _Body(item)
    body.add(message)
    subject, sender = _header(item, message, "subject"), _header(item, message, "from")
    addresses = getaddresses([_raw_header(item, message, "from")])
    address = next((address for _, address in addresses if "@" in address), "")
    address = address or "".join(re.findall(r"@[\w.-]+", sender)[-1:])
    yield item.document(
        "\n\n".join(filter(None, map(str.strip, [subject, *body.texts]))),
        filetype="eml",
        title=subject,
        subject=subject,
        sender=sender,
        sender_domain=address.rpartition("@")[2].lower(),
        to=", ".join(filter(None, (_header(item, message, "to"), _header(item, message, "cc")))),
        date=_date(item, message),
        message_id=_header(item, message, "message-id").strip("<> "),
        attachments=body.names,
    )
    yield from body.skipped


class _Body:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.texts: list[str] = []
        self.names: list[str] = []
        self.skipped: list[Piece] = []

    def add(self, part: Any) -> None:
        media_type = part.get_content_type()
        if _PLUMBING.fullmatch(media_type):
            return
        if not part.is_multipart():
            self._add_leaf(part, media_type)
        elif media_type == "multipart/alternative":
            self._add_fullest(part.get_payload())
        else:
            for inner in part.get_payload():
                if part.get_content_maintype() == "message":
                    self.texts += [_header(self.item, inner, "subject"), _header(self.item, inner, "from")]
                self.add(inner)

    def _add_fullest(self, alternatives: list[Message]) -> None:
        """The first alternative, unless it only points to another, as in "view this message in a browser"."""
        kept: list[str] = []
        start = len(self.texts)
        for alternative in alternatives:
            self.add(alternative)
            texts, self.texts = self.texts[start:], self.texts[:start]
            if sum(len(text.split()) for text in texts) > 1.5 * sum(len(text.split()) for text in kept):
                kept = texts
        self.texts += kept

    def _add_leaf(self, part: Any, media_type: str) -> None:
        name = _words(self.item, _file_name(part))
        data = part.get_payload(decode=True) or b""
        charset = part.get_content_charset()
        self.names += [name] if name else []
        is_picture = media_type.startswith("image/") or format_by_name(name) == "image"  # Few hold any text to miss.
        if not data or (is_picture and part.get_content_disposition() != "attachment"):
            return
        is_text = media_type.startswith(("text/", "multipart/"))
        is_page = media_type == "text/html" or (is_text and _PAGE_START.match(data))
        hint = name or ("body.html" if is_page else "body.txt" if is_text else "body")
        inner = self.item.inner(f"{self.item.name}/{name or 'body'}", hint, data, charset=charset if is_text else None)
        for kind, where, content in read_item(inner):
            if kind == DOCUMENT:
                self.texts += [content.get("title", "") if name else "", content["text"].replace("\f", "\n")]
            elif kind == TABLE:
                written_in = inner.charset if Table(*content).sheet is None else "utf-8"
                with suppress(UnreadableError):
                    self.texts.append(unix_lines(decoded(inner, Path(content[1]).read_bytes(), written_in)))
                Path(content[1]).unlink()
            elif content[1] or not (content[0] in (NOT_A_DOCUMENT, NO_TEXT) or is_picture):
                self.skipped.append((SKIPPED, where, content))


def _file_name(part: Message) -> str:
    try:
        return part.get_filename() or ""
    except (ValueError, TypeError):
        return ""


def _text(item: Item, data: bytes, charset: str | None = None) -> str:
    """A header's bytes are text whatever they look like, so control characters that say otherwise are blanked."""
    try:
        return decoded(item, data, charset)
    except UnreadableError:
        return decoded(item, b" " + re.sub(rb"[\0-\x1f]", b" ", data), charset)


def _raw_header(item: Item, message: Message, name: str) -> str:
    value = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return " ".join(_text(item, value.encode(errors="surrogateescape")).split())


def _header(item: Item, message: Message, name: str) -> str:
    return _words(item, _raw_header(item, message, name))


def _words(item: Item, value: str) -> str:
    """A header with its encoded words decoded."""

    def plain(run: re.Match[str]) -> str:
        try:
            parts = decode_header(run[0])
        except (HeaderParseError, ValueError):
            return run[0]
        return "".join(part if isinstance(part, str) else _text(item, part, charset) for part, charset in parts)

    word = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
    return " ".join(re.sub(rf"{word}(\s*{word})*", plain, value).split())


def _date(item: Item, message: Message) -> str | None:
    try:
        moment = parsedate_to_datetime(_raw_header(item, message, "date"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        return None
