"""The routes of Extract."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from pydantic import Field
from starlette.responses import Response

from textlode.api import spans
from textlode.api.index import Index
from textlode.api.selection import Selection
from textlode.core.errors import check_choice
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor
from textlode.web.jobs import Runner
from textlode.web.replies import as_json
from textlode.web.schemas import Id, JobState, Name, Scope


class Extraction(Scope):
    extractor: Name = Field("builtin", description="builtin, or one that textlode serve was given.")
    rules: str = Field("", max_length=100_000, description="The text of a rule file, to use in its place.")


class DocumentExtraction(Extraction):
    id: Id


def add_routes(app: FastAPI, index: Index, jobs: Runner, extractors: Mapping[str, Extractor]) -> None:
    def extractor(asked: Extraction) -> Extractor:
        if asked.rules.strip():
            return Rules(asked.rules, folder=None)
        check_choice("extractor", asked.extractor, ["builtin", *extractors])
        return extractors.get(asked.extractor) or Rules()

    @app.post("/api/extract", response_model=JobState)
    def extract(asked: Extraction) -> Response:
        """Run rules or a tagger on the selection. The table `spans` has all that is found."""
        finder = extractor(asked)
        return jobs.start("extract", asked, lambda selection: spans.span_report(selection, finder))

    @app.post("/api/extract/document", response_model=dict[str, Any])
    def extract_document(asked: DocumentExtraction) -> Response:
        """One document's `text` and `spans`."""
        return as_json(spans.document_spans(Selection(index), extractor(asked), asked.id))
