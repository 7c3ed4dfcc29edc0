"""What a page of search results shows: hits, facets, a histogram of dates, groups, and one document in full."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from textlode.analysis.folding import normalize, strip_marks
from textlode.api.hit_tables import hit_rows
from textlode.api.index import Index
from textlode.api.result_clusters import ResultCluster, cluster_results
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.documents.export import Results
from textlode.documents.names import TEXT_FIELDS, WORKBOOK_DATED
from textlode.documents.periods import TimeAxis
from textlode.index import bitsets, cells
from textlode.index.document_languages import LANGUAGE
from textlode.index.fields import DATE, KEYWORD, NUMBER, SOURCE, TEXT
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.names import EMBEDDINGS
from textlode.index.vector_store.store import VectorStore
from textlode.ingest import kept_report
from textlode.search.rankings.registry import RANKINGS
from textlode.search.results.facets import Facet
from textlode.search.results.hits import Hit, Hits
from textlode.search.results.page_numbers import pages

MOST_EXPORTED = 100_000
MOST_SORTED = 20_000  # documents in a concordance
GROUPED = 200  # hits
DOCUMENT_FIELDS = ("id", *TEXT_FIELDS, "headings", "th", "anchors", "url", "path", "parent")  # never categories
_NO_FACETS = (*DOCUMENT_FIELDS, "start", "end", "page", "pages", "thread", "message_id")
_TITLES = ("title", "subject", "headline", "name")
_SURVEYED, _SHORT_VALUE, _FEW_NUMBERS = 200, 60, 30
_MOST_FACETS, _MOST_VALUES, _MOST_LINKS = 12, 30, 200
_MOST_REASONS, _MOST_PATHS = 200, 10  # groups of skipped files; the paths of each
_MOST_SHOWN = 300_000  # characters of a field


def describe(index: Index) -> Record:
    """The index's size and fields, and which of them suit facets and sorting."""
    snapshot = index.snapshot
    return {
        "name": index.path.name if index.path else "In memory",
        "documents": snapshot.count,
        "commit": snapshot.manifest.generation,
        "fields": {name: kind for name, kind in snapshot.fields.items() if name[0] != "_"},
        "facets": facet_fields(snapshot),
        "date_field": date_field(snapshot),
        "rankings": rankings(snapshot),
        "skipped": snapshot.derived("skipped", lambda: _skipped(snapshot)),
    }


def _skipped(snapshot: Snapshot) -> Record:
    groups = kept_report.groups(snapshot)
    shown = [group | {"paths": group["paths"][:_MOST_PATHS]} for group in groups[:_MOST_REASONS]]
    return {"files": sum(group["files"] for group in groups), "groups": shown}


def rankings(snapshot: Snapshot) -> list[str]:
    """The rankings that need no network: those with embeddings fetch a model, unless the index has its vectors."""
    header = VectorStore(snapshot.directory, snapshot, EMBEDDINGS).header
    is_embedded = header and header.info.get("model")
    return [name for name in RANKINGS if is_embedded or name not in ("hybrid", "embedding")]


def date_field(snapshot: Snapshot) -> str | None:
    dates = [name for name, kind in snapshot.fields.items() if kind == DATE]
    # A column of dates says more about rows than their workbook's date does.
    if any(WORKBOOK_DATED in reader.segment.names for reader in snapshot.segments):
        return next((name for name in dates if name != "date"), next(iter(dates), None))
    return "date" if "date" in dates else next(iter(dates), None)


def facet_fields(snapshot: Snapshot) -> list[str]:
    """The keywords that ``update`` has set, then the fields whose values are short and repeat."""

    def survey() -> list[str]:
        unfit = {*_NO_FACETS, *(("to", "cc", "bcc") if "recipients" in snapshot.fields else ())}
        kinds = {name: kind for name, kind in snapshot.fields.items() if name not in unfit and name[0] != "_"}
        found = [name for name in snapshot.side if kinds.get(name) == KEYWORD]
        names = [name for name, kind in kinds.items() if kind in (KEYWORD, TEXT, NUMBER) and name not in found]
        docs = np.flatnonzero(snapshot.live)
        if not len(docs):
            return []
        docs = np.random.default_rng(0).choice(docs, min(len(docs), _SURVEYED), replace=False)
        for name, column in snapshot.cells(docs, names).items():
            values = map(cells.decode, cells.split(column))
            items = [
                str(item) for v in values for item in (v if isinstance(v, list) else [v]) if item not in (None, "")
            ]
            if name == LANGUAGE and len(set(items)) == len(snapshot.languages) == 1:
                continue
            most = _FEW_NUMBERS if kinds[name] == NUMBER else len(items)
            repeat = 0 < len(set(items)) <= min(most, len(items) * (0.9 if kinds[name] == KEYWORD else 0.6))
            if (repeat and max(map(len, items)) <= _SHORT_VALUE) or (kinds[name] == KEYWORD and len(items) < 10):
                found.append(name)
        return found[:_MOST_FACETS]

    return snapshot.derived("facet fields", survey)


