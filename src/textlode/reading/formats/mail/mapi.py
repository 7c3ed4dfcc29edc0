"""Outlook's messages, as sets of numbered properties (MS-OXPROPS). Its three file formats all hold these."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from textlode.core.errors import UnreadableError
from textlode.reading.formats import explain
from textlode.reading.formats.items import ExpansionError, Item, Pieces, not_supported
from textlode.reading.formats.mail.headers import as_text, conversation_key, header_fields
from textlode.reading.formats.mail.internet import add_content
from textlode.reading.formats.mail.message import Message, merged
from textlode.reading.formats.mail.mime import Part
from textlode.reading.formats.text import unix_lines

Properties = dict[int, tuple[int, bytes]]  # the type and the bytes of each, by its number
INTEGER, OBJECT, STRING_8, UNICODE, TIME, BINARY = 0x03, 0x0D, 0x1E, 0x1F, 0x40, 0x102

CLASS, SUBJECT, SENT, SENDER_NAME, SENDER_ADDRESS = 0x001A, 0x0037, 0x0039, 0x0C1A, 0x0C1F
BODY, RTF, HTML, MESSAGE_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD
NAME, DATA, SHORT_FILE_NAME, METHOD, FILE_NAME = 0x3001, 0x3701, 0x3704, 0x3705, 0x3707
FIRST_NAMED = 0x8000
_HEADERS, _CONVERSATION_INDEX, _INTERNET_CODE_PAGE, _LOCALE = 0x007D, 0x0071, 0x3FDE, 0x3FF1
_RECIPIENT_TYPE, _MEDIA_TYPE, _CONTENT_ID = 0x0C15, 0x370E, 0x3712
_TIMES = (SENT, 0x0E06, 0x3007)  # or else delivered, or created
_SENDER = (0x0042, SENDER_NAME), (0x5D02, 0x0065, 0x5D01, SENDER_ADDRESS)  # the author's, before a delegate's
_RECIPIENT = (NAME,), (0x39FE, 0x3003)
_RECIPIENTS = {"to": (1, 0x0E04), "cc": (2, 0x0E03), "bcc": (3, 0x0E02)}  # their type, and their names in one string
_IDS = {"message-id": 0x1035, "references": 0x1039, "in-reply-to": 0x1042}
_CONTACT_DETAILS = range(0x3A00, 0x3A70)
_FORMS = ("ipm.contact", "ipm.appointment", "ipm.schedule", "ipm.task", "ipm.activity", "ipm.distlist")
# Exchange keeps its own notes among a form's values: JSON, XML, settings and ids.
_NOT_SHOWN = re.compile(r'[\[{]\s*["\[{\]}]|<[?\w]+[\s>]|\w+=[^;]*;|\{?[\da-fA-F]{8}-[\da-fA-F]{4}-|[\w+/=-]{40}')

_CODECS = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030"}
_CODECS |= {1200: "utf-16-le", 10000: "mac-roman", 52936: "hz", 65000: "utf-7", 65001: "utf-8", 38598: "iso8859-8"}
_CODECS |= {28590 + part: f"iso8859-{part}" for part in range(1, 16)} | dict.fromkeys(
    range(50220, 50223), "iso2022_jp_ext"
)
# For each of Windows's code pages: those in which its text is sent, and the languages that use it.
_WINDOWS_PAGES = {
    874: ((), (0x1E,)),
    932: ((50220, 50221, 50222, 51932), (0x11,)),
    936: ((52936, 54936), (0x04,)),
    949: ((51949,), (0x12,)),
    950: ((), (0x0404, 0x0C04, 0x1404)),
    1250: ((28592,), (0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24)),
    1251: ((20866, 21866, 28595), (0x02, 0x19, 0x22, 0x23, 0x2F, 0x0C1A)),
    1252: ((), (0x03, 0x06, 0x07, 0x09, 0x0A, 0x0B, 0x0C, 0x0F, 0x10, 0x13, 0x14, 0x16, 0x1D)),
    1253: ((28597,), (0x08,)),
    1254: ((28599,), (0x1F,)),
    1255: ((28598, 38598), (0x0D,)),
    1256: ((28596,), (0x01, 0x20, 0x29)),
    1257: ((28594, 28603), (0x25, 0x26, 0x27)),
    1258: ((), (0x2A,)),
}
_BY_INTERNET_PAGE = {sent: page for page, (own, _) in _WINDOWS_PAGES.items() for sent in (page, *own)}
_BY_LANGUAGE = {language: page for page, (_, own) in _WINDOWS_PAGES.items() for language in own}


@dataclass
class Attachment:
    """``embedded`` opens the message that it is, if it is one. ``unsupported`` names a kind that cannot be got at."""

    properties: Properties
    embedded: "Callable[[], Stored] | None" = None
    unsupported: str = ""


@dataclass
class Stored:
    """A message as Outlook keeps it. Each of the ``attachments`` opens one, so that a damaged one is lost alone."""

    properties: Properties
    recipients: list[Properties] = field(default_factory=list)
    attachments: Iterable[Callable[[], Attachment]] = ()


def number(properties: Properties, key: int) -> int:
    return int.from_bytes(properties[key][1][:4], "little") if key in properties else 0


def _bytes(properties: Properties, key: int) -> bytes:
    return properties[key][1] if key in properties else b""


def _codec(page: int | None) -> str | None:
    return _CODECS.get(page, f"cp{page}") if page else None


def read_stored(item: Item, stored: Stored, outer_charset: str | None = None) -> Pieces:
    if item.depth > item.reading.limits.depth:
        raise UnreadableError(f"nested in over {item.reading.limits.depth} archives or attachments")
    reader = _Reader(item, stored, outer_charset)
    reader.message.body = reader.body()
    for place, opener in enumerate(stored.attachments, 1):
        try:
            reader.attach(opener())
        except ExpansionError:
            raise
        except Exception as error:  # One damaged attachment does not lose the message.
            reader.message.skip("", f"number {place}: {explain(error)[0]}")
    yield from reader.message.pieces()


class _Reader:
    def __init__(self, item: Item, stored: Stored, outer_charset: str | None) -> None:
        self.item, self.stored, self.own = item, stored, stored.properties
        locale = number(self.own, _LOCALE)
        page = number(self.own, MESSAGE_CODE_PAGE) or _BY_INTERNET_PAGE.get(number(self.own, _INTERNET_CODE_PAGE))
        self.charset = _codec(page or _BY_LANGUAGE.get(locale) or _BY_LANGUAGE.get(locale & 0x3FF)) or outer_charset
        self.kind = self.string(self.own, CLASS).lower()
        self.message = Message(item, self._fields())

    def string(self, properties: Properties, *keys: int) -> str:
        """The first of these properties that is not empty."""
        for key in keys:
            kind, data = properties.get(key, (UNICODE, b""))
            if kind in (UNICODE, STRING_8, BINARY):
                is_wide = kind == UNICODE
                text = (
                    data.decode("utf-16-le", "replace")
                    if is_wide
                    else as_text(self.item, data.rstrip(b"\0"), self.charset)
                )
                if text := text.replace("\0", ""):
                    return text
        return ""

    def _person(self, properties: Properties, names: Iterable[int], addresses: Iterable[int]) -> str:
        """Exchange's own addresses, such as /O=ACME/CN=KIM, are left out."""
        name = self.string(properties, *names).strip("' ")
        address = next((own for key in addresses if "@" in (own := self.string(properties, key))), "")
        return f"{name} <{address}>" if name and address and address not in name else name or address

    def _fields(self) -> dict[str, str]:
        """From the properties, and where they have nothing, from the header with which the message arrived."""
        subject = self.string(self.own, SUBJECT, 0x0E1D, 0x0070)
        fields = {name: self.string(self.own, key) for name, key in _IDS.items()}
        fields["subject"] = subject[2:] if subject.startswith("\x01") else subject  # The length of "RE: " comes first.
        fields["from"] = self._person(self.own, *_SENDER)
        fields["conversation"] = conversation_key(_bytes(self.own, _CONVERSATION_INDEX))
        for name, (kind, listed) in _RECIPIENTS.items():
            own = [each for each in self.stored.recipients if (number(each, _RECIPIENT_TYPE) & 3 or 1) == kind]
            people = filter(None, (self._person(each, *_RECIPIENT) for each in own))
            fields[name] = ", ".join(people) or self.string(self.own, listed)
        header = self.string(self.own, _HEADERS).removeprefix("Microsoft Mail Internet Headers Version 2.0").lstrip()
        arrived = header_fields(self.item, Part(header.encode()))
        fields["date"] = arrived["date"] or self._date()  # Only the header has the sender's time zone.
        if "@" not in fields["from"] and "@" in arrived.get("from", ""):
            del fields["from"]
        return arrived | {name: " ".join(value.split()) for name, value in fields.items() if value}

    def _date(self) -> str:
        for key in _TIMES:
            ticks = int.from_bytes(_bytes(self.own, key)[:8], "little")
            with suppress(OverflowError):
                moment = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)
                if 1601 < moment.year < 4500:  # Outlook writes either for "none".
                    return moment.isoformat()
        return ""

    def body(self) -> str:
        plain, (kind, page) = unix_lines(self.string(self.own, BODY)), self.own.get(HTML, (BINARY, b""))
        if page:
            charset = "utf-16-le" if kind == UNICODE else _codec(number(self.own, _INTERNET_CODE_PAGE))
            page = page if kind == UNICODE else page.rstrip(b"\0")
            rich = self.message.text_of(page, "body.html", charset).replace("\0", "")
        else:
            rich = self._rich_text() if RTF in self.own else ""
        return "\n\n".join([merged([plain, rich]).strip(), *self._details()])

    def _rich_text(self) -> str:
        from compressed_rtf import decompress

        try:
            rtf = decompress(_bytes(self.own, RTF))
        except Exception:  # which is all that it raises
            self.message.lose("its formatted body is damaged")
            return ""
        return self.message.text_of(rtf.rstrip(b"\0"), "body.rtf")

    def _details(self) -> list[str]:
        """What the form of a contact, a meeting or a task shows: numbers, addresses, the place."""
        if not self.kind.startswith(_FORMS):
            return []
        keys = [key for key in sorted(self.own) if key in _CONTACT_DETAILS or key >= FIRST_NAMED]
        texts = (self.string(self.own, key).strip() for key in keys if self.own[key][0] in (UNICODE, STRING_8))
        shown = (text for text in dict.fromkeys(texts) if text and not _NOT_SHOWN.match(text))
        return [unix_lines(text) for text in shown if text != self.message.fields.get("subject")]

    def attach(self, attachment: Attachment) -> None:
        own = attachment.properties
        name = self.string(own, FILE_NAME, SHORT_FILE_NAME, NAME).strip()
        data, media_type = _bytes(own, DATA), self.string(own, _MEDIA_TYPE).lower()
        if attachment.embedded:
            inner = self.item.inner(f"{self.item.name}/{name or 'message'}", "", b"")
            self.message.take(inner, read_stored(inner, attachment.embedded(), self.charset))
        elif attachment.unsupported:
            self.message.skip(name, str(not_supported(attachment.unsupported)))
        elif ".smime" in self.kind and media_type == "multipart/signed":
            add_content(self.message, Part(data))
        elif ".smime" in self.kind and name.lower().endswith(".p7m"):
            add_content(self.message, Part(b"Content-Type: application/pkcs7-mime\n\n" + data))
        else:
            is_shown = bool(content_id := self.string(own, _CONTENT_ID)) and self._shows(content_id)
            self.message.attach(name, data, is_inline=is_shown)

    def _shows(self, content_id: str) -> bool:
        """Whether a picture stands in the body. An RTF body is not searched: there any id counts."""
        return HTML not in self.own or content_id.encode() in _bytes(self.own, HTML)
