"""Plain text and Markdown."""

import re
from functools import partial

from textlode.core.decoding import decode
from textlode.reading.formats.items import Item, Pieces

_SHORTEST_BLOB = 60
_BLOB = re.compile(r"(?=.{0,200}[a-z])(?>\s*+[A-Za-z\d+/]{60,}+)++\s*+[A-Za-z\d+/]*+=*\s*")
_DATA_URL = re.compile(r"data:[\w/+.-]{0,80};base64,[A-Za-z\d+/=]*")
_HTML = re.compile(
    r"(?i)</(?:a|b|i|p|div|span|em|strong|li|td|h\d|code|pre|font|ref|blockquote|html)>|<(?:br|p) ?/?>|<img\s[^<>]*>"
    r"|&(?:nbsp|amp|quot|[lr][sd]quo|hellip|#\d+);"
)


def decoded(item: Item, data: bytes, charset: str | None) -> str:
    """Some of an item's bytes as text. The user's encoding serves where no ``charset`` came with them."""
    return decode(data, charset, None if charset else item.reading.encoding, partial(item.reading.note, item.name))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def text_of_item(item: Item, is_text: bool = True) -> str:
    """``is_text`` is as for ``Item.content``."""
    return unix_lines(decoded(item, item.content(is_text), item.charset))


def text_of_html(html: str) -> str:
    from textlode.documents.html.fields import page_fields  # This loads Numba.

    return str(page_fields(html.encode(errors="replace"), "")["text"])


def without_blobs(text: str) -> str:
    """A text without the pictures and other files that it holds in base64."""
    if len(text) < _SHORTEST_BLOB:
        return text
    text = _DATA_URL.sub(" ", text) if ";base64," in text else text
    return "" if _BLOB.fullmatch(text) else text


def without_markup(value: str) -> str:
    """A value as a person is shown it, if it is HTML or base64."""
    return text_of_html(value) if ("<" in value or "&" in value) and _HTML.search(value) else without_blobs(value)


def read_text(item: Item) -> Pieces:
    yield item.document(text_of_item(item))


def read_markdown(item: Item) -> Pieces:
    """The text stays as it was written. The title is that of the front matter, or a heading that opens the file."""
    text = text_of_item(item)
    front = re.match(r"---\n(.*?\n)---\n", text[:10_000], re.DOTALL)
    title = re.search(r"^title: *(.+)", front[1], re.MULTILINE) if front else None
    title = title or re.match(r"\s*(?:# +|(?=.+\n==+\n))(.+)", text[front.end() if front else 0 :][:1000])
    yield item.document(text, title=title and title[1].strip("#\"' "))
