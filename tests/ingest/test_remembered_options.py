import shutil

import pytest
from labelling import TEXTS, csv, labels

import textlode as tl

LONG = " ".join(TEXTS)


def test_passages_and_their_vectors_outlast_a_run_without_the_option(index, write, cli):
    def embed(texts):
        return [[len(text), 1] for text in texts]

    docs = write("docs/a.txt", LONG).parent
    cli("index", index.path, docs, "--passages", 15)
    index.embed(embed)
    assert "0 read, 1 unchanged" in cli("index", index.path, docs).out
    assert index.sync(tl.read(docs / "a.txt")).unchanged == 1
    assert len(index) == 6 and index.embed(embed) == 0
    write("docs/sub/b.txt", LONG.upper())
    assert index.sync(tl.read(docs / "sub")).added == 6
    assert cli("index", index.path, docs.rename(docs.with_name("moved")), "--json").rows()[0]["documents"] == 12
    assert cli("index", index.path, "--passages", 0, "--json").rows()[0]["documents"] == 2


def test_a_bare_run_brings_each_source_up_to_date_with_its_own_options(index, write, cli, tmp_path):
    write("docs/a.txt", LONG)
    write("notes/one.md", "first")
    table = write("t.csv", csv("key,body,remark", [("x", TEXTS[0], TEXTS[1])]))
    cli("index", index.path, tmp_path / "docs", "--passages", 15, "--exclude", "secret*")
    cli("index", index.path, table, "--id", "key", "--text", "remark")
    cli("index", index.path, tmp_path / "notes/*.md")
    write("docs/b.txt", LONG.upper())
    write("docs/secret.txt", "password")
    write("notes/two.md", "second")
    write("notes/three.txt", "third")
    write("t.csv", csv("key,body,remark", [("y", TEXTS[2], TEXTS[3])]))
    assert cli("index", index.path).code == 0
    index.refresh()
    assert index.get("y")["text"] == TEXTS[3] and "x" not in index
    assert len(index) == 6 + 6 + 1 + 2 and not index.count("password third")
    commits = index.info()["commits"]
    assert index.sync().unchanged == 5 and index.info()["commits"] == commits
    assert index.sync(tl.read(tmp_path / "docs"), reset_options=True).read == 3 and len(index) == 3 + 1 + 2


def test_a_folder_that_was_read_in_two_passes(index, write, tmp_path):
    write("docs/a.md", LONG)
    write("docs/t.csv", csv("id,text", [(1, LONG.upper())]))
    index.sync(tl.read(tmp_path / "docs", include="*.md", passages=15))
    index.sync(tl.read(tmp_path / "docs", include="*.csv", passages=0))
    write("docs/b.md", "second")
    write("docs/c.txt", "third")
    result = index.sync()
    assert (result.read, result.unchanged, len(index)) == (1, 2, 8)


def test_a_bare_run_keeps_a_missing_folder_and_drops_a_deleted_file(index, write, cli):
    paths = [write("docs/a.txt", TEXTS[0]).parent, write("b.txt", TEXTS[1]), write("c.txt", TEXTS[2])]
    index.sync(tl.read(*paths))
    shutil.rmtree(paths[0])
    paths[1].unlink()
    write("c.txt", TEXTS[3])
    with pytest.raises(tl.TextlodeError, match=r"docs is missing.*--allow-empty"):
        index.sync()
    assert list(labels(index)) == [TEXTS[0], TEXTS[3]]
    assert cli("index", index.path, "--allow-empty").code == cli("index", index.path).code == 0
    assert len(tl.Index.open(index.path)) == 1


def test_a_bare_run_makes_no_index(cli, write):
    docs = write("docs/a.txt", "apple").parent
    for path in docs, docs.with_name("new.lode"):
        assert "no index yet" in cli("index", path).err
    assert not docs.with_name("new.lode").exists()