def title_of(row: Mapping[str, bytes]) -> str | None:
    """What to show above a document: its title, or the column that serves a table's row as one."""
    titles = (cells.as_text(row[name]) for name in _TITLES if row.get(name, cells.NULL) != cells.NULL)
    return next(filter(str.strip, titles), None)


def _for_page(value: Any) -> Any:
    """A number that JavaScript would round, or print in another way, goes as a string."""
    is_unsafe = (type(value) is int and abs(value) > 2**53) or (type(value) is float and "e" in repr(value))
    return repr(value) if is_unsafe else value


def _brief(hit: Hit, fields: Sequence[str]) -> Record:
    snippet = hit.snippet
    return {
        "id": hit.id,
        "score": hit.score,
        "title": title_of(hit.cells),
        "snippet": str(snippet),
        "matches": snippet.matches,
        "field": snippet.field,
        "start": snippet.offset + (snippet.matches[0][0] if snippet.matches else 0),
        "starts_field": not snippet.offset,
        "ends_field": hit.cells.get(snippet.field or "", b"")[-1024:]
        .rstrip()
        .endswith(snippet[-60:].rstrip().encode()),
        "page": hit.page,
        "fields": {name: _for_page(hit.fields[name]) for name in fields if name in hit.fields},
    }


def result_page(hits: Hits, fields: Sequence[str] = ()) -> Record:
    """The number of matches, and each hit with its snippet and those of ``fields`` that it has."""
    return {"total": hits.total, "hits": [_brief(hit, fields) for hit in hits]}


def overview(selection: Selection) -> Record:
    """Counts of all the matches by facet and by date, and advice on the query."""
    hits = selection.hits(0, rerank=False)
    names, dated = facet_fields(selection.snapshot), date_field(selection.snapshot)
    facets = [*(Facet(name, _MOST_VALUES + 1) for name in names), *([Facet(dated, by="day")] if dated else [])]
    counts = hits.request.facets(hits.query, facets)
    completed = selection.query != selection.typed
    typed = selection.request(0, rerank=False).search(selection.typed) if completed else hits
    return {
        "facets": [_facet(name, own) for name, own in zip(names, counts, strict=False) if own],
        "histogram": dated and histogram(dated, counts[-1]),
        "notes": [*hits.notes, *([f"Showing matches for {selection.query}"] if completed else [])],
        "did_you_mean": typed.did_you_mean,
    }


def facet_values(selection: Selection, field: str, containing: str = "") -> Record:
    """The commonest of a field's values among the matches, of those that contain some letters."""

    def folded(value: Any) -> str:
        return strip_marks(normalize(str(value)))

    counts, wanted = selection.hits(0, rerank=False).facets(field), folded(containing.strip())
    return _facet(field, {value: count for value, count in counts.items() if wanted in folded(value)})


def _facet(field: str, counts: dict[Any, int]) -> Record:
    shown = [(_for_page(value), count) for value, count in islice(counts.items(), _MOST_VALUES)]
    return {"field": field, "counts": shown, "more": len(counts) > _MOST_VALUES}


def histogram(field: str, days: dict[str, int]) -> Record | None:
    """``counts`` by a period that suits the dates, each one's ``spans`` of days, and how many stray ``outside``."""
    if not days:
        return None
    dated = {date.fromisoformat(day): count for day, count in days.items()}
    axis = TimeAxis.of(dated)
    counts = [0] * (len(axis) + 1)  # the last is of the place -1
    for day, count in dated.items():
        counts[axis.place(day)] += count
    periods = list(zip(axis.labels(), counts, strict=False))
    return {"field": field, "by": axis.by, "counts": periods, "spans": axis.spans(), "outside": counts[-1]}


def _grouped(selection: Selection) -> tuple[Hits, list[ResultCluster]]:
    """The best hits are grouped, whatever order the list is in."""
    hits = selection.hits(GROUPED, sort=())
    return hits, cluster_results(hits, selection.query, language=selection.snapshot.analyzer)


def result_groups(selection: Selection, fields: Sequence[str] = ()) -> list[Record]:
    """The best hits, in groups under phrases. Each group is kept as a ``set``."""
    return [
        {"label": group.label, "hits": [_brief(hit, fields) for hit in group.hits]}
        | {"set": selection.keep(f"Group: {group.label}", np.array([hit.doc for hit in group.hits]))}
        for group in _grouped(selection)[1]
    ]


def concordance_lines(
    selection: Selection, k: int, offset: int = 0, width: int = 70, order: str | None = None
) -> list[Record]:
    """Matches in their context, as documents were added or in an ``order``: a ``sort`` of ``Index.concordance``."""
    snapshot, request = selection.snapshot, selection.request(sort=order or ())
    if order and request.count(selection.query) > MOST_SORTED:
        raise InputError(f"The lines of up to {MOST_SORTED:,} documents can be put in order. Narrow the search.")
    lines = request.concordance(selection.query, offset + k, width)[offset:]
    titles = {id: title_of(snapshot.row(snapshot.find_one(id))) for id in {line.id for line in lines}}
    return [line._asdict() | {"title": titles[line.id]} for line in lines]


