"""From a table's file to documents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textlode.core.errors import InputError, UnreadableError
from textlode.core.values import from_iso, unguarded
from textlode.documents import sparse
from textlode.documents.batches import JOINED
from textlode.documents.cells import CellReader, quoted_numbers
from textlode.documents.columns import constant, displace, from_records, from_values, to_values, with_column
from textlode.documents.ids import ContentIds, DistinctIds, as_ids, with_ids
from textlode.documents.names import distinct_names, field_name, fields_meant, find_field
from textlode.documents.pages import with_pages
from textlode.documents.roles import OWN_NAMES, text_columns, with_text
from textlode.documents.sheets import OWN_CELLS
from textlode.reading.formats.items import FileReading, TypedCells
from textlode.reading.options import ReadOptions
from textlode.reading.tables.encoding import as_utf8
from textlode.reading.tables.partitions import partition_values, with_partitions
from textlode.reading.tables.ranges import LOCAL_IDS, InferredSchema, TableRange

_NAMES_TOLD = 12


@dataclass
class TableReader:
    """Reads one table. ``name`` starts the ids that are made for it, and ``distinct`` serves all of its file."""

    name: str
    options: ReadOptions
    reading: FileReading
    distinct: DistinctIds
    note: Callable[[str], None]
    skip: Callable[[str], None]
    table_range: TableRange | None = None  # the rows to read, if not all
    typed: TypedCells = field(default_factory=dict)  # of a sheet
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)  # as in a Batch
    types: dict[str, str] = field(default_factory=dict)  # likewise
    left_out: list[str] = field(default_factory=list)  # the words of the rows so far that are no documents
    is_among_others: bool = False  # whether it was found in a folder or an archive

    def read(self, format: str, path: str, sheet: str | None) -> Iterator[pa.Table]:
        tables, cells = self._open(format, path, sheet)
        if sheet is None and (values := partition_values(self.name, cells.typed)):
            tables = (with_partitions(table, values) for table in tables)
        cells.ahead = self._read_ahead(format, path, sheet)
        return self._documents(tables, cells, self.table_range.schema if self.table_range else InferredSchema(), sheet)

    def read_records(self, records: list[dict[str, Any]], schema: InferredSchema) -> pa.Table:
        """A row for each of these objects from JSON. It starts from ``schema``, and updates it."""
        (table,) = self._documents([from_records(records)], self._cell_reader(), schema, None)
        return table

    def _read_ahead(self, format: str, path: str, sheet: str | None) -> Iterator[pa.Table]:
        """The cells of the whole table once more, without messages. A fault is left for the first reading to meet."""
        quiet = replace(self, note=lambda _: None, skip=lambda _: None, table_range=None, metadata={})
        with suppress(UnreadableError, pa.ArrowException):
            for table in filter(len, quiet._open(format, path, sheet)[0]):
                yield self._with_own_names(sparse.widened(table, self._is_named))

    def _documents(
        self, tables: Iterable[pa.Table], cells: CellReader, schema: InferredSchema, sheet: str | None
    ) -> Iterator[pa.Table]:
        make_ids = ContentIds(self.name, self.distinct.earlier)
        cells.kinds, cells.conventions, found = schema.kinds, schema.conventions, schema.text
        rows = texts = 0
        for written in filter(len, tables):
            table = self._with_own_names(sparse.widened(written, self._is_named))
            chosen = [self._find(table, name) for name in self.options.text]
            table = with_pages(typed := cells(table, keep=chosen))
            if cells.typed:
                table = sparse.with_rare_converted(table, partial(cells, keep=[]))
                rare = (pa.table({name: values}) for name, _, values in sparse.unpack(table)[1])
                self.types = {name: "number" for own in (table, *rare) for name in quoted_numbers(own)}
            if not chosen and "text" not in table.column_names:
                if not found and (found := text_columns(table)) and sheet is None:
                    self.note(f"its text is taken from {_listed(found)}. Choose other columns with --text.")
                schema.text = found
                present = set(sparse.field_names(table))
                chosen = [name for name in found if name in present]
            if "text" not in table.column_names:
                self.metadata["text"] = {"made": "yes"}
            table = with_text(table, chosen)
            own_ids = "id" in table.column_names
            if own_ids and self.table_range and not pa.types.is_integer(table["id"].type):
                is_numbered = pc.match_substring_regex(as_ids(table["id"]), r"#\d+$")
                self.table_range.has_numbered_ids |= bool(pc.any(is_numbered).as_py())
            if own_ids and (self.options.prefix_ids or self._may_clash(written, table["id"])):
                table = self._with_prefix(table)
            table = with_ids(table, make_ids)
            if own_ids:
                table = with_column(table, "id", self.distinct(table["id"]))
            else:
                self.metadata["id"] = {"made": "yes"}
            if sheet and "sheet" not in table.column_names:
                table = table.append_column("sheet", constant(sheet, len(table)))
            if self.options.own_cells and not cells.typed and not self.options.passages:
                own = written if self.options.own_cells == "written" else typed
                for name, column in zip(written.column_names, own.columns, strict=False):
                    table = table.append_column(OWN_CELLS + name, column)
            if set(chosen) - {"text"}:
                table = table.append_column(JOINED, pa.nulls(len(table)))
            rows, texts = rows + len(table), texts + len(table) - table["text"].null_count
            yield table.replace_schema_metadata()
        if self.table_range:
            self.table_range.repeats = make_ids.repeats | self.distinct.repeats
        if not texts and sheet is None and not (self.table_range and (self.table_range.start or not rows)):
            self.note("its text column is empty. Choose another with --text." if rows else "it has no rows.")

    def _open(self, format: str, path: str, sheet: str | None) -> tuple[Iterator[pa.Table], CellReader]:
        if format == "parquet":
            from textlode.reading.tables.parquet import read_parquet

            return read_parquet(path, self.table_range), self._cell_reader()
        if format == "records":  # which another reader has written in JSON Lines
            from textlode.reading.tables.json_rows import read_json

            tables = read_json(path, self.reading.limits, self.skip, is_lines=True)
            return (table.replace_schema_metadata({LOCAL_IDS: ""}) for table in tables), self._cell_reader()
        encoding = self.options.encoding if sheet is None else "utf-8"
        path = as_utf8(path, self.reading, encoding, self.note, self.table_range)
        if format in ("json", "jsonl"):
            from textlode.reading.tables.json_rows import read_json

            return read_json(path, self.reading.limits, self.skip, self.table_range), self._cell_reader()
        from textlode.reading.tables.delimited import SEPARATORS, DelimitedFile

        separators = "," if sheet is not None else self.options.delimiter or SEPARATORS[format]
        file = DelimitedFile(path, separators, self.note, self.table_range, self.options.header_row)
        self.left_out = file.left_out
        headings = zip(file.names, map(unguarded if file.guarded else str, file.layout.header), strict=True)
        self.metadata |= {
            start + name: {"heading": heading, "separator": file.dialect.separator}
            for name, heading in headings
            if heading
            for start in ("", OWN_CELLS)
        }
        cells = self._cell_reader(typed=False, decimal="point" if file.dialect.separator == "," else None)
        cells.known = {
            name: {text: from_iso(value) if type(value) is str else value for text, value in self.typed[place].items()}
            for place, name in enumerate(file.names)
            if place in self.typed
        }
        return file.tables(), cells

    def _cell_reader(self, typed: bool = True, decimal: str | None = None) -> CellReader:
        return CellReader(self.options.conventions, self.note, typed, decimal)

    def _is_named(self, name: str) -> bool:
        """Whether an option names a column."""
        return any(fields_meant([name], wanted) for wanted in (self.options.id, *self.options.text) if wanted)

    def _with_own_names(self, table: pa.Table) -> pa.Table:
        """Call the id ``id``, and spell ``Text`` and its like as the package does."""
        names = [name.strip() for name in table.column_names]
        for place, name in enumerate(names):
            if field_name(name) in OWN_NAMES and field_name(name) not in names:
                names[place] = field_name(name)
        table = _with_spellings_merged(table.rename_columns(distinct_names(names)))
        if self.options.id is not None and (name := self._find(table, self.options.id)) != "id":
            table = displace(table, "id").append_column("id", table[name])
        return table

    def _find(self, table: pa.Table, wanted: str) -> str:
        try:
            return find_field(table.column_names, wanted)
        except InputError as error:
            raise UnreadableError(str(error).replace("There", "there").removesuffix(".")) from error

    def _may_clash(self, written: pa.Table, ids: pa.ChunkedArray) -> bool:
        """Whether the ids only number the records of one file among others, as in two chats or a dump's tables."""
        is_local = self.is_among_others and self.options.id is None and LOCAL_IDS in (written.schema.metadata or ())
        return is_local and bool(pc.any(pc.match_substring_regex(as_ids(ids), r"^-?\d+$")).as_py())

    def _with_prefix(self, table: pa.Table) -> pa.Table:
        ids = with_ids(table, lambda rows: pa.nulls(len(rows), pa.string()))["id"].to_pylist()
        return with_column(table, "id", pa.array([own and f"{self.name}#{own}" for own in ids], pa.string()))


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_TOLD
    return ", ".join(names[:_NAMES_TOLD]) + (f" and {more:,} more" if more > 0 else "")


def _with_spellings_merged(table: pa.Table) -> pa.Table:
    """Where some rows have ``text`` and the others ``Text``, they have one field."""
    for name in table.column_names:
        if (own := field_name(name)) != name and own in OWN_NAMES and own in table.column_names:
            pairs = list(zip(to_values(table[own]), to_values(table[name]), strict=True))
            if all(None in pair for pair in pairs):
                merged = from_values([other if one is None else one for one, other in pairs])
                table = with_column(table.drop_columns(name), own, merged)
    return table
