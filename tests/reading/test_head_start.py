import subprocess
import sys
from pathlib import Path

import pytest

from textlode.reading.head_start import head_start
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents
from textlode.reading.walk import list_files


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "a.eml").write_bytes(b"From: a@example.org\nSubject: Lunch\n\nSoup at noon.")
    (tmp_path / "b.txt").write_bytes(b"caf\xe9")
    (tmp_path / "c.rtf").write_bytes(rb"{\rtf1 Tea at five.}")
    return [str(tmp_path)]


@pytest.mark.parametrize(("begun", "wanted"), [({}, {}), ({"format": "text"}, {}), ({}, {"exclude": ("a.*",)})])
def test_a_head_start_changes_no_document_even_if_it_was_wrong(sources, begun, wanted):
    expected = list(Documents(sources, ReadOptions(**wanted)))
    with head_start(list_files(sources).files, ReadOptions(**begun), 2) as pool:
        documents = Documents(sources, ReadOptions(**wanted), head_start=pool)
        assert list(documents) == list(documents) == expected
        assert pool.closed


def test_a_head_start_that_is_not_used_leaves_nothing(sources):
    with head_start(list_files(sources).files, ReadOptions(), 2) as pool:
        assert Path(pool.scratch).exists()
    assert not Path(pool.scratch).exists()


def test_a_head_start_waits_for_no_large_library():
    code = "import sys, textlode.cli, textlode.reading.head_start; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
