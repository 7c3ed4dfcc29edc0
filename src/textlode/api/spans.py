"""What an extractor finds in a selection: counts, the first documents with their spans, and the whole tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlode.api.browsing import title_of
from textlode.api.extraction import extract_table
from textlode.api.found_values import FoundValues
from textlode.api.jobs import Report
from textlode.api.openings import after_title
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.documents.columns import concatenate, with_column
from textlode.documents.roles import joined_text
from textlode.extract.rule_file import RuleError
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor
from textlode.extract.spellings import merge_spellings
from textlode.index import cells

MOST_SPANS = 1_000_000
DOCUMENTS_SHOWN = 40
_BEFORE, _SHOWN = 200, 700  # characters: before a document's first span, and in all
_NORMAL_FORMS = ("iso_date", "amount", "currency")


@dataclass(kw_only=True)
class Extracted(Report):
    """A report whose ``values`` can be searched, opened as sets of documents, and saved as fields."""

    values: FoundValues


def span_report(selection: Selection, extractor: Extractor) -> Extracted:
    """Run an ``extractor`` on a whole ``selection``. The tables are ``spans``, ``values`` and ``documents``.

    Dates and amounts are counted by their normal forms, and a pretrained tagger's names by their usual spellings.
    """
    docs, tables, read = selection.docs(), [], []
    with progress("Extracting", len(docs)) as advance:
        for table in selection.batches(docs):
            readable = without(own := with_text(selection, table), extractor.unreadable_texts(texts_of(own)))
            read += readable["id"].to_pylist()
            tables += [extract_table(extractor, readable)] if len(readable) else []
            if sum(map(len, tables)) > MOST_SPANS:
                raise InputError(f"There are over {MOST_SPANS:,} spans. Narrow the search, or use textlode extract.")
            advance(len(table))
    check_read(read)
    spans, names = pa.concat_tables(tables), extractor.field_names()
    found = _by_field(spans, names)
    for name in extractor.name_fields():
        merged = merge_spellings(list(found[name].values()), name)
        found[name] = {id: own or [] for id, own in zip(found[name], merged, strict=True)}
    values, sizes = FoundValues(selection, read, found), Counter(spans["field"].to_pylist())
    ids = spans["document"].unique()
    first: dict[str, list[Record]] = {id: [] for id in ids[:DOCUMENTS_SHOWN].to_pylist()}
    for span in spans.filter(pc.is_in(spans["document"], ids[:DOCUMENTS_SHOWN])).to_pylist():
        first[span.pop("document")].append(span)
    view = {
        "selected": len(docs),
        "unread": len(docs) - len(read),
        "spans": len(spans),
        "with_spans": len(ids),
        "fields": [own | {"spans": sizes[own["field"]]} for own in values.summaries()],
        "documents": [excerpt(selection, id, own) for id, own in first.items()],
    }

    def by_document() -> pa.Table:
        if extractor.name_fields():  # A pretrained tagger is too slow to run again.
            return values.documents_table()
        batches = (with_text(selection, table) for table in selection.batches(docs))
        return concatenate(extract_table(extractor, table, by_document=True) for table in batches)

    return Extracted(view, {"spans": spans, "values": values.table, "documents": by_document}, values=values)


def _by_field(spans: pa.Table, names: list[str]) -> dict[str, dict[str, list[str]]]:
    """For each field, each document's values, in their normal forms where they have one."""
    found: dict[str, dict[str, list[str]]] = {name: {} for name in names}
    wanted = [name for name in ("document", "field", "value", *_NORMAL_FORMS) if name in spans.column_names]
    for span in spans.select(wanted).to_pylist():
        found[span["field"]].setdefault(span["document"], []).append(normal_form(span) or span["value"])
    return found


def normal_form(span: Mapping[str, Any]) -> str | None:
    """A span's date as ``2024-05-03``, or its amount as ``1,200.50 EUR``."""
    if (amount := span.get("amount")) is None:
        return span.get("iso_date")
    digits = f"{amount:,.15g}"
    return f"{digits}{'0' * (digits[-2:-1] == '.')} {span.get('currency') or ''}".strip()


def with_text(selection: Selection, table: pa.Table) -> pa.Table:
    return with_column(table, "text", table[selection.body_field])


def texts_of(table: pa.Table) -> list[str]:
    return [text or "" for text in joined_text(table, ["text"]).to_pylist()]


def without(table: pa.Table, rows: Iterable[int]) -> pa.Table:
    return table.take(np.delete(np.arange(len(table)), gone)) if (gone := list(rows)) else table


def check_read(ids: list[str]) -> None:
    if not ids:
        raise InputError("None of the selected documents is in a language that this model knows.")


def document_spans(selection: Selection, extractor: Extractor, id: str) -> Record:
    """The title and text of the document ``id`` in a ``selection``'s index, and what an ``extractor`` finds in each."""
    table = with_text(selection, selection.table(selection.snapshot.require([id])))
    return _with_spans(selection, id, extract_table(extractor, table).drop_columns("document").to_pylist())


def _with_spans(selection: Selection, id: str, spans: list[Record]) -> Record:
    snapshot = selection.snapshot
    row = snapshot.row(int(snapshot.require([id])[0]))
    spans = [span | {"normal": normal_form(span)} for span in spans]
    return {
        "id": id,
        "title": title_of(row),
        "text": cells.as_text(row.get(selection.body_field, b"")),
        "spans": [span for span in spans if span.get("source") != "title"],
        "title_spans": [span for span in spans if span.get("source") == "title"],
    }


def excerpt(selection: Selection, id: str, spans: list[Record]) -> Record:
    """``document_spans`` of a stretch that starts at ``offset``, shortly before the first span."""
    whole = _with_spans(selection, id, spans)
    text, first = whole["text"], min((span["start"] for span in whole["spans"]), default=0)
    start = text.find(" ", first - _BEFORE, first) + 1 if first > _BEFORE else 0
    start = max(start, first - _BEFORE)
    if (body := after_title(text, whole["title"])) <= first or not whole["spans"]:
        start = max(start, body)
    spans = [span for span in whole["spans"] if span["start"] < start + _SHOWN]
    stop = start + _SHOWN
    stop = max(text.rfind(" ", stop - _BEFORE, stop), stop - _BEFORE) if stop < len(text) else stop
    stop = max([stop, *(min(span["end"], start + 2 * _SHOWN) for span in spans)])
    shown = {"text": text[start:stop], "offset": start, "length": len(text), "spans": spans, "cut": start > body}
    return whole | shown | {"more": len(whole["spans"]) - len(spans)}


def rule_mistake(rules: str) -> Record | None:
    """The first mistake in some typed ``rules``, if any: the ``problem``, and its ``line`` and ``column`` from 1."""
    try:
        Rules(rules, folder=None)
    except RuleError as error:
        return {"problem": error.problem, "line": error.line, "column": error.column}
    except InputError as error:
        return {"problem": str(error), "line": None, "column": None}
    return None
