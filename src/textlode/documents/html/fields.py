"""Web pages: the visible text, and the title, headings, table headers and links as fields of their own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any
from urllib.parse import quote, unquote, urljoin

from textlode.documents.html.marks import PlainText, unmarked, with_small_print
from textlode.documents.html.scanner import scan
from textlode.documents.outline import MENUS, HeadingRow, heading_fields

_ANCHOR_LENGTH = 300
# A line of links that needs no tidying: the way up or to the root, the way down, and the text. Or else the whole line.
_TEXT = r'[^\s"\\\0-\x1f\xad]++'
_PLAIN_LINK = rf"(?=.{{0,{_ANCHOR_LENGTH}}}+\n)%s\t *+((?>{_TEXT}(?> {_TEXT})*+)?+) *+\n|(.*)\n"
_LOCAL_LINK = re.compile(_PLAIN_LINK % r"(/|(?>\.\./)*+)((?>[A-Za-z0-9_~-][A-Za-z0-9_.~-]*+/?)++)")
_WEB_LINK = re.compile(_PLAIN_LINK % rf'(/|(?![^/\t]*:)(?>\.\./)*+)((?>[^./\s?;"\\][^/\s?;"\\]*+/?)++(?:\?{_TEXT})?)')
_WEB_ADDRESS = re.compile(r"https?://[\w.:-]++(?>/[^./\s][^/\s]*+)*+/?")
_NOT_A_PLACE = re.compile("javascript:|data:", re.IGNORECASE)
_PERMALINK_SIGNS = " ¶🔗\uf0c1\u200b"
# These head a box within a section, which goes on after it.
_BOX_TITLES = """note tip hint warning caution important danger attention anmerkung hinweis tipp warnung achtung wichtig
    astuce avertissement remarque nota sugerencia aviso atención importante suggerimento attenzione dica
    примечание замечание подсказка предупреждение внимание важно 注意 注記 ヒント 警告 重要 提示 小心"""
_BOXES = frozenset(_BOX_TITLES.split())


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
        "links": _links(links, (base and _resolve(url, base.strip())) or url),
        MENUS: plain.menus,
    }
    readings = " ".join(reading.strip() for reading in plain.readings if any(map(str.isalnum, reading)))
    return {"text": f"{plain.text}\n\n{readings}".strip() if readings else plain.text} | {
        name: value for name, value in fields.items() if value
    }


def _headings(plain: PlainText, lines: list[str]) -> Iterator[HeadingRow]:
    for (start, end), line in zip(plain.headings, lines, strict=True):
        shown = plain.text[start:end].lstrip()
        title = " ".join(shown.split()).removesuffix(" #").strip(_PERMALINK_SIGNS)
        if title and not (line[0] > "2" and title.lower().rstrip(":!") in _BOXES):
            yield int(line[0]), title, end - len(shown), end, line[1:]


def _one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else with_small_print(text, [])).split())


def _links(lines: str, base: str) -> str:
    """urljoin is slow, so the usual kinds of link go round it."""
    has_path = base.count("/") > 2
    folder = base.rpartition("/")[0] + "/" if "?" not in base and has_path else base
    found = dict.fromkeys((_WEB_LINK if base.startswith("http") else _LOCAL_LINK).findall(lines))
    if not has_path:
        found = dict.fromkeys(("", "", "", line) for line in lines.split("\n")[:-1])
    starts = {way: encode_basestring(_join(folder, way or "."))[:-1] for way in {link[0] for link in found}}
    links = dict.fromkeys(
        [
            _link(base if line[0] == "?" else folder, line) if line else f'[{starts[way]}{path}", "{text}"]'
            for way, path, text, line in found
        ]
    )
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
    """An absolute URL, or "" for one that leads nowhere."""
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
