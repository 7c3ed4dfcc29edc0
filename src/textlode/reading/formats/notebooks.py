"""Jupyter notebooks: the text and code of their cells, and the text that those printed."""

import re
from collections.abc import Iterator
from typing import Any

from textlode.reading.formats.items import Item, Pieces
from textlode.reading.formats.json_text import parse_json
from textlode.reading.formats.text import text_of_html, text_of_item, without_blobs

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_REPRESENTATION = re.compile(r"<[^<>]*(?: at 0x\w+| object|Figure size [^<>]*)>")
_TAG = re.compile(r"</?(?:a|b|br|center|div|font|h\d|hr|i|img|li|p|span|su[bp]|table|t[dhr]|[ou]l)(?:\s[^<>]*)?/?>")


def read_notebook(item: Item) -> Pieces:
    notebook, damage = parse_json(text_of_item(item, is_text=False))
    sheets = [notebook, *_objects(notebook, "worksheets")]  # Before version 4, the cells were a level down.
    cells = [cell for sheet in sheets for cell in _objects(sheet, "cells")]
    prose = "\n".join(_source(cell) for cell in cells if cell.get("cell_type") == "markdown")
    headings = [heading.strip("# ") for heading in re.findall(r"^#+ +(.+)", prose, re.MULTILINE)]
    parts = (part.strip("\n") for cell in cells for part in (_source(cell), *_outputs(cell)))
    yield item.document("\n\n".join(filter(None, parts)), title=headings and headings[0], headings=headings[1:])
    if damage:
        yield item.read_in_part(damage)


def _objects(holder: Any, key: str) -> list[dict[str, Any]]:
    items = holder.get(key) if isinstance(holder, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(value: Any) -> str:
    """A notebook keeps text as one string, or as a list of lines."""
    return without_blobs("".join(map(str, value)) if isinstance(value, list) else str(value or ""))


def _source(cell: dict[str, Any]) -> str:
    source = _text(cell.get("source") or cell.get("input"))
    return _TAG.sub(" ", source) if cell.get("cell_type") == "markdown" else source


def _outputs(cell: dict[str, Any]) -> Iterator[str]:
    for output in _objects(cell, "outputs"):
        data = output["data"] if isinstance(output.get("data"), dict) else {}
        plain = _REPRESENTATION.sub("", _text(data.get("text/plain") or output.get("text")))
        if html := data.get("text/html") or output.get("html"):
            yield text_of_html(_text(html)) or plain
        else:
            yield _text(data.get("text/markdown") or data.get("text/latex")) or _COLOURS.sub("", plain)
        if "evalue" in output:
            yield _COLOURS.sub("", f"{output.get('ename', '')}: {output['evalue']}")
