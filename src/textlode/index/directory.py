"""Where an index's files live: a folder, or this process's memory."""

import errno
import mmap
import os
import re
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from textlode.core.errors import DamagedFileError, LockedError, StorageError
from textlode.core.files import allow_more_files, patiently, replacing, sync_file, sync_folder, write_all, write_errors
from textlode.core.lazy import on_demand
from textlode.core.overwriting import INDEX_MANIFEST, is_index
from textlode.core.threads import Mutex
from textlode.index.array_file import ArrayFile, Contents, FileRef
from textlode.index.manifest import FILE_NAME, Manifest

MANIFEST = INDEX_MANIFEST
CACHE = "cache"  # a folder for what searches make
SETS = "sets"  # a folder in that one, for the sets of documents that were selected
STAGING = "building"  # a folder where a cluster's tasks keep their work until it is committed
# The writer's lock covers segments and deletions, for as long as a job runs. The commit lock covers the manifest,
# side columns, attachments and the cache, for a moment.
WRITER, COMMIT = "writer", "commit"
_READ_WHOLE = 1 << 16  # bytes; a larger file is mapped
_PATIENCE = {WRITER: 2, COMMIT: 120}  # seconds to wait for another process
_DATA_FILE = re.compile(rf"{FILE_NAME.pattern}(\.[0-9a-f]{{8}}\.tmp)?")
_HOUSEKEEPING = re.compile(rf"({WRITER}|{COMMIT})\.lock|\.?{re.escape(MANIFEST)}\.[0-9a-f]{{8}}\.tmp")


