"""The number formats and merged cells of a binary workbook, from the records that [MS-XLSB] describes."""

import struct
import zipfile
from collections.abc import Callable, Iterator

from textlode.reading.formats.sheet_looks import BUILT_IN, Looks, members_of, targets_of, that_matter

_ROW, _FORMAT, _STYLE, _SHEET, _MERGED, _CELL_STYLES = 0, 44, 47, 156, 176, 617
_NUMBER_CELLS = (2, 5, 9)  # a short number, a double, a formula's result
_MERGED_START = b"\xb0\x01\x10"


def xlsb_looks(package: zipfile.ZipFile) -> Callable[[str], Looks]:
    """A function that gives a sheet's looks by its name."""
    members = members_of(package)

    def content(name: str) -> bytes:
        return package.read(members[name]) if name in members else b""

    codes = dict(BUILT_IN)
    used: list[str] = []
    for kind, body in records_of(content("xl/styles.bin")):
        if kind == _FORMAT:
            codes[str(_integer(body[:2]))] = string_at(body[2:])[0]
        elif kind == _CELL_STYLES:  # Those before it were named styles, to which no cell points.
            used = []
        elif kind == _STYLE:
            used.append(codes.get(str(_integer(body[2:4])), ""))
    wanted = that_matter(dict(enumerate(used)))
    targets = targets_of(package, "xl/_rels/workbook.bin.rels")
    paths = {}
    for kind, body in records_of(content("xl/workbook.bin")):
        if kind == _SHEET:
            relation, rest = string_at(body[8:])
            paths[string_at(rest)[0]] = targets.get(relation, "")
    return lambda name: _scan(content(paths.get(name, "")), wanted)


def _scan(sheet: bytes, wanted: dict[int, str]) -> Looks:
    looks, row = Looks(), 0
    for kind, body in records_of(sheet) if wanted or _MERGED_START in sheet else ():
        if kind == _ROW:
            row = _integer(body[:4])
        elif kind in _NUMBER_CELLS and (code := wanted.get(_integer(body[4:7]))):
            looks.formats[row].append((_integer(body[:4]), code))
        elif kind == _MERGED:
            first, last, column = struct.unpack_from("<3I", body)
            looks.merged[first].append((column, last))
    return looks


def records_of(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and body."""
    place = 0
    while place < len(data):
        kind, place = _varint(data, place)
        size, place = _varint(data, place)
        yield kind, data[place : place + size]
        place += size


def _varint(data: bytes, place: int) -> tuple[int, int]:
    """A number of up to four bytes with seven bits in each, and the place after it."""
    number = 0
    for count, byte in enumerate(data[place : place + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, place + count + 1
    return number, len(data)


def _integer(data: bytes) -> int:
    return int.from_bytes(data, "little")


def string_at(data: bytes) -> tuple[str, bytes]:
    """The text at the start of some bytes, and those that follow it."""
    end = 4 + 2 * _integer(data[:4])
    return data[4:end].decode("utf-16-le", "replace"), data[end:]
