"""A parser process. It reads lists of files from stdin, and answers with their pieces and a None after each file."""

import faulthandler
import gc
import marshal
import os
import signal
import sys
from contextlib import suppress
from io import BufferedReader
from typing import IO, Any

from textlode.reading.formats import read_file
from textlode.reading.formats.items import FileReading
from textlode.reading.formats.small_files import read_harmless
from textlode.reading.limits import Limits

if sys.platform == "win32":
    TIMED_OUT = 1  # the exit code
else:
    TIMED_OUT = -signal.SIGALRM
_PREFIX = 8  # bytes that hold a message's length


def send(pipe: IO[bytes], message: Any) -> None:
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(_PREFIX) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """The next message. Raises EOFError if the other process has gone."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(_PREFIX))))


def receive_waiting(pipe: BufferedReader) -> list[Any]:
    """The next message, and any that have come after it."""
    waiting, end = len(pipe.peek()), 0
    messages: list[Any] = []
    while not messages or end < waiting:
        size = int.from_bytes(pipe.read(_PREFIX))
        try:
            messages.append(marshal.loads(pipe.read(size)))
        except (EOFError, ValueError):
            if not messages:
                raise
        end += _PREFIX + size
    return messages


def _watch(seconds: float) -> None:
    """End this process after so long, even if it hangs in compiled code. Zero calls that off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    gc.set_threshold(100_000)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a parser prints must not pass for an answer.
    settings, scratch, format, sheet, encoding = receive(sys.stdin.buffer)
    limits = Limits(**settings)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, limits.memory_bytes))

    reading = FileReading(limits, scratch, sheet, encoding, _watch)
    with suppress(EOFError, BrokenPipeError):
        while True:
            requests, byte_range = receive(sys.stdin.buffer)
            if byte_range is None:  # They are harmless, and are answered all at once.
                send(answers, read_harmless(requests, format, FileReading(limits, scratch, sheet, encoding)))
                continue
            reading.byte_range = byte_range
            for path, name, file_name in requests:
                reading.alive()
                for piece in read_file(path, name, file_name, format, reading):
                    _watch(0)  # Waiting for the main process is not hanging.
                    send(answers, piece)
                    reading.alive()
                _watch(0)
                send(answers, None)
