"""The command that finds clusters and near-duplicates."""

from typing import Annotated, Any

import typer

from textlode.cli import themes
from textlode.cli.embeddings import Embeddings, EncoderName
from textlode.cli.options import Json, Language, Output, Ray, Sources, TextFields, Where, own_cells
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell


@reads_files
def cluster(
    sources: Sources,
    k: themes.Count = None,
    where: Where = None,
    method: Annotated[
        str,
        typer.Option(help="auto, sib, kmeans, em, phits, agglomerative, or a link: average, complete, single, ward."),
    ] = "auto",
    lsi: Annotated[int | None, typer.Option(min=1, metavar="N", help="Cluster in N dimensions of LSI space.")] = None,
    distance: Annotated[str | None, typer.Option(help="html: compare pages by their tags, not their words.")] = None,
    canopies: Annotated[bool, typer.Option("--canopies", help="Group near neighbours first, for speed.")] = False,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="Find near-duplicates in place of clusters.")
    ] = False,
    threshold: Annotated[float | None, typer.Option(help="How alike duplicates are, up to 1. Default: 0.85.")] = None,
    embeddings: Embeddings = False,
    encoder: EncoderName = None,
    language: Language = None,
    fields: TextFields = None,
    ignore: themes.Ignore = None,
    seed: themes.Seed = 0,
    documents: themes.Documents = False,
    summary: themes.Summary = False,
    trend: themes.Trend = None,
    by: themes.By = None,
    tree: themes.Tree = False,
    score: themes.Score = None,
    rename: themes.Rename = None,
    merge: themes.Merge = None,
    write: themes.Write = None,
    overwrite: themes.Overwrite = False,
    save: themes.Save = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Sort documents into named clusters, or find near-duplicates."""
    view = themes.View(documents, summary, trend, by, tree, score, json, output)
    edits = themes.Edits(rename, merge, write, overwrite, save)
    view.only_one(duplicates=duplicates)
    if duplicates and (
        k or rename or merge or save or lsi or distance or ignore or embeddings or encoder or method != "auto"
    ):
        raise typer.BadParameter("--duplicates makes no model, so it takes none of a model's options.")
    if threshold is not None and not duplicates:
        raise typer.BadParameter("--threshold goes with --duplicates.")

    from textlode.api.mining import Collection

    collection = Collection.read(
        sources, where, language=language, fields=fields, ray=ray, own_cells=own_cells(output), **reading
    )
    view.check(collection, edits)
    if duplicates:
        found = collection.duplicates() if threshold is None else collection.duplicates(threshold)
        if write:
            collection.write_duplicates(write, found, overwrite)
        show(found, json, output)
        copies = sum(record["duplicate_of"] is not None for record in found)
        tell(f"Documents that repeat an earlier one: {copies:,} of {len(collection.table):,}.")
        return
    options: dict[str, Any] = {"method": method, "lsi": lsi, "distance": distance, "canopies": canopies}
    findings = collection.clusters(
        k, embeddings=encoder or embeddings, ignore=ignore or (), random_state=seed, **options
    )
    edits.apply(findings)
    view.show(findings)
