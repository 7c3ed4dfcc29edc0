"""Web pages: the visible text, and the title, headings, table headers and links as fields of their own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any
from urllib.parse import quote, unquote, urljoin

from textlode.documents.html.marks import PlainText, unmarked, with_small_print
from textlode.documents.html.scanner import scan
from textlode.documents.outline import MENUS, Heading, heading_fields

# The way up or to the root, and a way down that needs no tidying.
_LOCAL_PATH = re.compile(r"(/|(?:\.\./)*+)((?:[\w~-][\w.~-]*+/?)++)", re.ASCII)
_WEB_PATH = re.compile(r"(/|(?![^/]*:)(?:\.\./)*+)((?:[^./\s?;][^/\s?;]*+/?)++(?:\?\S++)?)")
_WEB_ADDRESS = re.compile(r"https?://[\w.:-]++(?:/[^./\s][^/\s]*+)*+/?")
_NOT_A_PLACE = re.compile("javascript:|data:", re.IGNORECASE)
_ANCHOR_LENGTH = 300
_PERMALINK_SIGNS = " ¶🔗\uf0c1\u200b"


def page_fields(page: bytes, url: str) -> dict[str, Any]:
    """The fields of a page in UTF-8.

    ``links`` is the JSON text of a list of [URL, anchor text], each pair once, without links within the page.
    ``MENUS`` is no field: it is for ``documents.boilerplate``, and has the spans that are marked as navigation.
    """
    links, headings, headers, title, base, marked = scan(page)
    plain = unmarked(marked)
    fields = {
        "title": _one_line(title),
        **heading_fields(list(_headings(plain, headings.split("\n")[:-1]))),
        "th": list(filter(None, map(_one_line, headers.split("\n")))),
        "links": _links(links.split("\n")[:-1], (base and _resolve(url, base.strip())) or url),
        MENUS: plain.menus,
    }
    readings = " ".join(reading.strip() for reading in plain.readings if any(map(str.isalnum, reading)))
    return {"text": f"{plain.text}\n\n{readings}".strip() if readings else plain.text} | {
        name: value for name, value in fields.items() if value
    }


def _headings(plain: PlainText, lines: list[str]) -> Iterator[Heading]:
    for (start, end), line in zip(plain.headings, lines, strict=True):
        shown = plain.text[start:end].lstrip()
        if title := " ".join(shown.split()).removesuffix(" #").strip(_PERMALINK_SIGNS):
            yield Heading(int(line[0]), title, end - len(shown), end, line[1:])


def _one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else with_small_print(text, [])).split())


def _links(lines: list[str], base: str) -> str:
    folder = base.rpartition("/")[0] + "/" if "?" not in base and base.count("/") > 2 else base
    links = dict.fromkeys([_link(base if line[0] == "?" else folder, line) for line in lines])
    links.pop("", None)
    return f"[{', '.join(links)}]" if links else ""


@lru_cache(1 << 15)
def _link(base: str, line: str) -> str:
    """A link as JSON text, or "" if it leads to no other page. Menus bring the same ones again on every page."""
    href, _, anchor = line.partition("\t")
    if not (target := _resolve(base, href.rstrip())):
        return ""
    return f"[{encode_basestring(target)}, {encode_basestring(_one_line(anchor)[:_ANCHOR_LENGTH])}]"


def _resolve(base: str, href: str) -> str:
    """An absolute URL, or "" for one that leads nowhere. urljoin is slow, so the usual kinds go round it."""
    plain = (_WEB_PATH if base.startswith("http") else _LOCAL_PATH).fullmatch(href)
    if plain and base.count("/") > 2:
        return _join(base, plain[1] or ".") + plain[2]
    return href if _WEB_ADDRESS.fullmatch(href) else _join(base, href)


@lru_cache(1 << 12)
def _join(base: str, href: str) -> str:
    """A local URL is spelled as its file's own is."""
    try:
        target = "" if _NOT_A_PLACE.match(href) else urljoin(base, href)
    except ValueError:
        return ""
    if not target.startswith("file:///"):
        return target
    path = unquote(target[7:].partition("?")[0], errors="surrogateescape")
    return "file://" + quote(path, errors="surrogateescape")
