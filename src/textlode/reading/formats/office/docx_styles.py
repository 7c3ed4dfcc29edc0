"""The styles and lists that a .docx file defines. Only those that its text uses are parsed."""

import re
from typing import NamedTuple

from textlode.reading.formats.office.numbering import Level
from textlode.reading.formats.office.tags import attribute, elements, number

_INHERITED = ("w:outlineLvl", "w:numId", "w:ilvl", "w:vertAlign")
_MOST_ANCESTORS = 20
_STYLE_ID = re.compile(r"""w:styleId=["']([^"'<]*+)""")
_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)


def _value(xml: str, name: str) -> str:
    """The ``w:val`` of the first such element."""
    start = xml.find(f"<{name} ")
    return attribute(xml[start : xml.find(">", start)], "w:val") if start >= 0 else ""


class Styles:
    """By a style's id, the values of its tags that bear on text, with those that it inherits."""

    def __init__(self, xml: str) -> None:
        pieces = _STYLE_ID.split(xml)
        self._definitions = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        self._values: dict[str, dict[str, str]] = {"": {}}

    def __getitem__(self, name: str) -> dict[str, str]:
        return self._resolved(name, 0)

    def _resolved(self, name: str, depth: int) -> dict[str, str]:
        if name not in self._values:
            xml = self._definitions.get(name, "")
            own = {tag: value for tag in _INHERITED if (value := _value(xml, tag))}
            if heading := _HEADING.fullmatch(_value(xml, "w:name") or name):
                own.setdefault("w:outlineLvl", str(int(heading[1]) - 1))
            parent = _value(xml, "w:basedOn") if depth < _MOST_ANCESTORS else ""
            self._values[name] = self._resolved(parent, depth + 1) | own
        return self._values[name]


class List(NamedTuple):
    """Lists with the same ``key`` go on counting from one another, but for the levels that have new ``starts``."""

    key: str
    levels: dict[int, Level]
    starts: dict[int, int]
    style: str  # the one whose list this is, if it has no levels of its own


class Numbering:
    def __init__(self, xml: str) -> None:
        self._abstract = {attribute(own, "w:abstractNumId"): own for own in elements(xml, "w:abstractNum")}
        self._definitions = {attribute(own, "w:numId"): own for own in elements(xml, "w:num")}
        self._lists: dict[str, List] = {}

    def list(self, name: str) -> List:
        if name not in self._lists:
            own = self._definitions.get(name, "")
            key = _value(own, "w:abstractNumId")
            abstract = self._abstract.get(key, "")
            levels = {number(attribute(level, "w:ilvl")): _level(level) for level in elements(abstract + own, "w:lvl")}
            starts = {
                number(attribute(override, "w:ilvl")): number(start)
                for override in elements(own, "w:lvlOverride")
                if (start := _value(override, "w:startOverride"))
            }
            self._lists[name] = List(key, levels, starts, _value(abstract, "w:numStyleLink"))
        return self._lists[name]


def _level(xml: str) -> Level:
    if (style := _value(xml, "w:numFmt")) == "bullet":
        return Level(style=style)
    return Level(_value(xml, "w:lvlText"), style, number(_value(xml, "w:start")), "<w:isLgl" in xml)
