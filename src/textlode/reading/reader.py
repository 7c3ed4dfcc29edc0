"""``read``: files, folders and standard input as documents."""

import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

import pyarrow as pa

from textlode.core.display import counted
from textlode.core.errors import InputError, checks_options
from textlode.core.overwriting import check_inputs
from textlode.core.progress import notice, progress
from textlode.core.protocols import StrPath
from textlode.documents.batches import Batch, BatchSource, to_table
from textlode.documents.sparse import to_records
from textlode.reading.formats import Format
from textlode.reading.formats.items import FileReading
from textlode.reading.gathering import Gathering
from textlode.reading.limits import Limits
from textlode.reading.options import ReadOptions
from textlode.reading.pool import Pool
from textlode.reading.report import Report
from textlode.reading.tables.ranges import TableRange
from textlode.reading.walk import STANDARD_INPUT, File, Listing, Skipped, list_files

_STDIN = 0  # its file descriptor


@runtime_checkable
class _File(Protocol):
    """An open file, whose lines are not paths."""

    def read(self) -> Any: ...


@checks_options()
def read(
    *sources: StrPath | Iterable[StrPath],
    id: str | None = None,
    text: str | Sequence[str] | None = None,
    sheet: str | int | None = None,
    format: Format | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    prefix_ids: bool | None = None,
    passages: int | None = None,
    overlap: int | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    own_cells: Literal["written", "typed"] | None = None,
    limits: Limits | None = None,
) -> "Documents":
    """The documents in some files. Nothing is parsed until they are used.

    An option that is None is found from each file or, by ``Index.sync``, is the one that the source had last time.

    Args:
        sources: files, folders, wildcards or "-" (standard input), or lists of those.
        id, text: a table's id column, and its text column or columns.
        sheet: the name or number (from 1) of the one sheet to read from workbooks. Default: all.
        format: the format of every file, when names and contents do not tell.
        encoding: the encoding of text files and tables, such as "cp1252".
        delimiter: the character between the cells of CSV and TSV files, or "tab".
        header_row: the row of a CSV file or sheet that names its columns, from 1, or 0 for none.
        dates, decimal: the order of day and month, and the decimal mark, for columns in which no cell settles it.
        prefix_ids: put each table's path before its ids, for tables that use the same ones.
        passages: split documents into passages of at most this many words. True means 200, and 0 no passages.
        overlap: how many words of whole sentences a passage may repeat from the one before. Default: a fifth.
        include, exclude: wildcards, such as "*.pdf", that choose among the files in folders.
        own_cells: also copy each column of a CSV file or sheet to ``_own_NAME``, to write the table out again.
        limits: bounds on the size of a document and on the work that a file may cause.

    Raises:
        InputError: a source does not exist or, once they are read, the files named give no document.

    Example:
        >>> docs = tl.read("examples/tickets.csv")
        >>> "text" in next(iter(docs)), docs.skipped
        (True, [])
    """
    given = {name: value for name, value in locals().items() if name != "sources" and value is not None}
    paths: list[Any] = []
    for source in sources:
        paths += source if isinstance(source, Iterable) and not isinstance(source, str | bytes | _File) else [source]
    if not sources or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("read takes the paths of files or folders. Strings, dicts and tables need no reading.")
    return Documents([os.fspath(path) for path in paths], ReadOptions(**given), given)


class Documents(BatchSource):
    """Iterating gives dicts, and reads the files again each time. Afterwards ``skipped`` says what was left out."""

    def __init__(
        self,
        sources: Sequence[str],
        options: ReadOptions,
        given: Mapping[str, Any] | None = None,
        listing: Listing | None = None,
        head_start: Pool | None = None,
    ) -> None:
        """``given`` has the options as the caller gave them. For the others, a sync uses what it remembers.

        A caller that has the sources' ``listing`` may have begun to read them too, in a pool that it will close.
        """
        self._head_start = head_start
        self.sources, self.options = sources, options
        self.given_options = {
            name: value for name, value in asdict(options).items() if (given or {}).get(name) is not None
        }
        self.listing = listing or list_files(sources, options.include, options.exclude)
        self.report = Report()
        self._streams: dict[str, str] = {}
        self._spool: tempfile.TemporaryDirectory[str] | None = None

    @property
    def skipped(self) -> list[Skipped]:
        """The path and reason of each file, or part of one, that could not be read."""
        return self.report.skipped

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches():
            for record in to_records(batch.table):
                record.setdefault("text", "")
                yield record

    def to_arrow(self, *, typed: bool = False) -> pa.Table:
        """All the documents in one table, which reads the files once. ``typed`` is as for ``Index.select``."""
        from textlode.documents.written import public

        return public(to_table(self), typed)

    def __repr__(self) -> str:
        return f"<Documents of {counted(len(self.listing.files), 'file')}>"

    def batches(self) -> Iterator[Batch]:
        """The documents as Arrow tables, read as they are asked for."""
        check_inputs(_STDIN if file.path == STANDARD_INPUT else file.path for file in self.listing.files)
        found, self.report = False, Report(list(self.listing.skipped))
        with closing(self.read_files(self.listing.files)) as batches:
            for batch, _ in batches:
                if len(batch.table):
                    found = True
                    yield batch
        self.conclude(found)

    def conclude(self, found: bool) -> None:
        """Sum up what was skipped. If only files were named, and none gave a document, that is an error."""
        failed = not found and self.skipped and not self.listing.folders
        if failed and len(self.skipped) == 1:
            raise InputError(f"Cannot read {self.skipped[0].path}: {self.skipped[0].reason}.")
        if summary := self.report.summary():
            if failed:
                raise InputError(f"No document could be read. {summary}")
            notice(summary)

    def read_files(
        self,
        files: Sequence[File],
        threads: int | None = None,
        table_range: TableRange | None = None,
        options: ReadOptions | None = None,
    ) -> Generator[tuple[Batch, list[File]], None, None]:
        """Batches, which may be empty. Those that end between two files come with the files newly finished.

        With a ``table_range``, there is one file, a table, and only that range of it is read.
        """
        options = options or self.options
        pool, self._head_start = self._head_start, None
        if pool and not pool.serves(files, options):
            pool.close()
        if not pool or pool.closed:
            streams = {file.path: (self._copy_of(file), _stream_name(), "") for file in files if file.is_stream}
            pool = Pool(files, streams, options, threads)
        with closing(pool), progress("Reading files", len(files)) as advance:
            gathering = Gathering(options, self.report, FileReading(options.limits, pool.scratch), table_range)
            pieces = pool.read()
            for file in files:
                yield from gathering.take(file, iter(pieces.__next__, None))
                advance(1)
            yield from gathering.flush_records()
            yield gathering.flush(), gathering.finished

    def _copy_of(self, stream: File) -> str:
        """A pipe can be read only once, and parsers need to seek."""
        if stream.path not in self._streams:
            self._spool = self._spool or tempfile.TemporaryDirectory(prefix="textlode-")
            path = Path(self._spool.name, str(len(self._streams)))
            opened = nullcontext(sys.stdin.buffer) if stream.path == STANDARD_INPUT else Path(stream.path).open("rb")  # noqa: SIM115
            with opened as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            self._streams[stream.path] = str(path)
        return self._streams[stream.path]


def _stream_name() -> str:
    """What a stream's documents are named after. Each gets a fresh name, as a string gets a fresh id."""
    return f"stdin-{os.urandom(6).hex()}"
