"""The commands that find documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textlode.cli.options import EmbeddingModel, IndexPath, Json, Output, Ray, Where, known_id, known_ids
from textlode.cli.output import show
from textlode.cli.terminal import tell

if TYPE_CHECKING:
    from textlode.search.hits import Hits

_MAIN_FIELDS, _FEW_FIELDS = ("id", "title", "date", "text"), 6

K = Annotated[int, typer.Option("-k", min=0, help="How many hits to show.")]
Fields = Annotated[
    list[str] | None,
    typer.Option("--field", "-f", metavar="NAME", help="Show this field too; * for all. May be repeated."),
]
Ranking = Annotated[str, typer.Option(help="bm25, tfidf or bir; or by meaning: blend, hybrid, rm3, lsi or plsa.")]
Plain = Annotated[bool, typer.Option("--plain", help="Read the query as words alone, with no operators.")]
KeepStopWords = Annotated[bool, typer.Option("--keep-stop-words", help="Score stop words too.")]


def _rows(hits: "Hits", fields: list[str] | None, explain: bool = False) -> list[dict[str, Any]]:
    from textlode.api.io.hit_records import hit_records

    return hit_records(hits, fields or (), explain)


def _query(words: list[str]) -> str:
    """Among several arguments, one with spaces and no quotation marks of its own had them in the shell."""
    phrases = len(words) > 1
    return " ".join(f'"{word}"' if phrases and " " in word.strip() and '"' not in word else word for word in words)


def search(
    path: IndexPath,
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words, phrases and operators.")] = None,
    k: Annotated[int | None, typer.Option("-k", min=0, help="How many hits. Default: 10, or 1000 in a run.")] = None,
    where: Where = None,
    ranking: Ranking = "bm25",
    plain: Plain = False,
    keep_stop_words: KeepStopWords = False,
    offset: Annotated[int, typer.Option(min=0, help="Skip this many hits.")] = 0,
    sort: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Sort by a field; -FIELD descends.")] = None,
    collapse: Annotated[bool, typer.Option("--collapse", help="Show only the best passage of each document.")] = False,
    one_per: Annotated[str | None, typer.Option(metavar="FIELD", help="Show one hit for each value.")] = None,
    cluster: Annotated[bool, typer.Option("--cluster", help="Group the best 100 hits under phrases.")] = False,
    relevant: Annotated[list[str] | None, typer.Option(metavar="ID", help="A document known to be relevant.")] = None,
    not_relevant: Annotated[list[str] | None, typer.Option(metavar="ID", help="A document known not to be.")] = None,
    model: EmbeddingModel = None,
    fields: Fields = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each word adds to the score.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only the number of matches.")] = False,
    facet: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Count a field's values among the matches.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="Count a date facet by year, month or day.")] = None,
    concordance: Annotated[bool, typer.Option("--concordance", help="Show k matches, each in its context.")] = False,
    queries: Annotated[Path | None, typer.Option(help="A file of queries to run in place of QUERY.")] = None,
    run: Annotated[Path | None, typer.Option(help="Write the hits as a TREC run.")] = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Search an index.

    Put -- before a query that starts with a minus sign.
    """
    from textlode.api.index import Index

    query = _query(words) if words else None
    if (query is None) == (queries is None):
        raise typer.BadParameter("Give either a QUERY or --queries FILE.")
    if sum(map(bool, (queries or run, count, facet, cluster, concordance))) > 1:
        raise typer.BadParameter("Choose one of --queries or --run, --count, --facet, --cluster and --concordance.")
    index = Index.open(path, ray=ray)
    if k is None:
        k = 1000 if run else 100 if cluster else 10
    options: dict[str, Any] = {"where": where, "ranking": ranking, "plain": plain, "keep_stop_words": keep_stop_words}
    options |= {"offset": offset, "sort": sort or (), "collapse": one_per or collapse, "embed": model}
    options |= {"relevant": known_ids(index, relevant), "not_relevant": known_ids(index, not_relevant)}
    if queries or run:
        from textlode.api.io.list_files import read_queries
        from textlode.api.retrieval_evaluation import write_run

        texts = read_queries(queries) if queries else {"1": query or ""}
        results = dict(zip(texts, index.search_many(texts.values(), k, **options), strict=True))
        if run:
            write_run(results, run)
        if not run or json or output:
            show(
                [{"query": id} | row for id, hits in results.items() for row in _rows(hits, fields, explain)],
                json,
                output,
            )
        return
    hits = index.search(query or "", k, **options)
    for note in hits.notes:
        tell(note)
    if count:
        show([{"count": hits.total}], json, output) if json or output else print(hits.total)
    elif facet:
        counts = ((name, hits.facets(name, None if by else k, by)) for name in facet)
        show(
            [{"field": name, "value": value, "count": n} for name, own in counts for value, n in own.items()],
            json,
            output,
        )
    elif cluster:
        from textlode.api.result_clusters import cluster_results

        rows, groups = _rows(hits, fields, explain), cluster_results(hits, query or "", language=index.analyzer)
        show([{"cluster": group.label} | rows[place] for group in groups for place in group.positions], json, output)
    elif concordance:
        show(index.concordance(query or "", k, **options), json, output)
    else:
        show(_rows(hits, fields, explain), json, output)
        if not json:
            tell(f"{len(hits):,} of {hits.total:,} matches." if hits.total else "No document matches.")
    if hits.did_you_mean:
        tell(f"Did you mean: {hits.did_you_mean}")


def similar(
    path: IndexPath,
    id: Annotated[str, typer.Argument(metavar="ID", help="A document's id.")],
    k: K = 10,
    where: Where = None,
    ranking: Ranking = "bm25",
    fields: Fields = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Find the documents most like one."""
    from textlode.api.index import Index

    index = Index.open(path, ray=ray)
    show(_rows(index.similar(known_id(index, id), k, where=where, ranking=ranking), fields), json, output)


def select(
    path: IndexPath,
    where: Where = None,
    fields: Annotated[
        list[str] | None, typer.Option("--field", "-f", metavar="NAME", help="Only this field. May be repeated.")
    ] = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """List or export the documents that match a filter, or all of them."""
    from textlode.api.index import Index

    table = Index.open(path).select(where, fields)
    others = [name for name in table.column_names if name not in _MAIN_FIELDS]
    if not (fields or json or output) and len(others) > _FEW_FIELDS and "text" in table.column_names:
        table = table.drop_columns(others)
        tell(f"{len(others):,} more fields are not shown. Name some with -f, or use --json or -o.")
    show(table, json, output)
