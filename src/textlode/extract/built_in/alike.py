"""Reads one of each group of matches that are written alike. Reading each in Python would take longer than finding it.

Dates are alike if their parts are. So are amounts, but for the digits of a plain number: ``$4.25m`` tells what power of
ten to give the digits of ``$7.50m``.
"""

from collections.abc import Callable
from math import copysign, log10
from typing import NamedTuple

import numpy as np

from textlode.extract.built_in.readings import Parts, Reading
from textlode.extract.keys import mix
from textlode.extract.text import Text
from textlode.kernels.jit import kernel

_ZERO, _NINE, _POINT, _COMMA = map(ord, "09.,")
_EXACT_DIGITS = 15


class Readings(NamedTuple):
    """The members of ``Reading``, as columns of objects."""

    first: np.ndarray
    second: np.ndarray
    partial: np.ndarray
    currency: np.ndarray
    usual: np.ndarray

    def take(self, rows: np.ndarray) -> "Readings":
        return Readings(*(column[rows] for column in self))


class Reader:
    """Remembers, for each key, a reading followed by what its two numbers are times their digits."""

    def __init__(self, read: Callable[[Parts], Reading | None]) -> None:
        self._read = read
        self._known: dict[int, tuple] = {}

    def __call__(self, text: Text, rows: np.ndarray, parts: list[str]) -> tuple[np.ndarray, Readings]:
        """The (start, end) of the matches that make sense, and what they say. Parts follow a match, the last first."""
        heads = np.append(np.flatnonzero(rows[:, 2] < 0), len(rows))
        number = parts.index("number") if "number" in parts else len(parts)
        keys, digits = _keys(text.symbols, text.code_points(), rows, heads, number)
        distinct, examples, groups = np.unique(keys, return_index=True, return_inverse=True)
        for key, match in zip(distinct.tolist(), examples.tolist(), strict=True):
            if key not in self._known:
                own = rows[heads[match + 1] - 1 : heads[match] : -1].tolist()
                reading = self._read([(parts[part], text.string[start:end]) for start, end, part in own])
                factors = [_factor(form, int(digits[match])) for form in (reading or Reading())[:2]]
                self._known[key] = (*(reading or Reading()), *factors, reading is not None)
        table = np.array([self._known[key] for key in distinct.tolist()], object).reshape(-1, len(Reading._fields) + 3)
        kept = np.flatnonzero(table[:, -1].astype(np.bool_)[groups])
        groups, digits = groups[kept], digits[kept]
        readings = Readings(*table[:, :-3].T).take(groups)
        for forms, column in zip(readings[:2], table[:, -3:-1].T, strict=True):
            factors = column.astype(np.float64)[groups]
            scaled = np.flatnonzero(factors)
            factors, own = factors[scaled], digits[scaled]
            forms[scaled] = (
                own * np.where(abs(factors) < 1, 1, factors) / np.where(abs(factors) < 1, np.rint(1 / factors), 1)
            )
        return rows[heads[kept], :2], readings


def _factor(amount: float | None, digits: int) -> float:
    """The power of ten, with its sign, that turns the digits into the amount. 0 if there are none."""
    return copysign(10.0 ** round(log10(abs(amount) / digits)), amount) if digits and amount else 0.0


@kernel
def _keys(
    symbols: np.ndarray, codes: np.ndarray, rows: np.ndarray, heads: np.ndarray, number: int
) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each match's parts, and the digits that it leaves out, or 0.

    It leaves out those of the part ``number``, if they are the match's only ones and have just points and commas among
    them. It keeps whether they start with 0 or end in 000, which bears on how they are read.
    """
    keys, all_digits = np.zeros(len(heads) - 1, np.int64), np.zeros(len(heads) - 1, np.int64)
    for match in range(len(keys)):
        exact = shape = digits = count = numbers = 0
        is_plain = True
        for row in range(heads[match] + 1, heads[match + 1]):
            part = rows[row, 2]
            exact, shape, numbers = mix(exact, -2 - part), mix(shape, -2 - part), numbers + (part == number)
            for at in range(rows[row, 0], rows[row, 1]):
                code = codes[symbols[at]]
                exact = mix(exact, code)
                if _ZERO <= code <= _NINE:
                    is_plain &= part == number
                    digits, count = 10 * digits + code - _ZERO, count + 1
                    shape = mix(shape, digits == 0)
                else:
                    is_plain &= part != number or code in (_POINT, _COMMA)
                    shape = mix(shape, code)
        if is_plain and numbers == 1 and count <= _EXACT_DIGITS and digits:
            keys[match], all_digits[match] = mix(shape, digits % 1000 == 0), digits
        else:
            keys[match] = exact
    return keys, all_digits
