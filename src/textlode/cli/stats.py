"""The command that counts words."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from textlode.cli.options import FOR_MORE, Json, Language, Output, Plot, Ray, Sources, TextFields, Where
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell
from textlode.cli.writing import OutputFile
from textlode.core.display import Records, counted
from textlode.core.overwriting import writing_to
from textlode.corpus.term_matrix import matrix_files

_ROWS_SHOWN, _GROUPS_SHOWN = 15, 200
_TITLES = {
    "summary": "Summary",
    "words": "Frequent words",
    "frequencies": "Frequency of frequencies",
    "ngrams": "N-grams, with the probability of the last word after the others",
    "collocations": "Collocations",
    "keywords": "Words that set the selection apart",
    "keyness": "Words that set each group apart",
    "dispersion": "Totals, rates per 1,000 tokens, and dispersion",
    "counts": "Counts",
    "rates": "Rates per {per:,} tokens",
    "matches": "What each category matches",
    "collocates": "Collocates of {words}",
    "cooccurrences": "Pairs that occur together, among {among}",
}
_WHOLE = ("summary", "frequencies", "dispersion")


def _option(metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **more)


@reads_files
def stats(
    sources: Sources,
    where: Where = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Rows in a table. Default: 15, or all with -o.")] = None,
    table: Annotated[list[str] | None, _option("NAME", f"Show only: {', '.join(_TITLES)}.")] = None,
    by: Annotated[str | None, _option("FIELD", "Compare the groups of documents that this field makes.")] = None,
    period: Annotated[str | None, _option("NAME", "For dates: day, week, month, quarter, year or decade.")] = None,
    against: Annotated[str | None, _option("QUERY", "Compare the --where selection with this one.")] = None,
    word: Annotated[list[str] | None, _option("TEXT", "A word or phrase to count. It may have * and ?.")] = None,
    dictionary: Annotated[Path | None, _option("FILE", "Categories to count: YAML, LIWC's .dic or a table.")] = None,
    per: Annotated[int, typer.Option(min=1, help="Give rates for so many tokens.")] = 1000,
    window: Annotated[str, _option("N|LEFT,RIGHT|document", "How near two words must be.")] = "5",
    among: Annotated[int, typer.Option(min=2, help="Find co-occurrences among so many frequent words.")] = 1000,
    ngram: Annotated[int | None, _option("N", "The words in an n-gram or a collocation. Default: 2.", min=1)] = None,
    after: Annotated[str | None, _option("WORDS", "Show what follows these words.")] = None,
    min_count: Annotated[int | None, _option("N", "Drop rarer collocations, collocates and columns.", min=1)] = None,
    stop_words: Annotated[bool | None, typer.Option(help="List stop words. Default: yes, but not in pairs.")] = None,
    stem: Annotated[bool, typer.Option("--stem", help="Count the forms of a word as one.")] = False,
    clean: Annotated[bool, typer.Option("--clean", help="Skip addresses, quoted replies and boilerplate.")] = False,
    matrix: Annotated[
        Path | None, _option("FILE", "Write the document-term matrix: .mtx, or a long table."), OutputFile(matrix_files)
    ] = None,
    language: Language = None,
    field: TextFields = None,
    plot: Plot = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Count words, phrases and a dictionary's categories, and compare groups of documents by them."""
    from textlode.api.corpus_statistics import Study, corpus_reader
    from textlode.corpus.dictionary import Dictionary

    if word and dictionary:
        raise typer.BadParameter("Give either --word or --dictionary.")
    if output and len(table or ()) > 1:
        raise typer.BadParameter("A file holds one table. Give --table once.", param_hint="-o")
    with writing_to(*(matrix_files(matrix) if matrix else ())):
        corpus = corpus_reader(sources, reading | {"ray": ray}, language, stem=stem, fields=field or None, clean=clean)
        words = Dictionary.read(dictionary) if dictionary else word
        study = Study(
            corpus, where, against, words, by, period, ngram, after, _window(window), among, per, min_count, stop_words
        )
        if matrix and not (table or words or output):
            table, shown_of = ["summary"], replace(study, by=None, period=None)
        else:
            shown_of = study
        most = k or (None if output else _ROWS_SHOWN)
        tables = {
            name: shown_of.table(name, most and most + 1) for name in study.table_names(table or [], bool(output))
        }
        if matrix:
            tell(f"Wrote {', '.join(map(str, study.save_matrix(matrix)))}.")
    cut: dict[int, list[str]] = {}
    for place, (name, rows) in enumerate(tables.items()):
        limit = _GROUPS_SHOWN if most and not k and by and name in ("counts", "rates") else most
        part = "category" if name == "matches" else None if name in ("counts", "rates") else "group"
        shown = rows if name in _WHOLE or not limit else _first(rows, limit, part)
        if limit and len(shown) < len(rows):
            cut.setdefault(limit, []).append(name)
        if place and not json:
            print()
        title = _TITLES[name].format(
            per=per,
            words=" or ".join(word or ["any entry"]),
            among="the chosen words" if words else f"the {among:,} commonest words",
        )
        show([{"table": name} | row for row in shown] if json else shown, json, output, title)
    for limit, names in cut.items():
        tell(f"These tables have more than {counted(limit, 'row')}: {', '.join(names)}. {FOR_MORE}")
    if plot:
        study.plot(plot)
        tell(f"Drew {plot}.")


def _window(text: str) -> tuple[int, int] | None:
    if sides := re.fullmatch(r"(\d{1,9})(?:\s*,\s*(\d{1,9}))?", text.strip()):
        return int(sides[1]), int(sides[2] or sides[1])
    if text.strip().lower() != "document":
        raise typer.BadParameter("Give a number, two as in 0,3, or the word document.", param_hint="--window")
    return None


def _first(rows: list[dict[str, Any]], k: int, column: str | None) -> list[dict[str, Any]]:
    """The first k rows, or so many for each value of a column."""
    seen: Counter[Any] = Counter()
    kept: Records[dict[str, Any]] = Records(column_names=getattr(rows, "column_names", ()))
    for row in rows:
        seen[part := column and row.get(column)] += 1
        if seen[part] <= k:
            kept.append(row)
    return kept
