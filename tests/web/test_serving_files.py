"""``textlode serve`` on files: where their index goes, and what a restart finds."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import platformdirs
import pytest

import textlode as tl
from textlode.api.indexer import index_path_for
from textlode.web import server


@pytest.fixture
def files(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.txt").write_text("rye bread")
    (tmp_path / "t.csv").write_text("key;note\nk1;pea soup\nk2;onion soup\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name, **_: tmp_path / "data" / name)
    return tmp_path


@contextmanager
def serving(*words):
    """The status once the files are indexed. The first line on stderr must say where their index is."""
    command = [sys.executable, "-m", "textlode", "serve", *words, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = f"{process.stdout.readline().strip()}api/sources"
            while (status := httpx.get(address, timeout=300, trust_env=False).json())["state"] == "indexing":
                time.sleep(0.05)
            assert status["state"] == "watching" and process.stderr.readline().endswith(f"{status['path']}\n")
            yield status
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's data by XDG_DATA_HOME")
def test_labels_and_options_outlive_a_restart(files):
    with serving("docs", "t.csv", "--id", "key") as status:
        index = tl.Index.open(status["path"])
        index.update("k2", label="French")
    (files / "t.csv").write_text("key;note\nk2;onion soup with cheese\n")
    with serving(str(files / "t.csv"), "./docs/"):
        assert index.refresh() and len(index) == 2 and index.search("cheese")[0]["label"] == "French"
    assert index.path.parents[1] == files / "data/textlode/indexes" and not index.path.parent.stat().st_mode & 0o77
    assert {path.name for path in [*files.iterdir(), *files.glob("docs/*")]} == {"data", "docs", "a.txt", "t.csv"}


def test_folders_of_one_name_get_their_own_indexes(files):
    (files / "other" / "docs").mkdir(parents=True)
    assert index_path_for(["docs"]) != index_path_for(["other/docs"]) != index_path_for(["other/docs", "t.csv"])


def test_an_index_may_be_named_first(files, cli, monkeypatch):
    served = []
    monkeypatch.setattr(server, "serve", lambda index, *rest: served.append((index.path, bool(rest[-1]))))
    for words in ["docs"], [], ["--watch"]:
        assert cli("serve", "my.lode", *words).code == 0
    assert served == [(files / "my.lode", is_watched) for is_watched in (True, False, True)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dcos"], "Cannot read dcos"),
        (["my.lode"], "no index at"),
        (["my.lode", "dcos"], "Cannot read dcos"),
        (["my.lode", "--id", "key"], "need sources"),
        (["-"], "cannot be watched"),
        (["docs", "--dates", "ymd"], "dmy"),
        (["docs", "--extractor", "none.rules"], "none.rules"),
    ],
)
def test_a_mistake_makes_no_index(files, cli, words, message):
    result = cli("serve", *words)
    assert result.code and message in result.err and not list(files.rglob("*.lode"))
