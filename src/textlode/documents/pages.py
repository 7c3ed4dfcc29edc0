"""Records that carry a web page in an ``html`` field get the fields that an HTML file would."""

import json
from itertools import compress
from typing import Any

import pyarrow as pa

from textlode.documents.columns import from_records, from_values, is_string, json_array, to_values, with_column
from textlode.documents.outline import HEADING_SPANS, MENUS

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def from_documents(documents: list[dict[str, Any]]) -> pa.Table:
    """A table of what the format readers yield, in which ``links`` is JSON text already."""
    links = [document.pop("links", None) for document in documents]
    spans = [document.pop(HEADING_SPANS, None) for document in documents]
    for document in documents:
        document.pop(MENUS, None)
    table = from_records(documents)
    if any(spans):
        table = table.append_column(HEADING_SPANS, json_array([own and _ENCODER.encode(own) for own in spans]))
    return table.append_column("links", json_array(links)) if any(links) else table


def with_pages(table: pa.Table) -> pa.Table:
    """Fill in the text, title, headings, links and so on from ``html``. A record's own values stay."""
    names = table.column_names
    if "html" not in names or not is_string(table["html"]):
        return table
    if {"text", "title", "headings", "links"} <= set(names) and table["text"].null_count <= table["html"].null_count:
        return table  # It has been here before.
    from textlode.documents.boilerplate import clean_sites, host_of
    from textlode.documents.html.fields import page_fields

    def values(name: str) -> list[Any]:
        return to_values(table[name]) if name in names else [None] * len(table)

    urls = [url if isinstance(url, str) else "" for url in values("url")]
    markups = table["html"].cast(pa.large_binary()).to_pylist()
    found = [page_fields(markup, url) if markup else {} for markup, url in zip(markups, urls, strict=True)]
    has_own_text = list(map(bool, values("text")))
    rows = zip(map(host_of, urls), found, has_own_text, strict=True)
    clean_sites([(host, page) for host, page, is_own in rows if host and page and not is_own], {})
    for page in compress(found, has_own_text):
        page.pop(HEADING_SPANS, None)
    pages = from_documents(found)
    for name in pages.column_names:
        column = pages[name]
        if name in names:
            column = from_values([own or found for own, found in zip(values(name), to_values(column), strict=True)])
        table = with_column(table, name, column)
    return table
