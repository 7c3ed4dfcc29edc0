"""The names under which an index stores vectors.

A space has a header, ``meaning/NAME``, whose ``token`` changes whenever its vectors change their meaning, and the
points of each segment in ``meaning/NAME/TOKEN/SEGMENT``. So vectors stay on disk only as long as their documents' text.
"""

import os
from collections.abc import Mapping
from typing import Any

from textlode.index.array_file import ArrayFile, Contents
from textlode.index.segment import LiveSegment

PREFIX = "meaning/"


def segment_name(part: LiveSegment) -> str:
    return part.segment.file.reference.name


def new_header(**info: Any) -> Contents:
    return Contents({"token": os.urandom(8).hex(), **info})


def points_name(space: str, header: ArrayFile | Contents, segment: str = "") -> str:
    return f"{space}/{header.info['token']}/{segment}"


def stored_points(files: Mapping[str, ArrayFile], space: str) -> dict[str, ArrayFile]:
    """The files of points that go with a space's header, by their segments' names."""
    if space not in files:
        return {}
    start = points_name(space, files[space])
    return {name.removeprefix(start): file for name, file in files.items() if name.startswith(start)}
