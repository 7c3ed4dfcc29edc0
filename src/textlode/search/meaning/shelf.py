"""Where vectors are kept: among an index's attachments or, if it cannot be written, in memory."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from textlode.core.errors import DamagedFileError, StorageError
from textlode.core.progress import notice
from textlode.index.array_file import ArrayFile, Contents, FileRef
from textlode.index.commit import Change, commit
from textlode.index.directory import Directory
from textlode.index.snapshot import Snapshot
from textlode.search.meaning.attachments import points_name, segment_name, stored_points
from textlode.search.meaning.points import Points
from textlode.search.meaning.upkeep import tidy

# By space: the header that was stored when some files could not be, and those files. They last while that header does.
_UNSAVED: WeakKeyDictionary[Directory, dict[str, tuple[FileRef | None, dict[str, ArrayFile]]]] = WeakKeyDictionary()


class Shelf:
    """One space's files, as the reader of a snapshot finds and adds them. Storing needs no writer's lock."""

    def __init__(self, directory: Directory, snapshot: Snapshot, space: str) -> None:
        self.directory, self.snapshot, self.space = directory, snapshot, space
        self._unsaved = _UNSAVED.setdefault(directory, {})
        self.latest = Snapshot.latest(directory, snapshot)
        self._stored_header = self.latest.manifest.attachments.get(space)
        own = self.latest.attachments if self.is_current else snapshot.attachments | self.latest.attachments
        self.files = {name: file for name, file in own.items() if name == space or name.startswith(f"{space}/")}
        beside, unsaved = self._unsaved.get(space, (None, {}))
        if beside == self._stored_header:
            self.files |= unsaved
        else:
            self._unsaved.pop(space, None)

    @property
    def has_unsaved(self) -> bool:
        return self.space in self._unsaved

    @property
    def is_current(self) -> bool:
        """Whether the snapshot has the documents of the newest commit."""
        return self.snapshot.manifest.segments == self.latest.manifest.segments

    @property
    def header(self) -> ArrayFile | None:
        return self.files.get(self.space)

    @property
    def points(self) -> dict[str, ArrayFile]:
        return stored_points(self.files, self.space)

    def _named(self, points: Mapping[str, Points], header: Contents | None) -> dict[str, Contents]:
        current = header or self.files[self.space]
        named = {points_name(self.space, current, segment): own.contents() for segment, own in points.items()}
        return named | ({self.space: header} if header else {})

    def store(self, points: Mapping[str, Points], header: Contents | None = None) -> None:
        """Commit some segments' points. A new ``header`` replaces the space."""
        named = self._named(points, header)
        committed = commit(self.directory, Change(attachments={**named}), self.latest)
        self.files |= {name: committed.attachments[name] for name in named}
        self._stored_header = committed.manifest.attachments.get(self.space)
        self._unsaved.pop(self.space, None)
        self.latest = tidy(self.directory, committed)  # a writer may have merged those segments meanwhile

    def keep(self, points: Mapping[str, Points], header: Contents | None = None, share: bool = True) -> None:
        """Store, or hold in memory if the index is read-only or another process has just replaced the space."""
        self.latest = Snapshot.latest(self.directory, self.latest)
        undisturbed = self.latest.manifest.attachments.get(self.space) == self._stored_header
        if share and undisturbed and (header or not self.has_unsaved):
            try:
                return self.store(points, header)
            except DamagedFileError:
                raise
            except (StorageError, OSError) as error:
                notice(f"{error} The vectors for this ranking are kept in memory, and will be made again next time.")
        for name, contents in self._named(points, header).items():
            reference, pieces = contents.serialize(name)
            self.files[name] = ArrayFile(reference, np.concatenate(pieces), name)
        wanted = {points_name(self.space, self.files[self.space], segment_name(part)) for part in self.snapshot.parts}
        kept = {name: file for name, file in self.files.items() if name in {self.space, *wanted}}
        self._unsaved[self.space] = self._stored_header, kept
