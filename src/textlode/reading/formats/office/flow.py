"""Sets a document's paragraphs, tables, text boxes and notes into one text. All the office readers write to it."""

import re

from textlode.documents.raised import CONTEXT, set_apart

GAP = "\x01"  # Takes no room, but keeps the words on either side apart.
RAISED, LOWERED, LEVEL = "\x02", "\x03", "\x04"  # The first two start a run off the baseline, and the third ends it.
RAISED_HALF_POINTS = 5  # Text that is moved up by less is only being aligned.
_SMALL = f"[^{RAISED}{LOWERED}{LEVEL}]*+{LEVEL}"
_SHIFTED = re.compile(rf"(([{RAISED}{LOWERED}]){_SMALL}(?>\2{_SMALL})*+)")  # One word may be split into runs.
_GAPS_BETWEEN_WORDS = re.compile(rf"{GAP}(?<=\w{GAP}){GAP}*+(?=\w)")
_ODD = re.compile("[\0-\x08\x0b-\x1f\xa0\xad\u2011\u2060\ufeff]")
_PICTURE = re.compile("[\ufffc\uf000-\uf0ff]")  # an object, or a character of a font such as Wingdings
_PLAIN = {"\x0b": "\n", "\x0c": "\n", "\r": "\n", "\xa0": " ", "\x1e": "-", "\u2011": "-"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_SYMBOL_FONT = dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 65)) | dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 97))
_SYMBOL_FONT |= {0xA3: "≤", 0xB0: "°", 0xB1: "±", 0xB3: "≥", 0xB4: "×", 0xD2: "®", 0xD3: "©", 0xD4: "™"}
_SYMBOL_FONT |= {code: chr(code) for code in b" !%&()+,-./0123456789:;<=>?"}
MOST_NESTED = 100  # boxes, notes or fields within one another
_PARAGRAPH_END = "\n\n"


def symbol(font: str, code: int) -> str:
    """A character of a font of symbols. Only those of the font Symbol are letters and signs; the rest are pictures."""
    return _SYMBOL_FONT.get(code & 0xFF, GAP) if font.startswith("Symbol") else GAP


class Flow:
    """A text box follows the paragraph that it is anchored in. Notes, such as footers and comments, follow the body."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.line: list[str] = []  # the pieces of the paragraph so far
        self.shift = ""  # RAISED or LOWERED, while the text is so
        self.titles: list[tuple[int, str]] = []  # the headings, after their levels
        self._done: list[str] = []  # paragraphs, each followed by its separator
        self._boxes: list[str] = []
        self._notes: dict[str, None] = {}  # A footer that each section repeats is kept once.
        self._outer: list[tuple[list[str], str, list[str], list[str], bool]] = []

    @property
    def depth(self) -> int:
        """How many boxes and notes are open."""
        return len(self._outer)

    def write(self, text: str) -> None:
        if text:
            self.line.append(f"{self.shift}{text}{LEVEL}" if self.shift else text)

    def end_paragraph(self, level: int = 0, label: str = "") -> None:
        """``level`` is that of a heading, and ``label`` the number of an item in a list."""
        if self.line:
            text = _plain("".join(self.line))
            self.line = []
            if text:
                text = f"{label} {text}" if label else text
                self._done += text, _PARAGRAPH_END
                if level and not self._outer:
                    self._set_apart(level, text)
        if self._boxes:
            for box in self._boxes:
                self._done += box, _PARAGRAPH_END
            self._boxes = []

    def _set_apart(self, level: int, title: str) -> None:
        if len(self._done) > 2:
            self._done[-3] = _PARAGRAPH_END
        self.titles.append((level, title))

    def end_cell(self) -> None:
        self._end_with("\t")

    def end_row(self) -> None:
        self._end_with("\n")

    def end_table(self) -> None:
        self._end_with(_PARAGRAPH_END)

    def _end_with(self, separator: str) -> None:
        self.end_paragraph()
        if not self._done or (separator == "\t" and self._done[-1] == "\n"):  # The row has no text so far.
            return
        if not (self.titles and self._done[-2] is self.titles[-1][1]):
            self._done[-1] = separator

    def open_aside(self, is_note: bool = False) -> None:
        """Start a text box or a note, which may stand in the middle of a sentence."""
        if len(self._outer) == MOST_NESTED:
            raise RecursionError
        self._outer.append((self.line, self.shift, self._done, self._boxes, is_note))
        self.line = []
        self.shift = ""
        self._done = []
        self._boxes = []

    def close_aside(self) -> None:
        if self._outer:
            self.end_paragraph()
            text = "".join(self._done[:-1])
            self.line, self.shift, self._done, self._boxes, is_note = self._outer.pop()
            self.add_aside(text, is_note)

    def close_to(self, depth: int) -> None:
        """Close what a damaged part has left open."""
        while len(self._outer) > depth:
            self.close_aside()

    def add_aside(self, text: str, is_note: bool = False) -> None:
        if not (text := _plain(text)):
            return
        if is_note:
            self._notes[text] = None
        else:
            self._boxes.append(text)

    def text(self) -> str:
        self.close_to(0)
        self.end_paragraph()
        return _PARAGRAPH_END.join(filter(None, ["".join(self._done[:-1]), *self._notes]))


def _plain(text: str) -> str:
    """A paragraph without marks, soft hyphens and control characters."""
    if text.isascii() and text.isprintable():
        return text.strip()
    if LEVEL in text:
        text = _with_shifts_spaced(text)
    if not text.isascii():
        text = _PICTURE.sub(GAP, text.replace("\uf020", " "))
    if GAP in text:
        text = _GAPS_BETWEEN_WORDS.sub(" ", text)
    if _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _ODD.sub(lambda odd: _PLAIN.get(odd[0], ""), text).strip()


def _with_shifts_spaced(text: str) -> str:
    first, *rest = _SHIFTED.split(text)
    pieces, before = [first], first
    for runs, shift, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        small = runs[1:-1].replace(LEVEL + shift, "")
        pieces.append(set_apart(before, small, after, shift == RAISED) + after)
        before = before[-CONTEXT:] + pieces[-1]
    return "".join(pieces)
