"""The menus and footers that repeat across a site's pages. They move from ``text`` to ``margins``.

Pages are the dicts of ``page_fields``.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain, repeat
from typing import Any

from textlode.documents.outline import HEADING_SPANS, MENUS, HeadingRow, heading_fields

Page = dict[str, Any]
Span = tuple[int, int]

SAMPLE = 16  # pages, from which a site's repeated lines are learned
FEWEST_PAGES = 3
_SHARE = 0.6  # of the sample. Text that half of the pages have may be what tells two kinds of page apart.
_LONG_LINE, _MOST_PROSE = 200, 2000  # characters. Pages that share more than that are versions of one document.
_WORD = re.compile(r"\S")
_OWN, _REPEATED, _BLANK = b"-r "
_RUN = re.compile(rb"r(?> *+r)*+")  # of repeated lines, in a byte for each line
_SHORT_RUN = 8  # words. Fewer, on one line in the middle of a page, are a label such as "Ingredients".


def repeated_lines(pages: Iterable[Page], need_links: bool) -> frozenset[str]:
    """The lines that most of these pages have. With ``need_links``, none unless most also link to the same place."""
    distinct = {page["text"]: page for page in pages}
    needed = max(FEWEST_PAGES, _SHARE * len(distinct))
    counts = Counter(chain.from_iterable(set(text.split("\n")) for text in distinct))
    lines = frozenset(line for line, times in counts.items() if times >= needed and line.strip())
    if not lines or sum(len(line) for line in lines if len(line) > _LONG_LINE) > _MOST_PROSE:
        return frozenset()
    if need_links:
        links = (json.loads(page.get("links", "[]")) for page in distinct.values())
        targets = Counter(chain.from_iterable({target for target, _ in own} for own in links))
        if max(targets.values(), default=0) < needed:
            return frozenset()
    return lines


def move_to_margins(page: Page, repeated: frozenset[str]) -> None:
    """Move a site's repeated lines, and what the page marks as navigation.

    A page stays whole if it has none of those lines, or nothing else.
    """
    text = page["text"]
    lines = text.split("\n") if repeated else []
    kinds = bytes(map(_line_kinds(repeated).get, lines, repeat(_OWN)))
    found = [run.span() for run in _RUN.finditer(kinds)]
    if not found:
        return
    lengths = [0, *accumulate(map(len, lines))]
    headings = page.get(HEADING_SPANS, [])
    runs = _merged(text, [(lengths[first] + first, lengths[stop] + stop - 1) for first, stop in found])
    runs = [_without_last_headings(text, run, headings) for run in runs]
    menus = page.get(MENUS, [])
    runs = [run for run in _merged(text, sorted([*runs, *menus])) if _is_furniture(text, run, menus)]
    bounds = [0, *chain.from_iterable(runs), len(text)]
    kept = [span for span in (_stripped(text, *span) for span in zip(bounds[::2], bounds[1::2], strict=True)) if span]
    if runs and kept:
        page["text"] = "\n\n".join(text[start:end] for start, end in kept)
        page["margins"] = "\n\n".join(text[start:end].strip() for start, end in runs)
        page.pop("headings", None)
        page.pop(HEADING_SPANS, None)
        page |= heading_fields(_shifted(headings, kept))


def clean_sites(pages: Iterable[tuple[Hashable, Page]], samples: dict[Hashable, list[Page]]) -> None:
    """``move_to_margins`` for pages that come with their sites' names. ``samples`` keeps each site's first pages."""
    sites: dict[Hashable, list[Page]] = {}
    for site, page in pages:
        sites.setdefault(site, []).append(page)
    for site, own in sites.items():
        sample = samples.setdefault(site, [])
        sample += map(dict, own[: SAMPLE - len(sample)])
        repeated = repeated_lines(sample, need_links=False) if len(sample) >= FEWEST_PAGES else frozenset()
        for page in own:
            move_to_margins(page, repeated)


def host_of(url: str) -> str:
    """Empty for a URL that is not on the web."""
    return url.split("/", 3)[2].lower() if url.startswith(("http://", "https://")) else ""


@lru_cache(16)
def _line_kinds(repeated: frozenset[str]) -> dict[str, int]:
    return dict.fromkeys(repeated, _REPEATED) | {"": _BLANK}


def _merged(text: str, spans: Sequence[Span]) -> list[Span]:
    """Ascending spans, with those that only white space parts as one."""
    runs: list[Span] = []
    for start, end in spans:
        if runs and not _WORD.search(text, runs[-1][1], start):
            runs[-1] = runs[-1][0], max(end, runs[-1][1])
        elif start < end:
            runs.append((start, end))
    return runs


def _without_last_headings(text: str, run: Span, headings: Sequence[HeadingRow]) -> Span:
    """A repeated heading, such as "Description", stays above the page's own text."""
    start, end = run
    place = bisect_left(headings, end, key=lambda heading: heading[2])
    last_start, last_end = headings[place - 1][2:4] if place else (-1, -1)
    following = headings[place][2] if place < len(headings) else len(text)
    return (
        (start, last_start) if start <= last_start and end <= last_end and _WORD.search(text, end, following) else run
    )


def _is_furniture(text: str, run: Span, menus: Sequence[Span]) -> bool:
    start, end = run
    shown = text[start:end].strip()
    is_long = "\n" in shown or len(shown.split()) >= _SHORT_RUN
    place = bisect_left(menus, start, key=lambda menu: menu[0])
    has_menu = place < len(menus) and menus[place][0] < end
    return bool(shown) and (is_long or has_menu or start == 0 or end == len(text))


def _stripped(text: str, start: int, end: int) -> Span | None:
    own = text[start:end].lstrip()
    return (end - len(own), end - len(own) + len(own.rstrip())) if own else None


def _shifted(headings: Sequence[HeadingRow], kept: Sequence[Span]) -> list[HeadingRow]:
    """The headings within some spans, at their places once those are joined by blank lines."""
    starts = [start for start, _ in kept]
    new_starts = [0, *accumulate(end - start + 2 for start, end in kept)]
    shifted = []
    for level, title, start, end, anchor in headings:
        place = bisect_right(starts, start) - 1
        if place >= 0 and start < kept[place][1]:
            shift = new_starts[place] - starts[place]
            shifted.append((level, title, start + shift, min(end, kept[place][1]) + shift, anchor))
    return shifted
