"""Notices and progress. The library only reports them; a face decides how they are shown."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

logger = logging.getLogger("textlode")
_display: ContextVar[Display | None] = ContextVar("display", default=None)


def notice(message: str) -> None:
    """Tell the user something that they should know. It reaches stderr unless logging is set up otherwise."""
    logger.warning("%s", message)


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Track long work: ``with progress("Training", rounds) as advance: ...; advance(1)``."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda amount: None)


@contextmanager
def showing_progress(display: Display) -> Iterator[None]:
    """Send the progress of the work inside the block to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
