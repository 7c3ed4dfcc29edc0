"""Reads files in order, in parser processes that may crash or hang without harm. Each starts when it is needed."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from queue import Empty, Queue
from typing import IO, Any, cast

from textlode.core.threads import thread_count
from textlode.reading.formats import format_by_name, is_plain, read_file
from textlode.reading.formats.items import SKIPPED, Job, Piece
from textlode.reading.formats.worker import TIMED_OUT, receive, send
from textlode.reading.options import ReadOptions

Request = tuple[str, str, str]  # the path to open, the name to give, the file name that hints at the format
_TASK_BYTES = 1 << 20
_TASK_FILES = 64
_AHEAD_BYTES = 96 << 20  # of files that are parsed while the consumer is busy
_START = "import sys; sys.path[:] = sys.argv[1:]; from textlode.reading.formats.worker import main; main()"
# Tesseract is faster with one thread a process, and glibc would hand each page's memory back to the system.
_ENVIRONMENT = {"OMP_THREAD_LIMIT": "1", "MALLOC_TRIM_THRESHOLD_": str(1 << 28), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}


class Pool:
    def __init__(self, options: ReadOptions, scratch: str, threads: int | None) -> None:
        self.options, self.scratch = options, scratch
        self.size = thread_count(threads)
        self.threads = ThreadPoolExecutor(self.size, thread_name_prefix="textlode-read")
        self.idle: list[subprocess.Popen[bytes]] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self.closed = False
        self.lock = threading.Lock()

    def read(self, requests: Sequence[Request], sizes: Sequence[int]) -> Generator[Piece | None, None, None]:
        """The pieces of each file, and a None after each file."""
        tasks = deque(_tasks(requests, sizes))
        started: deque[tuple[list[Request], int, Queue[Any] | None, Future[None] | None]] = deque()
        ahead = 0
        try:
            while tasks or started:
                while tasks and (ahead < _AHEAD_BYTES or len(started) <= self.size):
                    task, size = tasks.popleft()
                    queue: Queue[Any] | None = None if self._is_harmless(task) else Queue(16 * _TASK_FILES)
                    started.append((task, size, queue, self.threads.submit(self._run, task, queue) if queue else None))
                    ahead += size
                task, size, queue, future = started[0]
                if queue and future:
                    yield from iter(queue.get, ...)
                    future.result()
                else:
                    for request in task:
                        yield from read_file(*request, self.options.format, Job(self.options.limits, self.scratch))
                        yield None
                started.popleft()
                ahead -= size
        finally:
            self._close([(queue, future) for _, _, queue, future in started if queue and future])

    def _is_harmless(self, task: list[Request]) -> bool:
        """Whether a task needs no parser that could crash, by its files' names and first bytes."""
        return all(is_plain(path, self.options.format or format_by_name(file_name)) for path, _, file_name in task)

    def _run(self, task: list[Request], queue: "Queue[Any]") -> None:
        try:
            waiting = deque(task)
            while waiting and (process := self._process()):
                try:
                    send(cast(IO[bytes], process.stdin), list(waiting))
                    while waiting and not self.closed:
                        piece = receive(cast(IO[bytes], process.stdout))
                        queue.put(piece)
                        if piece is None:
                            waiting.popleft()
                    self.idle.append(process)
                except (EOFError, OSError, ValueError):
                    queue.put((SKIPPED, waiting.popleft()[1], self._cause_of_death(process)))
                    queue.put(None)
        finally:
            queue.put(...)

    def _process(self) -> "subprocess.Popen[bytes] | None":
        with self.lock:
            if self.closed:
                return None
            if self.idle:
                return self.idle.pop()
            # -P: no module is taken from the current folder, which may be the one being read.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *filter(None, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,
            )
            self.processes.append(process)
        _widen(cast(IO[bytes], process.stdout))
        send(
            cast(IO[bytes], process.stdin),
            (asdict(self.options.limits), self.scratch, self.options.format, self.options.sheet),
        )
        return process

    def _cause_of_death(self, process: "subprocess.Popen[bytes]") -> tuple[str, bool]:
        with self.lock:
            code = _end(process)
        if code == TIMED_OUT:
            return f"the parser made no progress for {self.options.limits.seconds:g} seconds", False
        return "it crashed the parser", code == -9  # The system kills for lack of memory, which may pass.

    def _close(self, unfinished: "list[tuple[Queue[Any], Future[None]]]") -> None:
        with self.lock:
            self.closed = True
            for process in self.processes:
                _end(process)
        self.threads.shutdown(wait=False, cancel_futures=True)
        for queue, future in unfinished:
            while not future.done():
                with suppress(Empty):
                    queue.get(timeout=0.01)
        for process in self.processes:
            with suppress(OSError), process:  # closes its pipes
                pass


def _tasks(requests: Sequence[Request], sizes: Sequence[int]) -> Iterator[tuple[list[Request], int]]:
    task: list[Request] = []
    total = 0
    for request, size in zip(requests, sizes, strict=True):
        task.append(request)
        total += size + (_TASK_BYTES if format_by_name(request[2]) in ("pdf", "postscript", "image") else 0)
        if total >= _TASK_BYTES or len(task) == _TASK_FILES:
            yield task, total
            task, total = [], 0
    if task:
        yield task, total


def _widen(pipe: IO[bytes]) -> None:
    """Let a process work on while this one holds the GIL."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _end(process: "subprocess.Popen[bytes]") -> int:
    """Stop a process, with any program that it started, and return its exit code."""
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    return process.wait()
