"""Word documents in Office Open XML."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial

from textlode.reading.formats.office.docx_styles import List, Numbering, Styles
from textlode.reading.formats.office.extraction import Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, MOST_NESTED, RAISED, RAISED_HALF_POINTS, symbol
from textlode.reading.formats.office.numbering import Counters
from textlode.reading.formats.office.ooxml import Markup
from textlode.reading.formats.office.package import Package, Parsed, details_of
from textlode.reading.formats.office.tags import as_xml, attribute, cached_attribute, number

_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_HEADING_LEVELS: dict[str | None, int] = {str(outline): outline + 1 for outline in range(9)}
_ASIDES = ("w:txbxContent", "w:rt", "w:hdr", "w:ftr", "w:footnote", "w:endnote")
_PROPERTIES = ("w:pStyle", "w:outlineLvl", "w:numId", "w:ilvl")


class WordMarkup(Markup):
    skipped = (*Markup.skipped, "w:del", "w:moveFrom", "w:pPrChange", "w:rPrChange", "w:tabs", "w:sdtPr")

    def __init__(self, package: Package, main: str) -> None:
        super().__init__(package)
        self.main = main
        self._properties: dict[str, str] = {}  # of the paragraph
        self._outer: list[dict[str, str]] = []  # of the paragraphs around a text box
        self._in_code: list[bool] = []  # for each open field, whether its code is being read and not its result
        self._xml = ""  # of the part
        self._choices: list[str] = []  # of a drop-down list in a form
        self._chosen = 0
        self._lists: dict[str, List] = {}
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
            "wp:inline": self.gap,
            "v:shape": self._old_shape,
            "w:object": self.gap,
            "w:vertAlign": lambda attributes, _: self._set_shift(cached_attribute(attributes, "w:val")),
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
            "w:listEntry": lambda attributes, _: self._choices.append(cached_attribute(attributes, "w:val")),
            "/w:ddList": self._end_choices,
        }
        for name in _ASIDES:
            self.rules |= {name: self._start_box, f"/{name}": self._end_box}
        for name in _PROPERTIES:
            self.rules[name] = partial(self._set_property, name)

    def scan(self, xml: str) -> None:
        self._in_code = []
        self._xml = xml
        super().scan(xml)

    def _text(self, attributes: str, text: str) -> None:
        if True not in self._in_code:
            self.text(attributes, text)

    def _tab(self, *_: str) -> None:
        self.flow.line.append("\t")

    def _old_shape(self, attributes: str, _: str) -> None:
        """One that floats may be anchored within a word."""
        if "position:absolute" not in attributes:
            self.gap()

    def _symbol(self, attributes: str, _: str) -> None:
        with suppress(ValueError):
            code = int(attribute(attributes, "w:char")[:4], 16)
            is_private = code < 0x100 or code >= 0xF000
            self.flow.write(symbol(attribute(attributes, "w:font"), code) if is_private else chr(code))

    def _set_shift(self, alignment: str) -> None:
        self.flow.shift = _SHIFTS.get(alignment, "")

    def _run_style(self, attributes: str, _: str) -> None:
        self._set_shift(self._styles[cached_attribute(attributes, "w:val")].get("w:vertAlign", ""))

    def _position(self, attributes: str, _: str) -> None:
        if number(cached_attribute(attributes, "w:val")) >= RAISED_HALF_POINTS:
            self.flow.shift = RAISED

    def _set_property(self, name: str, attributes: str, _: str) -> None:
        self._properties[name] = cached_attribute(attributes, "w:val")

    def _end_word_paragraph(self, *_: str) -> None:
        if True in self._in_code and _has_endless_field(self._xml):
            self._in_code = []
        if not self._properties:
            self.flow.end_paragraph()
            return
        own, self._properties = self._properties, {}
        if "w:pStyle" in own:
            own = self._styles[own["w:pStyle"]] | own
        label = ""
        if own.get("w:numId", "0") != "0":
            numbered = self._list(own["w:numId"])
            label = self._counters.label(numbered.key, numbered.levels, number(own.get("w:ilvl", "")))
        self.flow.end_paragraph(_HEADING_LEVELS.get(own.get("w:outlineLvl"), 0), label)

    def _start_box(self, *_: str) -> None:
        self._outer.append(self._properties)
        self._properties = {}
        self.flow.open_aside()

    def _end_box(self, *_: str) -> None:
        if self._outer:
            self._properties = self._outer.pop()
            self.flow.close_aside()

    def _field_mark(self, attributes: str, _: str) -> None:
        mark = cached_attribute(attributes, "w:fldCharType")
        if mark == "begin":
            self._in_code = [*self._in_code[-MOST_NESTED:], True]
        elif self._in_code:
            self._in_code[-1:] = [False] if mark == "separate" else []

    def _choose(self, attributes: str, _: str) -> None:
        self._chosen = number(cached_attribute(attributes, "w:val"))

    def _end_choices(self, *_: str) -> None:
        self.flow.write(GAP + "".join(self._choices[self._chosen : self._chosen + 1]) + GAP)
        self._choices = []
        self._chosen = 0

    def _definitions(self, kind: str, parse: Callable[[str], Parsed]) -> Parsed:
        return self.package.shared(next(iter(self.package.linked(self.main, kind)), ""), parse)

    @cached_property
    def _styles(self) -> Styles:
        return self._definitions("styles", Styles)

    def _list(self, name: str) -> List:
        if name not in self._lists:
            numbering = self._definitions("numbering", Numbering)
            own = numbering.list(name)
            if own.style:
                linked = numbering.list(self._styles[own.style].get("w:numId", ""))
                own = own._replace(key=linked.key, levels=linked.levels | own.levels)
            for depth, start in own.starts.items():
                self._counters.restart(own.key, depth, start)
            self._lists[name] = own
        return self._lists[name]


@lru_cache(1)
def _has_endless_field(xml: str) -> bool:
    """Such a field, which a template's generator may leave, would make code of all that follows."""
    return xml.count('Type="begin"') > xml.count('Type="end"')


def read_docx(package: Package, main: str) -> None:
    WordMarkup(package, main).read(main)


def read_flat_word(extraction: Extraction, data: bytes) -> None:
    """Word's XML Document, of 2003 or later, which has all the parts in one file."""
    xml = as_xml(data)
    WordMarkup(Package(extraction, b"", []), "").scan(xml)
    extraction.details = details_of(xml)
