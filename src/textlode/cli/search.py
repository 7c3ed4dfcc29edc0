"""The commands that find documents."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from textlode.cli.options import (
    FOR_MORE,
    RUN,
    EmbeddingModel,
    IndexPath,
    Json,
    Output,
    Ray,
    Rerank,
    Reranker,
    Where,
    known_id,
    known_ids,
)
from textlode.cli.output import show
from textlode.cli.query_words import joined_query
from textlode.cli.terminal import tell
from textlode.core.display import Records, counted

if TYPE_CHECKING:
    from textlode.api.index import Index
    from textlode.search.results.hits import Hits

_MAIN_FIELDS, _FEW_FIELDS = ("id", "title", "date", "text"), 6
_SHOWN, _CLUSTERED, _IN_A_RUN = 10, 100, 1000
_ALL = sys.maxsize - 1
_SEVERAL_WORDS = re.compile(r"(?:(?!(?:AND|OR|NOT)\s)\w[\w.,'’-]*+\s++)+\w[\w.,'’-]*")  # and no operator

K = Annotated[int | None, typer.Option("-k", min=0, help="How many hits. Default: 10, or all with -o.")]
Fields = Annotated[
    list[str] | None,
    typer.Option("--field", "-f", metavar="NAME", help="Show this field too; * for all. May be repeated."),
]
Ranking = Annotated[
    str, typer.Option(help="bm25, tfidf or bir; or by meaning: blend, hybrid, embedding, rm3, lsi or plsa.")
]
MinScore = Annotated[float | None, typer.Option(help="Leave out the documents that score less.")]
Plain = Annotated[bool, typer.Option("--plain", help="Read the query as words alone, with no operators.")]
KeepStopWords = Annotated[bool, typer.Option("--keep-stop-words", help="Score stop words too.")]


def _limit(k: int | None, output: Path | None, shown: int = _SHOWN) -> int:
    """A file holds every result, unless ``-k`` was given."""
    return k if k is not None else _ALL if output else shown


def _show_hits(hits: "Hits", fields: list[str] | None, explain: bool, json: bool, output: Path | None) -> None:
    from textlode.search.results.records import hit_steps, joined_records

    show(joined_records(hit_steps(hits, fields or (), explain)), json, output, in_full=True)


def _tell_count(hits: "Hits", k: int | None, json: bool, output: Path | None) -> None:
    if not json or len(hits) < hits.total:
        tell(f"{len(hits):,} of {hits.total:,} matches." if hits.total else "No document matches.")
    if output and k is None and len(hits) >= hits.request.snapshot.count - 1 > _SHOWN:
        tell("This search ranks every document, however little it has to do with it. -k keeps only the best.")


def _cut(results: dict[str, "Hits"], k: int) -> dict[str, "Hits"]:
    """The first ``k`` hits of each query."""
    if more := sum(len(hits) > k for hits in results.values()):
        tell(f"{more:,} of the {len(results):,} queries match more than the {k:,} documents given. Raise -k for more.")
    return {id: hits[:k] for id, hits in results.items()}


def _facet_rows(hits: "Hits", name: str, k: int, by: str | None) -> list[dict[str, Any]]:
    counts = list(hits.facets(name, None if k == _ALL else k + 1, cast(Any, by)).items())
    if len(counts) > k and not by:
        tell(f"{name} has more than {counted(k, 'value')}. {FOR_MORE}")
        del counts[k:]
    return [{"field": name, "value": value, "count": count} for value, count in counts]


def _count_rows(index: "Index", path: Path, phrases: bool, options: dict[str, Any]) -> list[dict[str, Any]]:
    from textlode.reading.list_files import read_query_list

    rows = read_query_list(path)
    counts = index.count_many([row["query"] for row in rows], phrases=phrases, **options)
    if not phrases and any(_SEVERAL_WORDS.fullmatch(row["query"]) or row["query"][:1] == "-" for row in rows):
        tell("Each line is a query: any of its words matches, and a minus excludes. For names, add --phrases.")
    return [row | {"count": count} for row, count in zip(rows, counts, strict=True)]


def search(
    path: IndexPath,
    words: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words, phrases and operators.")] = None,
    k: K = None,
    where: Where = None,
    ranking: Ranking = "bm25",
    plain: Plain = False,
    exact: Annotated[bool, typer.Option("--exact", help="Find each word only in the form that is typed.")] = False,
    keep_stop_words: KeepStopWords = False,
    offset: Annotated[int, typer.Option(min=0, help="Skip this many hits.")] = 0,
    sort: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Sort by a field; -FIELD descends.")] = None,
    collapse: Annotated[bool, typer.Option("--collapse", help="Show only the best passage of each document.")] = False,
    one_per: Annotated[str | None, typer.Option(metavar="FIELD", help="Show one hit for each value.")] = None,
    cluster: Annotated[bool, typer.Option("--cluster", help="Group the best 100 hits under phrases.")] = False,
    relevant: Annotated[list[str] | None, typer.Option(metavar="ID", help="A document known to be relevant.")] = None,
    not_relevant: Annotated[list[str] | None, typer.Option(metavar="ID", help="A document known not to be.")] = None,
    model: EmbeddingModel = None,
    min_score: MinScore = None,
    rerank: Rerank = False,
    reranker: Reranker = None,
    fields: Fields = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each word adds to the score.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only the number of matches, for each query.")] = False,
    facet: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Count a field's values among the matches.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="Count a date facet by year, month or day.")] = None,
    concordance: Annotated[
        bool, typer.Option("--concordance", help="Show each match in its context. --sort takes left, match or right.")
    ] = False,
    queries: Annotated[Path | None, typer.Option(help="A file of queries to run in place of QUERY.")] = None,
    phrases: Annotated[bool, typer.Option("--phrases", help="Read each query as a phrase, such as a name.")] = False,
    run: Annotated[Path | None, typer.Option(help="Write a TREC run, by default of 1000 hits a query."), RUN] = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Search an index."""
    from textlode.api.index import Index
    from textlode.api.query_lists import listed
    from textlode.search.results.records import hit_records, hit_steps, joined_records, line_records

    query = joined_query(words) if words else None
    if (queries and words) or not (queries or words or where or relevant):
        raise typer.BadParameter("Give either a QUERY or --queries FILE. With only --where, its documents are listed.")
    if sum(map(bool, ((queries and not count) or run, count, facet, cluster, concordance))) > 1:
        raise typer.BadParameter("Choose one of --queries or --run, --count, --facet, --cluster and --concordance.")
    index = Index.open(path, ray=ray)
    options: dict[str, Any] = {"where": where, "ranking": ranking, "plain": plain, "keep_stop_words": keep_stop_words}
    options |= {"offset": offset, "sort": sort or (), "collapse": one_per or collapse, "embed": model, "exact": exact}
    options |= {"min_score": min_score, "rerank": reranker or rerank}
    options |= {"relevant": known_ids(index, relevant), "not_relevant": known_ids(index, not_relevant)}
    if queries and count:
        show(_count_rows(index, queries, phrases, options), json, output, in_full=True)
        return
    if queries or run:
        from textlode.api.retrieval_evaluation import write_run
        from textlode.reading.list_files import read_queries, read_query_list

        if queries and phrases and not run:
            texts = {row.get("id", row["query"]): row["query"] for row in read_query_list(queries)}
        else:
            texts = read_queries(queries) if queries else {"1": query or ""}
        asked, options = listed(texts.values(), phrases, options)
        in_run, in_rows = _limit(k, None, _IN_A_RUN), _limit(k, output, _IN_A_RUN if run else _SHOWN)
        results = dict(zip(texts, index.search_many(asked, in_rows + 1, **options), strict=True))
        if run:
            write_run(_cut(results, in_run), run)
        if not run or json or output:
            each = _cut(results, in_rows).items()
            steps = (step for id, hits in each for step in hit_steps(hits, fields or (), explain, query=id))
            show(joined_records(steps), json, output, in_full=True)
        return
    if query:
        [query], options = listed([query], phrases, options)
    most = _limit(k, output, _CLUSTERED if cluster else _SHOWN)
    if cluster and k is None:
        from textlode.api.result_clusters import MOST_RESULTS

        most = min(most, MOST_RESULTS)
    unsorted: dict[str, Any] = {"sort": ()} if concordance else {}
    hits = index.search(query or "", _SHOWN if count or facet or concordance else most, **options | unsorted)
    for note in hits.notes:
        tell(note)
    if count:
        show([{"count": hits.total}], json, output) if json or output else print(hits.total)
    elif facet:
        rows = (row for name in facet for row in _facet_rows(hits, name, most, by))
        show(Records(rows, ["field", "value", "count"]), json, output, in_full=True)
    elif cluster:
        from textlode.api.result_clusters import cluster_results

        found = hit_records(hits, fields or (), explain)
        groups = cluster_results(hits, query or "", language=index.analyzer)
        show([{"cluster": group.label} | found[place] for group in groups for place in group.positions], json, output)
        _tell_count(hits, k, json, output)
    elif concordance:
        lines = index.concordance(query or "", most + 1, **options)
        show(line_records(index.snapshot, lines[:most], fields or ()), json, output, in_full=True)
        if len(lines) > most:
            tell(f"There are more than {counted(most, 'line')}. {FOR_MORE}")
    else:
        _show_hits(hits, fields, explain, json, output)
        _tell_count(hits, k, json, output)
    if hits.did_you_mean:
        tell(f"Did you mean: {hits.did_you_mean}")


