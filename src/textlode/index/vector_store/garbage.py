"""Garbage collection: which vector files a snapshot still needs."""

from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.merge import merged
from textlode.index.vector_store.names import EMBEDDINGS, Files, is_header, segment_files, segment_name, vectors_name


def live_files(snapshot: Snapshot, files: Files) -> Files:
    """The files without all that was made from segments that are gone, once their embeddings have been moved.

    A latent space goes with any segment that it was fitted on, since it holds that segment's words.
    """
    segments = set(map(segment_name, snapshot.segments))
    spaces = [name for name in filter(is_header, files) if segments.issuperset(files[name].info.get("fitted", ()))]
    wanted = {*spaces, *(vectors_name(space, files[space], segment) for space in spaces for segment in segments)}
    kept = {name: file for name, file in files.items() if name in wanted}
    for segment, vectors in merged(snapshot, segment_files(files, EMBEDDINGS)).items():
        kept[vectors_name(EMBEDDINGS, files[EMBEDDINGS], segment)] = vectors.contents().in_memory()
    return kept
