"""Web pages: the visible text, and the title, headings, table headers and links as fields of their own."""

import re
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from textlode.reading.formats.html_parts import find_parts, one_line
from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.text import decode

# These tags change nothing in the text, and are half of the nodes of many pages: removing them is quicker than
# parsing them. The extractor would also leave out the text of labels and buttons.
_INLINE = re.compile(r"""</?(?:span|code|em|strong|label)(?: [a-z-]++="[^"<>]*+")*+>""")
_FRAMES = re.compile(r"</?(?:frameset|noframes|frame)\b[^<>]*>", re.IGNORECASE)


def read_html(item: Item) -> Pieces:
    yield item.document(**page_fields(decode(item.content(is_text=True), item.charset), item.url), url=item.url)


def page_fields(html: str, url: str) -> dict[str, Any]:
    """``links`` is the JSON text of a list of [URL, anchor text], each pair once, without links within the page."""
    html = _prepared(html)
    tree = HTMLTree.parse(html)
    if tree.body is None or tree.body.tag != "body":  # A frameset's text is what it shows without frames.
        tree = HTMLTree.parse(_FRAMES.sub("", html))
    text = extract_plain_text(tree, list_bullets=False)
    fields = {"title": one_line(tree.title or ""), **find_parts(html, url)}
    return {"text": text.replace("\xad", "")} | {name: value for name, value in fields.items() if value}


def _prepared(html: str) -> str:
    """The page without what would make the parser slow or the extractor lose text."""
    html = _INLINE.sub("", html)
    if "<button" in html:
        html = html.replace("<button", " <span").replace("</button>", "</span> ")
    if (unclosed := html.find("<!--", html.rfind("-->") + 1)) >= 0:  # Old browsers ended these at the next ">".
        html = html[:unclosed] + html[unclosed:].replace("<!--", "<!")
    return html
