"""Spreadsheets' number formats, such as ``0.0%``: how one shows a value, and one that shows a cell as written."""

import re
from calendar import month_abbr, month_name
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

# An empty literal, which shows nothing. It ends the formats that we write, and says that the spelling matters.
EXACT = '""'
# A format has no say in the marks, which follow the reader's region. These tags record the ones that were written.
_MARKS = {"": (",", "."), "[$-407]": (".", ","), "[$-40C]": (" ", ","), "[$-807]": ("'", ".")}
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|,*[#0?.][#0?.,]*|[eE][-+]|AM/PM|General|y+|m+|d+|h+|s+|.', re.DOTALL)
_CURRENCY = re.compile(r"[$¢-¥₠-₿]|\b(?:[A-Z]{3}|kr|zł|Kč|Ft|Fr)\b")
_NUMBER = re.compile(r"(\D*?)(\d(?:[\d.,' ]*\d)?)(\D*)")


class NumberFormat(NamedTuple):
    """One section of a format. ``digits`` is its pattern, such as ``#,##0.00`` or ``000-0000``."""

    before: str
    digits: str
    after: str
    is_percent: bool

    @property
    def currency(self) -> str:
        return "".join(_CURRENCY.findall(f"{self.before} {self.after}"))

    @property
    def decimals(self) -> int:
        """How many are always shown."""
        return self.digits.partition(".")[2].count("0")

    @property
    def is_padded(self) -> bool:
        return self.digits.startswith("0") and self.digits.partition(".")[0].count("0") > 1


def _literal(token: str) -> str:
    """What a token that stands for no digit shows."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "_*[":
        return ""
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


@lru_cache(1 << 10)
def sections(code: str) -> list[NumberFormat]:
    """A format's sections for positive and negative numbers. Empty for a date, a fraction or anything else unusual."""
    runs = groupby(_TOKEN.findall(code), ";".__eq__)
    found = []
    for tokens in [list(run) for is_mark, run in runs if not is_mark][:2]:
        places = [place for place, token in enumerate(tokens) if re.match(r"[,.]*[#0?]", token)]
        if not places or any(re.fullmatch(r"[eE][-+]|[ymdhs]+|/|\[[<>=].*|.*[#0],+", token) for token in tokens):
            break
        shown = list(map(_literal, tokens))
        parts = shown[: places[0]], shown[places[0] : places[-1] + 1], shown[places[-1] + 1 :]
        before, digits, after = map("".join, parts)
        found.append(NumberFormat(before, digits, after, "%" in tokens))
    return found


def number_text(number: float) -> str:
    """A sheet's number in full, but for the noise of binary arithmetic, as in 0.1 + 0.2."""
    if number.is_integer() and abs(number) < 1e18:
        return str(int(number))
    text = repr(number)
    return rounded if len(text) > 16 and len(rounded := f"{number:.15g}") < 15 else text


@lru_cache(1 << 16)
def show_number(number: float, code: str) -> tuple[str, int | float]:
    """The text of a number under a format that has ``sections``, and what that text says: 7.5 for ``7.5%``.

    A format may add decimals, but none that the number has is rounded away.
    """
    forms = sections(code)
    form = forms[-1 if number < 0 else 0]
    size = number_text(abs(number))
    if form.is_percent or "e" in size:
        size = f"{Decimal(f'{abs(number):.15g}').scaleb(2 * form.is_percent):f}"
    whole, _, part = size.partition(".")
    pattern, _, decimals = form.digits.partition(".")
    value = float(size) if part or "0" in decimals else int(whole)
    group, point = _MARKS.get(code[: code.find("]") + 1] if code.endswith(EXACT) else "", _MARKS[""])
    whole = whole.zfill(pattern.count("0"))
    if "," in pattern:
        whole = f"{int(whole):,}".replace(",", group)
    elif pattern.strip("#0?"):  # Its digits are parted, as in a telephone number.
        extra = max(len(whole) - len(re.findall("[#0?]", pattern)), 0)
        left = list(whole[extra:])
        backwards = [(left.pop() if left else "") if mark in "#0?" else mark for mark in reversed(pattern)]
        whole = whole[:extra] + "".join(reversed(backwards))
    part = part.ljust(decimals.count("0"), "0")
    sign = "-" if number < 0 and (len(forms) == 1 or not re.search("[-(]", form.before + form.after)) else ""
    text = f"{sign}{form.before}{whole}{point if part else ''}{part}{form.after}"
    return text.strip(), -value if number < 0 else value


def _date_parts(moment: date, twelve_hours: bool) -> dict[str, str]:
    """What each code shows. Minutes, which a format tells from months by their place, are ``nn``."""
    parts = {"yyyy": f"{moment.year:04}", "dd": f"{moment.day:02}", "d": str(moment.day)}
    parts |= {"mm": f"{moment.month:02}", "m": str(moment.month), "yy": f"{moment.year % 100:02}"}
    parts |= {"mmm": month_abbr[moment.month], "mmmm": month_name[moment.month]}
    clock = moment if isinstance(moment, datetime) else datetime.min
    hour = (clock.hour - 1) % 12 + 1 if twelve_hours else clock.hour
    parts |= {"hh": f"{hour:02}", "h": str(hour), "nn": f"{clock.minute:02}", "ss": f"{clock.second:02}"}
    return parts | {"AM/PM": "AM" if clock.hour < 12 else "PM"}


def show_date(moment: date, code: str) -> str:
    parts, shown, has_hour = _date_parts(moment, "AM/PM" in code), [], False
    for token in _TOKEN.findall(code):
        has_hour |= token[0] == "h"
        shown.append(parts.get("nn" if has_hour and token == "mm" else token) or _literal(token))
    return "".join(shown)


def _escaped(text: str) -> str:
    return "".join(f"\\{letter}" for letter in text)


def date_format(text: str, moment: date) -> str | None:
    """A format under which a date shows as this text, if there is one."""
    parts = _date_parts(moment, bool(re.search(r"[AP]M", text)))
    code = ""
    for piece in re.findall(r"\d+|[A-Za-z]+|.", text):
        token = next((token for token, shown in parts.items() if shown == piece), None)
        parts = {other: shown for other, shown in parts.items() if not token or other[0] != token[0]}
        code += token.replace("n", "m") if token else _escaped(piece)
    is_whole = not {"yyyy", "mm", "dd"} & parts.keys()
    return code + EXACT if is_whole and show_date(moment, code) == text else None


def number_format(text: str, value: float) -> tuple[float, str] | None:
    """The number to put in a sheet, and a format under which it shows as this text, if there is one."""
    if not (match := _NUMBER.fullmatch(text)):
        return None
    before, digits, after = match.groups()
    number = float(Decimal(repr(value)).scaleb(-2 if "%" in text else 0))
    start, end = (_escaped(affix).replace("\\%", "%") for affix in (before, after))
    for tag, (group, point) in _MARKS.items():
        whole, _, part = digits.partition(point)
        section = f"{start}{'#,##0' if group in whole else '0'}{'.' * bool(part)}{'0' * len(part)}{end}"
        code = f"{tag}{'0;' if value < 0 else ''}{section}{EXACT}"
        with suppress(IndexError):
            if show_number(number, code) == (text, value):
                return number, code
    return None
