"""The page of a document that a match is on."""

from collections.abc import Iterator, Sequence

from textlode.core.values import PAGE_BREAK, value_of
from textlode.index import cells


def pages(row: dict[str, bytes], field: str | None, offsets: Sequence[int]) -> Iterator[int | None]:
    """The page of each of some ascending offsets in a field, or None. A passage's field ``page`` has its first."""
    page = value_of(cells.decode(row["page"])) if "page" in row else 1 if "pages" in row else None
    page = page if isinstance(page, int) else None
    text, done = cells.as_text(row["text"]) if page is not None and field == "text" else "", 0
    for offset in offsets:
        if page is not None:
            page, done = page + text.count(PAGE_BREAK, done, offset), offset
        yield page
