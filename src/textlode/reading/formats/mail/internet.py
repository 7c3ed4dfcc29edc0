"""Internet messages, as in .eml files and Maildirs, and Apple Mail's .emlx."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from textlode.reading.formats.detection import format_by_name, signature_of
from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.mail.headers import as_text, header_fields, header_text
from textlode.reading.formats.mail.message import Message, merged
from textlode.reading.formats.mail.mime import Part, signed_content, uuencoded_files
from textlode.reading.formats.text import unix_lines

_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_PAGE_START = re.compile(rb"\s*<(!doctype html|html|body)\b", re.IGNORECASE)
_PLUMBING = re.compile(r"application/(.*signature|pgp-keys|pgp-encrypted|applefile)")
_PAGE_ASSET = re.compile(r"text/css|\w+/(x-)?(javascript|font-\w+)|font/.*")
_STRAY_LINES = re.compile(rb"(?![\w-]++:|>?From )(?:[^\r\n]++\r?\n){1,5}?(?=[\w-]++: )")  # as gateways put first
_ENRICHED_MARKUP = re.compile(r"<param>[^<]*</param>|<(<)|</?[\w-]+>", re.IGNORECASE)
_HINTS = {  # file names that stand for media types
    **dict.fromkeys(["message/rfc822", "message/global", "message/news", "text/rfc822-headers"], "message.eml"),
    **dict.fromkeys(["application/ms-tnef", "application/vnd.ms-tnef"], "winmail.dat"),
    **dict.fromkeys(["text/calendar", "application/ics"], "invitation.ics"),
    **dict.fromkeys(["text/vcard", "text/x-vcard"], "card.vcf"),
    **dict.fromkeys(["text/html", "application/xhtml+xml", "text/x-amp-html", "text/watch-html"], "body.html"),
    **dict.fromkeys(["text/xml", "application/xml"], "attachment.xml"),
}
_MOST_NESTED = 100  # multiparts
ENCRYPTED = "its content is encrypted"


def read_message(item: Item) -> Pieces:
    data = item.content().removeprefix(BOM_UTF8).lstrip()
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = as_text(item, data).encode()
    if length := _EMLX_LENGTH.match(data):  # The message is followed by a property list.
        plist = data.rfind(b"<?xml") if data.rstrip().endswith(b"</plist>") else -1
        data = data[length.end() : plist if plist > 0 else length.end() + int(length[1])]
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    part = Part(data)
    if not part.headers and (stray := _STRAY_LINES.match(data)) and b"from" in Part(data[stray.end() :]).headers:
        part = Part(data[stray.end() :])
    message = Message(item, header_fields(item, part))
    add_content(message, part)
    yield from message.pieces()


def add_content(message: Message, part: Part) -> None:
    """Give a message the body and the attachments in a MIME part."""
    files: list[tuple[str, bytes, str, str | None, bool]] = []
    item = message.item

    def body_of(part: Part, depth: int) -> str:
        media_type = part.media_type
        if depth > _MOST_NESTED:
            message.lose(f"its parts are nested over {_MOST_NESTED} deep")
        elif media_type == "multipart/encrypted":
            message.lose(ENCRYPTED)
        elif media_type.endswith("pkcs7-mime"):
            if (inner := signed_content(part.content())) is not None:
                return body_of(Part(inner), depth + 1)
            message.lose(ENCRYPTED)
        elif media_type.startswith("multipart/") and (parts := part.parts()):
            texts = [body_of(inner, depth + 1) for inner in parts]
            return merged(texts) if media_type.endswith("/alternative") else "\n\n".join(filter(None, texts))
        elif not (_PLUMBING.fullmatch(media_type) or (_PAGE_ASSET.fullmatch(media_type) and not part.is_attachment)):
            return leaf(part).strip()
        return ""

    def leaf(part: Part) -> str:
        name, data = header_text(item, *part.file_name()), part.content()
        is_text = part.media_type.startswith(("text/", "multipart/", "message/"))
        charset = (is_text and part.parameter(b"charset")) or None
        hint = _HINTS.get(part.media_type) or ("picture.png" if part.media_type.startswith("image/") else "")
        if is_text and not name and hint in ("", "body.html") and not signature_of(data[:512]):
            if hint or _PAGE_START.match(data):
                return message.text_of(data, "body.html", charset)
            data, inline = uuencoded_files(data)
            files.extend((header_text(item, own), content, "", None, False) for own, content in inline)
            return _plain_text(unix_lines(as_text(item, data, charset)), part)
        if hint == "winmail.dat" or name.lower() == "winmail.dat":  # Its name is no news to anyone.
            name, hint = "", "winmail.dat"
        elif format_by_name(name) and hint != "message.eml":
            hint = name
        files.append((name, data, hint, charset, not part.is_attachment))
        return ""

    message.body = body_of(part, 0) or message.body
    for file in files:
        message.attach(*file)


def _plain_text(text: str, part: Part) -> str:
    if part.media_type in ("text/enriched", "text/richtext"):
        return _ENRICHED_MARKUP.sub(r"\1", text)
    return _unflowed(text) if part.parameter(b"delsp") == "yes" else text


def _unflowed(text: str) -> str:
    """RFC 3676: the space at the end of a line was added to break it, maybe within a word."""
    pieces, open_depth = [], None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        if depth != open_depth:
            pieces.append("\n" + (">" * depth + " " if depth else ""))
        open_depth = depth if content.endswith(" ") and content != "-- " else None
        pieces.append(content if open_depth is None else content[:-1])
    return "".join(pieces)
