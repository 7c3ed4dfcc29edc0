"""Word documents in Office Open XML."""

import re
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, RAISED, RAISED_HALF_POINTS, symbol
from textlode.reading.formats.office.numbering import Counters, Level
from textlode.reading.formats.office.ooxml import Markup
from textlode.reading.formats.office.package import Package, details_of
from textlode.reading.formats.office.tags import as_xml, attribute, elements, number

_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_BODY_TEXT = 9  # the outline level of what is no heading
_MOST_ANCESTORS = 20
_ASIDES = ("w:txbxContent", "w:rt", "w:hdr", "w:ftr", "w:footnote", "w:endnote")
_PROPERTIES = ("w:pStyle", "w:outlineLvl", "w:numId", "w:ilvl")


def _value(xml: str, name: str) -> str:
    """The ``w:val`` of the first such element."""
    start = xml.find(f"<{name} ")
    return attribute(xml[start : xml.find(">", start)], "w:val") if start >= 0 else ""


class _List(NamedTuple):
    key: str  # Lists with the same key go on counting from one another.
    levels: dict[int, Level]


class WordMarkup(Markup):
    skipped = (*Markup.skipped, "w:del", "w:moveFrom", "w:pPrChange", "w:rPrChange", "w:tabs", "w:sdtPr")

    def __init__(self, package: Package, main: str) -> None:
        super().__init__(package)
        self.main = main
        self._properties: dict[str, str] = {}  # of the paragraph
        self._outer: list[dict[str, str]] = []  # of the paragraphs around a text box
        self._in_code: list[bool] = []  # for each open field, whether its code is being read and not its result
        self._choices: list[str] = []  # of a drop-down list in a form
        self._chosen = 0
        self._styles: dict[str, dict[str, str]] = {}
        self._lists: dict[str, _List] = {}
        self._counters = Counters()
        self.rules |= {
            "w:t": self._text,
            "w:tab": self._tab,
            "w:ptab": self._tab,
            "w:br": self.line_break,
            "w:cr": self.line_break,
            "w:noBreakHyphen": lambda *_: self.flow.write("-"),
            "w:sym": self._symbol,
            "w:footnoteReference": self.gap,
            "w:endnoteReference": self.gap,
            "w:drawing": self.gap,
            "w:object": self.gap,
            "w:vertAlign": lambda attributes, _: self._set_shift(attribute(attributes, "w:val")),
            "w:rStyle": self._run_style,
            "w:position": self._position,
            "/w:r": self.end_run,
            "/w:pPr": self.end_run,
            "/w:p": self._end_word_paragraph,
            "/w:tc": self.rules["/a:tc"],
            "/w:tr": self.rules["/a:tr"],
            "/w:tbl": self.rules["/a:tbl"],
            "w:comment": lambda attributes, _: self.paragraph("", attribute(attributes, "w:author")),
            "wp:docPr": self.description,
            "w:fldChar": self._field_mark,
            "w:result": self._choose,
            "w:listEntry": lambda attributes, _: self._choices.append(attribute(attributes, "w:val")),
            "/w:ddList": self._end_choices,
        }
        for name in _ASIDES:
            self.rules |= {name: self._start_box, f"/{name}": self._end_box}
        for name in _PROPERTIES:
            self.rules[name] = partial(self._set_property, name)

    def scan(self, xml: str) -> None:
        self._in_code = []
        super().scan(xml)

    def _text(self, attributes: str, text: str) -> None:
        if True not in self._in_code:
            self.text(attributes, text)

    def _tab(self, *_: str) -> None:
        self.flow.line.append("\t")

    def _symbol(self, attributes: str, _: str) -> None:
        with suppress(ValueError):
            code = int(attribute(attributes, "w:char")[:4], 16)
            is_private = code < 0x100 or code >= 0xF000
            self.flow.write(symbol(attribute(attributes, "w:font"), code) if is_private else chr(code))

    def _set_shift(self, alignment: str) -> None:
        self.flow.shift = _SHIFTS.get(alignment, "")

    def _run_style(self, attributes: str, _: str) -> None:
        self._set_shift(self._style(attribute(attributes, "w:val")).get("w:vertAlign", ""))

    def _position(self, attributes: str, _: str) -> None:
        if number(attribute(attributes, "w:val")) >= RAISED_HALF_POINTS:
            self.flow.shift = RAISED

    def _set_property(self, name: str, attributes: str, _: str) -> None:
        self._properties[name] = attribute(attributes, "w:val")

    def _end_word_paragraph(self, *_: str) -> None:
        if not self._properties:
            self.flow.end_paragraph()
            return
        own = self._style(self._properties.get("w:pStyle", "")) | self._properties
        self._properties = {}
        outline = number(own.get("w:outlineLvl", ""), _BODY_TEXT)
        label = ""
        if own.get("w:numId", "0") != "0":
            label = self._counters.label(*self._list(own["w:numId"]), number(own.get("w:ilvl", "")))
        self.flow.end_paragraph(outline + 1 if 0 <= outline < _BODY_TEXT else 0, label)

    def _start_box(self, *_: str) -> None:
        self._outer.append(self._properties)
        self._properties = {}
        self.flow.open_aside()

    def _end_box(self, *_: str) -> None:
        if self._outer:
            self._properties = self._outer.pop()
            self.flow.close_aside()

    def _field_mark(self, attributes: str, _: str) -> None:
        mark = attribute(attributes, "w:fldCharType")
        if mark == "begin":
            self._in_code.append(True)
        elif self._in_code:
            self._in_code[-1:] = [False] if mark == "separate" else []

    def _choose(self, attributes: str, _: str) -> None:
        self._chosen = number(attribute(attributes, "w:val"))

    def _end_choices(self, *_: str) -> None:
        self.flow.write(GAP + "".join(self._choices[self._chosen : self._chosen + 1]) + GAP)
        self._choices = []
        self._chosen = 0

    def _definitions(self, kind: str) -> str:
        return "".join(map(self.package.optional_xml, self.package.linked(self.main, kind)))

    @cached_property
    def _style_definitions(self) -> dict[str, str]:
        return {attribute(own, "w:styleId"): own for own in elements(self._definitions("styles"), "w:style")}

    def _style(self, name: str, depth: int = 0) -> dict[str, str]:
        """A style's properties, with those that it inherits."""
        if not name or depth > _MOST_ANCESTORS:
            return {}
        if name not in self._styles:
            xml = self._style_definitions.get(name, "")
            own = {tag: value for tag in (*_PROPERTIES[1:], "w:vertAlign") if (value := _value(xml, tag))}
            if heading := re.fullmatch(r"heading ?([1-9])", (_value(xml, "w:name") or name).lower()):
                own.setdefault("w:outlineLvl", str(int(heading[1]) - 1))
            self._styles[name] = self._style(_value(xml, "w:basedOn"), depth + 1) | own
        return self._styles[name]

    @cached_property
    def _numbering(self) -> tuple[dict[str, str], dict[str, str]]:
        """The definitions of lists, and of the abstract lists that they refer to, by id."""
        xml = self._definitions("numbering")
        abstract = {attribute(own, "w:abstractNumId"): own for own in elements(xml, "w:abstractNum")}
        return {attribute(own, "w:numId"): own for own in elements(xml, "w:num")}, abstract

    def _list(self, name: str) -> _List:
        if name not in self._lists:
            lists, abstract = self._numbering
            own = lists.get(name, "")
            key = _value(own, "w:abstractNumId")
            if style := _value(abstract.get(key, ""), "w:numStyleLink"):
                key = _value(lists.get(self._style(style).get("w:numId", ""), ""), "w:abstractNumId")
            shared = abstract.get(key, "")
            levels = {number(attribute(level, "w:ilvl")): _level(level) for level in elements(shared + own, "w:lvl")}
            for override in elements(own, "w:lvlOverride"):
                if start := _value(override, "w:startOverride"):
                    self._counters.restart(key, number(attribute(override, "w:ilvl")), number(start))
            self._lists[name] = _List(key, levels)
        return self._lists[name]


def _level(xml: str) -> Level:
    return Level(_value(xml, "w:lvlText"), _value(xml, "w:numFmt"), number(_value(xml, "w:start")), "<w:isLgl" in xml)


def read_docx(package: Package, main: str) -> None:
    WordMarkup(package, main).read(main)


def read_flat_word(extraction: Extraction, data: bytes) -> None:
    """Word's XML Document, of 2003 or later, which has all the parts in one file."""
    xml = as_xml(data)
    WordMarkup(Package(extraction, b"", []), "").scan(xml)
    extraction.details = details_of(xml)
