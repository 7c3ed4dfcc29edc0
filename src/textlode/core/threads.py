"""The one thread pool that spreads ``nogil`` kernels over cores."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Generic, TypeVar

from textlode.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None = None) -> int:
    """The threads to use: as many as asked for, else ``TEXTLODE_THREADS``, else one a core that the process may use."""
    asked = os.environ.get("TEXTLODE_THREADS") if threads is None else threads
    if asked is None:
        return min(_cores(), _cpu_quota())
    if not str(asked).isdecimal() or int(asked) < 1:
        raise InputError(f"The number of threads must be a whole number from 1 up, not {asked!r}.")
    return int(asked)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _cpu_quota(root: Path = Path("/")) -> int:
    """The cores' worth of time that Linux's control groups allow this process, as ``docker run --cpus`` sets it.

    The smallest quota from its own group upwards holds. A container may see its own group as the top one.
    """
    quotas = [sys.maxsize]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text("utf-8", "replace").splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            own = PurePosixPath(path.lstrip("/"))
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]  # versions 1 and 2
            for group in own, *own.parents:
                folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / group
                with suppress(OSError, ValueError):  # No quota is written as "max", or as -1.
                    quota, period = map(int, " ".join((folder / name).read_text("utf-8") for name in names).split())
                    quotas += [math.ceil(quota / period)] if quota > 0 else []
    return min(quotas)


def limit_library_threads() -> None:
    """Hold Arrow, BLAS and the tokenizers to the quota, which they do not read. Call it before they are imported."""
    if _cpu_quota() < _cores():
        for name in "OMP_NUM_THREADS", "RAYON_NUM_THREADS":
            os.environ.setdefault(name, str(_cpu_quota()))


class Mutex:
    """A re-entrant lock that is free in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._by_process.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *error: object) -> None:
        if lock := self._by_process.get(os.getpid()):
            lock.release()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, because threads do not survive a fork. It starts threads only as they are needed."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="textlode")


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> list[Result]:
    """Apply ``function`` to each item on up to ``threads`` threads, and return the results in order.

    The caller works too, so calls may nest. After an error or Ctrl-C no new item starts, and the
    call raises once the running ones have ended.
    """
    tasks = list(items)
    helpers = min(thread_count(threads), len(tasks)) - 1 if len(tasks) > 1 else 0
    if not helpers:
        return [function(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    waiting = iter(range(len(tasks)))
    lock, stop = threading.Lock(), threading.Event()

    def work() -> None:
        try:
            while not stop.is_set():
                with lock:
                    number = next(waiting, None)
                if number is not None:
                    results[number] = function(tasks[number])
                else:
                    break
        finally:
            stop.set()

    futures = [_pool(os.getpid()).submit(work) for _ in range(helpers)]
    try:
        work()
    finally:
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return results


class Task(Generic[Result]):
    """Work that is done on another thread if it is started, and otherwise when its result is asked for."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = work
        self._future: Future[Result] | None = None

    def start(self) -> None:
        self._future = _pool(os.getpid()).submit(self._work)

    def result(self) -> Result:
        return self._future.result() if self._future else self._work()

    def abandon(self) -> None:
        """Return once the work is not running. Its result or error is dropped."""
        if self._future and not self._future.cancel():
            wait([self._future])


def chunks(length: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(length)`` into (start, stop) pairs. Fixed sizes make sums the same at any thread count."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]
