"""A document's headings, and where they stand in its text. Parser processes import this, so it imports no Arrow.

A reader tells them with ``item.document(text, **heading_fields(headings))``. If it knows their order but not their
offsets, ``find_headings`` gives those.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

HEADING_SPANS = "heading_spans"
MENUS = "_menus"  # the spans of a web page's text that it marks as navigation


class Heading(NamedTuple):
    """``text[start:end]`` shows the heading. That is empty if it is not printed, as some bookmarks are not.

    Level 1 is the outermost. ``anchor`` is the fragment of a URL that leads there, without its ``#``.
    """

    level: int
    title: str
    start: int
    end: int
    anchor: str = ""


HeadingRow = tuple[int, str, int, int, str]  # a ``Heading``, or the plain tuple that is quicker to make


def heading_fields(headings: Sequence[HeadingRow]) -> dict[str, Any]:
    """The fields ``headings``, which is searched, and ``heading_spans``, which passages are cut by."""
    if not headings:
        return {}
    return {"headings": [heading[1] for heading in headings], HEADING_SPANS: list(map(tuple, headings))}


def find_headings(text: str, titles: Iterable[tuple[int, str]]) -> list[Heading]:
    """Headings from their levels and titles, in order. Each is the next paragraph of the text that is just its title.

    Paragraphs are parted by a blank line. A title that is no paragraph is placed where the last one ended.
    """
    starts: dict[str, list[int]] = {}
    at = len(text)
    for paragraph in reversed(text.split("\n\n")):
        at -= len(paragraph)
        starts.setdefault(paragraph.strip(), []).append(at + len(paragraph) - len(paragraph.lstrip()))
        at -= 2
    headings, end = [], 0
    for level, written in titles:
        title = written.strip()
        places = starts.get(title, [])
        while places and places[-1] < end:
            places.pop()
        if title:
            start, end = (places[-1], places[-1] + len(title)) if places else (end, end)
            headings.append(Heading(level, " ".join(title.split()), start, end))
    return headings


def stored_headings(spans: Any, text: str) -> list[Heading]:
    """The headings in a value of ``heading_spans``. There are none if it is not of this text, which may be edited."""
    try:
        headings = [Heading(*row) for row in spans]
    except TypeError:
        return []
    at = 0
    for heading in headings:
        _, title, start, end, _ = heading
        if tuple(map(type, heading)) != (int, str, int, int, str) or not at <= start <= end <= len(text):
            return []
        if start < end and title not in text[start:end] and not _letters(title) <= _letters(text[start:end]):
            return []
        at = end
    return headings


def _letters(text: str) -> set[str]:
    return set(filter(str.isalpha, text.lower()))
