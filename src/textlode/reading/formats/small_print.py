"""Raised and lowered text on a PDF page. PDFium fuses it with its neighbours, or puts it on a line of its own.

It is looked for only where the boxes of two runs make a step: a call for each glyph would cost more than the page.
"""

from collections.abc import Iterator
from ctypes import byref, c_double
from typing import Any, NamedTuple

from pypdfium2 import raw

from textlode.documents.raised import CONTEXT, set_apart

_LONGEST = 30  # characters
_TOUCHING = 0.2  # of the larger glyph's height: the widest gap within a word


class Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    height: float


class _Glyphs(dict[int, Glyph]):
    """A page's glyphs by their numbers, each measured when it is first needed."""

    def __init__(self, text_page: Any) -> None:
        self._handle = text_page.raw
        self._box, self._matrix, self._x, self._y = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double()

    def __missing__(self, at: int) -> Glyph:
        handle, box = self._handle, self._box
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        raw.FPDFText_GetCharOrigin(handle, at, self._x, self._y)
        raw.FPDFText_GetMatrix(handle, at, self._matrix)
        size, tallest = abs(raw.FPDFText_GetFontSize(handle, at) * self._matrix.d), box.top - box.bottom
        height = size if tallest / 3 < size < 3 * tallest else tallest  # A bitmap font's size may be in any unit.
        glyph = self[at] = Glyph(box.left, box.right, self._y.value, height)
        return glyph

    def neighbour(self, at: int, direction: int) -> int:
        """The nearest character that is printed. It may be one past an end of the page."""
        at += direction
        while raw.FPDFText_IsGenerated(self._handle, at) == 1:
            at += direction
        return at


def steps(glyphs: Any) -> Iterator[int]:
    """The characters at which a line may step up or down. Only the boxes of whole runs are looked at, for speed."""
    handle, box = glyphs.raw, (c_double(), c_double(), c_double(), c_double())
    x0, y1, x1, y0 = box
    measure, (a, b, c, d) = raw.FPDFText_GetRect, map(byref, box)
    edge = low = high = 0.0
    for number in range(raw.FPDFText_CountRects(handle, 0, -1)):
        measure(handle, number, a, b, c, d)
        bottom, top = y0.value, y1.value
        if bottom < high and low < top:
            height = max(top - bottom, high - low)
            rise, lift = (bottom - low) / height, (top - high) / height
            is_step = abs(rise) > 0.3 or (abs(lift) > 0.25 and lift * rise > -0.04 and rise * rise > 1e-3)
            if is_step and min(top - bottom, high - low) > 0.2 * height and abs(x0.value - edge) < 0.35 * height:
                at = raw.FPDFText_GetCharIndexAtPos(handle, x0.value + 0.01, (top + bottom) / 2, 0.1, height)
                if at > 0:
                    yield at
        edge, low, high = x1.value, bottom, top


def mend_small_print(text_page: Any, text: str, letters: list[str], places: list[int]) -> None:
    """Change ``letters``, one for each character of the page's ``text``, at those ``places`` that are steps."""
    glyphs, done = _Glyphs(text_page), 0
    for at in places:
        before = glyphs.neighbour(at, -1)
        if at <= done or before < 0 or text[at].isspace() or text[before].isspace():
            continue
        one, other = glyphs[before], glyphs[at]
        if _is_initial(text, before, one, other):
            letters[before:at] = [letters[before].rstrip()] + [""] * (at - before - 1)
            continue
        small, large = sorted((one, other), key=lambda glyph: glyph.height)
        shift = (small.baseline - large.baseline) / max(large.height, 1e-9)
        is_small = small.height < 0.92 * large.height
        if not (0.05 if is_small else 0.2) < abs(shift) < 0.7 or not _touch(one, other):
            continue
        if not is_small:  # Only what is raised can then be told from its line.
            small, shift = max(one, other, key=lambda glyph: glyph.baseline), 1
        first = _end_of_run(glyphs, text, before, -1) if small is one else at
        last = before if small is one else _end_of_run(glyphs, text, at, 1)
        if last - first < _LONGEST:
            _set_run(glyphs, letters, first, last, shift > 0)
            done = glyphs.neighbour(last, 1)


def _is_initial(text: str, at: int, letter: Glyph, following: Glyph) -> bool:
    """Whether a large capital that opens a paragraph is a part of the word after it."""
    is_dropped = letter.height > 1.5 * following.height and letter.baseline < following.baseline - following.height / 2
    reach = following.height * (_TOUCHING if text[at] in "AI" else 1)  # Those two are words as well.
    return is_dropped and text[at].isupper() and not text[at - 1 : at].strip() and following.left - letter.right < reach


def _set_run(glyphs: _Glyphs, letters: list[str], first: int, last: int, is_raised: bool) -> None:
    for one, other in ((glyphs.neighbour(first, -1), first), (last, glyphs.neighbour(last, 1))):
        if 0 <= one < other - 1 < len(letters) - 1:  # PDFium has put in a space or a line's end.
            left, right = glyphs[one], glyphs[other]
            if abs(left.baseline - right.baseline) < 0.7 * max(left.height, right.height):
                letters[one + 1 : other] = ["" if _touch(left, right) else " "] + [""] * (other - one - 2)
    before, after = "".join(letters[max(0, first - CONTEXT) : first]), "".join(letters[last + 1 : last + 1 + CONTEXT])
    shown = set_apart(before, "".join(letters[first : last + 1]), after, is_raised)
    letters[first : last + 1] = [shown] + [""] * (last - first)


def _end_of_run(glyphs: _Glyphs, text: str, at: int, direction: int) -> int:
    """The last character in this direction that is in the same word and on the same baseline."""
    start, own = at, glyphs[at]
    while abs(at - start) < _LONGEST and 0 <= at + direction < len(text) and not text[at + direction].isspace():
        if abs(glyphs[at + direction].baseline - own.baseline) > 0.03 * own.height:
            break
        at += direction
    return at


def _touch(one: Glyph, other: Glyph) -> bool:
    return abs(other.left - one.right) < _TOUCHING * max(one.height, other.height)
