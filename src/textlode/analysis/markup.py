"""HTML inside a record's field, such as ``<br />`` in a review. It is stored as written, and analysed without that.

A text must show that it is HTML. In "use a <table> here" or "a<b and c>d" every word stays.

Only records are treated so, by a hidden mark, because what looks like markup in a file's text is there to be seen.
"""

import re
from functools import cache
from html import unescape
from html.entities import html5

import numpy as np

from textlode.analysis.scanning import byte_finder
from textlode.documents.raised import CONTEXT, set_apart
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, pointer, trailing_zeros
from textlode.kernels.strings import Strings

_INLINE = "a abbr b big cite code em font i kbd mark nobr s samp small span strike strong sub sup tt u var wbr"
_OTHERS = (
    "address article aside audio blockquote body br button caption center col colgroup dd del details div dl dt embed "
    "figcaption figure footer form h[1-6] head header hr html iframe img input ins label li link main meta nav object "
    "ol option p param picture pre q script section select source style summary table tbody td textarea tfoot th "
    "thead title tr ul video [a-z]:[a-z]+"
)
_NAME = f"(?:{_INLINE} {_OTHERS})".replace(" ", "|")
_ATTRIBUTES = r"""\s[^<>=]{1,80}+=(?>"[^<>"]*+"|"[^<"]{0,500}+"|[^<>])*+"""
_ENTITY = r"&(?:amp;)*(?P<entity>#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z][A-Za-z\d]{1,31};)"
_CODE = r"`(?P<code>``(?s:.*?)```|[^`\n]++`)"  # In Markdown's code, markup is shown.
_SHOWS_HTML = rf"(?i)<(?:/{_NAME}>|(?:br|hr)\s*+/?>|(?-i:p|li)>|{_NAME}{_ATTRIBUTES}>)"
_ENTITIES = f"{_CODE}|{_ENTITY}"
# No alternative looks past the next tag of its own kind, so time is linear. Each starts with a plain character, outside
# any group, which lets the search skip all others.
_MARKUP = (
    r"<(?i:(?P<unseen>script|style)\b(?>[^<]++|<(?!/?(?P=unseen)))*+</(?P=unseen)>"
    r"|!--(?>[^<-]++|<(?!!--)|-(?!->))*+-->|!doctype[^<>]*+>"
    r"|(?P<shift>su[bp])>(?P<small>[^<>&]{1,20})</(?P=shift)>"
    rf"|/?(?P<name>{_NAME})(?P<attributes>{_ATTRIBUTES})?\s*+/?>)|{_CODE}|{_ENTITY}"
)
_ALT = r"""(?i)\salt=(?:"([^"]*+)"|'([^']*+)')"""
_compiled = cache(re.compile)  # on first use, since most runs meet no markup
_IN_A_WORD = frozenset(_INLINE.split()) - {"a", "sup"}
_LT, _GT, _AMP, _SEMICOLON, _SPACE, _SLASH, _HASH, _COLON, _EQUALS, _R = b"<>&; /#:=r"
_TAGGED_CELL = 0xF5  # No UTF-8 starts with this byte or one above it, as an index's lists and numbers do.
_signs = byte_finder(b"<<", b"&&")


@helper
def _opens_markup(text: Pointer, start: int, size: int) -> bool:
    """Whether ``<`` or ``&`` may open a tag that shows HTML, or an entity. <ann@example.org> and AT&T do not."""
    at = start + 1
    if at < size and text[at] == (_SLASH if text[start] == _LT else _HASH):
        at += 1
    first = at
    while at < size and (97 <= text[at] | 32 <= 122 or 48 <= text[at] <= _COLON):
        at += 1
    if at == size or text[start] == _AMP:
        return first < at < size and text[at] == _SEMICOLON
    if at == first or text[first] <= _COLON:
        return False
    if first > start + 1:
        return text[at] == _GT
    if at - first == 2 and text[first + 1] | 32 == _R:  # <br> and <hr>
        return True
    if text[at] == _GT:
        return at - first <= 2 and text[first] >= 97
    if _SPACE < text[at] < 0x80:
        return False
    while at < size - 1 and text[at] not in (_LT, _GT, _EQUALS):
        at += 1
    return text[at] == _EQUALS


