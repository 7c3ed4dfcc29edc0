"""Web pages."""

from codecs import BOM_UTF8
from contextlib import suppress

from textlode.core.decoding import may_be_utf8
from textlode.documents.html.fields import page_fields
from textlode.documents.outline import MENUS
from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.text import decoded


def read_html(item: Item) -> Pieces:
    data = item.content(is_text=True)
    with item.reading.untimed():  # The scanner cannot hang, and its first call may compile it.
        fields = None
        if not (item.charset or item.reading.encoding) and may_be_utf8(data):
            with suppress(UnicodeDecodeError):  # Decoding all the markup would take as long as scanning it.
                fields = page_fields(data.removeprefix(BOM_UTF8), item.url)
        fields = fields or page_fields(decoded(item, data, item.charset).encode(errors="replace"), item.url)
    kind, name, page = item.document(**fields, url=item.url)
    yield kind, name, page | {MENUS: page.get(MENUS, [])}  # That key says that it is a web page.
