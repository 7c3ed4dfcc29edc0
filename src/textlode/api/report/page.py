"""Fills the report's template with its figures. The template escapes all text, and the page runs no script."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import jinja2

from textlode import __version__
from textlode.api.index import Index
from textlode.api.report.figures import figures
from textlode.api.selection import Selection
from textlode.core.display import Record, counted
from textlode.core.errors import InputError, checks_options
from textlode.core.files import replacing
from textlode.core.overwriting import writing_to
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.documents.export import check_folder
from textlode.index.own_files import protect_files
from textlode.models.base import Embeddings
from textlode.reading.reader import Documents
from textlode.search.context import Where

# Control codes, and the marks that would turn the direction of the text after them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class ReportOptions(TypedDict, total=False):
    """The options of ``write_report``."""

    title: str | None
    by: str | Sequence[str] | None
    trend: str | None
    themes: int | None
    kind: Literal["topics", "clusters"]
    embeddings: Embeddings
    ignore: Sequence[str]
    rename: Mapping[Any, str] | None
    merge: Sequence[Sequence[int | str]]


@checks_options(*ReportOptions.__annotations__)
def write_report(
    source: DocumentsLike | Selection, path: StrPath, where: Where = None, **options: Unpack[ReportOptions]
) -> None:
    """Write a report on the documents of a ``source`` that match ``where`` to an .html file at ``path``.

    It shows what they hold, their themes with examples and trends, their labels, and each group's distinctive words.

    Args:
        source: an index, ``read(...)``, a table or other documents.
        options: ``title`` heads the page. ``by`` names the fields to compare groups by, and ``trend`` the field of
            dates or years; both are chosen by default. ``themes`` is how many to find, of the ``kind`` "topics" or
            "clusters". ``embeddings`` and ``ignore`` are as for ``TopicModel``. ``rename`` maps themes' numbers or
            names to your own, and ``merge`` lists groups of them to join.

    Example:
        >>> texts = ["Rye bread needs a hot oven.", "Fresh bread and butter.", "Rain and strong wind.", "Wind at sea."]
        >>> tl.write_report([{"text": text} for text in texts], "report.html", themes=2)
    """
    check_report_path(Path(path))
    with writing_to(path):
        page = report_html(source, where, **options)
        with replacing(path) as file:
            file.write(page.encode())


def report_html(
    source: DocumentsLike | Selection, where: Where = None, *, chosen: str = "", **options: Unpack[ReportOptions]
) -> str:
    """The page that ``write_report`` writes. ``chosen`` tells its reader how a ``Selection`` was made."""
    selection = source if isinstance(source, Selection) else Selection(_as_index(source), filters=[where])
    protect_files(selection.snapshot)
    paths = source.sources if isinstance(source, Documents) else [selection.index.path]
    name = ", ".join(Path(path).resolve().name for path in paths[:3] if path)
    asked: Record = dict(options)
    about = {"title": asked.pop("title", None), "source": name, "selection": chosen or _described(where)}
    return _template().render(figures(selection, **asked) | about, today=date.today(), version=__version__)


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page. End its name in .html, which {path.name} does not.")
    check_folder(path)


def _as_index(source: DocumentsLike) -> Index:
    if isinstance(source, Index):
        return source
    index = Index.create()
    index.sync(source) if isinstance(source, Documents) else index.add(source)
    return index


def _described(where: Where) -> str:
    return (
        ", ".join(f"{name}: {value}" for name, value in where.items()) if isinstance(where, dict) else str(where or "")
    )


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _shown(value: Any) -> Any:
    return _UNSHOWN.sub(" ", value) if type(value) is str else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,.0f}".format, "percent": _percent, "counted": counted}
    return environment.get_template("report.html")
