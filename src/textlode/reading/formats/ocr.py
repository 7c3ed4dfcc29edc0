"""Text in pictures, which are turned upright and read in their own language."""

import io
import os
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import NO_TEXT, FileReading, Item, Pieces
from textlode.reading.formats.page_text import PageProblems, join_pages
from textlode.reading.formats.tesseract import Recognition, installed_languages, orientation, recognize

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
_CERTAIN, _GOOD, _NONSENSE = 90, 75, 60  # confidences, out of 100
_FAVOUR = 1.2  # for a page's own language, since Tesseract is nearly as sure of a word without its accents
_LATIN = ("deu", "fra", "spa", "por", "ita", "nld", "pol", "tur", "ces", "swe", "dan", "nor", "fin", "hun", "ron")
_MOST_AT_ONCE = 3  # of those, for a page that is too short to tell its language
_ENOUGH_WORDS = 12  # to tell a language, or a page of writing from a photo's specks
_LEAST_DPI, _MOST_DPI = 100, 2400  # Cameras write 72, which means nothing.
# The scripts that Tesseract tells apart, and their languages, commonest first.
_SCRIPTS = {
    "Cyrillic": "rus ukr bul srp bel mkd kaz",
    "Greek": "ell grc",
    "Arabic": "ara fas urd",
    "Hebrew": "heb yid",
    "Han": "chi_sim chi_tra jpn",
    "Japanese": "jpn",
    "Katakana": "jpn",
    "Hiragana": "jpn",
    "Korean": "kor",
    "Hangul": "kor",
    "Thai": "tha",
    "Devanagari": "hin mar nep san",
    "Bengali": "ben",
    "Tamil": "tam",
    "Telugu": "tel",
    "Kannada": "kan",
    "Malayalam": "mal",
    "Armenian": "hye",
    "Georgian": "kat",
    "Fraktur": "frk deu_latf deu eng",
}


class Ocr:
    """Reads the pages of one document. Each is first tried in the language, and at the angle, of the one before."""

    def __init__(self, reading: FileReading) -> None:
        self.reading, self.installed = reading, installed_languages(reading)
        self.named = [code.strip() for code in os.environ.get("TEXTLODE_OCR_LANGUAGE", "").split("+") if code.strip()]
        self.absent = [code for code in self.named if code not in self.installed]
        usual = ["eng"] if "eng" in self.installed else self.installed[:1]
        self.language = "+".join([code for code in self.named if code in self.installed] if self.named else usual)
        self.angle = 0
        if not self.language:
            raise UnreadableError(_lacking("+".join(self.absent) or "eng"), retry=True)

    def read(self, image: Image.Image, dpi: int) -> tuple[str, str]:
        """The text of a page in shades of grey, and what is wrong with it, if anything."""
        trials = _Trials(image, dpi, self.reading)
        trials.add(self.angle, self.language)
        lacking = self._turn(trials)
        if not self.named:
            lacking = lacking or self._choose_language(trials)
        page = trials.page
        problem = _lacking(lacking or "+".join(self.absent)) if lacking or self.absent else ""
        if page.confidence >= _NONSENSE:
            self.angle, self.language = trials.angle, trials.language
            return page.text, problem
        if len(page.words) < _ENOUGH_WORDS:
            return page.above(_NONSENSE).text, problem if page.words else ""
        return page.above(_CERTAIN).text, "OCR made no sense of it" + (f", perhaps as {problem}" if problem else "")

    def _turn(self, trials: "_Trials") -> str:
        """Try other angles and scripts until a page reads well. Returns the language it needs, if that is absent."""
        lacking = ""
        if not trials.is_good and (found := orientation(trials.image, trials.dpi, self.reading)):
            angle, script = found
            codes = [] if self.named else _SCRIPTS.get(script, "eng").split()
            trials.add(angle, next((code for code in codes if code in self.installed), self.language))
            if codes and set(codes).isdisjoint(self.installed) and len(trials.page.words) >= _ENOUGH_WORDS:
                lacking = codes[0]
        for angle in (0, 180, 90, 270):  # Its guess is often wrong if there are few words.
            if trials.page.words and not trials.is_good:
                trials.add(angle, trials.language)
        return "" if trials.is_good else lacking

    def _choose_language(self, trials: "_Trials") -> str:
        """Read again in the language that the words are in. Returns that language if it is absent."""
        is_clear = trials.page.confidence >= _NONSENSE and len(trials.page.words) >= _ENOUGH_WORDS
        code = _code_of(trials.page.text, self.installed) if is_clear else ""
        if code in self.installed:
            trials.add(trials.angle, code, _FAVOUR)
            return ""
        others = [own for own in _LATIN if own in self.installed][:_MOST_AT_ONCE]
        if others and trials.language == "eng" and trials.page.words and not code:
            trials.add(trials.angle, "+".join([*others, "eng"]))
        return code if trials.is_good else ""


