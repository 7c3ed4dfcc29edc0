"""What an Excel 97 sheet ([MS-XLS]) shows outside its cells: headers, footers, comments, text boxes and charts."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from textlode.reading.formats.office.code_pages import codec_of
from textlode.reading.formats.office.flow import Flow
from textlode.reading.formats.office.records import descendants, word_art
from textlode.reading.formats.office.storage import Storage

_END, _HEADER, _FOOTER, _NOTE, _CONTINUE, _CODE_PAGE, _SHEET = 0x0A, 0x14, 0x15, 0x1C, 0x3C, 0x42, 0x85
_DRAWING, _TEXT_OBJECT, _START, _OTHER_MARGINS, _CHART_TEXT = 0xEC, 0x1B6, 0x809, 0x89C, 0x100D
_PASSWORD = 0x2F
_WANTED = {_END, _HEADER, _FOOTER, _NOTE, _CONTINUE, _DRAWING, _TEXT_OBJECT, _START, _OTHER_MARGINS, _CHART_TEXT}
_EXCEL_97 = 0x600
_RECORD = struct.Struct("<HH")
_MARGIN_CODE = re.compile(r'&(?:"[^"]*+"?|\d+|K(?:[0-9A-Fa-f]{6}|\d\d[+-]\d{3})|\[\w+]|.)', re.DOTALL)


class XlsSheet(NamedTuple):
    """A sheet starts at an offset in the workbook's stream. Excel 95 has a ``codec`` for its strings."""

    workbook: bytes
    offset: int
    codec: str | None


def margin_text(margin: str) -> str:
    """A header or footer without its codes for fonts, page numbers and alignment."""

    def shown(code: re.Match[str]) -> str:
        return "&" if code[0] == "&&" else "\n" if code[0][1] in "LCR" else " " if code[0][1] in "PNDTFAZG[XY" else ""

    return _MARGIN_CODE.sub(shown, margin)


def workbook_stream(storage: Storage) -> bytes:
    return storage.read("workbook") or storage.read("book")


def _records(workbook: bytes, at: int, wanted: set[int]) -> Iterator[tuple[int, bytes]]:
    """Those of a sheet, with the charts within it."""
    depth, last = 0, len(workbook) - _RECORD.size
    while at <= last:
        kind, size = _RECORD.unpack_from(workbook, at)
        at += _RECORD.size + size
        if kind in wanted:
            yield kind, workbook[at - size : at]
            depth += (kind == _START) - (kind == _END)
            if depth <= 0:
                return


def _string(data: bytes, length: int, codec: str | None) -> tuple[str, bytes]:
    """A string, and what follows it. In Excel 97 its first byte says whether its characters take two bytes."""
    if codec:
        return data[:length].decode(codec, "replace"), data[length:]
    end = 1 + length * (2 if data[:1] == b"\1" else 1)
    return data[1:end].decode("utf-16-le" if data[:1] == b"\1" else "latin-1", "replace"), data[end:]


def is_encrypted(workbook: bytes) -> bool:
    return any(kind == _PASSWORD for kind, _ in _records(workbook, 0, {_START, _END, _PASSWORD}))


def xls_sheets(workbook: bytes) -> dict[str, XlsSheet]:
    codec = None if int.from_bytes(workbook[4:6], "little") >= _EXCEL_97 else "cp1252"
    sheets = {}
    for kind, data in _records(workbook, 0, {_START, _END, _CODE_PAGE, _SHEET}):
        if kind == _CODE_PAGE and codec:
            codec = codec_of(int.from_bytes(data, "little"))
        elif kind == _SHEET and len(data) > 6:
            sheets[_string(data[7:], data[6], codec)[0]] = XlsSheet(workbook, int.from_bytes(data[:4], "little"), codec)
    return sheets


def write_xls_sheet(flow: Flow, sheet: XlsSheet) -> None:
    workbook, offset, codec = sheet
    texts: list[str] = []
    drawing: list[bytes] = []
    wanted = 0  # characters of a text box or comment that are still to come
    for kind, data in _records(workbook, offset, _WANTED):
        if kind == _CONTINUE and wanted > 0:
            texts[-1] += (text := _string(data, wanted, codec)[0])
            wanted -= len(text.encode("utf-16-le")) // 2
        elif kind == _TEXT_OBJECT:
            texts.append("")
            wanted = int.from_bytes(data[10:12], "little")
        elif kind in (_HEADER, _FOOTER):
            texts.append(margin_text(_string(data[1 if codec else 2 :], len(data), codec)[0]))
        elif kind == _OTHER_MARGINS and len(data) > 38:  # those of the first page and of even pages
            rest = data[38:]
            for length in filter(None, struct.unpack_from("<4H", data, 30)):
                text, rest = _string(rest[2:], length, codec)
                texts.append(margin_text(text))
        elif kind == _CHART_TEXT and len(data) > 2:
            texts.append(_string(data[3:], data[2], codec)[0])
        elif kind == _NOTE and codec:
            texts.append(_string(data[6:], len(data), codec)[0])
        elif kind == _DRAWING:
            drawing.append(data)
    for text in [*texts, *map(word_art, descendants(memoryview(b"".join(drawing))))]:
        flow.add_aside(text, is_note=True)
