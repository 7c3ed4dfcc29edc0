"""Numbers and dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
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


def read_number(cell: str, decimal: str) -> int | float | None:
    """A cell's number, if its decimal mark is a "point" or a "comma". ``007`` and ``+4930123456`` are not numbers."""
    outer = _NUMBER.fullmatch(normalize("NFKC", cell)) if len(cell) < 48 else None
    digits = outer and _DIGITS[decimal].fullmatch(outer["digits"])
    if not outer or not digits:
        return None
    whole = re.sub(r"\D", "", digits["whole"]) or "0"
    if outer["sign"] == "+" and len(whole) > 6:
        return None
    value = (
        float(f"{whole}.{digits['part'] or 0}{outer['power'] or ''}")
        if digits["part"] or outer["power"]
        else int(whole)
    )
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
_TIME = (
    r"(?:(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_DATES = [
    re.compile(rf"(?:[^\W\d]{{2,10}}\.?,? )??{form}{_TIME}")
    for form in (
        r"(?P<y>\d{4})(?:[-/.年]|\. )(?P<m>\d\d?)(?:[-/.月]|\. )(?P<d>\d\d?)[日.]?",
        rf"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/]{_YEAR}",
        r"(?P<first>\d\d?)(?P<dot>\.) ?(?P<next>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<first>\d\d)(?P<dot>\.)(?P<next>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}[-/ ]?(?:de |of )?{_WORD},?[-/ ]?(?:de )?{_YEAR}",
        rf"{_WORD}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    )
]


def read_date(cell: str, order: str) -> date | None:
    """The date in a cell, where 01/02/2024 is in "dmy" or "mdy" order. A time with a zone becomes UTC.

    With dots the day comes first, as it does wherever dots are the custom, unless that cannot be.
    """
    text = normalize("NFKC", cell).lower() if len(cell) < 64 else ""
    match = next(filter(None, (form.fullmatch(text) for form in _DATES)), None)
    if not match:
        return None
    parts = match.groupdict()
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["next"])
        if month > 12 if "dot" in parts else order == "mdy":
            day, month = month, day
    else:
        day, month = int(parts["d"]), int(parts["m"]) if parts["m"].isdecimal() else _MONTHS.get(parts["m"], 0)
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    with suppress(ValueError, OverflowError):
        return _with_time(date(year, month, day), parts) if parts["hour"] else date(year, month, day)
    return None


def _with_time(day: date, parts: dict[str, str]) -> datetime:
    hour = int(parts["hour"]) % 12 + 12 * (parts["half"] == "p") if parts["half"] else int(parts["hour"])
    microseconds = int((parts["fraction"] or "")[:6].ljust(6, "0"))
    zone = (parts["zone"] or "+00").replace(":", "")
    offset = timezone(int(f"{zone[0]}1") * timedelta(hours=int(zone[1:3]), minutes=int(zone[3:] or 0)))
    clock = hour, int(parts["minute"]), int(parts["second"] or 0), microseconds
    return datetime(day.year, day.month, day.day, *clock, offset).astimezone(UTC).replace(tzinfo=None)


def read_day_number(cell: str, _: str = "") -> date | None:
    """The date in ``20240115``, or in a spreadsheet's count of days such as ``45306``, from 1954 to 2091."""
    if re.fullmatch(r"(19|20)\d{6}", cell):
        return read_date(f"{cell[:4]}-{cell[4:6]}-{cell[6:]}", "dmy")
    if not re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", cell):
        return None
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    return moment.date() if cell.isdecimal() else moment


def kind_of(cell: str) -> str:
    """What a cell could be under some convention: number, date, flag or text."""
    if any(read_number(cell, decimal) is not None for decimal in _DIGITS):
        return "number"
    if read_date(cell, "dmy") or read_date(cell, "mdy"):
        return "date"
    return "flag" if cell.lower() in ("true", "false") else "text"
