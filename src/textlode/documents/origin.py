"""What a table taken from an index remembers of it. Arrow keeps this metadata through slices, filters and sorts."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    import pyarrow as pa

_ANALYZER, _FOLDER, _TOKEN = b"textlode.analyzer", b"textlode.index", b"textlode.memory"
_IN_MEMORY: WeakValueDictionary[bytes, Any] = WeakValueDictionary()  # the directories of indexes, by their tokens


def describe(analyzer_settings: dict[str, Any], folder: Path | None, directory: Any) -> dict[bytes, bytes]:
    """The metadata for the tables of an index."""
    metadata = {_ANALYZER: json.dumps(analyzer_settings).encode(), _FOLDER: os.fsencode(folder or "")}
    if folder is None:
        metadata[_TOKEN] = os.urandom(8).hex().encode()
        _IN_MEMORY[metadata[_TOKEN]] = directory
    return metadata


def analyzer_settings(schema: "pa.Schema") -> dict[str, Any] | None:
    return json.loads((schema.metadata or {}).get(_ANALYZER, "null"))


def index_folder(schema: "pa.Schema") -> str:
    """Empty if the table is from no index, or from one in memory."""
    return os.fsdecode((schema.metadata or {}).get(_FOLDER, b""))


def index_directory(schema: "pa.Schema") -> Any:
    """The directory of the index in memory that the table is from, while that exists, or else None."""
    return _IN_MEMORY.get((schema.metadata or {}).get(_TOKEN, b""))


def located(table: "pa.Table", source: "pa.Table") -> "pa.Table":
    """A table that was made from ``source``, and that still tells in which index its documents are."""
    place = {key: value for key, value in (source.schema.metadata or {}).items() if key in (_FOLDER, _TOKEN)}
    return table.replace_schema_metadata((table.schema.metadata or {}) | place) if place else table


def without_origin(schema: "pa.Schema") -> "pa.Schema":
    """The schema for a file, which should not tell where its writer keeps an index."""
    kept = {key: value for key, value in (schema.metadata or {}).items() if key not in (_ANALYZER, _FOLDER, _TOKEN)}
    return schema.with_metadata(kept) if kept else schema.remove_metadata()
