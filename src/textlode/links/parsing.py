"""Reads the ``links`` field of pages."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.strings import Strings, StringTable

_QUOTE, _BACKSLASH, _OPEN, _CLOSE, _COMMA, _SPACE = b'"\\[], '


class Links(NamedTuple):
    """Page ``p`` has the links ``starts[p]`` to ``starts[p + 1]``. Link ``l`` reads ``texts[wording[l]]`` and names
    ``targets[spelling[l]]``."""

    starts: np.ndarray
    targets: StringTable
    spelling: np.ndarray
    texts: StringTable
    wording: np.ndarray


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
        if isinstance(target, float) and target.is_integer():  # as a column of ids with gaps has them
            target = int(target)
        if type(target) in (str, int) and target != "":
            pairs.append((str(target), " ".join(anchor.split()) if isinstance(anchor, str) else ""))
    return json.dumps(pairs, ensure_ascii=False).encode(errors="replace")


def _split(text: str) -> list[str]:
    """A comma may be part of a URL, so it separates only other things."""
    parts = [part.strip(",") for part in text.replace(";", " ").split()]
    return [piece for part in parts for piece in ([part] if "://" in part else part.split(","))]


def parse(texts: Strings) -> Links:
    """Read one JSON text a page. Pairs, which the readers write, need no Python object for a link."""
    starts, bounds, pairs = _find_pairs(texts.data, texts.offsets)
    if not pairs.all():
        others = np.flatnonzero(~pairs)
        return parse(replaced(texts, others, [as_json(json.loads(texts[page])) for page in others.tolist()]))
    parts = Strings(texts.data, bounds)  # for each link: its target, a gap, its text, a gap
    targets, anchors = (parts.take(np.arange(first, len(parts), 4)) for first in (0, 2))
    return Links(starts, *_distinct(targets), *_distinct(anchors))


def _distinct(escaped: Strings) -> tuple[StringTable, np.ndarray]:
    """The different strings, with JSON's escapes undone, and each one's number."""
    table = StringTable()
    numbers, found = table.add(escaped), table.strings
    marks = np.flatnonzero(found.data[: found.offsets[-1]] == _BACKSLASH)
    odd, table = np.unique(np.searchsorted(found.offsets, marks, "right") - 1), StringTable()
    plain = [json.loads(f'"{text}"').encode(errors="replace") for text in found.take(odd).tolist()]
    return table, table.add(replaced(found, odd, plain))[numbers]


def replaced(strings: Strings, places: np.ndarray, new: Sequence[bytes]) -> Strings:
    if not len(places):
        return strings
    numbers = np.arange(len(strings))
    numbers[places] = len(strings) + np.arange(len(places))
    return Strings.concatenate([strings, Strings.from_bytes(new)]).take(numbers)


@kernel
def _find_pairs(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In valid JSON texts: each one's first link, where every string starts and ends, and which texts are all pairs."""
    starts, pairs = np.zeros(len(offsets), np.int64), np.ones(len(offsets) - 1, np.bool_)
    bounds, count = np.empty((offsets[-1] - offsets[0]) // 3 * 2 + 3, np.int64), 0
    for page in range(len(pairs)):
        at, stop, depth, strings = offsets[page], offsets[page + 1], 0, 0
        while at < stop and pairs[page]:
            byte = data[at]
            at += 1
            if byte == _QUOTE and depth == 2:
                bounds[count] = at
                while at < stop and data[np.uint64(at)] != _QUOTE:
                    at += 2 if data[np.uint64(at)] == _BACKSLASH else 1
                bounds[count + 1] = min(at, stop)
                at, count, strings = at + 1, count + 2, strings + 1
            elif byte == _OPEN and depth < 2:
                depth, strings = depth + 1, 0
            elif byte == _CLOSE and (depth == 1 or strings == 2):
                depth -= 1
            elif byte != _COMMA and byte > _SPACE:
                pairs[page] = False
        starts[page + 1] = count // 4
    bounds[count] = offsets[-1]
    return starts, bounds[: count + 1].copy(), pairs
