"""The routes that keep sets of documents, and that save a selection as a field."""

from typing import Any

from fastapi import FastAPI
from pydantic import Field
from starlette.responses import Response

from textlode.api.document_sets import DocumentSets
from textlode.api.index import Index
from textlode.api.labelling import Labeller
from textlode.web.replies import as_json
from textlode.web.schemas import Id, KeptSet, Key, Name, Scope


class NewSet(Scope):
    name: Name
    ids: list[Id] | None = Field(None, max_length=1_000_000, description="Only these documents.")


class NewValue(Scope):
    field: Name = Field(description="A keyword field, or a new name.")
    value: Name
    count: int | None = Field(None, description="Refuse if the selection no longer has this many documents.")


def add_routes(app: FastAPI, index: Index) -> None:
    @app.post("/api/sets", response_model=KeptSet)
    def keep_set(asked: NewSet) -> Response:
        """Keep the selected documents under a `key`, which any request takes as its `set`."""
        selection = asked.selection(index, asked.ids)
        return as_json(selection.keep(asked.name, selection.docs()))

    @app.get("/api/sets/{key}", response_model=KeptSet)
    def kept_set(key: Key) -> Response:
        """A set's name and size."""
        return as_json(DocumentSets.of(index).get(key).summary())

    @app.post("/api/selection/field", response_model=dict[str, Any])
    def save_selection(asked: NewValue) -> Response:
        """Give the selected documents a value, beside any that they have. Gives the `field`, and how many `changed`."""
        edit = Labeller(index, asked.field).label_all(
            asked.selection(index), asked.value, action="add", count=asked.count
        )
        return as_json({"field": edit.field, "changed": len(edit.ids)})
