"""Long documents as passages that end where sentences do, and overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import pyarrow as pa

from textlode.reading.columns import array, displace, with_column
from textlode.reading.formats.items import PAGE_BREAK
from textlode.reading.sentences import find_sentences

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


def split_passages(table: pa.Table, size: int) -> pa.Table:
    """One row a passage, with its document's fields, ``parent``, ``start``, ``end`` and, if it has pages, ``page``."""
    rows, ids, texts, starts, ends, pages = [], [], [], [], [], []
    paged = table["pages"].to_pylist() if "pages" in table.column_names else [None] * len(table)
    for row, (parent, text) in enumerate(zip(table["id"].to_pylist(), table["text"].to_pylist(), strict=True)):
        text, page, counted = text or "", 1, 0
        for number, (start, end) in enumerate(list(spans(text, size)) or [(0, 0)], 1):
            page, counted = page + text.count(PAGE_BREAK, counted, start), start
            rows.append(row)
            ids.append(f"{parent}#p{number}")
            texts.append(text[start:end])
            starts.append(start)
            ends.append(end)
            pages.append(page if paged[row] else None)
    kept = [name for name in table.column_names if name not in ("text", *WHOLE_DOCUMENT_FIELDS)]
    passages = table.select(kept).take(array(rows, pa.int64()))
    added = {"parent": passages["id"], "start": array(starts, pa.int64()), "end": array(ends, pa.int64())}
    if any(paged):
        added["page"] = array(pages, pa.int64())
    for name in added:
        passages = displace(passages, name)
    passages = with_column(passages, "id", array(ids, pa.string()))
    for name, column in {"text": array(texts, pa.string()), **added}.items():
        passages = passages.append_column(name, column)
    return passages
