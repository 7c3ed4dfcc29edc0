"""Long documents as passages that end where sentences do, and overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from textlode.core.values import PAGE_BREAK
from textlode.documents import sparse
from textlode.documents.columns import displace, is_string, text_array, with_column
from textlode.documents.sentences import find_sentences

OVERLAP = 0.2  # the share of a passage that the next one may repeat
WHOLE_DOCUMENT_FIELDS = ("html", "links", "headings", "th", "margins")


def spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Where each passage of at most ``size`` words starts and ends. Only a longer sentence is cut."""
    words, ends = find_sentences(text)
    starts = ends.tolist()  # the numbers of the words that start a sentence
    first = done = 0
    while done < len(words):
        following = starts[bisect_right(starts, done)]
        if following - first > size >= following - done:
            first = done  # The next sentence fits only without the overlap.
        stop = starts[bisect_right(starts, first + size) - 1] if following <= first + size else first + size
        yield words.item(first, 0), words.item(stop - 1, 1)
        earliest = max(first + 1, stop - int(OVERLAP * size))
        cut_short = starts[bisect_left(starts, stop)] != stop
        first, done = earliest if cut_short else starts[bisect_left(starts, earliest)], stop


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
    whole = table.select([name for name in names if name not in excerpts])
    whole = sparse.pack(whole, [field for field in rare if field.name not in excerpts])
    whole, repeated = sparse.unpack(whole.take(pa.array(rows, pa.int64())))
    repeated += [excerpts[field.name] for field in rare if field.name in excerpts]
    columns = [sparse.spread(excerpts[name], len(rows)) if name in excerpts else whole[name] for name in names]
    return sparse.pack(pa.table(columns, names), repeated)


def split_passages(table: pa.Table, size: int) -> pa.Table:
    """One row a passage, with its document's fields, ``parent``, ``start``, ``end`` and, if it has pages, ``page``.

    Of a field that ``text`` was joined from, a passage has only what its own text holds.
    """
    wholes = [text or "" for text in table["text"].to_pylist()]
    rows, ids, texts, starts, ends, pages = [], [], [], [], [], []
    paged = table["pages"].to_pylist() if "pages" in table.column_names else [None] * len(table)
    for row, (parent, text) in enumerate(zip(table["id"].to_pylist(), wholes, strict=True)):
        page, counted = 1, 0
        for number, (start, end) in enumerate(list(spans(text, size)) or [(0, 0)], 1):
            page, counted = page + text.count(PAGE_BREAK, counted, start), start
            rows.append(row)
            ids.append(f"{parent}#p{number}")
            texts.append(text[start:end])
            starts.append(start)
            ends.append(end)
            pages.append(page if paged[row] else None)
    joined = _joined_fields(table, wholes)
    excerpts = {name: _cut(name, places, wholes, [rows, starts, ends]) for name, places in joined}
    passages = _repeated(table, rows, excerpts)
    added = {"parent": passages["id"], "start": pa.array(starts, pa.int64()), "end": pa.array(ends, pa.int64())}
    if any(paged):
        added["page"] = pa.array(pages, pa.int64())
    for name in added:
        passages = displace(passages, name)
    passages = with_column(passages, "id", pa.array(ids, pa.string()))
    for name, column in {"text": text_array(texts), **added}.items():
        passages = passages.append_column(name, column)
    return passages
