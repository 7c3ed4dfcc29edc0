"""The routes that follow jobs. Whatever may take long is a job."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import FastAPI, HTTPException
from starlette.responses import Response

from textlode.api.index import Index
from textlode.api.jobs import Job, Jobs, Report
from textlode.api.selection import Selection
from textlode.web import schemas
from textlode.web.replies import DOWNLOAD, as_file, as_json, as_table

Kind = TypeVar("Kind", bound=Report)
_PATIENCE = 0.3  # seconds that a request waits for a job, before it reports progress instead


def _state(job: Job) -> Response:
    state = job.wait(_PATIENCE).state
    report = job.result if state == "done" else None
    known = {"id": job.id, "state": state, "steps": job.steps, "notices": job.notices, "error": job.error}
    return as_json(known | {"result": report and report.view, "tables": list(report.tables) if report else []})


class Runner:
    """Starts the jobs that routes ask for."""

    def __init__(self, index: Index, jobs: Jobs) -> None:
        self.index, self.jobs = index, jobs

    def start(self, kind: str, scope: schemas.Scope, work: Callable[[Selection], Report]) -> Response:
        """Answer with the job's state. The same request at the same commit shares one job."""
        selection = scope.selection(self.index)
        key = kind, scope.model_dump_json(), selection.snapshot.manifest.generation
        return _state(self.jobs.start(lambda: work(selection), key))

    def follow(self, kind: str, id: str, work: Callable[[], Report]) -> Response:
        """``start``, for work that goes on from the job ``id``."""
        return _state(self.jobs.start(work, (kind, id)))

    def find(self, id: str) -> Job:
        if job := self.jobs.get(id):
            return job
        raise HTTPException(404, "This result is no longer kept. Reload the page, or start the job again.")

    def result(self, id: str, kind: type[Kind]) -> Kind:
        """What the job ``id`` has made, which must be of this ``kind``."""
        if not isinstance(result := self.find(id).result, kind):
            raise HTTPException(404, "This job has no result of that kind.")
        return result


def add_routes(app: FastAPI, runner: Runner) -> None:
    @app.get("/api/jobs/{id}", response_model=schemas.JobState)
    def job_state(id: str) -> Response:
        """A job's progress or result. It waits a moment for the job to end, so it can be called in a loop."""
        return _state(runner.find(id))

    @app.delete("/api/jobs/{id}", response_model=schemas.JobState)
    def cancel_job(id: str) -> Response:
        """Stop a job."""
        (job := runner.find(id)).cancel()
        return _state(job)

    @app.get("/api/jobs/{id}/tables/{name}", **DOWNLOAD)
    def job_table(id: str, name: str, format: schemas.Format = "csv") -> Response:
        """One of a finished job's tables, as a file."""
        if (report := runner.find(id).result) is None or name not in report.tables:
            raise HTTPException(404, "The job has no such table. Its state lists those that it has.")
        table = report.tables[name]
        return as_table(table() if callable(table) else table, name, format)

    @app.get("/api/jobs/{id}/files/{name}", **DOWNLOAD)
    def job_file(id: str, name: str) -> Response:
        """A file that a job has made, which its result names as its `file`."""
        if (report := runner.find(id).result) is None or name not in report.files:
            raise HTTPException(404, "The job has no such file. Its result names the one that it has.")
        return as_file(report.files[name], name)

    @app.post("/api/prepare", response_model=schemas.JobState)
    def prepare(scope: schemas.Scope) -> Response:
        """Run a search as a job, since a ranking by meaning learns from the whole index when it is first used."""
        return runner.start("prepare", scope, lambda selection: Report({"hits": len(selection.hits())}))
