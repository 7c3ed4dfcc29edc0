"""What a sheet of an .xlsx or .xlsb workbook shows outside its cells."""

import io
import re
from collections.abc import Callable
from functools import partial

from textlode.documents.raised import set_apart
from textlode.reading.formats.office.ooxml import Markup
from textlode.reading.formats.office.package import Package
from textlode.reading.formats.office.tags import as_xml, attribute, elements, unescaped
from textlode.reading.formats.office.xls import margin_text
from textlode.reading.formats.xlsb_looks import records_of, string_at

_MARGIN = re.compile(
    rb"<(?:\w+:)?(?:odd|even|first)(?:Header|Footer)[^<>]*+>(?:<!\[CDATA\[(.*?)]]>|([^<]*+))", re.DOTALL
)
_MARGINS_START = re.compile(rb"\xdf\x03(?=[\x80-\xff]{0,3}[\0-\x7f])")  # the first bytes of their record in .xlsb
_MARGINS_END = b"\xe0\x03\0"
_BETA_SHEET = re.compile(rb"\x9c\x01([\x10-\x7f])(.{4})\0{4}(.\0{3}.\0{3}r\0I\0d\0)", re.DOTALL)
_STRINGS, _MOST_STRING_BYTES = "xl/sharedstrings.xml", 16 << 20  # Looking through more would slow large tables.
_RUN_TEXT = re.compile(r"<t(?: [^<>/]*+)?>([^<]*+)")
_SHEET, _COMMENT_TEXT = 156, 637  # records of .xlsb


class SheetMarkup(Markup):
    skipped = (*Markup.skipped, "rPh", "comment", "x:ClientData")

    def __init__(self, package: Package, end_of: Callable[[str], bytes]) -> None:
        super().__init__(package)
        self._end_of = end_of
        self.rules |= {
            "t": self.escaped_text,
            "text": self.text,
            "/text": lambda *_: self.flow.end_paragraph(),
            "comment": self._is_stand_in,
            "font": self.text,  # the label of a button or a check box
            "br": self.line_break,
            "/v:textbox": lambda *_: self.flow.end_paragraph(),
            "xdr:cNvPr": self.description,
        }
        self._threaded: set[str] = set()

    def _is_stand_in(self, attributes: str, _: str) -> bool:
        """Whether a comment only tells older versions that they cannot show a threaded one."""
        return attribute(attributes, "ref") in self._threaded

    def read_sheet(self, name: str) -> None:
        threads = "".join(map(self.package.optional_xml, self.package.linked(name, "threadedComment")))
        self._threaded = {attribute(own, "ref") for own in elements(threads, "threadedComment")}
        is_binary = name.endswith(".bin")
        end = self._end_of(name)
        for margin in _binary_margins(end) if is_binary else _margins(end):
            self.flow.add_aside(margin_text(margin), is_note=True)
        for comments in self.package.linked(name, "comments") if is_binary else ():
            self.seen.add(comments)
            for kind, body in records_of(self.package.read(comments)):
                if kind == _COMMENT_TEXT and not (text := string_at(body[1:])[0]).startswith("[Threaded comment]"):
                    self.flow.add_aside(text, is_note=True)
        self.follow(name)


def _margins(end: bytes) -> list[str]:
    start = end.find(b"headerFooter")
    found = _MARGIN.findall(end, start) if start >= 0 else ()
    return [literal.decode(errors="replace") or unescaped(text.decode(errors="replace")) for literal, text in found]


def _binary_margins(end: bytes) -> list[str]:
    """Their record is told from a cell's bytes by the record that closes it."""
    stop = end.rfind(_MARGINS_END)
    for start in reversed([found.start() for found in _MARGINS_START.finditer(end, max(stop - 4096, 0), max(stop, 0))]):
        _, body = next(records_of(end[start : stop + 1]))
        if start + len(body) + 3 <= stop <= start + len(body) + 4:
            margins, body = [], body[2:]
            while body:
                margin, body = ("", body[4:]) if body.startswith(b"\xff" * 4) else string_at(body)
                margins.append(margin)
            return margins
    return []


def with_usual_sheet_records(workbook: bytes) -> bytes:
    """The workbook part of an .xlsb file. The beta of Excel 2007 wrote four bytes more before each sheet's id."""
    return _BETA_SHEET.sub(lambda found: b"\x9c\1%c%b" % (found[1][0] - 4, found[2] + found[3]), workbook)


def with_raised_text_spaced(package: Package) -> io.BytesIO | None:
    """A copy of the workbook, if calamine would fuse a raised or lowered number in a cell with the word before it."""
    member = package.members.get(_STRINGS)
    if not member or (member.size or 0) > _MOST_STRING_BYTES or b'script"' not in (data := package.read(_STRINGS)):
        return None
    first, *strings = (xml := as_xml(data)).split("<si>")
    spaced = "<si>".join([first, *(_spaced(own) if 'script"' in own else own for own in strings)])
    if spaced == xml:
        return None
    changed = {_STRINGS: spaced.encode()}
    return package.repacked({name: changed.get(name) or package.read(name) for name in package.members})


def _spaced(string: str) -> str:
    """``string`` is the XML of a shared string, whose runs each have one ``t`` element."""
    pieces = _RUN_TEXT.split(string)
    for at in range(3, len(pieces), 2):
        if 'script"' in pieces[at - 1]:
            after = "".join(pieces[at + 2 : at + 3])
            pieces[at] = set_apart(pieces[at - 2], pieces[at], after, "superscript" in pieces[at - 1])
    spaced = "".join(f'<t xml:space="preserve">{own}' if at % 2 else own for at, own in enumerate(pieces))
    return spaced if pieces != _RUN_TEXT.split(string) else string


def write_strings(package: Package) -> None:
    """Write the words of a workbook whose sheets cannot be read as tables."""
    markup = SheetMarkup(package, package.end_of)
    markup.rules |= dict.fromkeys(("/si", "/is", "/sstItem"), markup.rules["/text"])
    for name in package.members:
        if re.fullmatch(r"xl/(sharedstrings|worksheets/[^/]+)\.xml", name):
            markup.read(name)


def xlsx_sheets(package: Package, end_of: Callable[[str], bytes]) -> dict[str, Callable[[], object]]:
    """By each sheet's name, a function that writes its text. ``end_of`` gives the end of a sheet's part."""
    if (main := "xl/workbook.bin") in package.members:
        workbook = with_usual_sheet_records(package.read(main))
        listed = (string_at(body[8:]) for kind, body in records_of(workbook) if kind == _SHEET)
        ids = {string_at(rest)[0]: id for id, rest in listed}
    else:
        main = "xl/workbook.xml" if "xl/workbook.xml" in package.members else package.linked("", "officeDocument")[0]
        ids = {attribute(own, "name"): attribute(own, "r:id") for own in elements(package.xml(main), "sheet")}
    markup, links = SheetMarkup(package, end_of), package.links(main)
    return {name: partial(markup.read_sheet, links[id].target) for name, id in ids.items() if id in links}
