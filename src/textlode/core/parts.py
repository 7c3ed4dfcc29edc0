"""A collection in consecutive parts: the form in which one algorithm serves a process and a cluster alike.

A *step* is ``function(part, *arguments)``. It runs wherever its part is, so it must not change its arguments, and it
must be picklable: a module's function, or a method of something small.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

Step = tuple[Callable[..., Any], tuple[Any, ...]]


class ByPart(NamedTuple):
    """An argument that has a value for each part."""

    values: Sequence[Any]


class ByRow(NamedTuple):
    """An argument that has a row for each document. A part gets its own rows."""

    values: Any  # an array, or anything with ``take``


class _Own(NamedTuple):
    place: int  # among a part's own arguments


class Plan(NamedTuple):
    """Steps to take in turn, and for each part the arguments that are its own."""

    steps: tuple[Step, ...]
    own: list[tuple[Any, ...]]


def follow(part: Any, steps: Sequence[Step], own: Sequence[Any]) -> Any:
    for function, arguments in steps:
        part = function(part, *(own[each.place] if type(each) is _Own else each for each in arguments))
    return part


def added(one: Any, other: Any) -> Any:
    return tuple(map(added, one, other)) if type(one) is tuple else one + other


class Holder:
    """Where the parts are. This one has them in this process."""

    def __init__(self, parts: Iterable[Any]) -> None:
        self.parts = list(parts)

    def each(self, plan: Plan) -> Iterator[Any]:
        return (follow(part, plan.steps, own) for part, own in zip(self.parts, plan.own, strict=True))

    def sum(self, plan: Plan) -> Any:
        return reduce(added, self.each(plan))

    def keep(self, plan: Plan) -> "Holder":
        return Holder(self.each(plan))

    def leaving(self) -> None:
        """Hears that all of the parts are about to be brought into this process."""


class _Chained(Holder):
    """The parts of several collections, one after another."""

    def _split(self, plan: Plan) -> Iterator[tuple[Holder, Plan]]:
        ends = np.cumsum([0, *(len(parts.sizes) for parts in self.parts)]).tolist()
        for parts, (start, stop) in zip(self.parts, pairwise(ends), strict=True):
            mapped = parts.map(follow, plan.steps, ByPart(plan.own[start:stop]))
            yield mapped.holder, mapped.plan

    def each(self, plan: Plan) -> Iterator[Any]:
        return chain.from_iterable(holder.each(own) for holder, own in self._split(plan))

    def sum(self, plan: Plan) -> Any:
        return reduce(added, (holder.sum(own) for holder, own in self._split(plan)))

    def keep(self, plan: Plan) -> Holder:
        pairs = zip(self.parts, self._split(plan), strict=True)
        return _Chained(Parts(holder.keep(own), parts.sizes) for parts, (holder, own) in pairs)


class Parts:
    """``sizes`` has each part's number of documents. Iterating brings the parts here, one at a time."""

    def __init__(self, holder: Holder, sizes: Sequence[int]) -> None:
        self.holder, self.sizes = holder, list(sizes)
        self.plan = Plan((), [()] * len(self.sizes))

    @classmethod
    def of(cls, *parts: Any) -> Self:
        """Parts that are in this process. ``Parts`` are returned as they are."""
        return parts[0] if isinstance(parts[0], cls) else cls(Holder(parts), list(map(len, parts)))

    def __len__(self) -> int:
        return sum(self.sizes)

    def __iter__(self) -> Iterator[Any]:
        self.holder.leaving()
        return self.holder.each(self.plan)

    def __add__(self, other: "Parts") -> "Parts":
        return Parts(_Chained([self, other]), [*self.sizes, *other.sizes])

    def __repr__(self) -> str:
        return f"<{len(self):,} documents in {len(self.sizes):,} parts>"

    @property
    def is_whole(self) -> bool:
        """Whether there is one part, and it is in this process."""
        return len(self.sizes) == 1 and type(self.holder) is Holder

    @property
    def bounds(self) -> np.ndarray:
        """Each part's first document, and the total."""
        return np.cumsum([0, *self.sizes])

    def map(self, function: Callable[..., Any], *arguments: Any) -> Self:
        """Add a step that keeps each part's documents. It is taken each time the parts are used, until ``keep``."""
        mapped, own, shared = copy(self), self.plan.own, []
        for argument in arguments:
            if type(argument) is ByRow:
                argument = ByPart([_rows(argument.values, *span) for span in pairwise(self.bounds.tolist())])
            if type(argument) is ByPart:
                own = [(*before, value) for before, value in zip(own, argument.values, strict=True)]
                argument = _Own(len(own[0]) - 1)
            shared.append(argument)
        mapped.plan = Plan((*self.plan.steps, (function, tuple(shared))), own)
        return mapped

    def keep(self) -> Self:
        """Take the steps now, and hold the results where they are. Later steps may change a kept part in place."""
        kept = copy(self)
        if self.plan.steps:
            kept.holder, kept.plan = self.holder.keep(self.plan), Plan((), [()] * len(self.sizes))
        return kept

    def each(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        return self.holder.each(self.map(function, *arguments).plan)

    def sum(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The sum of a step's results. Tuples are added item by item."""
        return self.holder.sum(self.map(function, *arguments).plan)

    def apply(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Take a step that changes kept parts."""
        self.map(function, *arguments).sum(_nothing)

    def joined(self, function: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """A step's arrays, one after another."""
        arrays = list(self.each(function, *arguments))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def take(self, rows: np.ndarray) -> Self:
        """The documents with these numbers, which must ascend. They stay where they are."""
        if len(rows) == len(self):
            return self
        bounds = self.bounds
        own = [
            some - first
            for some, first in zip(np.split(rows, np.searchsorted(rows, bounds[1:-1])), bounds, strict=False)
        ]
        taken = self.map(_take, ByPart(own))
        taken.sizes = list(map(len, own))
        return taken


def _nothing(result: Any) -> int:
    return 0


def _rows(values: Any, start: int, stop: int) -> Any:
    if isinstance(values, np.ndarray):
        return values[start:stop]
    return values if stop - start == len(values) else values.take(np.arange(start, stop))


def _take(part: Any, rows: np.ndarray) -> Any:
    return part.take(rows)
