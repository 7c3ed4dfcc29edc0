"""What Tesseract says of a picture: its words and how sure they are, or its rotation and script."""

import io
import re
from functools import cache
from itertools import groupby
from typing import NamedTuple

from PIL import Image

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import FileReading
from textlode.reading.formats.programs import TESSERACT, run_program

_NEED = "it has no usable text, only pictures; reading those"
_ORIENTATION_DATA = "osd"


class Word(NamedTuple):
    paragraph: tuple[str, ...]
    line: str
    confidence: float
    text: str


class Recognition(NamedTuple):
    words: list[Word]

    @property
    def text(self) -> str:
        paragraphs = (
            groupby(own, lambda word: word.line) for _, own in groupby(self.words, lambda word: word.paragraph)
        )
        return "\n\n".join("\n".join(" ".join(word.text for word in line) for _, line in own) for own in paragraphs)

    @property
    def confidence(self) -> float:
        """The mean for a character, out of 100."""
        size = sum(len(word.text) for word in self.words)
        return sum(word.confidence * len(word.text) for word in self.words) / max(size, 1)

    @property
    def score(self) -> float:
        """How much was read, and how well. The best of several readings of one picture has the most."""
        return sum(len(word.text) * (word.confidence / 100) ** 4 for word in self.words)

    def above(self, confidence: float) -> "Recognition":
        """The words of three characters or more that are at least so sure."""
        return Recognition([word for word in self.words if word.confidence >= confidence and len(word.text) > 2])


@cache
def installed_languages(reading: FileReading) -> list[str]:
    """Such as "eng" and "chi_sim"."""
    lines = run_program(TESSERACT, _NEED, ["--list-langs"], b"", reading).decode(errors="replace").splitlines()
    return [line.strip() for line in lines[1:] if line.strip() not in (_ORIENTATION_DATA, "equ")]


def recognize(image: Image.Image, dpi: int, languages: str, reading: FileReading) -> Recognition:
    table = _run(image, dpi, ["-l", languages, "-c", "tessedit_create_tsv=1"], reading)
    rows = (line.split("\t") for line in table.splitlines()[1:])
    # The columns: level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
    words = [Word(tuple(row[2:4]), row[4], float(row[10]), row[11].strip()) for row in rows if len(row) == 12]
    return Recognition([word for word in words if word.text])


def orientation(image: Image.Image, dpi: int, reading: FileReading) -> tuple[int, str] | None:
    """By how many degrees to turn a picture clockwise, and its script. None if it has too few letters to tell."""
    try:
        answer = _run(image, dpi, ["--psm", "0", "-l", _ORIENTATION_DATA, "-c", "min_characters_to_try=10"], reading)
    except UnreadableError:
        return None
    found = re.search(r"(?s)Rotate: (\d+).*Script: (\w+)\s+Script confidence: ([\d.]+)", answer)
    return found and (int(found[1]), found[2] if float(found[3]) >= 1 else "")


def _run(image: Image.Image, dpi: int, options: list[str], reading: FileReading) -> str:
    """``dpi`` is 0 if it is not known. Tesseract gets only our own copy, since it takes text for a list of URLs."""
    picture = io.BytesIO()
    image.save(picture, "PPM")
    arguments = ["stdin", "stdout", *(["--dpi", str(dpi)] if dpi else []), *options]
    return run_program(TESSERACT, _NEED, arguments, picture.getvalue(), reading).decode(errors="replace")
