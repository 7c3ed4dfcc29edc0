"""Puts right an index whose terms were made by a stemmer, or by word rules, other than today's."""

from textlode.core.errors import DamagedFileError, StorageError
from textlode.core.progress import notice
from textlode.index.directory import Directory, Memory
from textlode.index.snapshot import Snapshot
from textlode.index.writer import writing


def reanalyzed(directory: Directory, stale: Snapshot) -> Snapshot:
    """Rebuild from the stored text: in place or, if the index is read-only or busy, in memory."""
    notice(
        f"The index was built with {stale.manifest.fingerprint}, and this is {stale.analyzer.fingerprint}. "
        "Its terms are being made again from the stored text."
    )
    try:
        with writing(directory, stale) as writer:  # a writer starts by rebuilding what is stale
            pass
    except DamagedFileError:
        raise
    except StorageError as error:
        notice(f"{error} Searching a copy in memory for now.")
        with writing(Memory(stale.manifest), stale) as writer:
            pass
    return writer.committed
