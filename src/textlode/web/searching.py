"""The routes that find, show, add and delete documents."""

import re
from collections.abc import Collection
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from textlode.api import browsing
from textlode.api.index import Index
from textlode.api.teaching import label_fields
from textlode.web import schemas
from textlode.web.replies import DOWNLOAD, as_json, as_original, as_table

_FEW_WORDS = re.compile(r"[^*~:()]{1,200}")
_PAGE = schemas.Page.model_json_schema()["properties"]
_PAGE_PARAMETERS = [{"name": name, "in": "query", "schema": schema} for name, schema in _PAGE.items()]
_LISTS = {name for name, schema in _PAGE.items() if schema.get("type") == "array"}


def _read_page(request: Request) -> schemas.Page:
    """FastAPI can do this, but takes half as long over it as the search itself takes."""
    given = parse_qs(request.scope["query_string"].decode(errors="replace"), keep_blank_values=True)
    try:
        return schemas.Page.model_validate({name: own if name in _LISTS else own[-1] for name, own in given.items()})
    except ValidationError as error:
        raise RequestValidationError([own | {"loc": ("query", *own["loc"])} for own in error.errors()]) from None


def _is_quick(page: schemas.Page) -> bool:
    """Whether a search takes less time than handing it to a thread would."""
    filters = page.where or page.filter or page.set
    extras = filters or page.sort or page.relevant or page.not_relevant or page.rerank or page.min_score is not None
    return page.ranking == "bm25" and not extras and page.k + page.offset <= 20 and bool(_FEW_WORDS.fullmatch(page.q))


def add_routes(app: FastAPI, index: Index, extractors: Collection[str]) -> None:
    def require(id: str) -> None:
        if id not in index:
            raise HTTPException(404, f"No document has the id {id!r}. It may have been deleted.")

    @app.get("/api/search", response_model=schemas.Results, openapi_extra={"parameters": _PAGE_PARAMETERS})
    async def search(request: Request) -> Response:
        """A page of hits with their snippets, and the number of matches."""
        page = _read_page(request)

        def answer() -> Response:
            return as_json(browsing.result_page(page.selection(index).hits(page.k, page.offset), page.field))

        return answer() if _is_quick(page) and not index.cluster else await run_in_threadpool(answer)

    @app.get("/api/index", response_model=dict[str, Any])
    def describe() -> Response:
        """The index's `name`, `documents`, `commit`, `fields`, `facets`, `date_field` and `rankings`, the
        `label_fields` that Teach could go on from, the `extractors`, and the files that were `skipped`."""
        offered = {"label_fields": label_fields(index.snapshot), "extractors": ["builtin", *extractors]}
        return as_json(browsing.describe(index) | offered)

    @app.get("/api/overview", response_model=dict[str, Any])
    def overview(scope: Annotated[schemas.Scope, Query()]) -> Response:
        """`facets` and a date `histogram` of all the matches, `notes` on the query, and `did_you_mean`."""
        return as_json(browsing.overview(scope.selection(index)))

    @app.get("/api/facet", response_model=dict[str, Any])
    def facet(asked: Annotated[schemas.FacetSearch, Query()]) -> Response:
        """The `counts` of one field's commonest values among the matches, and whether there are `more`."""
        return as_json(browsing.facet_values(asked.selection(index), asked.field, asked.containing))

    @app.get("/api/groups", response_model=list[schemas.Group])
    def groups(listing: Annotated[schemas.Listing, Query()]) -> Response:
        """The best 200 hits, in labelled groups."""
        return as_json(browsing.result_groups(listing.selection(index), listing.field))

    @app.get("/api/concordance", response_model=list[dict[str, Any]])
    def concordance(page: Annotated[schemas.Lines, Query()]) -> Response:
        """Each match in its context: `id`, `title`, `field`, `start`, `page`, `left`, `match` and `right`."""
        return as_json(browsing.concordance_lines(page.selection(index), page.k, page.offset, order=page.order))

    @app.post("/api/export", **DOWNLOAD)
    def export(asked: schemas.Export) -> Response:
        """All of a result list, as a file."""
        rows = browsing.exported(asked.selection(index, asked.ids), asked.view, asked.order, asked.format == "xlsx")
        return as_table(rows, "results", asked.format)

    @app.get("/api/document", response_model=dict[str, Any])
    def document(asked: Annotated[schemas.OneDocument, Query()]) -> Response:
        """A document's `fields`, the query's `highlights` and `explanation`, its `links`, and its `original`'s name."""
        require(asked.id)
        return as_json(browsing.document_view(asked.selection(index), asked.id, asked.field, asked.start))

    @app.get("/api/similar", response_model=schemas.Results)
    def similar(id: schemas.Id, k: Annotated[int, Query(ge=0, le=100)] = 10) -> Response:
        """The documents most like one."""
        require(id)
        return as_json(browsing.result_page(index.similar(id, k)))

    @app.get("/api/original", **DOWNLOAD)
    def original(id: schemas.Id) -> Response:
        """The file that a document was read from."""
        require(id)
        if path := browsing.original_file(index.snapshot, id):
            return as_original(path)
        raise HTTPException(404, "This document is not a file of its own, or its file has moved.")

    @app.post("/api/documents", response_model=dict[str, Any])
    def add(new: schemas.NewDocuments) -> Response:
        """Add or replace documents, all or none. Gives how many were `added` and `replaced`, and `notes`."""
        return as_json(browsing.add_records(index, new.documents, new.replace))

    @app.post("/api/documents/delete", response_model=dict[str, int])
    def delete(asked: schemas.Deletion) -> Response:
        """Delete documents. Gives how many were `deleted`."""
        return as_json({"deleted": index.delete(asked.ids)})