@kernel
def _find_suspects(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The texts that have the start of a tag or an entity. All their bytes are searched as one run."""
    suspects, content = np.empty(len(offsets), np.int64), pointer(data, np.uint8)
    count = number = 0
    start, last = offsets[0], offsets[-1]
    while start < last:
        places = _signs(address(data) + start) if start + 64 <= last else (1 << last - start) - 1
        first, start = start, start + 64
        while places:
            at = first + trailing_zeros(places)
            places &= places - 1
            while offsets[number + 1] <= at:
                number += 1
            text, size = pointer(address(data) + offsets[number], np.uint8), offsets[number + 1] - offsets[number]
            is_sign = content[at] == _LT or content[at] == _AMP
            if is_sign and text[0] < _TAGGED_CELL and _opens_markup(text, at - offsets[number], size):
                suspects[count] = number
                count, start, places = count + 1, offsets[number + 1], 0
    return suspects[:count]


def may_have_markup(texts: Strings) -> np.ndarray:
    """The numbers of some texts, among which are all that have markup."""
    return _find_suspects(texts.data, texts.offsets)


def without_markup(texts: Strings, among: np.ndarray | None = None) -> Strings:
    """The texts as a browser shows them. ``among`` says for each whether it may be changed."""
    if among is None:
        numbers = may_have_markup(texts)
    else:
        numbers = np.flatnonzero(among)
        numbers = numbers[may_have_markup(texts.take(numbers))]
    if not len(numbers):
        return texts
    written = texts.take(numbers)
    shown = Strings.of(list(map(shown_text, written.tolist())))
    return texts if shown.equals(written).all() else texts.replacing(numbers, shown)


def shown_text(text: str) -> str:
    syntax = _syntax(text)
    if syntax.pattern == _ENTITIES and not any(map(_is_entity, _compiled(_ENTITY).findall(text))):
        return text  # which this tells far sooner than the whole pattern
    return syntax.sub(_shown, text)


def written_spans(text: str, spans: np.ndarray) -> np.ndarray:
    """Where some (start, stop) spans of ``shown_text(text)`` stand in the text itself."""
    if not len(spans):
        return spans
    changes = [(0, 0, 0)]  # where each was written, and the length of what it shows
    changes += [(*own.span(), len(shown)) for own in _syntax(text).finditer(text) if (shown := _shown(own)) != own[0]]
    if len(changes) == 1:
        return spans
    starts, stops, lengths = np.array(changes).T
    shifts = np.cumsum(stops - starts - lengths)  # from each change's end on
    ends = stops - shifts  # in the shown text
    written = np.empty_like(spans)
    for side, edges in enumerate((starts, stops)):
        last = np.searchsorted(ends - lengths, spans[:, side] - side, "right") - 1
        written[:, side] = np.where(spans[:, side] - side < ends[last], edges[last], spans[:, side] + shifts[last])
    return written


def _syntax(text: str) -> re.Pattern[str]:
    return _compiled(_MARKUP if _compiled(_SHOWS_HTML).search(text) else _ENTITIES)


def _is_entity(name: str) -> bool:
    return name[0] == "#" or name in html5


def _shown(match: re.Match[str]) -> str:
    if match["code"]:
        return match[0]
    if entity := match["entity"]:
        return unescape(f"&{entity}") if _is_entity(entity) else match[0]
    if name := match["name"]:
        if alt := match["attributes"] and _compiled(_ALT).search(match["attributes"]):
            return f" {unescape(alt[1] or alt[2] or '')} "
        return "" if name.lower() in _IN_A_WORD else " "
    if shift := match["shift"]:
        text, (start, end) = match.string, match.span()
        before = _compiled(_MARKUP).sub(lambda inner: inner["small"] or " ", text[max(0, start - CONTEXT) : start])
        return set_apart(before, match["small"], text[end : end + CONTEXT], shift.lower() == "sup")
    return " "