class Directory(ABC):
    path: Path | None = None
    is_swept = False  # whether this object has removed what a killed writer may have left

    def __init__(self) -> None:
        self._thread_locks = {WRITER: Mutex(), COMMIT: Mutex()}
        self._holders: dict[str, tuple[int, int]] = {}  # each lock's process and thread

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold a lock. Threads that share this object take turns; another process gets ``LockedError``."""
        caller = os.getpid(), threading.get_ident()
        if self._holders.get(name) == caller:
            raise LockedError("An index cannot be changed from inside a change to it. Collect the documents first.")
        with self._thread_locks[name], self._process_lock(name):
            try:
                self._holders[name] = caller
                yield
            finally:
                self._holders.pop(name, None)

    def write(self, kind: str, contents: Contents) -> ArrayFile:
        """Store a new file. Nothing reads it until a manifest names it, so a sweep is all that a failure needs."""
        reference, pieces = contents.serialize(f"{os.urandom(8).hex()}.{kind}")
        self._store(reference.name, pieces)
        return self.open(reference)

    def drop_staging(self) -> None:
        """Remove what a cluster's build has staged, be it finished or given up."""
        if self.path:
            shutil.rmtree(self.path / STAGING, ignore_errors=True)

    def _process_lock(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    @abstractmethod
    def _store(self, name: str, pieces: list[np.ndarray]) -> None: ...

    @abstractmethod
    def open(self, reference: FileRef) -> ArrayFile: ...

    @abstractmethod
    def read_manifest(self) -> Manifest: ...

    @abstractmethod
    def write_manifest(self, manifest: Manifest) -> None: ...

    @abstractmethod
    def sweep(self, keep: Collection[str], kinds: Collection[str]) -> list[str]:
        """Remove the files of these kinds that are not named in ``keep``, and return those that could not be."""


class Memory(Directory):
    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        self._manifest = manifest
        self._files: dict[str, np.ndarray] = {}

    def _store(self, name: str, pieces: list[np.ndarray]) -> None:
        self._files[name] = np.concatenate(pieces)
        self._files[name].flags.writeable = False

    def open(self, reference: FileRef) -> ArrayFile:
        if (data := self._files.get(reference.name)) is None:
            raise DamagedFileError(f"{reference.name} is missing.")
        return ArrayFile(reference, data, reference.name)

    def read_manifest(self) -> Manifest:
        return self._manifest

    def write_manifest(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def sweep(self, keep: Collection[str], kinds: Collection[str]) -> list[str]:
        for name in list(self._files):
            if name not in keep and name.partition(".")[2] in kinds:
                self._files.pop(name, None)
        return []


def _contents(path: str, may_map: bool = False) -> bytes | mmap.mmap:
    """A map holds a file open, and macOS lets a process open only 256 until it asks for more."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path takes longer than opening)
            if may_map:
                with suppress(ValueError):  # an empty file
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.readall()
    except OSError as error:
        if error.errno == errno.EMFILE and allow_more_files():
            return _contents(path, may_map)
        raise


class Folder(Directory):
    path: Path

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__()
        self.path = Path(path).expanduser().absolute()
        self._prefix = f"{self.path}{os.sep}"
        self._last_read: tuple[bytes, Manifest] | None = None  # a writer reads the manifest at each of its steps
        self._file_locks: dict[tuple[str, int], Any] = {}  # by name and process

    @on_demand
    def cache(self) -> "Folder":
        return Folder(self.path / CACHE)

    def create(self, manifest: Manifest) -> None:
        """Start an index in a new or empty folder."""
        self._check_unused()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot make the folder {self.path}: {error.strerror}.") from error
        with self.lock(COMMIT):
            self._check_unused()
            self.write_manifest(manifest)

    def _check_unused(self) -> None:
        if is_index(self.path):
            raise StorageError(f"{self.path} is an index already. Open it with Index.open, or choose another name.")
        if self.path.exists() and not (
            self.path.is_dir() and all(_HOUSEKEEPING.fullmatch(entry.name) for entry in self.path.iterdir())
        ):
            raise StorageError(
                f"{self.path} exists and is not a textlode index, so it was left alone. "
                "Name a new or empty folder for the index, and put that name before the sources."
            )

    @contextmanager
    def _process_lock(self, name: str) -> Iterator[None]:
        import filelock

        if not (lock := self._file_locks.get((name, os.getpid()))):
            lock = self._file_locks[name, os.getpid()] = filelock.FileLock(f"{self._prefix}{name}.lock")
        with write_errors(self.path):
            try:
                lock.acquire(timeout=_PATIENCE[name], poll_interval=0.01)
            except filelock.Timeout:
                raise LockedError(f"Another writer is changing {self.path}. Try again when it has finished.") from None
        try:
            yield
        finally:
            lock.release()

    def _store(self, name: str, pieces: list[np.ndarray]) -> None:
        with write_errors(self.path), (self.path / name).open("xb") as file:
            write_all(file, [piece.data for piece in pieces])
            sync_file(file)

    def open(self, reference: FileRef) -> ArrayFile:
        path = self._prefix + reference.name
        try:
            data = _contents(path, reference.size > _READ_WHOLE)
        except FileNotFoundError:
            raise DamagedFileError(f"{path} is missing. Restore it from a backup, or index again.") from None
        except OSError as error:
            raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
        return ArrayFile(reference, np.frombuffer(data, np.uint8), path)

    def read_manifest(self) -> Manifest:
        path, last = self._prefix + MANIFEST, self._last_read
        try:
            content = bytes(patiently(lambda: _contents(path)))
            if not last or last[0] != content:
                last = self._last_read = content, Manifest.decode(content, path)
            return last[1]
        except (FileNotFoundError, NotADirectoryError):
            if any(self.path.glob("*.segment")):
                raise DamagedFileError(f"{path} is missing. Restore it from a backup, or index again.") from None
            raise StorageError(f"There is no index at {self.path}. Make one with 'textlode index'.") from None
        except OSError as error:
            raise StorageError(f"Cannot read {path}: {error.strerror}.") from error

    def write_manifest(self, manifest: Manifest) -> None:
        # The new files' names must reach the disk before the manifest that has them. They have just been synced, so
        # that is nearly free until another file is made.
        with write_errors(self.path):
            sync_folder(self.path)
        with replacing(self._prefix + MANIFEST) as file:
            file.write(content := manifest.encode())
        self._last_read = content, manifest

    def sweep(self, keep: Collection[str], kinds: Collection[str]) -> list[str]:
        stuck = []
        for name in os.listdir(self.path):  # noqa: PTH208 (most names need no Path)
            if name not in keep and (own := _DATA_FILE.fullmatch(name)) and own[1] in kinds:
                try:
                    (self.path / name).unlink(missing_ok=True)
                except OSError:  # Windows keeps a file that a reader has mapped; a later sweep takes it
                    stuck.append(name)
        return stuck
