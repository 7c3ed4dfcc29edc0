"""A PDF page's text, with what PDFium gets wrong put right from where the glyphs stand.

That is far quicker than OCR for PostScript with bitmap fonts, whose spaces PDFium cannot tell.
"""

import re
import unicodedata
from collections import defaultdict
from ctypes import byref, c_double
from itertools import repeat
from statistics import median
from typing import Any

from pypdfium2 import raw

from textlode.reading.formats.small_print import mend_small_print, steps

_ACCENTS = dict(
    zip(
        "´ˆ˜¯˘˙¨˚˝ˇ¸˛`\x7f\x12\x13",
        "\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328\u0300\u0308\u0300\u0301",
        strict=True,
    )
)
_SUSPECT = re.compile(f"[{''.join(_ACCENTS)}\ufffe]")
_REACH = 40  # how many characters from its letter PDFium may put an accent
# Where TeX's fonts keep their ligatures: the first five in the OT1 encoding, the rest in T1.
_TEX_LIGATURES = dict(zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True))
_TEX_CODE = re.compile("[\x0b\x0c\r\x0e\x0f\x1b-\x1f](?=[a-z])|(?<=[A-Za-z])[\x0b\x1b]")
# dvips names a glyph by its code in base 36, from "A0". Ghostscript reads some of those names as characters: "CR" is c.
_DVIPS_NAMES = {"\r": "CR", "\x08": "BS", "Æ": "AE", "\x19": "EM", "\x0c": "FF", "\x1c": "FS", "\x1d": "GS", "\t": "HT"}
_DVIPS_CODES = {letter: chr(int(name, 36) - int("A0", 36)) for letter, name in _DVIPS_NAMES.items()}
_MISNAMED = re.compile(f"[{''.join(_DVIPS_CODES)}]")
_SAMPLE = 16  # glyphs
_SLACK = 0.1  # of a glyph's height: by how much its width may exceed its ink and bearings
_WORD_GAP = 0.45  # of the page's usual space


def page_text(page: Any, converted: bool, by_ghostscript: bool) -> str:
    """A page that was ``converted`` from PostScript, or has its bitmap fonts, is spaced afresh."""
    glyphs = page.get_textpage()
    text = glyphs.get_text_range()
    has_bitmaps = by_ghostscript and _has_bitmap_fonts(glyphs)
    respace, places = converted or has_bitmaps, list(steps(glyphs))
    if respace or places or _SUSPECT.search(text):
        if len(text) != glyphs.count_chars():
            codes = map(raw.FPDFText_GetUnicode, repeat(glyphs.raw), range(glyphs.count_chars()))
            text = "".join(chr(code) if 2 < code < 0x110000 else "\ufffe" for code in codes)
        if has_bitmaps:
            text = _MISNAMED.sub(lambda match: _renamed(glyphs, match), text)
        letters = list(text)
        for match in _SUSPECT.finditer(text):
            if match[0] != "\ufffe":
                _place_accent(glyphs, letters, match.start())
            elif not raw.FPDFText_IsHyphen(glyphs, match.start()):
                letters[match.start()] = _unmapped(glyphs, text, match.start())
        if respace:
            _respace(glyphs, text, letters)
        mend_small_print(glyphs, text, letters, places)
        text = "".join(letters).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return _TEX_CODE.sub(lambda code: _TEX_LIGATURES[code[0]], text)


def _has_bitmap_fonts(glyphs: Any) -> bool:
    """Whether most glyphs have no letter but their code."""
    sample = range(0, glyphs.count_chars(), glyphs.count_chars() // _SAMPLE + 1)
    return 2 * sum(raw.FPDFText_HasUnicodeMapError(glyphs, at) == 1 for at in sample) > len(sample)


def _renamed(glyphs: Any, match: re.Match[str]) -> str:
    at = match.start()
    is_mapped = not (raw.FPDFText_IsGenerated(glyphs, at) or raw.FPDFText_HasUnicodeMapError(glyphs, at))
    return _DVIPS_CODES[match[0]] if is_mapped else match[0]


def _place_accent(glyphs: Any, letters: list[str], at: int) -> None:
    """TeX prints an accent as a glyph of its own, over or under its letter."""
    left, bottom, right, top = glyphs.get_charbox(at)
    for near in sorted(range(max(0, at - _REACH), min(len(letters), at + 4)), key=lambda near: abs(near - at)):
        joined = unicodedata.normalize("NFC", letters[near].replace("ı", "i") + _ACCENTS[letters[at]])
        if len(joined) == 1 and letters[near].isalpha():
            x0, y0, x1, y1 = glyphs.get_charbox(near)
            if x0 - 0.3 < (left + right) / 2 < x1 + 0.3 and max(bottom - y1, y0 - top) < y1 - y0:
                letters[near], letters[at] = joined, ""
                if near > at and letters[at + 1] == " ":
                    letters[at + 1] = ""
                return


def _unmapped(glyphs: Any, text: str, at: int) -> str:
    """A glyph that the font gives no letters for. Before a small letter it is a ligature, whose width tells which."""
    if not text[at + 1 : at + 2].islower():
        return " "
    left, bottom, right, top = glyphs.get_charbox(at)
    if right - left > top - bottom:
        return "ffi"
    if text[at + 1] not in "aeiouy" or text.startswith(("el", "ed", "es", "er "), at + 1):
        return "fi"
    return "ff" if text[at - 1 : at].isalpha() and text[at - 1] not in "n" else "fl"


def _respace(glyphs: Any, text: str, letters: list[str]) -> None:
    gaps = _gaps(glyphs, text, letters)
    spaces = [gap for last, at, gap in gaps if text[last + 1] == " "]
    usual = median(spaces) if spaces else 0
    if usual > 0:  # It is not on a page that is turned on its side.
        for last, at, gap in gaps:
            if gap > -usual:
                letters[last + 1 : at] = [" " * (gap > _WORD_GAP * usual)] * (at > last + 1) + [""] * (at - last - 2)
                letters[last] += " " * (gap > _WORD_GAP * usual and at == last + 1)


def _gaps(glyphs: Any, text: str, letters: list[str]) -> list[tuple[int, int, float]]:
    """Each two neighbours on a line, and how much further apart they stand than the first one's width.

    A bitmap glyph has only the box of its ink. Its width is the usual step to the next glyph, within words.
    """
    box, x, y = raw.FS_RECTF(), c_double(), c_double()
    handle, measure, locate = glyphs.raw, raw.FPDFText_GetLooseCharBox, raw.FPDFText_GetCharOrigin
    box_place, x_place, y_place = byref(box), byref(x), byref(y)
    pairs, moves = [], defaultdict(list)
    last, origin, shape = -1, 0.0, ("", 0.0, 0.0)
    for at, letter in enumerate(text):
        if letter == "\n" or letters[at] == "\ufffe":
            last = -1
        elif letter != " " and letters[at] and not text.startswith("\r\n", at):
            measure(handle, at, box_place)
            locate(handle, at, x_place, y_place)
            if last >= 0:
                pairs.append((last, at, x.value - origin, shape))
                moves[shape].append(x.value - origin)
            last, origin = at, x.value
            shape = letter, round(box.right - origin + max(box.left - origin, 0), 1), round(box.top - box.bottom, 1)
    widths = {
        (letter, width, height): median([move for move in own if 0 < move < width + _SLACK * height] or [width])
        for (letter, width, height), own in moves.items()
    }
    return [(last, at, move - widths[shape]) for last, at, move, shape in pairs]
