"""What a user may say about how files are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from textlode.core.errors import InputError, check_choice
from textlode.reading.formats import READERS
from textlode.reading.limits import Limits

DEFAULT_PASSAGE_WORDS = 200
OWN_CELLS = "_own_"  # starts the name of each copy that the option own_cells asks for


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of ``read``, which describes them."""

    id: str | None = None
    text: Sequence[str] = ()
    sheet: str | int | None = None
    format: str | None = None
    dates: str | None = None
    decimal: str | None = None
    prefix_ids: bool = False
    passages: int | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    own_cells: str | None = None
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        for name in ("text", "include", "exclude"):
            value = getattr(self, name) or ()
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if isinstance(self.passages, bool):
            object.__setattr__(self, "passages", DEFAULT_PASSAGE_WORDS if self.passages else None)
        if self.passages is not None and (not isinstance(self.passages, int) or self.passages < 1):
            raise InputError(f"passages is the most words in a passage, from 1 up, not {self.passages!r}.")
        for name, choices in (
            ("format", READERS),
            ("dates", ("dmy", "mdy")),
            ("decimal", ("point", "comma")),
            ("own_cells", ("written", "typed")),
        ):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), choices)
