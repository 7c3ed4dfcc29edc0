"""Embeddings are slow to make, so they follow their documents through merges and through being added again."""

from collections.abc import Mapping

import numpy as np
import xxhash

from textlode.index import cells
from textlode.index.array_file import ArrayFile
from textlode.index.segment import LiveSegment, Segment
from textlode.index.snapshot import Snapshot
from textlode.search.meaning.attachments import PREFIX, segment_name
from textlode.search.meaning.points import Points

EMBEDDINGS = f"{PREFIX}embeddings"


def text_cells(segment: Segment, docs: np.ndarray) -> list[dict[str, bytes]]:
    """The text fields that each of some ascending documents has, in the order of their names."""
    names = sorted(segment.weights.keys() - {"anchors"})  # those are other documents' words, and change with them
    texts: list[dict[str, bytes]] = [{} for _ in docs]
    for name, column in segment.filled(docs, names).items():
        for place, cell in zip(column.docs.tolist(), cells.split(column.cells), strict=True):
            if cell:
                texts[place][name] = cell
    return texts


def text_keys(segment: Segment, docs: np.ndarray, texts: list[dict[str, bytes]] | None = None) -> np.ndarray:
    """A hash of each document's id and text, never 0. While that stays the same, so do its vectors."""
    rows = zip(cells.split(segment.ids.take(docs)), texts or text_cells(segment, docs), strict=True)
    joined = (cells.CELL_END.join([id, *map(str.encode, fields), *fields.values()]) for id, fields in rows)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, joined), np.uint64, len(docs)) | np.uint64(1)


def missing(part: LiveSegment, points: Points) -> np.ndarray:
    """The live documents of a segment that have not been embedded."""
    return np.flatnonzero(part.live & (points.keys == 0))


def carried(snapshot: Snapshot, files: Mapping[str, ArrayFile]) -> dict[str, Points]:
    """New points, by segment, for those that may hold documents of segments that are gone, or replaced ones."""
    parts = {segment_name(part): part for part in snapshot.parts}
    gone = files.keys() - parts.keys()
    donors = [name for name in files if name in gone or parts[name].deletions]
    result: dict[str, Points] = {}
    for name, part in parts.items():
        if not (gone if name in files else donors) or (name in files and files[name].array("keys")[part.live].all()):
            continue
        points = Points.read(files[name], part.segment.count) if name in files else Points.blank(part.segment.count)
        docs = missing(part, points)
        keys = text_keys(part.segment, docs)
        for donor in donors:
            _, wanted, held = np.intersect1d(keys, files[donor].array("keys"), return_indices=True)
            if len(wanted):
                points = points.replaced(docs[wanted], Points.read(files[donor]).take(held))
        result[name] = points
    return result
