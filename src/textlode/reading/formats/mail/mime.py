"""The structure of a MIME message. The ``email`` package goes line by line, which took longer than indexing."""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote_to_bytes

# A mailbox's envelope line, or a line that a mailer broke without indenting it, does not end the header.
_HEADER = re.compile(rb"(?>(?:[!-9;-~]++[ \t]*+:|[ \t]|>?From |[^\r\n]++\r?\n(?=[\w-]++: ))[^\n]*+(?:\n|\Z))*+")
_FIELD = re.compile(
    rb"\n(subject|from|to|cc|bcc|date|message-id|in-reply-to|references|thread-index|x-gm-thrid"
    rb"|content-(?:type|disposition|transfer-encoding))[ \t]*+:[ \t]*+([^\n]*+(?>\n[ \t][^\n]*+)*+)",
    re.IGNORECASE,
)
_STARTS_AS_HEADER = re.compile(rb"[!-9;-~]+[ \t]*:|>?From ")
_MEDIA_TYPE = re.compile(rb'[\s"]*([\w.+-]+)\s*/\s*([\w.+-]+)')
_PARAMETER = re.compile(rb'[;\s]([\w-]++)(?:\*(\d{1,3}))?(\*?)\s*+=\s*+(?:"((?>[^"\\]|\\.)*+)"|([^;]*+))', re.DOTALL)
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
_BASE64_LINES = re.compile(rb"\s*+(?>[A-Za-z0-9+/=]++[ \t\r]*+(?:\n\s*+|\Z))*+")
_UUENCODED = re.compile(rb"^begin [0-7]{3,4} ([^\r\n]+)\r?\n((?>[ -`]*+\r?\n)++)end\b", re.MULTILINE)
_DELIMITER = re.compile(rb"^--(\S{1,100}+)\r?\n(?i:content-)", re.MULTILINE)
_ADDRESSES = {b"to", b"cc", b"bcc"}
_Parameters = dict[bytes, tuple[bytes, str | None]]


class Part:
    """A message, or a part of one. ``headers`` has only those that are of use, by their names in lower case."""

    def __init__(self, data: bytes, default_type: str = "text/plain") -> None:
        header = _STARTS_AS_HEADER.match(data) and _HEADER.match(data)
        end = header.end() if header else 0
        found: list[tuple[bytes, bytes]] = _FIELD.findall(b"\n" + data[:end])
        self.headers = {name.lower(): value for name, value in reversed(found)}  # The first of each name counts.
        if len(self.headers) < len(found):
            for own in self.headers.keys() & _ADDRESSES:
                self.headers[own] = b", ".join(value for name, value in found if name.lower() == own)
        self.body = data[end + (2 if data.startswith(b"\r\n", end) else data.startswith(b"\n", end)) :]
        declared, self.parameters = _content_type(self.headers.get(b"content-type", b""))
        self.media_type = declared or default_type

    def parameter(self, name: bytes) -> str:
        """A parameter of the content type whose value is a token, in lower case."""
        words = self.parameters.get(name, (b"", None))[0].split()
        return words[0].strip(b"\"'").decode("latin-1").lower() if words else ""

    @property
    def is_attachment(self) -> bool:
        return self.headers.get(b"content-disposition", b"").lstrip().lower().startswith(b"attachment")

    def file_name(self) -> tuple[bytes, str | None]:
        """Its bytes, and their charset if one is given."""
        disposition = _parameters(own) if (own := self.headers.get(b"content-disposition")) else {}
        return disposition.get(b"filename") or self.parameters.get(b"name") or (b"", None)

    def content(self) -> bytes:
        """The body without its transfer encoding."""
        encoding = self.headers.get(b"content-transfer-encoding", b"").lower()
        if b"base64" in encoding:
            return _from_base64(self.body, self.media_type.startswith(("text/", "message/", "multipart/")))
        if b"quoted-printable" in encoding:
            padded = b"= " in self.body or b"=\t" in self.body
            return binascii.a2b_qp(re.sub(rb"=[ \t]++(?=\r?\n)", b"=", self.body) if padded else self.body)
        if b"uue" in encoding and (files := uuencoded_files(self.body)[1]):
            return files[0][1]
        return self.body

    def parts(self) -> list["Part"]:
        """Those of a multipart. If its boundary is not given or does not occur, a line that looks like one serves."""
        boundary = self.parameters.get(b"boundary", (b"", None))[0].strip()
        default_type = "message/rfc822" if self.media_type == "multipart/digest" else "text/plain"
        body = self.body if boundary in self.body else self.content()
        if not (boundary and b"--" + boundary in body):
            boundary = found[1] if (found := _DELIMITER.search(body)) else b""
            body = b"--%b\n\n%b" % (boundary, body)  # What stands before that line may be the message.
        return [Part(data, default_type) for data in _between(b"\n" + body, b"\n--" + boundary)] if boundary else []


