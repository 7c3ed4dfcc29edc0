"""Partitions that are on a cluster: stored ones, which tasks read, and computed ones, which actors hold."""

import pickle
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import count
from typing import Any

from textlode.core.errors import ClusterError
from textlode.core.progress import notice, progress
from textlode.distributed.cluster import Cluster, one_core
from textlode.documents.partitions import Executor, Plan, Step, added, follow

_keys = count()


class _Remote(Executor):
    cluster: Cluster

    def before_loading(self) -> None:
        notice("This method does not run on the shards, so what it needs is brought into this process.")

    def __reduce__(self) -> Any:
        return type(None), ()  # A model that is sent or copied lets go of its training documents.


class Stored(_Remote):
    """Each partition says what to read from shared storage. A task reads it, and is run again if it is lost."""

    def __init__(self, cluster: Cluster, partitions: Sequence[Any]) -> None:
        self.cluster, self.partitions = cluster, list(partitions)

    def each(self, plan: Plan) -> Iterator[Any]:
        with progress("Working on the cluster", len(self.partitions)) as advance:
            for result in self.cluster.map(_follow, zip(self.partitions, plan.own, strict=True), plan.steps):
                advance(1)
                yield result

    @cached_property
    def _workers(self) -> "_Workers":
        return _Workers(self.cluster, len(self.partitions))

    def keep(self, plan: Plan) -> Executor:
        return _Held(self._workers, None, self.partitions).keep(plan)


def _follow(job: tuple[Any, Sequence[Any]], steps: Sequence[Step]) -> Any:
    return follow(job[0], steps, job[1])


class _Workers:
    """An actor for each core. Partition n is with actor n modulo their number. They end when nothing refers to them."""

    def __init__(self, cluster: Cluster, partitions: int) -> None:
        self.cluster, self.actors = cluster, cluster.actors(_Keeper, range(min(cluster.cores, partitions)))
        self.unused: deque[int] = deque()  # the keys of collections to forget


class _Held(_Remote):
    """Partitions in actors' memory. An actor that is lost starts again without its partitions, and the job fails."""

    def __init__(self, workers: _Workers, key: int | None, partitions: Sequence[Any]) -> None:
        self.cluster, self._workers, self._key, self.partitions = workers.cluster, workers, key, list(partitions)
        if key is not None:
            weakref.finalize(self, workers.unused.append, key)

    def _call(self, numbers: range, plan: Plan, steps: Any, target: int | None = None) -> Any:
        actors = self._workers.actors
        jobs = self.cluster.pack([(number, self.partitions[number], plan.own[number]) for number in numbers])
        return actors[numbers[0] % len(actors)].run.remote(self._key, jobs, steps, target)

    def _on_all(self, plan: Plan, target: int | None = None) -> Iterator[Any]:
        actors, steps = self._workers.actors, self.cluster.share(plan.steps)
        while self._workers.unused:
            key = self._workers.unused.popleft()
            for actor in actors:
                actor.forget.remote(key)
        by_actor = (range(first, len(self.partitions), len(actors)) for first in range(len(actors)))
        return self.cluster.results((self._call(numbers, plan, steps, target) for numbers in by_actor), len(actors))

    def each(self, plan: Plan) -> Iterator[Any]:
        steps = self.cluster.share(plan.steps)
        calls = (self._call(range(number, number + 1), plan, steps) for number in range(len(self.partitions)))
        yield from self.cluster.results(calls, len(self._workers.actors))

    def sum(self, plan: Plan) -> Any:
        return reduce(added, self._on_all(plan))

    def keep(self, plan: Plan) -> Executor:
        kept = _Held(self._workers, key := next(_keys), [None] * len(self.partitions))
        deque(self._on_all(plan, key), 0)
        return kept


class _Keeper:
    def __init__(self) -> None:
        one_core()
        self._held: dict[int, dict[int, Any]] = {}

    def run(self, key: int | None, jobs: bytes, steps: bytes, target: int | None) -> bytes:
        """Take the steps on some partitions, held under ``key`` or else given. Keep or sum the results."""
        if key is not None and key not in self._held:
            raise ClusterError("A worker was lost with its share of the documents. Check its node, then run it again.")
        taken, listed = pickle.loads(steps), pickle.loads(jobs)
        results = (follow(given if key is None else self._held[key][n], taken, own) for n, given, own in listed)
        if target is None:
            return pickle.dumps(reduce(added, results), protocol=4)
        self._held[target] = dict(zip((number for number, _, _ in listed), results, strict=True))
        return pickle.dumps(None)

    def forget(self, key: int) -> None:
        self._held.pop(key, None)
