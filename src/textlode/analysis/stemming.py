"""How each language makes terms of words: clitics come off, then endings, and accents before or after those."""

import re
import threading
from functools import cache

import numpy as np

from textlode.analysis import folding, snowball
from textlode.analysis.bulk_stemming import may_change, stem_in_bulk
from textlode.analysis.light_stemmers import AFTER_SNOWBALL, LIGHT_STEMMERS
from textlode.analysis.lines import changed_at, irregular
from textlode.analysis.snowball import Stem
from textlode.analysis.stop_words import stop_list
from textlode.kernels.strings import Strings

_BORROWED = {"croatian": "serbian", "galician": "portuguese"}  # the stemmer of a close relative
# These Snowball stemmers need no accents, or know none: résumé must become resume before the English one sees it.
_FOLD_FIRST = ("english", "porter", "indonesian", "russian", "greek", "hindi")
# These make accented letters of plain ones, as đ of dj, so even an ASCII word's stem must be folded.
_WRITE_ACCENTS = ("esperanto", "serbian")
# Elided articles and the like, and the endings that Turkish adds to a name.
_CLITICS = {
    "porter": "'s$",
    "catalan": "^[dlmnst]'",
    "french": "^(?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)'",
    "italian": "^(?:[cdlmnstv]|gl|un|(?:a|co|da|de|ne|que|su)ll|(?:a|da|de|ne|su)gl|quest|nessun|senz|tutt|anch)'",
    "irish": "^[bdm]'",
    "turkish": "(?<=..)'.*",
    "azerbaijani": "(?<=..)'.*",
    "dutch": "'s$",
    "german": "'s$",
}
_LATIN_WORD = re.compile("[a-z0-9\u00df-\u024f']*[a-z][a-z0-9\u00df-\u024f']*").fullmatch


class _Snowball(threading.local):
    """Snowball stemmers hold state, so each thread has its own."""

    def __init__(self, language: str) -> None:
        self.algorithm = language if language in snowball.ALGORITHMS else None
        self.stem: Stem = snowball.stemmer(language) if self.algorithm else list


@cache
def has_own_script(language: str) -> bool:
    """Whether a language is never written in Latin letters."""
    return bool(words := stop_list(language)) and not any(map(str.isascii, words))


@cache
def _in_own_script(language: str) -> frozenset[str]:
    """The stop words of such a language, with and without their marks, and the English ones."""
    own = stop_list(language)
    return own.union(map(folding.fold_accents, own), stop_list("english"))


class WordRules:
    """One language's way from normalised words to terms."""

    VERSION = 2

    def __init__(self, language: str, stem: bool, fold: bool) -> None:
        self.language, self._fold = language, fold
        algorithm = _BORROWED.get(language, language) if stem else "none"
        light = LIGHT_STEMMERS.get(algorithm) if fold else None
        self._snowball = _Snowball("none" if light else algorithm)
        self._light = light or AFTER_SNOWBALL.get(algorithm)
        self._clitic = re.compile(_CLITICS[language]) if stem and language in _CLITICS else None
        self._english = WordRules("english", stem, fold) if has_own_script(language) else None
        self._fold_first = bool(light) or algorithm in _FOLD_FIRST or algorithm not in snowball.ALGORITHMS
        self._writes_accents = algorithm in _WRITE_ACCENTS

    def plain_terms(self, words: Strings) -> tuple[Strings, np.ndarray]:
        """The terms of words whose ASCII is in lower case, and the numbers of those among them that need ``terms``.

        The rest are done without the GIL: those that nothing changes, and those that Snowball alone does.
        """
        if self._light or (self._english and self._snowball.algorithm):
            return words, np.arange(len(words))
        is_left = np.zeros(len(words), np.bool_)
        is_left[irregular(words)] = True
        if self._english:
            is_left |= may_change(self._english._snowball.algorithm, words)
        else:
            words = stem_in_bulk(self._snowball.algorithm, words, is_left)
        return words, np.flatnonzero(is_left)

    @property
    def ascii_algorithm(self) -> str | None:
        """Snowball's algorithm that alone stems ASCII letters and digits, "" if nothing does, or else None."""
        if self._english:
            return self._english.ascii_algorithm
        return None if self._light or self._writes_accents else self._snowball.algorithm or ""

    @property
    def sees_accents(self) -> bool:
        """Whether a word typed without its accents may get another term than the word itself."""
        return self._fold and not self._fold_first

    @property
    def stop_words(self) -> frozenset[str]:
        return _in_own_script(self.language) if self._english else stop_list(self.language)

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word. In a language with a script of its own, Latin words are taken for English."""
        if self._english and "".join(words).isascii():
            return self._english.terms(words)
        if not self._english or not any(latin := list(map(_LATIN_WORD, words))):
            return self._own_terms(words)
        english = iter(self._english.terms([word for word, found in zip(words, latin, strict=True) if found]))
        own = iter(self._own_terms([word for word, found in zip(words, latin, strict=True) if not found]))
        return [next(english if found else own) for found in latin]

    def _own_terms(self, words: list[str]) -> list[str]:
        letters = "".join(words)
        unusual = not letters.isascii()
        if unusual and not self.sees_accents:
            words = self._folded(words)
        if self._clitic and (unusual or "'" in letters):
            words = [self._clitic.sub("", word) if "'" in word else word for word in words]
        terms = self._snowball.stem(words)
        if self._light:
            terms = self._light(terms)
        if not all(terms):  # Porter's stem of "s"
            terms = [term or word for term, word in zip(terms, words, strict=True)]
        return self._folded(terms) if (unusual or self._writes_accents) and self.sees_accents else terms

    def _folded(self, words: list[str]) -> list[str]:
        fold = folding.fold_accents if self._fold else folding.fold_digits
        # Words in Chinese characters are many, and have nothing to fold.
        places = [place for place, word in enumerate(words) if not (word.isascii() or "\u4e00" <= word <= "\u9fff")]
        return changed_at(list(words), places, fold)


class FirstRules(WordRules):
    """The rules that the models of format 1 were fitted with, and must go on using: Snowball alone, and accents."""

    VERSION = 1

    def __init__(self, language: str, stem: bool, fold: bool) -> None:
        super().__init__(language, stem, fold)
        self._snowball = _Snowball(language if stem else "none")
        self._light = self._english = None
        self._writes_accents = False
        self._clitic = self._clitic if language in ("porter", "catalan") else None
        self._fold_first = not stem or language in ("english", "porter", "indonesian", "none")

    @property
    def stop_words(self) -> frozenset[str]:
        return stop_list(self.language, first_only=True)

    def _folded(self, words: list[str]) -> list[str]:
        return [word if word.isascii() or not self._fold else folding.strip_marks(word) for word in words]
