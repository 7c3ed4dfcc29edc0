"""The route that says how the indexing of the served files is going."""

from typing import Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, Field

from textlode.api.indexer import Indexer
from textlode.web.schemas import Step


class Indexing(BaseModel):
    state: Literal["indexing", "watching", "failed"] = Field(description="While indexing, some files are missing.")
    sources: list[str] = Field(description="Empty if they are all that the index has.")
    path: str = Field(description="Where the index, with its labels, is kept.")
    steps: list[Step]
    problems: list[str]
    notes: list[str]


def add_routes(app: FastAPI, indexer: Indexer | None) -> None:
    @app.get("/api/sources", response_model=Indexing | None)
    async def indexing() -> Any:
        """How far the server is with the files that it keeps the index current with. Null if it watches none."""
        return indexer and indexer.status()
