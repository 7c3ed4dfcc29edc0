"""Reads all of an index, to find damage that no search has met yet."""

import numpy as np

from textlode.core.errors import DamagedFileError
from textlode.core.progress import progress
from textlode.index.directory import Directory
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot


def check(directory: Directory) -> None:
    """Check every page of the newest commit, and that its postings, lengths, ids and stored fields agree."""
    snapshot = Snapshot.latest(directory)
    others = [*(side.file for side in snapshot.side.values()), *snapshot.attachments.values()]
    for file in others + [file for part in snapshot.parts for file in (part.segment.file, part.deletions) if file]:
        file.read(0, file.reference.footer)
    postings = Postings(snapshot)
    with progress("Checking", len(snapshot.parts)) as advance:
        for number, (span, part) in enumerate(snapshot.spans()):
            segment, live = part.segment, np.flatnonzero(part.live)
            docs, frequencies, _ = postings.of_segment(number)
            lengths = np.bincount(docs, frequencies, segment.count)
            stored = segment.store.columns(live, segment.store.names)
            if (
                not np.array_equal(lengths, segment.length_values[segment.length_codes])
                or not np.array_equal(snapshot.find(segment.ids.take(live)), live + span.start)
                or any(len(column) != part.live_count for column in stored.values())
            ):
                raise DamagedFileError(f"The parts of {segment.file.where} disagree. Index the documents again.")
            advance(1)
