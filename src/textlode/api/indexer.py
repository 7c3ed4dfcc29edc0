"""From files to an index that keeps itself current, in the background, for a program that serves it meanwhile."""

import hashlib
import os
import re
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from textlode.api.index import Index
from textlode.api.jobs import Job
from textlode.core.display import Record
from textlode.core.errors import InputError, StorageError
from textlode.core.overwriting import is_index
from textlode.reading.options import ReadOptions
from textlode.reading.walk import Subtrees, list_files, printable

_MOST_NOTES = 20


def real_sources(sources: Sequence[str]) -> list[str]:
    """Their real paths. It refuses what cannot be read or watched, without listing any folder's files."""
    listing = list_files(sources, within=Subtrees([]))
    if any(file.is_stream for file in listing.files):
        raise InputError("Standard input and pipes cannot be watched. Name files or folders.")
    return sorted(set(listing.sources))


def index_path_for(sources: Sequence[str]) -> Path:
    """A place among the user's application data, the same for these sources however they are spelled or ordered."""
    from platformdirs import user_data_path

    paths = real_sources(sources)
    name = re.sub(r"\W+", "-", Path(printable(paths[0])).name).strip("-")[:40] or "files"
    digest = hashlib.sha256(b"\0".join(map(os.fsencode, paths))).hexdigest()[:12]
    return user_data_path("textlode", appauthor=False) / "indexes" / f"{name}-{digest}" / f"{name}.lode"


def index_for(sources: Sequence[str], ray: str | None = None) -> Index:
    """The index at ``index_path_for``, which is made if need be. It copies their text, so only the user may enter."""
    if is_index(path := index_path_for(sources)):
        return Index.open(path, ray=ray)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot keep an index in {path.parent}: {error.strerror}. Name one before the sources, such as my.lode."
        ) from error
    return Index.create(path, ray=ray)


class Indexer:
    """Runs ``Index.watch`` in a job, from ``start`` to ``close``. No ``sources`` means all that the index has."""

    def __init__(self, index: Index, sources: Sequence[str], poll: float | None = None, **reading: Any) -> None:
        self._options, self._names = ReadOptions(**reading), list(map(printable, real_sources(sources)))
        self._index, self._sources, self._poll, self._reading = index, sources, poll, reading
        self._stop = threading.Event()
        self._job: Job | None = None
        self._has_synced = False
        self._problems: list[str] = []
        self._notes: list[str] = []

    def start(self) -> None:
        self._job = Job(self._run)

    def close(self, seconds: float = 5) -> None:
        """A sync that is under way keeps what it has committed, and the next start goes on from there."""
        self._stop.set()
        if self._job:
            self._job.cancel()
            self._job.wait(seconds)

    def _run(self) -> None:
        from textlode.reading.reader import Documents

        documents = Documents(self._sources, self._options, self._reading)
        with closing(self._index.watch(documents, stop=self._stop, poll=self._poll)) as results:
            for result in results:
                self._notes = list(dict.fromkeys([*self._notes, *result.notes]))[-_MOST_NOTES:]
                self._problems, self._has_synced = result.problems, True

    def status(self) -> Record:
        """Its ``state`` is "indexing" while the index lacks some files, then "watching"; or "failed"."""
        job = self._job
        steps, error, notices = (job.steps, job.error, job.notices) if job else ([], None, [])
        return {
            "state": "failed" if error else "indexing" if steps or not self._has_synced else "watching",
            "sources": self._names,
            "path": printable(str(self._index.path)),
            "steps": steps,
            "problems": [error] if error else self._problems,
            "notes": self._notes if self._has_synced else notices,
        }
