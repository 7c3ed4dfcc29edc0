"""The compound file around an old Office document: a small file system, with a folder for each embedded object."""

import io
import struct
from contextlib import suppress
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from textlode.reading.formats.office.code_pages import codec_of

_CODE_PAGE, _TITLE, _AUTHOR, _CREATED = 1, 2, 4, 12  # in the summary
_STRING, _WIDE_STRING, _MOST_PROPERTIES = 30, 31, 100
_FIRST_YEAR = 1980  # A date that was never set is in 1601.


class Storage:
    """A folder in a compound file. Its streams and folders are named in lower case."""

    def __init__(self, file: Any, entry: Any, path: list[str]) -> None:
        self.file = file
        self.path = path
        self.entries = {own.name.lower(): own for own in entry.kids}

    @classmethod
    def of(cls, data: bytes) -> "Storage":
        import olefile

        file = olefile.OleFileIO(io.BytesIO(data))
        return cls(file, file.root, [])

    def read(self, name: str) -> bytes:
        """A stream, or nothing if there is none of this name."""
        return self.file.openstream([*self.path, name]).read() if name in self.entries else b""

    def folders(self) -> dict[str, "Storage"]:
        return {name: Storage(self.file, own, [*self.path, name]) for name, own in self.entries.items() if own.kids}

    @cached_property
    def _summary(self) -> dict[int, bytes]:
        """The values that matter, each after its type. olefile would parse all, and a damaged list without end."""
        with suppress(Exception):  # The text does not depend on it.
            data = self.read("\x05summaryinformation")
            section = data[int.from_bytes(data[44:48], "little") :]
            count = min(int.from_bytes(section[4:8], "little"), _MOST_PROPERTIES)
            places = dict(struct.iter_unpack("<II", section[8 : 8 + 8 * count]))
            return {key: section[places[key] :] for key in (_CODE_PAGE, _TITLE, _AUTHOR, _CREATED) if key in places}
        return {}

    def codec(self) -> str:
        return codec_of(int.from_bytes(self._summary.get(_CODE_PAGE, b"")[4:6], "little") or 1252)

    def _string(self, key: int) -> str:
        value = self._summary.get(key, b"")
        kind, size = int.from_bytes(value[:2], "little"), int.from_bytes(value[4:8], "little")
        size, codec = (2 * size, "utf-16-le") if kind == _WIDE_STRING else (size, self.codec())
        text = value[8 : 8 + size].decode(codec, "replace") if kind in (_STRING, _WIDE_STRING) else ""
        return text.partition("\0")[0].strip()

    def details(self) -> dict[str, str]:
        """Title, author and date."""
        details = {"title": self._string(_TITLE), "author": self._string(_AUTHOR)}
        ticks = int.from_bytes(self._summary.get(_CREATED, b"")[4:12], "little")
        with suppress(OverflowError):
            if (created := date(1601, 1, 1) + timedelta(seconds=ticks // 10**7)).year >= _FIRST_YEAR:
                details["date"] = created.isoformat()
        return details
