"""EPUB books. Their chapters are XHTML, read without the HTML kernel so that no parser process loads Numba."""

import re

from textlode.core.errors import UnreadableError
from textlode.reading.formats.office.flow import LOWERED, RAISED, Flow
from textlode.reading.formats.office.package import Package, details_of
from textlode.reading.formats.office.tags import Rule, attribute, elements, scan, unescaped

_BLOCKS = "p div li dt dd blockquote pre hr section article aside nav header footer figure figcaption caption address"
_BLOCKS += " ul ol dl table body center details summary text"
_SKIPPED = ("head", "script", "style", "template", "rp", "annotation", "annotation-xml")
_SPACES = re.compile(r"\s+")


def _rules(flow: Flow) -> dict[str, Rule]:
    def shifting(shift: str) -> Rule:
        return lambda *_: setattr(flow, "shift", shift)

    def ending(level: int) -> Rule:
        return lambda *_: flow.end_paragraph(level)

    rules: dict[str, Rule] = {
        "br": lambda *_: flow.line.append("\n"),
        "img": lambda attributes, _: flow.add_aside(attribute(attributes, "alt")),
        "sup": shifting(RAISED),
        "sub": shifting(LOWERED),
        "/sup": shifting(""),
        "/sub": shifting(""),
        "rt": lambda *_: flow.open_aside(),
        "/rt": lambda *_: flow.close_aside(),
        "/td": lambda *_: flow.end_cell(),
        "/th": lambda *_: flow.end_cell(),
        "/tr": lambda *_: flow.end_row(),
    }
    rules |= {slash + name: ending(0) for name in _BLOCKS.split() for slash in ("", "/")}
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
    rules = _rules(flow)

    def write(text: str) -> None:
        if flow.line or not text.isspace():
            flow.write(unescaped(text if text.isprintable() else _SPACES.sub(" ", text)))

    for name in dict.fromkeys(spine):
        with extraction.part(name):
            flow.shift = ""
            scan(package.xml(name), rules, _SKIPPED, write)
