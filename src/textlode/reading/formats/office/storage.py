"""The compound file around an old Office document: a small file system, with a folder for each embedded object."""

import io
from contextlib import suppress
from datetime import datetime
from typing import Any

from textlode.reading.formats.office.code_pages import codec_of

_CODE_PAGE, _TITLE, _AUTHOR, _CREATED = 1, 2, 4, 12  # in the summary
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

    def summary(self) -> dict[int, Any]:
        with suppress(Exception):  # The text does not depend on it.
            return self.file.getproperties([*self.path, "\x05SummaryInformation"], convert_time=True)
        return {}

    def codec(self) -> str:
        page = self.summary().get(_CODE_PAGE)
        return codec_of(page & 0xFFFF if isinstance(page, int) else 1252)

    def details(self) -> dict[str, str]:
        """Title, author and date."""
        summary = self.summary()
        details = {}
        for name, value in (("title", summary.get(_TITLE)), ("author", summary.get(_AUTHOR))):
            if isinstance(value, bytes):  # olefile has removed the zero bytes, of UTF-16 too.
                value = value.decode(self.codec().replace("utf-16-le", "latin-1"), "replace")
            if isinstance(value, str):
                details[name] = value.strip("\0 ")
        if isinstance(created := summary.get(_CREATED), datetime) and created.year >= _FIRST_YEAR:
            details["date"] = created.date().isoformat()
        return details
