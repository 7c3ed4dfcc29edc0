"""Answers: JSON, downloads and original files."""

import io
import json
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json
from starlette.responses import FileResponse, Response

from textlode.documents import export

# A browser's PDF viewer does not run in a sandbox, so a PDF gets a policy that allows that viewer and nothing else.
_PDF_POLICY = "default-src 'none'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_FILE = "application/octet-stream"
DOWNLOAD: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {_FILE: {}}}}}


def as_json(content: Any) -> Response:
    try:
        body = to_json(content, inf_nan_mode="null", fallback=str)
    except PydanticSerializationError:  # a stored value is nested very deep, or holds half a surrogate pair
        body = json.dumps(content, default=str).encode()
    return Response(body, media_type="application/json")


def as_file(content: bytes, name: str) -> Response:
    """``name`` is ours, never a user's."""
    return Response(content, media_type=_FILE, headers={"content-disposition": f'attachment; filename="{name}"'})


def as_table(results: export.Results, name: str, format: str) -> Response:
    export.write_stream(results, file := io.BytesIO(), format)
    return as_file(file.getvalue(), f"{name}.{format}")


def as_original(path: Path) -> Response:
    """A PDF opens in the browser's viewer. Anything else is only ever saved."""
    with path.open("rb") as file:
        is_pdf = file.read(5) == b"%PDF-"
    return FileResponse(
        path,
        headers={"content-security-policy": _PDF_POLICY if is_pdf else "default-src 'none'; sandbox"},
        media_type="application/pdf" if is_pdf else _FILE,
        filename=path.name,
        content_disposition_type="inline" if is_pdf else "attachment",
    )
