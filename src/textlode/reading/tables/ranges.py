"""A range of a large table's file, so that several workers can read the one file."""

from dataclasses import dataclass, field
from pathlib import Path

from textlode.core.errors import UnreadableError

LOCAL_IDS = b"local ids"  # in a table's metadata: other files of its kind may well have the same numbers as ids


@dataclass
class InferredSchema:
    """What the rows read so far have settled about a table."""

    kinds: dict[str, str] = field(default_factory=dict)  # of columns: number, date and so on
    conventions: dict[str, str] = field(default_factory=dict)  # such as the order of day and month
    text: list[str] = field(default_factory=list)  # the columns that hold the prose

    def fits(self, earlier: "InferredSchema", given: "InferredSchema") -> bool:
        """Whether rows that led from ``given`` to this schema would have been read alike after ``earlier``."""

        def agrees(own: dict[str, str], known: dict[str, str], told: dict[str, str]) -> bool:
            return all(known[name] in (own.get(name), told.get(name)) for name in known.keys() & self.kinds.keys())

        return (
            agrees(self.kinds, earlier.kinds, given.kinds)
            and agrees(self.conventions, earlier.conventions, given.conventions)
            and (not self.text or not earlier.text or self.text == earlier.text)
        )

    def after(self, earlier: "InferredSchema") -> "InferredSchema":
        conventions = {name: own for name, own in earlier.conventions.items() if self.kinds.get(name) != "text"}
        return InferredSchema(earlier.kinds | self.kinds, conventions | self.conventions, earlier.text or self.text)


@dataclass
class TableRange:
    """Whole rows, from one byte of a file to another; in Parquet, from one row group to another.

    The reader starts from ``schema`` and updates it. ``earlier`` counts the rows before the range that have some ids.
    Messages count lines from the range's start.
    """

    start: int
    stop: int
    schema: InferredSchema = field(default_factory=InferredSchema)
    earlier: dict[str, int] = field(default_factory=dict)
    repeats: dict[str, int] = field(default_factory=dict)  # for an id of several of its rows, how many follow the first
    has_numbered_ids: bool = False  # whether some of its own ids end as ``7#2`` does
    bad_lines: int = 0  # how many were passed over
    is_refused: bool = False

    def read(self, path: str) -> bytes:
        with Path(path).open("rb") as stream:
            stream.seek(self.start)
            return stream.read(self.stop - self.start)

    def refuse(self) -> UnreadableError:
        """Note that the file must be read whole, as one in another encoding or with stray quotation marks must."""
        self.is_refused = True
        return UnreadableError("it cannot be read in parts")
