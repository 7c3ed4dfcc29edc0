"""Takes files out of archives, and messages out of mailboxes, by the ids that reading gave them."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection
from typing import BinaryIO

from textlode.reading.formats import read_file
from textlode.reading.formats.items import FileReading, Item, file_type
from textlode.reading.limits import Limits

_CONTAINERS = ("zip", "tar", "7z", "compressed", "mbox", "warc")


def take_members(path: str, ids: Collection[str], take: Callable[[str, str, BinaryIO], None]) -> None:
    """Call ``take`` with the id, the extension and the content of each of these members of a file."""
    seen: Counter[str] = Counter()

    def opens(item: Item, format: str) -> bool:
        if format in _CONTAINERS and (item.name not in ids or format in ("mbox", "warc")):
            return True
        seen[item.name] += 1
        if (id := f"{item.name}#{seen[item.name]}" if seen[item.name] > 1 else item.name) in ids:
            take(id, file_type(item.file_name) or "eml" * (format == "mail"), item.stream)
        return False

    with tempfile.TemporaryDirectory() as scratch:
        reading = FileReading(Limits(), scratch, watch=lambda seconds: None)
        reading.opens = opens
        for _ in read_file(path, path, path, None, reading):
            pass
