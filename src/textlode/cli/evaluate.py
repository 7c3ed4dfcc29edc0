"""The command that measures a model or an index's search."""

from pathlib import Path
from typing import Annotated, Any

import typer

from textlode.cli.classifying import Beta, Label, Mistakes, show_assessment
from textlode.cli.options import RUN, Json, Output, Plot, Rerank, Reranker, Where
from textlode.cli.output import show, show_sections
from textlode.cli.reading import Reading, reads_files
from textlode.cli.tagging import show_tagging


@reads_files
def evaluate(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL|INDEX", help="A model that train saved, sentiment, entities, or an index.")
    ],
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE", help="Labelled documents; for an index, QUERIES and then QRELS."),
    ],
    label: Label = None,
    where: Where = None,
    mistakes: Mistakes = 10,
    beta: Beta = 1.0,
    plot: Plot = None,
    k: Annotated[int, typer.Option("-k", min=1, help="Search: the rank of precision, recall and nDCG.")] = 10,
    depth: Annotated[int, typer.Option(min=1, help="Search: how many hits to judge.")] = 1000,
    ranking: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[+rerank]", help="Search: the ranking to measure. Repeat it to compare. Default: bm25."
        ),
    ] = None,
    rerank: Rerank = False,
    reranker: Reranker = None,
    run: Annotated[Path | None, typer.Option(help="Search: also write the hits as a TREC run."), RUN] = None,
    per_query: Annotated[bool, typer.Option("--per-query", help="Search: a row for each query.")] = False,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Measure a model on labelled documents, or an index's search on judged queries."""
    if path.expanduser().is_dir():
        from textlode.api.index import Index
        from textlode.api.retrieval_evaluation import compare_rankings, evaluate_search

        if len(sources) != 2:
            raise typer.BadParameter("To measure a search, write: textlode evaluate INDEX QUERIES QRELS")
        rankings = _rankings(ranking or ["bm25"], rerank, reranker)
        if run and len(rankings) > 1:
            raise typer.BadParameter("A TREC run holds one ranking. Give --run with one --ranking at a time.")
        judged = Index.open(path), sources[0], sources[1]
        if len(rankings) > 1:
            comparison = compare_rankings(*judged, rankings, k, depth, beta, where=where)
            sections, means = comparison.sections(), comparison.records
            rows = [
                {"ranking": name, "query": query} | measures
                for name, own in comparison.reports.items()
                for query, measures in own.queries.items()
            ]
        else:
            report = evaluate_search(*judged, k, depth, beta, run, where=where, **next(iter(rankings.values())))
            rows = [{"query": query} | measures for query, measures in report.queries.items()]
            sections, means = report.sections(), [{"queries": len(rows)} | report.means]
        if per_query or json or output:
            show(rows if per_query else means, json, output)
        else:
            show_sections(sections)
        return

    from textlode.api.classification import evaluate_classifier
    from textlode.api.sources import load_documents
    from textlode.extract.training_files import read_examples
    from textlode.models.classifier.classifier import Classifier
    from textlode.models.paths import load_named, not_a_classifier
    from textlode.models.tagger import Tagger

    if isinstance(model := load_named(path), Tagger):
        examples = read_examples(*sources)
        return show_tagging(model.evaluate(examples.inputs, examples.answers), "tokens", json, output)
    if not isinstance(model, Classifier):
        raise not_a_classifier(path, model)
    docs = load_documents(sources, where, **reading)
    assessment = evaluate_classifier(model, docs, label, text=reading.get("text", ()), mistakes=mistakes, beta=beta)
    show_assessment(assessment, json, output, plot)


def _rankings(given: list[str], rerank: bool, reranker: str | None) -> dict[str, Any]:
    """Each ranking's search options. If some are marked +rerank, ``reranker`` is only theirs."""
    names = [name.strip() for each in given for name in each.split(",")]
    marked = [name for name in names if name.endswith("+rerank")]
    reranked = names if rerank or (reranker and not marked) else marked
    return {
        name: {"ranking": name.removesuffix("+rerank"), "rerank": name in reranked and (reranker or True)}
        for name in names
    }
