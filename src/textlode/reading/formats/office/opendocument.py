"""OpenDocument texts, presentations and drawings, zipped or flat, and those of OpenOffice 1."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textlode.core.errors import UnreadableError
from textlode.documents.raised import direction_of
from textlode.reading.formats.office.extraction import PASSWORD, Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, RAISED, Flow
from textlode.reading.formats.office.package import Package, details_of
from textlode.reading.formats.office.tags import (
    Rule,
    as_xml,
    attribute,
    cached_attribute,
    elements,
    number,
    scan,
    unescaped,
)

# Elements whose text is a paragraph, wherever they stand.
_PARAGRAPHS = (
    *("text:p", "svg:title", "svg:desc", "dc:creator", "text:ruby-text", "math", "math:math"),
    *("presentation:header-decl", "presentation:footer-decl", "presentation:date-time-decl"),
)
_NOTES = ("text:note-body", "text:footnote-body", "text:endnote-body", "office:annotation", "officeooo:annotation")
_MARKS = (
    "text:note-citation",
    "text:footnote-citation",
    "text:endnote-citation",
    "text:page-number",
    "text:page-count",
)
_SKIPPED = (
    *(*_MARKS, "text:tracked-changes", "table:tracked-changes", "text:script", "office:binary-data", "draw:frame"),
    *("annotation", "math:annotation", "office:meta", "office:settings", "dc:date", "meta:date-string"),
    "text:sheet-name",
)
_CONTROLS = (
    *("text", "textarea", "formatted-text", "combobox", "number", "date", "time"),
    *("fixed-text", "button", "checkbox", "radio", "frame"),
)
_PROMPTS = ("title", "subtitle", "outline", "notes", "page-number", "date-time")  # on a master page
_OBJECT = re.compile(r"([^/]+)/content\.xml|object ?\d+")
_BESIDE_CELLS = re.compile(r"<(office:annotation|office:forms|draw:[\w-]++)(?:\s[^<>]*+)?(?<!/)>")
_DEFAULT_MARGINS = re.compile(r"\s*\w+ 1\s*")  # LibreOffice prints "Page 1" below any sheet.
_SHIFTS = {1: RAISED, -1: LOWERED, 0: ""}
_SPACES = re.compile(r"(?<!\s)[^\S\n\r\t]*+[\n\r\t]\s*+")


class _Styles(NamedTuple):
    shifts: dict[str, str]  # by the names of the styles that raise or lower text
    masters: dict[str, list[str]]  # by the name of each master page, its shapes, headers and footers that have text


def _styles_in(xml: str) -> _Styles:
    shifts = {}
    for style in elements(xml, "style:style") if "text-position" in xml else ():
        if "text-position" in style and (position := attribute(style, "style:text-position")):
            shifts[attribute(style, "style:name")] = _SHIFTS[direction_of(position)]
    masters = {}
    xml = xml[max(xml.find("<office:master-styles"), 0) :] if "master-page" in xml else ""
    for master in elements(xml, "style:master-page") + elements(xml, "style:handout-master"):
        parts = (part for part in re.split("(?=<style:(?:header|footer))", master) if "<text:" in part)
        shown = [part for part in parts if attribute(part.partition(">")[0], "style:display") != "false"]
        masters[attribute(master, "style:name")] = shown
    return _Styles(shifts, masters)


class OpenMarkup:
    """Writes the text of an XML part to a flow."""

    def __init__(self, flow: Flow, shifts: dict[str, str]) -> None:
        self.flow = flow
        self.is_master = False
        self._shifts = shifts
        self._levels: list[int] = []  # of the paragraphs that are open; a shape or a note holds its own
        self._spans: list[str] = []  # the shift around each open span
        self._frame_level = 0
        self._choices: list[str] = []  # of a drop-down list that came from Word
        self.rules: dict[str, Rule] = {
            "text:h": self._start_heading,
            "/text:h": self._end_paragraph,
            "text:s": lambda *_: flow.line.append(" "),
            "text:tab": lambda *_: flow.line.append("\t"),
            "text:tab-stop": lambda *_: flow.line.append("\t"),
            "text:line-break": lambda *_: flow.line.append("\n"),
            "/text:number": lambda *_: flow.line.append(" "),
            "text:span": self._start_span,
            "/text:span": self._end_span,
            "/table:table-cell": partial(self._end_in_table, flow.end_cell),
            "/table:table-row": partial(self._end_in_table, flow.end_row),
            "/table:table": partial(self._end_in_table, flow.end_table),
            "draw:frame": self._start_frame,
            "/draw:frame": self._end_frame,
            "form:option": self._option,
            "field:param": self._field_setting,
        }
        self.rules |= dict.fromkeys(_PARAGRAPHS, self._start_paragraph)
        self.rules |= dict.fromkeys((f"/{name}" for name in _PARAGRAPHS), self._end_paragraph)
        self.rules |= dict.fromkeys(_NOTES, lambda *_: flow.open_aside(is_note=True))
        self.rules |= dict.fromkeys((f"/{name}" for name in _NOTES), lambda *_: flow.close_aside())
        self.rules |= dict.fromkeys(
            (*_MARKS, "/mi", "/mn", "/mtext", "/math:mi", "/math:mn", "/math:mtext"), self._mark
        )
        self.rules |= dict.fromkeys((f"form:{name}" for name in _CONTROLS), self._control)

    def scan(self, xml: str) -> None:
        self._levels = []
        scan(xml, self.rules, _SKIPPED, self._write)

    def _write(self, text: str) -> None:
        if self._levels:
            self.flow.write(unescaped(text if text.isprintable() else _SPACES.sub(" ", text)))

    def _start_paragraph(self, attributes: str, _: str, level: int = 0) -> None:
        if self._levels:
            self.flow.open_aside()
        self._levels.append(level or self._frame_level)

    def _start_heading(self, attributes: str, text: str) -> None:
        level = attribute(attributes, "text:outline-level") or attribute(attributes, "text:level")
        self._start_paragraph(attributes, text, max(number(level), 1))

    def _end_paragraph(self, *_: str) -> None:
        if self._levels:
            self.flow.end_paragraph(self._levels.pop())
            if self._levels:
                self.flow.close_aside()

    def _end_in_table(self, end: Callable[[], None], *_: str) -> None:
        if not self._levels:  # A table in a text box must not end the paragraph around the box.
            end()

    def _start_span(self, attributes: str, _: str) -> None:
        if self._shifts:
            self._spans.append(self.flow.shift)
            self.flow.shift = self._shifts.get(cached_attribute(attributes, "text:style-name"), self.flow.shift)

    def _end_span(self, *_: str) -> None:
        if self._spans:
            self.flow.shift = self._spans.pop()

    def _mark(self, *_: str) -> bool:
        self.flow.line.append(GAP)
        return True

    def _start_frame(self, attributes: str, _: str) -> bool:
        role = attribute(attributes, "presentation:class")
        self._frame_level = int(role == "title")
        if attribute(attributes, "text:anchor-type") == "as-char":
            self._mark()
        return self.is_master and role in _PROMPTS

    def _end_frame(self, *_: str) -> None:
        self._frame_level = 0

    def _control(self, attributes: str, _: str) -> None:
        for name in ("form:label", "form:current-value"):
            self.flow.add_aside(attribute(attributes, name), is_note=True)

    def _field_setting(self, attributes: str, _: str) -> None:
        name, value = attribute(attributes, "field:name"), attribute(attributes, "field:value")
        if name == "Dropdown_ListEntry":
            self._choices.append(value)
        elif name == "Dropdown_Selected":
            self.flow.write(GAP + "".join(self._choices[number(value) :][:1]) + GAP)
            self._choices = []

    def _option(self, attributes: str, text: str) -> None:
        if attribute(attributes, "form:current-selected") == "true":
            self._control(attributes, text)


def _read_parts(extraction: Extraction, content: str, styles: _Styles) -> None:
    start = max(content.find("<office:body"), 0)
    own = _styles_in(content[:start]) if content.find("text-position", 0, start) >= 0 else styles
    markup = OpenMarkup(extraction.flow, styles.shifts | own.shifts)
    with extraction.part("content.xml"):
        markup.scan(content[start:])
    markup.is_master = True
    for margins in styles.masters.values():
        _read_notes(extraction, markup, margins)


def _read_notes(extraction: Extraction, markup: OpenMarkup, notes: list[str]) -> None:
    for note in notes:
        with extraction.part("a note", is_note=True):
            markup.scan(note)


def read_objects(package: Package, extraction: Extraction, folder: str = "", names: set[str] | None = None) -> None:
    """Read the charts, formulas and documents that are embedded in a folder of the package, or those named."""
    for name in (name for name in package.members if "object" in name or name.endswith("/content.xml")):
        found = name.startswith(folder) and _OBJECT.fullmatch(name, len(folder))
        if not found or not (names is None or (found[1] or name) in names):
            continue
        if found[1]:
            extraction.nest(found[1], partial(_read_folder, package, f"{folder}{found[1]}/"))
        else:
            with extraction.guard(name):
                extraction.embed(name, package.read(name))


def _read_folder(package: Package, folder: str, extraction: Extraction) -> None:
    styles = (
        _Styles({}, {}) if folder else package.shared("styles.xml", _styles_in)
    )  # An object shows no headers or footers.
    _read_parts(extraction, package.optional_xml(f"{folder}content.xml"), styles)
    read_objects(package, extraction, folder)


def read_opendocument(package: Package) -> None:
    content = package.members.get("content.xml")
    may_be_encrypted = content is None or not content.method  # What is encrypted cannot be compressed.
    if may_be_encrypted and "encryption-data" in package.optional_xml("meta-inf/manifest.xml"):
        raise UnreadableError(PASSWORD)
    package.extraction.details = details_of(package.optional_xml("meta.xml"))
    _read_folder(package, "", package.extraction)


def ods_sheets(package: Package) -> dict[str, Callable[[], object]]:
    """By each sheet's name, a function that writes its comments, shapes, headers and footers."""
    extraction = package.extraction
    head, *tables = re.split(r"<table:table(?=\s)", package.xml("content.xml"))
    styles = {
        attribute(own, "style:name"): attribute(own, "style:master-page-name") for own in elements(head, "style:style")
    }
    shifts, masters = _styles_in(head).shifts, package.shared("styles.xml", _styles_in).masters

    def write(table: str) -> None:
        notes, end = [], 0
        for start in _BESIDE_CELLS.finditer(table):
            if start.start() >= end:
                end = table.find(f"</{start[1]}>", start.end()) % (len(table) + 1)
                notes.append(table[start.start() : end])
        margins = masters.get(styles.get(attribute(table, "table:style-name"), "") or "Default", [])
        if not _DEFAULT_MARGINS.fullmatch(re.sub(r"<text:sheet-name>[^<]*+|<[^<>]*+>", "", "".join(margins))):
            notes += margins
        _read_notes(extraction, OpenMarkup(extraction.flow, shifts), notes)
        read_objects(package, extraction, names=set(map(str.lower, re.findall(r'href="(?:\./)?([^"/]+)', table))))

    return {attribute(table, "table:name"): partial(write, table) for table in tables}


def read_flat_opendocument(extraction: Extraction, data: bytes) -> None:
    xml = as_xml(data)
    head = xml.partition("<office:body")[0]
    extraction.details = details_of(head)
    _read_parts(extraction, xml, _styles_in(head))
