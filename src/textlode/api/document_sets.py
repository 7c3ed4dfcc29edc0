"""Sets of documents that no query describes, such as a topic or a box on the map, each kept under a key."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from textlode.api.index import Index
from textlode.core.display import Record
from textlode.core.errors import InputError, StorageError
from textlode.core.files import replacing
from textlode.core.threads import Mutex
from textlode.index.directory import CACHE, SETS, Directory
from textlode.index.snapshot import Ids, id_strings
from textlode.search.query.tree import IdSet

KEY = re.compile(r"[0-9a-f]{16}")
MOST_HELD, MOST_SAVED = 10_000, 500  # sets in memory, and on disk
MOST_BYTES = 256 << 20  # in each of the two


class GoneError(InputError):
    """A key names no set that is still kept."""


@dataclass(frozen=True)
class DocumentSet:
    """Documents by their ids, so that a commit does not change which are meant. Equal sets have equal keys."""

    name: str
    ids: IdSet

    @property
    def key(self) -> str:
        return hashlib.blake2b(ascii((self.name, self.ids)).encode(), digest_size=8).hexdigest()

    @property
    def size(self) -> int:
        return self.ids.strings.data.nbytes + self.ids.strings.offsets.nbytes

    def summary(self) -> Record:
        """Its ``key``, its ``name``, and how many ``documents`` it was made of."""
        return {"key": self.key, "name": self.name, "documents": len(self.ids.strings)}


class DocumentSets:
    """An index's sets. Those unused for longest are dropped first.

    A result may offer hundreds, so a set is held in memory, and goes to the index's cache folder once it is asked for.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._held: dict[str, DocumentSet] = {}  # the last used is last
        self._bytes = 0
        self._lock = Mutex()

    @staticmethod
    def of(index: Index) -> "DocumentSets":
        return _OF_DIRECTORY.setdefault(index.directory, DocumentSets(index.path and index.path / CACHE / SETS))

    def keep(self, name: str, ids: Ids) -> DocumentSet:
        return self._hold(DocumentSet(name, IdSet.of(id_strings(ids))))

    def get(self, key: str) -> DocumentSet:
        if not (found := self._held.get(key) or self._read(key)):
            raise GoneError("A set of documents in this selection is no longer kept. Remove it, and choose it again.")
        if self._folder:
            with suppress(OSError, StorageError):  # the index is read-only, so the set lasts as long as this process
                self._save(found, self._folder / f"{key}.json")
        return self._hold(found)

    def _hold(self, documents: DocumentSet) -> DocumentSet:
        with self._lock:
            known = self._held.pop(documents.key, None)
            self._held[documents.key] = documents
            self._bytes += documents.size - (known.size if known else 0)
            while len(self._held) > MOST_HELD or (self._bytes > MOST_BYTES and len(self._held) > 1):
                self._bytes -= self._held.pop(next(iter(self._held))).size
        return documents

    def _read(self, key: str) -> DocumentSet | None:
        """A file that is damaged no longer has the key that it is named by."""
        if self._folder and KEY.fullmatch(key):
            with suppress(OSError, ValueError, LookupError, TypeError):
                stored = json.loads((self._folder / f"{key}.json").read_bytes())
                found = DocumentSet(stored["name"], IdSet.of(id_strings(stored["ids"])))
                return found if found.key == key else None
        return None

    def _save(self, documents: DocumentSet, path: Path) -> None:
        if path.exists():
            return path.touch()
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps({"name": documents.name, "ids": documents.ids.strings.tolist()}).encode())
        others = {other: other.stat() for other in path.parent.glob("*.json") if other != path}
        size = path.stat().st_size
        for count, other in enumerate(sorted(others, key=lambda own: -others[own].st_mtime_ns), 2):
            if (size := size + others[other].st_size) > MOST_BYTES or count > MOST_SAVED:
                other.unlink(missing_ok=True)


_OF_DIRECTORY: WeakKeyDictionary[Directory, DocumentSets] = WeakKeyDictionary()
