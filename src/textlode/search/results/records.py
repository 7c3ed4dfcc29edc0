"""Hits as records, the same for every face."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

from textlode.core.display import Records
from textlode.core.threads import chunks
from textlode.documents.export import Results
from textlode.index.snapshot import Snapshot
from textlode.search.query.restrictions import resolve_field
from textlode.search.results.concordance import Line
from textlode.search.results.hits import Hits

_ROWS_AT_ONCE = 20_000


def hit_records(hits: Hits, fields: Sequence[str] = (), explain: bool = False) -> Records[dict[str, Any]]:
    """Each hit's id, score, title if the index has titles, the fields asked for ("*" is all), and snippet."""
    snapshot = hits.request.snapshot
    known = dict.fromkeys(snapshot.names, "")
    asked = _asked(known, fields)
    sorted_by = [resolve_field(key.removeprefix("-"), known) for key in hits.request.sort]
    page = ["page"] if "pages" in known else []
    wanted = dict.fromkeys(["title", *sorted_by, *asked])
    names = [name for name in wanted if name in known and name not in ("id", *page)]
    headings = [f"field_{name}" if name in ("score", "snippet") else name for name in names]
    columns = ["id", "score", *headings, *page, "snippet", *["explanation"] * explain]
    records: Records[dict[str, Any]] = Records(column_names=columns)
    for hit in hits:
        record: dict[str, Any] = {"id": hit.id, "score": hit.score}
        record |= {heading: hit.fields.get(name) for heading, name in zip(headings, names, strict=True)}
        if page:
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


def hit_steps(hits: Hits, fields: Sequence[str], explain: bool, **first: Any) -> Iterator[Records[dict[str, Any]]]:
    """``hit_records``, some at a time. Each starts with the columns ``first``."""
    for start, stop in chunks(len(hits) or 1, _ROWS_AT_ONCE):
        records = hit_records(hits[start:stop], fields, explain)
        yield Records((first | record for record in records), [*first, *records.column_names])


def joined_records(steps: Iterator[Records[dict[str, Any]]]) -> Results:
    """One table of all the steps, of which there is at least one. A long one waits on disk."""
    joined = next(steps)
    for step in steps:
        if len(joined) >= _ROWS_AT_ONCE:
            from textlode.documents.columns import from_records
            from textlode.documents.spool import Spool

            return Spool(map(from_records, filter(None, chain([joined, step], steps))))
        joined += step
    return joined


def line_records(snapshot: Snapshot, lines: Iterable[Line], fields: Sequence[str] = ()) -> list[dict[str, Any]]:
    """A concordance's lines, each with the fields asked for of its document ("*" is all)."""
    names = [name for name in _asked(dict.fromkeys(snapshot.names, ""), fields) if name != "id"]
    parts = ["id", "field", *["page"] * ("pages" in snapshot.names), "start", "left", "match", "right"]
    headings = {f"field_{name}" if name in parts else name: name for name in names}
    records: Records[dict[str, Any]] = Records(column_names=[*parts, *headings])
    for id, own in groupby(lines, attrgetter("id")):
        document = snapshot.document(int(snapshot.require(id)[0])) if names else {}
        values = {heading: document.get(name) for heading, name in headings.items()}
        records += ({part: getattr(line, part) for part in parts} | values for line in own)
    return records


def _asked(known: dict[str, str], fields: Sequence[str]) -> list[str]:
    if "*" in fields:
        return [name for name in known if not name.startswith("_")]
    return [resolve_field(name, known) for name in fields]
