"""The driver's handle on the shards: it starts their actors, and repeats a question until all have answered."""

import os
import pickle
import threading
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from textlode.core.errors import ClusterError, InputError, TextlodeError
from textlode.distributed import shard_server
from textlode.distributed.cluster import Cluster
from textlode.distributed.shard_server import Lacking, Opening, ShardServer, Unopened
from textlode.distributed.shards import cut
from textlode.index.directory import Directory
from textlode.index.snapshot import Snapshot

_SHARDS_A_NODE = 2
_MOST_OPENINGS = 8  # of one shard for one question


class Servers:
    """An index's actors. They start at its first search, and go on from one commit to the next."""

    def __init__(self, cluster: Cluster, directory: Directory) -> None:
        cluster.require_shared([str(directory.path)])
        self.cluster, self._starting = cluster, threading.Lock()
        self._actors: list[Any] = []

    @cached_property
    def most(self) -> int:
        asked = os.environ.get("TEXTLODE_SHARDS") or str(
            min(self.cluster.cores, _SHARDS_A_NODE * len(self.cluster.nodes))
        )
        if not asked.isdecimal():
            raise InputError(f"TEXTLODE_SHARDS must be a whole number from 1 up, not {asked!r}.")
        return max(int(asked), 1)

    def first(self, count: int) -> list[Any]:
        with self._starting:
            if missing := range(len(self._actors), count):
                self._actors += self.cluster.actors(ShardServer, missing)
            return self._actors[:count]


class Shards:
    """One commit, as the actors serve it."""

    def __init__(self, snapshot: Snapshot, servers: Servers) -> None:
        self._snapshot, self._servers, self._commit = snapshot, servers, os.urandom(8)
        self.cluster = servers.cluster
        self._opened: set[int] = set()  # the shards that have answered for this commit

    @cached_property
    def _openings(self) -> list[Opening]:
        snapshot = self._snapshot
        return [Opening(shard, snapshot.sizes) for shard in cut(snapshot, self._servers.most)]

    @cached_property
    def _actors(self) -> list[Any]:
        return self._servers.first(len(self._openings))

    @cached_property
    def bases(self) -> list[int]:
        return [opening.shard.base for opening in self._openings]

    def locate(self, doc: int) -> tuple[int, int]:
        """A document's shard, and its number there."""
        number = bisect_right(self.bases, doc) - 1
        return number, doc - self.bases[number]

    def ask_all(self, question: Callable[..., Any], *arguments: Any) -> list[Any]:
        return list(self.ask(question, dict.fromkeys(range(len(self.bases)), arguments)).values())

    def ask(self, question: Callable[..., Any], arguments: Mapping[int, tuple[Any, ...]]) -> dict[int, Any]:
        """The answers of some shards, each to its own arguments: all of them, or an error."""
        answers: dict[int, Any] = dict.fromkeys(arguments)
        waiting, openings = list(arguments), dict.fromkeys(arguments, 0)
        sums: dict[int, dict[Any, Any]] = {}
        while waiting:
            unopened = {n for n in waiting if n not in self._opened or isinstance(answers[n], Unopened)}
            calls = [self._call(n, n in unopened, sums.get(n), question, arguments[n]) for n in waiting]
            answers.update(zip(waiting, map(pickle.loads, self.cluster.get(calls)), strict=True))
            self._opened.update(waiting)
            if mistakes := [answer for answer in answers.values() if isinstance(answer, TextlodeError)]:
                raise mistakes[0]
            waiting = [number for number in waiting if isinstance(answers[number], Lacking | Unopened)]
            for number in waiting:
                openings[number] += isinstance(answers[number], Unopened)
                if openings[number] > _MOST_OPENINGS:
                    raise ClusterError("A shard's worker keeps restarting. Check that its node has memory to spare.")
            sums = self._add_up({n: answers[n].args[0] for n in waiting if isinstance(answers[n], Lacking)})
        return answers

    def _call(self, number: int, opening: bool, sums: Any, question: Callable[..., Any], arguments: Any) -> Any:
        message = (self._commit, opening and self._openings[number], sums or {}, question, arguments)
        return self._actors[number].answer.remote(pickle.dumps(message))

    def _add_up(self, lacking: dict[int, dict[Any, Any]]) -> dict[int, dict[Any, Any]]:
        """For each shard that sent subtotals, the sums over all shards. Subtotals that were not sent are fetched."""
        wanted = dict.fromkeys(total for own in lacking.values() for total in own)
        subtotals = [lacking.get(number, {}) for number in range(len(self.bases))]
        missing = ([total for total in wanted if total not in own] for own in subtotals)
        rest = {number: (more,) for number, more in enumerate(missing) if more}
        for number, more in self.ask(shard_server.subtotals_of, rest).items() if rest else ():
            subtotals[number] = subtotals[number] | more
        sums = {total: sum(own[total] for own in subtotals) for total in wanted}
        return {number: {total: sums[total] for total in own} for number, own in lacking.items()}
