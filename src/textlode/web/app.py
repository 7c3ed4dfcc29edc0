"""Puts the application together: routes, the page's files, errors and the guard."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import Response
from starlette.types import ASGIApp

from textlode import __version__
from textlode.api.document_sets import GoneError
from textlode.api.index import Index
from textlode.api.indexer import Indexer
from textlode.api.jobs import BusyError, Jobs
from textlode.core.errors import ClusterError, ConflictError, LockedError, StorageError, TextlodeError
from textlode.extract.spans import Extractor
from textlode.web import exploring, extracting, indexing, schemas, searching, selecting, teaching
from textlode.web import jobs as job_routes
from textlode.web.guard import Access, Guard, refusal

REFRESH_SECONDS = 0.25
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {
    GoneError: 410,
    BusyError: 429,
    LockedError: 409,
    ConflictError: 409,
    StorageError: 503,
    ClusterError: 503,
    OSError: 503,
    TextlodeError: 400,
}


def create_app(
    index: Index,
    access: Access | None = None,
    extractors: Mapping[str, Extractor] | None = None,
    indexer: Indexer | None = None,
) -> ASGIApp:
    """The workbench as an ASGI application. ``extractors`` are offered by name, beside the built-in rules.

    An ``indexer`` of the same index runs for as long as the application does.
    """
    jobs = Jobs()

    async def follow_commits() -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            # The last good commit is served until the folder can be read again.
            with suppress(StorageError, ClusterError):
                if await asyncio.to_thread(index.refresh) and index.cluster:
                    await asyncio.to_thread(index.count)  # The shards open it before a later commit removes its files.

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        follower = asyncio.create_task(follow_commits())
        if indexer:
            indexer.start()
        yield
        follower.cancel()
        if indexer:
            indexer.close()
        jobs.close()

    app = FastAPI(
        title="textlode workbench",
        version=__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from the network
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # queries stay here
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": schemas.Problem, "description": "The request cannot be answered as it is."}},
    )
    searching.add_routes(app, index, list(extractors or {}))
    indexing.add_routes(app, indexer)
    selecting.add_routes(app, index)
    job_routes.add_routes(app, runner := job_routes.Runner(index, jobs))
    exploring.add_routes(app, index, runner)
    teaching.add_routes(app, index, runner)
    extracting.add_routes(app, index, runner, extractors or {})
    _add_page(app)
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, lambda _, error, status=status: refusal(status, str(error)))
    app.add_exception_handler(RequestValidationError, _invalid)
    return Guard(app, access or Access())


def _invalid(_: Request, error: Any) -> Response:
    problems = (
        f"{'.'.join(map(str, each['loc'][1:])) or 'The request'}: {each['msg']}." for each in error.errors()[:3]
    )
    return refusal(422, " ".join(problems))


def _add_page(app: FastAPI) -> None:
    """The page's files are read once, so that no request's name ever reaches the file system."""
    folder = Path(__file__).with_name("static")
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in _MEDIA_TYPES}

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "There is no such file.")
        return Response(files[name], media_type=_MEDIA_TYPES[Path(name).suffix])

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await static("index.html")
