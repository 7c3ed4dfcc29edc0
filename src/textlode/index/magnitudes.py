"""The numbers and dates in cells, in a form that NumPy compares exactly.

A magnitude is three floats. ``ROUNDED`` is the float nearest to a number, or a date's whole seconds since 1970.
``REST`` is what that leaves out: some units of a long integer, or nanoseconds. Magnitudes are in order of the first and
then of the second, so integers and floats compare exactly, to well over 64 bits. ``OFFSET`` is a date's seconds
east of UTC, which give its day as it was written. A cell that has no value of the field's type is NaN in ``ROUNDED``.
"""

import math
import re
from datetime import UTC, datetime
from itertools import chain

import numpy as np

from textlode.index import cells, fields
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import int64, pointer
from textlode.kernels.strings import Strings

ROUNDED, REST, OFFSET = range(3)
DAY = 86_400
Magnitude = tuple[float, float, float]

_NONE = (math.nan, 0.0, 0.0)
_MINUS, _POINT, _ZERO = b"-.0"
_MANY = 1000
_PLAIN = len("2024-01-31T10:00:00")
_EXACT = 2**53  # floats hold every integer up to here
_EPOCH, _EPOCH_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_NANOSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")


def of_number(text: str | bytes) -> Magnitude:
    """Raises ValueError if the text is no number."""
    rounded = float(text)
    try:
        return rounded, (0.0 if abs(rounded) < _EXACT else float(int(text) - int(rounded))), 0.0
    except (ValueError, OverflowError):  # It is no integer, or too long for a float.
        return rounded, 0.0, 0.0


def of_date(text: str, written: str = "") -> Magnitude:
    """``text`` is in ISO 8601, and UTC if it has no offset. Raises ValueError if it is no date."""
    moment = datetime.fromisoformat(text.strip())
    offset = moment.utcoffset()
    since = moment - (_EPOCH if offset is None else _EPOCH_UTC)
    nanoseconds = 1000 * since.microseconds
    if len(finest := written or text) > len("2024-01-31T10:00:00.123456") and (more := _NANOSECONDS.search(finest)):
        nanoseconds += int(more[1].ljust(3, "0"))
    return since.days * DAY + since.seconds, nanoseconds, offset.total_seconds() if offset else 0


def of_cells(values: Strings, kind: str) -> np.ndarray:
    """A magnitude for each cell of a number or date field."""
    found = unknown(len(values))
    if kind == fields.DATE:
        others = _read_plain_dates(values, found) if len(values) >= _MANY else np.arange(len(values))
        parts = chain.from_iterable(map(_date, cells.split(values.take(others))))
        found[others] = np.fromiter(parts, np.float64, 3 * len(others)).reshape(-1, 3)
        return found
    starts, stops = values.offsets[:-1] + (cells.first_bytes(values) == cells.NUMBER[0]), cells.value_ends(values)
    rounded = np.empty(len(values))
    _read_short_numbers(values.data.ctypes.data, starts, np.ascontiguousarray(stops), rounded)
    others = np.flatnonzero(np.isnan(rounded))
    found[:, ROUNDED] = rounded
    texts = cells.split(cells.substrings(values, starts[others], stops[others]))
    found[others] = np.reshape(list(map(_number, texts)), (-1, 3))
    return found


def _read_plain_dates(values: Strings, found: np.ndarray) -> np.ndarray:
    """Fill in the times in whole seconds with no offset, which NumPy parses. Returns the places of the other cells."""
    starts, ends, stops = values.offsets[:-1] + 1, cells.value_ends(values), values.offsets[1:]
    is_plain = (cells.first_bytes(values) == cells.DATE[0]) & (ends - starts == _PLAIN) & (stops - ends < _PLAIN + 8)
    texts = cells.substrings(values, starts[is_plain], ends[is_plain]).data[: _PLAIN * np.count_nonzero(is_plain)]
    found[is_plain, ROUNDED] = texts.view(f"S{_PLAIN}").astype("datetime64[s]").astype(np.int64)
    return np.flatnonzero(~is_plain)


@kernel
def _read_short_numbers(data: int, starts: np.ndarray, stops: np.ndarray, out: np.ndarray) -> None:
    """Decimals of up to 15 digits, for which one division gives the nearest float. Other cells get NaN."""
    content = pointer(data, np.uint8)
    for cell in range(len(out)):
        start, stop = starts[cell], stops[cell]
        is_negative = start < stop and content[start] == _MINUS
        whole = digits = divisor = 0
        for at in range(start + is_negative, min(stop, start + 18)):
            if _ZERO <= content[at] <= _ZERO + 9:
                whole = 10 * whole + int64(content[at]) - _ZERO
                digits += 1
                divisor *= 10
            elif content[at] == _POINT and not divisor:
                divisor = 1
            else:
                digits += 100
        value = whole / max(divisor, 1) if 0 < digits <= 15 else np.nan
        out[cell] = -value if is_negative else value


def _number(text: bytes) -> Magnitude:
    try:
        return of_number(text)
    except ValueError:
        return _NONE


def _date(cell: bytes) -> Magnitude:
    value, _, written = cell.removeprefix(cells.DATE).partition(cells.ITEM_END)
    try:
        return of_date(value.decode(), written.decode())
    except (ValueError, OverflowError):
        return _NONE


def unknown(count: int) -> np.ndarray:
    """The magnitudes of cells that have none. Each part lies together in memory, as a filter mostly reads one."""
    found = np.zeros((count, 3), order="F")
    found[:, ROUNDED] = np.nan
    return found


def packed(found: np.ndarray) -> np.ndarray:
    """One part after another, without the last ones if they are all zero."""
    parts = OFFSET + 1 if found[:, OFFSET].any() else REST + 1 if found[:, REST].any() else ROUNDED + 1
    return found[:, :parts].ravel("F")


def unpacked(parts: np.ndarray, count: int) -> np.ndarray:
    return np.append(parts[: 3 * count], np.zeros(max(0, 3 * count - len(parts)))).reshape(3, count).T


def days(found: np.ndarray) -> np.ndarray:
    """Each date's own day, counted from 1970."""
    return np.floor((found[:, ROUNDED] + found[:, OFFSET]) / DAY)


def ranks(found: np.ndarray) -> np.ndarray:
    """A float for each magnitude that puts them in order, or NaN."""
    rounded, rest = found[:, ROUNDED], found[:, REST]
    if not rest.any():
        return rounded
    coarse = np.unique(rounded, return_inverse=True)[1]
    rests, fine = np.unique(rest, return_inverse=True)
    return np.where(np.isnan(rounded), np.nan, coarse * len(rests) + fine)
