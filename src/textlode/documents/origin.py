"""What a table taken from an index remembers of it. Arrow keeps this metadata through slices, filters and sorts."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_ANALYZER, _FOLDER = b"textlode.analyzer", b"textlode.index"


def describe(analyzer_settings: dict[str, Any], folder: Path | None) -> dict[bytes, bytes]:
    """The metadata for the tables of an index."""
    return {_ANALYZER: json.dumps(analyzer_settings).encode(), _FOLDER: os.fsencode(folder or "")}


def analyzer_settings(schema: "pa.Schema") -> dict[str, Any] | None:
    return json.loads((schema.metadata or {}).get(_ANALYZER, "null"))


def index_folder(schema: "pa.Schema") -> str:
    """Empty if the table is from no index, or from one in memory."""
    return os.fsdecode((schema.metadata or {}).get(_FOLDER, b""))


def without_origin(schema: "pa.Schema") -> "pa.Schema":
    """The schema for a file, which should not tell where its writer keeps an index."""
    kept = {key: value for key, value in (schema.metadata or {}).items() if key not in (_ANALYZER, _FOLDER)}
    return schema.with_metadata(kept) if kept else schema.remove_metadata()
