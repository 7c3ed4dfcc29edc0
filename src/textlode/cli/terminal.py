"""What goes to a person's terminal: text made harmless, notices and progress bars."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from textlode.core.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

# Control codes, and the marks that reverse the direction of text: either could let a document redraw the screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text that a terminal will only show. Its length is unchanged, so offsets into it still hold."""
    return _UNSAFE.sub(" ", text)


def shortened(text: str) -> str:
    """Text with the paths under the working folder written from there."""
    try:
        here = os.getcwd()  # noqa: PTH109
    except OSError:
        return text
    return re.sub(rf"(?<!\S){re.escape(here + os.sep)}(?=\S)", "", text)


def prepare_output() -> None:
    """No character stops a command, and what Windows sends to a file or a pipe is UTF-8, as it is elsewhere."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
        sys.stdout.reconfigure(encoding="utf-8" if utf8 else None, errors="replace")


def tell(message: str) -> None:
    """Print a line for the user on stderr."""
    print(harmless(message), file=sys.stderr)


class NoticeHandler(logging.Handler):
    """Tells each notice once, though a command may read the same labels several times."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.told:
            self.told.add(message)
            tell(shortened(message))


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.completed:,.0f}")
    return Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Advance]:
    """Show a bar on stderr, if that is a terminal. Bars may nest."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    bars = _bars()
    task = bars.add_task(harmless(description), total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()
