"""Reads files in order, on all cores. Parsers that may crash or hang run in processes, which start when needed.

So do thousands of small files, in bulk, since opening them in threads only passes the GIL round.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from io import BufferedReader
from itertools import chain, pairwise
from queue import Empty, Queue
from typing import IO, Any, cast

from textlode.core.threads import thread_count
from textlode.reading.formats import HARMLESS
from textlode.reading.formats.detection import format_by_name, is_mailbox
from textlode.reading.formats.items import RISKY, SKIPPED, WHOLE, FileReading, Piece
from textlode.reading.formats.small_files import Request, read_harmless
from textlode.reading.formats.worker import TIMED_OUT, receive, receive_waiting, send
from textlode.reading.options import ReadOptions
from textlode.reading.walk import File

Answers = list[Piece | None]
_TASK_BYTES, _RANGE_BYTES, _LIGHT_BYTES = 1 << 20, 2 << 20, 8 << 10
_TASK_FILES, _BULK_FILES = 64, 1500
_BULK_FROM = 3000  # files, which take longer to read than a process takes to start
_PAGES_APART_FROM = 32 << 20  # bytes of web pages, which take longer to read than a process takes to load their scanner
_FILE_BYTES = 2000  # about the memory that a file's answer takes besides its text
_SLOW = ("pdf", "postscript", "image")  # formats of which one small file may be work enough for a task
_PIPE_BYTES = 1 << 20
_ANSWERS_AHEAD = 64  # lists of them, for each task
_GATHERING_SECONDS = 0.002  # Waking for each small answer would cost more than parsing it.
_AHEAD_BYTES = 96 << 20  # of files that are parsed while the consumer is busy
_START = "import sys; sys.path[:] = sys.argv[1:]; from textlode.reading.formats.worker import main; main()"
# One thread a process is fastest, and glibc would hand each page's memory back to the system.
_ENVIRONMENT = {
    "OMP_THREAD_LIMIT": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
}


@dataclass
class _Task:
    """Neighbouring files that are read together, or a ``byte_range`` of one large mailbox."""

    is_harmless: bool  # by their names, so that they can be read in this process
    requests: list[Request] = field(default_factory=list)
    size: int = 0
    byte_range: tuple[int, int] = WHOLE

    def takes(self, is_harmless: bool, most_files: int) -> bool:
        is_full = self.size >= _TASK_BYTES or len(self.requests) >= most_files or self.byte_range != WHOLE
        return is_harmless == self.is_harmless and not is_full

    @property
    def is_light(self) -> bool:
        """Whether another thread would only fight this one for the GIL."""
        return self.is_harmless and len(self.requests) <= _TASK_FILES and self.size < _LIGHT_BYTES * len(self.requests)

    @property
    def is_apart(self) -> bool:
        """Whether it is read in a process."""
        return not self.is_harmless or len(self.requests) > _TASK_FILES

    @property
    def memory(self) -> int:
        return self.size + _FILE_BYTES * len(self.requests)


class Pool:
    """Reads some files once, and must be closed. ``scratch`` is a folder that lasts until then.

    ``streams`` has the request for a copy of each of the files that is a stream, by its path.
    """

    def __init__(
        self, files: Sequence[File], streams: Mapping[str, Request], options: ReadOptions, threads: int | None
    ) -> None:
        self.files, self.options = files, options
        sizes = [file.size for file in files]
        requests = [
            streams[file.path] if file.is_stream else (file.path, file.name, file.path.rpartition(os.sep)[2])
            for file in files
        ]
        self.size = thread_count(threads)
        self._tasks = deque(_tasks(requests, sizes, options.format, self.size > 1))
        self._started: deque[tuple[_Task, Queue[Any], Future[None] | None]] = deque()
        self._ahead = 0
        self._folder = tempfile.TemporaryDirectory(prefix="textlode-")
        self.scratch = self._folder.name
        self.threads = ThreadPoolExecutor(self.size, thread_name_prefix="textlode-read")
        self.idle: list[subprocess.Popen[bytes]] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self.closed = False
        self.lock = threading.Lock()

    def serves(self, files: Sequence[File], options: ReadOptions) -> bool:
        """Whether it has yet to give just what another pool would for these."""
        return not self.closed and _for_parsers(options) == _for_parsers(self.options) and files == self.files

    @property
    def keeps_waiting(self) -> bool:
        """Whether the first files are still being parsed, with nothing to show for it yet."""
        return bool(self._started) and self._started[0][1].empty()

    def start(self, only_apart: bool = False) -> None:
        """Read ahead. With ``only_apart``, no parser is imported here, so the caller may go on with its own imports."""
        while self._tasks and (self._ahead < _AHEAD_BYTES or len(self._started) <= self.size):
            if only_apart and not self._tasks[0].is_apart:
                return
            task, queue = self._tasks.popleft(), Queue[Any](_ANSWERS_AHEAD)
            self._started.append((task, queue, None if task.is_light else self.threads.submit(self._run, task, queue)))
            self._ahead += task.memory

    def read(self) -> Iterator[Piece | None]:
        """The pieces of each file, and a None after each file."""
        while self._tasks or self._started:
            self.start()
            task, queue, future = self._started[0]
            pieces = chain.from_iterable(iter(queue.get, None) if future else self._answers(task))
            yield from pieces if task.byte_range[1] == WHOLE[1] else filter(None, pieces)  # The file goes on.
            if future:
                future.result()
            self._started.popleft()
            self._ahead -= task.memory

    def _run(self, task: _Task, queue: "Queue[Any]") -> None:
        try:
            for answers in self._answers(task):
                queue.put(answers)
        finally:
            queue.put(None)

    def _answers(self, task: _Task) -> Iterator[Answers]:
        return self._read_here(task.requests) if task.is_harmless else self._read_apart(task.requests, task.byte_range)

    def _read_here(self, requests: list[Request]) -> Iterator[Answers]:
        reading = FileReading(self.options.limits, self.scratch, encoding=self.options.encoding)
        answers: Answers = []
        found = self._read_in_bulk(requests) if len(requests) > _TASK_FILES else None
        found = found or read_harmless(requests, self.options.format, reading)
        for request, pieces in zip(requests, found, strict=True):
            if pieces[0][0] == RISKY:
                yield answers
                yield from self._read_apart([request], WHOLE)
                answers = []
            else:
                answers += [*pieces, None]
        yield answers

    def _read_in_bulk(self, requests: list[Request]) -> list[list[Piece]] | None:
        """Many small files, in a process that has a GIL of its own. None if that fails, though no file is at fault."""
        with suppress(EOFError, OSError, ValueError):
            if process := self._process():
                send(cast(IO[bytes], process.stdin), (requests, None))
                found: list[list[Piece]] = receive(cast(IO[bytes], process.stdout))
                self.idle.append(process)
                return found
        return None

    def _read_apart(self, requests: list[Request], byte_range: tuple[int, int]) -> Iterator[Answers]:
        """If the process dies, that file is skipped and another goes on."""
        waiting = deque(requests)
        while waiting and (process := self._process()):
            try:
                send(cast(IO[bytes], process.stdin), (list(waiting), byte_range))
                while waiting and not self.closed:
                    answers = receive_waiting(cast(BufferedReader, process.stdout))
                    for _ in range(answers.count(None)):
                        waiting.popleft()
                    yield answers
                    if waiting:
                        time.sleep(_GATHERING_SECONDS)
                self.idle.append(process)
            except (EOFError, OSError, ValueError):
                yield [(SKIPPED, waiting.popleft()[1], self._cause_of_death(process)), None]

    def _process(self) -> "subprocess.Popen[bytes] | None":
        with self.lock:
            if self.closed:
                return None
            if self.idle:
                return self.idle.pop()
            # -P: no module is taken from the current folder, which may be the one being read.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, *filter(None, sys.path)],
                bufsize=_PIPE_BYTES,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,
            )
            self.processes.append(process)
        _widen(cast(IO[bytes], process.stdout))
        settings, *others = _for_parsers(self.options)
        send(cast(IO[bytes], process.stdin), (settings, self.scratch, *others))
        return process

    def _cause_of_death(self, process: "subprocess.Popen[bytes]") -> tuple[str, bool]:
        with self.lock:
            code = _end(process)
        if code == TIMED_OUT:
            return f"the parser made no progress for {self.options.limits.seconds:g} seconds", False
        return "it crashed the parser", code == -9  # The system kills for lack of memory, which may pass.

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for process in self.processes:
                _end(process)
        self.threads.shutdown(wait=False, cancel_futures=True)
        for _, queue, future in self._started:
            while future and not future.done():
                with suppress(Empty):
                    queue.get(timeout=0.01)
        for process in self.processes:
            with suppress(OSError), process:  # closes its pipes
                pass
        self._started.clear()
        self.processes.clear()
        self._folder.cleanup()


def _for_parsers(options: ReadOptions) -> tuple[Any, ...]:
    return asdict(options.limits), options.format, options.sheet, options.encoding


def _tasks(requests: Sequence[Request], sizes: Sequence[int], format: str | None, has_cores: bool) -> list[_Task]:
    tasks: list[_Task] = []
    formats = [format or format_by_name(request[2]) for request in requests]
    in_bulk = has_cores and len(requests) >= _BULK_FROM
    pages = (size for named, size in zip(formats, sizes, strict=True) if named == "html" and size < _TASK_BYTES)
    pages_apart = has_cores and sum(pages) >= _PAGES_APART_FROM
    for request, size, named in zip(requests, sizes, formats, strict=True):
        if size > 2 * _RANGE_BYTES and not format and is_mailbox(request[0], request[2]):
            byte_ranges = pairwise([*range(0, size, _RANGE_BYTES), WHOLE[1]])
            tasks += [_Task(False, [request], _RANGE_BYTES, byte_range) for byte_range in byte_ranges]
            continue
        is_harmless = named in HARMLESS and not (pages_apart and named == "html" and size < _TASK_BYTES)
        is_bulk = in_bulk and is_harmless and size < _LIGHT_BYTES and named != "html"  # Its scanner is slow to load.
        if not tasks or not tasks[-1].takes(is_harmless, _BULK_FILES if is_bulk else _TASK_FILES):
            tasks.append(_Task(is_harmless))
        tasks[-1].requests.append(request)
        tasks[-1].size += size + (_TASK_BYTES if named in _SLOW else 0)
    return tasks


def _widen(pipe: IO[bytes]) -> None:
    """Let a process work on while this one holds the GIL."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _end(process: "subprocess.Popen[bytes]") -> int:
    """Stop a process, with any program that it started, and return its exit code."""
    if process.returncode is None:
        with suppress(OSError):
            if sys.platform == "win32":  # where Ctrl-C reaches those programs by itself
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
    return process.wait()
