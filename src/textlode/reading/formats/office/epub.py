"""EPUB books. Their chapters are XHTML, read without the HTML kernel so that no parser process loads Numba."""

import re
from functools import partial

from textlode.core.errors import UnreadableError
from textlode.reading.formats.office.flow import LOWERED, RAISED, Flow
from textlode.reading.formats.office.package import Package, details_of
from textlode.reading.formats.office.tags import Rule, attribute, elements, scan, unescaped

_BLOCKS = "p div li dt dd blockquote pre hr section article aside nav header footer figure figcaption caption address"
_BLOCKS += " ul ol dl table body center details summary text"
_SKIPPED = ("head", "script", "style", "template", "rp", "annotation", "annotation-xml")
_ALIGNMENT = re.compile(r"vertical-align\s*+:\s*+(super|sub)")
_CLASS = re.compile(r"\.([\w-]++)\s*+,")
_SPACES = re.compile(r"\s+")


def _shifts_in(style_sheet: str) -> dict[str, str]:
    """By the name of each class that raises or lowers text, which of the two it does."""
    rules = (rule.rpartition("{") for rule in style_sheet.split("}") if "vertical-align" in rule)
    return {
        name: RAISED if found[1] == "super" else LOWERED
        for selector, _, body in rules
        if (found := _ALIGNMENT.search(body))
        for name in _CLASS.findall(selector + ",")
    }


def _rules(flow: Flow, shifts: dict[str, str]) -> dict[str, Rule]:
    outer: list[str] = []  # the shift around each open element that may change it

    def start(shift: str, attributes: str, _: str) -> None:
        outer.append(flow.shift)
        classes = attribute(attributes, "class").split() if shifts else ()
        flow.shift = next((shifts[name] for name in classes if name in shifts), shift or flow.shift)
        if "noteref" in attributes:
            flow.shift = RAISED

    def end(*_: str) -> None:
        flow.shift = outer.pop() if outer else ""

    def ending(level: int) -> Rule:
        return lambda *_: flow.end_paragraph(level)

    rules: dict[str, Rule] = {
        "br": lambda *_: flow.line.append("\n"),
        "img": lambda attributes, _: flow.add_aside(attribute(attributes, "alt")),
        "rt": lambda *_: flow.open_aside(),
        "/rt": lambda *_: flow.close_aside(),
        "/td": lambda *_: flow.end_cell(),
        "/th": lambda *_: flow.end_cell(),
        "/tr": lambda *_: flow.end_row(),
    }
    rules |= {slash + name: ending(0) for name in _BLOCKS.split() for slash in ("", "/")}
    for name, shift in {"sup": RAISED, "sub": LOWERED, "span": "", "a": ""}.items():
        rules |= {name: partial(start, shift), f"/{name}": end}
    for level in range(1, 7):
        rules |= {f"h{level}": ending(0), f"/h{level}": ending(level)}
    return rules | {"/table": lambda *_: flow.end_table()}


def read_epub(package: Package) -> None:
    extraction, flow = package.extraction, package.extraction.flow
    roots = [
        attribute(own, "full-path") for own in elements(package.optional_xml("meta-inf/container.xml"), "rootfile")
    ]
    root = package.resolved("", next(iter(roots + [name for name in package.members if name.endswith(".opf")]), ""))
    xml = package.xml(root)
    extraction.details = details_of(xml)
    folder = root.rpartition("/")[0]
    files = {attribute(own, "id"): attribute(own, "href") for own in elements(xml, "item")}
    spine = [package.resolved(folder, files.get(attribute(own, "idref"), "")) for own in elements(xml, "itemref")]
    locked = elements(package.optional_xml("meta-inf/encryption.xml"), r"(?:\w+:)?CipherReference")
    if {package.resolved("", attribute(own, "URI")) for own in locked} & set(spine):
        raise UnreadableError("it is locked by DRM")
    shifts: dict[str, str] = {}
    for name in (name for name in package.members if name.endswith(".css")):
        with extraction.guard(name):
            shifts |= _shifts_in(package.read(name).decode(errors="replace"))
    rules = _rules(flow, shifts)

    def write(text: str) -> None:
        if flow.line or not text.isspace():
            flow.write(unescaped(text if text.isprintable() else _SPACES.sub(" ", text)))

    for name in dict.fromkeys(spine):
        with extraction.part(name):
            flow.shift = ""
            scan(package.xml(name), rules, _SKIPPED, write)
