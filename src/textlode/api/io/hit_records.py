"""Hits as records, the same for every face."""

from collections.abc import Sequence
from typing import Any

from textlode.core.display import Records
from textlode.search.hits import Hits
from textlode.search.restrictions import resolve_field


def hit_records(hits: Hits, fields: Sequence[str] = (), explain: bool = False) -> list[dict[str, Any]]:
    """Each hit's id, score, title if the index has titles, the fields asked for ("*" is all), and snippet."""
    snapshot = hits.request.snapshot
    known = dict.fromkeys(snapshot.names, "")
    asked = (
        [name for name in known if not name.startswith("_")]
        if "*" in fields
        else [resolve_field(name, known) for name in fields]
    )
    sorted_by = [resolve_field(key.removeprefix("-"), known) for key in hits.request.sort]
    names = [name for name in dict.fromkeys(["title", *sorted_by, *asked]) if name in known and name != "id"]
    headings = [f"field_{name}" if name in ("score", "snippet") else name for name in names]
    columns = ["id", "score", *headings, *["page"] * ("pages" in known), "snippet", *["explanation"] * explain]
    records: Records[dict[str, Any]] = Records(column_names=columns)
    for hit in hits:
        record: dict[str, Any] = {"id": hit.id, "score": hit.score}
        record |= {heading: hit.fields.get(name) for heading, name in zip(headings, names, strict=True)}
        if "pages" in known:
            record["page"] = hit.page
        record["snippet"] = hit.snippet
        if explain:
            parts = hit.explain().parts
            record["explanation"] = [
                {name: float(f"{value:.6g}") if isinstance(value, float) else value for name, value in part.items()}
                for part in parts
            ]
        records.append(record)
    return records
