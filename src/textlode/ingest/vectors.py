"""Moves embeddings to their documents' successors, in the same commit that brings those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from textlode.core.strings import Strings
from textlode.index import cells
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.snapshot import Snapshot
from textlode.search.meaning import carrying
from textlode.search.meaning.attachments import points_name, stored_points
from textlode.search.meaning.carrying import EMBEDDINGS
from textlode.search.meaning.points import Points

Given = tuple[Strings, Points]  # some documents' ids, and their vectors


def stored(snapshot: Snapshot) -> dict[str, ArrayFile]:
    """The file of embeddings for each segment that has one."""
    return stored_points(snapshot.attachments, EMBEDDINGS)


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


def points_of(current: Snapshot, snapshot: Snapshot, docs: np.ndarray) -> Points:
    """The vectors that some ascending documents of ``snapshot`` have in ``current``."""
    files = stored(current)
    parts = [_points(files, own.file.reference.name, own.count).take(at) for own, at, _ in snapshot.by_segment(docs)]
    return Points.concatenate(parts or [Points.blank(0)])


def _points(files: Mapping[str, ArrayFile], name: str, count: int) -> Points:
    return Points.read(files[name], count) if name in files else Points.blank(count)


def as_cells(current: Snapshot, points: Points) -> Strings:
    """Each document's vectors as JSON: a list of them, in whole numbers. Only their directions matter."""
    codes = points.codes[:, : current.attachments[EMBEDDINGS].info["dimensions"]]
    return cells.encode_all(own.tolist() or None for own in np.split(codes, points.starts[1:])[:-1])


def from_cells(current: Snapshot, ids: Strings, column: Strings) -> list[Given]:
    """The reverse of ``as_cells``, unless the index has other vectors by now."""
    matrices = [np.array(cells.decode(cell), np.float32) for cell in cells.split(column)]
    dimensions = are_own(current) and current.attachments[EMBEDDINGS].info["dimensions"]
    if any(matrix.shape[1] != dimensions for matrix in matrices):
        return []
    return [(ids, Points.of(np.concatenate(matrices), np.array(list(map(len, matrices)))))]


def attachments(current: Snapshot, draft: Snapshot, given: Sequence[Given]) -> dict[str, Contents | None]:
    """Those that give vectors to documents of the draft, and keep the others' through its merges."""
    if not any(len(ids) for ids, _ in given):
        return {}
    files = stored(current)
    changed = carrying.carried(draft, files)
    for ids, points in given:
        for segment, own, places in draft.by_segment(draft.find(ids)):
            name = segment.file.reference.name
            new = replace(points.take(places), keys=carrying.text_keys(segment, own))
            changed[name] = (changed.get(name) or _points(files, name, segment.count)).replaced(own, new)
    header = current.attachments[EMBEDDINGS]
    return {points_name(EMBEDDINGS, header, name): points.contents() for name, points in changed.items()}
