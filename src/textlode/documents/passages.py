"""Long documents as passages that start anew at each heading, end where sentences do, and overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textlode.core.values import PAGE_BREAK
from textlode.documents import sparse
from textlode.documents.columns import displace, from_values, is_string, text_array, to_values, whole, with_column
from textlode.documents.outline import HEADING_SPANS, Heading, stored_headings
from textlode.documents.sentences import find_sentences
from textlode.documents.text_headings import text_headings

WHOLE_DOCUMENT_FIELDS = ("html", "links", "headings", HEADING_SPANS, "th")
_MARGINS = "margins"  # Only a document's first passage has these, so that they are found, and found once.
PASSAGE_TYPES = {"parent": "keyword", "section": "text", "anchor": "keyword"}
_OVERLAP = 0.2  # the share of a passage that the next one may repeat, unless the user says
_LONGEST_HEADING = 200  # characters. Some pages set whole paragraphs as headings, or never close one.
_PATH_SEPARATOR = " > "


class Section(NamedTuple):
    """``text[start:body]`` is its heading, after any others that have no text under them."""

    start: int
    body: int
    end: int
    path: str = ""
    anchor: str = ""


def document_headings(text: str, stored: Any, filetype: Any) -> list[Heading]:
    """Those that a reader has ``stored`` in ``heading_spans``, or else those that the text marks by itself."""
    headings = stored_headings(stored, text) if stored else text_headings(text, str(filetype or ""))
    return [heading for heading in headings if len(heading.title) <= _LONGEST_HEADING]


def sections(text: str, headings: Sequence[Heading]) -> list[Section]:
    """The parts of a text that have words of their own. Headings that end the text are in none of them."""
    bounds = [*(heading.start for heading in headings), len(text)]
    found = [Section(0, 0, bounds[0])] if text[: bounds[0]].strip() else []
    start = bounds[0]
    above: list[Heading] = []
    for heading, end in zip(headings, bounds[1:], strict=True):
        above = [*(outer for outer in above if outer.level < heading.level), heading]
        if text[heading.end : end].strip():
            anchor = next((own.anchor for own in reversed(above) if own.anchor), "")
            found.append(Section(start, heading.end, end, _PATH_SEPARATOR.join(own.title for own in above), anchor))
            start = end
    return found or [Section(0, 0, len(text))]


def spans(text: str, size: int, overlap: int | None = None, body: int = 0) -> Iterator[tuple[int, int]]:
    """Where each passage of at most ``size`` words starts and ends. Only a longer sentence is cut.

    Each repeats up to ``overlap`` words. What stands before the offset ``body`` is a part of the first sentence.
    """
    overlap = int(_OVERLAP * size) if overlap is None else overlap
    words, ends = find_sentences(text)
    starts = ends.tolist()  # the numbers of the words that start a sentence
    if body:
        starts = starts[bisect_right(starts, np.searchsorted(words[:, 0], body), hi=len(starts) - 1) :]
    first = done = 0
    while done < len(words):
        following = starts[bisect_right(starts, done)]
        if following - first > size >= following - done:
            first = done  # The next sentence fits only without the overlap.
        stop = starts[bisect_right(starts, first + size) - 1] if following <= first + size else first + size
        yield words.item(first, 0), words.item(stop - 1, 1)
        earliest = max(first + 1, stop - overlap)
        cut_short = starts[bisect_left(starts, stop)] != stop
        first, done = earliest if cut_short else starts[bisect_left(starts, earliest)], stop


def _passages(parts: list[Section], text: str, size: int, overlap: int | None) -> Iterator[tuple[int, int, Section]]:
    for part in parts:
        for start, end in spans(text[part.start : part.end], size, overlap, part.body - part.start):
            yield part.start + start, part.start + end, part


def _joined_fields(table: pa.Table, texts: list[str]) -> Iterator[tuple[str, list[tuple[int, int, int]]]]:
    """The fields that ``text`` was joined from, each with its row, start and end wherever it has a value."""
    padded = [f"\n\n{text}\n\n" for text in texts]
    taken: set[tuple[int, int]] = set()
    for name, rows, values in sparse.filled_columns(table):
        if name in ("id", "text", "title", *WHOLE_DOCUMENT_FIELDS) or name[:1] == "_" or not is_string(values):
            continue
        found = []
        for row, value in zip(range(len(table)) if rows is None else rows.tolist(), values.to_pylist(), strict=True):
            if value:
                start = padded[row].find(f"\n\n{value}\n\n")
                while (row, start) in taken:  # by a field with the same value
                    start = padded[row].find(f"\n\n{value}\n\n", start + 1)
                if start < 0:
                    break
                found.append((row, start, start + len(value)))
        else:
            taken.update((row, start) for row, start, _ in found)
            if found:
                yield name, found


def _cut(name: str, places: list[tuple[int, int, int]], texts: list[str], spans: list[list[int]]) -> sparse.Field:
    """What each passage has of a field at these ``places``. ``spans`` has the passages' rows, starts and ends."""
    rows, starts, ends = spans
    passages, values = [], []
    for row, start, end in places:
        for passage in range(bisect_left(rows, row), bisect_right(rows, row)):
            if value := texts[row][max(start, starts[passage]) : min(end, ends[passage])]:
                passages.append(passage)
                values.append(value)
    return sparse.Field(name, np.array(passages, np.int64), pa.array(values, pa.string()))


