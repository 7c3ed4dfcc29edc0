"""Starting and joining clusters."""

import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import textlode as tl
from textlode.core.errors import InputError, MissingDependencyError


def test_without_the_extra_the_option_says_what_to_install(monkeypatch, tmp_path, cli):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingDependencyError, match=r'pip install "\.\[ray\]"'):
        tl.Index.create(tmp_path / "index", ray="local")
    result = cli("index", tmp_path / "index", "examples/articles.jsonl", "--ray", "local")
    assert result.code and '".[ray]"' in result.err and not (tmp_path / "index").exists()


def test_an_index_in_memory_cannot_be_shared():
    with pytest.raises(InputError, match="in memory"):
        tl.Index.create(ray="local")


@pytest.mark.parametrize("address", ["nonsense", "ray://127.0.0.1:10001", "127.0.0.1:port", None])
def test_a_wrong_address_is_refused_at_once(tmp_path, cli, address):
    pytest.importorskip("ray", reason='needs the extra ".[ray]"')
    with socket.socket() as ours:  # bound and not listening, so nothing else can answer there
        ours.bind(("127.0.0.1", 0))
        address = address or f"127.0.0.1:{ours.getsockname()[1]}"
        result = cli("index", tmp_path / "index", "examples/articles.jsonl", "--ray", address)
    assert result.code and "Cannot join the Ray cluster" in result.err


def test_a_local_cluster_keeps_to_this_machine_and_off_standard_output(tmp_path):
    pytest.importorskip("ray", reason='needs the extra ".[ray]"')
    script = """
import os, sys, time, ray, psutil, textlode as tl
index = tl.Index.create(sys.argv[1], ray="local")
index.sync(tl.read("examples/articles.jsonl"))
first = index.search("sourdough starter").ids
actor = index.searcher.shards._actors[0]
os.kill(ray.get(actor.__ray_call__.remote(lambda _: os.getpid())), 9)
assert index.search("sourdough starter").ids == first != []
ray._private.utils.push_error_to_driver(ray._private.worker.global_worker, "test", "A worker died.")
time.sleep(0.5)
family = [psutil.Process(), *psutil.Process().children(recursive=True)]
sockets = [own for process in family if process.is_running() for own in process.net_connections()]
assert {own.laddr.ip for own in sockets} <= {"127.0.0.1", "::ffff:127.0.0.1"} and sockets
assert not any("dashboard.py" in " ".join(process.cmdline()) for process in family[1:])
assert ray._private.authentication.authentication_utils.is_token_auth_enabled()
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "index"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "A worker died." in done.stderr


def test_the_manual(tmp_path):
    """Its commands and its program, in one process, so that they share one local cluster."""
    pytest.importorskip("ray", reason='needs the extra ".[ray]"')
    root = Path(__file__).parents[2]
    commands, program = re.findall(r"```\w+\n(.*?)```", (root / "docs" / "ray.md").read_text("utf-8"), re.DOTALL)
    script = f"""
import shlex
from textlode.cli import main
for line in {commands!r}.splitlines():
    try:
        main(shlex.split(line)[1:])
    except SystemExit as stop:
        assert not stop.code
{program}"""
    shutil.copytree(root / "examples", tmp_path / "examples")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len((tmp_path / "kinds.csv").read_text("utf-8").splitlines()) > 40
