"""XML and SGML as a tree that grows a block at a time.

No fault stops it, as one would stop a conforming parser: real dumps hold bare ampersands, control characters and
emoji written as two references. It reads no DTD from outside, and an entity's text has a limit.
"""

import re
from html import unescape

_NAME = r"[^\W\d][\w:.-]*+"
_MARKUP = re.compile(
    rf"""<(/?)({_NAME})((?:\s(?>=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+)?/?)>"""
    r"|<!\[CDATA\[(?:(.*?)\]\]>)?|<!--(?:.*?-->)?|<\?[^<>]*+>"
    rf"""|<!ENTITY\s++({_NAME})\s++(?:"([^"]*+)"|'([^']*+)')\s*+>"""
    r"|<!DOCTYPE[^<>\[]*+\[|<![A-Za-z][^<>]*+>",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"""(?<![\w:.-])({_NAME})\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'/]++))""")
_REFERENCE = re.compile(r"&(#?[\w.-]{1,40});")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENTITY_LENGTH = 2000
_GROWTH = 4  # The declared entities in a file may add this many times its length, and ``_FREE_GROWTH`` characters.
_FREE_GROWTH = 1 << 20
_DEEPEST = 150  # Elements below this depth give their text to the one above.
_LONGEST_SECTION = 32 << 20  # of CDATA or comment, after which its end is taken to be lost
_OPENERS = ("<![CDATA[", "<!--")


class Element:
    """``name`` is in lower case and has no prefix. ``content`` has its text and its children, in order."""

    __slots__ = ("attributes", "content", "is_open", "name")

    def __init__(self, name: str, attributes: dict[str, str]) -> None:
        self.name = name
        self.attributes = attributes
        self.content: list[Element | str] = []
        self.is_open = True

    @property
    def children(self) -> "list[Element]":
        return [part for part in self.content if isinstance(part, Element)]

    @property
    def has_own_text(self) -> bool:
        return any(isinstance(part, str) and not part.isspace() for part in self.content)


class Tree:
    """``top`` holds the root, or the roots. ``faults`` counts the elements that were left open or never opened."""

    def __init__(self) -> None:
        self.top = Element("", {})
        self.faults = 0
        self.first_fault = 0  # its line
        self._open = [self.top]
        self._names: dict[str, str] = {}
        self._entities = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
        self._may_grow = _FREE_GROWTH
        self._rest = ""
        self._lines = 1
        self._in_declarations = False

    def feed(self, block: str, is_last: bool) -> None:
        self._may_grow += _GROWTH * len(block)
        text = self._rest + block
        stop = len(text) if is_last else max(text.rfind("<"), 0)
        done = self._parse(text, stop, is_last)
        self._rest = text[done:]
        if is_last:
            self._add_text(re.sub(rf"</?{_NAME}[^<>]*+\Z", "", self._rest))  # A tag may have been cut off.
            if len(self._open) > 1:
                self._fault(text, len(text))
            self._close_from(0)
        self._lines += text.count("\n", 0, done)

    def _parse(self, text: str, stop: int, is_last: bool) -> int:
        """Take in the markup before ``stop``, and return where the last piece of it ended."""
        done = 0
        for match in _MARKUP.finditer(text, 0, stop):
            start, end = match.span()
            slash, tag, attributes, literal, entity, *values = match.groups()
            if not tag and match[0] in _OPENERS:  # Nothing closes it here.
                if not is_last and stop - start < _LONGEST_SECTION:
                    break
                self._add_text(text[done:start])
                self._fault(text, start)
                rest = text[end:].replace(match[0], " " * len(match[0]))
                return end + self._parse(rest, stop - end, is_last)
            if start > done:
                self._add_text(text[done:start])
            done = end
            if tag:
                self._in_declarations = False
                name = self._names.get(tag) or self._names.setdefault(tag, tag.rpartition(":")[2].lower())
                if not slash:
                    self._start(name, attributes)
                elif self._open[-1].name == name:
                    self._open.pop().is_open = False
                else:
                    self._end_another(name, text, start)
            elif literal:
                self._open[-1].content.append(literal)
            elif entity:
                self._entities.setdefault(entity, self._expanded(values[0] or values[1] or "")[:_ENTITY_LENGTH])
            elif match[0].startswith("<!DOCTYPE"):
                self._in_declarations = match[0].endswith("[")
        return done

    def _start(self, name: str, written: str) -> None:
        attributes = {}
        if len(written) > 1:
            for key, double, single, bare in _ATTRIBUTE.findall(written):
                if not key.startswith(("xmlns", "xsi:", "xml:lang", "xml:space", "xml:base")):
                    attributes[key.rpartition(":")[2].lower()] = self._expanded(double or single or bare)
        element = Element(name, attributes)
        self._open[-1].content.append(element)
        if written.endswith("/") or len(self._open) > _DEEPEST:
            element.is_open = False
        else:
            self._open.append(element)

    def _end_another(self, name: str, text: str, at: int) -> None:
        """An end tag that is not that of the innermost element closes all up to its own, if that is open."""
        self._fault(text, at)
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].name == name:
                self._close_from(depth)
                break

    def _close_from(self, depth: int) -> None:
        for element in self._open[depth:]:
            element.is_open = False
        del self._open[depth:]

    def _fault(self, text: str, at: int) -> None:
        self.faults += 1
        self.first_fault = self.first_fault or self._lines + text.count("\n", 0, at)

    def _add_text(self, text: str) -> None:
        if text and not self._in_declarations:
            self._open[-1].content.append(self._expanded(text))

    def _expanded(self, text: str) -> str:
        if "&" not in text:
            return text
        plain = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&#xA;", "\n")
        if "&" not in plain:
            return plain
        text = _REFERENCE.sub(self._referred, plain)
        if _SURROGATE.search(text):
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text

    def _referred(self, reference: re.Match[str]) -> str:
        """What a reference stands for. One that is not known, such as an entity from outside, is a space."""
        name = reference[1]
        if (known := self._entities.get(name)) is not None:
            self._may_grow -= len(known)
            return known if self._may_grow > 0 or len(known) <= len(reference[0]) else " "
        if re.fullmatch(r"#(5[5-7]\d{3}|[xX][dD][89a-fA-F][\da-fA-F]{2})", name):  # It may be half of a pair.
            return chr(int(name[2:], 16) if name[1] in "xX" else int(name[1:]))
        character = unescape(reference[0])
        return character if 0 < len(character) <= 2 else " "
