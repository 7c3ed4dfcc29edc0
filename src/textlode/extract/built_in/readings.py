"""What the parts of a date or an amount say, under each of the two conventions that its kind has."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from textlode.core.unicode import FIRST_CJK
from textlode.documents.spellings import read_date, read_number
from textlode.extract.built_in.lexicon import Unit, key, lexicon

Parts = list[tuple[str, str]]  # the names and texts of a match's parts, in order

_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911, "พ": -543}
_YEARS = range(1500, 2200)  # A date in digits alone that lies outside them may be of another calendar.
_LEAP_YEAR = 2000
_MOST_TERMS = 6
WRITTEN_WITH_POINT = ("$", "¥", "Rs", "USD", "GBP", "JPY", "CNY", "INR", "KRW", "yuan", "AUD", "NZD", "HKD", "SGD")
_THREE_DECIMALS = ("KWD", "BHD", "OMR", "JOD", "TND", "BTC", "dinar")
_FRACTION = re.compile(r"(?:(.*)[ -])?(\d+)/(\d+)|(.*?) ?([¼-¾⅛-⅞])")
_ROUND_OR_FINE = re.compile(r"\d[.,' ]\d\d")


class Reading(NamedTuple):
    """``first`` is the normal form with a decimal point or the day first, and ``second`` under the other convention.

    A value that can be read in only one way has None for the other, and is evidence for its document's convention.
    ``partial`` is what holds under both. ``usual`` is 0 or 1 if that reading is by far the commoner.
    """

    first: Any = None
    second: Any = None
    partial: Any = None
    currency: str | None = None
    usual: int | None = None


_key = lru_cache(1 << 12)(key)


def read_day(parts: Parts) -> Reading | None:
    """ISO 8601, with X for each digit that is not known. None for a day that does not exist."""
    own = dict(parts)
    if "numeric" in own:
        return _numeric_day(own["numeric"])
    month = int(own["month"]) if own["month"].isdecimal() else lexicon().months[_key(own["month"])]
    year, until = _year(own), lexicon().months[_key(own["until"])] if "until" in own else month
    if until != month:  # Dec/Jan 1987 starts in another year.
        return Reading(str(year), str(year)) if year and until > month else Reading()
    with suppress(ValueError):
        day = date(year or _LEAP_YEAR, month, int(re.sub(r"\D", "", own.get("day", "1"))))
        if "last" in own and int(re.sub(r"\D", "", own["last"])) < day.day:  # 30-2 May starts in another month.
            return Reading()
        iso = f"{year or 'XXXX':0>4}-{month:02}" + f"-{day.day:02}" * ("day" in own and "last" not in own)
        return Reading(iso, iso)
    return None


def _numeric_day(text: str) -> Reading | None:
    first, second = read_date(text.replace("\u200f", "").partition("T")[0])
    if not (day := first or second):
        return None
    if day.year not in _YEARS:
        return Reading()
    return Reading(first and first.isoformat(), second and second.isoformat(), f"{day.year}-XX-XX")


def _year(own: dict[str, str]) -> int | None:
    digits, era = own.get("year", "").lstrip("'").replace("元", "1"), own.get("era", "").partition(".")[0]
    if not digits:
        return None
    if era in _ERAS:
        return int(digits) + _ERAS[era]
    if len(digits) == 4:
        is_buddhist = int(digits) > _YEARS.stop and "ก" <= own["month"] <= "๛"
        return int(digits) + _ERAS["พ"] * is_buddhist
    day = None if own["month"].isdecimal() else read_date(f"1/1/{digits}")[0]  # 24年 may count from any era.
    return day.year if day else None


def read_amount(parts: Parts) -> Reading | None:
    """None if the number is ill-formed or the unit is no currency here. A range has a currency and no amount."""
    own = dict(parts)
    if "other" in own:
        return None
    unit = _unit(own.get("before"), own.get("after"))
    scales = [text for name, text in parts if name == "scale"]
    if unit.is_doubtful and not scales and "no_cents" not in own and not _ROUND_OR_FINE.search(own["number"]):
        return None
    point, comma = _sum(parts)
    if point is None and comma is None:
        return None
    # $5 mil is five million in Texas, and five thousand in Mexico.
    is_unclear = scales in (["mil"], ["bin"]) and "after" not in own and unit.currency in ("$", "GBP")
    is_unclear |= scales == ["bio"]  # a billion to a dealer, and a thousand of them in German
    if "first" in own or "last" in own or is_unclear:
        return Reading(currency=unit.currency)
    usual = None
    if scales == ["Billion"] and "before" not in own:  # In German it is a million millions.
        comma = None if point is None or comma is None else comma * 1000
    elif not scales and point is not None and comma is not None and point != comma:
        usual = None if unit.currency in _THREE_DECIMALS else int(comma > point)
        is_foreign = usual == 1 and unit.currency in WRITTEN_WITH_POINT  # as in 13.000 dlrs a share
        if usual is not None and own["number"].endswith("000") and not is_foreign:
            point = comma = max(point, comma)
    factor = (-1 if "minus" in own else 1) * 10**unit.power
    return Reading(_times(point, factor), _times(comma, factor), None, unit.currency, usual)


def _times(number: float | None, factor: float) -> float | None:
    """The product without the noise of binary arithmetic."""
    if number is None:
        return None
    return float(f"{number * factor:.15g}") + 0.0


def _unit(before: str | None, after: str | None) -> Unit:
    """With two, as in ``$5 CAD``, the one that names a single currency."""
    units = [lexicon().unit(text) for text in (before, after) if text]
    return next((unit for unit in units if (unit.currency or "").isupper() and not unit.power), units[0])


def _number(text: str) -> tuple[float | None, float | None]:
    if found := _FRACTION.fullmatch(text):
        share = unicodedata.numeric(found[5]) if found[5] else int(found[2]) / int(found[3])
        point, comma = read_number(found[1] or found[4] or "0")
        return None if point is None else point + share, None if comma is None else comma + share
    return read_number(text)


def _sum(parts: Parts) -> tuple[float | None, float | None]:
    """Of numbers with their scales, as in ``2.5 million`` or ``3億5000万``, and of the cents in ``3€50``."""
    terms: list[tuple[tuple[float | None, float | None], int]] = []
    for name, text in parts:
        if name == "number":
            terms.append((_number(text), 0))
        elif name == "cents":
            terms.append(((int(text), int(text)), -2))
        elif name == "scale":
            terms[-1] = terms[-1][0], terms[-1][1] + _power(text)
    scales = [text for name, text in parts if name == "scale"]
    if max(len(terms), len(scales)) > _MOST_TERMS:
        return None, None
    is_spelled = any(scale < FIRST_CJK for scale in scales)
    if is_spelled and any(power <= after for (_, power), (_, after) in pairwise(terms)):  # two cells of a table
        return None, None
    return _total((pair[0], power) for pair, power in terms), _total((pair[1], power) for pair, power in terms)


def _power(scale: str) -> int:
    scales = lexicon().scales
    return scales.get(_key(scale)) or sum(map(scales.__getitem__, scale))


def _total(terms: Iterable[tuple[float | None, int]]) -> float | None:
    """A term with a greater scale than the one before it scales that too, as in ``2천500만``."""
    total, last = 0.0, 99
    for number, power in terms:
        if number is None:
            return None
        total = (total + number) * 10**power if power > last else total + number * 10**power
        last = power
    return total
