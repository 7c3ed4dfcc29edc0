"""The command that counts words."""

import sys
from typing import Annotated

import typer

from textlode.cli.options import FOR_MORE, Json, Language, Output, Plot, Ray, Sources, TextFields, Where
from textlode.cli.output import draw, show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell
from textlode.core.display import counted

_ROWS_SHOWN = 15
_TITLES = {
    "summary": "Summary",
    "words": "Frequent words",
    "frequencies": "Frequency of frequencies",
    "ngrams": "N-grams, with the probability of the last word after the others",
    "collocations": "Collocations",
    "keywords": "Words that set the selection apart",
}


@reads_files
def stats(
    sources: Sources,
    where: Where = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Rows in a table. Default: 15, or all with -o.")] = None,
    table: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"Show only: {', '.join(_TITLES)}.")] = None,
    ngram: Annotated[int, typer.Option(help="How many words an n-gram has.")] = 2,
    after: Annotated[str | None, typer.Option(metavar="WORDS", help="Show what follows these words.")] = None,
    stop_words: Annotated[bool, typer.Option(help="List stop words among the words and n-grams.")] = True,
    stem: Annotated[bool, typer.Option("--stem", help="Count the forms of a word as one.")] = False,
    language: Language = None,
    field: TextFields = None,
    plot: Plot = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Count words, n-grams and collocations, and fit Zipf's and Heaps's laws. --where also finds keywords."""
    from textlode.api.corpus_statistics import selection_statistics, statistics_charts, statistics_tables
    from textlode.api.sources import source_language

    names = table or (["ngrams"] if after else ["keywords" if where else "words"] if output else [])
    if output and len(names) > 1:
        raise typer.BadParameter("A file holds one table. Give --table once.", param_hint="-o")
    chosen, whole = selection_statistics(
        sources,
        where,
        reading | {"ray": ray},
        language=language or source_language(sources),
        stem=stem,
        fields=field or None,
    )
    k = k or (sys.maxsize - 1 if output else _ROWS_SHOWN)
    tables = statistics_tables(chosen, whole, names, k=k + 1, size=ngram, after=after, stop_words=stop_words)
    cut = [name for name, rows in tables.items() if len(rows) > k and name != "frequencies"]
    for place, (name, rows) in enumerate(tables.items()):
        if name in cut:
            del rows[k:]
        if place and not json:
            print()
        show([{"table": name} | row for row in rows] if json else rows, json, output, _TITLES[name])
    if cut:
        tell(f"These tables have more than {counted(k, 'row')}: {', '.join(cut)}. {FOR_MORE}")
    if plot:
        draw(statistics_charts(chosen), plot)
