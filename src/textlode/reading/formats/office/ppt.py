"""PowerPoint 97 to 2003 ([MS-PPT]). A file keeps old versions of slides, so only those in its directory are read."""

import struct
import zlib
from collections.abc import Iterable, Iterator

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import not_supported
from textlode.reading.formats.office.extraction import PASSWORD, Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, RAISED
from textlode.reading.formats.office.records import Record, descendants, records, word_art
from textlode.reading.formats.office.storage import Storage

# Kinds of record.
_DOCUMENT, _SLIDE_ATOM, _SLIDE_ENTRY, _MASTER = 1000, 1007, 1011, 1016
_PLACEHOLDER, _TEXT_REFERENCE, _TEXT_HEADER, _UTF16, _TEXT_STYLE, _LATIN = 3011, 3998, 3999, 4000, 4001, 4008
_STRING, _FOOTERS, _SLIDE_LIST, _USER_EDIT, _OBJECT_DATA, _TAG_DATA, _COMMENT = (
    4026,
    4057,
    4080,
    4085,
    4113,
    5003,
    12000,
)
_SHAPE, _TEXT_BOX = 0xF004, 0xF00D
_FIELDS = (4056, 4087, 4088, 4089, 4090, 4117)  # Each names an asterisk that stands for a number, date or footer.
_TITLES, _FREE_TEXT = (0, 6), 4  # kinds of text
_SHOWN_PLACEHOLDERS = (9, 10)  # a master's footer and header
_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
# The bytes that each property takes, by its bits in a mask.
_PARAGRAPH_SIZES = ((0xF, 2), (0x20, 4), *((1 << bit, 2) for bit in (4, 6, 7, 8, 10, 11, 12, 13, 14, 15)))
_TAB_STOPS, _AFTER_TAB_STOPS = 0x100000, ((0x10000, 2), (0xE0000, 2), (0x200000, 2))
_CHARACTER_SIZES = ((0xFFFF, 2), (0x10000, 2), (0x200000, 2), (0x400000, 2), (0x800000, 2), (0x20000, 2), (0x40000, 4))
_POSITION = 0x80000


def _integer(data: memoryview, at: int = 0) -> int:
    return int.from_bytes(data[at : at + 4], "little")


def _directory(data: memoryview, at: int) -> tuple[dict[int, Record], int]:
    """The newest version of each object by its id, and the id of the document. ``at`` is where the last edit is."""
    offsets: dict[int, int] = {}
    edits: dict[int, int] = {}
    while at not in edits and (edit := next(records(data, at), None)) and edit.kind == _USER_EDIT:
        edits[at] = _integer(edit.body, 16)
        at = _integer(edit.body, 8)
        entries = (own for (own,) in struct.iter_unpack("<I", next(records(data, _integer(edit.body, 12))).body))
        for entry in entries:
            for id, offset in zip(range(entry & 0xFFFFF, (entry & 0xFFFFF) + (entry >> 20)), entries, strict=False):
                offsets.setdefault(id, offset)
    objects = {id: record for id, offset in offsets.items() if (record := next(records(data, offset), None))}
    return objects, next(iter(edits.values()), -1)


def _texts(children: Iterable[Record]) -> list[list[Record]]:
    """The records of each text: its header, its characters, their style and its fields."""
    texts: list[list[Record]] = []
    for record in children:
        if record.kind == _TEXT_HEADER:
            texts.append([])
        if texts:
            texts[-1].append(record)
    return texts


def _shifts(style: memoryview, length: int) -> Iterator[tuple[int, str]]:
    """The length of each run of characters, and whether it is raised or lowered."""
    at = covered = 0
    while covered <= length and at < len(style):
        covered += _integer(style, at)
        mask = _integer(style, at + 6)
        at += 10 + sum(size for bits, size in _PARAGRAPH_SIZES if mask & bits)
        at += 2 + 4 * (_integer(style, at) & 0xFFFF) if mask & _TAB_STOPS else 0
        at += sum(size for bits, size in _AFTER_TAB_STOPS if mask & bits)
    while at < len(style):
        count, mask = _integer(style, at), _integer(style, at + 4)
        at += 8 + sum(size for bits, size in _CHARACTER_SIZES if mask & bits)
        height = int.from_bytes(style[at : at + 2], "little", signed=True) if mask & _POSITION else 0
        at += 2 if mask & _POSITION else 0
        yield count, RAISED if height > 0 else LOWERED if height else ""


