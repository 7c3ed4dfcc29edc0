"""Raised and lowered text. ``H2O`` and ``1st`` are typed as one word, but a footnote's number is no part of its word.

Parser processes import this, so it imports no Arrow.
"""

import re

CONTEXT = 24  # characters on each side that bear on it
_LAST_WORD = re.compile(r"[^\W_]*$")
# Each pattern is matched against the word before, a caret, and the raised or lowered text.
_RAISED_PART = re.compile(
    r"\d+\^(?i:st|nd|rd|th|ers?|res?|ères?|[eè]mes?|es?|nde?|de|ste|te|[oa]s?|[ºª])"  # ordinals
    r"|[IVXLC]+\^(?:th|er|re|ère|[eè]me|e)"
    r"|[A-Zn]\^(?:mes?|lles?|gr|r|te?|os?|ie|c)"  # Mme, Dr, No
    r"|\d*(?:[kcdmnµμ]?m|ft|yd|mi|mc|[b-zRα-ω])\^[23]"  # units and squares
    r"|(?:[A-Z][a-z]?\d*)+\^\d?[-+−]"  # ions
)
_LOWERED_PART = re.compile(r"(?:\d*(?:[a-z]?[A-Z][a-z]?\d*)+|[^\W\d]{1,3}|[^\W\d]\w*\d[a-z]?)\^[^\W_]{1,4}(?:\W.*)?")
_ISOTOPE = re.compile(r"(?:[123]\^H|\d\d\^[CNOFPSK]|\d{3}\^[IU])\b")


def set_apart(before: str, small: str, after: str, is_raised: bool) -> str:
    """``small``, with a space on each side where it would otherwise fuse with a word that it is no part of."""
    word = _LAST_WORD.search(before[-CONTEXT:])[0]  # type: ignore[index]
    if word and (_RAISED_PART if is_raised else _LOWERED_PART).fullmatch(f"{word}^{small.rstrip()}"):
        left, right = False, is_raised or (after[:3].isalpha() and after[:3].islower())
    elif not word and _is_in_formula(before, small, after, is_raised):
        left = right = False
    else:
        # After a full stop or a comma too, or the number would read as decimals.
        left = bool(word) or (before[-1:] in (".", ",") and before[-2:-1].isalnum())
        right = True
    opening = " " if left and (small[:1].isalnum() or (small[1:2].isalnum() and small[0] in "-,.'")) else ""
    closing = " " if right and after[:1].isalnum() and not small[-1:].isspace() else ""
    return opening + small + closing


def _is_in_formula(before: str, small: str, after: str, is_raised: bool) -> bool:
    """As in 14C and (NH4)2SO4."""
    if is_raised:
        return bool(_ISOTOPE.match(f"{small.lstrip()}^{after[:CONTEXT]}"))
    return before[-1:] in (")", "]") and small.isdecimal()


def direction_of(position: str) -> int:
    """1 if a text position of OpenDocument, such as "super 58%", raises text, -1 if it lowers it, and otherwise 0."""
    height = position.partition(" ")[0]
    return -1 if height.startswith(("sub", "-")) else 1 if height.strip("0%") else 0
