"""What a process inherits: its parent's locks, Numba's cache and Numba's settings."""

import multiprocessing
import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from numba.core.compiler_lock import global_compiler_lock

import textlode as tl
from textlode.core.errors import import_extra

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@contextmanager
def held_by_a_thread(hold, seconds=60):
    """A thread stays inside ``hold()`` until the returned event is set, or for so many seconds."""
    inside, leave = threading.Event(), threading.Event()

    def stay():
        with hold():
            inside.set()
            leave.wait(seconds)

    thread = threading.Thread(target=stay)
    thread.start()
    inside.wait()
    try:
        yield leave
    finally:
        leave.set()
        thread.join()


def exit_code_of_child(work, leave):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    leave.set()
    child.join(120)
    child.kill()
    return child.exitcode


@forks
@pytest.mark.parametrize("lock", ["writer", "commit", "moving", "building"])
def test_a_child_forked_while_a_thread_holds_a_lock_can_write_and_search(tmp_path, lock):
    index = tl.Index.create(tmp_path / "i")
    index.add([{"id": "a", "text": "soil"}, {"id": "b", "text": "rain"}])
    holds = {
        "writer": index.writing,
        "commit": lambda: index.directory.lock("commit"),
        "moving": lambda: index._moving,
        "building": lambda: index.searcher.building,
    }

    def work():
        assert index.searcher.vectors("any", lambda: 1) == 1
        index.update("a", label="seen")
        index.delete("b")
        assert index.search("soil").ids == ["a"]

    with held_by_a_thread(holds[lock]) as leave:
        assert exit_code_of_child(work, leave) == 0
    index.refresh()
    assert index.select(fields=["id", "label"]).to_pylist() == [{"id": "a", "label": "seen"}]


@forks
def test_a_child_forked_while_a_thread_loads_a_kernel_can_load_one():
    tl.Index.create()
    with held_by_a_thread(lambda: global_compiler_lock, seconds=0.2) as leave:
        assert exit_code_of_child(global_compiler_lock.acquire, leave) == 0


@forks
def test_a_child_forked_while_a_thread_imports_for_textlode_can_import_the_same(tmp_path, monkeypatch):
    tl.Index.create()
    (tmp_path / "slow_extra.py").write_text("import time\ntime.sleep(0.3)\n")
    monkeypatch.syspath_prepend(tmp_path)
    thread = threading.Thread(target=import_extra, args=("slow_extra", "any"))
    thread.start()
    while "slow_extra" not in sys.modules:
        thread.join(0.001)
    assert exit_code_of_child(lambda: import_extra("slow_extra", "any"), threading.Event()) == 0
    thread.join()


def test_a_damaged_file_in_the_cache_is_compiled_again(tmp_path):
    (tmp_path / "program.py").write_text(
        """
import sys
from pathlib import Path
from textlode.kernels.jit import kernel

def double(number):
    return 2 * number

def loads():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)

def flipped(data):
    at = len(data) // 8
    return data[:at] + bytes(byte ^ 255 for byte in data[at : at + 99]) + data[at + 99 :]

assert not loads() and loads()
for damage in (lambda data: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data)), flipped):
    (path,) = Path(sys.argv[1]).rglob("*double*")
    path.write_bytes(damage(path.read_bytes()))
    assert not loads() and loads()
"""
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, tmp_path / "program.py", tmp_path / "cache"], env=environment, check=True)


def test_running_without_the_compiler_gets_a_message(tmp_path):
    command = [sys.executable, "-m", "textlode", "search", tmp_path, "soil"]
    result = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")
