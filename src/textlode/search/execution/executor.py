"""Calls the kernel on one commit, to count or mark a plan's matches."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from numba import typeof

from textlode.analysis import bulk_stemming
from textlode.index import bitsets
from textlode.index.languages import Language
from textlode.index.postings import Postings
from textlode.search.execution.binding import READING
from textlode.search.execution.candidates import CONTEXT
from textlode.search.execution.kernel import run_plans
from textlode.search.execution.plan import NOT_RUN


class Reading(NamedTuple):
    """A language in which a query's own text is run."""

    language: Language
    algorithm: str | None  # Snowball's, if the kernel is to stem ASCII words itself


class Scoring(NamedTuple):
    """Addresses, and BM25's k1 + 1."""

    segments: int  # a table of them that has their norms
    statistics: int = 0
    scale: float = 0.0


class Context(threading.local):
    """A ``CONTEXT`` at ``address``. Stemmers hold state, so each thread has its own."""

    def __init__(self, scoring: Scoring, segment_count: int, readings: Sequence[Reading]) -> None:
        rows = [
            (own.number, int.from_bytes(own.tag.encode(), "little"), len(own.tag), bulk_stemming.own_stemmer(algorithm))
            for own, algorithm in readings
        ]
        self._readings = np.array(rows, READING)
        given = self._readings.ctypes.data, len(rows), bulk_stemming.library_address(), *scoring[1:]
        self._record = np.array([(scoring.segments, segment_count, *given)], CONTEXT)
        self.address: int = self._record.ctypes.data


@cache
def _entry_point() -> Callable[..., int]:
    """The kernel's machine code. Finding it by the arguments' types would add a tenth to a short search."""
    return cast(Callable[..., int], run_plans.compile(tuple(map(typeof, (b"", 0, 0, 0, 0, np.zeros(1, np.int64))))))


class Executor:
    def __init__(self, postings: Postings, readings: Sequence[Reading] = (), scoring: Scoring | None = None) -> None:
        self.postings, self._kernel = postings, _entry_point()
        self.context = Context(scoring or Scoring(postings.address), len(postings.table), readings)

    def field(self, name: str | None) -> tuple[int, object]:
        """The address that a plan gives for a text field, or for all, and what must be kept until the plan has run."""
        found = self.postings.fields({name: 1.0} if name else None)
        return found.address, found

    def run(self, program: bytes, k: int, allowed: int, out: np.ndarray) -> int:
        """``run_plans``, once the pages that it needs have been checked."""
        while (result := self._kernel(program, self.context.address, k, allowed, 0, out)) == NOT_RUN:
            self.postings.check_wanted()
        return result

    def count(self, program: bytes, allowed: int) -> int:
        """The number of matches, or REFUSED."""
        return self.run(program, 0, allowed, np.empty(1, np.int64))

    def bits(self, program: bytes, allowed: int) -> np.ndarray | None:
        """The bit set of the matches, or None if the plan is refused."""
        out = np.empty(1, np.int64)
        while True:  # from nothing each time, since a list that was not read may have had to exclude
            bits = bitsets.empty(self.postings.snapshot.size)
            if (count := self._kernel(program, self.context.address, 0, allowed, bits.ctypes.data, out)) != NOT_RUN:
                return bits if count >= 0 else None
            self.postings.check_wanted()
