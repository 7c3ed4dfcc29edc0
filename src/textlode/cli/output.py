"""Shows results: a table for people, JSON Lines for programs, or a file."""

import re
import sys
from pathlib import Path
from typing import Any

from textlode.api import export
from textlode.cli.terminal import harmless, tell

_LONGEST_CELL = 400
_BOXED_ROWS = 200  # past this, rows are printed as they come, a line each


def show(results: export.Results, json: bool = False, output: Path | None = None, title: str | None = None) -> None:
    """Show an Arrow table or records. A string with ``matches`` (a snippet) has them highlighted in a terminal."""
    if output:
        export.save(results, output)
        tell(f"Wrote {output}.")
    if json:
        for record in export.records(results):
            line = export.json_line(record, ascii_only="utf" not in (sys.stdout.encoding or "").lower())
            print(line if harmless(line) == line else export.json_line(record, ascii_only=True))
    elif not output:
        _print_table(results if hasattr(results, "to_batches") else list(results), title)


def _text(value: Any) -> str:
    text = f"{value:.4g}" if isinstance(value, float) and abs(value) < 1000 else export.cell_text(value)
    text = text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."
    encoding = sys.stdout.encoding or "utf-8"
    return re.sub(r"\s", " ", harmless(text)).encode(encoding, "replace").decode(encoding)


def _print_table(results: export.Results, title: str | None) -> None:
    names = export.column_names(results)
    if title:
        print(_text(title))
    if not len(results):
        return
    if len(results) > _BOXED_ROWS:
        print("\t".join(map(_text, names)))
        for row in export.records(results):
            print("\t".join(_text(row.get(name)) for name in names))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def styled(value: Any) -> Text:
        text = Text(_text(value))
        for start, stop in getattr(value, "matches", ()):
            text.stylize("bold yellow", start, stop)
        return text

    rows = list(export.records(results))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        numeric = all(isinstance(row.get(name), int | float | None) for row in rows)
        table.add_column(styled(name), justify="right" if numeric or name == "left" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(styled(row.get(name)) for name in names))
    # A pipe has no width to fit, and whoever reads it wants a row on one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
