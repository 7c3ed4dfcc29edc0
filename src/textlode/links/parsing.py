"""Reads the ``links`` field of pages."""

import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textlode.core.strings import Strings

_PAIRS = pa.schema([("links", pa.list_(pa.list_(pa.string())))])
_LARGE = pa.large_list(pa.large_list(pa.large_string()))
_BLOCK_BYTES = 1 << 20


class Links(NamedTuple):
    """Page ``p`` has the links ``starts[p]`` to ``starts[p + 1]``."""

    starts: np.ndarray
    targets: Strings
    anchors: Strings


def as_json(value: Any) -> bytes:
    """A page's links as JSON pairs of target and anchor text.

    A link is such a pair, a target alone, or a mapping with ``url`` or ``href``, and ``text`` or ``anchor``.
    A string is JSON, or targets parted by spaces, commas or semicolons.
    """
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith(("[", "{")) else _split(value)
        except (ValueError, RecursionError):
            value = _split(value)
    pairs = []
    for link in value if isinstance(value, list | tuple) else [value]:
        if isinstance(link, Mapping):
            link = [link.get("url", link.get("href")), link.get("text", link.get("anchor"))]
        target, anchor = [*link, None, None][:2] if isinstance(link, list | tuple) else (link, None)
        if isinstance(target, str | int) and target != "":
            pairs.append((str(target), " ".join(anchor.split()) if isinstance(anchor, str) else ""))
    return json.dumps(pairs, ensure_ascii=False).encode(errors="replace")


def _split(text: str) -> list[str]:
    """A comma may be part of a URL, so it parts only other things."""
    parts = [part.strip(",") for part in text.replace(";", " ").split()]
    return [piece for part in parts for piece in ([part] if "://" in part else part.split(","))]


def parse(texts: Sequence[bytes]) -> Links:
    """Read one JSON text a page. Pairs, which the readers write, need no Python object for a link."""
    with suppress(pa.ArrowInvalid):
        return _parse_pairs(texts)
    return _parse_pairs([as_json(json.loads(text)) for text in texts])


def _parse_pairs(texts: Sequence[bytes]) -> Links:
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    lines = io.BytesIO(b'{"links":%b}' % b'}\n{"links":'.join([b"[]", *texts]))
    blocks = ReadOptions(block_size=_BLOCK_BYTES + 2 * max(map(len, texts), default=0))
    pages = read_json(lines, blocks, ParseOptions(explicit_schema=_PAIRS))["links"].cast(_LARGE).combine_chunks()
    links = pages.values
    if links.values.null_count or np.any(np.diff(_offsets(links)) != 2):
        raise pa.ArrowInvalid("not pairs")
    parts = Strings.borrow(links.values)
    return Links(_offsets(pages)[1:], *(parts.take(np.arange(first, len(parts), 2)) for first in (0, 1)))


def _offsets(lists: pa.LargeListArray) -> np.ndarray:
    return np.frombuffer(lists.buffers()[1], np.int64, len(lists) + 1) if len(lists) else np.zeros(1, np.int64)
