"""Records that carry a web page in an ``html`` field get the fields that an HTML file would."""

from typing import Any

import pyarrow as pa

from textlode.documents.columns import from_records, from_values, is_string, json_array, to_values, with_column
from textlode.documents.outline import HEADING_SPANS


def from_documents(documents: list[dict[str, Any]]) -> pa.Table:
    """A table of what the format readers yield, in which ``links`` and ``heading_spans`` are JSON text already."""
    encoded = {name: [document.pop(name, None) for document in documents] for name in ("links", HEADING_SPANS)}
    table = from_records(documents)
    for name, values in encoded.items():
        if any(values):
            table = table.append_column(name, json_array(values))
    return table


def with_pages(table: pa.Table) -> pa.Table:
    """Fill in text, title, headings, th and links from ``html``. A record's own values stay."""
    names = table.column_names
    if "html" not in names or not is_string(table["html"]):
        return table
    if {"text", "title", "headings", "links"} <= set(names) and table["text"].null_count <= table["html"].null_count:
        return table  # It has been here before.
    from textlode.documents.html.fields import page_fields

    def values(name: str) -> list[Any]:
        return to_values(table[name]) if name in names else [None] * len(table)

    def fields(row: tuple[bytes | None, Any]) -> dict[str, Any]:
        page, url = row
        return page_fields(page, url if isinstance(url, str) else "") if page else {}

    rows = zip(table["html"].cast(pa.large_binary()).to_pylist(), values("url"), strict=True)
    pages = from_documents(list(map(fields, rows)))
    for name in pages.column_names:
        column = pages[name]
        if name in names:
            column = from_values([own or found for own, found in zip(values(name), to_values(column), strict=True)])
        table = with_column(table, name, column)
    return table
