"""The command that finds topics."""

from typing import Annotated, Any, cast

import typer

from textlode.cli import themes
from textlode.cli.embeddings import Embeddings, EncoderName
from textlode.cli.options import Json, Language, Output, Ray, Sources, TextFields, Where, own_cells
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell

_RELATED = 10


@reads_files
def topics(
    sources: Sources,
    k: themes.Count = None,
    where: Where = None,
    method: Annotated[str, typer.Option(help="lda, plsa, lsi, or phits for linked pages.")] = "lda",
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
    related: Annotated[str | None, typer.Option(metavar="WORD", help="Show the words related to this one.")] = None,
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
    """Find the topics of some documents, and each document's mixture of them."""
    view = themes.View(documents, summary, trend, by, tree, score, json, output)
    edits = themes.Edits(rename, merge, write, overwrite, save)
    view.only_one(related=related)

    from textlode.api.mining import Collection

    collection = Collection.read(
        sources, where, language=language, fields=fields, ray=ray, own_cells=own_cells(output), **reading
    )
    view.check(collection, edits)
    findings = collection.topics(
        k, method=cast(Any, method), embeddings=encoder or embeddings, ignore=ignore or (), random_state=seed
    )
    edits.apply(findings)
    if related:
        show(findings.related_terms(related, None if output else _RELATED), json, output)
        if not output:
            tell(f"Only the {_RELATED} closest words are shown. -o writes them all.")
    else:
        view.show(findings)
