"""Results that show themselves. Each gives titled tables, which a terminal prints and a notebook gets as HTML."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from html import escape
from typing import Any, TypeVar

from textlode.core.values import cell_text, value_of

Item = TypeVar("Item")
Record = dict[str, Any]
Section = tuple[str, Sequence[Any]]  # a title, and rows that ``as_record`` takes

MOST_ROWS = 50  # of a table in a notebook
_LONGEST_CELL = 400
_CELL = "padding:.2em .7em;vertical-align:top;border-bottom:1px solid #8884;text-align:"


class Shown:
    """A result with a summary for people."""

    def sections(self) -> Iterable[Section]:
        """The summary, as titled tables."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        parts = (part for title, rows in self.sections() for part in (_paragraph(title, "600"), *_table(rows)))
        # The classes keep MathJax from reading a document's dollar signs as formulas.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Records(Shown, list[Item]):
    """A list that shows as a table. With ``column_names``, a file of no rows still has its header."""

    def __init__(self, items: Iterable[Item] = (), column_names: Sequence[str] = ()) -> None:
        super().__init__(items)
        self.column_names = list(column_names)

    def sections(self) -> Iterable[Section]:
        return [("" if self else "No rows", self)]


def as_record(row: Any) -> Mapping[str, Any]:
    """A dict, a named tuple or a dataclass, by its fields' names."""
    return row._asdict() if isinstance(row, tuple) else vars(row) if is_dataclass(row) else row  # type: ignore[attr-defined]


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def brief_text(value: Any) -> str:
    """A value for a person to read: numbers to four digits, and a long text cut short."""
    if isinstance(value, float):
        value = f"{value:.4g}" if abs(value) < 1000 else round(value, 1)
    text = cell_text(value)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


def is_numeric(rows: Iterable[Mapping[str, Any]], name: str) -> bool:
    return all(isinstance(value_of(row.get(name)), int | float | None) for row in rows)


def _html(value: Any) -> str:
    """A string with ``matches`` (a snippet) has them marked."""
    text, pieces, done = brief_text(value).encode(errors="replace").decode().replace("\f", " "), [], 0
    for start, stop in getattr(value, "matches", ()):
        if done <= start < len(text):
            pieces += [escape(text[done:start]), f"<mark>{escape(text[start:stop])}</mark>"]
            done = stop
    return "".join(pieces) + escape(text[done:])


def _paragraph(text: str, weight: str) -> str:
    return text and f'<p style="margin:.8em 0 .3em;font-weight:{weight}">{_html(text)}</p>'


def _table(rows: Sequence[Any]) -> Iterator[str]:
    records = list(map(as_record, rows[:MOST_ROWS]))
    if not records:
        return
    names = dict.fromkeys(name for record in records for name in record)
    sides = {name: "right" if is_numeric(records, name) or name == "left" else "left" for name in names}
    yield '<table style="border-collapse:collapse;table-layout:auto">'
    for tag, record in [("th", {name: name for name in names}), *(("td", record) for record in records)]:
        cells = (f'<{tag} style="{_CELL}{side}">{_html(record.get(name))}</{tag}>' for name, side in sides.items())
        yield f"<tr>{''.join(cells)}</tr>"
    yield "</table>"
    if len(rows) > MOST_ROWS:
        yield _paragraph(f"The first {MOST_ROWS} of {len(rows):,} rows.", "400")
