"""The command that applies a model to new documents."""

from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.options import Json, Output, Ray, Sources, Where, layout_for, own_cells
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files


@reads_files
def predict(
    path: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model that train, topics or cluster saved, or sentiment.")
    ],
    sources: Sources,
    where: Where = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the words behind each prediction.")] = False,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Give documents labels, topics or clusters. With -o or --json, each row keeps all of its own columns."""
    from textlode.api.predicting import load_predictor, predict_partitions
    from textlode.api.sources import spool_documents

    model, docs = load_predictor(path), spool_documents(sources, where, ray=ray, own_cells=own_cells(output), **reading)
    layout = layout_for(json, output)
    show(predict_partitions(model, docs, text=reading.get("text", ()), words=5 * explain, layout=layout), json, output)
