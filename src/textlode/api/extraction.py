"""Turns documents into a table of what rules or a tagger find in them."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError, check_choice
from textlode.core.progress import progress
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.documents.batches import slices, stack, to_table
from textlode.documents.columns import HOLDS, Column, to_values
from textlode.documents.ids import ids_or_places
from textlode.documents.names import TEXT_FIELDS, distinct_names, field_name, find_field, same_fields
from textlode.documents.roles import joined_text
from textlode.documents.table_partitions import TablePartitions
from textlode.documents.written import public
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor, Found
from textlode.extract.spellings import merge_spellings
from textlode.extract.tables import document_columns, normal_names, span_columns
from textlode.models.documents import partitioned
from textlode.models.extractors import load_extractor

if TYPE_CHECKING:
    from textlode.api.index import Index

_OWN_FIELDS = ("id", *TEXT_FIELDS)


class _Search(NamedTuple):
    """What to look for, and how. The members are as for ``extract_table``."""

    finder: Extractor
    fields: Sequence[str]
    min_confidence: float
    dates: str | None
    decimal: str | None


class _Layout(NamedTuple):
    by_document: bool
    keep: Sequence[str] | None
    drops_skipped: bool = False  # whether a document that could not be read has no row


def extract_table(
    extractor: Extractor | StrPath,
    docs: DocumentsLike,
    *,
    by_document: bool = False,
    fields: Sequence[str] = (),
    keep: Sequence[str] | None = None,
    min_confidence: float = 0.0,
    dates: str | None = None,
    decimal: str | None = None,
    threads: int | None = None,
) -> pa.Table:
    """A row for each span in the documents' ``text``: document, field, value, start, end and confidence.

    ``document`` is a record's id or, with no ids, its place from 0. Rules read the ``title`` too. Their table also
    has ``source`` and, if they find dates or amounts, ``iso_date``, ``amount`` and ``currency``, as a ``Span`` does.

    Args:
        extractor: ``Rules`` or a ``Tagger``, the file of either, built-in rules by name, as in ``"email,date"``, or
            ``"entities"`` for ``Tagger.pretrained()``.
        by_document: give a row for each document, with a list of the distinct values of each field.
        fields: the only fields wanted.
        keep: the documents' own fields to copy into each row. Default: with ``by_document``, the title.
        min_confidence: leave out the spans that a tagger is less sure of.
        dates: "dmy" or "mdy", to read 03/04/2024 where no other date of its document settles it.
        decimal: "point" or "comma", to read 1.234 where no other amount of its document settles it.

    Example:
        >>> tl.extract_table("email", ["Write to ann@example.org"])["value"].to_pylist()
        ['ann@example.org']
    """
    search = _Search(load_extractor(extractor), fields, min_confidence, dates, decimal)
    return _tables(search, [_Layout(by_document, keep)], threads, docs)[0]


def _tables(search: _Search, layouts: list[_Layout], threads: int | None, docs: DocumentsLike) -> list[pa.Table]:
    """What one reading of the documents finds, in each layout."""
    if (partitions := partitioned(docs)) is not None:
        parts = partitions.each(partial(_tables, search, layouts, None))
        return [stack(tables) for tables in zip(*parts, strict=True)]
    table = to_table(docs)
    names, forms = _field_names(search.finder, search.fields), _normal_forms(search)
    kept = [_kept(table, layout.keep, layout.by_document) for layout in layouts]
    found, was_read = _find(search, table, threads)
    is_wanted = np.isin(found.fields, names) if search.fields else True
    found = found.take((found.confidence >= search.min_confidence) & is_wanted)
    ids, rows, tables = ids_or_places(table), pa.array(found.documents, pa.int64()), []
    for layout, own in zip(layouts, kept, strict=True):
        if layout.by_document:
            result = _laid_out(ids, own, *document_columns(found, len(table), names, forms))
        else:
            result = _laid_out(ids.take(rows), own.take(rows), *span_columns(found, forms))
        tables.append(result.filter(was_read) if layout.drops_skipped else result)
    return tables


def _normal_forms(search: _Search) -> dict[str, list[str]]:
    forms = search.finder.normal_forms()
    return {name: forms[name] for name in _field_names(search.finder, search.fields) if name in forms}


def _kept(table: pa.Table, keep: Sequence[str] | None, by_document: bool) -> pa.Table:
    if keep is None:
        keep = ["title"] if by_document and "title" in table.column_names else []
    return table.select([find_field(table.column_names, name) for name in ([keep] if isinstance(keep, str) else keep)])


def _laid_out(ids: Column, kept: pa.Table, found: dict[str, pa.Array], derived: list[tuple[str, pa.Array]]) -> pa.Table:
    """``document``, the kept fields, and the rest. A shared name goes to a ``found`` column, then to a kept one."""
    names = distinct_names(["document", *found, *kept.column_names, *(name for name, _ in derived)])
    table = pa.table([ids, *found.values(), *kept.columns, *(column for _, column in derived)], names)
    first, stop = 1 + len(found), 1 + len(found) + kept.num_columns
    if "iso_date" in (forms := [name for name, _ in derived]):  # A workbook gets the whole ones as dates.
        place = stop + forms.index("iso_date")
        table = table.set_column(place, table.field(place).with_metadata({HOLDS: "date"}), table.column(place))
    return public(table.select([0, *range(first, stop), *range(1, first), *range(stop, len(names))]))


def write_extractions(
    index: "Index",
    extractor: Extractor | StrPath,
    docs: DocumentsLike | None = None,
    *,
    prefix: str = "",
    overwrite: bool = False,
    fields: Sequence[str] = (),
    min_confidence: float = 0.0,
    dates: str | None = None,
    decimal: str | None = None,
    threads: int | None = None,
) -> pa.Table:
    """Store what is found as keyword fields of an ``index``'s documents, and return it with a row for each document.

    Dates and amounts also get the fields of their normal forms, such as ``date_iso`` and ``money_amount``.
    A pretrained tagger's spellings of each name are merged, and a document that it cannot read is left as it is.

    Args:
        extractor, fields, min_confidence, dates, decimal: as for ``extract_table``.
        docs: a selection from the index. Default: all of it.
        prefix: goes before each field's name.
        overwrite: replace the values of a field that has some already, which is otherwise an error.
    """
    options: dict[str, Any] = {
        "prefix": prefix,
        "overwrite": overwrite,
        "fields": fields,
        "min_confidence": min_confidence,
        "dates": dates,
        "decimal": decimal,
    }
    return write_and_tabulate(index, extractor, docs, threads=threads, **options)[0]


def write_and_tabulate(
    index: "Index",
    extractor: Extractor | StrPath,
    docs: DocumentsLike | None,
    *,
    prefix: str,
    overwrite: bool,
    fields: Sequence[str],
    min_confidence: float,
    dates: str | None,
    decimal: str | None,
    threads: int | None,
    layouts: Sequence[tuple[bool, Sequence[str] | None]] = (),
) -> list[pa.Table]:
    """What ``write_extractions`` gives, and then ``extract_table`` for each (by_document, keep) of ``layouts``."""
    finder, table = load_extractor(extractor), index.shards() if docs is None else docs
    table = table if isinstance(table, TablePartitions) else to_table(table)
    search = _Search(finder, fields, min_confidence, dates, decimal)
    found = distinct_names(["document", *_field_names(finder, fields), *normal_names(_normal_forms(search))])[1:]
    names = distinct_names(field_name(prefix + name) for name in found)
    stored = table if docs is None or isinstance(table, TablePartitions) else _stored(index, table, names)
    for name in names:
        held = name in stored.column_names and stored[name].null_count < len(stored)
        if name in _OWN_FIELDS or (held and not overwrite):
            replace = "" if name in _OWN_FIELDS else ", or --overwrite to replace its values"
            raise InputError(f"The field {name!r} is taken. Use --prefix found_ to store it as found_{name}{replace}.")
    wanted = [_Layout(True, (), drops_skipped=True), *(_Layout(*layout) for layout in layouts)]
    result, *others = _tables(search, wanted, threads, table)
    columns = dict(zip(names, map(to_values, result.columns[1:]), strict=True))
    for field, name in zip(_field_names(finder, fields), names, strict=False):
        if field in finder.name_fields():
            columns[name] = merge_spellings(columns[name], field, () if docs is None else _names_held(index, name))
    index.update(to_values(result["document"]), **columns)
    written = [pa.array(columns[name], own.type) for name, own in zip(names, result.columns[1:], strict=True)]
    return [pa.table([result["document"], *written], ["document", *names]), *others]


def _names_held(index: "Index", field: str) -> set[str]:
    """The values that a field has already, whose spellings new documents should share."""
    cells = to_values(index.select(fields=[field])[field]) if field in index.fields else []
    return {name for cell in cells for name in (cell if isinstance(cell, list) else [cell]) if isinstance(name, str)}


def _field_names(finder: Extractor, fields: Sequence[str]) -> list[str]:
    names, chosen = finder.field_names(), [fields] if isinstance(fields, str) else fields or ()
    for name in chosen:
        check_choice("field", name, names)
    return list(dict.fromkeys(chosen)) or names


def _stored(index: "Index", docs: pa.Table, names: list[str]) -> pa.Table:
    """What the index holds now in these fields of the documents, which may have been selected without them."""
    if "id" not in docs.column_names:
        raise InputError("The documents need their ids in the index. Select them with index.select().")
    held = index.select(fields=["id", *(name for name in names if name in index.fields and name != "id")])
    ids = set(map(str, to_values(docs["id"])))
    return held.take(pa.array([row for row, id in enumerate(to_values(held["id"])) if id in ids], pa.int64()))


def _find(search: _Search, table: pa.Table, threads: int | None) -> tuple[Found, pa.Array]:
    """The spans, and whether each document was read."""
    was_read: list[bool] = []
    finder, found, ids = search.finder, [], iter(ids_or_places(table).to_pylist())
    name, title = find_field(table.column_names, "text"), same_fields(table.column_names, "title")[:1]
    with progress("Extracting", len(table)) as advance:
        for some in slices(table.select([name, *title])):
            texts = [text or "" for text in joined_text(some, [name]).to_pylist()]
            if isinstance(finder, Rules):
                titles = joined_text(some, title).to_pylist() if title else None
                own = finder.find(texts, threads, titles=titles, dates=search.dates, decimal=search.decimal)
            else:
                own = finder.find(texts, threads, list(islice(ids, len(some))))
            found.append((len(some), own))
            skipped = set(finder.unreadable_texts(texts))
            was_read += [place not in skipped for place in range(len(texts))]
            advance(len(some))
    return Found.concatenate(found), pa.array(was_read, pa.bool_())
