"""An index as a Model Context Protocol server.

The engine is imported after the client's first questions have been answered, since the SDK takes most of a second.

This uses the SDK's low-level server, because the high-level one passes over unknown arguments, and a misnamed filter
would then give a wrong answer.
"""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from textlode import __version__
from textlode.api.jobs import Job
from textlode.core.errors import StorageError
from textlode.core.overwriting import is_index
from textlode.core.threads import Mutex
from textlode.core.values import json_line
from textlode.integrations.mcp_tools import INSTRUCTIONS, TOOLS

if TYPE_CHECKING:
    from textlode.api.assistant import Assistant

PATIENCE = 50.0  # seconds. Many clients give up on a call after 60.
_QUICK = 0.02  # seconds for which a call may hold up the others, which spares most calls a second thread
_MOST_CALLS = 16  # at once
_LONGEST_ERROR = 2000
_STILL_WORKING = "This is still being worked on; on its first run textlode compiles itself. Make the same call again."
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)


class _Tools:
    """Each call is a job, so a slow one holds up no other, and its notices go into its answer."""

    def __init__(self, path: Path, ranking: Literal["best", "bm25"]) -> None:
        self._path, self._ranking, self._opening = path, ranking, Mutex()
        self._opened: Assistant | None = None
        self._overdue: dict[str, Job] = {}
        self._pool = ThreadPoolExecutor(_MOST_CALLS)

    def _assistant(self) -> "Assistant":
        with self._opening:
            if not self._opened:
                from textlode.api.assistant import Assistant
                from textlode.api.index import Index

                self._opened = Assistant(Index.open(self._path), self._ranking)
            return self._opened

    async def list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        tools = [_described(name) for name in TOOLS]
        if not self._opened:
            Job(self._assistant)
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The tools are: {', '.join(TOOLS)}.")
        given = {name: value for name, value in (params.arguments or {}).items() if value is not None}
        try:
            arguments = dict(TOOLS[params.name].model_validate(given))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, own['loc']))}: {own['msg']}." for own in error.errors()[:5])
            return _failure(f"{' '.join(faults)} {params.name} takes: {', '.join(TOOLS[params.name].model_fields)}.")
        key = repr((params.name, arguments))
        return await self._answer(key, lambda: getattr(self._assistant(), params.name)(**arguments))

    async def _answer(self, key: str, work: Callable[[], Any]) -> types.CallToolResult:
        self._overdue = {own: job for own, job in self._overdue.items() if job.state == "running"}
        job = self._overdue.get(key) or Job(work, pool=self._pool)
        if job.wait(_QUICK).state == "running":
            await asyncio.to_thread(job.wait, PATIENCE)
        if job.state == "running":
            self._overdue[key] = job
            return _failure(_STILL_WORKING)
        if job.error:
            return _failure(job.error)
        return _text(json_line(({"notes": job.notices} if job.notices else {}) | job.result))


def _described(name: str) -> types.Tool:
    schema = TOOLS[name].model_json_schema()
    for part in schema, *schema["properties"].values():
        del part["title"]  # It only repeats the name.
    description = " ".join(schema.pop("description").split())
    return types.Tool(name=name, description=description, input_schema=schema, annotations=_READ_ONLY)


def _text(text: str, is_error: bool = False) -> types.CallToolResult:
    whole = text.encode(errors="replace").decode()  # Half a surrogate pair cannot be sent.
    return types.CallToolResult(content=[types.TextContent(type="text", text=whole)], is_error=is_error)


def _failure(message: str) -> types.CallToolResult:
    return _text(message if len(message) <= _LONGEST_ERROR else f"{message[:_LONGEST_ERROR]}…", is_error=True)


def build_server(path: Path, ranking: Literal["best", "bm25"] = "best") -> Server[Any]:
    """A server for the index at ``path``, which is opened when it is first needed."""
    if not is_index(path):
        raise StorageError(
            f"There is no index at {path.absolute()}. Give its full path, or make it with 'textlode index'."
        )
    tools, instructions = _Tools(path, ranking), INSTRUCTIONS.format(name=path.absolute().name)
    return Server(
        "textlode",
        version=__version__,
        instructions=instructions,
        on_list_tools=tools.list_tools,
        on_call_tool=tools.call_tool,
    )


async def serve(server: Server[Any]) -> None:
    """Answer on standard input and output until the client closes them."""
    # The SDK points the descriptor 1 at stderr, for C libraries and child processes. What Python had buffered for it
    # would still reach the client in the end.
    async with stdio_server() as (received, sent):
        with redirect_stdout(sys.stderr):
            await server.run(received, sent, server.create_initialization_options())
