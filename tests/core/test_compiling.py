"""Compiling kernels before they are called."""

import ast
import json
import os
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest

import textlode
from textlode.core import threads
from textlode.kernels import signatures, strings

PACKAGE = Path(textlode.__file__).parent
LINES = [line for lines in signatures.groups().values() for line in lines]
Pair = namedtuple("Pair", "first second")


def kernels_in_the_source():
    for path in PACKAGE.rglob("*.py"):
        module, text = ".".join(path.relative_to(PACKAGE).with_suffix("").parts), path.read_text("utf-8")
        for node in ast.walk(ast.parse(text)) if "@kernel" in text else ():
            if any(ast.unparse(mark).startswith("kernel") for mark in getattr(node, "decorator_list", ())):
                yield f"{module}:{node.name}"


def test_compile_misses_no_kernel():
    assert {line.partition("(")[0] for line in LINES} == set(kernels_in_the_source()), "run scripts/list_signatures.py"
    for line in LINES:
        kernel, signature = signatures.parse(line)
        assert len(signature) == kernel.py_func.__code__.co_argcount, "run scripts/list_signatures.py"
        assert signatures.line_of(kernel, signature) == line


def test_any_argument_s_type_can_be_listed(monkeypatch):
    monkeypatch.setattr(Pair, "__module__", "a_module")
    monkeypatch.setitem(sys.modules, "a_module", type("Module", (), {"Pair": Pair}))
    table = np.zeros((4, 4), np.float32)
    arrays = table, table.T, table[:, 0], np.frombuffer(b"ab", np.uint8), np.zeros(1, [("a", "i4"), ("b", "f8")])
    signature = tuple(map(numba.typeof, (*arrays, b"", True, None, (), (1, 2), (1, table), Pair(1, 2), Pair(1, 2.0))))
    assert signatures.parse(signatures.line_of(strings._rehash, signature)) == (strings._rehash, signature)


LOAD = """
from textlode.kernels import signatures
for line in signatures.groups()["others"]:
    kernel, signature = signatures.parse(line)
    kernel.compile(signature)
    assert kernel.stats.cache_hits[signature], line
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv")
@pytest.mark.parametrize("variable", [None, "NUMBA_CACHE_DIR"])
def test_what_compile_makes_is_used_from_a_read_only_folder(tmp_path, variable):
    """The package is a copy that lists only a few kernels."""
    shutil.copytree(PACKAGE, tmp_path / "textlode", ignore=shutil.ignore_patterns("*.nb?"))
    few = [line for line in LINES if line.startswith("kernels.strings:")][:4]
    (tmp_path / "textlode/kernels/signatures.txt").write_text("\n".join(["#", "", "[others]", *few]))
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path), "HOME": str(tmp_path)}
    environment |= {variable: str(tmp_path / "kept")} if variable else {}

    def run(*command):
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True)

    command = sys.executable, "-m", "textlode", "compile", "--json", "--threads", "2"
    assert json.loads(run(*command).stdout) == {"kernels": len(few), "compiled": len(few)}
    assert len(list((tmp_path / ("kept" if variable else "textlode")).rglob("*.nbc"))) == len(few)
    run("chmod", "-R", "a-w", ".")
    as_user = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    try:
        assert not run(*as_user, sys.executable, "-c", LOAD).stderr
        assert json.loads(run(*as_user, *command).stdout)["compiled"] == 0
    finally:
        run("chmod", "-R", "u+w", ".")


V1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/pod/a:b", {"pod/cpu.max": "30000 10000", "pod/a:b/cpu.max": "800000 100000"}, 3),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/hidden\n0::/", V1 | {"cpu/cpu.cfs_quota_us": "10000\n"}, 1),
        ("1:cpu:/", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, None),
        (None, {}, None),
    ],
)
def test_a_container_s_quota_is_read(tmp_path, groups, files, cores):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (named | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads._cpu_quota(tmp_path) == (cores or sys.maxsize)


def test_threads_obey_the_quota_unless_they_are_asked_for(monkeypatch):
    monkeypatch.setattr(os, "environ", {"RAYON_NUM_THREADS": "5"})
    monkeypatch.setattr(threads, "_cores", lambda: 64)
    monkeypatch.setattr(threads, "_cpu_quota", lambda: 3)
    threads.limit_library_threads()
    assert (threads.thread_count(), threads.thread_count(8)) == (3, 8)
    assert os.environ == {"OMP_NUM_THREADS": "3", "RAYON_NUM_THREADS": "5"}
