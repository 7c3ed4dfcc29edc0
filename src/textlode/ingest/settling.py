"""When a file that has changed is ready to be read. Saving is several steps, and only the last leaves the truth.

Nothing tells that a save has ended. A long wait for every file would make each save slow, and a short one would lose
labels. So a watcher's run is called off if it would orphan values, and only that file waits longer.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

QUIET_SECONDS = 0.2  # for which a file must stay as it is
PATIENCE_SECONDS = 10.0  # for a save to end, where it would do harm to read it half done
_MOST_PATIENCES = 12
# What editors and downloads keep beside a file. A backup that was read first would take the file's labels.
_SIDE_FILE = re.compile(r"\.(bak|bk|backup|old|orig|save|te?mp|part|partial|crdownload|crswap)\Z", re.I)


def is_side_file(path: str) -> bool:
    return bool(_SIDE_FILE.search(path))


@dataclass
class _Wait:
    since: float
    due: float
    is_held: bool = False


class Settling:
    """The files that wait. Times are those of ``time.monotonic``."""

    def __init__(self) -> None:
        self._waits: dict[str, _Wait] = {}
        self._last_change = 0.0
        self._first_held: dict[str, float] = {}  # which a further change does not put off
        self._delays: dict[str, float] = {}  # before the next try of each file that could not be opened

    def __bool__(self) -> bool:
        return bool(self._waits)

    def changed(self, paths: Iterable[str], now: float) -> None:
        """A file that never rests, such as a log, is read all the same when patience runs out."""
        for path in paths:
            self._last_change, wait = now, self._waits.get(path)
            since = wait.since if wait and not wait.is_held and not self._delays.pop(path, None) else now
            quiet = PATIENCE_SECONDS if is_side_file(path) else QUIET_SECONDS
            self._waits[path] = _Wait(since, min(now + quiet, since + max(PATIENCE_SECONDS, 2 * quiet)))

    def due(self, now: float) -> set[str]:
        return {path for path, wait in self._waits.items() if self._due(wait) <= now}

    def next_due(self) -> float:
        return min(map(self._due, self._waits.values()), default=float("inf"))

    def _due(self, wait: _Wait) -> float:
        """A held file waits for as long as others change, as they do while a folder is being copied back."""
        if wait.is_held:
            return min(self._last_change + PATIENCE_SECONDS, wait.since + _MOST_PATIENCES * PATIENCE_SECONDS)
        return wait.due

    @property
    def held(self) -> set[str]:
        return {path for path, wait in self._waits.items() if wait.is_held}

    def hold(self, paths: Iterable[str], now: float) -> None:
        """Give files that would lose labelled documents time to be written out, or to come back."""
        for path in paths:
            self._waits[path] = _Wait(self._first_held.setdefault(path, now), now, is_held=True)

    def done(self, paths: Iterable[str], now: float, unread: Iterable[str] = ()) -> None:
        """The ``unread`` ones, which another program may have locked, are tried again less and less often."""
        delays = {path: 2 * self._delays.get(path, 0.5) for path in unread}
        for path in paths:
            self._waits.pop(path, None)
            self._delays.pop(path, None)
            self._first_held.pop(path, None)
        self._delays |= delays
        self._waits |= {path: _Wait(now, now + delay) for path, delay in delays.items()}
