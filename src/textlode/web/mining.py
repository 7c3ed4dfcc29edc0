"""The routes that explore, teach and extract. Whatever may take long is a job."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Query
from starlette.responses import Response

from textlode.api import exploring, spans
from textlode.api.exploring import Report
from textlode.api.index import Index
from textlode.api.jobs import Job, Jobs
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.errors import check_choice
from textlode.extract.rules import Rules
from textlode.extract.spans import Extractor
from textlode.web import schemas
from textlode.web.replies import DOWNLOAD, as_file, as_json, as_table

_PATIENCE = 0.3  # seconds that a request waits for a job, before it reports progress instead


def _state(job: Job) -> Response:
    state = job.wait(_PATIENCE).state
    report = job.result if state == "done" else None
    known = {"id": job.id, "state": state, "steps": job.steps, "notices": job.notices, "error": job.error}
    return as_json(known | {"result": report and report.view, "tables": list(report.tables) if report else []})


def add_routes(app: FastAPI, index: Index, jobs: Jobs, extractors: Mapping[str, Extractor]) -> None:
    def start(kind: str, scope: schemas.Scope, work: Callable[[Selection], Report]) -> Response:
        """The same request at the same commit shares one job."""
        selection = scope.selection(index)
        key = kind, scope.model_dump_json(), selection.snapshot.manifest.generation
        return _state(jobs.start(lambda: work(selection), key))

    def find(id: str) -> Job:
        if job := jobs.get(id):
            return job
        raise HTTPException(404, "This result is no longer kept. Reload the page, or start the job again.")

    def extractor(asked: schemas.Extraction) -> Extractor:
        if asked.rules.strip():
            return Rules(asked.rules, folder=None)
        check_choice("extractor", asked.extractor, ["builtin", *extractors])
        return extractors.get(asked.extractor) or Rules()

    @app.get("/api/jobs/{id}", response_model=schemas.JobState)
    def job_state(id: str) -> Response:
        """A job's progress or result. It waits a moment for the job to end, so it can be called in a loop."""
        return _state(find(id))

    @app.delete("/api/jobs/{id}", response_model=schemas.JobState)
    def cancel_job(id: str) -> Response:
        """Stop a job."""
        (job := find(id)).cancel()
        return _state(job)

    @app.get("/api/jobs/{id}/tables/{name}", **DOWNLOAD)
    def job_table(id: str, name: str, format: schemas.Format = "csv") -> Response:
        """One of a finished job's tables, as a file."""
        if (report := find(id).result) is None or name not in report.tables:
            raise HTTPException(404, "The job has no such table. Its state lists those that it has.")
        table = report.tables[name]
        return as_table(table() if callable(table) else table, name, format)

    @app.post("/api/prepare", response_model=schemas.JobState)
    def prepare(scope: schemas.Scope) -> Response:
        """Run a search as a job, since a ranking by meaning learns from the whole index when it is first used."""
        return start("prepare", scope, lambda selection: Report({"hits": len(selection.hits())}))

    @app.post("/api/explore/{kind}", response_model=schemas.JobState)
    def explore(kind: Literal["words", "topics", "clusters", "map"], asked: schemas.Exploration) -> Response:
        """An overview of the selection. The result says how many documents were `selected` and how many `sampled`."""
        if kind == "words":
            return start(kind, asked, exploring.word_report)
        options = asked.count, asked.trend, asked.embeddings
        return start(kind, asked, lambda selection: exploring.theme_report(selection, kind, *options))

    @app.post("/api/extract", response_model=schemas.JobState)
    def extract(asked: schemas.Extraction) -> Response:
        """Run rules or a tagger on the selection. The table `spans` has all that is found."""
        finder = extractor(asked)
        return start("extract", asked, lambda selection: spans.span_report(selection, finder))

    @app.post("/api/extract/document", response_model=dict[str, Any])
    def extract_document(asked: schemas.DocumentExtraction) -> Response:
        """One document's `text` and `spans`."""
        return as_json(spans.document_spans(Selection(index), extractor(asked), asked.id))

    @app.put("/api/teach/label", response_model=dict[str, Any])
    def set_label(given: schemas.Label) -> Response:
        """Save a label. Gives the `label` as stored, and the `counts` of all labels."""
        teacher = Teacher(index, given.field)
        return as_json({"label": teacher.label(given.id, given.label), "counts": list(teacher.counts().items())})

    @app.post("/api/teach/lesson", response_model=schemas.JobState)
    def lesson(asked: schemas.Teaching) -> Response:
        """Retrain. The result has `counts`, `accuracy` on `held_out` labels, and the documents to label `next`."""
        teacher = Teacher(index, asked.field)

        def work(selection: Selection) -> Report:
            done = teacher.lesson(selection, asked.skip)
            known = {"field": teacher.field, "counts": list(done.counts.items()), "trained": done.model is not None}
            return Report(known | {"accuracy": done.accuracy, "held_out": done.held_out, "next": done.next})

        return start("lesson", asked, work)

    @app.post("/api/teach/predict", response_model=schemas.JobState)
    def predict(asked: schemas.Teaching) -> Response:
        """Store a prediction for each selected document. The result names their `field`."""
        teacher = Teacher(index, asked.field)
        return start(
            "predict", asked, lambda own: Report({"documents": teacher.predict(own), "field": teacher.predicted_field})
        )

    @app.get("/api/teach/labels", **DOWNLOAD)
    def labels(field: Annotated[schemas.Name, Query()] = "label", format: schemas.Format = "csv") -> Response:
        """The labelled documents, as a file."""
        return as_table(Teacher(index, field).labels(), "labels", format)

    @app.post("/api/teach/model", **DOWNLOAD)
    def model(asked: schemas.Teaching) -> Response:
        """The classifier, as a file for `textlode predict`."""
        with tempfile.TemporaryDirectory() as folder:
            Teacher(index, asked.field).model(asked.selection(index)).save(path := Path(folder, "labels.model"))
            return as_file(path.read_bytes(), path.name)
