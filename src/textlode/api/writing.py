"""Writes results to a file, which is never one that they came from."""

from collections.abc import Iterable

from textlode.core.files import replacing
from textlode.core.overwriting import is_replacing, writing_to
from textlode.core.protocols import DocumentSource, StrPath, TableLike
from textlode.documents import origin
from textlode.documents.export import Results, format_of, write_stream


def write(results: TableLike | DocumentSource | Iterable[object], path: StrPath) -> None:
    """Write ``results`` to a .csv, .tsv, .xlsx, .jsonl or .parquet file at ``path``, whole or not at all.

    They are a table of Arrow, pandas or polars, an index, hits, or records: dicts, named tuples or dataclasses.

    Raises:
        InputError: the name has another ending, or the file is one that the results were read from.

    Example:
        >>> tl.write([{"id": 1, "text": "rye bread"}], "bread.xlsx")
    """
    from textlode.documents.partitions import Partitions

    kind = format_of(path)
    if isinstance(results, DocumentSource):
        results = results.to_arrow()
    elif isinstance(results, TableLike):
        results = _as_arrow(results)
    if isinstance(results, Partitions):  # from ``Index.shards``
        from textlode.documents.spool import Spool

        results = Spool(results)
    with writing_to(path):
        if is_replacing():
            _protect_origin(results)
        with replacing(path) as file:
            write_stream(results, file, kind)


def _protect_origin(results: Results) -> None:
    """Refuse to write an index's documents over one of its sources."""
    import pyarrow as pa

    if isinstance(results, pa.Table) and (folder := origin.index_folder(results.schema)):
        from textlode.core.overwriting import is_index
        from textlode.index.directory import Folder
        from textlode.index.own_files import protect_files
        from textlode.index.snapshot import Snapshot

        if is_index(folder):
            protect_files(Snapshot.latest(Folder(folder)))


def _as_arrow(table: TableLike) -> Results:
    import pyarrow as pa

    from textlode.documents.batches import to_table

    return table if isinstance(table, pa.Table) else to_table(table)
