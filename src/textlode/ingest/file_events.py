"""The paths that the system says have changed. They are hints: it drops some without a word, and never has others."""

import os
import threading
import time
from collections.abc import Mapping

import watchfiles

_STEP_MS = 100
_RETRY_SECONDS = 300  # Each try walks the folders.


class _Listener(threading.Thread):
    """One call of watchfiles. It is its own ``stop_event``, which is first asked once the watches are in place."""

    def __init__(self, folders: list[str], is_deep: bool, events: "FileEvents") -> None:
        super().__init__(name="textlode events", daemon=True)
        self._folders, self._is_deep, self._events = folders, is_deep, events
        self.is_closed = self.has_listened = False
        self.refusal: str | None = None
        self.ready = threading.Event()

    def is_set(self) -> bool:
        if not self.has_listened:
            self.has_listened = True
            self.ready.set()
        return self.is_closed

    def run(self) -> None:
        try:
            self._listen(in_part=False)
            if not self.has_listened:
                self._listen(in_part=True)
        finally:
            self.ready.set()

    def _listen(self, in_part: bool) -> None:
        """With ``in_part``, watchfiles keeps the watches that it could set, and hides every reason for the rest."""
        try:
            for changes in watchfiles.watch(
                *self._folders,
                watch_filter=None,
                debounce=1,
                step=_STEP_MS,
                stop_event=self,
                rust_timeout=0,
                force_polling=False,
                recursive=self._is_deep,
                ignore_permission_denied=in_part,
            ):
                # Some systems call a folder modified whenever a file in it is.
                modified = watchfiles.Change.modified
                self._events.put({path for kind, path in changes if kind != modified or not os.path.isdir(path)})  # noqa: PTH112
        except (OSError, RuntimeError, ValueError) as error:  # too many watches, or a name that is not Unicode
            if not self.has_listened:
                self.refusal = self.refusal or str(error).partition(" about [")[0].rstrip(".")


class FileEvents:
    """Listens to the folders that ``renew`` was last given. It must be closed."""

    def __init__(self) -> None:
        self._folders: Mapping[str, bool] = {}
        self._identities: dict[str, tuple[int, int]] | None = None
        self._listeners: list[_Listener] = []
        self._started = 0.0
        self._paths: set[str] = set()
        self._arrival = threading.Condition()

    @property
    def failure(self) -> str | None:
        """Why the system will not report all changes, if it refused to."""
        return next((each.refusal for each in self._listeners if each.refusal), None)

    def put(self, paths: set[str]) -> None:
        with self._arrival:
            self._paths |= paths
            self._arrival.notify()

    def take(self, seconds: float) -> set[str]:
        """The paths since the last call. It waits this long for one."""
        with self._arrival:
            if not self._paths:
                self._arrival.wait(seconds)
            paths, self._paths = self._paths, set()
        if not paths.isdisjoint(self._folders):  # A folder that is made again may get the inode that it had.
            self._identities = None
        return paths

    def renew(self, folders: Mapping[str, bool]) -> bool:
        """Listen afresh if a folder has come, gone or been replaced, or listening has failed. Returns whether it did.

        Each folder comes with whether its sub-folders count. Changes from before a renewal may have been missed.
        """
        identities = {}
        for folder in folders:
            try:
                status = os.stat(folder)  # noqa: PTH116
            except OSError:
                continue
            identities[folder] = status.st_dev, status.st_ino
        is_due = time.monotonic() - self._started > _RETRY_SECONDS
        has_failed = any(is_due if each.refusal else not each.is_alive() for each in self._listeners)
        if identities == self._identities and folders == self._folders and not has_failed:
            return False
        self.close()
        self._folders, self._identities, self._started = folders, identities, time.monotonic()
        for is_deep in True, False:
            if own := [folder for folder in identities if folders[folder] == is_deep]:
                listener = _Listener(own, is_deep, self)
                listener.start()
                self._listeners.append(listener)
                listener.ready.wait()
        return True

    def close(self) -> None:
        for listener in self._listeners:
            listener.is_closed = True
        while self._listeners:
            self._listeners.pop().join()
