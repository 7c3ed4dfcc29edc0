"""What Word, PowerPoint and Excel share in Office Open XML: shapes, charts, SmartArt, equations and embedded files."""

import html
import re
from contextlib import suppress
from functools import lru_cache

from textlode.documents.number_formats import sections, show_number
from textlode.reading.formats.office.flow import GAP, LOWERED, RAISED, symbol
from textlode.reading.formats.office.package import Package
from textlode.reading.formats.office.tags import Rule, attribute, number, scan, unescaped

_NOTES = ("header", "footer", "footnotes", "endnotes", "comments", "threadedComment")
_DRAWINGS = ("drawing", "vmlDrawing", "chart", "chartEx", "chartUserShapes", "diagramData")
_EMBEDDED = ("oleObject", "package", "aFChunk")
_EQUATION_PARTS = ("m:e", "m:sub", "m:sup", "m:num", "m:den", "m:fName", "m:oMath")
_CHART_NUMBERS = ("c:val", "c:xVal", "c:yVal", "c:bubbleSize")
_DATE_FORMAT = re.compile("yy|mm|d/m|m/d")
_SYMBOL_RUN = re.compile(
    r'(?:ascii|sym typeface)="Symbol"[^<>]*+>(?><(?!/[aw]:r>|[aw]:t[ >])[^<>]*+>\s*+){0,30}+<[aw]:t[ >][^<]*+'
)
_PRIVATE = re.compile("[\uf000-\uf0ff]")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@lru_cache(1024)
def _shift_of(attributes: str) -> str:
    height = number(attribute(attributes, "baseline").rstrip("%"))
    return RAISED if height > 0 else LOWERED if height else ""


def _as_letters(run: re.Match[str]) -> str:
    """A run in the font Symbol has its Greek letters and its signs as private characters."""
    return _PRIVATE.sub(lambda own: html.escape(symbol("Symbol", ord(own[0]))), run[0])


class Markup:
    """Writes the text of parts to the package's flow. A subclass adds the rules for its own tags."""

    skipped: tuple[str, ...] = ("mc:Fallback", "a:fld", *_CHART_NUMBERS)

    def __init__(self, package: Package) -> None:
        self.package = package
        self.extraction = package.extraction
        self.flow = self.extraction.flow
        self.seen: set[str] = set()
        self.level = 0  # of the paragraphs that are being read, if they are headings
        self._has_text = False  # in the latest of some alternatives, of which one is shown
        self._shows_values = False  # whether a chart's points are labelled with them
        self._number_format = ""  # of a chart's values, if they are numbers
        self.rules: dict[str, Rule] = {
            "a:t": self.text,
            "m:t": self.text,
            "a:br": self.line_break,
            "a:rPr": self._baseline,
            "a:fld": lambda attributes, _: "slidenum" in attributes,
            "/a:p": self._end_paragraph,
            "/a:tc": lambda *_: self.flow.end_cell(),
            "/a:tr": lambda *_: self.flow.end_row(),
            "/a:tbl": lambda *_: self.flow.end_table(),
            "/a:r": self.end_run,
            "c:v": self._chart_value,
            "c:formatCode": self._chart_format,
            "/c:numCache": self._chart_format,
            "cx:v": self.paragraph,
            "v:textpath": lambda attributes, _: self.flow.add_aside(attribute(attributes, "string")),
            "mc:Choice": self._start_choice,
            "mc:Fallback": lambda *_: self._has_text,
        }
        self.rules |= {f"/{name}": self.gap for name in _EQUATION_PARTS}
        self.rules |= dict.fromkeys(_CHART_NUMBERS, lambda *_: not self._shows_values)

    def read(self, name: str, is_note: bool = False) -> None:
        """Read a part once, and then what it refers to."""
        if name not in self.seen:
            self.seen.add(name)
            with self.extraction.part(name, is_note):
                self.scan(self.package.xml(name))
            self.follow(name, is_note)

    def scan(self, xml: str) -> None:
        self.flow.shift = ""
        self._shows_values = "chartSpace" in xml[:200] and 'showVal val="1"' in xml
        if not xml.isascii() and '="Symbol"' in xml:
            xml = _SYMBOL_RUN.sub(_as_letters, xml)
        scan(xml, self.rules, self.skipped)

    def follow(self, name: str, is_note: bool = False) -> None:
        """Read the notes, drawings and files that a part refers to. A chart's own workbook is not shown."""
        for kind, target in self.package.links(name).values():
            if kind in _NOTES or kind in _DRAWINGS:
                self.read(target, is_note or kind in _NOTES)
            elif kind in _EMBEDDED and target not in self.seen and "/charts/" not in name:
                self.seen.add(target)
                with self.extraction.guard(target):
                    self.extraction.embed(target, self.package.read(target))

    def text(self, attributes: str, text: str) -> None:
        if text and attributes[-1:] != "/":
            self._has_text = True
            self.flow.write(unescaped(text) if "&" in text else text)

    def escaped_text(self, attributes: str, text: str) -> None:
        """Text in which ``_x000D_`` stands for a character."""
        self.text(attributes, _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text))

    def paragraph(self, attributes: str, text: str) -> None:
        self.escaped_text(attributes, text)
        self.flow.end_paragraph()

    def description(self, attributes: str, _: str) -> None:
        """A picture's alternative text."""
        if "descr=" in attributes:
            self.flow.add_aside(attribute(attributes, "descr"))

    def line_break(self, *_: str) -> None:
        self.flow.line.append("\n")

    def gap(self, *_: str) -> None:
        self.flow.line.append(GAP)

    def end_run(self, *_: str) -> None:
        self.flow.shift = ""

    def _baseline(self, attributes: str, _: str) -> None:
        self.flow.shift = _shift_of(attributes) if "baseline" in attributes else ""

    def _end_paragraph(self, *_: str) -> None:
        self.flow.end_paragraph(self.level)

    def _chart_format(self, _: str, code: str) -> None:
        self._number_format = unescaped(code).strip()

    def _chart_value(self, attributes: str, text: str) -> None:
        """A name, or a number as a label shows it. A date is stored as a count of days, which nobody sees."""
        if self._number_format:
            with suppress(ValueError):
                text = f"{float(text):.12g}"
                text = show_number(float(text), self._number_format)[0] if sections(self._number_format) else text
        if not _DATE_FORMAT.search(self._number_format):
            self.paragraph(attributes, text)

    def _start_choice(self, *_: str) -> None:
        self._has_text = False