def exported(selection: Selection, view: str = "list", order: str | None = None, sheet: bool = False) -> Results:
    """All the rows of a ``list``, of its ``groups`` or ``concordance``, or its whole ``documents``, to export.

    A concordance may have an ``order``. For a ``sheet``, dates lose their time zones, which would make them text.
    """
    if view == "groups":
        hits, groups = _grouped(selection)
        rows = hit_rows(hits, _TITLES, sheet)
        return [{"result_group": group.label} | rows[place] for group in groups for place in group.positions]
    if view == "concordance":
        if len(lines := concordance_lines(selection, MOST_EXPORTED + 1, order=order)) <= MOST_EXPORTED:
            unused = [name for name in ("page", "title") if not any(line[name] for line in lines)]
            return [{name: own for name, own in line.items() if name not in unused} for line in lines]
    elif (total := selection.hits(0).total) <= MOST_EXPORTED:
        hits = selection.hits(total)
        return hits.stored_table() if view == "documents" else hit_rows(hits, _TITLES, sheet)
    raise InputError(f"A download holds up to {MOST_EXPORTED:,} rows. Narrow the search, or use textlode select -o.")


def is_links(name: str, value: Any) -> bool:
    """Whether this is a page's list of links. A table's own column of that name is a field like any other."""
    return name == "links" and isinstance(value, list) and all(isinstance(link, list) for link in value)


def document_view(selection: Selection, id: str, field: str | None = None, start: int = 0) -> Record:
    """A document's fields, where the selection's query matches in them, why it ranked, its thread and its links.

    A very long field is ``shortened``: to its beginning or, if it is ``field``, to the part around the offset
    ``start``. ``parts`` has where each such part starts and stops, and the field's length.
    """
    snapshot = selection.snapshot
    hits, doc = selection.hits(0), int(snapshot.require([id])[0])
    hit = hits.hit_type(hits, doc, 0.0)
    fields = {name: _for_page(own) for name, own in hit.fields.items() if name[0] != "_" and not is_links(name, own)}
    parts = {}
    for name, text in fields.items():
        if isinstance(text, str) and len(text) > _MOST_SHOWN:
            first = max(min(start - _MOST_SHOWN // 2, len(text) - _MOST_SHOWN), 0) if name == field else 0
            fields[name], parts[name] = text[first : first + _MOST_SHOWN], (first, first + _MOST_SHOWN, len(text))
    links = selection.index.links(id) if "links" in snapshot.fields else {"in": [], "out": []}
    highlights, title = hit.highlights, title_of(hit.cells)
    return {
        "id": id,
        "title": title,
        "fields": fields,
        "shortened": list(parts),
        "parts": parts,
        "highlights": highlights,
        "page": hit.page,
        "pages": list(pages(hit.cells, "text", [begin for begin, _ in highlights.get("text", ())])),
        "explanation": vars(hit.explain()),
        "thread": _thread(selection, hit.fields.get("thread"), title),
        "links": {way: {"total": len(own), "first": own[:_MOST_LINKS]} for way, own in links.items()},
        "original": (path := original_file(snapshot, id)) and path.name,
    }


def _thread(selection: Selection, thread: Any, subject: str | None) -> Record | None:
    """The set of all the messages in a thread, if it has several."""
    if not thread or selection.snapshot.fields.get("thread") != KEYWORD:
        return None
    docs = bitsets.members(selection.searcher.filter({"thread": thread}).bits)
    return selection.keep(f"Thread: {subject or thread}", docs) if len(docs) > 1 else None


def original_file(snapshot: Snapshot, id: str) -> Path | None:
    """The file that a document is, or is a passage of, if it is still there.

    The path is the one that the reader recorded, never a field that a document can set. A row, a message in a mailbox
    and a member of an archive have none, since their file holds other documents too. Nor is a link followed.
    """
    own = snapshot.cells(snapshot.require([id]), [SOURCE, "parent"])
    source, parent = (cells.decode(cells.split(column)[0]) for column in own.values())
    if not source or source not in (id, parent) or os.path.realpath(source) != source:
        return None
    return Path(source) if os.path.isfile(source) else None  # noqa: PTH113 (Path.is_file may raise)


def add_records(index: Index, records: list[Record], replace: bool = False) -> Record:
    """Add documents from someone who may not set the index's own fields, such as the path of an original file."""
    for name in {name for record in records for name in record}:
        if name.strip()[:1] in ("", "_") or not name.isprintable():
            raise InputError(f"A field's name is printable, and does not start with an underscore. Rename {name!r}.")
    return vars(index.add(records, replace=replace))
