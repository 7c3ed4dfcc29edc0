"""Files inside other files. A member is named as if the archive were a folder."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textlode.core.errors import UnreadableError
from textlode.reading.formats import explain, read_item
from textlode.reading.formats.items import (
    DOCUMENT,
    SKIPPED,
    ExpansionError,
    Item,
    Piece,
    Pieces,
    file_type,
    is_hidden,
    not_supported,
)
from textlode.reading.formats.unpacking import decompressed, find, spooled
from textlode.reading.formats.unsupported import name_of_package

if TYPE_CHECKING:
    from tarfile import TarFile, TarInfo

Members = list[tuple[str, Callable[[], Iterator[bytes]]]]  # each one's path, and what gives its bytes
_CHUNK = 1 << 20
_TAR_MAGIC, _TAR_MAGIC_AT = re.compile(rb"ustar[\0 ]"), 257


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


def _damaged(item: Item) -> Piece:
    """Unlike ``read_in_part``, this lets an index keep the documents that it had from the damaged stretch."""
    return SKIPPED, item.name, ("damaged or cut short; what could be unpacked was read", False)


def read_compressed(item: Item, format: str | None) -> Pieces:
    """gzip, bzip2 or xz around one file, which keeps the outer name as its id."""
    stem, _, suffix = item.file_name.rpartition(".")
    file_name = stem if suffix.lower() in ("gz", "bz2", "xz") else item.file_name
    damage: list[Exception] = []
    with spooled(decompressed(item.stream, damage), item.reading) as stream:
        if damage and not stream.read(1):
            raise damage[0]
        yield from read_item(item.inner(item.name, file_name, stream, item.url.removesuffix(f".{suffix}")), format)
    if damage:
        yield _damaged(item)


def read_zip(item: Item) -> Pieces:
    import zipfile

    from textlode.reading.formats import zip_files

    try:
        archive = zipfile.ZipFile(item.stream)
        members, chunks = archive.infolist(), partial(zip_files.member_chunks, archive)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        archive, members = None, list(zip_files.salvaged_members(item.stream, item.reading))
        chunks = partial(zip_files.salvaged_chunks, item.stream)
        if not members:
            raise
    names = zip_files.names_of(members)
    if package := name_of_package(names, file_type(item.file_name)):
        raise not_supported(package)
    if "[Content_Types].xml" in names or "mimetype" in names:  # An office document under another name.
        yield from read_item(item, "excel" if "xl/workbook.xml" in names else "office")
        return
    files = [(name, partial(chunks, each)) for name, each in zip(names, members, strict=True) if not name.endswith("/")]
    check_archive(item, len(files), sum(member.file_size for member in members))
    yield from read_members(item, list(files))
    if not archive:
        yield _damaged(item)


def read_tar(item: Item) -> Pieces:
    """tarfile stops at a damaged header, mostly as if that were the end, so it is started again at the next one."""
    import tarfile

    files: Members = []
    size, start, is_damaged = item.stream.seek(0, os.SEEK_END), 0, False
    while start < size:
        end = item.stream.seek(start)
        try:
            archive = tarfile.TarFile(fileobj=item.stream, errors="replace")
            for member in archive:
                item.reading.alive()
                end = archive.offset
                if member.isfile():
                    files.append((member.name, partial(_tar_chunks, archive, member)))
                    check_archive(item, len(files), 0)
        except tarfile.ReadError:
            is_damaged = True
        item.stream.seek(end)
        is_damaged |= any(item.stream.read(tarfile.BLOCKSIZE))
        found = find(item.stream, _TAR_MAGIC, end + tarfile.BLOCKSIZE)
        start = max(found - _TAR_MAGIC_AT, end + 1) if found < size else size
    yield from read_members(item, files)
    if is_damaged:
        yield _damaged(item)


def _tar_chunks(archive: "TarFile", member: "TarInfo") -> Iterator[bytes]:
    if source := archive.extractfile(member):
        yield from iter(lambda: source.read(_CHUNK), b"")


def check_archive(item: Item, members: int, size: int) -> None:
    """Refuse one that says that it has too many members, or too many bytes in them."""
    if members > item.reading.limits.members:
        raise UnreadableError(f"it holds over {item.reading.limits.members:,} files; unpack it yourself")
    if size > item.reading.may_unpack:
        item.reading.unpacked(size)


def read_members(item: Item, members: Members) -> Pieces:
    from urllib.parse import quote

    members = [(posixpath.normpath("/" + path.replace("\\", "/"))[1:], opener) for path, opener in members]
    members = [(path, opener) for path, opener in members if not any(map(is_hidden, path.split("/")))]
    shared = posixpath.commonpath([posixpath.dirname(path) for path, _ in members] or [""])
    for path, opener in members:
        name = f"{item.name}/{path}"
        folder, slash, _ = path.removeprefix(shared).lstrip("/").partition("/")
        try:
            with spooled(opener(), item.reading) as stream:
                url = item.url and f"{item.url}/{quote(path)}"
                for piece in read_item(item.inner(name, posixpath.basename(path), stream, url)):
                    if piece[0] == DOCUMENT and slash:
                        piece[2]["folder"] = folder
                    yield piece
        except ExpansionError:
            raise
        except Exception as error:  # One damaged member does not lose the others.
            yield SKIPPED, name, explain(error)
