"""Numbers and dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from itertools import permutations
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
        rf"(?=.*\d)(?P<whole>0?|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?P<gap>[{group}'’ \xa0\u202f])"
        rf"(?:(?:\d{{3}}(?P=gap)){{0,3}}|(?:\d\d,){{1,5}})\d{{3}})(?:[{point}](?P<part>\d+))?"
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
    (whole, gap, part), power = digits.groups(), outer["power"]
    whole = whole.replace(gap, "").replace(",", "") if gap else whole or "0"
    if outer["sign"] == "+" and len(whole) > 6:
        return None
    value = float(f"{whole}.{part or 0}{power or ''}") if part or power else int(whole)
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
_CLOCK = re.compile(r"(?:t|,? +(?:at )?)(?=\d\d?:)")  # what parts a day from its time
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:([ap])\.?m\.?)?\s?(?:z|utc|gmt)?([-+]\d\d(?::?\d\d)?)?"
)
_MIDNIGHT = datetime.min.time()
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
    """A cell's date if 01/02/2024 has the day first, and if it has the month first. A time with a zone becomes UTC."""
    day, *clock = _CLOCK.split(normalize("NFKC", cell).lower() if len(cell) < 64 else "", 1)
    first, second = _read_day(day)
    if not (clock and (first or second)):
        return first, second
    try:
        time = _read_time(clock[0])
        return first and datetime.combine(first, _MIDNIGHT) + time, second and datetime.combine(
            second, _MIDNIGHT
        ) + time
    except (ValueError, OverflowError):
        return None, None


@lru_cache(1 << 16)
def _read_day(text: str) -> tuple[date | None, date | None]:
    """With dots the day comes first, as it does wherever dots are the custom, unless that cannot be."""
    if not (match := next(filter(None, (form.fullmatch(text) for form in _DATES)), None)):
        return None, None
    parts = match.groupdict()
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    if "first" not in parts:
        day = _day(year, int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"], 0), int(parts["d"]))
        return day, day
    day, swapped = (_day(year, int(parts[month]), int(parts[own])) for own, month in permutations(("first", "next")))
    return (day or swapped, day or swapped) if "dot" in parts else (day, swapped)


def _day(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


@lru_cache(1 << 17)
def _read_time(text: str) -> timedelta:
    """The time since midnight UTC. Raises ValueError if the text is no time."""
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(text)
    hours, minutes, seconds, fraction, half, zone = match.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    zone = (zone or "+00").replace(":", "")
    offset = timezone(int(f"{zone[0]}1") * timedelta(hours=int(zone[1:3]), minutes=int(zone[3:] or 0)))
    clock = hour, int(minutes), int(seconds or 0), int(fraction[:6].ljust(6, "0"))
    return datetime(2000, 1, 1, *clock, offset) - datetime(2000, 1, 1, tzinfo=UTC)


def read_day_number(cell: str) -> date | None:
    """The date in ``20240115``, or in a spreadsheet's count of days such as ``45306``, from 1954 to 2091."""
    if re.fullmatch(r"(19|20)\d{6}", cell):
        return _day(int(cell[:4]), int(cell[4:6]), int(cell[6:]))
    if not re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", cell):
        return None
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    return moment.date() if cell.isdecimal() else moment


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
