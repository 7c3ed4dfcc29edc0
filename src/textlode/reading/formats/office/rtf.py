"""Rich Text Format. Regular expressions drop the groups and words that hold no text, which are most of a file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import NamedTuple

from textlode.reading.formats.office.code_pages import CHARSETS, codec_of
from textlode.reading.formats.office.extraction import CUT_SHORT, Extraction
from textlode.reading.formats.office.flow import GAP, LOWERED, RAISED, RAISED_HALF_POINTS, Flow, symbol
from textlode.reading.formats.office.ole_objects import embed_ole1
from textlode.reading.formats.office.tags import any_of, number

_CHARACTERS = {"line": "\n", "tab": "\t", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’"}
_CHARACTERS |= {"ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ", "qmspace": " ", "zwnj": "\u200c"}
_CHARACTERS |= {"zwj": "\u200d", "~": " ", "_": "-", "page": "\n", "column": "\n", "pmartabql": "\t", "pmartabqc": "\t"}
_CHARACTERS |= {"pmartabqr": "\t"} | dict.fromkeys(("chftn", "chpgn", "chdate", "chtime", "object"), GAP)
_CHARACTERS |= dict.fromkeys(("me", "mden", "msub", "msup"), GAP)
_NOTES = {f"{margin}{pages}" for margin in ("header", "footer") for pages in ("", "l", "r", "f")}
_NOTES |= {"footnote", "annotation", "atnauthor"}
_BOXES = {"shptxt", "dptxbxtext"}
# Groups that start with \* are left out, but for these. The groups named in _NO_TEXT are left out too.
_WANTED = {*_NOTES, *_BOXES, "shpinst", "shpgrp", "do", "ud", "moMath", "moMathPara", "objdata"}
_NO_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "pict", "nonshppict", "shprslt", "sp", "fldinst", "xe", "tc"}
_NO_TEXT |= {"nonesttables", "listtable", "revtbl", "pntxta", "pntxtb", "mmathPict", "mmathPr", "txe", "rxe", "tcn"}
_SETTINGS = {"f", "uc", "u", "super", "sub", "nosupersub", "up", "plain", "deleted", "pard", "s", "outlinelevel"}
_ENDS = {"par", "sect", "cell", "nestcell", "row", "nestrow"}

_INSIDE = "[^{}]*+"
for _ in range(12):  # What is nested more deeply is passed over a token at a time.
    _INSIDE = rf"[^{{}}]*+(?>\{{{_INSIDE}\}}[^{{}}]*+)*+"
_END = "(?![a-zA-Z])"
_UNWANTED = re.compile(
    rf"\{{[\r\n]*+\\(?:\*\s*+\\(?!{any_of(_WANTED)}{_END})|{any_of(_NO_TEXT)}{_END}|m[a-zA-Z]+Pr{_END}){_INSIDE}\}}"
)
_KNOWN = any_of({*_CHARACTERS, *_WANTED, *_NO_TEXT, *_SETTINGS, *_ENDS})
_TOKEN = re.compile(
    rf"(?>\\(?!{_KNOWN}{_END})[a-zA-Z]++-?\d*+ ?|[\r\n\0]++|\\-)*+"
    r"(?:\\([a-zA-Z]++)(-?\d*+) ?|((?>[^\\{}]++|\\'[\da-fA-F]{2})++)|([{}]|\\.?)|\Z)",
    re.DOTALL,
)
_LONGEST_FONT_TABLE = 1 << 18
_BINARY = re.compile(r"\\\\|\\bin(\d{1,10}) ?")
_SHAPE_TEXT = re.compile(r"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv ([^{}]*+)\}\s*\}")
_PICTURE = re.compile(r"\{\\(?:pict|\*\\shppict)")
_FORM_FIELD = re.compile(rf"\{{\\\*\\formfield({_INSIDE})\}}\s*\}}")
_GROUP_REST = re.compile(_END + _INSIDE)
_TWICE = re.compile(rf"\\upr\s*\{{{_INSIDE}\}}")  # text in the code page, which follows again in Unicode
_NOTHING = r"\\-"  # a soft hyphen, which ends the control word before it
_SYMBOLS = 2  # a font's character set


class _Group(NamedTuple):
    font: int = -1
    fallback: int = 1  # how many characters follow each \u, for programs that do not know it
    shift: str = ""
    is_deleted: bool = False
    level: int = 0


def _groups(rtf: str, word: str) -> Iterator[str]:
    """What follows a control word in each group that starts with it."""
    at = 0
    while (at := rtf.find(f"\\{word}", at)) >= 0:
        found = _GROUP_REST.match(rtf, at + len(word) + 1)
        at = found.end() if found else at + 1
        if found:
            yield found[0]


class _Document:
    """The tables at the head of a file, by which its text is read."""

    def __init__(self, rtf: str) -> None:
        head = rtf[:400]
        page = re.search(r"\\ansicpg(\d+)", head)
        self.codec = codec_of(
            number(page[1]) if page else 10000 if "\\mac" in head else 437 if "\\pc" in head else 1252
        )
        font = re.search(r"\\deff(\d+)", head)
        self.default_font = number(font[1]) if font else 0
        self.rtf = rtf
        self._fonts_start = max(rtf.find("\\fonttbl"), 0)
        self._codecs: dict[int, tuple[str, str]] = {}

    def font(self, font: int) -> tuple[str, str]:
        """A font's codec, and its name if it is a font of symbols."""
        if font not in self._codecs:
            pattern = re.compile(rf"\\f{self.default_font if font < 0 else font}(?!\d)[^;]{{0,400}}")
            first = pattern.search(self.rtf, self._fonts_start, self._fonts_start + _LONGEST_FONT_TABLE)
            definition = first[0] if first else ""
            found = re.search(r"\\cpg(\d+)", definition), re.search(r"\\fcharset(\d+)", definition)
            page, charset = (number(own[1]) if own else -1 for own in found)
            codec = codec_of(CHARSETS.get(charset, page)) if charset in CHARSETS or page > 0 else self.codec
            name = re.search("Symbol|Wingdings|Webdings|Dingbats", definition) if charset == _SYMBOLS else None
            self._codecs[font] = codec, name[0] if name else ""
        return self._codecs[font]

    @cached_property
    def heading_styles(self) -> dict[int, int]:
        styles = next(_groups(self.rtf, "stylesheet"), "").split(";")
        found = ((re.search(r"\\s(\d+)", style), style[-9:].lower()) for style in styles if style[-1:].isdigit())
        return {number(style[1]): int(name[-1]) for style, name in found if style and name.startswith("heading ")}

    def plain(self, rtf: str) -> str:
        flow = Flow()
        _Interpreter(self, flow).run(_without_unwanted(rtf))
        return flow.text()