class _Presentation:
    def __init__(self, extraction: Extraction) -> None:
        self.extraction = extraction
        self.flow = extraction.flow

    def write_text(self, text: list[Record]) -> None:
        parts = {record.kind: record.body for record in text}
        wide = parts.get(_UTF16, b"")  # Places count UTF-16 units, which the flow pairs up again.
        codes: Iterable[int] = parts[_LATIN] if _LATIN in parts else struct.unpack_from(f"<{len(wide) // 2}H", wide)
        characters = list(map(chr, codes))
        for place in (_integer(record.body) for record in text if record.kind in _FIELDS):
            characters[place : place + 1] = GAP
        level = int(_integer(text[0].body) in _TITLES)
        at = 0
        for count, shift in [*_shifts(parts.get(_TEXT_STYLE, memoryview(b"")), len(characters)), (len(characters), "")]:
            self.flow.shift = shift
            for number, line in enumerate("".join(characters[at : at + count]).split("\r")):
                if number:
                    self.flow.end_paragraph(level)
                self.flow.write(line)
            at += count
        self.flow.end_paragraph(level)

    def write_page(self, page: Record, outline: list[list[Record]], is_master: bool = False) -> None:
        """``outline`` has the texts of a slide's placeholders, which are stored apart from it."""
        left = dict(enumerate(outline))
        is_prompt = False  # such as "Click to add a title"
        for record in descendants(page.body):
            if record.kind == _SHAPE:
                is_prompt = False
            elif record.kind == _PLACEHOLDER:
                is_prompt = is_master and _integer(record.body, 4) & 0xFF not in _SHOWN_PLACEHOLDERS
            elif record.kind == _TEXT_REFERENCE and _integer(record.body) in left:
                self.write_text(left.pop(_integer(record.body)))
            elif record.kind == _TEXT_BOX and not is_prompt:
                for text in _texts(record.children()):
                    if not (is_master and _integer(text[0].body) != _FREE_TEXT):
                        self.write_text(text)
            elif record.kind == _TAG_DATA:
                for comment in record.find(_COMMENT):
                    self.write_strings(comment)
            elif record.kind == _FOOTERS:
                self.write_strings(record)
            else:
                self.flow.add_aside(word_art(record))
        for text in left.values():
            self.write_text(text)

    def write_strings(self, container: Record) -> None:
        """A comment's author and text, or a date, a header and a footer."""
        for string in container.find(_STRING):
            if container.kind == _FOOTERS or string.instance < 2:
                self.flow.add_aside(string.text, is_note=True)

    def read(self, objects: dict[int, Record], document: Record) -> None:
        lists: dict[int, list[tuple[Record, list[Record]]]] = {0: [], 1: [], 2: []}  # slides, masters and notes
        for record in document.children():
            if record.kind == _FOOTERS:
                self.write_strings(record)
            elif record.kind == _SLIDE_LIST and record.instance in lists:
                for own in record.children():
                    if own.kind == _SLIDE_ENTRY:
                        lists[record.instance].append((own, []))
                    elif lists[record.instance]:
                        lists[record.instance][-1][1].append(own)
        notes = {_integer(entry.body, 12): (entry, texts) for entry, texts in lists[2]}
        for number, (entry, texts) in enumerate(lists[0], 1):
            with self.extraction.part(f"slide {number}"):
                slide = _object(objects, entry)
                self.write_page(slide, _texts(texts))
                if own_notes := notes.pop(_integer(next(slide.find(_SLIDE_ATOM)).body, 16), None):
                    self.write_page(_object(objects, own_notes[0]), _texts(own_notes[1]))
        setup = next(document.children()).body  # It names the masters of the notes and of the handouts.
        for id in [*(_integer(entry.body) for entry, _ in lists[1]), _integer(setup, 24), _integer(setup, 28)]:
            if id and id in objects:
                with self.extraction.part("a master slide", is_note=True):
                    self.write_page(objects[id], [], is_master=True)

    def embed(self, name: str, record: Record) -> None:
        data = bytes(record.body)
        if record.instance:  # It is compressed, after its size.
            self.extraction.item.reading.unpacked(size := _integer(record.body))
            data = zlib.decompressobj().decompress(data[4:], size + 1)
        self.extraction.embed(name, data)


def _object(objects: dict[int, Record], entry: Record) -> Record:
    if _integer(entry.body) not in objects:
        raise ValueError("it is missing")
    return objects[_integer(entry.body)]


def read_ppt(extraction: Extraction, storage: Storage) -> None:
    data, user = memoryview(storage.read("powerpoint document")), memoryview(storage.read("current user"))
    if user[12:16] == _ENCRYPTED or "encryptedsummary" in storage.entries:
        raise UnreadableError(PASSWORD)
    presentation = _Presentation(extraction)
    objects, document = _directory(data, _integer(user, 16))
    if document in objects and objects[document].kind == _DOCUMENT and len(objects) > 1:
        presentation.read(objects, objects[document])
    elif "header" in storage.entries:
        raise not_supported("PowerPoint 95")
    else:
        extraction.problems.append(("its list of slides", "damaged: it is missing", False))
        objects = dict(enumerate(records(data)))
        for record in objects.values():
            lists = record.find(_SLIDE_LIST) if record.kind == _DOCUMENT else ()
            outline = [text for own in lists if not own.instance for text in _texts(own.children())]
            if record.is_container:
                presentation.write_page(record, outline, is_master=record.kind == _MASTER)
    for number, record in enumerate((own for own in objects.values() if own.kind == _OBJECT_DATA), 1):
        with extraction.guard(f"object {number}"):
            presentation.embed(f"object {number}", record)