def _between(body: bytes, delimiter: bytes) -> Iterator[bytes]:
    start, at = None, 0
    while (found := body.find(delimiter, at)) >= 0:
        at = body.find(b"\n", found + len(delimiter))
        at = len(body) if at < 0 else at
        rest = body[found + len(delimiter) : at].rstrip()
        if rest in (b"", b"--"):
            if start is not None:
                yield body[start:found].removesuffix(b"\r")
            start = None if rest else at + 1
    if start is not None:  # The message was cut short.
        yield body[start:]


@lru_cache(64)
def _content_type(value: bytes) -> tuple[str, _Parameters]:
    declared = _MEDIA_TYPE.match(value)
    return b"/".join(declared.groups()).decode().lower() if declared else "", _parameters(value)


def _parameters(value: bytes) -> _Parameters:
    """Each one's bytes and charset, with the continuations and escapes of RFC 2231 undone."""
    plain: _Parameters = {}
    extended: _Parameters = {}
    for name, number, star, quoted, bare in sorted(_PARAMETER.findall(value), key=lambda found: int(found[1] or 0)):
        name = name.lower()
        text = re.sub(rb'\\([\\"])|\r?\n', rb"\1", quoted) if quoted else bare.partition(b"\n")[0].strip(b'" \t\r')
        if not (number or star):
            plain.setdefault(name, (text, None))
            continue
        before, charset = extended.get(name, (b"", None))
        if star and name not in extended and text.count(b"'") >= 2:
            label, _, text = text.split(b"'", 2)
            charset = label.decode("latin-1")
        extended[name] = before + (unquote_to_bytes(text) if star else text), charset
    return plain | extended


def decode_base64(data: bytes) -> bytes:
    """As much as can be made of it, whatever its padding."""
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run)


def _from_base64(body: bytes, is_text: bool) -> bytes:
    """Mailing lists add a plain footer to an encoded text, and some mailers only claim to have encoded it."""
    lines = _BASE64_LINES.match(body) if is_text else None
    if lines and b" " in body[lines.end() : lines.end() + 400]:
        return decode_base64(lines[0]) + b"\n" + body[lines.end() :]
    return decode_base64(body)


def uuencoded_files(text: bytes) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """A text without the files that are uuencoded in it, and each one's name and bytes."""
    files = []

    def take(found: re.Match[bytes]) -> bytes:
        with suppress(binascii.Error):
            lines = (line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3] for line in found[2].splitlines() if line)
            files.append((found[1], b"".join(map(binascii.a2b_uu, lines))))
            return b""
        return found[0]

    return (_UUENCODED.sub(take, text) if b"\nend" in text else text), files


def signed_content(data: bytes) -> bytes | None:
    """What an S/MIME signature wraps, or None if it is encrypted: the octet strings of its first inner content."""
    signed, inner = (b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07" + last for last in (b"\x02", b"\x01"))
    if signed not in data[:32] or (at := data.find(inner)) < 0:
        return None
    at += len(inner)
    chunks: list[bytes] = []
    while at + 2 <= len(data) and (tag := data[at]) in ((0x04,) if chunks else (0xA0, 0x24, 0x04)):
        size, at = data[at + 1], at + 2
        if size & 0x80:
            size, at = int.from_bytes(data[at : at + (size & 0x7F)]), at + (size & 0x7F)
        if tag == 0x04:
            chunks.append(data[at : at + size])
            at += size
    return b"".join(chunks)
