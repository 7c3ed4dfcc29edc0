"""Compiles kernels before they are called, on several cores. Numba's compiler uses one core in each process."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from threading import Thread
from typing import Any

import numba

from textlode.core.errors import TextlodeError
from textlode.core.forking import global_compiler_lock
from textlode.core.progress import Advance, notice, progress
from textlode.core.threads import thread_count
from textlode.kernels import signatures
from textlode.kernels.cache import KernelCache

_KERNELS_A_PROCESS = 3  # Fewer would not repay its start.
_START = "import sys; sys.path[:] = sys.argv[1:]; from textlode.kernels.compiling import serve; serve()"
_ONLY_FOR_INDEXES = ("index.", "search.")  # Models call some of a group's other kernels, and need none of these.
_groups_begun: set[str] = set()


@cache
def announce() -> None:
    notice("Compiling for this machine. This happens once; later runs start at once.")


def compile_all(threads: int | None = None) -> tuple[int, int]:
    """Compile every kernel. Returns how many there are, and how many of those were not in the cache."""
    _groups_begun.update(signatures.groups())
    lines = [line for group in signatures.groups().values() for line in group]
    if not isinstance(signatures.parse(lines[0])[0]._cache, KernelCache):  # Numba's own suits only one process.
        _compile_together(lines, 1)
        return len(lines), len(lines)
    missing = [line for line in lines if _is_missing(line)]
    _compile_together(missing, thread_count(threads))
    for line in filter(_is_missing, missing):  # what a worker failed at
        _compile(line)
        if _is_missing(line):
            raise TextlodeError(
                "Cannot keep the compiled code. Set NUMBA_CACHE_DIR to a folder of yours that has room."
            )
    return len(lines), len(missing)


def compile_with_its_group(kernel: Any, signature: Any) -> Any:
    """A kernel's ``compile``. The first kernel that a first ``index`` or ``search`` lacks brings the others with it."""
    with global_compiler_lock:
        if isinstance(signature, tuple) and not kernel._cache.find(signature):
            _compile_group_of(signatures.line_of(kernel, signature))
        return type(kernel).compile(kernel, signature)


def _compile_group_of(line: str) -> None:
    for name, lines in signatures.groups().items():
        if line in lines and line.startswith(_ONLY_FOR_INDEXES) and name not in (*_groups_begun, signatures.OTHERS):
            _groups_begun.add(name)
            if (threads := thread_count()) > 1:
                with suppress(Exception):  # A kernel that fails here fails again, and says why, if it is ever called.
                    _compile_together([line for line in lines if _is_missing(line)], threads)


def _is_missing(line: str) -> bool:
    kernel, signature = signatures.parse(line)
    return not kernel._cache.find(signature)


def _compile(line: str) -> None:
    kernel, signature = signatures.parse(line)
    type(kernel).compile(kernel, signature)


def _compile_together(lines: Sequence[str], processes: int) -> None:
    """This process and some workers each take the next line, until none is left."""
    if not lines:
        return
    announce()
    waiting = deque(lines)
    with progress("Compiling", len(lines)) as advance, ExitStack() as workers:
        feeders = []
        for _ in range(min(processes - 1, len(lines) // _KERNELS_A_PROCESS)):
            with suppress(OSError):
                worker = workers.enter_context(_start_worker())
                feeders.append(Thread(target=_feed, args=(worker, waiting, advance)))
                feeders[-1].start()
                workers.callback(feeders[-1].join)
                workers.callback(worker.kill)
        for line in _taken(waiting):
            _compile(line)
            advance(1)
        for feeder in feeders:
            feeder.join()


def _taken(waiting: deque[str]) -> Iterator[str]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _start_worker() -> "subprocess.Popen[bytes]":
    # -P: no module is taken from the current folder, which may be the one being indexed.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *filter(None, sys.path)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR, "TEXTLODE_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )


def _feed(worker: "subprocess.Popen[bytes]", waiting: deque[str], advance: Advance) -> None:
    assert worker.stdin and worker.stdout
    with suppress(OSError):
        for line in _taken(waiting) if worker.stdout.readline() else ():
            worker.stdin.write(f"{line}\n".encode())
            if not worker.stdout.readline():
                return
            advance(1)


def serve() -> None:
    """In a worker: print a line when ready for a kernel, and compile the one that is read."""
    print(flush=True)
    for line in sys.stdin:
        _compile(line.strip())
        print(flush=True)
