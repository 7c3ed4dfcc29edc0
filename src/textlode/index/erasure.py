"""The last step of ``compact``: makes sure that nothing made from deleted text is left in an index's folder."""

import gc
import shutil

from textlode.core.errors import StorageError
from textlode.index.commit import clean_up
from textlode.index.directory import CACHE, SETS, WRITER, Directory
from textlode.index.vector_store.cache import VectorCache


def erase_old_files(directory: Directory) -> None:
    """Remove the files of earlier commits and the vectors cached for them, or say why one is left."""

    def erase() -> list[str]:
        return clean_up(directory) + VectorCache(directory).update(None, {}, strict=True)

    with directory.lock(WRITER):
        if directory.path:  # a set has its documents' ids, and may be named by their words
            shutil.rmtree(directory.path / CACHE / SETS, ignore_errors=True)
        if erase():
            gc.collect()  # lets go of the files that this process has mapped and no longer uses
            if stuck := erase():
                raise StorageError(
                    f"Deleted text is still in {', '.join(stuck)}, which cannot be removed from {directory.path}. "
                    "Close the programs and search results that have the index open, and compact it again."
                )
