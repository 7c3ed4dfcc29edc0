"""Shows results: a table for people, JSON Lines for programs, or a file."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from textlode.api.writing import write
from textlode.cli.terminal import harmless, shortened, tell
from textlode.core.display import Section, brief_text, is_numeric
from textlode.core.values import Written, json_line
from textlode.documents import export
from textlode.evaluate.plots import Chart, save_charts

_PATH_COLUMNS = ("id", "document", "path", "parent", "duplicate_of")
_NARROWEST = 10  # characters that a column of longer cells needs
_BOXED_ROWS = 200  # past this, rows are printed as they come, a line each


def show(
    results: export.Results,
    json: bool = False,
    output: Path | None = None,
    title: str | None = None,
    in_full: bool = False,
) -> None:
    """Show an Arrow table or records. A string with ``matches`` (a snippet) has them highlighted in a terminal.

    A table for people rounds its floats. With ``in_full`` they are documents' own values, and only a score is rounded.
    """
    if output:
        write(results, output)
        tell(f"Wrote {output}.")
    if json:
        ascii_only = "utf" not in (sys.stdout.encoding or "").lower()
        for record in export.records(results):
            line = json_line(record, ascii_only)
            safe = (line.isascii() and "\x7f" not in line) or harmless(line) == line  # JSON escapes the other controls
            sys.stdout.write(f"{line if safe else json_line(record, ascii_only=True)}\n")
    elif not output:
        _print_table(list(results) if isinstance(results, Sequence | Iterator) else results, title, in_full)


def say(summary: str, record: dict[str, Any], json: bool) -> None:
    """Show an outcome as a sentence or, for programs, as a record."""
    show([record] if json else [], json, title=summary)


def show_sections(sections: Iterable[Section]) -> None:
    for place, (title, rows) in enumerate(sections):
        if place:
            print()
        show(rows, title=title)


def draw(charts: list[Chart], path: Path) -> None:
    save_charts(charts, path)
    tell(f"Drew {path}.")


def _text(value: Any, column: str = "") -> str:
    encoding = sys.stdout.encoding or "utf-8"
    text = harmless(shortened(brief_text(value)) if column in _PATH_COLUMNS else brief_text(value))
    return re.sub(r"\s", " ", text).encode(encoding, "replace").decode(encoding)


def _unrounded(row: Mapping[str, Any]) -> Mapping[str, Any]:
    floats = {name: value for name, value in row.items() if type(value) is float and name != "score"}
    return {**row, **{name: Written(repr(value), value) for name, value in floats.items()}}


def _print_table(results: export.Results, title: str | None, in_full: bool) -> None:
    names = export.column_names(results)
    rows = map(_unrounded, export.records(results)) if in_full else export.records(results)
    if title:
        print(_text(title))
    if len(results) > _BOXED_ROWS:
        print("\t".join(map(_text, names)))
        for row in rows:
            print("\t".join(_text(row.get(name), name) for name in names))
    elif len(results):
        _print_boxed(names, list(rows))


def _print_boxed(names: list[str], rows: list[Mapping[str, Any]]) -> None:
    """Rows whose columns would not fit the terminal are turned on their side."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def styled(value: Any, column: str = "") -> Text:
        text = Text(_text(value, column))
        for start, stop in getattr(value, "matches", ()):
            text.stylize("bold yellow", start, stop)
        return text

    # A pipe has no width to fit, and whoever reads it wants a row on one line.
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    cells = [[styled(row.get(name), name) for name in names] for row in rows]
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    spare = console.width + 3 - sum(min(width, _NARROWEST) + 3 for width in widths)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    if spare >= 0:
        for name, width in zip(names, widths, strict=True):
            side: Any = "right" if is_numeric(rows, name) or name == "left" else "left"
            whole = name in _PATH_COLUMNS[:2] and width < spare - _NARROWEST  # so that an id can be copied
            table.add_column(styled(name), justify=side, overflow="fold", no_wrap=whole)
        for line in cells:
            table.add_row(*line)
    else:
        table.show_header = False
        table.add_column(style="bold", overflow="fold", max_width=console.width // 3)
        table.add_column(overflow="fold")
        for line in cells:
            for name, cell in zip(names, line, strict=True):
                if cell:
                    table.add_row(styled(name), cell)
            table.add_section()
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
