"""Plain text and Markdown."""

import re
from functools import partial

from textlode.core.decoding import decode
from textlode.reading.formats.items import Item, Pieces


def decoded(item: Item, data: bytes, charset: str | None) -> str:
    """Some of an item's bytes as text. The user's encoding serves where no ``charset`` came with them."""
    return decode(data, charset, None if charset else item.reading.encoding, partial(item.reading.note, item.name))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(item: Item) -> Pieces:
    yield item.document(unix_lines(decoded(item, item.content(is_text=True), item.charset)))


def read_markdown(item: Item) -> Pieces:
    """The text stays as it was written. The title is that of the front matter, or a heading that opens the file."""
    text = unix_lines(decoded(item, item.content(is_text=True), item.charset))
    front = re.match(r"---\n(.*?\n)---\n", text[:10_000], re.DOTALL)
    title = re.search(r"^title: *(.+)", front[1], re.MULTILINE) if front else None
    title = title or re.match(r"\s*(?:# +|(?=.+\n==+\n))(.+)", text[front.end() if front else 0 :][:1000])
    yield item.document(text, title=title and title[1].strip("#\"' "))
