"""The routes of Explore."""

from typing import Literal

from fastapi import FastAPI
from pydantic import Field
from starlette.responses import Response

from textlode.api import exploring
from textlode.api.index import Index
from textlode.web.jobs import Runner
from textlode.web.schemas import JobState, Name, Scope


class Exploration(Scope):
    count: int | None = Field(None, ge=1, le=100, description="How many topics or clusters.")
    trend: Name | None = Field(None, description="The field to compare them by. Default: the date.")
    embeddings: bool = Field(False, description="Compare documents by meaning, with a model that is downloaded once.")


def add_routes(app: FastAPI, index: Index, jobs: Runner) -> None:
    @app.post("/api/explore/{kind}", response_model=JobState)
    def explore(kind: Literal["words", "topics", "clusters", "map"], asked: Exploration) -> Response:
        """An overview of the selection. The result says how many documents were `selected` and how many `sampled`."""
        if kind == "words":
            return jobs.start(kind, asked, exploring.word_report)
        options = asked.count, asked.trend, asked.embeddings
        return jobs.start(kind, asked, lambda selection: exploring.theme_report(selection, kind, *options))
