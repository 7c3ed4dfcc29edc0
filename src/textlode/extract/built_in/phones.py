"""Judges rows of digits that look like phone numbers."""

import re

from phonenumbers import NumberParseException, PhoneNumber, is_valid_number, parse

_MOST_DIGITS = 15
# Countries in which eleven digits that start with 0 are a usual way to write a number.
_REGIONS = ("GB", "DE", "JP", "KR", "TR", "IN", "NG", "PK", "EG", "PH", "ID", "BD")
_LOOK_ALIKE = re.compile(r"\d{5}-\d{4}$|(\d\d?([-/])\d\d?\2(\d\d){1,2}|\d{4}-\d\d-\d\d)( |$)")  # a postcode or a date


def phone_length(text: str, is_cued: bool) -> int:
    """How much of ``text`` is a phone number, or 0. ``is_cued`` says that a word such as "Tel." comes before it.

    Only a country code tells where a number ends, so only then are digits that follow it left off.
    """
    digits = sum(map(str.isdecimal, text))
    if text.lstrip("(").startswith(("+", "00")):
        return _international_length(text) or _international_length(text.partition(" / ")[0])
    if _LOOK_ALIKE.match(text):
        return 0
    if is_cued:
        is_phone = 7 <= digits <= 12
    elif text.isdecimal():
        is_phone = any(_is_number(text, region) for region in _REGIONS)
    else:
        is_phone = 9 <= digits <= 12
    return len(text) * is_phone


def _international_length(text: str) -> int:
    number = re.sub("^00", " +", text)
    ends = [len(text), *(space.start() for space in re.finditer(r"(?<=\d) ", text[: 3 * _MOST_DIGITS]))]
    for end in sorted(ends, reverse=True):
        if end <= 3 * _MOST_DIGITS and _is_number(number[:end], None):
            return end
    digits = sum(map(str.isdecimal, text))  # Numbering plans change, and old letters stay.
    return len(text) * (number == text and 9 <= digits <= 13 and _parsed(text, None) is not None)


def _parsed(text: str, region: str | None) -> PhoneNumber | None:
    """None if there is no such country code."""
    try:
        return parse(text, region)
    except NumberParseException:
        return None


def _is_number(text: str, region: str | None) -> bool:
    """Whether a number lies in a range that its country has given out."""
    return (number := _parsed(text, region)) is not None and is_valid_number(number)
