"""A PDF's bookmarks as the headings of its text."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any

from textlode.core.values import PAGE_BREAK
from textlode.documents.outline import Heading

Bookmark = tuple[int, int, str]  # its page from 0, its level and its title
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_NUMBERING = re.compile(r"(?:[^\W\d]{2,10} )?(?:\d{1,3}|[A-Z]|[IVX]{1,5})(?:\.\d{1,3})*[.:)]?(?:\s|$)")
_MOST_LINES = 3  # of one heading


def bookmarks(pdf: Any) -> Iterator[Bookmark]:
    """One that leads nowhere counts as on the page of the one before."""
    page = 0
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        number = target and target.get_index()
        page = number if number is not None and number < len(pdf) else page
        with suppress(UnicodeDecodeError):
            if title := " ".join(bookmark.get_title().replace("\0", " ").split()):
                yield page, bookmark.level + 1, title


def as_headings(text: str, marks: list[Bookmark]) -> list[Heading]:
    """Each is the lines of its page that spell its title. Failing that, it is where the page or the last one starts."""
    pages = text.split(PAGE_BREAK) if marks else []
    page_starts = [0, *accumulate(len(page) + 1 for page in pages)]
    headings, end = [], 0
    for number, own in groupby(sorted(marks, key=itemgetter(0)), itemgetter(0)):
        lines = pages[number].split("\n")
        starts = list(accumulate((len(line) + 1 for line in lines), initial=page_starts[number]))
        places: dict[str, list[tuple[int, int]]] = {}
        keys = list(map(_key, lines))
        for first, key in enumerate(keys):
            for stop in range(first + 1, min(first + _MOST_LINES, len(keys)) + 1) if key else ():
                places.setdefault("".join(keys[first:stop]), []).append((first, stop))
        for _, level, title in own:
            start = end = max(end, starts[0])
            found = places.get(_key(title), [])
            place = bisect_left(found, start, key=lambda span: starts[span[0]])
            if place < len(found):
                first, stop = found[place]
                first -= first > 0 and starts[first - 1] >= start and bool(_NUMBERING.fullmatch(lines[first - 1]))
                start, end = starts[first], starts[stop] - 1
            headings.append(Heading(level, title, start, end))
    return headings


def _key(line: str) -> str:
    """The letters of a heading, without "Chapter 2" or "2.1" before them unless that is all."""
    rest = line
    for _ in range(2):  # as in "3.1 Stage 1: the loader"
        numbering = _NUMBERING.match(rest)
        rest = (numbering and rest[numbering.end() :]) or rest
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", rest)).lower()
