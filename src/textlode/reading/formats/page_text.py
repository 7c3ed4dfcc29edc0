"""Printed pages as running text: ligatures, accents and broken words mended, running headers taken out."""

import re
import unicodedata
from collections import defaultdict

from textlode.core.errors import UnreadableError
from textlode.core.values import PAGE_BREAK
from textlode.reading.formats.items import Item, Pieces

_BREAK = "\x02"  # a hyphen at the end of a line, together with the line's end
_LIGATURES = {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_LINE_END_HYPHEN = re.compile(r"[-‐\xad](?<=[^\W\d].) *\n+(?=[^\W\d])")
_BROKEN_WORD = re.compile(rf"{_BREAK}({PAGE_BREAK}*)(\w*)")
_WORD_BEFORE = re.compile(r"(-?)(\w*)$")
_PAGE_NUMBER = re.compile(r"\W*((page|seite|p\.) ?)?(#|[ivx]{1,6})( ?(/|of|von|de) ?#)?\W*")
_MARGIN_LINES = 3
_PAGES_NAMED = 5
# Words that commonly start or end a hyphenated compound, and are seldom a syllable of another word.
_FIRST_PART = re.compile("self|well|short|long|high|low|cross|half|non|open|real|full|large|small|third|two|three")
_LAST_PART = re.compile(
    "based|lived|like|free|term|scale|level|specific|known|made|related|driven|oriented|friendly|dependent|"
    "independent|dimensional|purpose|quality|order|party|class|aware|intensive|effective|year|old|and|or|und|oder"
)
# Prefixes, endings and the like, which make one word even with those.
_CLOSED_PART = re.compile(
    "un|dis|be|in|re|de|over|under|a|err|col|sol|thresh|house|here|sub|pre|bi|mid|care|life|child|ly|er|est|ness|ing|ed|en|ened|"
    "ening|ages?|light(s|ed|ing)?|ever|words?|cuts?|hand|fall|comings?|ware|ity|ities|i[sz](e[ds]?|ing|ation)|istic|"
    "ism|ish|sense|theless|zero|linear|negative"
)


class PageProblems:
    """What went wrong on which of a document's pages."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self._pages: dict[tuple[str, bool], list[int]] = {}

    def add(self, page: int, problem: str, retry: bool = False) -> None:
        """An empty problem is none."""
        if problem:
            self._pages.setdefault((problem, retry), []).append(page)

    def first(self) -> UnreadableError | None:
        """The error for a document of which nothing was read."""
        return next((UnreadableError(problem, retry=retry) for problem, retry in self._pages), None)

    def report(self) -> Pieces:
        for (problem, retry), pages in self._pages.items():
            named = ", ".join(map(str, pages[:_PAGES_NAMED]))
            more = f" and {len(pages) - _PAGES_NAMED:,} more" if len(pages) > _PAGES_NAMED else ""
            yield self.item.read_in_part(f"{problem}, on page{'s' * (len(pages) > 1)} {named}{more}", retry)


def join_pages(pages: list[str]) -> tuple[str, str]:
    """The text, with a page break between pages, and the running headers and footers that were taken out of it."""
    bodies, margins = _without_margins([_clean(page).split("\n") for page in pages])
    text = PAGE_BREAK.join("\n".join(lines).strip() for lines in bodies)
    text = re.sub(rf"{_BREAK}\n*|[-‐](?<=[^\W\d].)(?={PAGE_BREAK}[a-z])", _BREAK, text)
    return _mend_words(text), "\n".join(margins).replace(_BREAK, "-")


def _clean(page: str) -> str:
    page = page.replace("\r\n", "\n").replace("\r", "\n").replace(PAGE_BREAK, " ").replace("\0", "")
    for ligature, letters in _LIGATURES.items():
        page = page.replace(ligature, letters)
    page = _LINE_END_HYPHEN.sub(_BREAK, page.replace("\ufffe", _BREAK)).replace("\xad", "")
    return page.replace(_BREAK, f"{_BREAK}\n").strip()


def _without_margins(pages: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """Peel off the first and last lines that come again on nearby pages, but for their numbers."""
    margins: dict[str, None] = {}
    for edge in (0, -1) * _MARGIN_LINES:
        places = defaultdict(list)
        for number, lines in enumerate(pages):
            while lines and not lines[edge].strip():
                lines.pop(edge)
            if len(lines) > 1 and len(lines[edge]) < 200:
                places[re.sub(r"\d+", "#", "".join(lines[edge].lower().split()))].append(number)
        for shape, numbers in places.items():
            is_number = bool(_PAGE_NUMBER.fullmatch(shape))
            near = set(numbers)
            for number in numbers:
                line = pages[number][edge]
                repeats = bool(near & {number - 2, number - 1, number + 1, number + 2})
                if not (repeats or (is_number and _numbers_page(line, number, len(pages)))):
                    continue
                if is_number or (number, edge) not in ((0, 0), (len(pages) - 1, -1)):  # Those two part no words.
                    pages[number].pop(edge)
                    if not (is_number and _numbers_page(line, number, len(pages))):
                        margins[line.strip()] = None
    return pages, list(margins)


def _numbers_page(line: str, page: int, count: int) -> bool:
    digits = re.search(r"\d{1,6}", line)
    return count > 1 and bool(digits and int(digits[0]) == page + 1)


def _mend_words(text: str) -> str:
    """Join ``tem-`` and ``perature``, but keep the hyphen of ``short-`` and ``lived``.

    How the document spells the word elsewhere decides; then whether both parts are words.
    """
    if _BREAK not in text:
        return text
    distinct = set(text.lower().replace(f"{_BREAK}{PAGE_BREAK}", _BREAK).split())
    words = set(re.findall(rf"[\w{_BREAK}]+", " ".join(distinct)))
    compounds = set(re.findall(r"\b(?=(\w+-\w+))", " ".join(word for word in distinct if "-" in word)))

    def mend(match: re.Match[str]) -> str:
        before = _WORD_BEFORE.search(text, max(0, match.start() - 40), match.start())
        chained, head = before.groups() if before else ("", "")
        breaks, tail = match.groups()
        first, last = head.lower(), tail.lower()
        if f"{first}-{last}" in compounds:
            hyphen = True
        elif first + last in words or _CLOSED_PART.fullmatch(first) or _CLOSED_PART.fullmatch(last):
            hyphen = False
        else:
            hyphen = (
                bool(_FIRST_PART.fullmatch(first) or _LAST_PART.fullmatch(last))
                or (head[-1:].islower() and not tail[:1].islower())
                or (first in words and last in words and (bool(chained) or min(len(first), len(last)) > 3))
            )
        return "-" * hyphen + tail + breaks

    return _BROKEN_WORD.sub(mend, text)
