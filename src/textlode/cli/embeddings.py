"""The options by which the commands that mine use embeddings."""

from typing import Annotated

import typer

Embeddings = Annotated[
    bool, typer.Option("--embeddings", help="Also go by meaning, with a small model that is downloaded once.")
]
EncoderName = Annotated[
    str | None, typer.Option("--encoder", metavar="NAME|FOLDER", help="Another model for --embeddings.")
]
