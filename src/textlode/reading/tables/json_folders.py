"""What the small JSON files of a folder have in common: the keys that hold their text, and the order of day and month.

It is taken from the folder on disk, so a file gives the same document whichever others are read with it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from textlode.documents.ids import DistinctIds
from textlode.documents.spellings import read_date
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import FileReading
from textlode.reading.formats.json_text import RECORD_BYTES, standard_object
from textlode.reading.options import ReadOptions
from textlode.reading.tables.json_records import completed, is_one_record
from textlode.reading.tables.ranges import InferredSchema
from textlode.reading.tables.rows import TableReader
from textlode.reading.walk import printable, walk

Record = dict[str, Any]

_SAMPLE = 100
# A text that only starts with a date is none.
_DAY_AND_MONTH = re.compile(r"(?s)(?!.{64})(?:[^\W\d]{2,10}\.?,? )?\d\d?[-/]\d\d?[-/]\d\d")


class JsonFolder:
    """The folder is read once, and only as far as needed. Files with a ``text`` and plain dates need none of it."""

    def __init__(self, root: str, options: ReadOptions, reading: FileReading, note: Callable[[str], None]) -> None:
        self.root, self.options, self.reading, self.note = root, options, reading, note
        self._steps = self._scan()
        self._first_files: dict[frozenset[str], list[str]] = defaultdict(list)  # by their keys
        self._dates: dict[str, dict[str, str]] = defaultdict(dict)  # by key, a cell of each sort
        self._schemas: dict[tuple[frozenset[str], frozenset[str]], InferredSchema] = {}
        self._noted: set[str] = set()

    def schema(self, records: Sequence[Record]) -> InferredSchema:
        """How to read some of its records, which all have the same keys."""
        keys = frozenset(records[0])
        dated = _dated_keys(records)
        if not dated and (self.options.text or "text" in keys):
            return InferredSchema()
        if (keys, dated) not in self._schemas:
            self._schemas[keys, dated] = self._settle(keys, dated)
        return deepcopy(self._schemas[keys, dated])

    def _settle(self, keys: frozenset[str], dated: frozenset[str]) -> InferredSchema:
        """The schema of a table of the first files with these keys, and of each sort of date that the folder has."""
        paths = self._first_files[keys]
        while len(paths) < _SAMPLE and next(self._steps, None):
            pass
        rows = list(filter(None, map(self._record, paths)))
        if dated := dated | _dated_keys(rows):
            while not all(map(self._bears_out_option, dated)) and next(self._steps, None):
                pass
            rows += [{key: cell} for key in sorted(keys) for cell in self._dates[key].values()]
        schema, name = InferredSchema(), printable(self.root)
        if rows:
            reader = TableReader(name, self.options, self.reading, DistinctIds({}), self._note, self._note)
            reader.read_records(rows, schema)
        return schema

    def _bears_out_option(self, key: str) -> bool:
        """Whether a cell allows only the order that the user gave. No other cell can then overrule it."""
        return self.options.dates in self._dates[key]

    def _note(self, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self.note(f"the table of the small JSON files in {printable(self.root)}: {message}")

    def _scan(self) -> Iterator[bool]:
        """Takes in one more file at each step."""
        with suppress(OSError):
            for file in walk(self.root, [], (), ()):
                is_json = (self.options.format or format_by_name(file.path)) == "json"
                if is_json and file.size <= RECORD_BYTES and (record := self._record(file.path)):
                    if len(paths := self._first_files[frozenset(record)]) < _SAMPLE:
                        paths.append(file.path)
                    for key, cell in _dates_in(record):
                        self._dates[key].setdefault(_sort_of(cell), cell)
                    yield True

    def _record(self, path: str) -> Record | None:
        with suppress(OSError, RecursionError):
            found = standard_object(Path(path).read_bytes(), self.options.encoding, None)
            return completed(found) if found and is_one_record(found) else None
        return None


def _sort_of(cell: str) -> str:
    """The one order of day and month that a cell allows, or else whether the order matters to it."""
    one, other = read_date(cell)
    if one == other:
        return "indifferent"
    return "ambiguous" if one and other else "dmy" if one else "mdy"


def _dated_keys(records: Sequence[Record]) -> frozenset[str]:
    return frozenset(
        key
        for key in set().union(*records)
        if any(map(_DAY_AND_MONTH.match, [cell for record in records if type(cell := record.get(key)) is str]))
    )


def _dates_in(record: Record) -> Iterator[tuple[str, str]]:
    """The keys and cells that may be dates in which the order of day and month matters."""
    return ((key, cell) for key, cell in record.items() if type(cell) is str and _DAY_AND_MONTH.match(cell))
