"""A command's SOURCE arguments as documents: files, folders, tables, standard input and indexes.

``Index`` is imported only where one is needed, so that a job on files does not wait for the search engine to load.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, TypedDict

import numpy as np
import pyarrow as pa

from textlode.analysis import Analyzer
from textlode.core.errors import InputError
from textlode.core.overwriting import is_index
from textlode.core.progress import progress
from textlode.core.protocols import StrPath
from textlode.documents.batches import slices, stack, to_tables
from textlode.documents.columns import with_column
from textlode.documents.names import find_field
from textlode.documents.sheets import OWN_CELLS
from textlode.documents.spool import Spool
from textlode.documents.table_partitions import TablePartitions
from textlode.reading.formats import Format
from textlode.reading.limits import Limits
from textlode.reading.options import ReadOptions
from textlode.reading.reader import read

_WORDS_A_BATCH, _ROW_IN_WORDS = 3_000_000, 20


class SourceOptions(TypedDict, total=False):
    """The options of ``read``, and the address of a cluster for an index."""

    id: str | None
    text: str | Sequence[str] | None
    sheet: str | int | None
    format: Format | None
    encoding: str | None
    delimiter: str | None
    header_row: int | None
    dates: Literal["dmy", "mdy"] | None
    decimal: Literal["point", "comma"] | None
    prefix_ids: bool | None
    passages: int | None
    overlap: int | None
    include: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    own_cells: Literal["written", "typed"] | None
    limits: Limits | None
    ray: str | None


def load_documents(
    sources: Sequence[StrPath], where: str | None = None, *, ray: str | None = None, **reading: Any
) -> pa.Table | TablePartitions:
    """The documents that match ``where``, in one table with an ``id`` column. Finding none is an error.

    ``reading`` holds the options of ``read``. Of these, only ``text``, ``passages`` and ``overlap`` apply to an index.
    With ``ray``, the source is one index, and its documents stay on that cluster.
    """
    return stack(_tables(sources, where, reading)) if ray is None else _on_cluster(sources, where, ray, reading)


def spool_documents(
    sources: Sequence[StrPath], where: str | None = None, *, ray: str | None = None, **reading: Any
) -> Spool | TablePartitions:
    """``load_documents`` in batches, for work that needs only one in memory at a time."""
    return Spool(_tables(sources, where, reading)) if ray is None else _on_cluster(sources, where, ray, reading)


def source_language(sources: Sequence[StrPath]) -> Analyzer | str:
    """The analyser of the first index among the sources, with its stop words and synonyms, or else "auto"."""
    from textlode.api.index import Index

    return next((Index.open(path).analyzer for path in sources if is_index(path)), "auto")


def map_documents(docs: Spool | TablePartitions, function: Callable[..., pa.Table], *arguments: Any) -> Spool:
    """The tables that ``function(table, *arguments)`` gives for each batch or partition, made where that is."""
    if isinstance(docs, TablePartitions):
        return Spool(docs.each(function, *arguments))
    with progress("Documents", len(docs)) as advance:

        def mapped(table: pa.Table) -> pa.Table:
            result = function(table, *arguments)
            advance(len(table))
            return result

        return Spool(map(mapped, docs))


def _on_cluster(sources: Sequence[StrPath], where: str | None, ray: str, reading: dict[str, Any]) -> Any:
    from textlode.api.index import Index

    if len(sources) != 1 or not is_index(sources[0]):
        raise InputError("A cluster mines one index. First make it with: textlode index INDEX SOURCE... --ray ADDRESS")
    if (options := ReadOptions(**reading)).passages:
        raise InputError("A cluster mines documents as they are stored. To mine passages, index them with --passages.")
    docs = Index.open(sources[0], ray=ray).shards(where)
    if not len(docs):
        raise _nothing_in(sources, where)
    return docs.changed(_as_read, options)


def _tables(sources: Sequence[StrPath], where: str | None, reading: dict[str, Any]) -> Iterator[pa.Table]:
    found = False
    for indexes, group in groupby(sources, is_index):
        tables: Iterator[pa.Table]
        if indexes:
            tables = (table for path in group for table in _from_index(path, where, ReadOptions(**reading)))
        else:
            tables = to_tables(read(*group, **reading))
        if where and not indexes:
            tables = slices(matching(whole, where) if len(whole := stack(tables)) else whole)
        for table in filter(len, tables):
            found = True
            yield table
    if not found:
        raise _nothing_in(sources, where)


def _nothing_in(sources: Sequence[StrPath], where: str | None) -> InputError:
    names = ", ".join(map(str, sources[:3])) + (" and the others" if len(sources) > 3 else "")
    return InputError(f"No document in {names} matches {where!r}." if where else f"Found no documents in {names}.")


def _from_index(path: StrPath, where: str | None, options: ReadOptions) -> Iterator[pa.Table]:
    from textlode.api.index import Index

    searcher = Index.open(path).searcher
    docs = np.flatnonzero(searcher.filter(where).mask)
    batches = np.cumsum(searcher.snapshot.lengths()[docs] + _ROW_IN_WORDS, dtype=float) // _WORDS_A_BATCH
    for some in np.split(docs, np.flatnonzero(np.diff(batches)) + 1):
        yield _as_read(searcher.table(some, None), options)


def _as_read(table: pa.Table, options: ReadOptions) -> pa.Table:
    """An index's documents, under those options of ``read`` that apply to them."""
    if not (options.text or options.passages):
        return table
    from textlode.documents.passages import split_passages
    from textlode.documents.roles import with_text

    table = with_text(table, [find_field(table.column_names, name) for name in options.text])
    return split_passages(table, options.passages, options.overlap) if options.passages else table


def matching(table: pa.Table, where: str) -> pa.Table:
    """Filter files as an index would, by way of one in memory. Its ids are row numbers, since files may share ids."""
    from textlode.api.index import Index

    index = Index.create()
    fields = table.select([name for name in table.column_names if not name.startswith(OWN_CELLS)])
    index.add(with_column(fields, "id", pa.array(range(len(table)), pa.int64())))
    return table.take(index.select(where)["id"].cast(pa.int64()))
