"""JSON files of one document each. A table costs a millisecond however few its rows, so neighbours are read as one."""

import os
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from textlode.core.display import counted
from textlode.documents.batches import BATCH_BYTES
from textlode.documents.ids import DistinctIds
from textlode.documents.names import TABLE_NAME, field_name
from textlode.reading.formats.items import FileReading, file_type
from textlode.reading.options import ReadOptions
from textlode.reading.tables.json_folders import JsonFolder
from textlode.reading.tables.rows import TableReader
from textlode.reading.walk import File, root_of

_MOST_FILES = 5000


class RecordFiles:
    """Files of one folder whose objects have the same keys and different ids. One that has no id gets its path."""

    def __init__(self, folder: JsonFolder) -> None:
        self.folder = folder
        self.files: list[File] = []
        self.records: list[dict[str, Any]] = []
        self.rows: list[dict[str, Any]] = []  # the records, each with an id
        self.ids: set[str] = set()
        self.size = 0

    def take(self, file: File, record: dict[str, Any]) -> bool:
        """Add a file, unless it must start another table."""
        key = "id" if "id" in record else next((key for key in record if field_name(key) == "id"), "id")
        id = file.name if record.get(key) in (None, "") else record[key]
        if self.files:
            is_full = len(self.files) == _MOST_FILES or self.size > BATCH_BYTES
            is_beside = file.path.rpartition(os.sep)[0] == self.files[-1].path.rpartition(os.sep)[0]
            is_alike = record.keys() == self.records[0].keys() and (is_beside or root_of(file) == self.folder.root)
            if is_full or not is_alike or str(id) in self.ids:
                return False
        self.files.append(file)
        self.records.append(record)
        self.rows.append(record | {key: id})
        self.ids.add(str(id))
        self.size += file.size
        return True

    def read(
        self, options: ReadOptions, reading: FileReading, note: Callable[[str], None]
    ) -> tuple[pa.Table, dict[str, str]]:
        """A row a file, and the types to suggest."""
        names = [file.name for file in self.files]
        shown = names[0] + (f" and {counted(len(names) - 1, 'more file')}" if names[1:] else "")
        reader = TableReader(
            shown, options, reading, DistinctIds({}), lambda message: note(f"{shown}: {message}"), note
        )
        table = reader.read_records(self.rows, self.folder.schema(self.records))
        folders = [file.folder or None for file in self.files]
        origin: dict[str, list[Any]] = {"path": names, "folder": folders, "filetype": list(map(file_type, names))}
        origin[TABLE_NAME] = [file.relative_name for file in self.files]
        for field, values in origin.items():
            if any(values) and field not in table.column_names:
                table = table.append_column(field, pa.array(values, pa.string()))
        return table.append_column("_source", pa.array(names, pa.string()).dictionary_encode()), reader.types
