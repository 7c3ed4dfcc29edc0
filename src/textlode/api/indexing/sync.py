"""Keeps an index up to date with files: reads the new and changed ones, and drops those that are gone."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from textlode.api.indexing.moved_values import carry_values
from textlode.api.indexing.sync_run import Run, SyncResult
from textlode.core.errors import InputError
from textlode.reading.reader import Documents

if TYPE_CHECKING:
    from textlode.api.index import Index


def sync(
    index: "Index",
    documents: Documents,
    *,
    types: Mapping[str, str] | None = None,
    replace: bool = False,
    reread: bool = False,
    allow_empty: bool = False,
    threads: int | None = None,
) -> SyncResult:
    """Bring the index up to date with ``textlode.read(...)``, committing between files as the run goes on.

    replace: let a table's rows overwrite documents of other sources that have the same ids.
    reread: read unchanged files too.
    allow_empty: drop the documents of a folder that is now empty, or of a disk that is no longer mounted in it.
    """
    if not isinstance(documents, Documents):
        raise InputError("sync takes the result of textlode.read. For other documents, use add.")
    with index.writing(threads) as writer:
        writer.set_types(types or {})
        kind = Run
        if index.cluster:
            from textlode.api.indexing.cluster_sync import ClusterRun

            kind = ClusterRun
        run = kind(writer, documents, replace, reread, set(types or ()))
        run.drop_gone(allow_empty)
        run.read()
        carry_values(writer, run.before, run.gone | run.files.keys())
    documents.conclude(run.has_documents() or bool(run.clashes))
    if run.clashes:
        raise InputError(
            f"{run.clashes[0]}. The other files were indexed. To keep both, use --prefix-ids (prefix_ids=True in "
            "read). To overwrite the older documents, use --replace (replace=True)."
        )
    return run.result
