"""Documents on their way to becoming vectors."""

from dataclasses import dataclass, field

import numpy as np

from textlode.analysis import TokenStream
from textlode.kernels.strings import Strings

UNKNOWN = -1  # in place of a language's number
_ONE_FIELD = np.ones(1, np.float32)
_OPENING = 80  # characters


@dataclass
class Texts:
    """The chosen fields of some documents. Field ``f`` of document ``d`` is string ``f * len(self) + d``."""

    strings: Strings
    weights: np.ndarray = field(default_factory=lambda: _ONE_FIELD)  # float32, one a field: what its words count
    metadata: dict[str, list] = field(default_factory=dict)  # values that are features as they stand
    languages: np.ndarray | None = None  # int8, one a document: its language's place in NAMES, or UNKNOWN
    sources: np.ndarray | None = None  # one a document: a number that those from one file share
    marked_up: Strings | None = None  # the strings as they were written, if HTML has been taken out of any

    def __len__(self) -> int:
        return len(self.strings) // len(self.weights)

    @property
    def written(self) -> Strings:
        return self.strings if self.marked_up is None else self.marked_up

    @property
    def sizes(self) -> np.ndarray:
        """Each document's bytes."""
        return np.diff(self.strings.offsets).reshape(len(self.weights), -1).sum(axis=0)

    def longest_fields(self) -> Strings:
        """Each document's longest field."""
        if len(self.weights) == 1:
            return self.strings
        longest = np.diff(self.strings.offsets).reshape(len(self.weights), -1).argmax(axis=0)
        return self.strings.take(longest * len(self) + np.arange(len(self)))

    def openings(self, one_field: bool = False) -> list[str]:
        """Each document's first words, on one line. With ``one_field``, only those of its first field that has any."""
        found = []
        for row in range(len(self)):
            opening = ""
            for number in range(row, len(self.strings), len(self)):
                opening = " ".join([*opening.split(), *self.strings[number].lstrip()[: 4 * _OPENING].split()])
                if len(opening) >= (1 if one_field else _OPENING):
                    break
            found.append(opening[:_OPENING])
        return found

    def take(self, rows: np.ndarray) -> "Texts":
        numbers = (np.arange(len(self.weights))[:, None] * len(self) + rows).ravel()
        metadata = {name: [values[row] for row in rows] for name, values in self.metadata.items()}
        languages, sources = (None if values is None else values[rows] for values in (self.languages, self.sources))
        marked_up = None if self.marked_up is None else self.marked_up.take(numbers)
        return Texts(self.strings.take(numbers), self.weights, metadata, languages, sources, marked_up)


@dataclass
class AnalyzedTexts:
    """Analysed texts. ``word_ids`` and ``starts`` are the stream's, less any stop words that were dropped."""

    texts: Texts
    stream: TokenStream
    word_ids: np.ndarray
    starts: np.ndarray
    term_of_word: np.ndarray  # in the space's numbering; terms that it does not know come after its own
