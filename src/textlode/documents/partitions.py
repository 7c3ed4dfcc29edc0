"""A collection in consecutive partitions: the form in which one algorithm serves a process and a cluster alike.

A *step* is ``function(partition, *arguments)``. It runs wherever its partition is, so it must not change its
arguments, and it must be picklable: a module's function, or a method of something small.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import reduce
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

Step = tuple[Callable[..., Any], tuple[Any, ...]]


class ByPartition(NamedTuple):
    """An argument that has a value for each partition."""

    values: Sequence[Any]


class ByRow(NamedTuple):
    """An argument that has a row for each document. A partition gets its own rows."""

    values: Any  # an array, or anything with ``take``


class _Own(NamedTuple):
    place: int  # among a partition's own arguments


class Plan(NamedTuple):
    """Steps to take in turn, and for each partition the arguments that are its own."""

    steps: tuple[Step, ...]
    own: list[tuple[Any, ...]]


def follow(partition: Any, steps: Sequence[Step], own: Sequence[Any]) -> Any:
    for function, arguments in steps:
        partition = function(partition, *(own[each.place] if type(each) is _Own else each for each in arguments))
    return partition


def added(one: Any, other: Any) -> Any:
    return tuple(map(added, one, other)) if type(one) is tuple else one + other


class Executor:
    """Where the partitions are. This one has them in this process."""

    def __init__(self, partitions: Iterable[Any]) -> None:
        self.partitions = list(partitions)

    def each(self, plan: Plan) -> Iterator[Any]:
        return (follow(partition, plan.steps, own) for partition, own in zip(self.partitions, plan.own, strict=True))

    def sum(self, plan: Plan) -> Any:
        return reduce(added, self.each(plan))

    def keep(self, plan: Plan) -> "Executor":
        return Executor(self.each(plan))

    def before_loading(self) -> None:
        """Called before all partitions are loaded into this process."""


class _Chained(Executor):
    """The partitions of several collections, one after another."""

    def _split(self, plan: Plan) -> Iterator[tuple[Executor, Plan]]:
        ends = np.cumsum([0, *(len(partitions.sizes) for partitions in self.partitions)]).tolist()
        for partitions, (start, stop) in zip(self.partitions, pairwise(ends), strict=True):
            mapped = partitions.map(follow, plan.steps, ByPartition(plan.own[start:stop]))
            yield mapped.executor, mapped.plan

    def each(self, plan: Plan) -> Iterator[Any]:
        return chain.from_iterable(executor.each(own) for executor, own in self._split(plan))

    def sum(self, plan: Plan) -> Any:
        return reduce(added, (executor.sum(own) for executor, own in self._split(plan)))

    def keep(self, plan: Plan) -> Executor:
        pairs = zip(self.partitions, self._split(plan), strict=True)
        return _Chained(Partitions(executor.keep(own), partitions.sizes) for partitions, (executor, own) in pairs)


class Partitions:
    """``sizes`` has each partition's number of documents. Iterating brings the partitions here, one at a time."""

    def __init__(self, executor: Executor, sizes: Sequence[int]) -> None:
        self.executor, self.sizes = executor, list(sizes)
        self.plan = Plan((), [()] * len(self.sizes))

    @classmethod
    def of(cls, *partitions: Any) -> Self:
        """Partitions that are in this process. ``Partitions`` are returned as they are."""
        return (
            partitions[0] if isinstance(partitions[0], cls) else cls(Executor(partitions), list(map(len, partitions)))
        )

    def __len__(self) -> int:
        return sum(self.sizes)

    def __iter__(self) -> Iterator[Any]:
        self.executor.before_loading()
        return self.executor.each(self.plan)

    def __add__(self, other: "Partitions") -> "Partitions":
        return Partitions(_Chained([self, other]), [*self.sizes, *other.sizes])

    def __repr__(self) -> str:
        return f"<{len(self):,} documents in {len(self.sizes):,} partitions>"

    @property
    def is_whole(self) -> bool:
        """Whether there is one partition, and it is in this process."""
        return len(self.sizes) == 1 and type(self.executor) is Executor

    @property
    def bounds(self) -> np.ndarray:
        """Each partition's first document, and the total."""
        return np.cumsum([0, *self.sizes])

    def map(self, function: Callable[..., Any], *arguments: Any) -> Self:
        """Add a step that keeps each partition's documents. It is taken at each use, until ``keep``."""
        mapped, own, shared = copy(self), self.plan.own, []
        for argument in arguments:
            if type(argument) is ByRow:
                argument = ByPartition([_rows(argument.values, *span) for span in pairwise(self.bounds.tolist())])
            if type(argument) is ByPartition:
                own = [(*before, value) for before, value in zip(own, argument.values, strict=True)]
                argument = _Own(len(own[0]) - 1)
            shared.append(argument)
        mapped.plan = Plan((*self.plan.steps, (function, tuple(shared))), own)
        return mapped

    def keep(self) -> Self:
        """Take the steps now, and hold the results where they are. Later steps may change a kept partition in place."""
        kept = copy(self)
        if self.plan.steps:
            kept.executor, kept.plan = self.executor.keep(self.plan), Plan((), [()] * len(self.sizes))
        return kept

    def each(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        return self.executor.each(self.map(function, *arguments).plan)

    def sum(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The sum of a step's results. Tuples are added item by item."""
        return self.executor.sum(self.map(function, *arguments).plan)

    def apply(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Take a step that changes kept partitions."""
        self.map(function, *arguments).sum(_nothing)

    def joined(self, function: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """A step's arrays, one after another."""
        arrays = list(self.each(function, *arguments))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def cut(self, count: int) -> "Partitions":
        """If the collection ``is_whole``, it in ``count`` partitions, so that a step needs memory for only one."""
        if not self.is_whole or (count := min(count, len(self))) < 2:
            return self
        rows = np.array_split(np.arange(len(self)), count)
        return Partitions(Executor([*self] * count), list(map(len, rows))).map(_take, ByPartition(rows))

    def take(self, rows: np.ndarray) -> Self:
        """The documents with these numbers, which must ascend. They stay where they are."""
        if len(rows) == len(self):
            return self
        bounds = self.bounds
        own = [
            some - first
            for some, first in zip(np.split(rows, np.searchsorted(rows, bounds[1:-1])), bounds, strict=False)
        ]
        taken = self.map(_take, ByPartition(own))
        taken.sizes = list(map(len, own))
        return taken


def _nothing(result: Any) -> int:
    return 0


def _rows(values: Any, start: int, stop: int) -> Any:
    if isinstance(values, np.ndarray):
        return values[start:stop]
    return values if stop - start == len(values) else values.take(np.arange(start, stop))


def _take(partition: Any, rows: np.ndarray) -> Any:
    return partition.take(rows)
