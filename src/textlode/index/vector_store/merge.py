"""Merges vector files. Embeddings are slow to make, so they follow their documents into new segments."""

from collections.abc import Mapping

import numpy as np
import xxhash

from textlode.index import cells
from textlode.index.array_file import ArrayFile
from textlode.index.segment import Segment, SegmentReader
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.names import Files, is_header, segment_name
from textlode.index.vector_store.quantized import QuantizedVectors


def text_cells(segment: Segment, docs: np.ndarray) -> list[dict[str, bytes]]:
    """The text fields that each of some ascending documents has, in the order of their names."""
    names = sorted(segment.text_weights.keys() - {"anchors"})  # those are other documents' words, and change with them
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


def missing(live: SegmentReader, vectors: QuantizedVectors) -> np.ndarray:
    """The live documents of a segment that have not been embedded."""
    return np.flatnonzero(live.live & (vectors.keys == 0))


def merged(snapshot: Snapshot, files: Mapping[str, ArrayFile]) -> dict[str, QuantizedVectors]:
    """New vectors for the segments that may have taken over documents from others, by merging or by replacing them.

    ``files`` and the result are by segment name. A document is recognised by its ``text_keys``.
    """
    segments = {segment_name(live): live for live in snapshot.segments}
    gone = files.keys() - segments.keys()
    donors = [name for name in files if name in gone or segments[name].deletions]
    result: dict[str, QuantizedVectors] = {}
    for name, live in segments.items():
        if not (gone if name in files else donors) or (name in files and files[name].array("keys")[live.live].all()):
            continue
        vectors = QuantizedVectors.stored(files, live.segment)
        docs = missing(live, vectors)
        keys = text_keys(live.segment, docs)
        for donor in donors:
            _, wanted, held = np.intersect1d(keys, files[donor].array("keys"), return_indices=True)
            if len(wanted):
                vectors = vectors.replaced(docs[wanted], QuantizedVectors.read(files[donor]).take(held))
        result[name] = vectors
    return result


def layered(base: Files, *layers: Files) -> Files:
    """The files of ``base``, with what each layer adds to them.

    A layer's vectors only fill gaps, and its header counts only if it was made to replace the one below. So of two
    processes that start a space at once the first wins, and a search never overrides what a writer has stored.
    """
    files = dict(base)
    for name, upper in (entry for layer in layers for entry in layer.items()):
        lower = files.setdefault(name, upper)
        if lower is upper:
            continue
        if is_header(name):
            if lower.info != upper.info and lower.info["token"] in upper.info.get("replaces", ()):
                files[name] = upper
            continue
        known = QuantizedVectors.read(lower)
        added = QuantizedVectors.read(upper, len(known))
        if len(docs := np.flatnonzero((known.keys == 0) & (added.keys != 0))):
            files[name] = known.replaced(docs, added.take(docs)).contents().in_memory()
    return files
