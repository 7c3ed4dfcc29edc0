"""The files that an index is made of or from, which no output may replace."""

from textlode.core.overwriting import check_inputs, is_replacing
from textlode.index import fields
from textlode.index.snapshot import Snapshot


def protect_files(snapshot: Snapshot) -> None:
    """Refuse the current job if one of its outputs is a source or a file of this index."""
    if not is_replacing():
        return
    folder = snapshot.directory.path
    if folder:
        check_inputs(folder.iterdir(), f"a file of the index {folder}")
    if snapshot.count:
        sources = snapshot.values(fields.SOURCE).counted(snapshot.live_bits)[0].values.tolist()
        check_inputs(sources, f"a source of the index {folder or 'in memory'}")
