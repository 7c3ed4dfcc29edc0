"""The names under which an index stores vectors.

A space has a header, ``meaning/NAME``, whose ``token`` changes whenever its vectors change their meaning, and the
vectors of each segment in ``meaning/NAME/TOKEN/SEGMENT``. So vectors are on disk no longer than their text is.
"""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

from textlode.index.array_file import ArrayFile, Contents
from textlode.index.segment import SegmentReader

PREFIX = "meaning/"
EMBEDDINGS = f"{PREFIX}embeddings"

Files: TypeAlias = dict[str, ArrayFile]
File = TypeVar("File")


def is_header(name: str) -> bool:
    return name.count("/") == 1


def in_space(files: Mapping[str, File], space: str) -> dict[str, File]:
    """A space's header and vectors or, for ``PREFIX``, those of all spaces."""
    start = space.removesuffix("/") + "/"
    return {name: file for name, file in files.items() if name == space or name.startswith(start)}


def segment_name(live: SegmentReader) -> str:
    return live.segment.file.reference.name


def new_header(**info: Any) -> Contents:
    return Contents({"token": os.urandom(8).hex(), **info})


def vectors_name(space: str, header: ArrayFile | Contents, segment: str = "") -> str:
    return f"{space}/{header.info['token']}/{segment}"


def segment_files(files: Mapping[str, ArrayFile], space: str) -> Files:
    """The files of vectors that go with a space's header, by their segments' names."""
    if space not in files:
        return {}
    start = vectors_name(space, files[space])
    return {name.removeprefix(start): file for name, file in files.items() if name.startswith(start)}
