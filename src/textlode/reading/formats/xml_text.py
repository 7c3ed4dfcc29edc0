"""What a person reads in an XML element: its text, and its values by name."""

import re
from collections.abc import Iterator

from textlode.reading.formats.text import without_markup
from textlode.reading.formats.xml_tree import Element

Path = tuple[str, ...]  # the names of the elements, and perhaps the attribute, that lead to a value

# Elements that may stand inside a word. Any other parts words, as a raised number or a reference must.
_INLINE = {
    *(
        "a",
        "b",
        "i",
        "u",
        "em",
        "strong",
        "span",
        "font",
        "hi",
        "emph",
        "emphasis",
        "bold",
        "italic",
        "sc",
        "underline",
    ),
    *("sub", "subscript", "tspan", "r", "t", "c", "g", "ex", "add", "supplied", "unclear", "literal", "code"),
}
_PARAGRAPHS = {"p", "para", "simpara", "title", "head", "item", "listitem", "li", "entry", "cell", "td", "tr", "row"}
_NOTES = {"note", "footnote", "fn"}  # These follow their paragraph, so that they break no phrase.
_UNSEEN = {"bindata", "binarydata", "binary-data", "instrtext", "rpr", "ppr"}
_MAY_BE_CODE = {"style", "script", "binary"}  # or else a value, as in <style>Baroque</style>
_CODE = re.compile(r"[{=]|\w\(|[\w+/]{60}")
_CAPTIONS = ("title", "alt", "caption")  # attributes that prose shows
_SPACES = re.compile(r"\s+")


def is_prose(element: Element) -> bool:
    """Whether an element is one value, and not a group of values."""
    children = element.children
    return not children or element.has_own_text or all(child.name in ("p", "para", "div") for child in children)


def _is_unseen(element: Element) -> bool:
    if element.name in _MAY_BE_CODE:
        return any(isinstance(part, str) and _CODE.search(part) for part in element.content)
    return element.name in _UNSEEN


def _captions(element: Element) -> list[str]:
    return [element.attributes[name].strip() for name in _CAPTIONS if name in element.attributes]


def text_of(element: Element) -> str:
    """With a blank line between paragraphs. HTML that is held as text gives its own text."""
    if len(element.content) == 1 and isinstance(only := element.content[0], str):
        return without_markup(only.strip())
    return "\n\n".join(filter(None, _paragraphs(element)))


def _paragraphs(element: Element) -> Iterator[str]:
    children = element.children
    if not children:
        yield without_markup("".join(map(str, element.content)).strip())
    elif element.has_own_text or element.name in _PARAGRAPHS or all(child.name in _INLINE for child in children):
        yield from _flowing(element)
    else:
        for child in children:
            yield from () if _is_unseen(child) else (*_captions(child), *_paragraphs(child))


def _flowing(element: Element) -> list[str]:
    """The paragraphs of text that has elements within it."""
    runs: list[str] = []
    notes: list[str] = []
    _flow(element, runs, notes)
    # \0 is a paragraph's end, \1 a place where words must be parted, and \2 one where a word goes on.
    text = _SPACES.sub(" ", "".join(runs)).replace(" \2", "\2").replace("\2 ", "\2").replace("\2", "")
    text = re.sub(r"(?<=\w)\x01++(?=\w)", " ", text).replace("\1", "")
    return [*(without_markup(paragraph.strip()) for paragraph in text.split("\0")), *notes]


def _flow(element: Element, runs: list[str], notes: list[str]) -> None:
    for part in element.content:
        if isinstance(part, str):
            runs.append(part)
        elif part.name in _NOTES:
            runs.append("\1")
            notes += _paragraphs(part)
        elif not _is_unseen(part):
            notes += _captions(part) if part.attributes else ()
            edge = _edge(part)
            runs.append(edge)
            _flow(part, runs, notes)
            runs.append(edge)


def _edge(element: Element) -> str:
    if element.name in _PARAGRAPHS:
        return "\0"
    if element.attributes.get("break") == "no":
        return "\2"
    if element.name in _INLINE:
        return " " if element.name == "tspan" and element.attributes.keys() & {"x", "y", "dy"} else ""
    return "\1" if element.content else " "


def values_of(element: Element) -> list[tuple[Path, str]]:
    """The values in an element's attributes and beneath it, in order. Its own text has the empty path."""
    values: list[tuple[Path, str]] = []
    _add_values(element, (), values)
    return values


def _add_values(element: Element, path: Path, values: list[tuple[Path, str]]) -> None:
    is_one = (len(element.content) == 1 and isinstance(element.content[0], str)) or is_prose(element)
    if is_one and element.content and (text := text_of(element)):
        values.append((path, text))
    for name, value in element.attributes.items():
        if value != "null" and (text := without_markup(value.strip())):
            values.append(((*path, f"@{name}"), text))
    for child in () if is_one else element.children:
        if not _is_unseen(child):
            _add_values(child, (*path, child.name), values)


def descendants(element: Element) -> Iterator[Element]:
    """In the order of the file."""
    waiting = element.children[::-1]
    while waiting:
        yield (found := waiting.pop())
        waiting += found.children[::-1]
