"""Web pages: the visible text, and the title, headings, table headers and links as fields of their own."""

import json
import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, urljoin

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.text import decode

_WANTED = 'a[href]:not([href^="#"]),area[href],frame[src],base[href],h1,h2,h3,h4,h5,h6,th'
_NOT_A_PLACE = re.compile("javascript:|data:", re.IGNORECASE)


def read_html(item: Item) -> Pieces:
    yield item.document(**page_fields(decode(item.content(is_text=True), item.charset), item.url), url=item.url)


def visible_text(tree: HTMLTree) -> str:
    return extract_plain_text(tree, list_bullets=False).replace("\xad", "")


def page_fields(html: str, url: str) -> dict[str, Any]:
    """``links`` is the JSON text of a list of [URL, anchor text], each pair once, without links within the page."""
    tree: Any = HTMLTree.parse(html)
    headings, headers, anchors, base = [], [], [], ""
    for node in tree.document.query_selector_all(_WANTED).values():
        tag = node.tag
        if tag == "a":
            anchors.append((node.getattr("href"), node.text))
        elif tag == "th":
            headers.append(_line(node.text))
        elif tag[0] == "h":
            headings.append(_line(node.text))
        elif tag == "base":
            base = base or _resolve(url, node.getattr("href"))
        else:
            anchors.append((node.getattr("href") or node.getattr("src") or "", node.getattr("alt") or ""))
    base = base or url
    folder = _resolve(base, ".")
    links: dict[tuple[str, str], None] = {}
    for href, anchor in dict.fromkeys(anchors):
        href = href.partition("#")[0].strip()
        if href and (target := _resolve(base if href[0] == "?" else folder, href)):
            links[target, _line(anchor)] = None
    fields = {
        "title": _line(tree.title or ""),
        "headings": list(filter(None, headings)),
        "th": list(filter(None, headers)),
        "links": links and json.dumps(list(links), ensure_ascii=False),
    }
    return {"text": visible_text(tree)} | {name: value for name, value in fields.items() if value}


def _line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


@lru_cache(1 << 16)
def _resolve(base: str, href: str) -> str:
    """An absolute URL, or "" for one that leads nowhere. A local one is spelled as its file's own URL is."""
    try:
        target = "" if _NOT_A_PLACE.match(href) else urljoin(base, href)
    except ValueError:
        return ""
    if target.startswith("file:///"):
        return "file://" + quote(unquote(target[7:].partition("?")[0]))
    return target
