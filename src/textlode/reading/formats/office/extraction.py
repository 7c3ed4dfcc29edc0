"""The state of reading one office file: its text so far, and the parts that could not be read."""

import re
from collections.abc import Callable
from typing import NamedTuple

from textlode.core.errors import NOT_A_DOCUMENT, UnreadableError
from textlode.documents.outline import find_headings, heading_fields
from textlode.reading.formats import explain, read_item
from textlode.reading.formats.attached import table_text, visible_texts
from textlode.reading.formats.items import DOCUMENT, NO_TEXT, SKIPPED, TABLE, ExpansionError, Item, Piece, Pieces, Table
from textlode.reading.formats.office.flow import Flow

PASSWORD = "it needs a password"
CUT_SHORT = "damaged: it is cut short"
_DEFAULT_TITLE = re.compile(r"Slide \d+|PowerPoint Presentation|Word Document")


class _Guard(NamedTuple):
    extraction: "Extraction"
    name: str
    depth: int | None  # of the flow before the part, if it writes paragraphs

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is not None:
            if isinstance(error, ExpansionError | MemoryError) or not isinstance(error, Exception):
                return False
            self.extraction.problems.append((self.name, *explain(error)))
        if self.depth is not None:
            self.extraction.flow.close_to(self.depth)
            self.extraction.flow.end_paragraph()
        return True


class Extraction:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.flow = Flow()
        self.details: dict[str, str] = {}  # title, author and date
        self.problems: list[tuple[str, str, bool]] = []  # the part, the reason, and whether to try again

    def guard(self, name: str) -> "_Guard":
        """If this part of the file is damaged, that is reported and the reading goes on after it."""
        return _Guard(self, name, None)

    def part(self, name: str, is_note: bool = False) -> "_Guard":
        """Guard a part whose paragraphs go into the body, or into a note."""
        guard = _Guard(self, name, self.flow.depth)
        if is_note:
            self.flow.open_aside(is_note)
        return guard

    def inner(self, name: str, data: bytes = b"") -> Item:
        """An object that is embedded in this file."""
        if self.item.depth >= self.item.reading.limits.depth:
            raise UnreadableError(f"nested in over {self.item.reading.limits.depth} archives or attachments")
        return self.item.inner(f"{self.item.name}/{name}", name, data)

    def nest(self, name: str, read: Callable[["Extraction"], None]) -> None:
        """Read an embedded object that is not a file of its own, but a folder in this one."""
        with self.guard(name):
            inner = Extraction(self.inner(name))
            with inner.guard(""):
                read(inner)
            self.flow.add_aside(inner.flow.text(), is_note=True)
            self.problems += [(f"{name}/{part}".rstrip("/"), reason, retry) for part, reason, retry in inner.problems]

    def embed(self, name: str, data: bytes) -> None:
        """Add the text of an embedded file of any format."""
        inner = self.inner(name, data)
        reading = self.item.reading
        sheet, reading.sheet = reading.sheet, None  # The option is for the workbook around it.
        try:
            pieces = list(read_item(inner))
        finally:
            reading.sheet = sheet
        for kind, where, content in pieces:
            if kind == DOCUMENT:
                self.flow.add_aside("\n\n".join(filter(None, visible_texts(content))), is_note=True)
            elif kind == TABLE:
                self.flow.add_aside(table_text(inner, Table(*content)), is_note=True)
            elif kind == SKIPPED and content[0] != NO_TEXT:
                self.problems.append((where.removeprefix(f"{self.item.name}/"), content[0], content[1]))

    def report(self) -> list[Piece]:
        """Objects that hold no documents, such as sounds and pictures, are no loss."""
        first: dict[str, tuple[str, bool]] = {}
        for part, reason, retry in self.problems:
            first.setdefault(part, (reason, retry))
        parts: dict[tuple[str, bool], list[str]] = {}
        for part, problem in first.items():
            parts.setdefault(problem, []).append(part)
        return [
            self.item.read_in_part(f"{reason} ({name}{f' and {len(more):,} more' if more else ''})", retry)
            for (reason, retry), (name, *more) in parts.items()
            if reason != NOT_A_DOCUMENT
        ]

    def pieces(self) -> Pieces:
        if not (text := self.flow.text()):
            losses = (problem for problem in self.problems if problem[1] != NOT_A_DOCUMENT)
            _, reason, retry = next(losses, ("", NO_TEXT, False))
            yield SKIPPED, self.item.name, (reason, retry)
            return
        if _DEFAULT_TITLE.fullmatch(self.details.get("title", "")):
            del self.details["title"]
        headings = find_headings(text, self.flow.titles) if self.flow.titles else []
        yield self.item.document(text, **heading_fields(headings), **self.details)
        yield from self.report()
