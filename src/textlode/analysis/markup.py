"""HTML inside a record's field, such as ``<br />`` in a review. It is stored as written, and analysed without that.

A text must show that it is HTML. In "use a <table> here" or "a<b and c>d" every word stays.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import unescape
from html.entities import html5

import numpy as np

from textlode.documents.raised import CONTEXT, set_apart
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.strings import Strings

_INLINE = "a abbr b big cite code em font i kbd mark nobr s samp small span strike strong sub sup tt u var wbr"
_OTHERS = (
    "address article aside audio blockquote body br button caption center col colgroup dd del details div dl dt embed "
    "figcaption figure footer form h[1-6] head header hr html iframe img input ins label li link main meta nav object "
    "ol option p param picture pre q script section select source style summary table tbody td textarea tfoot th "
    "thead title tr ul video [a-z]:[a-z]+"
)
_NAME = f"(?:{_INLINE} {_OTHERS})".replace(" ", "|")
_ATTRIBUTES = r"""\s[^<>=]{1,80}+=(?:"[^<>"]*+"|"[^<"]{0,500}+"|[^<>])*+"""
_ENTITY = r"&(?:amp;)*(?P<entity>#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z][A-Za-z\d]{1,31};)"
_CODE = r"(?P<code>```(?s:.*?)```|`[^`\n]++`)"  # In Markdown's code, markup is shown.
_SHOWS_HTML = rf"(?i)<(?:/{_NAME}>|(?:br|hr)\s*+/?>|(?-i:p|li)>|{_NAME}{_ATTRIBUTES}>)"
_ENTITIES = f"{_CODE}|{_ENTITY}"
# No alternative looks past the next tag of its own kind, so time is linear.
_MARKUP = (
    r"<(?i:(?P<unseen>script|style)\b(?:[^<]++|<(?!/?(?P=unseen)))*+</(?P=unseen)>"
    r"|!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|!doctype[^<>]*+>"
    r"|(?P<shift>su[bp])>(?P<small>[^<>&]{1,20})</(?P=shift)>"
    rf"|/?(?P<name>{_NAME})(?P<attributes>{_ATTRIBUTES})?\s*+/?>)|{_CODE}|{_ENTITY}"
)
_ALT = r"""(?i)\salt=(?:"([^"]*+)"|'([^']*+)')"""
_compiled = cache(re.compile)  # on first use, since most runs meet no markup
_IN_A_WORD = frozenset(_INLINE.split()) - {"a", "sup"}
_LT, _GT, _AMP, _SEMICOLON, _SPACE = b"<>&; "
_TAGGED_CELL = 0xF5  # No UTF-8 starts with this byte or one above it, as an index's lists and numbers do.


@kernel
def _find_suspects(data: int, offsets: np.ndarray, suspect: np.ndarray) -> None:
    """Whether each text has ``<`` and later ``>``, or ``&`` and ``;`` in one word. The first loop is vectorised."""
    for number in range(len(suspect)):
        text, size = pointer(data + offsets[number], np.uint8), offsets[number + 1] - offsets[number]
        signs = np.uint8(0)
        for at in range(size):
            signs = np.uint8(signs | (text[at] == _LT) | (text[at] == _AMP))
        if signs and text[0] < _TAGGED_CELL:
            in_tag = in_entity = False
            for at in range(size):
                suspect[number] |= (in_tag and text[at] == _GT) or (in_entity and text[at] == _SEMICOLON)
                in_tag |= text[at] == _LT
                in_entity = text[at] == _AMP or (in_entity and text[at] != _SPACE)


def may_have_markup(texts: Strings) -> np.ndarray:
    """The numbers of some texts, among which are all that have markup."""
    suspect = np.zeros(len(texts), np.bool_)
    _find_suspects(texts.data.ctypes.data, texts.offsets, suspect)
    return np.flatnonzero(suspect)


def without_markup(texts: Strings, among: np.ndarray | None = None) -> Strings:
    """The texts as a browser shows them. ``among`` says for each whether it may be changed."""
    numbers = may_have_markup(texts)
    numbers = numbers if among is None else numbers[among[numbers]]
    if not len(numbers):
        return texts
    shown = Strings.of(list(map(shown_text, texts.take(numbers).tolist())))
    choice = np.arange(len(texts))
    choice[numbers] = len(texts) + np.arange(len(numbers))
    return Strings.concatenate([texts, shown]).take(choice)


def shown_text(text: str) -> str:
    return _syntax(text).sub(_shown, text)


def written_spans(text: str, spans: np.ndarray) -> np.ndarray:
    """Where some (start, stop) spans of ``shown_text(text)`` stand in the text itself."""
    if not len(spans):
        return spans
    origins = np.concatenate(list(_origins(text)))
    return np.column_stack([origins[spans[:, 0], 0], origins[spans[:, 1] - 1, 1]]).astype(spans.dtype)


def _origins(text: str) -> Iterator[np.ndarray]:
    """For each character that is shown, the start and stop of what it was written as."""
    at = 0
    for match in _syntax(text).finditer(text):
        if (shown := _shown(match)) == match[0]:
            continue
        yield np.arange(at, match.start())[:, None] + [0, 1]
        yield np.tile(match.span(), (len(shown), 1))
        at = match.end()
    yield np.arange(at, len(text))[:, None] + [0, 1]


def _syntax(text: str) -> re.Pattern[str]:
    return _compiled(_MARKUP if _compiled(_SHOWS_HTML).search(text) else _ENTITIES)


def _shown(match: re.Match[str]) -> str:
    if match["code"]:
        return match[0]
    if entity := match["entity"]:
        return unescape(f"&{entity}") if entity[0] == "#" or entity in html5 else match[0]
    if name := match["name"]:
        if alt := match["attributes"] and _compiled(_ALT).search(match["attributes"]):
            return f" {unescape(alt[1] or alt[2] or '')} "
        return "" if name.lower() in _IN_A_WORD else " "
    if shift := match["shift"]:
        text, (start, end) = match.string, match.span()
        before = _compiled(_MARKUP).sub(lambda inner: inner["small"] or " ", text[max(0, start - CONTEXT) : start])
        return set_apart(before, match["small"], text[end : end + CONTEXT], shift.lower() == "sup")
    return " "
