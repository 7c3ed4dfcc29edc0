"""The routes of Teach."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Query
from pydantic import Field
from starlette.responses import Response

from textlode.api.edit_log import EditLog
from textlode.api.index import Index
from textlode.api.jobs import Report
from textlode.api.labelling import Edit
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.errors import InputError
from textlode.web.jobs import Runner
from textlode.web.replies import DOWNLOAD, as_file, as_json, as_table
from textlode.web.schemas import Format, Id, JobState, KeptSet, Name, Scope, Strict

Text = Annotated[str, Field(max_length=10_000)]
Label = Annotated[str, Field(min_length=1, max_length=10_000)]


class InField(Strict):
    field: Name = Field("label", description="The keyword field that holds the labels.")


class Taught(Scope, InField):
    pass


class Teaching(Taught):
    skip: list[Id] = Field([], max_length=10_000, description="Documents not to offer.")


class TaughtDocument(Taught):
    id: Id


class Answer(InField):
    id: Id
    label: Label | list[Label] | None = Field(description="A label, or several. Null takes them away.")
    action: Literal["set", "add", "remove"] = "set"
    seen: list[Label] | None = Field(None, description="The labels that were shown. Others are not replaced: 409.")
    version: Name | None = Field(None, description="That of the document as it was shown. If it has changed: 409.")
    new: bool = Field(True, description="Whether the label may be one that the field does not have yet.")


class AnswerForAll(Taught):
    label: Label
    action: Literal["fill", "set", "add", "remove"] = Field("fill", description="fill labels those with no label.")
    count: int | None = Field(None, description="How many documents were shown as selected. If they are not: 409.")


class Renaming(InField):
    old: Label
    new: Label | None = Field(description="A new name, another label to merge with, or null to remove it.")


class NamedClasses(InField):
    classes: list[tuple[Label, Text]] = Field(max_length=1000, description="Names, with descriptions or blanks.")


class Undoing(Strict):
    edit: Name


class OneClass(Taught):
    label: Label
    predicted: bool = False


def add_routes(app: FastAPI, index: Index, jobs: Runner) -> None:
    _add_edits(app, index)

    @app.get("/api/teach/overview", response_model=dict[str, Any])
    def teaching_overview(asked: Annotated[Taught, Query()]) -> Response:
        """The `classes` with their keys and counts, and how many documents are `selected` and `unlabelled`."""
        return as_json(Teacher(index, asked.field).overview(asked.selection(index)))

    @app.get("/api/teach/document", response_model=dict[str, Any])
    def taught_document(asked: Annotated[TaughtDocument, Query()]) -> Response:
        """A document's `title`, `text`, `labels`, `predicted` labels and `version`."""
        return as_json(Teacher(index, asked.field).document(asked.id, asked.selection(index)))

    @app.post("/api/teach/set", response_model=KeptSet)
    def keep_class(asked: OneClass) -> Response:
        """Keep the selected documents that have a label, or are predicted to, as a set."""
        teacher = Teacher(index, asked.field)
        return as_json(teacher.keep(asked.label, asked.selection(index), predicted=asked.predicted))

    @app.post("/api/teach/lesson", response_model=JobState)
    def lesson(asked: Teaching) -> Response:
        """Retrain. The result has `counts`, `accuracy` on `held_out` labels, and the documents to label `next`."""
        teacher = Teacher(index, asked.field)

        def work(selection: Selection) -> Report:
            done = teacher.lesson(selection, asked.skip)
            known = {"field": teacher.field, "counts": list(done.counts.items()), "trained": done.model is not None}
            return Report(known | {name: getattr(done, name) for name in ("accuracy", "held_out", "next", "problem")})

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


def _add_edits(app: FastAPI, index: Index) -> None:
    """Each answers with the number of `documents` that changed, and with the key of its `edit` if anything did."""
    log = EditLog()

    def done(edit: Edit, **more: Any) -> Response:
        return as_json({"edit": log.keep(edit), "documents": len(edit.ids)} | more)

    @app.put("/api/teach/label", response_model=dict[str, Any])
    def set_label(given: Answer) -> Response:
        """Save a label. Gives the `label` as stored, all the document's `labels`, and the `counts` of all labels."""
        teacher = Teacher(index, given.field)
        edit = teacher.answer(given.id, given.label, **given.model_dump(include={"action", "seen", "version", "new"}))
        now = teacher.given()
        return done(
            edit,
            label=teacher.spelled(given.label),
            labels=now.held(now.snapshot.require([given.id]))[0],
            version=given.version and teacher.version(given.id),
            counts=list(now.counts.items()),
        )

    @app.post("/api/teach/selection", response_model=dict[str, Any])
    def label_all(given: AnswerForAll) -> Response:
        """Give a label to the selected documents, or take it from them."""
        teacher = Teacher(index, given.field)
        return done(teacher.label_all(given.selection(index), given.label, action=given.action, count=given.count))

    @app.post("/api/teach/rename", response_model=dict[str, Any])
    def rename_label(asked: Renaming) -> Response:
        """Rename, merge or remove a label in the whole index."""
        return done(Teacher(index, asked.field).rename(asked.old, asked.new))

    @app.put("/api/teach/classes", response_model=dict[str, Any])
    def name_classes(named: NamedClasses) -> Response:
        """Name the classes in advance, so that the classifier needs no labels to start."""
        if len(classes := dict(named.classes)) < len(named.classes):
            raise InputError("Name each class only once.")
        return done(Teacher(index, named.field).name_classes(classes))

    @app.post("/api/teach/undo", response_model=dict[str, Any])
    def undo(asked: Undoing) -> Response:
        """Take back an `edit`. `left` counts its documents that have been changed again since, which stay so."""
        if not (edit := log.get(asked.edit)):
            raise HTTPException(404, "This can no longer be undone: it is too old, or the server was started again.")
        undone = Teacher(index, edit.field).undo(edit)
        log.forget(asked.edit)
        return as_json({"documents": len(undone.ids), "left": len(edit.ids) - len(undone.ids)})
