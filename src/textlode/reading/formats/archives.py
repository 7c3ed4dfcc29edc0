"""Files inside other files. A member is named as if the archive were a folder."""

import bz2
import gzip
import io
import lzma
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from textlode.core.errors import UnreadableError
from textlode.reading.formats import explain, read_item
from textlode.reading.formats.items import DOCUMENT, SKIPPED, ExpansionError, FileReading, Item, Pieces, is_hidden

_CHUNK = 4 << 20
_OPENERS: dict[bytes, Callable[[BinaryIO], Any]] = {b"\x1f": gzip.open, b"B": bz2.open, b"\xfd": lzma.open}


def hand_over_table(item: Item, format: str) -> Pieces:
    """Tables are parsed into Arrow by the main process, which needs them in a file."""
    if not item.depth:
        yield item.table(format, item.stream.name)
        return
    path = Path(item.reading.scratch_path())
    if isinstance(item.stream, io.BytesIO):
        path.write_bytes(item.stream.getbuffer())
    else:
        item.stream.close()
        Path(item.stream.name).rename(path)
    yield item.table(format, str(path))


@contextmanager
def _unpacked(source: IO[bytes], reading: FileReading) -> Iterator[BinaryIO]:
    """A copy that can seek: in memory if it is small."""
    chunk = source.read(_CHUNK)
    reading.unpacked(len(chunk))
    if len(chunk) < _CHUNK:
        yield io.BytesIO(chunk)
        return
    path = Path(reading.scratch_path())
    try:
        with path.open("w+b") as copy:
            while chunk:
                copy.write(chunk)
                reading.alive()
                chunk = source.read(_CHUNK)
                reading.unpacked(len(chunk))
            copy.seek(0)
            yield copy
    finally:
        path.unlink(missing_ok=True)


def read_compressed(item: Item, format: str | None) -> Pieces:
    """gzip, bzip2 or xz around one file, which keeps the outer name as its id."""
    opener = _OPENERS[item.stream.read(1)]
    item.stream.seek(0)
    stem, _, suffix = item.file_name.rpartition(".")
    file_name = stem if suffix.lower() in ("gz", "bz2", "xz") else item.file_name
    with opener(item.stream) as source, _unpacked(source, item.reading) as stream:
        yield from read_item(item.inner(item.name, file_name, stream, item.url.removesuffix(f".{suffix}")), format)


def read_zip(item: Item) -> Pieces:
    import zipfile

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.flag_bits & 1:
            raise UnreadableError("it needs a password")
        return archive.open(member)

    with zipfile.ZipFile(item.stream) as archive:
        names = set(archive.namelist())
        if names & {"[Content_Types].xml", "mimetype"}:  # An office document under another name.
            yield from read_item(item, "excel" if "xl/workbook.xml" in names else "office")
            return
        if sum(member.file_size for member in archive.infolist()) > item.reading.may_unpack:
            item.reading.unpacked(item.reading.may_unpack + 1)
        files = [member for member in archive.infolist() if not member.is_dir()]
        yield from _read_members(item, [(member.filename, partial(open_member, member)) for member in files])


def read_tar(item: Item) -> Pieces:
    import tarfile

    with tarfile.open(fileobj=item.stream, mode="r:", errors="replace") as archive:
        files = [member for member in archive if member.isfile()]
        yield from _read_members(item, [(member.name, partial(archive.extractfile, member)) for member in files])


def _read_members(item: Item, members: list[tuple[str, Callable[[], Any]]]) -> Pieces:
    from urllib.parse import quote

    if len(members) > item.reading.limits.members:
        raise UnreadableError(f"it holds over {item.reading.limits.members:,} files; unpack it yourself")
    members = [(posixpath.normpath("/" + path.replace("\\", "/"))[1:], opener) for path, opener in members]
    members = [(path, opener) for path, opener in members if not any(map(is_hidden, path.split("/")))]
    shared = posixpath.commonpath([posixpath.dirname(path) for path, _ in members] or [""])
    for path, opener in members:
        name = f"{item.name}/{path}"
        folder, slash, _ = path.removeprefix(shared).lstrip("/").partition("/")
        try:
            with opener() as source, _unpacked(source, item.reading) as stream:
                url = item.url and f"{item.url}/{quote(path)}"
                for piece in read_item(item.inner(name, posixpath.basename(path), stream, url)):
                    if piece[0] == DOCUMENT and slash:
                        piece[2]["folder"] = folder
                    yield piece
        except ExpansionError:
            raise
        except Exception as error:  # One damaged member does not lose the others.
            yield SKIPPED, name, explain(error)
