"""Which of several tables keeps an id, when they are read in one run."""

import pytest

import textlode as tl
from textlode.core.errors import InputError


def write_tables(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, ids in tables.items():
        (folder / f"{name}.csv").write_text("id,text\n" + "".join(f"{id},{id} of {name}\n" for id in ids))
    return tl.read(folder)


@pytest.mark.parametrize("holder", ["has it again", "is unreadable"])
def test_an_earlier_table_does_not_take_an_id_that_its_holder_keeps(tmp_path, holder):
    index, folder = tl.Index.create(tmp_path / "i.lode"), tmp_path / "tables"
    index.sync(write_tables(folder, a="p", b="x"))
    write_tables(folder, a="px", b="xy")
    if holder == "is unreadable":
        (folder / "b.csv").write_bytes(b"%PDF-1.4 and no more")
    with pytest.raises(InputError, match=r"a\.csv was left out: its id 'x' belongs to a document from .*b\.csv"):
        index.sync(tl.read(folder))
    assert index.get("x")["text"] == "x of b" and ("y" in index) == (holder == "has it again")


def test_an_id_may_move_to_an_earlier_table(tmp_path):
    index, folder = tl.Index.create(tmp_path / "i.lode"), tmp_path / "tables"
    index.sync(write_tables(folder, a="p", b="xy"))
    index.sync(write_tables(folder, a="px", b="y"))
    assert index.get("x")["text"] == "x of a" and len(index) == 3


def test_tables_that_overwrite_each_other_are_not_read_again(tmp_path):
    index, folder = tl.Index.create(tmp_path / "i.lode"), tmp_path / "tables"
    result = index.sync(write_tables(folder, a="px", b="qx", c="rx"), replace=True)
    assert index.get("x")["text"] == "x of c" and min(result.added, result.replaced, result.deleted) == 0
    assert index.sync(tl.read(folder)).unchanged == 3