class _Trials:
    """Readings of one picture. ``page`` is the best so far, and ``angle`` and ``language`` are those that gave it."""

    def __init__(self, image: Image.Image, dpi: int, reading: FileReading) -> None:
        self.image, self.dpi, self.reading = image, dpi, reading
        self.page, self.angle, self.language = Recognition([]), 0, ""
        self._tried: set[tuple[int, str]] = set()

    def add(self, angle: int, language: str, favour: float = 1) -> None:
        if (angle, language) in self._tried:
            return
        self._tried.add((angle, language))
        page = recognize(self.image.rotate(-angle, expand=True), self.dpi, language, self.reading)
        if favour * page.score > self.page.score or not self.language:
            self.page, self.angle, self.language = page, angle, language

    @property
    def is_good(self) -> bool:
        return self.page.confidence >= _GOOD and bool(self.page.above(_GOOD).words)


def _code_of(text: str, installed: list[str]) -> str:
    """Tesseract's name for the language of a text."""
    from textlode.analysis.detection import guess_language
    from textlode.analysis.languages import named, three_letter_code

    language = guess_language(text)
    own = (code for code in sorted(installed, key=len) if named(code.partition("_")[0]) == language)
    return next(own, "chi_sim" if language == "chinese" else three_letter_code(language))


def _lacking(code: str) -> str:
    package = code.partition("+")[0].replace("_", "-")
    return (
        f"the OCR language {code} is not installed (apt install tesseract-ocr-{package}, or brew install "
        "tesseract-lang; then index with --reread)"
    )


def read_image(item: Item) -> Pieces:
    ocr = Ocr(item.reading)
    pages, problems = [], PageProblems(item)
    try:
        for frame, dpi in _frames(item.content()):
            text, problem = ocr.read(frame, dpi)
            pages.append(text)
            problems.add(len(pages), problem)
    except Image.DecompressionBombError as error:
        raise UnreadableError("the picture has too many pixels to read") from error
    except Image.UnidentifiedImageError as error:
        raise UnreadableError("damaged: it does not start as an image does") from error
    except (OSError, SyntaxError, TypeError, ValueError):  # what Pillow raises for a damaged frame
        if not pages:
            raise
        problems.add(len(pages) + 1, "damaged")
    text, margins = join_pages(pages)
    if not text.strip():
        raise problems.first() or UnreadableError(NO_TEXT)
    yield item.document(text, margins=margins, pages=len(pages) > 1 and len(pages))
    yield from problems.report()


def _frames(data: bytes) -> Iterator[tuple[Image.Image, int]]:
    """The pages of an image file, in grey and as a viewer turns them, each with its resolution or 0."""
    with Image.open(io.BytesIO(data), formats=_FORMATS) as file:
        for frame in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
            dpi = float(frame.info.get("dpi", [0])[0])
            page = ImageOps.exif_transpose(frame)
            if page.has_transparency_data:
                page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page.convert("RGBA"))
            elif page.mode.startswith("I"):  # sixteen bits
                page = page.convert("I").point(lambda shade: shade / 257)
            yield page.convert("L"), round(dpi) if _LEAST_DPI <= dpi <= _MOST_DPI else 0
