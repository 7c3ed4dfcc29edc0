"""The command that counts words."""

from typing import Annotated

import typer

from textlode.cli.options import Json, Language, Output, Plot, Ray, Sources, TextFields, Where, check_outputs
from textlode.cli.output import draw, show
from textlode.cli.reading import Reading, reads_files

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
    k: Annotated[int, typer.Option("-k", min=1, help="How many rows a table has.")] = 15,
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
    from textlode.api.io.sources import source_language

    check_outputs(output, plot, sources)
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
    tables = statistics_tables(chosen, whole, names, k=k, size=ngram, after=after, stop_words=stop_words)
    for place, (name, rows) in enumerate(tables.items()):
        if place and not json:
            print()
        show([{"table": name} | row for row in rows] if json else rows, json, output, _TITLES[name])
    if plot:
        draw(statistics_charts(chosen), plot)
