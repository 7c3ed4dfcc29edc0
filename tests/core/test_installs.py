"""What differs from one install to another. ``.ci/install-check`` tries a real one."""

import importlib.util
import os
import sys
import tempfile
from pathlib import Path

import pytest

from textlode.analysis import snowball
from textlode.core import jit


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
    find, usual = jit._spare_cache.__wrapped__, tmp_path / f"textlode-kernels-{os.getuid()}"
    assert find() == find() == str(usual)
    usual.chmod(0o777)
    assert find() != str(usual) and "NUMBA_CACHE_DIR" in caplog.text
    usual.chmod(0o700)
    usual.symlink_to(usual.rename(tmp_path / "elsewhere"))
    assert find() != str(usual)
