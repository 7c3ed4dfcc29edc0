"""The control characters with which the scanner marks a page's text, and the text without them."""

import re
from typing import NamedTuple

from textlode.documents.raised import CONTEXT, set_apart

# Each of the first three opens some small print, which the fourth closes. A reading is that of a ruby.
RAISED, LOWERED, READING, SMALL_END, HEADING_START, HEADING_END, MENU_START, MENU_END = 1, 2, 3, 4, 5, 6, 7, 8
_SMALL = re.compile("([\x01-\x04])")
_PLACE = re.compile("([\x05-\x08])")
_LONGEST_READING = 100

Span = tuple[int, int]


class PlainText(NamedTuple):
    text: str
    headings: list[Span]
    menus: list[Span]
    readings: list[str]


def unmarked(marked: str) -> PlainText:
    """A page's text, where its headings and menus stand in it, and the readings that were taken out of it."""
    readings: list[str] = []
    pieces = _PLACE.split(with_small_print(marked, readings))
    whole = "".join(pieces[::2])
    text = whole.strip()
    at = len(whole.lstrip()) - len(whole)
    places: dict[str, list[int]] = {chr(mark): [] for mark in (HEADING_START, HEADING_END, MENU_START, MENU_END)}
    for piece, mark in zip(pieces[:-1:2], pieces[1::2], strict=True):
        at += len(piece)
        places[mark].append(min(max(at, 0), len(text)))
    starts, ends, menu_starts, menu_ends = places.values()
    # A menu that is never closed has no span.
    menus = list(zip(menu_starts, menu_ends, strict=False))
    return PlainText(text, list(zip(starts, ends, strict=True)), menus, readings)


def with_small_print(marked: str, readings: list[str]) -> str:
    """The text without soft hyphens, and with raised and lowered text set apart. Readings go to the list."""
    marked = marked.replace("\xad", "")
    if not any(chr(mark) in marked for mark in (RAISED, LOWERED, READING, SMALL_END)):  # far quicker than a search
        return marked
    first, *rest = _SMALL.split(marked)
    pieces, before = [first], first[-CONTEXT:]
    for mark, piece, after in zip(map(ord, rest[::2]), rest[1::2], [*rest[3::2], ""], strict=True):
        if mark == READING and len(piece) <= _LONGEST_READING and not _PLACE.search(piece):
            readings.append(piece)
            continue
        shown = piece if mark == SMALL_END else set_apart(before, piece, after, mark != LOWERED)
        pieces.append(shown)
        before = (before + shown[-CONTEXT:])[-CONTEXT:]
    return "".join(pieces)
