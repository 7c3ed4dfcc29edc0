"""The routes of Extract."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query
from pydantic import Field
from starlette.responses import Response

from textlode.api import spans
from textlode.api.index import Index
from textlode.api.selection import Selection
from textlode.api.sentiment import SENTIMENT, sentiment_report
from textlode.core.errors import check_choice
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor
from textlode.models.tagger import Tagger
from textlode.web.jobs import Runner
from textlode.web.replies import as_json
from textlode.web.schemas import Id, JobState, Name, Scope, Strict

RulesText = Annotated[str, Field(max_length=100_000, description="The text of a rule file.")]


class Extraction(Scope):
    extractor: Name = Field("builtin", description="builtin, entities, sentiment, or one given to textlode serve.")
    rules: RulesText = ""


class DocumentExtraction(Extraction):
    id: Id


class TypedRules(Strict):
    rules: RulesText


class FoundField(Strict):
    field: Name = Field(description="One of the extraction's fields.")
    name: Name = Field(description="The field of the index to save it in.")
    overwrite: bool = Field(False, description="Replace the values that the documents have there.")


def add_routes(app: FastAPI, index: Index, jobs: Runner, extractors: Mapping[str, Extractor]) -> None:
    def extractor(asked: Extraction) -> Extractor | None:
        """None for a pretrained model, which takes a while to load."""
        if asked.rules.strip():
            return Rules(asked.rules, folder=None)
        check_choice("extractor", asked.extractor, list(dict.fromkeys(["builtin", "entities", SENTIMENT, *extractors])))
        return extractors.get(asked.extractor) or (Rules() if asked.extractor == "builtin" else None)

    @app.post("/api/extract", response_model=JobState)
    def extract(asked: Extraction) -> Response:
        """Run rules, a tagger or the sentiment model on the selection. The tables have all that is found."""
        if (finder := extractor(asked)) is None and asked.extractor == SENTIMENT:
            return jobs.start("extract", asked, sentiment_report)
        return jobs.start("extract", asked, lambda own: spans.span_report(own, finder or Tagger.pretrained()))

    @app.post("/api/extract/document", response_model=dict[str, Any])
    def extract_document(asked: DocumentExtraction) -> Response:
        """One document's `text` and `spans`, and its `title` and `title_spans`."""
        if (finder := extractor(asked)) is None and asked.extractor == SENTIMENT:
            raise HTTPException(400, "Sentiment has no spans. Choose another extractor.")
        return as_json(spans.document_spans(Selection(index), finder or Tagger.pretrained(), asked.id))

    @app.post("/api/extract/check", response_model=dict[str, Any])
    def check_rules(typed: TypedRules) -> Response:
        """The first `mistake` in some rules, with its `problem`, `line` and `column`, or null."""
        return as_json({"mistake": spans.rule_mistake(typed.rules)})

    @app.get("/api/extract/{id}/values", response_model=dict[str, Any])
    def found_values(id: str, field: Annotated[Name, Query()], containing: str = "") -> Response:
        """The commonest `values` that a finished job found, each with the set of its documents."""
        return as_json(jobs.result(id, spans.Extracted).values.counts(field, containing))

    @app.post("/api/extract/{id}/field", response_model=dict[str, Any])
    def save_values(id: str, asked: FoundField) -> Response:
        """Save what a finished job found as a field. Gives that `field`, and how many `documents` have a value."""
        found = jobs.result(id, spans.Extracted).values
        return as_json(found.save(asked.field, asked.name, overwrite=asked.overwrite))
