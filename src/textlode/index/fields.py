"""Field types, and how they are inferred."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from textlode.core.errors import InputError, check_choice
from textlode.index import cells
from textlode.kernels.strings import Strings

TEXT, KEYWORD, NUMBER, DATE, STORED = TYPES = ("text", "keyword", "number", "date", "stored")
# A field that starts with an underscore and has no type is hidden: it is the package's own, and users never see it.
ID, SOURCE, CONTENT = "id", "_source", "_content"
MAX_FIELDS = 2000

_BY_NAME = dict.fromkeys(["id", "path", "url", "label", "labels"], KEYWORD) | {"html": STORED}
_ALWAYS_TEXT = ("text", "title", "headings", "th", "anchors")
_ISO_DATE = re.compile(rb"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.{0,20})?")
_BY_TAG = {cells.LIST: KEYWORD, cells.NUMBER: NUMBER, cells.DATE: DATE}
_DOUBTFUL = list(cells.JSON + b"0123456789")  # the first bytes that do not settle a cell's type
_SAMPLE = 1000


def check_types(types: Mapping[str, str]) -> None:
    for name, kind in types.items():
        check_choice(f"type for the field {name!r}:", kind, [KEYWORD] if name == ID else TYPES)


def fit(names: Collection[str]) -> bool:
    """Whether an index can hold all these fields. ``language`` is not counted, since the index itself may add it."""
    return sum(not name.startswith("_") and name != "language" for name in names) <= MAX_FIELDS


def check_count(names: Collection[str]) -> None:
    if not fit(names):
        raise InputError(f"An index holds at most {MAX_FIELDS:,} fields. Nest rarely used values under one field.")


def all_fit(values: Strings, kind: str | None) -> bool:
    """True only if no cell could get a note for not being of its field's type."""
    tag = {NUMBER: cells.NUMBER, DATE: cells.DATE}.get(kind or "")
    return not tag or bool((cells.first_bytes(values) == tag[0]).all())


def infer_type(name: str, values: Strings, strings_are: str = TEXT) -> str | None:
    """The type that most of a new field's values have, or None while they are all missing or blank."""
    tags = cells.first_bytes(values)
    present = np.flatnonzero((tags != cells.NULL[0]) & (tags != 0))
    if not len(present):
        return None
    if name.startswith("_"):
        return STORED
    if name.lower() in _BY_NAME:
        return _BY_NAME[name.lower()]
    if name.lower() in _ALWAYS_TEXT:
        return TEXT
    sample = present[:: len(present) // _SAMPLE + 1]
    doubtful = sample[np.isin(tags[sample], _DOUBTFUL)]
    spans = zip(values.offsets[doubtful].tolist(), values.offsets[doubtful + 1].tolist(), strict=True)
    votes = Counter(_type_of(values.data[start : min(stop, start + 64)].tobytes()) for start, stop in spans)
    votes.update({kind: np.count_nonzero(tags[sample] == tag[0]) for tag, kind in _BY_TAG.items()})
    votes[TEXT] += len(sample) - votes.total()
    kind = max(TYPES, key=votes.__getitem__)
    if not votes[kind]:  # There are only marks such as n/a.
        return None
    return strings_are if kind == TEXT else kind


def _type_of(cell: bytes) -> str | None:
    if cell.startswith(cells.NO_VALUE):
        return None
    if cell[:1] == cells.JSON:
        return KEYWORD if cell[1:].startswith((b"true", b"false")) else STORED
    return DATE if _ISO_DATE.fullmatch(cell) else TEXT
