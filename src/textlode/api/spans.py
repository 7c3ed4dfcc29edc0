"""What an extractor finds in a selection: counts, the first documents with their spans, and the whole tables."""

from collections import Counter
from typing import Any

import pyarrow as pa

from textlode.api.exploring import Report
from textlode.api.extraction import extract_table
from textlode.api.selection import Selection
from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.documents.columns import concatenate, with_column
from textlode.extract.spans import Extractor

MOST_SPANS = 1_000_000
_VALUES_SHOWN, _DOCUMENTS_SHOWN = 15, 40
_BEFORE, _SHOWN = 200, 900  # characters: before a document's first span, and in all


def span_report(selection: Selection, extractor: Extractor) -> Report:
    docs, tables = selection.docs(), []
    with progress("Extracting", len(docs)) as advance:
        for table in selection.batches(docs):
            tables.append(extract_table(extractor, _with_text(selection, table)))
            if sum(map(len, tables)) > MOST_SPANS:
                raise InputError(f"There are over {MOST_SPANS:,} spans. Narrow the search, or use textlode extract.")
            advance(len(table))
    spans = pa.concat_tables(tables)
    values: dict[str, Counter[str]] = {name: Counter() for name in extractor.field_names()}
    for name, value in zip(spans["field"].to_pylist(), spans["value"].to_pylist(), strict=True):
        values[name][" ".join(value.split())] += 1
    ids = spans["document"].unique()
    view = {
        "selected": len(docs),
        "spans": len(spans),
        "with_spans": len(ids),
        "fields": [
            {"field": name, "spans": own.total(), "values": own.most_common(_VALUES_SHOWN)}
            for name, own in values.items()
        ],
        "documents": [_excerpt(selection, extractor, id) for id in ids[:_DOCUMENTS_SHOWN].to_pylist()],
    }
    return Report(view, {"spans": spans, "documents": lambda: _by_document(selection, extractor)})


def _by_document(selection: Selection, extractor: Extractor) -> pa.Table:
    tables = (_with_text(selection, table) for table in selection.batches(selection.docs()))
    return concatenate(extract_table(extractor, table, by_document=True) for table in tables)


def _with_text(selection: Selection, table: pa.Table) -> pa.Table:
    return with_column(table, "text", table[selection.body_field])


def document_spans(selection: Selection, extractor: Extractor, id: str) -> dict[str, Any]:
    """One document's title and text, and the spans in the text."""
    fields = selection.snapshot.document(int(selection.snapshot.require([id])[0]))
    text = str(fields.get(selection.body_field, ""))
    spans = [span._asdict() for span in extractor.extract(text)]
    return {"id": id, "title": fields.get("title"), "text": text, "spans": spans}


def _excerpt(selection: Selection, extractor: Extractor, id: str) -> dict[str, Any]:
    """``document_spans`` of a stretch that starts at ``offset``, shortly before the first span."""
    whole = document_spans(selection, extractor, id)
    text, first = whole["text"], min((span["start"] for span in whole["spans"]), default=0)
    start = text.find(" ", first - _BEFORE, first) + 1 if first > _BEFORE else 0
    start = max(start, first - _BEFORE)
    spans = [span for span in whole["spans"] if span["start"] < start + _SHOWN]
    return whole | {"text": text[start : start + _SHOWN], "offset": start, "length": len(text), "spans": spans}
