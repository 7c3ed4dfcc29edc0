"""What differs from one install to another. ``.ci/install-check`` tries a real one."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
import pytest

from textlode.analysis import snowball
from textlode.kernels import cache_folders, jit


def test_without_pystemmer_the_same_stems_come_from_python(monkeypatch):
    words = (Path(__file__).parents[2] / "examples/articles.jsonl").read_text("utf-8").lower().split()
    expected = snowball.stemmer("english")(words)
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    spec = importlib.util.spec_from_file_location("other", snowball.__file__)
    spec.loader.exec_module(other := importlib.util.module_from_spec(spec))
    assert other.RELEASE.startswith("snowballstemmer") and set(snowball.ALGORITHMS) <= set(other.ALGORITHMS)
    assert other.stemmer("english")(words) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="each user has a temporary folder of their own")
def test_compiled_code_is_kept_only_where_no_one_else_can_write(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    find, usual = cache_folders.spare_folder.__wrapped__, tmp_path / f"textlode-kernels-{os.getuid()}"
    assert find() == find() == str(usual)
    usual.chmod(0o777)
    assert find() != str(usual) and "NUMBA_CACHE_DIR" in caplog.text
    usual.chmod(0o700)
    usual.symlink_to(usual.rename(tmp_path / "elsewhere"))
    assert find() != str(usual)


@jit.helper
def squares(count):
    values = np.zeros(count, np.uint16)
    for number in range(count):
        values[number] = number * number
    return values


@jit.helper
def last_square(count):
    return squares(count)[-1]


def test_a_helper_gets_no_machine_code_of_its_own_until_a_users_function_shares_it():
    def add_up(count):
        return last_square(count) + squares(count).sum() + np.zeros(count, np.uint16)[0]

    ours = numba.njit(pipeline_class=jit.KernelCompiler)(add_up)
    assert ours(4) == 23
    (compiled,) = squares.overloads.values()
    assert not compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    assert numba.njit(add_up)(4) == numba.njit(pipeline_class=jit.KernelCompiler)(add_up)(4) == 23


KERNEL = """
from textlode.kernels.jit import helper, kernel
from constants import FACTOR

@helper
def times(value, factor):
    return value * factor

@kernel
def scaled(value):
    return times(value, FACTOR)
"""


OTHER_NUMBAS = {
    "as it is": "",
    "a renamed method": """
Result = numba.core.compiler.CompileResult
numba.core.caching.CompileResultCacheImpl.reduce = staticmethod(Result._reduce)
del Result._reduce
""",
    "moved modules": """
numba.njit(lambda: 0)()
hidden = {name: sys.modules[name] for name in ("numba.core.runtime", "numba.core.compiler_lock", "numba.core.codegen")}
sys.modules.update(dict.fromkeys(hidden))
import textlode.kernels.jit
sys.modules.update(hidden)
""",
}


@pytest.mark.parametrize("release", OTHER_NUMBAS)
def test_kernels_are_cached_and_never_stale_whatever_numbas_private_names(release, tmp_path):
    (tmp_path / "kernels.py").write_text(KERNEL)
    script = f"import sys, numba\n{OTHER_NUMBAS[release]}\nfrom kernels import scaled\n"
    script += "print(scaled(5), len(scaled.stats.cache_hits))"
    environment = os.environ | dict.fromkeys(["TMPDIR", "TEMP"], str(tmp_path))
    for factor, expected in (2, "10 0"), (2, "10 1"), (30, "150 0"):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
        assert printed.strip() == expected
    assert any(tmp_path.glob("textlode-kernels-*/*")) == (release != "as it is")
