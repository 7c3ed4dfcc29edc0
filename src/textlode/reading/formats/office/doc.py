"""Word 97 to 2003 ([MS-DOC]), and the plain text of Word 6 and 95."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from textlode.core.decoding import encoding_of
from textlode.core.errors import UnreadableError
from textlode.reading.formats.office.doc_tables import (
    OUTLINE_LEVEL,
    STYLE,
    Lists,
    Properties,
    counted_text,
    formatted_runs,
    integer,
    read_styles,
)
from textlode.reading.formats.office.extraction import PASSWORD, Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, MOST_NESTED, RAISED, RAISED_HALF_POINTS, symbol
from textlode.reading.formats.office.records import descendants, records, word_art
from textlode.reading.formats.office.storage import Storage

_STORIES = ("text", "footnotes", "headers", "macros", "comments", "endnotes", "text boxes", "headers' text boxes")
_FIRST_97 = 106  # the lowest version with the layout of Word 97
_IS_COMPLEX, _IS_ENCRYPTED, _HAS_TABLE_1, _IS_WIDE = 0x4, 0x100, 0x200, 0x1000
# Places in the header's list of tables.
_STYLES, _CHARACTERS, _PARAGRAPHS, _FONTS, _PIECES, _DRAWINGS, _LISTS, _LIST_OVERRIDES = 1, 12, 13, 15, 33, 50, 73, 74
# Codes of properties.
_DELETED, _SCRIPT, _HEIGHT, _CHARACTER_STYLE, _SYMBOL = 0x0800, 0x2A48, 0x4845, 0x4A30, 0x6A09
_IS_FORM_DATA, _DATA_PLACE, _ENDS_ROW = 0x0806, 0x6A03, 0x2417
_MATTER = {_DELETED, _SCRIPT, _HEIGHT, _CHARACTER_STYLE, _SYMBOL, _IS_FORM_DATA}
_FIELD_START, _FIELD_RESULT, _FIELD_END = "\x13\x14\x15"
_TOKEN = re.compile(r"[\0-\x08\x0c-\x15]|[^\0-\x08\x0c-\x15]+")
_END = itemgetter(1)


class _Piece(NamedTuple):
    """The characters from ``first`` to ``last`` stand at ``offset`` in the main stream, in ``width`` bytes each."""

    first: int
    last: int
    offset: int
    width: int


def _pieces(table: bytes, width: int | None) -> list[_Piece]:
    """In Word 97 each piece says its own ``width``."""
    at = 0
    while table[at] == 1:
        at += 3 + integer(table, at + 1, 2)
    count = (integer(table, at + 1) - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    pieces = []
    for number in range(count):
        offset = integer(table, at + 5 + 4 * len(bounds) + 8 * number + 2)
        place = (offset, width) if width else ((offset & 0x3FFFFFFF) // 2, 1) if offset >> 30 & 1 else (offset, 2)
        pieces.append(_Piece(bounds[number], bounds[number + 1], *place))
    return pieces


class _WordFile:
    def __init__(self, extraction: Extraction, storage: Storage) -> None:
        self.extraction = extraction
        self.flow = extraction.flow
        self.storage = storage
        self.main = storage.read("worddocument")
        version, flags = struct.unpack_from("<2xH6xH", self.main)
        if flags & _IS_ENCRYPTED:
            raise UnreadableError(PASSWORD)
        is_97 = version >= _FIRST_97
        self.lengths = struct.unpack_from("<8I", self.main, 0x4C if is_97 else 0x34)
        self.tables = storage.read("1table" if flags & _HAS_TABLE_1 else "0table") if is_97 else b""
        width = 2 if flags & _IS_WIDE else 1  # in Word 95, for the Far East
        if is_97:
            self.pieces = _pieces(self._table(_PIECES), None)
        elif flags & _IS_COMPLEX:
            self.pieces = _pieces(self.main[integer(self.main, 0x160) :], width)
        else:
            self.pieces = [_Piece(0, sum(self.lengths), integer(self.main, 0x18), width)]
        self.codec = "cp1252" if is_97 else self._old_codec()
        self.styles: list[Properties] = []
        self.runs: list[tuple[int, int, Properties]] = []
        self.paragraphs: list[tuple[int, int, Properties]] = []
        self.lists = Lists()
        if is_97:
            self._read_formatting()

    def _old_codec(self) -> str:
        """That of the summary. LibreOffice writes the summary in UTF-8, which the text never is."""
        if (codec := self.storage.codec()) != "utf-8":
            return codec
        text = b"".join(self.main[own.offset : own.offset + own.last - own.first] for own in self.pieces[:100])
        return encoding_of(re.sub(rb"[\0-\x1f]", b" ", text))

    def _table(self, place: int, to_end: bool = False) -> bytes:
        start, size = struct.unpack_from("<II", self.main, 0x9A + 8 * place)
        return self.tables[start : None if to_end and size else start + size]

    def _read_formatting(self) -> None:
        with self.extraction.guard("its formatting"):
            self.styles = read_styles(self._table(_STYLES))
            runs = formatted_runs(self.main, self._table(_CHARACTERS), are_paragraphs=False)
            self.runs = sorted((run for run in runs if not _MATTER.isdisjoint(run[2])), key=_END)
            self.paragraphs = sorted(formatted_runs(self.main, self._table(_PARAGRAPHS), are_paragraphs=True), key=_END)
        with self.extraction.guard("the numbers of its lists"):
            self.lists = Lists(self._table(_LISTS, to_end=True), self._table(_LIST_OVERRIDES))

    def read(self) -> None:
        first = 0
        for name, length in zip(_STORIES, self.lengths, strict=True):
            if length and name != "macros":
                with self.extraction.part(f"its {name}", is_note=name != "text"):
                    self._read_story(first, first + length)
            first += length
        if self.tables:
            with self.extraction.guard("its drawings"):
                self._read_word_art()

    def _read_word_art(self) -> None:
        data, at = memoryview(self._table(_DRAWINGS)), 0
        while drawing := next(records(data, at), None):
            at += 8 + len(drawing.body) + 1  # A byte before each says whether it is in the body or a header.
            for record in descendants(drawing.body):
                self.flow.add_aside(word_art(record), is_note=True)

    def _spans(self, first: int, last: int) -> Iterator[tuple[int, int, int, Properties]]:
        """Characters that are stored together and formatted alike: their offsets, their width and their properties."""
        for piece in self.pieces:
            at = piece.offset + (max(first, piece.first) - piece.first) * piece.width
            stop = piece.offset + (min(last, piece.last) - piece.first) * piece.width
            run = bisect_right(self.runs, at, key=_END)
            while at < stop:
                start, end, properties = self.runs[run] if run < len(self.runs) else (stop, stop, {})
                if at < start:
                    end, properties = start, {}
                else:
                    run += 1
                if (end := min(end, stop)) > at:
                    yield at, end, piece.width, properties
                    at = end

    def _read_story(self, first: int, last: int) -> None:
        in_code: list[bool] = []  # for each open field, whether its code is being read and not its result
        for start, end, width, own in self._spans(first, last):
            self.extraction.item.reading.unpacked(end - start)  # Pieces may share their bytes.
            text = self.main[start:end].decode("utf-16-le" if width == 2 else self.codec, "replace")
            properties = self._style(own.get(_CHARACTER_STYLE)) | own
            is_deleted = properties.get(_DELETED, 0) & 1
            self.flow.shift = _shift(properties)
            for token in _TOKEN.findall(text):
                if token == _FIELD_START:
                    in_code = [*in_code[-MOST_NESTED:], True]
                elif token in (_FIELD_RESULT, _FIELD_END):
                    in_code[-1:] = [False] if token == _FIELD_RESULT and in_code else []
                elif not is_deleted:
                    self._write(token, start, properties, True in in_code)
                start += len(token.encode("utf-16-le")) if width == 2 else len(token)
            if end > len(self.main):
                raise ValueError("it is cut short")

    def _write(self, token: str, offset: int, properties: Properties, is_code: bool) -> None:
        if token == "\x01" and properties.get(_IS_FORM_DATA) and _DATA_PLACE in properties:
            self.flow.write(GAP + _chosen_entry(self._form_data, properties[_DATA_PLACE]) + GAP)
        elif token in ("\r", "\x07", "\x0c", "\x0e"):
            self._end_paragraph(offset, is_cell=token == "\x07")
        elif is_code or token in ("\x05", "\x08"):  # A comment or a floating shape may be anchored within a word.
            return
        elif _SYMBOL in properties:
            font, code = properties[_SYMBOL] & 0xFFFF, properties[_SYMBOL] >> 16
            self.flow.write((symbol(self._font_name(font), code) if code >> 8 in (0, 0xF0) else chr(code)) * len(token))
        else:
            self.flow.write(GAP if token < "\t" and len(token) == 1 else token)

    @cached_property
    def _form_data(self) -> bytes:
        return self.storage.read("data")

    def _font_name(self, number: int) -> str:
        fonts, at = self._table(_FONTS), 4
        for _ in range(number):
            at += 1 + integer(fonts, at, 1)
        return fonts[at + 40 : at + 1 + integer(fonts, at, 1)].decode("utf-16-le", "replace")

    def _style(self, number: int | None) -> Properties:
        return self.styles[number] if number is not None and number < len(self.styles) else {}

    def _end_paragraph(self, offset: int, is_cell: bool) -> None:
        place = bisect_right(self.paragraphs, offset, key=_END)
        _, end, own = self.paragraphs[place] if place < len(self.paragraphs) else (0, 0, {})
        if end - offset > 2:  # a page break within a paragraph
            self.flow.line.append("\n")
            return
        properties = self._style(own.get(STYLE)) | own
        outline = properties.get(OUTLINE_LEVEL, 9)
        self.flow.end_paragraph(outline + 1 if outline < 9 else 0, self.lists.label(properties))
        if properties.get(_ENDS_ROW):
            self.flow.end_row()
        elif is_cell:
            self.flow.end_cell()


def _shift(properties: Properties) -> str:
    is_moved_up = RAISED_HALF_POINTS <= properties.get(_HEIGHT, 0) < 0x8000
    return {1: RAISED, 2: LOWERED}.get(properties.get(_SCRIPT, 0), RAISED if is_moved_up else "")


def _chosen_entry(data: bytes, at: int) -> str:
    """What a drop-down list shows, from the data of its field. Other fields have a result in the text."""
    at += integer(data, at + 4, 2)
    flags = integer(data, at + 4, 2)
    if integer(data, at) != 0xFFFFFFFF or flags & 3 != 2:
        return ""
    at = counted_text(data, at + 10)[1] + 2  # after its name
    chosen = integer(data, at, 2) if flags >> 2 & 31 == 25 else flags >> 2 & 31  # 25 stands for the default.
    at += 2
    for _ in range(5):  # its format, two texts of help and two macros
        at = counted_text(data, at)[1] + 2
    entry, count = "", integer(data, at + 2, 2)
    at += 6
    for _ in range(chosen + 1 if chosen < count else 0):
        entry, at = counted_text(data, at)
    return entry


def read_doc(extraction: Extraction, storage: Storage) -> None:
    _WordFile(extraction, storage).read()
