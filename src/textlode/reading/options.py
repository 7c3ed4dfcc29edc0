"""What a user may say about how files are read."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

from textlode.core.decoding import codec_named
from textlode.core.errors import InputError, check_choice, check_number
from textlode.reading.formats import READERS
from textlode.reading.limits import Limits

DEFAULT_PASSAGE_WORDS = 200
_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of ``read``, which describes them."""

    id: str | None = None
    text: Sequence[str] = ()
    sheet: str | int | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    dates: str | None = None
    decimal: str | None = None
    prefix_ids: bool = False
    passages: int | None = None
    overlap: int | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    own_cells: str | None = None
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        for name in ("text", "include", "exclude"):
            value = getattr(self, name) or ()
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        for name in ("passages", "overlap", "header_row"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), zero=True, whole=True)
        object.__setattr__(self, "passages", DEFAULT_PASSAGE_WORDS if self.passages is True else self.passages or None)
        if self.passages and self.overlap and self.overlap >= self.passages:
            raise InputError(
                f"An overlap of {self.overlap} words leaves no room in passages of {self.passages}. Give a smaller one."
            )
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _delimiter(self.delimiter))
        if self.encoding is not None and not (isinstance(self.encoding, str) and codec_named(self.encoding)):
            raise InputError(f"Unknown encoding {self.encoding!r}. Use a name such as utf-8, cp1252 or shift_jis.")
        for name, choices in (
            ("format", READERS),
            ("dates", ("dmy", "mdy")),
            ("decimal", ("point", "comma")),
            ("own_cells", ("written", "typed")),
        ):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)

    @property
    def conventions(self) -> dict[str, str | None]:
        return {"number": self.decimal, "date": self.dates}

    def to_json(self) -> str:
        """Those that differ from their defaults. Equal options give the same text."""
        defaults = asdict(ReadOptions())
        return json.dumps({name: value for name, value in asdict(self).items() if value != defaults[name]})

    @classmethod
    def from_json(cls, text: str) -> Self:
        values = json.loads(text or "{}")
        return cls(**values | {"limits": Limits(**values.get("limits", {}))})


def _delimiter(given: object) -> str:
    """The character that was given, or named."""
    character = _DELIMITERS.get(str(given).lower(), given)
    if not isinstance(character, str) or len(character) != 1 or character in '"\r\n\0':
        raise InputError(f"delimiter is the one character between cells, such as ';' or tab, not {given!r}.")
    return character