def similar(
    path: IndexPath,
    id: Annotated[str, typer.Argument(metavar="ID", help="A document's id.")],
    k: K = None,
    where: Where = None,
    ranking: Ranking = "bm25",
    min_score: MinScore = None,
    fields: Fields = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """Find the documents most like one."""
    from textlode.api.index import Index

    index = Index.open(path, ray=ray)
    options: dict[str, Any] = {"where": where, "ranking": ranking, "min_score": min_score}
    hits = index.similar(known_id(index, id), _limit(k, output), **options)
    _show_hits(hits, fields, False, json, output)
    _tell_count(hits, k, json, output)


def select(
    path: IndexPath,
    where: Where = None,
    fields: Annotated[
        list[str] | None, typer.Option("--field", "-f", metavar="NAME", help="Only this field. May be repeated.")
    ] = None,
    typed: Annotated[bool, typer.Option("--typed", help="Give numbers and dates, not cells as written.")] = False,
    copy_to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy their original files to this new folder.")
    ] = None,
    json: Json = False,
    output: Output = None,
) -> None:
    """List or export the documents that match a filter, or all of them."""
    from textlode.api.index import Index
    from textlode.documents import export

    index = Index.open(path)
    if copy_to:
        if fields or typed:
            raise typer.BadParameter(
                "It copies whole files, so it takes neither -f nor --typed.", param_hint="--copy-to"
            )
        return _copy(index, copy_to, where, json, output)
    names = index.snapshot.names
    others = [name for name in names if name not in _MAIN_FIELDS]
    if not (fields or json or output) and len(others) > _FEW_FIELDS and "text" in names:
        fields = [name for name in names if name in _MAIN_FIELDS]
        tell(f"{len(others):,} more fields are not shown. Name some with -f, or use --json or -o.")
    as_lines = export.format_of(output) == "jsonl" if output else json
    if typed:
        table = index.select(where, fields, typed=True)
    elif as_lines and not fields:
        table = index.packed_table(where)
    else:
        table = index.stored_table(where, fields)
    show(table, json, output, in_full=True)


def _copy(index: "Index", folder: Path, where: str | None, json: bool, output: Path | None) -> None:
    from textlode.api.originals import copy_originals

    copies = copy_originals(index, folder, where)
    if json or output:
        show(copies, json, output, in_full=True)
    files = {copy["file"] for copy in copies} - {None}
    documents = sum(copy["file"] is not None for copy in copies)
    tell(f"Copied {counted(len(files), 'file')} to {folder}, for {counted(documents, 'document')}.")
    if documents < len(copies):
        raise typer.Exit(1)
