"""A page's links, headings and table headers, from one scan of its markup.

Asking the parsed tree for them makes a Python object of each, which takes longer than parsing the page.
"""

import re
from functools import lru_cache
from html import unescape
from json.encoder import encode_basestring
from typing import Any
from urllib.parse import quote, unquote, urljoin

_REST_OF_TAG = r"""[^<>"']*+(?:(?:"[^"<]*+"|'[^'<]*+'|["'])[^<>"']*+)*+>"""


def _until(end: str) -> str:
    return rf"[^<]*+(?:<(?!{end})[^<]*+)*+"


_ANCHOR = _until(r"/?(?:[aA]|[tT][dDrR])[\s>]")
# How programs write a link, with no heading in it: its address and its text need no second look.
_USUAL_LINK = (
    rf'a (?:class="[^"<]*+" )?href="([^"#<&]*+)(?:#[^"<]*+)?"(?: [a-z]++="[^"<]*+")*+>({_until("/?a|h|t")})</a>'
)
_LINK = rf"[aA]\s{_REST_OF_TAG}{_ANCHOR}"
_HEADING = r"[hH][1-6]\b" + _REST_OF_TAG + _until(r"/?[hH][1-6]|[pP]>")
_HEADER = r"[tT][hH]\b" + _REST_OF_TAG + _until(r"/?[tT](?:[hHdDrR]|able|ABLE)[\s>]")
_UNSEEN = rf"!--(?s:.*?)(?:-->|\Z)|(?i:script)\b{_until('/(?i:script)')}|(?i:style)\b{_until('/(?i:style)')}"
# Comments, scripts and styles are stepped over. The rest is captured by looking ahead, since they nest. An element
# ends where a browser would end it, at the latest at the next of its kind, so the scan takes linear time.
_PARTS = re.compile(
    rf"<(?=[aAhHtTsSfFbB!])(?!sp)(?:{_USUAL_LINK}|{_UNSEEN}"
    rf"|(?=({_LINK}|{_HEADING}|{_HEADER}|(?i:area|frame|base)\s{_REST_OF_TAG})))"
)
_TAG = re.compile(rf"\w+{_REST_OF_TAG}")
_TARGET = re.compile(r"""\s(?i:href|src)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|["']?([^\s>]*))""")
_ALT = re.compile(r"""\s(?i:alt)\s*+=\s*+["']([^"<>]*)["']""")
_BREAK = re.compile(r"<(?i:br|/?p|/?div|/?li)\b[^<>]*+>")
_MARKUP = re.compile(rf"<(?:{_UNSEEN}|[!/a-zA-Z]{_REST_OF_TAG})")
_ENTITY = re.compile(r"&#?\w+;")
_PLAIN_PATH = re.compile(r"((?:\.\./)*+)((?:[\w~-][\w.~-]*+/)*+(?:[\w~-][\w.~-]*+)?)", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://[\w.:-]++(?:/[^./\s][^/\s]*+)*+/?")
_NOT_A_PLACE = re.compile("javascript:|data:", re.IGNORECASE)
_ANCHOR_LENGTH = 300


def find_parts(html: str, url: str) -> dict[str, Any]:
    """``headings`` and ``th`` as lists, and ``links`` as JSON text."""
    anchors: list[tuple[str, str]] = []
    headings, headers, base = [], [], ""
    for href, inner, part in _PARTS.findall(html):
        if href:
            anchors.append((href, inner))
        elif not part:
            continue
        elif part[0] in "hH":
            headings.append(_text(_inner(part)))
        elif part[0] in "tT":
            headers.append(_text(_inner(part)))
        elif href := _href(part):
            if part[0] in "bB":
                base = base or _resolve(url, href)
            else:
                anchors.append((href, _inner(part) or f"<{part}"))
    base = base or url
    folder = base.rpartition("/")[0] + "/" if "?" not in base and base.count("/") > 2 else base
    links = dict.fromkeys([_link(base if href[0] == "?" else folder, href, inner) for href, inner in anchors])
    links.pop("", None)
    return {
        "headings": list(filter(None, headings)),
        "th": list(filter(None, headers)),
        "links": f"[{', '.join(links)}]" if links else "",
    }


def one_line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def _inner(part: str) -> str:
    tag = _TAG.match(part)
    return part[tag.end() :] if tag else ""


def _text(markup: str) -> str:
    if "<" in markup:
        markup = _MARKUP.sub("", _BREAK.sub(" ", markup))
    return one_line(unescape(markup))


def _href(part: str) -> str:
    tag = _TAG.match(part)
    found = tag and _TARGET.search(part, 0, tag.end())
    href = found[found.lastindex or 0] if found else ""
    if "&" in href:  # html.unescape would also read the "&copy" of "?a=1&copy=2".
        href = _ENTITY.sub(lambda entity: unescape(entity[0]), href)
    return href.partition("#")[0].strip()


@lru_cache(1 << 15)
def _link(base: str, href: str, markup: str) -> str:
    """A link as JSON text, or "" if it leads to no other page. Menus bring the same ones again on every page."""
    if not (target := _resolve(base, href.strip())):
        return ""
    anchor = _text(markup) or _text(" ".join(_ALT.findall(markup)))
    return f"[{encode_basestring(target)}, {encode_basestring(anchor[:_ANCHOR_LENGTH])}]"


@lru_cache(1 << 15)
def _resolve(base: str, href: str) -> str:
    """An absolute URL, or "" for one that leads nowhere. A local one is spelled as its file's own URL is."""
    if href.lstrip("./") and (plain := _PLAIN_PATH.fullmatch(href)) and base.count("/") > 2:
        return _resolve(base, plain[1] or ".") + plain[2]  # The folder is in the cache, and urljoin is slow.
    if _WEB_ADDRESS.fullmatch(href):
        return href
    try:
        target = "" if _NOT_A_PLACE.match(href) else urljoin(base, href)
    except ValueError:
        return ""
    if target.startswith("file:///"):
        return "file://" + quote(
            unquote(target[7:].partition("?")[0], errors="surrogateescape"), errors="surrogateescape"
        )
    return target
