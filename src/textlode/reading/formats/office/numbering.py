"""The numbers that Word puts before the items of a list, and before numbered headings and clauses."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_PLACE = re.compile(r"%([1-9])")
_MOST_SPELLED = 4000


class Level(NamedTuple):
    """In ``template``, %1 stands for the number at the outermost level. ``style`` is named as in a .docx file."""

    template: str = ""
    style: str = "decimal"
    start: int = 1
    is_legal: bool = False  # whether the outer levels' numbers are shown in digits too


class Counters:
    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[int, int]] = {}
        self._new_starts: dict[tuple[Hashable, int], int] = {}

    def restart(self, key: Hashable, depth: int, start: int) -> None:
        """Give the next item at this depth a number of its own."""
        self._new_starts[key, depth] = start

    def label(self, key: Hashable, levels: Mapping[int, Level], depth: int) -> str:
        """Count the next item of the list ``key``, at a depth from 0, and return what is shown before it."""
        level = levels.get(depth, Level())
        counts = self._counts.setdefault(key, {})
        counts[depth] = self._new_starts.pop((key, depth), counts.get(depth, level.start - 1) + 1)
        for deeper in [own for own in counts if own > depth]:
            del counts[deeper]

        def shown(place: re.Match[str]) -> str:
            outer = levels.get(int(place[1]) - 1, Level())
            count = counts.setdefault(int(place[1]) - 1, outer.start)
            return _spelled(count, "decimal" if level.is_legal else outer.style)

        return "" if level.style == "bullet" else _PLACE.sub(shown, level.template[:100]).strip()


def _spelled(count: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if not 0 < count < _MOST_SPELLED or not style.endswith(("Letter", "Roman")):
        return f"{count:02}" if style == "decimalZero" else str(count)
    if style.endswith("Letter"):
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    else:
        text = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
