"""7z archives, by py7zr. Members are packed as one stream, so all are unpacked before any is read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from textlode.core.errors import UnreadableError, import_extra
from textlode.reading.formats.archives import check_archive, read_members
from textlode.reading.formats.items import ExpansionError, Item, Pieces

_MOST_PASSES = 8  # Each starts again after a damaged member.


class _Member:
    """Takes one member's bytes from py7zr."""

    def __init__(self, item: Item, path: Path, size: int) -> None:
        self.reading, self.path, self.left = item.reading, path, size
        path.touch()

    def write(self, data: bytes) -> int:
        self.reading.alive()
        self.left -= len(data)
        if self.left < 0:
            raise ValueError("it is larger than it claims")
        with self.path.open("ab") as file:
            return file.write(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return 0

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        """Nothing is held open."""


class _Unpacker:
    """No name from the archive becomes a path."""

    def __init__(self, item: Item, folder: str, sizes: dict[str, int]) -> None:
        self.item, self.folder, self.sizes = item, folder, sizes
        self.members: dict[str, _Member] = {}
        self.errors: dict[str, Exception] = {}

    def create(self, name: str) -> _Member:
        self.members[name] = _Member(self.item, Path(self.folder, str(len(self.members))), self.sizes.get(name, 0))
        return self.members[name]

    def unpack(self, archive: Any) -> None:
        for _ in range(_MOST_PASSES):
            wanted = [name for name in self.sizes if name not in self.members and name not in self.errors]
            try:
                archive.reset()
                archive.extract(targets=wanted, factory=self)
                return
            except (ExpansionError, OSError):
                raise
            except Exception as error:
                begun = [name for name in wanted if name in self.members]
                self.errors |= dict.fromkeys(begun[-1:] or wanted[:1], error)

    def chunks(self, name: str) -> Iterator[bytes]:
        if name in self.errors or (self.sizes[name] and name not in self.members):
            raise ValueError("it cannot be unpacked")
        if name in self.members:
            with self.members[name].path.open("rb") as file:
                yield from iter(lambda: file.read(1 << 20), b"")


def read_7z(item: Item) -> Pieces:
    py7zr = import_extra("py7zr", "7z")
    try:
        archive = py7zr.SevenZipFile(item.stream)
    except py7zr.PasswordRequired as error:
        raise UnreadableError("it needs a password") from error
    with archive, TemporaryDirectory(dir=item.reading.scratch) as folder:
        if archive.needs_password():
            raise UnreadableError("it needs a password")
        sizes = {each.filename: each.uncompressed for each in archive.list() if each.is_file}
        check_archive(item, len(sizes), sum(sizes.values()))
        unpacker = _Unpacker(item, folder, sizes)
        unpacker.unpack(archive)
        yield from read_members(item, [(name, partial(unpacker.chunks, name)) for name in sizes])
