"""An index of format 1 is migrated when it is opened. ``tests/sturdy/test_old_files.py`` checks its answers."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count

import pytest
from fixtures.answers import FOLDER, embed, unpack

import textlode as tl
from textlode.core.errors import StorageError
from textlode.index.directory import MANIFEST, Folder

KILLED_AT_A_STEP = """
import os, sys
import textlode as tl

steps = int(sys.argv[2])

def counted(function):
    def step(*arguments, **options):
        global steps
        steps -= 1
        return function(*arguments, **options) if steps >= 0 else os._exit(9)
    return step

os.fsync, os.replace, os.unlink = map(counted, (os.fsync, os.replace, os.unlink))
tl.Index.open(sys.argv[1])
"""


@pytest.fixture
def old(tmp_path):
    return unpack(FOLDER / "index-1.zip", tmp_path) / "packed"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def state(index):
    return index.select().to_pylist(), index.search("bread", ranking="hybrid", embed=embed).ids


def test_it_happens_once_and_says_so(old, cli):
    assert "being migrated" in cli("info", old).err
    after = contents(old)
    assert "migrated" not in cli("info", old).err and contents(old) == after
    assert after.keys() == {MANIFEST, *(file.name for file in Folder(old).read_manifest().files())}


def test_a_killed_process_leaves_the_old_index_or_the_new(old, tmp_path):
    before, expected = contents(old), state(tl.Index.open(shutil.copytree(old, tmp_path / "whole")))
    versions = set()
    for steps in count(0, 9):
        path = shutil.copytree(old, tmp_path / str(steps))
        code = subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, path, str(steps)]).returncode
        versions.add((code, version := Folder(path).read_manifest().version))
        assert version == 2 or before.items() <= contents(path).items()
        assert state(tl.Index.open(path)) == expected
        if not code:
            break
    assert versions == {(9, 1), (9, 2), (0, 2)}


def test_a_folder_that_cannot_be_written_is_searched_in_memory(old, tmp_path, monkeypatch):
    before, expected = contents(old), state(tl.Index.open(shutil.copytree(old, tmp_path / "whole")))
    calls = count()

    def fill_up(_):
        if next(calls) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    index = tl.Index.open(old)
    assert state(index) == expected
    for change in lambda: index.update("1", topic="lost"), lambda: index.add("lost"):
        with pytest.raises(StorageError, match="until it has been migrated"):
            change()
    assert contents(old) == before


def test_a_folder_must_be_named_once_since_its_exclusions_are_not_known(old):
    index = tl.Index.open(old)
    count = len(index)
    with pytest.raises(tl.TextlodeError, match="Name it once"):
        index.sync()
    assert len(index) == count
