"""The command that gives an index its vectors."""

from typing import Annotated

import typer

from textlode.cli.options import EmbeddingModel, IndexPath, Json, Ray
from textlode.cli.output import say


def embed(
    path: IndexPath,
    model: EmbeddingModel = None,
    vectors: Annotated[
        str | None,
        typer.Option(metavar="FIELD|FILE.npy", help="Your own: a field, or a row a document in the order of select."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the vectors there, to change the model.")] = False,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Embed documents for the rankings hybrid and embedding, ahead of their first search."""
    from textlode.api.index import Index

    index = Index.open(path, ray=ray)
    count = index.embed(model, vectors=vectors, replace=replace)
    summary = f"Embedded {count:,}. {path} has {len(index):,} documents."
    say(summary, {"embedded": count, "documents": len(index)}, json)
