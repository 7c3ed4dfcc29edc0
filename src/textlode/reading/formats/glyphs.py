"""A PDF page's text, with what PDFium gets wrong put right from where the glyphs stand."""

import re
import unicodedata
from ctypes import byref
from statistics import median
from typing import Any

from pypdfium2 import raw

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
_WORD_GAP = 0.45  # of the page's usual space


def page_text(page: Any, respace: bool) -> str:
    """``respace`` finds the spaces between words afresh, for pages that position each fragment of a word by itself."""
    glyphs = page.get_textpage()
    text = glyphs.get_text_range()
    suspects = [match.start() for match in _SUSPECT.finditer(text)]
    if (suspects or respace) and len(text) != glyphs.count_chars():
        codes = (raw.FPDFText_GetUnicode(glyphs, at) for at in range(glyphs.count_chars()))
        text = "".join(chr(code) if 2 < code < 0x110000 else "\ufffe" for code in codes)
        suspects = [match.start() for match in _SUSPECT.finditer(text)]
    if suspects or respace:
        letters = list(text)
        for at in suspects:
            if text[at] != "\ufffe":
                _place_accent(glyphs, letters, at)
            elif not raw.FPDFText_IsHyphen(glyphs, at):
                letters[at] = _unmapped(glyphs, text, at)
        if respace:
            _respace(glyphs, text, letters)
        text = "".join(letters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _TEX_CODE.sub(lambda code: _TEX_LIGATURES[code[0]], text)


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
    box, gaps = raw.FS_RECTF(), []
    handle, place, measure = glyphs.raw, byref(box), raw.FPDFText_GetLooseCharBox
    last, edge = -1, 0.0
    for at, letter in enumerate(text):
        if letter == "\n" or letters[at] == "\ufffe":
            last = -1
        elif letter != " " and letters[at] and not text.startswith("\r\n", at):
            measure(handle, at, place)
            if last >= 0:
                gaps.append((last, at, box.left - edge))
            last, edge = at, box.right
    spaces = [gap for last, at, gap in gaps if text[last + 1] == " "]
    usual = median(spaces) if spaces else 0
    if usual > 0:  # It is not on a page that is turned on its side.
        for last, at, gap in gaps:
            if gap > -usual:
                letters[last + 1 : at] = [""] * (at - last - 1)
                letters[last] += " " * (gap > _WORD_GAP * usual and text[last] != "j")  # A j's box lies to its left.
