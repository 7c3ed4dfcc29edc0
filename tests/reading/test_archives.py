import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import py7zr
import pytest
from sample_files import zipped

import textlode as tl
from textlode.reading.limits import Limits

TEXTS = {f"{name}.txt": " ".join(f"{name}{n * n}" for n in range(400)) for name in "abc"}


def read(path, **options):
    documents = tl.read(path.parent, include=path.name, **options)
    texts = {record["id"].removeprefix(f"{path}/"): record["text"] for record in documents}
    return texts, {each.path.rpartition("/")[2]: each.reason for each in documents.skipped}


def without(name):
    return {own: text for own, text in TEXTS.items() if own != name}


def spoilt(data, at):
    return data[:at] + b"\xff" * 8 + data[at + 8 :]


def seven(files, **options):
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(buffer, "w", **options) as archive:
        for name, text in files.items():
            archive.writestr(text, name)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("Übersicht", "utf-8"),
        ("Übersicht", "cp437"),
        ("Годовой отчет компании", "cp866"),
        ("会議の議事録です", "cp932"),
    ],
)
def test_zip_names_that_are_not_flagged(write, name, codec):
    raw = name.encode(codec)
    data = zipped({"X" * len(raw) + ".txt": "text"}).replace(b"X" * len(raw), raw)
    assert read(write("a.zip", data)) == ({f"{name}.txt": "text"}, {})


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_damaged_zip(write, method, is_streamed):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    buffer = Pipe() if is_streamed else io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, text in TEXTS.items():
            archive.writestr(name, text)
    data = buffer.getvalue()
    texts, skipped = read(write("a.zip", spoilt(data, data.index(b"b.txt") + 100)))
    assert texts == without("b.txt") and list(skipped) == ["b.txt"]
    texts, skipped = read(write("a.zip", data[: data.index(b"c.txt") + 100]))
    assert texts == without("c.txt") and list(skipped) == ["c.txt", "a.zip"]


def test_a_damaged_tar(write):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in TEXTS.items():
            archive.add(write(f"source/{name}", text), name)
    data = buffer.getvalue()
    assert read(write("a.tar", data)) == (TEXTS, {})
    for name in TEXTS:
        texts, skipped = read(write("a.tar", spoilt(data, data.index(f"{name}\0".encode()))))
        assert texts == without(name) and list(skipped) == ["a.tar"]
    for cut in (data[: data.index(b"c100")], gzip.compress(data)[:-300]):
        texts, skipped = read(write("a.tgz", cut))
        assert texts == without("c.txt") and list(skipped).count("a.tgz") == 1


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_mailbox_that_is_cut_short(write, compress):
    messages = [compress(f"From kim\nSubject: {name}\n\n{text}\n".encode()) for name, text in TEXTS.items()]
    texts, skipped = read(write("a.mbox.gz", b"".join(messages)[:-200]))
    assert [text[:5] for text in texts.values()][:2] == ["a.txt", "b.txt"] and list(skipped) == ["a.mbox.gz"]


def test_an_index_keeps_what_it_had_from_beyond_the_cut(write):
    data = zipped(TEXTS)
    index = tl.Index.create()
    index.sync(tl.read(write("a.zip", data)))
    index.sync(tl.read(write("a.zip", data[: data.index(b"b.txt") + 50])))
    assert len(index) == 3 and index.info()["skipped"]


def test_7z(write):
    files = TEXTS | {"sub/Übersicht.txt": "deep"}
    assert read(write("a.7z", seven(files))) == (files, {})
    assert read(write("a.7z", seven(files, password="secret"))) == ({}, {"a.7z": "it needs a password"})
    assert "over 2 files" in read(write("a.7z", seven(files)), limits=Limits(members=2))[1]["a.7z"]
    assert "unpacks" in read(write("a.7z", seven({"a": " " * 10**6})), limits=Limits(free_bytes=9))[1]["a.7z"]
    texts, skipped = read(write("a.7z", seven(TEXTS, filters=[{"id": py7zr.FILTER_COPY}]).replace(b"c100", b"XXXX")))
    assert texts == without("c.txt") and list(skipped) == ["c.txt"]


def test_formats_with_no_reader_are_named(write, tmp_path):
    package = zipped({"Index/Document.iwa": b"\0\1", "Metadata/Properties.plist": "<plist><key>words</key></plist>"})
    for name in ("a.pages", "b.key", "c.numbers"):
        write(name, package)
    write("d", b"SQLite format 3\0")
    write("e.key", "a text")
    documents = tl.read(tmp_path)
    assert [record["text"] for record in documents] == ["a text"]
    names = ["Apple Pages", "Apple Keynote", "Apple Numbers", "SQLite"]
    assert [each.reason for each in documents.skipped] == [f"not supported: {name}" for name in names]
