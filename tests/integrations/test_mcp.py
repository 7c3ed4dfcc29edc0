"""The SDK's own client, against the command in another process."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

import textlode as tl
from textlode.api.assistant import Assistant
from textlode.integrations import mcp_server
from textlode.integrations.mcp_tools import TOOLS

EXAMPLES = Path(__file__).parents[2] / "examples"
WRITER = """
import sys, threading, textlode as tl
index, closed = tl.Index.open(sys.argv[1]), threading.Thread(target=sys.stdin.read)
closed.start()
number = 0
while closed.is_alive():
    number += 1
    index.add([{"id": f"{number}{half}", "text": f"zebra {number}", "half": half} for half in "ab"])
    index.delete([f"{number - 3}a", f"{number - 3}b"])
    index.compact()
    print(flush=True)
    closed.join(0.02)
"""
NOISY = """
import os, subprocess, sys
from textlode.api.assistant import Assistant
from textlode.cli import main

def count(*given, **options):
    print("from Python")
    os.write(1, b"from a library\\n")
    subprocess.run([sys.executable, "-c", "import sys; print('from a child', sys.stdin.read())"])
    return {"count": 0}

Assistant.count = count
main()
"""
BAD = [
    ("search", {}, "query: Field required"),
    ("search", {"query": ["a"]}, "query:"),
    ("search", {"query": "a" * 20_000}, "at most 10000"),
    ("search", {"query": "a", "filter": "year:2024"}, "takes: query, where"),
    ("search", {"query": "a", "k": 10**30}, "k:"),
    ("search", {"query": "a", "offset": -1}, "offset:"),
    ("search", {"query": "a", "where": "titel:x"}, "Did you mean 'title'"),
    ("search", {"query": "a", "where": "date:soon"}, "soon"),
    ("search", {"query": "a", "where": {"date": {">": [{}]}}}, "holds dates"),
    ("search", {"query": "a", "where": {"title": {"$in": ["a"]}}}, "give a list"),
    ("search", {"query": "a", "sort": "nothing"}, "no field"),
    ("search", {"query": "a", "one_per": "nothing"}, "no field"),
    ("search", {"query": "a", "fields": ["_source"]}, "no field"),
    ("read", {"id": __file__}, "No document has the id"),
    ("read", {"id": "x" * 100_000}, "No document has the id"),
    ("read", {"id": "1", "start": 10**6}, "has only"),
    ("read", {"id": "1", "start": 1, "page": 1}, "only one"),
    ("read", {"id": "1", "page": 2}, "no pages"),
    ("read", {"id": "1", "field": "_source"}, "no field"),
    ("describe", {"path": "other.lode"}, "takes: offset"),
    ("count", {"by": "nothing"}, "no field"),
    ("count", {"by": "title", "period": "year"}, "Only dates"),
    ("count", {"period": "week"}, "period:"),
    ("similar", {"id": "\x00"}, "No document has the id"),
    ("themes", {"query": "qqq"}, "No document is selected"),
    ("themes", {"k": 0}, "k:"),
    ("distinctive_words", {}, "every document"),
    ("distinctive_words", {"where": "(a"}, "bracket"),
]


@pytest.fixture
def path(tmp_path):
    tl.Index.create(tmp_path / "i.lode").add(tl.read([EXAMPLES / "articles.jsonl", EXAMPLES / "garden"]))
    return tmp_path / "i.lode"


def connected(path, mode="auto"):
    command = ["-m", "textlode", "mcp", str(path)]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ)), mode=mode)


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


async def use_every_tool(client):
    (hit,) = (await ask(client, "search", query="Who may use the water tank?", where="filetype:pdf", sort=None))["hits"]
    assert (hit["title"], hit["page"], Path(hit["path"]).name) == ("Rules of the garden", 2, "rules.pdf")
    assert "water tank" in (await ask(client, "read", id=hit["id"], page=hit["page"]))["text"]
    assert (await ask(client, "read", id=7))["id"] == "7"
    assert {"name": "title", "type": "text"} in (await ask(client, "describe"))["fields"]
    assert (await ask(client, "count", query="slugs", by="folder"))["values"][0] == ["guides", 2]
    assert "All match" in (await ask(client, "count", where="title:meeting"))["notes"][0]
    assert "filter alone" in (await ask(client, "search", query="water", where="filetype:.pdf"))["note"]
    sloppy = await ask(client, "search", query="", where='{"category": "cooking"}', sort="date desc")
    assert sloppy["hits"] == (await ask(client, "search", query="", where="category:cooking", sort="-date"))["hits"]
    assert len((await ask(client, "similar", id="1", k=2))["hits"]) == 2
    themes = (await ask(client, "themes", where="category:*", k=3))["themes"]
    assert sum(theme["size"] for theme in themes) == 40 and all(theme["examples"] for theme in themes)
    words = (await ask(client, "distinctive_words", where={"category": "cooking"}))["words"]
    assert "flour" in [row["word"] for row in words]
    for tool, arguments, cause in BAD:
        result = await client.call_tool(tool, arguments)
        assert result.is_error and cause in result.content[0].text and len(result.content[0].text) < 2100, arguments
    with pytest.raises(MCPError, match="search, read"):
        await client.call_tool("delete", {"id": "1"})


async def test_every_tool_answers_while_another_process_commits(path):
    command, pipe = [sys.executable, "-c", WRITER, path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as writer:
        async with connected(path) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            writer.stdout.readline()
            await asyncio.gather(*(use_every_tool(client) for _ in range(3)))
            for _ in range(20):  # An answer is of one commit, and each commit has both halves.
                answer = await ask(client, "count", query="zebra", by="half")
                assert answer["values"] == [["a", answer["count"] / 2], ["b", answer["count"] / 2]]
            assert writer.poll() is None
            writer.communicate()
            assert writer.returncode == 0
            last = tl.Index.open(path).search("zebra").ids
            assert sorted(hit["id"] for hit in (await ask(client, "search", query="zebra"))["hits"]) == sorted(last)


async def test_a_client_of_the_older_protocol_is_served_and_the_index_is_unchanged(path):
    def files():
        return {own.name: own.read_bytes() for own in path.iterdir() if own.is_file() and own.stat().st_size}

    before = files()
    async with connected(path, "legacy") as client:
        for tool in (await client.list_tools()).tools:
            assert tool.annotations.read_only_hint and tool.description
            assert all(own["description"] for own in tool.input_schema["properties"].values())
        await use_every_tool(client)
    assert files() == before


def test_nothing_but_the_protocol_goes_to_standard_output(path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "count"}},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", NOISY, "mcp", path], stdin=pipe, stdout=pipe, stderr=pipe) as server:
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            server.stdin.flush()
            assert "id" not in message or json.loads(server.stdout.readline())["id"] == message["id"]
        out, err = server.communicate()
    assert (out, server.returncode) == (b"", 0)
    assert all(noise in err for noise in (b"from Python", b"from a library", b"from a child"))


async def test_a_slow_call_holds_up_no_other_and_is_joined_when_made_again(path, monkeypatch):
    allowed, calls = threading.Event(), []
    monkeypatch.setattr(Assistant, "themes", lambda *_, **given: calls.append(given) or {"done": allowed.wait()})
    async with Client(mcp_server.build_server(path, "bm25")) as client:
        await ask(client, "count")
        with monkeypatch.context() as hurry:
            hurry.setattr(mcp_server, "PATIENCE", 0)
            assert "same call again" in (await client.call_tool("themes", {})).content[0].text
        again = asyncio.create_task(ask(client, "themes"))
        assert (await ask(client, "count", query="slugs"))["count"]
        allowed.set()
        assert await again == {"done": True} and len(calls) == 1


async def test_a_damaged_index_is_named_and_served_once_it_is_mended(path):
    (segment,) = path.glob("*.segment")
    aside = segment.rename(path.parent / "aside")
    async with Client(mcp_server.build_server(path, "bm25")) as client:
        assert segment.name in (await client.call_tool("count", {})).content[0].text
        aside.rename(segment)
        assert (await ask(client, "count"))["count"] == 54


def test_the_server_starts_without_the_engine():
    program = "import sys, textlode.integrations.mcp_server; print({'numba', 'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_missing_index_or_extra_is_named(cli, tmp_path, monkeypatch):
    result = cli("mcp", tmp_path)
    assert (result.code, result.out) == (1, "") and f"no index at {tmp_path}" in result.err
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert 'pip install ".[mcp]"' in cli("mcp", tmp_path).err
