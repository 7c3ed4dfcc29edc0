"""Hits, lists and values, cut to the size that a language model should be given."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from textlode.api.citing import body_field, citation, is_passage
from textlode.core.display import Record
from textlode.core.values import cell_text, json_line
from textlode.search.query.restrictions import resolve_field
from textlode.search.results.hits import Hit, Hits

ANSWER_LENGTH = 24_000  # characters of JSON that the list in an answer may take
LONGEST_WHOLE = 2000  # characters: a path or a URL is of no use if it is cut
_VALUE_LENGTH = 300
_MOST_SECTIONS = 40
_USUAL_FIELDS = ("date", "sender", "author", "sheet")


def paged(name: str, rows: Iterable[Any], offset: int, total: int, more: bool | None = None) -> Record:
    """As many rows as fit in an answer. ``more`` says whether others follow them, if ``total`` does not."""
    kept: list[Any] = []
    room = ANSWER_LENGTH
    for row in rows:
        room -= len(json_line(row)) + 2
        if room < 0 and kept:
            more = True
            break
        kept.append(row)
    following = offset + len(kept)
    more = following < total if more is None else more
    return (
        {"total" if name == "hits" else f"total_{name}": total}
        | ({"next_offset": following} if more else {})
        | {name: kept}
    )


def hit_page(hits: Hits, k: int, offset: int, length: int, fields: Sequence[str]) -> Record:
    """``hits`` has one more than ``k`` if the list goes on."""
    snapshot = hits.request.snapshot
    sorted_by = [key.removeprefix("-") for key in hits.request.sort]
    names = [*_USUAL_FIELDS, *(resolve_field(name, snapshot.fields) for name in (*fields, *sorted_by))]
    rows = (_hit(hits, hit, length, names) for hit in islice(hits, k))
    return paged("hits", rows, offset, hits.total, len(hits) > k)


def _hit(hits: Hits, hit: Hit, length: int, names: Sequence[str]) -> Record:
    """A match that is not in the body, as in a name or a cell, shows as that field, beside the start of the body."""
    snapshot, fields = hits.request.snapshot, hit.fields
    snippet = hits.highlighter(hit.doc).snippet(hit.doc, hit.cells, length)
    body, shown = body_field(fields, snapshot.fields), {name: fields[name] for name in names if name in fields}
    text, offset = cell_text(fields.get(body or "")), None
    if snippet.field == body:
        offset = snippet.offset + (matches[0][0] if (matches := snippet.matches) else 0)
    elif snippet.field and snippet.field not in ("id", "title", "path"):
        shown[snippet.field] = " ".join(snippet.split())
    row = {"id": fields["id"], "score": float(f"{hit.score:.3g}")}
    row |= brief(citation(snapshot, hit.doc, hit.cells, fields, offset if body == "text" else None))
    if shown:
        row["fields"] = brief(shown)
    if offset and len(snippet) < len(text) and not is_passage(fields):
        row["around"] = offset
    return row | {"snippet": " ".join((text[:length] if offset is None else snippet).split())}


def outline_of(sections: list[tuple[str, int]]) -> Record:
    """The sections down to the deepest level at which they are few enough."""
    shown = sections
    while len(shown) > _MOST_SECTIONS and (depth := max(name.count(" > ") for name, _ in shown)):
        firsts = {" > ".join(name.split(" > ")[:depth]): start for name, start in reversed(shown)}
        shown = sorted(firsts.items(), key=lambda own: own[1])
    rows = [[short(name, 150), start] for name, start in shown[:_MOST_SECTIONS]]
    return {"sections": rows, "total_sections": len(sections)}


def brief(fields: Record) -> Record:
    return {
        name: short(own, LONGEST_WHOLE if name in ("path", "url") else _VALUE_LENGTH) for name, own in fields.items()
    }


def short(value: Any, length: int = _VALUE_LENGTH) -> Any:
    """A value, or its start and an ellipsis."""
    text = cell_text(value)
    return value if len(text) <= length else f"{text[:length]}…"
