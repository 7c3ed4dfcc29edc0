"""The folders that compiled kernels are kept in."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
from numba.misc.appdirs import AppDirs

from textlode.core.progress import notice


def cache_folders(source: Path) -> Iterator[Path]:
    """Where to look for the kernels of the files in a folder, in order. None follows one that can be written."""
    for folder in _candidates(source):
        yield folder
        if can_write(folder):
            return


def _candidates(source: Path) -> Iterator[Path]:
    own = f"{source.name}_{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}"  # Installs may share the folders.
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, own)
    yield source / "__pycache__"
    yield Path(AppDirs("numba", appauthor=False).user_cache_dir, own)
    with suppress(FileNotFoundError):  # There is no temporary folder in a container whose files are all read-only.
        yield Path(spare_folder(), own)


@cache
def can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def spare_folder() -> str:
    """A folder among the temporary files that only this user can write, since Numba runs what it finds there."""
    user = getattr(os, "getuid", lambda: 0)()  # on Windows, each user has a temporary folder of their own
    folder = Path(tempfile.gettempdir(), f"textlode-kernels-{user}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if sys.platform == "win32" or (found.st_uid == user and found.st_mode & 0o170777 == 0o040700):
            return str(folder)
    notice(f"Cannot keep compiled code in {folder}. Set NUMBA_CACHE_DIR to a folder of yours, to compile only once.")
    passing = tempfile.mkdtemp(prefix="textlode-kernels-")
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return passing
