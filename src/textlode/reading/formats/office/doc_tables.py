"""The tables by which a Word 97 file ([MS-DOC]) formats its text: properties, styles and lists."""

import struct
from collections.abc import Iterator
from functools import lru_cache

from textlode.reading.formats.office.numbering import Counters, Level

Properties = dict[int, int]  # values by their codes, which the specification calls sprms
STYLE, OUTLINE_LEVEL, LIST, LIST_LEVEL = 0x4600, 0x2640, 0x460B, 0x260A
_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # of a value, by the first three bits of its code; 0 if it says its own
_TABLE_DEFINITION = 0xD608
_PAGE = 512
_NUMBER_STYLES = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 22: "decimalZero"}
_NUMBER_STYLES |= {23: "bullet", 255: "none"}
_PLACES = {depth: f"%{depth + 1}" for depth in range(9)}
_MOST_ANCESTORS = 20


def integer(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")


def counted_text(data: bytes, at: int) -> tuple[str, int]:
    """UTF-16 after its length, and where it ends."""
    end = at + 2 + 2 * integer(data, at, 2)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


@lru_cache(4096)
def properties_in(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        code = integer(data, at, 2)
        size = _SIZES[code >> 13] or 1 + integer(data, at + 2, 2 if code == _TABLE_DEFINITION else 1)
        found[code] = integer(data, at + 2, min(size, 4))
        at += 2 + size
    return found


def formatted_runs(document: bytes, table: bytes, are_paragraphs: bool) -> Iterator[tuple[int, int, Properties]]:
    """Where each run of characters or each paragraph starts and ends in the main stream, and its own properties."""
    count = (len(table) - 4) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", table, 4 * count + 4) if count > 0 else ()):
        start = (number & 0x3FFFFF) * _PAGE
        page = document[start : start + _PAGE]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run in range(page[-1]):
            at = 2 * page[4 * len(bounds) + run * (13 if are_paragraphs else 1)]
            if not at:
                data = b""
            elif not are_paragraphs:
                data = page[at + 1 : at + 1 + page[at]]
            else:  # The style comes first, without its code.
                data = page[at + 1 : at + 2 * page[at]] if page[at] else page[at + 2 : at + 2 + 2 * page[at + 1]]
                data = STYLE.to_bytes(2, "little") + data
            yield bounds[run], bounds[run + 1], properties_in(data)


def read_styles(data: bytes) -> list[Properties]:
    """The properties of each style, with those that it inherits."""
    at, base_size = 2 + integer(data, 0, 2), integer(data, 4, 2)
    styles: list[tuple[int, Properties]] = []
    for _ in range(integer(data, 2, 2)):
        style = data[at + 2 : at + 2 + integer(data, at, 2)]
        at += 2 + len(style)
        built_in, kind, parent = integer(style, 0, 2) & 0xFFF, integer(style, 2, 1) & 15, integer(style, 2, 2) >> 4
        start = counted_text(style, base_size)[1] + 2
        own = style[start + 2 : start + 2 + integer(style, start, 2)]
        properties = properties_in(own[2:] if kind == 1 else own if kind == 2 else b"")
        styles.append((parent, properties | {OUTLINE_LEVEL: built_in - 1} if 1 <= built_in <= 9 else properties))

    def inherited(number: int, depth: int) -> Properties:
        if number >= len(styles) or depth > _MOST_ANCESTORS:
            return {}
        return inherited(styles[number][0], depth + 1) | styles[number][1]

    return [inherited(number, 0) for number in range(len(styles))]


class Lists:
    """``definitions`` starts with the table of lists, whose levels follow it. Paragraphs refer to the ``overrides``."""

    def __init__(self, definitions: bytes = b"", overrides: bytes = b"") -> None:
        self._counters = Counters()
        self._lists: list[tuple[int, dict[int, Level], dict[int, int]]] = []  # its key, its levels, and new starts
        shared: dict[int, dict[int, Level]] = {}
        count = integer(definitions, 0, 2)
        at = 2 + 28 * count
        for start in range(2, at, 28):
            levels = shared[integer(definitions, start)] = {}
            for depth in range(1 if definitions[start + 26] & 1 else 9):
                levels[depth], at = _level(definitions, at)
        at = 4 + 16 * integer(overrides, 0)
        for start in range(4, at, 16):
            key, starts = integer(overrides, start), {}
            levels = dict(shared.get(key, {}))
            at += 4
            for _ in range(overrides[start + 12]):
                first, flags = struct.unpack_from("<iB", overrides, at)
                at += 8
                if flags & 0x20:
                    levels[flags & 15], at = _level(overrides, at)
                    first = levels[flags & 15].start
                if flags & 0x10:
                    starts[flags & 15] = first
            self._lists.append((key, levels, starts))

    def label(self, properties: Properties) -> str:
        """Count a paragraph if it is in a list, and return its number."""
        if not 0 < properties.get(LIST, 0) <= len(self._lists):
            return ""
        key, levels, starts = self._lists[properties[LIST] - 1]
        while starts:
            self._counters.restart(key, *starts.popitem())
        return self._counters.label(key, levels, properties.get(LIST_LEVEL, 0))


def _level(data: bytes, at: int) -> tuple[Level, int]:
    start, style, flags = struct.unpack_from("<iBB", data, at)
    template, end = counted_text(data, at + 28 + data[at + 24] + data[at + 25])
    return Level(template.translate(_PLACES), _NUMBER_STYLES.get(style, "decimal"), start, bool(flags & 4)), end
