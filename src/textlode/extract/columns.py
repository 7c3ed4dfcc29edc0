"""Examples in columns, as in the CoNLL shared tasks: a token a line, and a blank line after each sequence."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from textlode.core.progress import notice
from textlode.extract.examples import PREFIXED, ExampleError

TAGGED_ROW = re.compile(r"\S[ \t]+([BIESLU][-_]\S+|O)\s*$")
_HEADER = re.compile(r"((id|index)\s+)?(tokens?|words?|text)\s(.*[\s_])?(tags?|labels?|ner)", re.IGNORECASE)
_SAMPLE = 1000  # the sequences that show which column is which

_Rows = list[list[str]]


def read_columns(text: str) -> Iterator[tuple[int, Any, list[Any]]]:
    """Each sequence's first line, tokens and tags."""
    token, tag = _choose_columns([row for _, rows in islice(_sequences(text), _SAMPLE) for row in rows])
    for line, rows in _sequences(text):
        yield line, [row[token] for row in rows], [row[tag] for row in rows]


def _is_tag(cell: str) -> bool:
    return cell in ("O", "o") or bool(PREFIXED.match(cell))


def _choose_columns(rows: _Rows) -> tuple[int, int]:
    """The first and the last, unless the first only numbers the tokens, or the BIO tags are plainly elsewhere."""
    columns = [set(column) for column in zip(*rows, strict=True)]
    tag = len(columns) - 1
    tagged = [at for at, cells in enumerate(columns) if all(map(_is_tag, cells)) and any(map(PREFIXED.match, cells))]
    if tagged and "O" not in columns[-1] and tag not in tagged:
        tag = tagged[-1]
        notice(f"The tags are taken from column {tag + 1}, since the last column has no BIO tags.")
    others = [at for at in range(len(columns)) if at != tag]
    return next((at for at in others if not all(map(str.isdigit, columns[at]))), min(others, default=0)), tag


def _sequences(text: str) -> Iterator[tuple[int, _Rows]]:
    rows: _Rows = []
    first = width = 0
    tags: set[str] = set()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        tabbed = "\t" in line.strip()
        cells = [cell.strip() for cell in line.strip(" \t").split("\t")] if tabbed else line.split()
        if not line.strip() or cells[0] == "-DOCSTART-":
            if rows:
                yield first, rows
            rows = []
        elif not rows and line.startswith("#") and _is_comment(line, cells, len(cells) == width and cells[-1] in tags):
            continue
        elif not width and _HEADER.fullmatch(line.strip()) and not _is_tag(cells[-1]):
            width = len(cells)
        elif len(cells) == 1 and "\t" in line.rstrip() and _is_tag(cells[0]):  # the token is white space
            continue
        elif len(cells) < 2 or len(cells) != (width := width or len(cells)):
            raise ExampleError(number, f"expected {max(width, 2)} columns, a token first and its tag last: {line[:80]}")
        else:
            first = first if rows else number
            rows.append(cells)
            tags.add(cells[-1])


def _is_comment(line: str, cells: list[str], like_other_rows: bool) -> bool:
    """Whether a line that starts with # is a remark, and not the row of a hashtag or of the sign itself."""
    if "\t" in line.strip():
        return " " in cells[0]
    return "=" in cells[1:3] or not (like_other_rows or TAGGED_ROW.search(line))
