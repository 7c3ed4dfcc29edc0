"""The manifest: the one file that says what an index is. A commit replaces it, and changes no other file."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import xxhash

from textlode.core.errors import DamagedFileError, InputError, StorageError, check_choice
from textlode.index import fields
from textlode.index.array_file import FileRef
from textlode.index.codecs import CODECS

FORMAT_VERSION = 2
MAX_WEIGHT = 7
DEFAULT_WEIGHTS = {"title": 2}
KINDS = ("segment", "deleted", "side", "attachment")
FILE_NAME = re.compile(rf"[0-9a-f]{{16}}\.({'|'.join(KINDS)})")
_HEADER = re.compile(rb"textlode index (\d{1,9}) ([0-9a-f]{16})")


@dataclass(unsafe_hash=True)  # never changed, but a frozen one is slower to make
class SegmentRef:
    file: FileRef
    deleted: FileRef | None = None


@dataclass(frozen=True)
class Manifest:
    analyzer: dict[str, Any]  # the Analyzer's settings
    fingerprint: str  # the Analyzer's behaviour when the segments were built
    codec: str
    weights: dict[str, int]  # how many times a text field counts, by its name in lower case
    fields: dict[str, str]  # each field's type
    generation: int = 0
    segments: list[SegmentRef] = field(default_factory=list)  # oldest first
    side_columns: dict[str, FileRef] = field(default_factory=dict)
    attachments: dict[str, FileRef] = field(default_factory=dict)
    version: int = FORMAT_VERSION  # of the format

    def weight(self, name: str) -> int:
        return self.weights.get(name.lower(), 1)

    def files(self) -> list[FileRef]:
        own = [file for segment in self.segments for file in (segment.file, segment.deleted) if file]
        return [*own, *self.side_columns.values(), *self.attachments.values()]

    def encode(self) -> bytes:
        body = json.dumps(self, default=vars).encode()
        return f"textlode index {FORMAT_VERSION} {xxhash.xxh3_64_hexdigest(body)}\n".encode() + body

    @classmethod
    def decode(cls, content: bytes, where: str) -> "Manifest":
        first_line, _, body = content.partition(b"\n")
        header = _HEADER.fullmatch(first_line)
        if header and int(header[1]) > FORMAT_VERSION:
            raise StorageError(f"{where} was written by a newer textlode (format {int(header[1])}). Upgrade textlode.")
        if header and int(header[1]) and header[2].decode() == xxhash.xxh3_64_hexdigest(body):
            with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                if (manifest := cls._from_json(json.loads(body) | {"version": int(header[1])}))._is_sound():
                    return manifest
        raise DamagedFileError(f"{where} is damaged. Restore it from a backup, or index again into a new folder.")

    @classmethod
    def _from_json(cls, values: dict[str, Any]) -> "Manifest":
        values["segments"] = [
            SegmentRef(FileRef(**entry["file"]), None if entry["deleted"] is None else FileRef(**entry["deleted"]))
            for entry in values["segments"]
        ]
        for group in ("side_columns", "attachments"):
            values[group] = {name: FileRef(**entry) for name, entry in values[group].items()}
        return cls(**values)

    def _is_sound(self) -> bool:
        """Whether its values have their types, and it names no file outside its folder."""
        files = self.files()
        return (
            all(FILE_NAME.fullmatch(file.name) and type(file.checksum) is str for file in files)
            and {type(self.generation), *(type(number) for file in files for number in (file.size, file.footer))}
            == {int}
            and all(type(file.page_bits) is int and 0 < file.page_bits < 64 for file in files)
            and self.codec in CODECS
            and set(self.fields.values()) <= set(fields.TYPES)
            and self.side_columns.keys() <= self.fields.keys()
            and all(type(weight) is int and 0 < weight <= MAX_WEIGHT for weight in self.weights.values())
        )


def new_manifest(
    analyzer: dict[str, Any], fingerprint: str, codec: str, weights: Mapping[str, int], types: Mapping[str, str]
) -> Manifest:
    check_choice("codec", codec, CODECS)
    fields.check_types(types)
    if not all(weight in range(1, MAX_WEIGHT + 1) for weight in weights.values()):
        raise InputError(
            f"An index's field weights are whole numbers from 1 to {MAX_WEIGHT}. "
            "For others, search with ranking=BM25(weights=...)."
        )
    given = {name.lower(): int(weight) for name, weight in weights.items()}
    return Manifest(analyzer, fingerprint, codec, DEFAULT_WEIGHTS | given, {fields.ID: fields.KEYWORD, **types})
