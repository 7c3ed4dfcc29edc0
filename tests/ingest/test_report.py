"""What was skipped is kept with the index."""

import json

from sample_files import message, zipped

import textlode as tl
from textlode.api.browsing import describe

BAD_PDF = b"%PDF-1.4 nothing"


def listed(index, folder):
    groups = index.info()["skipped"]
    assert all(group["files"] == len(group["paths"]) for group in groups)
    return {path.removeprefix(f"{folder}/"): group["format"] for group in groups for path in group["paths"]}


def test_the_report_follows_the_files(tmp_path, cli):
    one, two = tmp_path / "one", tmp_path / "two"
    files = {
        one / "good.txt": b"fine",
        one / "a.pdf": BAD_PDF,
        one / "b.pdf": BAD_PDF,
        one / "c.zip": zipped({"d.pdf": BAD_PDF, "e.txt": "fine"}),
        two / "f.eml": message("Hi", "there", {"g.pdf": BAD_PDF}),
        two / "tool.exe": b"MZ\0\0\1",
    }
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    index = tl.Index.create(tmp_path / "i.lode")
    index.sync(tl.read(one))
    index.sync(tl.read(two))
    expected = dict.fromkeys(["one/a.pdf", "one/b.pdf", "one/c.zip/d.pdf", "two/f.eml/g.pdf"], "pdf")
    expected["two/tool.exe"] = "exe"
    assert listed(tl.Index.open(index.path), tmp_path) == expected
    commits = index.info()["commits"]
    assert index.sync().unchanged == 6 and index.info()["commits"] == commits
    assert describe(index)["skipped"]["files"] == 5
    assert "Skipped, in whole" in cli("info", index.path).out
    assert json.loads(cli("info", index.path, "--json").out)["skipped"] == index.info()["skipped"]

    (one / "a.pdf").unlink()
    (one / "c.zip").write_bytes(zipped({"e.txt": "fine"}))
    index.sync(tl.read(one))
    index.compact()
    assert listed(index, tmp_path).keys() == {"one/b.pdf", "two/f.eml/g.pdf", "two/tool.exe"}
    one.rename(tmp_path / "three")
    index.sync(tl.read(tmp_path / "three"))
    assert listed(index, tmp_path).keys() == {"three/b.pdf", "two/f.eml/g.pdf", "two/tool.exe"}


def test_add_keeps_a_report_too(tmp_path):
    (tmp_path / "good.txt").write_text("fine")
    (tmp_path / "a.pdf").write_bytes(BAD_PDF)
    index = tl.Index.create()
    index.add(tl.read(tmp_path))
    assert listed(index, tmp_path) == {"a.pdf": "pdf"}
    (tmp_path / "a.pdf").unlink()
    index.add(tl.read(tmp_path))
    assert not index.info()["skipped"]
