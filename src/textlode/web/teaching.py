"""The routes of Teach."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query
from pydantic import Field
from starlette.responses import Response

from textlode.api.exploring import Report
from textlode.api.index import Index
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.web.jobs import Runner
from textlode.web.replies import DOWNLOAD, as_file, as_json, as_table
from textlode.web.schemas import Format, Id, JobState, Name, Scope, Strict


class Teaching(Scope):
    field: Name = Field("label", description="The keyword field that holds the labels.")
    skip: list[Id] = Field([], max_length=10_000, description="Documents not to offer.")


class Label(Strict):
    field: Name = "label"
    id: Id
    label: Name | list[Name] | None = Field(description="A label, or several. Null takes them away.")


def add_routes(app: FastAPI, index: Index, jobs: Runner) -> None:
    @app.put("/api/teach/label", response_model=dict[str, Any])
    def set_label(given: Label) -> Response:
        """Save a label. Gives the `label` as stored, and the `counts` of all labels."""
        teacher = Teacher(index, given.field)
        return as_json({"label": teacher.label(given.id, given.label), "counts": list(teacher.counts().items())})

    @app.post("/api/teach/lesson", response_model=JobState)
    def lesson(asked: Teaching) -> Response:
        """Retrain. The result has `counts`, `accuracy` on `held_out` labels, and the documents to label `next`."""
        teacher = Teacher(index, asked.field)

        def work(selection: Selection) -> Report:
            done = teacher.lesson(selection, asked.skip)
            known = {"field": teacher.field, "counts": list(done.counts.items()), "trained": done.model is not None}
            return Report(known | {"accuracy": done.accuracy, "held_out": done.held_out, "next": done.next})

        return jobs.start("lesson", asked, work)

    @app.post("/api/teach/predict", response_model=JobState)
    def predict(asked: Teaching) -> Response:
        """Store a prediction for each selected document. The result names their `field`."""
        teacher = Teacher(index, asked.field)
        return jobs.start(
            "predict", asked, lambda own: Report({"documents": teacher.predict(own), "field": teacher.predicted_field})
        )

    @app.get("/api/teach/labels", **DOWNLOAD)
    def labels(field: Annotated[Name, Query()] = "label", format: Format = "csv") -> Response:
        """The labelled documents, as a file."""
        return as_table(Teacher(index, field).labels(), "labels", format)

    @app.post("/api/teach/model", **DOWNLOAD)
    def model(asked: Teaching) -> Response:
        """The classifier, as a file for `textlode predict`."""
        with tempfile.TemporaryDirectory() as folder:
            Teacher(index, asked.field).model(asked.selection(index)).save(path := Path(folder, "labels.model"))
            return as_file(path.read_bytes(), path.name)
