"""Spans' offsets in characters, from tools that count UTF-16 units (as JavaScript does) or UTF-8 bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textlode.analysis.tokenizer import is_unspaced
from textlode.core.progress import notice

# For each unit, the code points from which a character takes one more of it.
UNITS = {"UTF-16 units": (0x10000,), "UTF-8 bytes": (0x80, 0x800, 0x10000)}
_IMPOSSIBLE, _PADDED = 2, 1  # how much a span counts against a unit


def in_characters(text: str, offsets: Sequence[int], unit: str) -> list[int]:
    """Offsets that count ``unit``, counted in characters. One inside a character or outside the text becomes -1."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    starts = np.append(0, np.cumsum(1 + np.searchsorted(UNITS[unit], codes, "right")))
    wanted = [min(max(offset, -1), 4 * len(text) + 1) for offset in offsets]
    places = np.minimum(np.searchsorted(starts, wanted), len(text))
    return np.where(starts[places] == wanted, places, -1).tolist()


def recounted(texts: Sequence[Any], answers: Sequence[Any]) -> list[Any]:
    """The texts' spans, read in the one unit in which they cover whole words best. A tie goes to characters."""
    doubtful = [
        number
        for number, (text, spans) in enumerate(zip(texts, answers, strict=True))
        if isinstance(text, str) and not text.isascii() and all(map(_is_span, spans))
    ]

    def misfit(reading: Sequence[Any]) -> int:
        return sum(_misfit(texts[number], *span[:2]) for number in doubtful for span in reading[number])

    best, least, chosen = list(answers), misfit(answers), None
    for unit in UNITS if least else ():
        reading = list(answers)
        for number in doubtful:
            offsets = iter(in_characters(texts[number], [at for span in answers[number] for at in span[:2]], unit))
            reading[number] = [(next(offsets), next(offsets), span[2]) for span in answers[number]]
        # A unit that still leaves a span impossible explains nothing, and the user's own offsets are reported.
        possible = all(_misfit(texts[n], *span[:2]) < _IMPOSSIBLE for n in doubtful for span in reading[n])
        if possible and (own := misfit(reading)) < least:
            best, least, chosen = reading, own, unit
    if chosen:
        notice(f"The spans' offsets count {chosen}, not characters, and were read so.")
    return best


def _is_span(span: Any) -> bool:
    return (
        isinstance(span, tuple | list) and len(span) == 3 and all(isinstance(at, int | np.integer) for at in span[:2])
    )


def _misfit(text: str, start: int, end: int) -> int:
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        return _IMPOSSIBLE
    if _cuts_word(text, start) or _cuts_word(text, end):
        return _IMPOSSIBLE
    return _PADDED if text[start].isspace() or text[end - 1].isspace() else 0


def _cuts_word(text: str, at: int) -> bool:
    """Between a letter and a digit, as in 5kg, a token may end."""
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and (pair.isalpha() or pair.isdigit()) and not any(map(is_unspaced, pair))
