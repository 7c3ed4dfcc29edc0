"""The control characters with which the scanner marks a page's text, and the text without them."""

import re
from itertools import chain, pairwise
from typing import NamedTuple

from textlode.documents.raised import CONTEXT, set_apart

# Each of the first three opens some small print, which the fourth closes. A reading is that of a ruby.
RAISED, LOWERED, READING, SMALL_END, HEADING_START, HEADING_END, MENU_START, MENU_END = 1, 2, 3, 4, 5, 6, 7, 8
_PLACE_MARKS = (HEADING_START, HEADING_END, MENU_START, MENU_END)
_PLACE = re.compile("[\x05-\x08]")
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
    whole = with_small_print(marked, readings)
    found = [_places(whole, chr(mark)) for mark in _PLACE_MARKS]
    cuts = sorted(chain.from_iterable(found))
    whole = "".join([whole[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(whole)])])
    text = whole.strip()
    lead = whole.find(text[:1])
    places = {place: place - rank - lead for rank, place in enumerate(cuts)}
    places |= {old: min(max(new, 0), len(text)) for old, new in places.items() if not 0 <= new <= len(text)}
    starts, ends, menu_starts, menu_ends = (map(places.__getitem__, own) for own in found)
    # A menu that is never closed has no span.
    menus = list(zip(menu_starts, menu_ends, strict=False))
    return PlainText(text, list(zip(starts, ends, strict=True)), menus, readings)


def _places(text: str, mark: str) -> list[int]:
    places, at = [], -1
    while (at := text.find(mark, at + 1)) >= 0:
        places.append(at)
    return places


def with_small_print(marked: str, readings: list[str]) -> str:
    """The text without soft hyphens, and with raised and lowered text set apart. Readings go to the list."""
    marked = marked.replace("\xad", "")
    cuts = sorted(chain.from_iterable(_places(marked, chr(mark)) for mark in (RAISED, LOWERED, READING, SMALL_END)))
    if not cuts:
        return marked
    first, rest = marked[: cuts[0]], [marked[start + 1 : stop] for start, stop in pairwise([*cuts, len(marked)])]
    pieces, before = [first], first[-CONTEXT:]
    for mark, piece, after in zip((ord(marked[cut]) for cut in cuts), rest, [*rest[1:], ""], strict=True):
        if mark == READING and len(piece) <= _LONGEST_READING and not _PLACE.search(piece):
            readings.append(piece)
            continue
        shown = piece if mark == SMALL_END else set_apart(before, piece, after, mark != LOWERED)
        pieces.append(shown)
        before = (before + shown[-CONTEXT:])[-CONTEXT:]
    return "".join(pieces)
