"""What could not be read of an index's files. Each run replaces what earlier ones said of the files that it covers."""

import json
import os
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from textlode.core.display import Record
from textlode.index.array_file import Contents
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer
from textlode.ingest.ledger import as_prefix
from textlode.reading.report import grouped
from textlode.reading.walk import Listing, Skipped

ATTACHMENT = "skipped"


def groups(snapshot: Snapshot) -> list[Record]:
    """What was skipped, by format and reason."""
    return grouped(each for own in _stored(snapshot).values() for each in own)


def update(
    writer: Writer, listing: Listing, by_file: Mapping[str, list[Skipped]], dropped: Collection[str] = ()
) -> None:
    """Stage the report of a run. ``dropped`` are the files that the index no longer follows."""
    old = _stored(writer.draft)
    covered = {file.name for file in listing.files} if old else set()
    folders = tuple(map(as_prefix, listing.folders))

    def still_holds(name: str) -> bool:
        was_sought = name.startswith(folders) and (listing.only is None or name in listing.only)
        is_gone = name in dropped or (was_sought and not os.path.isfile(name))  # noqa: PTH113
        return not (name in covered or is_gone)

    new = {name: own for name, own in old.items() if still_holds(name)}
    new |= {each.path: [each] for each in listing.skipped}
    new |= {file.name: by_file[file.name] for file in listing.files if by_file.get(file.name) and not file.is_stream}
    if new != old:
        writer.attach(ATTACHMENT, _contents(new.items()) if new else None)


def _stored(snapshot: Snapshot) -> dict[str, list[Skipped]]:
    if not (file := snapshot.attachments.get(ATTACHMENT)):
        return {}
    with file.parsing():
        return {name: [Skipped(*each) for each in own] for name, own in json.loads(file.array("files").tobytes())}


def _contents(files: Iterable[tuple[str, list[Skipped]]]) -> Contents:
    contents = Contents()
    contents.put("files", np.frombuffer(json.dumps(sorted(files)).encode(), np.uint8), compress=True)
    return contents
