"""Times ``textlode mcp`` on the large corpus as the SDK's client sees it: its start, and a search with ten snippets."""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import arguments, print_table
from mcp import Client, StdioServerParameters

import textlode as tl

STARTS = 5


def client(path, mode="auto"):
    command = ["-m", "textlode", "mcp", str(path)]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ)), mode=mode)


async def starting(path):
    """Milliseconds until ``initialize`` is answered, and until the first search is."""
    start = time.perf_counter()
    async with client(path, "legacy") as assistant:
        ready = time.perf_counter()
        await assistant.call_tool("search", {"query": "oil price"})
        return 1000 * (ready - start), 1000 * (time.perf_counter() - start)


async def searching(path, queries):
    """Each query is asked once."""
    async with client(path) as assistant:
        await assistant.call_tool("search", {"query": "oil price"})
        for name in "web-or", "long":
            times = []
            for query in (queries / f"{name}.txt").read_text(encoding="utf-8").splitlines()[:300]:
                start = time.perf_counter()
                result = await assistant.call_tool("search", {"query": query})
                times.append(1000 * (time.perf_counter() - start))
                assert not result.is_error
            yield name, times


async def rows(path, queries):
    starts = [await starting(path) for _ in range(STARTS)]
    found = list(zip(["start to `initialize`", "start to the first answer"], zip(*starts, strict=True), strict=True))
    found += [(f"search, {name}", times) async for name, times in searching(path, queries)]
    tl.Index.open(path).search("oil", ranking="blend")
    found += [(f"search, {name}, once `blend` is fitted", times) async for name, times in searching(path, queries)]
    return [(name, statistics.median(times), sorted(times)[int(0.95 * len(times))]) for name, times in found]


if __name__ == "__main__":
    corpus = arguments(__doc__, "corpus").corpus
    with tempfile.TemporaryDirectory() as folder:
        tl.Index.create(path := Path(folder) / "large.lode").add(tl.read(corpus / "corpus.jsonl"))
        print_table(["step", "median, ms", "95th percentile, ms"], asyncio.run(rows(path, corpus / "queries")))
