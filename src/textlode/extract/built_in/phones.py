"""Judges rows of digits that look like phone numbers."""

import re

from phonenumbers import NumberParseException, PhoneNumber, is_valid_number, parse

_LONGEST = 45  # characters
_FEWEST = 7  # digits, with a country code
_LOOK_ALIKE = re.compile(r"\d{5}-\d{4}$|(\d\d?([-/])\d\d?\2(\d\d){1,2}|\d{4}-\d\d-\d\d)( |$)")  # a postcode or a date


def phone_length(text: str, is_cued: bool) -> int:
    """How much of ``text`` is a phone number, or 0. ``is_cued`` says that a word such as "Tel." comes before it.

    Only a country code tells where a number ends, so only then are digits that follow it left off.
    """
    digits = sum(map(str.isdecimal, text))
    if text.lstrip("(").startswith(("+", "00")):
        return next(filter(None, map(_international_length, dict.fromkeys([text, text.partition(" / ")[0]]))), 0)
    if _LOOK_ALIKE.match(text):
        return 0
    return len(text) * ((7 if is_cued else 9) <= digits <= 12)


def _international_length(text: str) -> int:
    number = re.sub("^00", " +", text)
    ends = [len(text), *(space.start() for space in re.finditer(r"(?<=\d) ", text[:_LONGEST]))]
    for end in sorted(ends, reverse=True):
        if end <= _LONGEST and (parsed := _parsed(number[:end])) and is_valid_number(parsed):
            return end
    digits = sum(map(str.isdecimal, text))  # Numbering plans change, and old letters stay.
    return len(text) * (number == text and 9 <= digits <= 13 and _parsed(text) is not None)


def _parsed(text: str) -> PhoneNumber | None:
    """None if it is too short for any country, or if there is no such country code."""
    try:
        return parse(text) if sum(map(str.isdecimal, text)) >= _FEWEST else None
    except NumberParseException:
        return None