class _Interpreter:
    def __init__(self, document: _Document, flow: Flow) -> None:
        self.document = document
        self.flow = flow
        self.group = _Group()
        self.outer: list[_Group] = []
        self.asides: list[int] = []  # how many groups were open at the start of each open box or note
        self.to_skip = 0  # characters after a \u
        self.was_closed = False

    def run(self, rtf: str) -> bool:
        """Returns whether the outermost group was closed."""
        self._take(iter(_TOKEN.findall(rtf)))
        return self.was_closed

    def _take(self, tokens: Iterator[tuple[str, str, str, str]]) -> None:
        for word, value, text, sign in tokens:
            if text:
                self._text(text)
            elif sign == "{":
                self.outer.append(self.group)
                self.to_skip = 0
            elif sign == "}" or word in _NO_TEXT or word == "objdata":
                if word:
                    _skip_group(tokens)
                if len(self.outer) > 1:
                    self.group = self.outer.pop()
                elif not self.was_closed:
                    self._after_end(list(tokens))
                if self.asides:
                    self._close_asides()
                self.to_skip = 0
            else:
                self._control(word or ("par" if sign in ("\\\n", "\\\r") else sign[1:]), value)

    def _after_end(self, rest: list[tuple[str, str, str, str]]) -> None:
        """What follows the outermost group is padding, unless it has paragraphs: then there was a brace too many."""
        self.was_closed = True
        if any(word in _ENDS or word == "pard" for word, *_ in rest):
            self._take(iter(rest))

    def _close_asides(self) -> None:
        while self.asides and self.asides[-1] > len(self.outer):
            self.asides.pop()
            self.flow.close_aside()

    def _write(self, text: str) -> None:
        if not self.group.is_deleted:
            self.flow.shift = self.group.shift
            self.flow.write(text)

    def _text(self, text: str) -> None:
        text = text.replace("\r", "").replace("\n", "")
        if "\\" in text:
            text = text.replace("\\'", "\\x").encode("latin-1").decode("unicode_escape")
        text, self.to_skip = text[self.to_skip :], max(self.to_skip - len(text), 0)
        codec, symbols = self.document.font(self.group.font)
        if symbols:
            self._write("".join(symbol(symbols, ord(character)) for character in text))
        elif text:
            self._write(text if text.isascii() else text.encode("latin-1").decode(codec, "replace"))

    def _control(self, word: str, value: str) -> None:
        if word == "u":
            code = number(value) & 0xFFFF
            self._write(symbol(self.document.font(self.group.font)[1], code) if code >> 8 == 0xF0 else chr(code))
            self.to_skip = self.group.fallback
        elif word in _SETTINGS:
            self._set(word, value)
        elif word in _CHARACTERS and self.to_skip:
            self.to_skip -= 1
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word in _ENDS:
            if word == "par" and self.group.is_deleted:
                return
            self.to_skip = 0
            self.flow.end_paragraph(self.group.level)
            if word.endswith("cell"):
                self.flow.end_cell()
            elif word.endswith("row"):
                self.flow.end_row()
        elif word in _NOTES or word in _BOXES:
            self.flow.open_aside(word in _NOTES)
            self.asides.append(len(self.outer))
            self.group = self.group._replace(shift="", level=0)

    def _set(self, word: str, value: str) -> None:
        font, fallback, shift, is_deleted, level = self.group
        if word == "f":
            font = number(value)
        elif word == "plain":
            font, shift, is_deleted = -1, "", False
        elif word == "pard":
            level = 0
        elif word == "s":
            level = self.document.heading_styles.get(number(value), 0) if value != "0" else 0
        elif word == "outlinelevel":
            level = number(value) + 1 if 0 <= number(value) < 9 else 0
        elif word == "uc":
            fallback = max(number(value), 0)
        elif word == "deleted":
            is_deleted = value != "0"
        elif word == "up":
            shift = RAISED if number(value, 6) >= RAISED_HALF_POINTS else ""
        else:
            shift = {"super": RAISED, "sub": LOWERED}.get(word, "") if value != "0" else ""
        self.group = _Group(font, fallback, shift, is_deleted, level)


