"""Calls the kernel on one commit, to count or mark a plan's matches."""

from collections.abc import Sequence

import numpy as np

from textlode.index import bitsets
from textlode.index.languages import Language
from textlode.index.postings import Postings
from textlode.search.execution.binding import READING
from textlode.search.execution.candidates import CONTEXT
from textlode.search.execution.kernel import run_plans
from textlode.search.execution.plan import NOT_RUN


class Executor:
    def __init__(self, postings: Postings, languages: Sequence[Language] = ()) -> None:
        """A plan that is a query's own text is run in each of the ``languages``."""
        self.postings = postings
        tags = [(own.number, int.from_bytes(own.tag.encode(), "little"), len(own.tag)) for own in languages]
        self._readings = np.array(tags, READING)
        self._context = np.array(
            [(postings.address, len(postings.table), self._readings.ctypes.data, len(tags), 0, 0)], CONTEXT
        )
        self.context: int = self._context.ctypes.data

    def field(self, name: str | None) -> tuple[int, object]:
        """The address that a plan gives for a text field, or for all, and what must be kept until the plan has run."""
        found = self.postings.fields({name: 1.0} if name else None)
        return found.address, found

    def run(self, program: bytes, k: int, allowed: int, bits: int, out: np.ndarray) -> int:
        """``run_plans``, once the pages that it needs have been checked."""
        while (result := run_plans(program, self.context, k, allowed, bits, out)) == NOT_RUN:
            self.postings.check_wanted()
        return result

    def count(self, program: bytes, allowed: int) -> int:
        """The number of matches, or REFUSED."""
        return self.run(program, 0, allowed, 0, np.empty(1, np.int64))

    def bits(self, program: bytes, allowed: int) -> np.ndarray | None:
        """The bit set of the matches, or None if the plan is refused."""
        bits = bitsets.empty(self.postings.snapshot.size)
        return bits if self.run(program, 0, allowed, bits.ctypes.data, np.empty(1, np.int64)) >= 0 else None
