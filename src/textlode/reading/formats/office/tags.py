"""Finds the few tags of an XML part that bear on its text.

Nine tags in ten are formatting, which a regular expression passes over several times faster than a parser reports them.
It also reads on after a fault in the markup, and knows no entities but the standard ones.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import groupby

from textlode.core.decoding import decode

Tag = tuple[str, str, str]  # its name, with the slash of an end tag; its attributes; the text after it
Rule = Callable[[str, str], object]  # takes a tag's attributes and the text after it
_ATTRIBUTES = r"""(?>[^<>"']++|"[^<"]*+"|'[^<']*+')*+"""
_ROOT = re.compile(r"<([\w:.-]++)")
_TAG = re.compile(rf"<(/?)(?:([\w.-]++):)?([\w.-]++)({_ATTRIBUTES})>")
_NAMESPACE = re.compile(r"""xmlns:?([\w.-]*+)\s*=\s*["']([^"']*+)""")
_NO_TAGS = re.compile(
    r"<!(?:--.*?(?:-->|\Z)|\[CDATA\[(.*?)(?:]]>|\Z)|DOCTYPE[^>\[]*+(?:\[.*?(?:]\s*>|\Z)|>)?)", re.DOTALL
)
# The prefixes that the rules use, by how their namespaces end. Nearly all programs use the same.
_PREFIXES = {
    r"wordprocessingml/(2006/)?main": "w",
    r"drawingml/(2006/)?main": "a",
    r"drawingml/(2006/)?chart": "c",
    r"presentationml/(2006/)?main": "p",
    r"officeDocument/(2006/)?relationships": "r",
    r"markup-compatibility/2006": "mc",
    r"spreadsheetml/(2006/)?main|package/2006/relationships|2007/opf": "",
    r"xmlns:office:1.0": "office",
    r"xmlns:text:1.0": "text",
    r"xmlns:table:1.0": "table",
    r"xmlns:drawing:1.0": "draw",
    r"dc/elements/1.1/": "dc",
    r"dc/terms/": "dcterms",
}


def as_xml(data: bytes) -> str:
    """A part's text, with the usual prefixes, and without comments, CDATA sections and definitions of entities."""
    xml = decode(data)
    if "!" in xml and "<!" in xml:
        xml = _NO_TAGS.sub(lambda found: html.escape(found[1] or "", quote=False), xml)
    start = xml.find("xmlns")
    renamed = _unusual_prefixes(xml[start : xml.find(">", start)]) if start >= 0 else {}
    if renamed:
        xml = _TAG.sub(lambda tag: _renamed(tag, renamed), xml)
    return xml


def is_whole(xml: str) -> bool:
    """Whether the outermost element is closed."""
    root = _ROOT.search(xml)
    if root is None:
        return False
    return xml.rfind(f"</{root[1]}") > 0 or (xml.count("<", root.start()) == 1 and xml.rstrip().endswith("/>"))


@lru_cache(256)
def _unusual_prefixes(declarations: str) -> dict[str, str]:
    return {
        prefix: usual
        for prefix, namespace in _NAMESPACE.findall(declarations)
        for ending, usual in _PREFIXES.items()
        if prefix != usual and re.search(f"(?:{ending})$", namespace)
    }


def _renamed(tag: re.Match[str], prefixes: dict[str, str]) -> str:
    def named(prefix: str, name: str) -> str:
        return f"{prefixes.get(prefix, prefix)}:{name}".removeprefix(":")

    slash, prefix, name, attributes = tag.groups("")
    attributes = re.sub(r"(?<=\s)([\w.-]++):([\w.-]++)(?=\s*=)", lambda own: named(own[1], own[2]), attributes)
    return f"<{slash}{named(prefix, name)}{attributes}>"


def unescaped(text: str) -> str:
    return html.unescape(text) if "&" in text else text


def attribute(attributes: str, name: str) -> str:
    """The value of the first attribute of this name, or ""."""
    found = _attribute_pattern(name).search(attributes)
    return unescaped(found[1][1:]) if found else ""


cached_attribute = lru_cache(4096)(attribute)  # for tags that are short, and that recur with the same attributes


@cache
def _attribute_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"""{name}(?<=\s{name})\s*+=\s*+("[^"<]*+|'[^'<]*+)""")


def number(text: str, default: int = 0) -> int:
    return int(text) if len(text) < 10 and text.removeprefix("-").isdecimal() else default


def elements(xml: str, name: str) -> list[str]:
    """What stands between ``<name`` and the end of each such element. They must not hold one another."""
    found = []
    for piece in _start_pattern(name).split(xml)[1:]:
        inside, is_closed, _ = piece.partition(f"</{name}>")
        found.append(inside if is_closed else piece[: piece.find(">") + 1])
    return found


@cache
def _start_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"<{name}(?=[\s/>])")


def content(element: str) -> str:
    """The text at the start of one of the ``elements``."""
    return unescaped(element.partition(">")[2].partition("<")[0]).strip()


def any_of(names: Iterable[str]) -> str:
    """A pattern for these names, as a tree of their letters, which is quicker to match than a list."""
    branches = [
        re.escape(first) + any_of(name[1:] for name in group) if first else ""
        for first, group in groupby(sorted(set(names), reverse=True), lambda name: name[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


@cache
def _prepared(names: tuple[str, ...], skipped: tuple[str, ...], is_mixed: bool) -> tuple[re.Pattern[str], set[str]]:
    """The pattern for some tags, and the names of those whose end matters."""
    wanted = any_of([*names, *skipped, *(f"/{name}" for name in skipped)])
    # A value may hold ">" but not "<". So a tag that another follows at once, as most do, is found the quick way.
    other = rf"|(?![^<>]*+><){_ATTRIBUTES}>(?=[^<])" if is_mixed else ""
    pattern = re.compile(rf"<(?:({wanted})(?=[\s/>])([^<>]*+(?=><)|{_ATTRIBUTES})>{other})([^<]*+)")
    return pattern, {*skipped, *(name[1:] for name in names if name[0] == "/")}


def _nothing(attributes: str, text: str) -> None:
    pass


def scan(
    xml: str, rules: Mapping[str, Rule], skipped: tuple[str, ...] = (), write: Callable[[str], None] | None = None
) -> None:
    """Call the rule for each tag that has one, outside the elements that are ``skipped``.

    An empty element counts as a start and an end. An element that is named in both is skipped if its rule returns True.
    ``write`` is for markup in which text may follow any tag. It is given all of that text.
    """
    pattern, paired = _prepared(tuple(rules), skipped, write is not None)
    tags: Iterator[Tag] = iter(pattern.findall(xml))
    for name, attributes, text in tags:
        is_unwanted = rules[name](attributes, text) if name in rules else True
        if name in paired:
            if attributes[-1:] == "/":
                rules.get(f"/{name}", _nothing)("", "")
            elif is_unwanted and name in skipped:
                text = _skip(tags, name)
        if write and text:
            write(text)


def _skip(tags: Iterator[Tag], name: str) -> str:
    """Go to the end of an element, and return the text after it."""
    depth, end = 1, f"/{name}"
    for other, attributes, text in tags:
        depth += (other == name and not attributes.endswith("/")) - (other == end)
        if not depth:
            return text
    return ""
