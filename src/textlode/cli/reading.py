"""The options that say how files are read, defined once for every command that takes a SOURCE."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from textlode.reading.limits import Limits

Reading = dict[str, Any]


def _option(name: str, kind: Any, metavar: str | None, help: str) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=help)]
    default = False if kind is bool else None
    return inspect.Parameter(f"read_{name}", inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_OPTIONS = [
    _option("id", str | None, "COLUMN", "A table's id column."),
    _option("text", list[str] | None, "COLUMN", "A table's text column. Repeat it to join several."),
    _option("sheet", str | None, "NAME", "The one sheet to read, by name or number."),
    _option("format", str | None, "FORMAT", "The files' format, such as csv or jsonl, if names do not tell."),
    _option("encoding", str | None, "NAME", "The encoding of text files and tables, such as cp1252. Default: found."),
    _option("delimiter", str | None, "CHARACTER", "What separates the cells, such as ';' or tab. Default: found."),
    _option("header_row", int | None, "N", "The row that names a table's columns, from 1; 0 for none. Default: found."),
    _option("dates", str | None, "dmy|mdy", "How to read 01/02/2024 when no other cell settles it."),
    _option("decimal", str | None, "point|comma", "How to read 1.234 when no other cell settles it."),
    _option("prefix_ids", bool, None, "Put each table's path before its ids, so that tables may use the same ones."),
    _option("passages", int | None, "WORDS", "Split documents into passages of up to this many words; 0 for none."),
    _option("overlap", int | None, "WORDS", "How much a passage may repeat of the one before. Default: a fifth."),
    _option("include", list[str] | None, "GLOB", "In folders, read only the files that match, such as '*.pdf'."),
    _option("exclude", list[str] | None, "GLOB", "In folders, leave out the files and folders that match."),
    _option("time_limit", float | None, "SECONDS", "Give up on a file, or a page of it, after this long. Default: 60."),
]


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Add the reader's options to a command. It gets those given as ``reading``, the keyword arguments of ``read``."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {option.name.removeprefix("read_"): arguments.pop(option.name) for option in _OPTIONS}
        reading = {name: value for name, value in given.items() if value is not None and value is not False}
        if "time_limit" in reading:
            reading["limits"] = Limits(seconds=reading.pop("time_limit"))
        command(**arguments, reading=reading)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    with_options.__signature__ = inspect.Signature([*own, *_OPTIONS])  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *_OPTIONS]}
    return with_options
