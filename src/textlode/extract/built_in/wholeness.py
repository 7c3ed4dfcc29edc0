"""Drops the matches that are fragments.

A rule knows only the spellings that it was written for. In any other, such as ``64-7/9 dlrs``, it still finds a piece
that it knows. So each kind of value also says where its text goes on, and a match that starts or ends there is dropped.
"""

import re
from itertools import repeat

import numpy as np

from textlode.extract.text import EDGE_SYMBOL, Text

_BORDERS = np.isin(np.arange(EDGE_SYMBOL + 1), [*b' <>"()'])


def _in_numeral(joints: str) -> str:
    return rf"(?<=\d)[{joints}]?\d|(?<=\d[{joints}])\d"


_LETTER = "A-Za-zÀ-ɏ"
_IN_CODE = rf"(?<=[{_LETTER}])\d|(?<=\d)[{_LETTER}]+[\d$@]"  # digits among letters, as in 3f4a
# Each matches at the places that lie inside a value of its kind. None is beside one of the ``_BORDERS``.
_INSIDE = {
    "email": re.compile(r"(?<=[a-zA-Z0-9])[-.@_][a-zA-Z0-9]|(?<=[a-zA-Z0-9][-.@!#$%&*^~+])\w|(?<=://)\w|=\r?\n"),
    "url": re.compile(r"(?<=://)\w|(?<==)\r?\n\S|(?<=\S)[-.?&%#]=\r?\n|(?<=\w)[\[{\\]\w"),
    "phone": re.compile(_in_numeral("-.") + r"|(?<=\d/)\d|(?<=[A-Za-z\d])\+|(?<=\d,)\d{3}\b|(?<=\d)(?:\.[a-z]|@)"),
    "date": re.compile(_in_numeral("-–./'") + rf"|{_IN_CODE}(?<!T\d)|(?<=\d[年년])\d"),
    "money": re.compile(
        _in_numeral("-–.,'/:，") + rf"|{_IN_CODE}|(?<=[A-Z\d])\$|(?<=\d)%|(?<=\d\$)[A-Za-z#]|(?<=\d[a-z])@"
        r"|(?<=\d),\s+00\d\b"  # a number that a line end has cut
        r"|(?<=\d)(?<![.,]\d\d)\. (?:\d\d[^\w\n\0]*+[\n\0]|\d\d per\b|\d\d? [mb]illion)"  # a space in £7. 50
    ),
}


def are_whole(kind: str, text: Text, spans: np.ndarray) -> np.ndarray:
    """Which of the (start, end) rows, in order, cut no value. Two with one sign between them are a range or a list."""
    edges = spans.ravel()
    cuts = ~(_BORDERS.take(text.symbols[edges], mode="clip") | _BORDERS.take(text.symbols[edges - 1], mode="clip"))
    cuts[cuts] = list(map(bool, map(_INSIDE[kind].match, repeat(text.string), edges[cuts].tolist())))
    cut_start, cut_end = cuts[::2], cuts[1::2]
    are_joined = (spans[1:, 0] - spans[:-1, 1] == 1) & (cut_start[1:] | cut_end[:-1])
    cut_start[1:] &= ~are_joined
    cut_end[:-1] &= ~are_joined
    runs = np.cumsum(np.append(True, ~are_joined))[: len(spans)]  # A run of joined matches is whole, or none of it is.
    return ~np.isin(runs, runs[cut_start | cut_end])
