"""What some documents of each theme say in their own words, which is all that names and sentences are taken from.

Their number is bounded, so naming costs the same at any size.
"""

import re

import numpy as np

from textlode.documents.partitions import Partitions
from textlode.kernels.strings import StringTable
from textlode.models.themes.boilerplate import Boilerplate
from textlode.models.themes.name_words import LINKS, MODIFIERS, PARTICLES, UNFIT_WEIGHT, openers, readability
from textlode.models.themes.pieces import Pieces
from textlode.vectors.batch import Texts
from textlode.vectors.features import WordGrams
from textlode.vectors.space import VectorSpace

_BYTES, _FEWEST_BYTES = 800_000, 12_000  # for all the themes, and for each
_OPENING = 1200  # characters of a document, unless its theme has room for more
_MOST_DOCUMENTS, _BEST_DOCUMENTS = 300, 10
_CORE = 0.8  # the share of a theme's documents, the more typical, that speak for it
_UNIT_WEIGHT = 0.2
_BLANKS = re.compile(r"\n\n[\n> ]+")


class Excerpts:
    """The tokens of some texts, with what naming needs to know of each.

    Args:
        term_columns: for each term of the ``pieces``, its row in the matrices that score terms, or -1.
        ignored: such rows that count as stop words.

    Attributes:
        columns, fit: for each token, its term's row or -1, and its ``readability``.
        originality: for each token, one over the number of copies of its sentence.
    """

    def __init__(self, pieces: Pieces, term_columns: np.ndarray, ignored: np.ndarray) -> None:
        self.pieces, self.analysis = pieces, pieces.analysis
        stream, ids = pieces.stream, pieces.stream.word_ids
        word_columns = term_columns[stream.term_of_word]
        self.is_stop = stream.is_stop[ids]
        self.is_barred = (stream.is_stop | np.isin(word_columns, ignored))[ids] | pieces.in_code
        self.columns = np.where(self.is_barred, -1, word_columns[ids])

        fit, uses = readability(np.array(stream.words, object), self.analysis), stream.word_counts()
        is_number = np.array([word[0].isdigit() for word in stream.words], bool)
        after_numbers = np.bincount(ids[1:][is_number[ids[:-1]] & pieces.follows[1:]], minlength=len(fit))
        fit[after_numbers > uses / 2 + 1] *= _UNIT_WEIGHT
        self.fit = fit[ids] * ~self.is_barred
        self.is_word = self.fit > 2 * UNFIT_WEIGHT
        self.originality = (1 / pieces.copies())[pieces.sentence_of]
        self._words = StringTable()
        self._word_numbers = self._words.add(stream.words)
        self.is_link, self.is_particle = self._among(LINKS), self._among(PARTICLES)
        self.is_modifier = self._among(MODIFIERS) & ~self.is_barred

    def assign(self, theme_of: np.ndarray, themes: int) -> None:
        """Give each text one of so many ``themes``. That sets ``sizes``, in texts, and each token's theme."""
        self.sizes, self.themes = np.bincount(theme_of, minlength=themes), theme_of[self.pieces.text_of]

    def _among(self, words: frozenset[str]) -> np.ndarray:
        return np.isin(self._word_numbers, self._words.find(list(words)))[self.pieces.stream.word_ids]

    def worth(self, scores: np.ndarray) -> np.ndarray:
        """For each token that is fit for a name, its score for its own theme, from a matrix of terms × themes."""
        return np.where(self.is_word & (self.columns >= 0), scores[self.columns, self.themes] * self.fit, 0)

    def noun_shares(self) -> np.ndarray:
        """For each token, the share of its word's uses that end a run of words after an article or a preposition."""
        ids, follows = self.pieces.stream.word_ids, self.pieces.follows
        opens = self._among(listed) if (listed := openers(self.analysis)) else self.is_stop
        in_run = ~self.is_stop & (self.is_word | self.is_particle | self.is_modifier)
        goes_on = follows & in_run & np.roll(in_run, 1)
        run_starts = np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(ids))))
        is_head = in_run & ~np.roll(goes_on, -1) & follows[run_starts] & opens[run_starts - 1]
        return ((np.bincount(ids, is_head) + 0.3) / (np.bincount(ids) + 2))[ids]

    def counts(self, terms: int) -> np.ndarray:
        """Terms × themes: how often each theme's excerpts have each term."""
        known, themes = self.columns >= 0, len(self.sizes)
        cells = self.columns[known] * themes + self.themes[known]
        return np.bincount(cells, self.originality[known], terms * themes).astype(np.float32).reshape(terms, themes)


def theme_excerpts(
    texts: Partitions, ranked: list[np.ndarray], boilerplate: Boilerplate, space: VectorSpace, ignored: np.ndarray
) -> tuple[Excerpts, list[np.ndarray]]:
    """The openings of each theme's most typical documents and of an even spread of its others, and which those are.

    They come theme after theme, and hold no boilerplate, headers, addresses, quotations or signatures. ``ranked`` has
    each theme's documents, the most typical first.
    """
    sizes, budget = texts.joined(getattr, "sizes"), max(_BYTES // len(ranked), _FEWEST_BYTES)
    chosen = [_spread(rows, sizes, budget) for rows in ranked]
    counts = np.array(list(map(len, chosen)))
    lengths = np.maximum(budget // np.repeat(counts, counts), _OPENING)
    pieces = Pieces(*_own_words(texts, np.concatenate(chosen), lengths, boilerplate), space.analysis)
    column_of = np.full(len(space.terms) + 1, -1)
    column_of[WordGrams(1).terms(space.blocks[0].keys.strings)[:, 0]] = np.arange(len(space))
    excerpts = Excerpts(pieces, column_of[space.terms.find(pieces.stream.terms.strings)], ignored)
    excerpts.assign(np.repeat(np.arange(len(chosen)), counts), len(chosen))
    return excerpts, chosen


def _spread(ranked: np.ndarray, sizes: np.ndarray, budget: int) -> np.ndarray:
    mean_size = np.minimum(sizes[ranked], _OPENING).sum() / max(len(ranked), 1)
    count = min(int(budget / (mean_size + 1)), _MOST_DOCUMENTS)
    if count >= len(ranked):
        return ranked
    best = min(_BEST_DOCUMENTS, count // 3)
    others = np.linspace(best, max(_CORE * len(ranked), count) - 1, count - best).astype(int)
    return ranked[np.append(np.arange(best), others)]


def _own_words(
    texts: Partitions, rows: np.ndarray, lengths: np.ndarray, boilerplate: Boilerplate
) -> tuple[list[str], np.ndarray | None]:
    """The start of each of these documents, of about these ``lengths``, and each one's language."""
    ascending, places = np.unique(rows, return_inverse=True)
    parts = list(texts.take(ascending).each(_openings, boilerplate, int(lengths.max())))
    found = [text for own, _ in parts for text in own]
    languages = None if parts[0][1] is None else np.concatenate([own for _, own in parts])[places]
    return list(map(_cut, (found[place] for place in places.tolist()), lengths.tolist())), languages


def _openings(texts: Texts, boilerplate: Boilerplate, most: int) -> tuple[list[str], np.ndarray | None]:
    fields = boilerplate.removed_from(texts, quotations=True).strings.tolist()
    joined = ("\n\n".join(fields[row :: len(texts)]) for row in range(len(texts)))
    return [_BLANKS.sub("\n\n", text)[: most + 1] for text in joined], texts.languages


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: max(text.rfind(" ", 0, length), length - 40)] + " …"
