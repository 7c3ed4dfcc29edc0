"""What the models that need no training share: an encoder that is loaded on first use, and the languages it knows."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from textlode.analysis.detection import KnownLanguages
from textlode.analysis.languages import NAMES, named
from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.core.saveable import Saveable, require
from textlode.extract.tokens import Tokenizer
from textlode.kernels.strings import Strings

if TYPE_CHECKING:
    from textlode.encoders import Encoder

# What a command takes in place of a model file. Both know only English.
READY_MADE = {
    "entities": "dslim/bert-base-NER",
    "sentiment": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
}
_EXPECTATION = 10  # as if so many texts had been in each known language
_SHORT = 100  # characters
_CAPITALISED = re.compile(r"(?<!\S)[A-Z][a-z]\S*")
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*")
_LINE = re.compile(r"(\S+).*")
_LINE_END = re.compile("[\r\n]")
_NARROWEST = 30  # characters: narrower lines are a list or an address
_FULL = 0.7  # of a paragraph's width, since letters differ in theirs


class Pretrained(Saveable):
    """``languages`` is empty if every text is to be read."""

    _encoder: "Encoder | None" = None

    def __init__(self, model: StrPath, languages: str | Iterable[str] | None) -> None:
        from textlode.encoders import load_encoder

        if not isinstance(model, str | os.PathLike):
            raise InputError(f"A model is a name on Hugging Face or a folder, not {type(model).__name__}.")
        source = READY_MADE.get(model, model) if isinstance(model, str) else os.fspath(model)
        if languages is None:
            languages = ["english"] if source in READY_MADE.values() else []
        self.languages = list(map(_language, languages.split(",") if isinstance(languages, str) else languages))
        self._encoder = load_encoder(source)
        self.identity = tuple(self._encoder.identity)

    @property
    def name(self) -> str:
        return str(self.identity[0])

    @property
    def encoder(self) -> "Encoder":
        from textlode.encoders import recorded_encoder

        if self._encoder is None:
            self._encoder = recorded_encoder(self.identity)
        return self._encoder

    def foreign(self, texts: Sequence[str]) -> dict[int, str]:
        """The places and languages of the texts that the model cannot read. One too short to tell is readable."""
        if not self.languages:
            return {}
        expected = KnownLanguages(dict.fromkeys(self.languages, _EXPECTATION))

        def unknown(some: dict[int, str]) -> dict[int, str]:
            found = zip(some, expected.guess(Strings.of(list(some.values()))).tolist(), strict=True)
            return {place: NAMES[number] for place, number in found if NAMES[number] not in self.languages}

        foreign = unknown(dict(enumerate(texts)))
        # Foreign names can outweigh the other words of a short text, so it is judged again without them.
        short = {place: _CAPITALISED.sub("", texts[place]) for place in foreign if len(texts[place]) < _SHORT}
        return {place: foreign[place] for place in sorted(foreign.keys() - short.keys() | unknown(short).keys())}

    def describe_foreign(self, foreign: dict[int, str]) -> str:
        counts = Counter(foreign.values()).most_common()
        found = ", ".join(f"{count:,} in {language.title()}" for language, count in counts)
        return f"({found}), as {self.name} knows only {', '.join(map(str.title, self.languages))}"

    def _verify(self) -> None:
        require(len(self.identity) == 3 and all(isinstance(part, str | None) for part in self.identity))
        require(isinstance(self.identity[0], str) and all(named(name) == name for name in self.languages))


def _language(name: object) -> str:
    if not isinstance(name, str) or not (language := named(name)):
        raise InputError(f"{name!r} is no language that textlode can tell. Give names or codes, such as german or de.")
    return language


def sentences(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and stops. A line that was ended on purpose, as in a signature, ends one too."""
    blocks = list(_blocks(text))
    tokens = Tokenizer().split([_LINE_END.sub(" ", text[start:stop]) for start, stop in blocks])
    shifts = np.array([start for start, _ in blocks], np.int64) - tokens.text.starts[: len(blocks)]
    shifts, firsts = np.repeat(shifts, np.diff(tokens.starts)), tokens.sentence_starts()
    starts, stops = (tokens.begins + shifts)[firsts[:-1]], (tokens.ends + shifts)[firsts[1:] - 1]
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines that were wrapped: the next one's first word would about have filled the paragraph's width."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines = list(_LINE.finditer(text, *paragraph.span()))
        width = max(len(line[0]) for line in lines)
        start = paragraph.start()
        for line, following in pairwise(lines):
            if width < _NARROWEST or len(line[0]) + len(following[1]) < _FULL * width:
                yield start, line.end()
                start = following.start()
        yield start, paragraph.end()
