"""Writing a file so that a crash or a full disk leaves either the old one or the new one, on each system."""

import errno
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeVar

from textlode.core.errors import StorageError

if sys.platform != "win32":
    import fcntl
    import resource

Result = TypeVar("Result")

_NAME_KEPT = 50  # characters of a file's name in that of its temporary file, which must stay under 255 bytes
_PIECES_A_CALL = 1024  # the most that Linux and macOS take
_TEMPORARY = re.compile(r"[0-9a-f]{8}\.tmp")
_WINDOWS_PAUSES = (0.002, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path``, durably, only if the block ends without an error."""
    target = Path(path).expanduser()
    with write_errors(path):
        exists = target.exists()
        if exists and not target.is_file():  # a pipe or a device is written to, never replaced
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        if exists and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        prefix = f".{target.name[:_NAME_KEPT]}."
        _remove_abandoned(target.parent, prefix)
        temporary = target.with_name(f"{prefix}{os.urandom(4).hex()}.tmp")
        try:
            with temporary.open("xb") as file:
                with suppress(OSError):  # some network disks have no locks
                    _lock(file)
                with suppress(OSError):  # there is no old file, or the disk has no permissions
                    temporary.chmod(target.stat().st_mode)
                yield file
                sync_file(file)
                if sys.platform == "win32":  # which renames no open file
                    file.close()
                patiently(lambda: temporary.replace(target))
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise
        sync_folder(target.parent)


@contextmanager
def write_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn the system's errors into one that names the file and says what to do."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            advice = "Free some space and try again; what was saved before is intact."
        elif sys.platform == "win32" and isinstance(error, PermissionError):
            advice = "Close any program that has it open, and check its permissions."
        else:
            advice = "Check the folder, its permissions and its free space."
        raise StorageError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error


def _lock(file: BinaryIO) -> None:
    """Take a lock that lasts while the file is open. Windows needs none, since it removes no open file."""
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """Remove the temporary files of writers that were killed."""
    try:
        names = [name for name in os.listdir(folder) if name.startswith(prefix)]  # noqa: PTH208 (a glob is slower)
    except OSError:  # a folder may take files that it does not list
        return
    for path in (folder / name for name in names if _TEMPORARY.fullmatch(name, len(prefix))):
        with suppress(OSError):
            with path.open("r+b") as file:
                _lock(file)
            path.unlink()


def allow_more_files() -> bool:
    """Double the files that this process may hold open, if the system allows it."""
    if sys.platform != "win32":
        with suppress(ValueError, OSError):
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (2 * soft, hard))
            return True
    return False


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace a file while it is being read or scanned, and to read it while it is replaced."""
    for pause in _WINDOWS_PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def write_all(file: BinaryIO, pieces: Sequence[memoryview]) -> None:
    """Write pieces of bytes to a new file. It takes few calls, since each may have to wait for the GIL."""
    rest = deque(pieces)
    while rest and hasattr(os, "writev"):
        done = os.writev(file.fileno(), list(islice(rest, _PIECES_A_CALL)))
        while rest and len(rest[0]) <= done:
            done -= len(rest.popleft())
        if done:
            rest[0] = rest[0][done:]
    file.writelines(rest)


def sync_file(file: BinaryIO) -> None:
    """Wait until what was written would outlast a power cut."""
    file.flush()
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        with suppress(OSError):  # network disks lack it
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """The same for the names in a folder. Windows, and some network disks, have no way to ask for that."""
    if sys.platform != "win32":
        try:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
                raise