def _skip_group(tokens: Iterator[tuple[str, str, str, str]]) -> None:
    depth = 1
    for *_, sign in tokens:
        depth += (sign == "{") - (sign == "}")
        if not depth:
            return


def _simplified(data: bytes) -> str:
    """The file with its binary data in hexadecimal, and with no brace but those around groups."""
    rtf = data.decode("latin-1")
    if "\\bin" in rtf:
        pieces: list[str] = []
        at = 0
        while found := _BINARY.search(rtf, at):
            end = found.end() + int(found[1] or 0)
            pieces += rtf[at : found.start()], " " + data[found.end() : end].hex() if found[1] else found[0]
            at = end
        rtf = "".join([*pieces, rtf[at:]])
    return rtf.replace("\\\\", "\\'5c").replace("\\{", "\\'7b").replace("\\}", "\\'7d")


def _chosen_entry(field: re.Match[str]) -> str:
    """Puts the entry that is chosen in a drop-down list after the code of its field."""
    entries = re.findall(r"\{\\\*\\ffl ([^{}]*+)", field[1])
    chosen = re.search(r"\\ffres(\d+)", field[1])
    place = number(chosen[1]) if chosen and number(chosen[1]) < len(entries) else 0
    return f"}}{{{entries[place]}}}" if entries else "}"


def _details(document: _Document) -> dict[str, str]:
    info = next(_groups(document.rtf, "info"), "")
    details = {name: document.plain(own) for name in ("title", "author") for own in _groups(info, name)}
    if created := re.search(r"\\creatim\\yr(\d{4})\\mo(\d\d?)\\dy(\d\d?)", info):
        with suppress(ValueError):
            details["date"] = date(*map(int, created.groups())).isoformat()
    return details


def _from_hex(digits: str) -> bytes:
    digits = re.sub(r"\{[^{}]*+\}|\\[a-z]++\d*+|[^0-9A-Fa-f]", "", digits)
    return bytes.fromhex(digits[: len(digits) // 2 * 2])


def _without_unwanted(rtf: str) -> str:
    """The text of drop-down lists and WordArt is within groups that are dropped, so it is first taken out of them."""
    rtf = _PICTURE.sub(r"\\object\g<0>", rtf)  # It parts the words on either side.
    kept = _UNWANTED.sub(_NOTHING, rtf)
    if ("\\field" in kept and "\\ffl " in rtf) or ("\\shpinst" in kept and "gtextUNICODE" in rtf):
        kept = _UNWANTED.sub(_NOTHING, _SHAPE_TEXT.sub(r"{\\shptxt \1}", _FORM_FIELD.sub(_chosen_entry, rtf)))
    return _TWICE.sub(_NOTHING, kept) if "\\upr" in kept else kept


def read_rtf(extraction: Extraction, data: bytes) -> None:
    rtf = _simplified(data)
    document = _Document(rtf)
    extraction.details = _details(document)
    rtf = _without_unwanted(rtf)
    if not _Interpreter(document, extraction.flow).run(rtf):
        extraction.problems.append(("its end", CUT_SHORT, False))
    extraction.flow.close_to(0)
    for place, digits in enumerate(_groups(rtf, "objdata"), 1):
        with extraction.guard(f"object {place}"):
            embed_ole1(extraction, f"object {place}", _from_hex(digits))
