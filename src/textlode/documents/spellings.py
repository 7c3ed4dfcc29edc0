"""Numbers and dates as people and spreadsheets write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import permutations
from typing import Any
from unicodedata import normalize

# What stands for no value in a column of numbers or dates.
BLANK = re.compile(r"(?i)|n/?a|n\.a\.|#n/a|#[\w/]+[!?]|na[nt]|null|none|\\n|[-–—?.]+")
_UNIT = r"(?:[$€£¥₹%]|US\$|R\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])?(?:{_UNIT}\s?)?(?P<inner>[-−])?"
    rf"(?P<digits>[0-9.,][0-9.,'’ \xa0\u202f]*?)(?P<power>[eE][-+]\d{{1,3}})?(?P<after>-)?(?:\s?{_UNIT})?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"(?=.*\d)(?P<whole>0?|[1-9]\d{{0,19}}|[1-9]\d{{0,2}}(?P<gap>[{group}'’ \xa0\u202f])"
        rf"(?:(?:\d{{3}}(?P=gap)){{0,5}}|(?:\d\d,){{1,5}})\d{{3}})(?:[{point}](?P<fraction>\d+))?"
    )
    for mark, point, group in (("point", ".", ","), ("comma", ",", "."))
}


def read_number(cell: str) -> tuple[int | float | None, int | float | None]:
    """A cell's number if its decimal mark is a point, and if it is a comma. ``007`` and ``+4930123456`` are none."""
    outer = _NUMBER.fullmatch(normalize("NFKC", cell)) if len(cell) < 48 else None
    return (_number(outer, _DIGITS["point"]), _number(outer, _DIGITS["comma"])) if outer else (None, None)


def _number(outer: re.Match[str], form: re.Pattern[str]) -> int | float | None:
    if not (digits := form.fullmatch(outer["digits"])):
        return None
    (whole, gap, fraction), power = digits.groups(), outer["power"]
    whole = whole.replace(gap, "").replace(",", "") if gap else whole or "0"
    if outer["sign"] == "+" and len(whole) > 6:
        return None
    value = float(f"{whole}.{fraction or 0}{power or ''}") if fraction or power else int(whole)
    negative = outer["open"] or outer["inner"] or outer["after"] or outer["sign"] in ("-", "−")
    return -value if negative else value


_MONTH_NAMES = (
    "january januar jänner janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_DAY, _WORD, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<m>[^\W\d]{3,10})\.?", r"(?P<y>\d{4}|\d\d)"
_CLOCK = re.compile(r"(?:t|,? +(?:at )?)(?=\d\d?:)")  # what separates a day from its time
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:([ap])\.?m\.?)?\s?(z|utc|gmt)?([-+]\d\d(?::?\d\d)?)?"
)
_YEARS_AHEAD = 20  # how far in the future a year of two digits may lie
_DATES = [
    re.compile(rf"(?:[^\W\d]{{2,10}}\.?,? )??{form}")
    for form in (
        r"(?P<y>\d{4})(?:[-/.年]|\. )(?P<m>\d\d?)(?:[-/.月]|\. )(?P<d>\d\d?)[日.]?",
        rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
        r"(?P<first>\d\d?)(?P<dot>\.) ?(?P<next>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<first>\d\d)(?P<dot>\.)(?P<next>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}[-/ ]?(?:de |of )?{_WORD},?[-/ ]?(?:de )?{_YEAR}",
        rf"{_WORD}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    )
]


def read_date(cell: str) -> tuple[date | None, date | None]:
    """A cell's date if 01/02/2024 has the day first, and if it has the month first. A time keeps its offset."""
    day, *clock = _CLOCK.split(normalize("NFKC", cell).lower() if len(cell) < 64 else "", 1)
    first, second = _read_day(day)
    if not (clock and (first or second)):
        return first, second
    try:
        hour = _read_time(clock[0])
    except ValueError:
        return None, None
    return first and datetime.combine(first, hour), second and datetime.combine(second, hour)


@lru_cache(1 << 16)
def _read_day(text: str) -> tuple[date | None, date | None]:
    """With dots the day comes first, as it does wherever dots are the custom, unless that cannot be."""
    if not (match := next(filter(None, (form.fullmatch(text) for form in _DATES)), None)):
        return None, None
    groups = match.groupdict()
    year = int(groups["y"])
    if len(groups["y"]) == 2:
        latest = date.today().year + _YEARS_AHEAD
        year = latest - (latest - year) % 100
    if "first" not in groups:
        day = _day(year, int(groups["m"]) if groups["m"].isdecimal() else _MONTHS.get(groups["m"], 0), int(groups["d"]))
        return day, day
    day, swapped = (_day(year, int(groups[month]), int(groups[own])) for own, month in permutations(("first", "next")))
    return (day or swapped, day or swapped) if "dot" in groups else (day, swapped)


def _day(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


@lru_cache(1 << 17)
def _read_time(text: str) -> time:
    """Raises ValueError if the text is no time."""
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(text)
    hours, minutes, seconds, fraction, half, utc, zone = match.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    digits = (zone or "+00").replace(":", "")
    offset = int(f"{digits[0]}1") * timedelta(hours=int(digits[1:3]), minutes=int(digits[3:] or 0))
    microseconds = int(fraction[:6].ljust(6, "0"))
    return time(hour, int(minutes), int(seconds or 0), microseconds, timezone(offset) if utc or zone else None)


def read_day_number(cell: str) -> date | None:
    """The date in ``20240115``, or in a spreadsheet's count of days such as ``45306``, from 1954 to 2091."""
    if re.fullmatch(r"(19|20)\d{6}", cell):
        return _day(int(cell[:4]), int(cell[4:6]), int(cell[6:]))
    if not re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", cell):
        return None
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    return moment.date() if cell.isdecimal() else moment


Readings = tuple[Any, Any]  # a cell's value under each of its kind's two conventions, or None
READERS: dict[str, Callable[[str], Readings]] = {
    "number": read_number,
    "date": read_date,
    "day number": lambda cell: (read_day_number(cell),) * 2,
    "flag": lambda cell: ({"true": True, "false": False}.get(cell.lower()),) * 2,
}
CONVENTIONS = {"number": ("point", "comma"), "date": ("dmy", "mdy"), "day number": ("", ""), "flag": ("", "")}


def kind_of(cell: str) -> str:
    """What a cell could be under some convention: number, date, flag or text."""
    return _kind_of(cell) if len(cell) < 64 else "text"


@lru_cache(1 << 12)
def _kind_of(cell: str) -> str:
    if read_number(cell) != (None, None):
        return "number"
    if any(read_date(cell)):
        return "date"
    return "flag" if cell.lower() in ("true", "false") else "text"
