"""The words of dates and amounts, and each language's customs. Most come from the locale data in ICU."""

import re
import tomllib
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from icu4py.messageformat import MessageFormat

from textlode.core.unicode import normalized
from textlode.extract.text import SIGN, describe

DIRECTION_MARKS = "\u200e\u200f\u061c"
# Where two spell a word alike, the earlier says what it means. Syrian Arabic has month names of its own.
_LOCALES = """en de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro ru uk bg el tr ar ar_SY he hi bn th id ms vi
zh zh_Hant ja ko"""
_MONTHS_ARE_NUMBERED = ("vi", "zh", "zh_Hant", "ja", "ko")
_LETTER_SCALES = {"k": 3, "m": 6, "mm": 6, "mi": 6, "b": 9, "bi": 9, "t": 12}
_HAN_SCALES = dict(zip("十百千천万萬만亿億억兆조", (1, 2, 3, 3, 4, 4, 4, 8, 8, 8, 12, 12), strict=True))


class Unit(NamedTuple):
    """``currency`` is a code, a sign or word that several currencies share, or None."""

    currency: str | None
    power: int = 0
    is_doubtful: bool = False


def key(words: str) -> str:
    """What the spellings that one entry of a list matches have in common."""
    letters = map(describe, re.sub(f"[{DIRECTION_MARKS}]", "", normalized("NFC", words)))
    return "".join(chr(folded) for kind, folded in letters if kind >= SIGN)


def _formatted(pattern: str, locale: str, values: list[Any]) -> Iterator[str]:
    message = MessageFormat(pattern, locale)
    return (message.format({"0": value}) for value in values)


def _without_number(text: str) -> str:
    return re.sub(rf"\d[\d.,٫]*|[{DIRECTION_MARKS}]|\([^|]*\)", "", text).strip()


def _month_names(locales: list[str], patterns: str) -> dict[str, int]:
    names: dict[str, int] = {}
    days = [datetime(2001, month, 15) for month in range(1, 13)]
    for locale in locales:
        for pattern in patterns.split() + ["'ב'MMMM"] * (locale == "he"):  # Hebrew joins "in" to the month.
            for month, name in enumerate(_formatted(f"{{0,date,{pattern}}}", locale, days), 1):
                if not re.search(r"\d", name):
                    names.setdefault(name.rstrip("."), month)
    return names


def _entries(text: str) -> Iterator[tuple[str, bool]]:
    """Each entry of a line of the table, and whether it is doubtful."""
    return ((entry.strip().rstrip("?"), entry.endswith("?")) for entry in text.split(","))


class Lexicon:
    """``lists`` has the word lists that the rules match. The rest says what a match means, by its ``key``."""

    def __init__(self) -> None:
        self.lists: dict[str, list[str]] = {}
        self.exact_signs: list[str] = []  # those whose capitals and spaces count
        self._table = tomllib.loads(Path(__file__).with_name("money_words.toml").read_text("utf-8"))
        self._locales = _LOCALES.split()
        self.months = self._months()
        self.scales = self._scales()
        self._units: dict[str, Unit] = {}
        self._add_currencies()
        self.lists |= {name: list(dict(_entries(line))) for name, line in self._table["ranges"].items()}

    def unit(self, written: str) -> Unit:
        return self._units.get("".join(written.split())) or self._units[key(written)]

    def _months(self) -> dict[str, int]:
        locales = [locale for locale in self._locales if locale not in _MONTHS_ARE_NUMBERED]
        english = _month_names(["en"], "MMMM MMM") | {"Sept": 9}
        full, short = _month_names(locales, "MMMM LLLL") | english, _month_names(locales, "MMM") | {"Mrz": 3}
        full |= {f"{name[:-1]}е": month for name, month in _month_names(["ru"], "MMMM").items()}  # в мае, "in May"
        self.lists |= {"English months": [*english], "months": [*full], "short months": [*short]}
        self.lists["date words"] = [*full, *short, "月", "월", "tháng"]
        return {key(name): month for name, month in (short | full).items()}

    def _scales(self) -> dict[str, int]:
        scales = {entry: int(power) for power, line in self._table["scales"].items() for entry, _ in _entries(line)}
        for locale in self._locales:
            for power in 3, 6, 9, 12:
                counts = [count * 10**power for count in (1, 1.5, 2, 5)]
                for text in _formatted("{0,number,::compact-long}", locale, counts):
                    is_plain = re.match(r"\d([.,٫]\d)?\s?[^\d.,\s]", text)  # Some languages count in ten thousands.
                    if is_plain and (word := _without_number(text)) not in _HAN_SCALES and len(word) > 2:
                        scales.setdefault(word.lower(), power)
        self.lists["scales"] = [*scales]
        return {key(word): power for word, power in (scales | _LETTER_SCALES | _HAN_SCALES).items()}

    def _add_currencies(self) -> None:
        codes = dict(_entries(self._table["codes"]))
        for code, is_doubtful in codes.items():
            self._add("signs", code, Unit(code, 0, is_doubtful))
        for section, listed, power in ("signs", "signs", 0), ("names", "names", 0), ("hundredths", "names", -2):
            for currency, line in self._table[section].items():
                for entry, is_doubtful in _entries(line):
                    self._add(listed, entry, Unit(currency or None, power, is_doubtful))
        pattern = "|".join(f"{{0,number,::currency/{code} unit-width-full-name precision-integer}}" for code in codes)
        for locale in self._locales:
            for line in dict.fromkeys(map(_without_number, _formatted(pattern, locale, [1, 2, 5]))):
                for code, name in zip(codes, map(str.strip, line.split("|")), strict=False):
                    if name != code:
                        self._add("names", name.lower(), Unit(code))
        units = (self.lists[name] for name in ("signs", "names", "doubtful names"))
        self.lists["currencies"] = [*self.exact_signs, *chain.from_iterable(units)]
        self.lists["names"].remove("p")  # It has a rule of its own, since it must touch its number.

    def _add(self, listed: str, entry: str, unit: Unit) -> None:
        spelling = key(entry) if entry == entry.lower() else "".join(entry.split())
        if entry != entry.lower():
            self._units[spelling] = unit
            self.exact_signs.append(entry)
        elif spelling not in self._units:
            self._units[spelling] = unit
            listed = "doubtful names" if unit.is_doubtful else listed
            self.lists.setdefault(listed, []).append(re.sub("(?<=[가-힣])", " ", entry))  # A syllable is a token.


lexicon = cache(Lexicon)


@cache
def customs(locale: str) -> dict[str, str]:
    """A language's decimal mark and, unless its countries differ as English ones do, its order of day and month."""
    (number,) = _formatted("{0,number}", f"{locale}@numbers=latn", [1.5])
    (day,) = _formatted("{0,date,::Md}", f"{locale}@numbers=latn;calendar=gregorian", [datetime(2001, 11, 22, 12)])
    found = {"number": "comma" if "," in number else "point"}
    return found | {"date": "dmy"} if day.find("11") > day.find("2") else found
