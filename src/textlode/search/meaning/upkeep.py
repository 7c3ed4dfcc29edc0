"""Brings stored vectors into line with an index's segments, after a writer has changed those."""

from textlode.index.array_file import Contents
from textlode.index.commit import Change, commit
from textlode.index.directory import Directory
from textlode.index.snapshot import Snapshot
from textlode.search.meaning.attachments import PREFIX, points_name, segment_name, stored_points
from textlode.search.meaning.carrying import EMBEDDINGS, carried


def tidy(directory: Directory, snapshot: Snapshot) -> Snapshot:
    """Move embeddings to their documents' new segments, and remove all that was made from segments that are gone.

    A latent space goes with any segment that it was fitted on, since it holds that segment's words.
    """
    files = {name: file for name, file in snapshot.attachments.items() if name.startswith(PREFIX)}
    if not files:
        return snapshot
    segments = set(map(segment_name, snapshot.parts))
    spaces = [
        name for name in files if name.count("/") == 1 and segments.issuperset(files[name].info.get("fitted", ()))
    ]
    wanted = {*spaces, *(points_name(space, files[space], segment) for space in spaces for segment in segments)}
    changes: dict[str, Contents | None] = dict.fromkeys(files.keys() - wanted)
    for segment, points in carried(snapshot, stored_points(files, EMBEDDINGS)).items():
        changes[points_name(EMBEDDINGS, files[EMBEDDINGS], segment)] = points.contents()
    return commit(directory, Change(attachments=changes), snapshot) if changes else snapshot