def _repeated(table: pa.Table, rows: list[int], excerpts: dict[str, sparse.Field]) -> pa.Table:
    """The fields that each passage takes from its document, with ``excerpts`` in place of their whole values."""
    table, rare = sparse.unpack(table)
    names = [name for name in table.column_names if name not in ("text", *WHOLE_DOCUMENT_FIELDS)]
    kept = table.select([name for name in names if name not in excerpts])
    kept = sparse.pack(kept, [field for field in rare if field.name not in excerpts])
    kept, repeated = sparse.unpack(kept.take(pa.array(rows, pa.int64())))
    repeated += [excerpts[field.name] for field in rare if field.name in excerpts]
    columns = [sparse.spread(excerpts[name], len(rows)) if name in excerpts else kept[name] for name in names]
    return sparse.pack(pa.table(columns, names), repeated)


def split_passages(table: pa.Table, size: int, overlap: int | None = None) -> pa.Table:
    """One row a passage, with its document's fields, ``parent``, ``start`` and ``end``.

    It has ``page``, ``section`` and ``anchor`` where those are known. Of a field that ``text`` was joined from, it has
    only what its own text holds.
    """

    def values(name: str) -> list[Any]:
        return to_values(table[name]) if name in table.column_names else [None] * len(table)

    wholes = [text or "" for text in table["text"].to_pylist()]
    rows: list[int] = []
    ids, texts, starts, ends, pages, paths, anchors = [], [], [], [], [], [], []
    last_headings = {}
    documents = zip(values("id"), wholes, values("pages"), values(HEADING_SPANS), values("filetype"), strict=True)
    for row, (parent, text, is_paged, stored, filetype) in enumerate(documents):
        headings = document_headings(text, stored, filetype)
        parts = sections(text, headings)
        page, counted = 1, 0
        for number, (start, end, part) in enumerate(
            list(_passages(parts, text, size, overlap)) or [(0, 0, parts[0])], 1
        ):
            page, counted = page + text.count(PAGE_BREAK, counted, start), start
            rows.append(row)
            ids.append(f"{parent}#p{number}")
            texts.append(text[start:end])
            starts.append(start)
            ends.append(end)
            pages.append(page if is_paged else None)
            paths.append(part.path or None)
            anchors.append(part.anchor or None)
        if left_over := [heading.title for heading in headings if heading.start >= parts[-1].end]:
            last_headings[len(rows) - 1] = left_over
    joined = _joined_fields(table, wholes)
    excerpts = {name: _cut(name, places, wholes, [rows, starts, ends]) for name, places in joined}
    if _MARGINS in table.column_names and _MARGINS not in excerpts:
        firsts = np.searchsorted(rows, np.arange(len(table)))
        excerpts[_MARGINS] = sparse.Field(_MARGINS, firsts, whole(table[_MARGINS]))
    passages = _repeated(table, rows, excerpts)
    added = {"parent": passages["id"], "start": pa.array(starts, pa.int64()), "end": pa.array(ends, pa.int64())}
    known: dict[str, list[Any]] = {"page": pages, "section": paths, "anchor": anchors}
    if last_headings:
        known["headings"] = [last_headings.get(passage) for passage in range(len(rows))]
    added |= {name: from_values(own) for name, own in known.items() if any(own)}
    if "section" in passages.column_names and "section" in added:  # A record's own field keeps its name.
        added["section_path"] = added.pop("section")
    for name in added:
        passages = displace(passages, name)
    passages = with_column(passages, "id", pa.array(ids, pa.string()))
    for name, column in {"text": text_array(texts), **added}.items():
        passages = passages.append_column(name, column)
    return passages
