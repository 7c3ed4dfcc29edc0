"""Texts as sentences, and those as the runs of words between punctuation, in which phrases are looked for."""

import re
import unicodedata
from collections import Counter
from functools import cache

import numpy as np

from textlode.analysis.whole_words import whole_word_spans
from textlode.core.lazy import on_demand
from textlode.documents.sentences import find_sentences
from textlode.kernels.strings import PADDING, Strings
from textlode.models.themes.message_parts import GAP
from textlode.vectors.batch import Texts
from textlode.vectors.text_analysis import TextAnalysis

_LETTER, _SPACE, _JOINER, _PUNCTUATION, _CODE = range(5)
_SPELLINGS_COMPARED, _LONGEST_ACRONYM = 6, 5


@cache
def _kinds() -> np.ndarray:
    """What each character is. The last entry stands for all above it."""
    kinds = np.zeros(1 << 16, np.uint8)
    for code in (*range(0xC0), *range(0x600, 0x700), 0x964, *range(0x2000, 0x3040), *range(0xFF00, 0xFF66)):
        kinds[code] = _SPACE if chr(code).isspace() else _PUNCTUATION * (unicodedata.category(chr(code))[0] in "PSC")
    kinds[list(map(ord, "-'’‐\u00ad\u200c\u200d"))] = _JOINER
    kinds[[GAP, *b"./\\=_@{}<>:;#%&|~$"]] = _CODE
    return kinds


class Pieces:
    """The tokens of some texts. A *piece* is what lies between two marks of punctuation.

    Attributes:
        stream: the tokens, with a text for each piece.
        piece_of, sentence_of, text_of: for each token, its piece, its sentence and its text.
        owners: for each piece, its text.
        follows: for each token, whether the one before is in its piece.
        in_code: for each token, whether a sign joins it to another, as in ``size=3`` or ``a.out``.
    """

    def __init__(self, texts: list[str], languages: np.ndarray | None, analysis: TextAnalysis) -> None:
        self.analysis = analysis
        self.text = text = "\n\n".join([*texts, ""])
        text_starts = np.cumsum([0, *(len(own) + 2 for own in texts)])[:-1]
        words, ends = find_sentences(text)
        self.sentence_spans = np.column_stack([words[np.append(0, ends)[:-1], 0], words[ends - 1, 1]])

        kinds = _kinds().take(np.frombuffer(text.encode("utf-32-le"), np.uint32), mode="clip")
        is_letter = kinds == _LETTER
        is_cut = kinds >= _PUNCTUATION
        is_cut[1:] |= ~(is_letter[1:] | is_letter[:-1])  # two spaces, a dash between spaces, a quotation mark
        is_cut[1:] &= is_letter[:-1]
        is_cut[text_starts] = is_cut[self.sentence_spans[:, 0]] = True
        is_cut[:-1] |= ~(is_letter[:-1] | is_letter[1:]) & np.append(False, is_letter[:-2])
        self.cuts = cuts = np.append(np.flatnonzero(is_cut), len(text))

        data = np.frombuffer(bytearray(text, "utf-8") + bytes(PADDING), np.uint8)
        offsets = cuts if text.isascii() else np.flatnonzero(data & 0xC0 != 0x80)[cuts]
        self.owners = owners = np.searchsorted(text_starts, cuts[:-1], "right") - 1
        self.stream = analysis.stream(
            Texts(Strings(data, offsets), languages=None if languages is None else languages[owners])
        )
        starts = self.stream.starts
        self.piece_of = np.repeat(np.arange(len(owners)), np.diff(starts))
        self.follows = np.diff(self.piece_of, prepend=-1) == 0
        self.text_of = owners[self.piece_of]
        self.sentence_of = (np.searchsorted(self.sentence_spans[:, 0], cuts[:-1], "right") - 1)[self.piece_of]

        glued = starts[:-1][(kinds[cuts[:-1]] == _CODE) & (kinds[cuts[:-1] + 1] != _SPACE) & is_letter[cuts[:-1] - 1]]
        in_code = np.zeros(starts[-1] + 1, bool)
        in_code[glued] = in_code[glued - 1] = True
        self.in_code = in_code[:-1]

    @on_demand
    def fingerprints(self) -> np.ndarray:
        """For each sentence, a number that those with the same words share."""
        codes = np.random.default_rng(0).integers(1 << 36, size=len(self.stream.words))
        return np.bincount(self.sentence_of, codes[self.stream.word_ids], len(self.sentence_spans))

    def copies(self) -> np.ndarray:
        """For each sentence, how many have the same words."""
        _, places, counts = np.unique(self.fingerprints, return_inverse=True, return_counts=True)
        return counts[places]

    def sentence(self, number: int) -> str:
        start, stop = self.sentence_spans[number]
        return " ".join(self.text[start:stop].split())

    def written(self, start: int, length: int) -> str:
        """So many tokens from ``start`` on, as they stand in the text."""
        number = self.piece_of[start]
        piece = self.text[self.cuts[number] : self.cuts[number + 1]]
        spans = whole_word_spans(piece)[start - self.stream.starts[number] :]
        return " ".join(piece[spans[0][0] : spans[length - 1][1]].split())

    def spelling(self, starts: np.ndarray, length: int) -> str:
        """How a phrase is most often written, given its length in tokens and where those start."""
        forms = [tuple(words) for words in self.stream.word_ids[starts[:, None] + np.arange(length)].tolist()]
        counts, words = Counter(forms), self.stream.words
        commonest = min(counts, key=lambda form: (-counts[form], sum(len(words[word]) for word in form)))
        starts = starts[[form == commonest for form in forms]]
        inside = starts[self.sentence_of[starts] == self.sentence_of[starts - 1]]  # where a capital means something
        starts = inside if len(inside) else starts
        written = Counter(self.written(start, length) for start in starts[:: -(-len(starts) // _SPELLINGS_COMPARED)])
        best = max(written, key=lambda text: (not text.isupper(), written[text] * (1 + text.islower()), text))
        best = re.sub("['’][sS]$", "", best)
        is_shouted = " " in best and any(word.isupper() and len(word) > _LONGEST_ACRONYM for word in best.split())
        return best.lower() if is_shouted else best
