"""Plain text and Markdown."""

import re

from textlode.reading.formats.items import NOT_A_DOCUMENT, Item, Pieces, UnreadableError


def encoding_of(data: bytes) -> str | None:
    """The encoding of some bytes, or None if they are not text."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, max_bytes=max(len(data), 1), prefer_superset=True, encoding_era=era)["encoding"]


def may_be_utf8(data: bytes) -> bool:
    """Whether bytes are UTF-8 if they decode as it. UTF-16 and ISO-2022 can pass for it."""
    return not (b"\0" in data or (b"\x1b" in data and b"\x1b$" in data))


def decode(data: bytes, charset: str | None = None) -> str:
    """Bytes as text, in the charset that came with them if that fits."""
    if charset or may_be_utf8(data):
        try:  # Loading the detector takes longer than reading a small folder.
            return data.decode(charset or "utf-8").removeprefix("\ufeff")
        except (ValueError, LookupError):
            pass
    encoding = encoding_of(data)
    if encoding is None:
        raise UnreadableError(NOT_A_DOCUMENT)
    return data.decode(encoding, errors="replace").removeprefix("\ufeff")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(item: Item) -> Pieces:
    yield item.document(unix_lines(decode(item.content(is_text=True), item.charset)))


def read_markdown(item: Item) -> Pieces:
    """The text stays as it was written. The title is that of the front matter, or a heading that opens the file."""
    text = unix_lines(decode(item.content(is_text=True), item.charset))
    front = re.match(r"---\n(.*?\n)---\n", text[:10_000], re.DOTALL)
    title = re.search(r"^title: *(.+)", front[1], re.MULTILINE) if front else None
    title = title or re.match(r"\s*(?:# +|(?=.+\n==+\n))(.+)", text[front.end() if front else 0 :][:1000])
    yield item.document(text, title=title and title[1].strip("#\"' "))
