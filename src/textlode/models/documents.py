"""Takes from documents the text that a model reads."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.languages import NAMES, named
from textlode.analysis.markup import without_markup
from textlode.core.errors import InputError
from textlode.core.protocols import DocumentSource, Partitioned
from textlode.documents.names import TEXT_FIELDS, field_name
from textlode.documents.origin import analyzer_settings
from textlode.documents.partitions import Partitions
from textlode.kernels.objects import string_columns
from textlode.kernels.strings import PADDING, Strings, StringTable
from textlode.vectors.batch import UNKNOWN, Texts

if TYPE_CHECKING:
    import pyarrow as pa

Documents = Any  # a ``DocumentsLike``, or what ``held``, ``partitioned`` or ``read_texts`` made of one
Fields = str | Sequence[str] | Mapping[str, float] | None

_FEW = 1000  # texts


def held(docs: Documents) -> "list[str] | pa.Table":
    """Documents in a form that has a length and can be read again."""
    if isinstance(docs, str):
        return [docs]
    if isinstance(docs, (list, tuple)) and set(map(type, docs)) <= {str}:
        return list(docs)

    from textlode.documents.batches import to_table

    return to_table(docs)


def partitioned(docs: Documents) -> Partitions | None:
    """Documents that are to be worked on where they are: ``Partitions``, or an index that was opened on a cluster."""
    if isinstance(docs, Partitions):
        return docs
    if isinstance(docs, str | list | tuple):  # the usual case, which a protocol would take microseconds to rule out
        return None
    return docs.shards() if isinstance(docs, Partitioned) and docs.cluster else None


def language_of(docs: Documents, given: str | Analyzer | None) -> str | Analyzer:
    """The language given, or else that of the index that the documents are or came from, or else "auto"."""
    if given is not None:
        return given
    if isinstance(docs, str | list | tuple):  # which need no Arrow
        return "auto"
    import pyarrow as pa

    from textlode.documents.table_partitions import TablePartitions

    if isinstance(docs, pa.Table | pa.RecordBatch) and (settings := analyzer_settings(docs.schema)):
        return Analyzer(**settings)
    return docs.analyzer if isinstance(docs, TablePartitions | DocumentSource) else "auto"


def analyzer_of(docs: Documents, given: str | Analyzer | None) -> Analyzer:
    """``language_of``, as an analyser."""
    language = language_of(docs, given)
    return language if isinstance(language, Analyzer) else Analyzer(language)


def take_documents(docs: Documents, rows: np.ndarray) -> Documents:
    """Some of what ``held`` gave. For partitioned documents, the rows must ascend."""
    if isinstance(docs, list):
        return [docs[row] for row in rows.tolist()]
    return docs.take(np.asarray(rows, np.int64))


def read_texts(docs: Documents | Texts, fields: Fields = None, metadata: Sequence[str] = ()) -> Texts:
    """The texts of documents. A string is a whole document; a record gives those of ``fields`` that it has."""
    if isinstance(docs, Texts):
        return docs
    if isinstance(docs, list | tuple) and len(docs) > _FEW and (strings := string_columns(docs)[0]):
        return _as_shown(Texts(strings))
    table = held(docs)
    if isinstance(table, list):
        return _as_shown(Texts(_encoded(table)))

    from textlode.documents.columns import to_values

    weights = field_weights(fields)
    if not table.num_rows:
        return Texts(Strings.of([]))
    spelled = {field_name(name): name for name in table.column_names}
    found = {
        name: name if name in table.column_names else spelled.get(field_name(name)) for name in [*weights, *metadata]
    }
    present = {found[name]: weight for name, weight in weights.items() if found[name]}
    if not present:
        raise InputError(
            f"The documents have no field named {' or '.join(map(repr, weights))}. They have: "
            f"{', '.join(table.column_names)}. Name the ones that hold the text with fields= or --field."
        )
    columns = [_strings(table[name]) for name in present]
    texts = Texts(
        columns[0] if len(columns) == 1 else Strings.concatenate(columns),
        np.array(list(present.values()), np.float32),
        {name: to_values(table[found[name]]) for name in metadata if found[name]},
        _named_languages(table[spelled["language"]]) if "language" in spelled else None,
        _sources(table) if "path" in table.column_names and len(table) > 1 else None,
    )
    return _as_shown(texts)


def _as_shown(texts: Texts) -> Texts:
    if (shown := without_markup(texts.strings)) is not texts.strings:
        texts.strings, texts.marked_up = shown, texts.strings
    return texts


def _named_languages(column: "pa.ChunkedArray") -> np.ndarray:
    cells = StringTable()
    numbers = cells.add(_strings(column))
    return language_numbers(cells.strings.tolist())[numbers]


def language_numbers(cells: list[str]) -> np.ndarray:
    """The place in ``NAMES`` of the language that each cell names, or ``UNKNOWN``."""
    return np.array([UNKNOWN if name is None else NAMES.index(name) for name in map(named, cells)], np.int8)


def _sources(table: "pa.Table") -> np.ndarray:
    """A number for each document's file or, where it is the only one from that file, for its folder."""
    files = StringTable().add(_strings(table["path"]))
    folders = StringTable().add(_strings(table["folder"])) if "folder" in table.column_names else 0
    return np.where(np.bincount(files)[files] > 1, files, files.max() + 1 + folders)


def partitioned_texts(docs: Documents, fields: Fields = None, metadata: Sequence[str] = ()) -> Partitions:
    """``read_texts`` for each partition of the documents. Documents that have none make a single one."""
    if (partitions := partitioned(docs)) is not None:
        return partitions.map(read_texts, fields, metadata)
    return Partitions.of(read_texts(docs, fields, metadata))


def field_weights(fields: Fields) -> dict[str, float]:
    """How much a word counts in each field."""
    if fields is None:
        return dict.fromkeys(TEXT_FIELDS, 1.0)
    return positive_weights(fields, "fields", "{'title': 3, 'text': 1}")


def positive_weights(names: str | Sequence[str] | Mapping[str, float], option: str, example: str) -> dict[str, float]:
    """Read an option that is a name, a list of names, or names with their weights."""
    listed = [names] if isinstance(names, str) else names
    weights = dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed, 1.0)
    if not weights or not all(isinstance(weight, Real) and 1e-6 <= weight <= 1e6 for weight in weights.values()):
        raise InputError(f"{option} takes names, or names with weights above zero such as {example}, not {names!r}.")
    return weights


def _encoded(texts: list[str]) -> Strings:
    if len(texts) == 1:
        encoded = bytearray(texts[0], "utf-8", "replace") + bytes(PADDING)
        return Strings(np.frombuffer(encoded, np.uint8), np.array([0, len(encoded) - PADDING]))
    return Strings.of(texts)


def _strings(column: "pa.ChunkedArray") -> Strings:
    import pyarrow as pa

    from textlode.documents.columns import CELLS

    if column.type == CELLS:
        from textlode.documents.written import as_strings

        return Strings.of(as_strings(column))
    if pa.types.is_nested(column.type):
        cells = [value.values() if isinstance(value, dict) else value or () for value in column.to_pylist()]
        return Strings.of(["\n".join(str(item) for item in items if item is not None) for items in cells])
    return Strings.of(column)
