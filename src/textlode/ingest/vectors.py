"""Moves embeddings to their documents' successors, in the same commit that brings those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textlode.index import cells
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store import merge
from textlode.index.vector_store.names import EMBEDDINGS, segment_files, vectors_name
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.kernels.strings import Strings

Given = tuple[Strings, QuantizedVectors]  # some documents' ids, and their vectors


def stored(snapshot: Snapshot) -> dict[str, ArrayFile]:
    """The file of embeddings for each segment that has one."""
    return segment_files(snapshot.attachments, EMBEDDINGS)


def are_own(snapshot: Snapshot) -> bool:
    """Whether the user gave the vectors, so that they could not be made again."""
    return EMBEDDINGS in snapshot.attachments and bool(snapshot.attachments[EMBEDDINGS].info.get("own"))


def embedded(current: Snapshot, snapshot: Snapshot, docs: np.ndarray) -> np.ndarray:
    """Whether each of some documents of ``snapshot`` has vectors in ``current``."""
    found, files = np.zeros(len(docs), bool), stored(current)
    for segment, own, places in snapshot.by_segment(docs) if files else ():
        if file := files.get(segment.file.reference.name):
            found[places] = file.array("keys")[own] != 0
    return found


def points_of(current: Snapshot, snapshot: Snapshot, docs: np.ndarray) -> QuantizedVectors:
    """The vectors that some ascending documents of ``snapshot`` have in ``current``."""
    files = stored(current)
    pieces = [QuantizedVectors.stored(files, own).take(at) for own, at, _ in snapshot.by_segment(docs)]
    return QuantizedVectors.concatenate(pieces or [QuantizedVectors.blank(0)])


def as_cells(current: Snapshot, points: QuantizedVectors) -> Strings:
    """Each document's vectors as JSON: a list of them, in whole numbers. Only their directions matter."""
    codes = points.codes[:, : current.attachments[EMBEDDINGS].info["dimensions"]]
    return cells.encode_all(own.tolist() or None for own in np.split(codes, points.starts[1:])[:-1])


def from_cells(current: Snapshot, ids: Strings, column: Strings) -> list[Given]:
    """The reverse of ``as_cells``, unless the index has other vectors by now."""
    matrices = [np.array(cells.decode(cell), np.float32) for cell in cells.split(column)]
    dimensions = are_own(current) and current.attachments[EMBEDDINGS].info["dimensions"]
    if any(matrix.shape[1] != dimensions for matrix in matrices):
        return []
    return [(ids, QuantizedVectors.of(np.concatenate(matrices), np.array(list(map(len, matrices)))))]


def attachments(current: Snapshot, draft: Snapshot, given: Sequence[Given]) -> dict[str, Contents | None]:
    """Those that give vectors to documents of the draft, and keep the others' through its merges."""
    if not any(len(ids) for ids, _ in given):
        return {}
    files = stored(current)
    changed = merge.merged(draft, files)
    for ids, points in given:
        for segment, own, places in draft.by_segment(draft.find(ids)):
            name = segment.file.reference.name
            new = replace(points.take(places), keys=merge.text_keys(segment, own))
            changed[name] = (changed.get(name) or QuantizedVectors.stored(files, segment)).replaced(own, new)
    header = current.attachments[EMBEDDINGS]
    return {vectors_name(EMBEDDINGS, header, name): points.contents() for name, points in changed.items()}
