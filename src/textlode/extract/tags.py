"""Users' tags, and the states that the models work with.

A state is ``4 * field + role``. Field 0 is the text outside every span, and has only the role ONLY.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from textlode.core.errors import InputError
from textlode.core.saveable import Saveable, require, require_array
from textlode.evaluate.tagging import OUTSIDE, distinct_tags, split_tag, tag_spans

ONLY, FIRST, MIDDLE, LAST = range(4)  # a token's role in its span
ROLES = 4
MAX_FIELDS = 200


class TagScheme(Saveable):
    """The fields, and how tags spell them: BIO, BIOES, BILOU or bare names."""

    def __init__(self, fields: Sequence[str], prefixes: Sequence[str] = ("B-", "B-", "I-", "I-")) -> None:
        if not fields:
            raise InputError("The examples mark no field, so there is nothing to learn. Tag some spans first.")
        if len(fields) > MAX_FIELDS:
            raise InputError(
                f"The examples have {len(fields):,} different fields, and the limit is {MAX_FIELDS}. "
                "Check that tokens and tags have not changed places."
            )
        self.fields = [OUTSIDE, *fields]
        self.tags = np.array([OUTSIDE] * ROLES + [prefix + field for field in fields for prefix in prefixes], object)

    @classmethod
    def of(cls, tag_lists: Sequence[Sequence[str]]) -> "TagScheme":
        parts = [split_tag(tag) for tag in distinct_tags(tag_lists) if tag != OUTSIDE]
        fields, used = sorted({field for _, field in parts}), {prefix for prefix, _ in parts}
        for letters in ("SBIE", "UBIL"):
            if used & {letters[ONLY], letters[LAST]}:
                return cls(fields, [f"{letter}-" for letter in letters])
        return cls(fields, [""] * ROLES) if used == {""} else cls(fields)

    def states(self, tag_lists: Sequence[Sequence[str]]) -> np.ndarray:
        first, stop, names = tag_spans(tag_lists)
        number = {field: ROLES * at for at, field in enumerate(self.fields) if at}
        base = np.fromiter(map(number.__getitem__, names), np.int32, len(names))
        steps = np.zeros(sum(map(len, tag_lists)) + 1, np.int32)
        steps[first] += base + MIDDLE
        steps[stop] -= base + MIDDLE
        states = np.cumsum(steps[:-1], dtype=np.int32)
        states[first] = base + FIRST
        states[stop - 1] = base + np.where(stop - first > 1, LAST, ONLY)
        return states

    def tag_lists(self, states: np.ndarray, starts: np.ndarray) -> list[list[str]]:
        tags = self.tags[states].tolist()
        return [tags[start:stop] for start, stop in pairwise(starts.tolist())]

    def _verify(self) -> None:
        require_array(self.tags, np.object_, ROLES * len(self.fields))
        require(1 < len(self.fields) <= MAX_FIELDS + 1 and set(map(type, [*self.fields, *self.tags])) == {str})


def segments(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last token of every span, and of every token outside one."""
    roles = states % ROLES
    return np.flatnonzero(roles <= FIRST), np.flatnonzero((roles == ONLY) | (roles == LAST))
