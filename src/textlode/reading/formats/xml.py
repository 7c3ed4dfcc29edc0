"""XML and SGML. A list of records goes on as a table in JSON Lines. Anything else is one document."""

import io
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from textlode.core.decoding import REPLACEMENT, describe_loss, encoding_of
from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.documents.wrappers import OTHER_TEXT
from textlode.reading.formats.items import ELEMENTS, NO_TEXT, Item, Piece, Pieces, too_large
from textlode.reading.formats.text import decoded, unix_lines
from textlode.reading.formats.xml_records import PROSE_ROOTS, FieldNames, Records, record_names, weight
from textlode.reading.formats.xml_text import descendants, text_of, values_of
from textlode.reading.formats.xml_tree import Element, Tree

BLOCK = 1 << 20  # The first block tells whether a file is a list.
_TITLES = ("title", "article-title", "book-title", "refentrytitle")
_HEADINGS = ("title", "head", "h1", "h2", "h3")
_MOST_ELEMENTS = 30  # that are fields of a file that is one document
# Fields that mean something of their own in a document from a file.
_RESERVED = (
    *("id", "text", "path", "url", "date", "html", "links", "headings", "th", "anchors", "folder", "filetype", "pages"),
    *("page", "parent", "start", "end", "section", "margins", "label", "labels", "language"),
)
_ENCODE = json.JSONEncoder(ensure_ascii=False).encode


def read_xml(item: Item) -> Pieces:
    tree = Tree()
    steps = _grow(tree, item)
    next(steps)
    if names := record_names(tree.top):
        yield _table(item, tree, Records(names), chain([0], steps))
    else:
        if any(size > item.reading.limits.text_bytes for size in steps):
            raise too_large(item.reading.limits.text_bytes)
        yield _document(item, tree.top)
    if tree.faults:
        yield item.read_in_part(f"its tags do not pair up on line {tree.first_fault:,}, where something may be missing")


def _grow(tree: Tree, item: Item) -> Iterator[int]:
    """Feeds the tree a block at each step, and yields the characters so far."""
    size = 0
    for block, following in pairwise(chain(_blocks(item), [None])):
        tree.feed(block or "", following is None)
        size += len(block or "")
        item.reading.alive()
        yield size


def _blocks(item: Item) -> Iterator[str]:
    if item.stream.seek(0, os.SEEK_END) <= BLOCK:
        yield unix_lines(decoded(item, item.content(), item.charset))
        return
    item.stream.seek(0)
    telling = (block for block in iter(partial(item.stream.read, BLOCK), b"") if not block.isascii())
    sample = item.stream.read(BLOCK) + b"".join(islice(telling, 1))
    encoding = encoding_of(sample, item.charset, item.reading.encoding)
    item.stream.seek(0)
    text = io.TextIOWrapper(item.stream, "utf-8-sig" if encoding == "utf-8" else encoding, "replace")
    lost = lines = 0
    for block in iter(partial(text.read, BLOCK), ""):
        lines += 0 if lost else block.partition(REPLACEMENT)[0].count("\n")
        lost += block.count(REPLACEMENT)
        yield block
    text.detach()
    if lost:
        item.reading.note(item.name, describe_loss(lost, encoding, lines + 1))


def _table(item: Item, tree: Tree, records: Records, steps: Iterator[int]) -> Piece:
    """The last record waits, since it gets what stands after it."""
    path = item.reading.scratch_path()
    waiting: list[dict[str, str]] = []
    start = 0  # about where the unfinished record began
    with Path(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
        for size in steps:
            if found := list(records.take(tree.top)):
                file.writelines(f"{_ENCODE(record)}\n" for record in chain(waiting, found[:-1]))
                waiting, start = found[-1:], size
            elif size - start > item.reading.limits.text_bytes:
                raise too_large(item.reading.limits.text_bytes)
        last = waiting[0] if waiting else {}
        if other := "\n".join(filter(None, [last.get(OTHER_TEXT), *records.around])):
            last[OTHER_TEXT] = other
        file.write(f"{_ENCODE(last)}\n" if last else "")
    return item.table("records", path)


def _document(item: Item, top: Element) -> Piece:
    roots = top.children
    kind = roots[0].name if roots else ""
    if kind == "svg":
        roots[0].content = [part for part in roots[0].children if part.name != "metadata"]
    text = text_of(top)
    if kind in PROSE_ROOTS or len(roots) != 1 or top.has_own_text or 2 * _in_paragraphs(top) > weight(top):
        fields = _fields_of_prose(top)
    else:
        values = values_of(roots[0])
        text = "\n\n".join(value for _, value in values)
        fields = _fields_of_data(FieldNames(_RESERVED).fields(value for value in values if value[0]))
    if not text:
        raise UnreadableError(NOT_A_DOCUMENT if kind == "svg" else NO_TEXT)
    return item.document(text, **fields)


def _in_paragraphs(element: Element) -> int:
    return weight(element) if element.name in ("p", "para") else sum(map(_in_paragraphs, element.children))


def _fields_of_prose(top: Element) -> dict[str, Any]:
    elements = list(descendants(top))

    def texts(*names: str) -> Iterator[str]:
        return filter(None, (" ".join(text_of(own).split())[:300] for own in elements if own.name in names))

    title = next(texts("article-title", "book-title") if _is_journal(elements) else texts(*_TITLES), "")
    headings = [heading for heading in texts(*_HEADINGS) if heading != title]
    return {"title": title, "author": next(texts("author", "contrib"), ""), "headings": headings}


def _is_journal(elements: list[Element]) -> bool:
    return any(element.name in ("article-meta", "book-meta") for element in elements)


def _fields_of_data(values: dict[str, str]) -> dict[str, Any]:
    """The text has all the values, so no word is lost with a field that is left out."""
    values.pop(OTHER_TEXT, None)
    title = values.pop("title", "")
    day = values.get("date_2", "")
    day = day if re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(Z|[-+]\d\d:\d\d)?)?", day) else ""
    elements = {name: value for name, value in values.items() if not (day and name == "date_2")}
    return {"title": title, "date": day, ELEMENTS: dict(islice(elements.items(), _MOST_ELEMENTS))}
