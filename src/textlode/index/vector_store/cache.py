"""The vectors that searches have made: files in the index's ``cache`` folder, which no commit names.

That folder has a manifest of its own, so a change to it is atomic and its files are checked like any others.
Whatever is missing or damaged there counts as never made.

It is written under the commit lock and against the newest commit, so a reader of an old one cannot bring back what
``compact`` has erased.
"""

from contextlib import suppress
from weakref import WeakKeyDictionary

from textlode.core.errors import DamagedFileError, StorageError
from textlode.core.files import write_errors
from textlode.core.progress import notice
from textlode.index.array_file import ArrayFile, FileRef
from textlode.index.directory import CACHE, COMMIT, MANIFEST, Directory, Folder
from textlode.index.manifest import KINDS, Manifest
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.garbage import live_files
from textlode.index.vector_store.merge import layered
from textlode.index.vector_store.names import PREFIX, Files, in_space

_UNSAVED: WeakKeyDictionary[Directory, Files] = WeakKeyDictionary()  # of an index that is read-only or in memory
_CHECKED: WeakKeyDictionary[Directory, dict[FileRef, ArrayFile]] = WeakKeyDictionary()


class VectorCache:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._folder = directory.cache if isinstance(directory, Folder) else None

    def _listed(self) -> dict[str, FileRef]:
        with suppress(StorageError):
            return self._folder.read_manifest().attachments if self._folder and self._folder.path.exists() else {}
        return {}

    def _checked(self, listed: dict[str, FileRef]) -> dict[FileRef, ArrayFile]:
        """The files that this process has open. Those no longer listed are closed, or Windows could not remove them."""
        kept = {file: own for file, own in _CHECKED.get(self._directory, {}).copy().items() if file in listed.values()}
        _CHECKED[self._directory] = kept
        return kept

    def read(self, space: str = PREFIX) -> Files:
        """The cached files of one space, or of all, that are whole."""
        listed, files = self._listed(), {}
        checked = self._checked(listed)
        for name, reference in in_space(listed, space).items():
            assert self._folder
            try:
                file = checked.get(reference) or self._folder.open(reference)
                file.read(0, reference.footer)
                files[name] = checked[reference] = file
            except StorageError:
                if self._listed() != listed:  # another process removed the file just now
                    return self.read(space)
        return layered(files, in_space(_UNSAVED.get(self._directory, {}), space))

    def update(self, known: Snapshot | None, new: Files, strict: bool = False) -> list[str]:
        """Add files, and drop those that the newest commit holds or has made obsolete.

        If the cache cannot be written, that is an error if ``strict``; otherwise the files are kept in memory.
        Returns the paths of obsolete files that could not be removed.
        """
        if not (new or _UNSAVED.get(self._directory) or (self._folder and self._folder.path.exists())):
            return []
        if self._folder:
            try:
                with self._directory.lock(COMMIT):  # so that no segment is erased between the choice and the writing
                    return self._write(self._folder, self._needed(known, new))
            except StorageError as error:
                if strict or isinstance(error, DamagedFileError):
                    raise
                if new:
                    notice(f"{error} The vectors for this ranking are kept in memory, and will be made again later.")
        _UNSAVED[self._directory] = self._needed(known, new)
        return []

    def _needed(self, known: Snapshot | None, new: Files) -> Files:
        latest = Snapshot.latest(self._directory, known)
        committed = in_space(latest.attachments, PREFIX)
        files = live_files(latest, layered(committed, self.read(), new))
        return {name: file for name, file in files.items() if file is not committed.get(name)}

    def _write(self, folder: Folder, files: Files) -> list[str]:
        """Make these files the cache's only ones."""
        if not files:
            self._checked({})
            _UNSAVED.pop(self._directory, None)
            with suppress(OSError):
                (folder.path / MANIFEST).unlink(missing_ok=True)
                folder.sweep((), KINDS)
                folder.path.rmdir()  # unless it holds more than vectors
            return [f"{CACHE}/{path.name}" for path in folder.path.glob("*.attachment")]
        with write_errors(folder.path):
            folder.path.mkdir(exist_ok=True)
        listed, stored = self._listed(), {}
        try:
            for name, file in files.items():
                is_stored = file.reference == listed.get(name)
                stored[name] = (file if is_stored else folder.write("attachment", file.contents())).reference
            if stored != listed:
                folder.write_manifest(Manifest({}, "", "packed", {}, {}, attachments=stored))
            _UNSAVED.pop(self._directory, None)
        finally:
            listed = self._listed()
            self._checked(listed)
            stuck = folder.sweep({file.name for file in listed.values()}, KINDS)
        return [f"{CACHE}/{name}" for name in stuck]
