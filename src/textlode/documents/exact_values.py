"""Decimals and bytes as cells, so that two which differ stay different."""

import re
from contextlib import suppress
from decimal import Decimal
from uuid import UUID

from textlode.core.decoding import decode
from textlode.core.errors import UnreadableError
from textlode.core.values import Written

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f\x7f]")
_LONGEST_KEY = 64  # bytes, as of a SHA-512 digest
_MOST_DIGITS = 400  # beyond any float's


def from_decimal(number: Decimal) -> int | float | Written | None:
    """The plain number if that has the same digits, and otherwise the digits with their number. NaN is None."""
    if not number.is_finite():
        return None if number.is_nan() else float(number)
    if abs(number.adjusted()) > _MOST_DIGITS:
        return Written(str(number))
    text = f"{number:f}"
    value = float(text) if "." in text else int(text)
    return value if repr(value) == text else Written(text, value)


def from_bytes(data: bytes) -> str:
    """The text that bytes hold. A key is written as a UUID if it has 16 bytes, and other data in hexadecimal."""
    if not _CONTROL.search(data):
        with suppress(UnicodeDecodeError):
            return data.decode()
    if len(data) > _LONGEST_KEY or (data.count(b" ") > 1 and not _CONTROL.search(data)):
        with suppress(UnreadableError):
            return decode(data)
    return str(UUID(bytes=data)) if len(data) == 16 else f"0x{data.hex()}"
