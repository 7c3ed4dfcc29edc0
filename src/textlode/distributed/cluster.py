"""The connection to Ray, and the two ways to use it: a map of tasks, and actors."""

import logging
import math
import os
import pickle
import socket
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from logging.handlers import BufferingHandler
from typing import Any, TypeVar
from urllib.parse import urlsplit

from textlode.core.errors import ClusterError, InputError, TextlodeError, import_extra
from textlode.core.progress import logger, notice

Result = TypeVar("Result")

LOCAL = "local"
RETRIES = 4  # of a task or a call whose worker was lost
_AHEAD = 2  # tasks a core that may be under way, or done and not yet taken
_INLINE_BYTES = 50_000
_PATIENCE = 5  # seconds for an address to answer
_connecting = threading.Lock()
_addresses: set[str] = set()  # those that led to the cluster that this process has joined


class Cluster:
    """A process joins one cluster, and stays. "auto" is the one that it has joined, or else the one running here."""

    def __init__(self, address: str) -> None:
        if not isinstance(address, str) or not address.strip():
            raise InputError(f"ray takes a cluster's address, such as 'local', 'auto' or 'head:6379', not {address!r}.")
        self.ray = import_extra("ray", "ray")
        with _connecting:
            if not self.ray.is_initialized():
                self._join(address)
                _addresses.clear()
                _addresses.add(address)
            elif address not in (*_addresses, "auto", joined := self.ray.get_runtime_context().gcs_address):
                raise ClusterError(f"This process has joined the Ray cluster at {joined}. Use it with ray='auto'.")
        self._task = self.ray.remote(num_cpus=1, max_retries=RETRIES)(_run)
        self._told: set[str] = set()

    def _join(self, address: str) -> None:
        with suppress(AttributeError):  # These names are private. Without them, Ray prints where it likes.
            _keep_off_stdout(self.ray._private.worker)
        os.environ["RAY_IGNORE_UNHANDLED_ERRORS"] = "1"  # When many workers are lost, we report the first.
        quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
        try:
            if address == LOCAL:
                from textlode.core.threads import thread_count
                from textlode.distributed.private import private_cluster

                with private_cluster():
                    self.ray.init(LOCAL, num_cpus=thread_count(), num_gpus=0, include_dashboard=False, **quiet)
                return
            if address != "auto":  # Ray itself would try for minutes.
                place = urlsplit(f"//{address}")
                if "/" in address or not place.hostname or not place.port:
                    raise ValueError("an address is local, auto or HOST:PORT")
                socket.create_connection((place.hostname, place.port), _PATIENCE).close()
            self.ray.init(address, **quiet)
        except ClusterError:
            raise
        except self.ray.exceptions.AuthenticationError as error:
            raise ClusterError(
                f"The Ray cluster {address!r} wants its token. Set RAY_AUTH_MODE=token, and RAY_AUTH_TOKEN to the "
                "secret that its nodes have."
            ) from error
        except Exception as error:  # Ray raises a bare one when a node is slow to start.
            raise ClusterError(
                f"Cannot join the Ray cluster {address!r}: {_gist(error)}. Run this on one of the cluster's nodes, "
                "with the address that 'ray start --head' printed, or use 'local' to start a cluster here."
            ) from error

    @property
    def nodes(self) -> list[dict[str, Any]]:
        """Those that can work."""
        return [node for node in self.ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]

    @property
    def cores(self) -> int:
        return max(1, int(sum(node["Resources"]["CPU"] for node in self.nodes)))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Raise a worker's error as it would be raised here, and say what to do about Ray's own."""
        try:
            yield
        except self.ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), TextlodeError):
                raise cause from None
            raise ClusterError(
                f"The work failed on the cluster: {_gist(cause or error)}. Check with 'ray status' that the nodes are "
                "up, have memory to spare and have textlode installed, then run it again."
            ) from error

    def get(self, references: Sequence[Any]) -> list[Any]:
        with self._errors():
            return self.ray.get(list(references))

    def pack(self, value: Any) -> bytes:
        """Ray would hand arrays over read-only, and kernels are compiled for arrays that they may write."""
        return self.ray.cloudpickle.dumps(value, protocol=4)

    def share(self, value: Any) -> Any:
        """``pack``, for an argument of many calls. It reaches each node once."""
        return self.ray.put(data) if len(data := self.pack(value)) > _INLINE_BYTES else data

    def results(self, calls: Iterator[Any], ahead: int, cancel: bool = False) -> Generator[Any, None, None]:
        """The unpickled result of each call, in order. ``calls`` starts each as it is asked for it.

        At most ``ahead`` are under way or waiting. ``cancel`` ends those if the caller stops early; it is for tasks.
        """
        running = deque(islice(calls, ahead))
        try:
            while running:
                result = self.get([running[0]])[0]
                running.popleft()
                running.extend(islice(calls, 1))
                yield pickle.loads(result)
        finally:
            for reference in running if cancel and self.ray.is_initialized() else ():
                self.ray.cancel(reference, force=True)

    def _value(self, result: tuple[Any, list[str]], quiet: bool = False) -> Any:
        """The value in what ``_run`` returned, after raising its error or passing on its notices."""
        value, notices = result
        if isinstance(value, TextlodeError):
            raise value
        for message in () if quiet else notices:
            if message not in self._told:
                self._told.add(message)
                notice(message)
        return value

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any, ahead: int = 0, quiet: bool = False
    ) -> Iterator[Result]:
        """``function(item, *shared)`` for each item, in order. A task may run again, so it must be safe to repeat.

        Two tasks a core, or else ``ahead``, may be under way or done and waiting. ``quiet`` drops their notices.
        """
        call = self.share((function, shared))
        started = (self._task.remote(call, self.pack(item)) for item in items)
        with closing(self.results(started, ahead or _AHEAD * self.cores, cancel=True)) as results:
            for result in results:
                yield self._value(result, quiet)

    def shuffle(
        self,
        split: Callable[..., list[Any]],
        items: Iterable[Any],
        count: int,
        join: Callable[..., Result],
        *shared: Any,
    ) -> list[Result]:
        """``split(item, *shared)`` gives ``count`` pieces, and ``join`` takes each n-th. No piece comes here."""
        call = self.share((split, shared))
        splitting = self.ray.remote(num_returns=count + 1, max_retries=RETRIES)(_split)
        pieces = [splitting.remote(call, self.pack(item)) for item in items]
        joining = self.ray.remote(max_retries=RETRIES)(join)
        return self.get([joining.remote(*own) for own in list(zip(*pieces, strict=True))[:count]])

    def actors(self, kind: type, numbers: range) -> list[Any]:
        """Actors that go round the nodes by their numbers. A lost one starts afresh on any node.

        They reserve no core, so that tasks can run beside them. Ray places an actor that reserves nothing at random,
        so each reserves a byte.
        """
        cores = [(core, node["NodeID"]) for node in self.nodes for core in range(math.ceil(node["Resources"]["CPU"]))]
        places = [_on_node(node) for _, node in sorted(cores)] or ["DEFAULT"]
        remote = self.ray.remote(num_cpus=0, memory=1, max_restarts=-1, max_task_retries=RETRIES)(kind)
        return [remote.options(scheduling_strategy=places[number % len(places)]).remote() for number in numbers]

    def require_shared(self, paths: Sequence[str]) -> None:
        """Check that every node has this version of textlode, and sees the files that this process does."""
        nodes, (own, visible) = self.nodes, _survey(paths)
        tasks = (self._task.options(num_cpus=0, scheduling_strategy=_on_node(node["NodeID"])) for node in nodes)
        asked = (task.remote(self.pack((_survey, ())), self.pack(paths)) for task in tasks)
        for node, (theirs, seen) in zip(nodes, map(self._value, self.results(asked, len(nodes))), strict=True):
            name = node["NodeManagerAddress"]
            if theirs != own:
                raise ClusterError(f"The node {name} has textlode {theirs}, and this is {own}. Install one on all.")
            if hidden := [path for path, there, here in zip(paths, seen, visible, strict=True) if here and not there]:
                raise ClusterError(
                    f"The node {name} cannot see {hidden[0]}. Put the index and its sources on storage that every "
                    "node mounts at the same path."
                )


def _keep_off_stdout(worker: Any) -> None:
    """Ray prints that a worker has died on standard output, where it would be taken for a result."""
    show = worker.print_to_stdstream
    worker.print_to_stdstream = lambda data, ignore_prefix: show(data | {"is_err": True}, ignore_prefix)


def _on_node(id: str) -> Any:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return NodeAffinitySchedulingStrategy(id, soft=True)


def one_core() -> None:
    """In a worker: Ray gives each task one core, so it starts no threads."""
    os.environ["TEXTLODE_THREADS"] = "1"


def _call(call: bytes, item: bytes) -> Any:
    one_core()
    function, shared = pickle.loads(call)
    return function(pickle.loads(item), *shared)


def _split(call: bytes, item: bytes) -> tuple[Any, ...]:
    return *_call(call, item), None  # Ray treats a single result in another way


def _run(call: bytes, item: bytes) -> bytes:
    """In a worker: a task's result, with the notices that it gave."""
    logger.addHandler(kept := BufferingHandler(1000))
    try:
        return pickle.dumps((_call(call, item), [record.getMessage() for record in kept.buffer]), protocol=4)
    except TextlodeError as error:  # If many tasks raised it, as on a full disk, Ray would log a traceback for each.
        return pickle.dumps((error, []))
    finally:
        logger.removeHandler(kept)


def _survey(paths: Sequence[str]) -> tuple[str, list[bool]]:
    return version("textlode"), [os.access(path, os.R_OK) for path in paths]


def _gist(error: BaseException) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0][:300].rstrip(".")
