"""What a query's language suggests beyond its words. Hints order the documents that the words find, and find none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile
from operator import eq

from textlode.analysis.tokenizer import is_unspaced
from textlode.analysis.unspaced import break_runs
from textlode.core.unicode import FIRST_CJK
from textlode.index.languages import language_of
from textlode.search.query.in_language import LanguageBuilder
from textlode.search.query.tree import AnyTerm, Leaf, Pattern, Slot, Word, Words
from textlode.search.query.words import runs

_BY_SYLLABLES = ("vietnamese", "tibetan")  # a word is written as several
# Weights, where a word has 1.
CHARACTER, _REAL_WORD, _NEIGHBOURS = 0.5, 2.0, 1.0
_TONES, _PART, _RELATIVE = 0.7, 0.5, 0.7
ONE_WORD = 3  # so many characters of a script without spaces, or fewer, are taken for one
_SHARED_LETTERS, _OWN_LETTERS = 5, 4  # a relative starts with at least so many of a stem's, and lacks at most so many
NO_RELATIVES = ("english", "porter", "none", "chinese", "japanese", "korean", "thai")
_MOST_WORDS = 100


def hints(builder: LanguageBuilder, words: Sequence[Word], field: str | None) -> list[Leaf]:
    """The hints for some bare words that are in a builder's language."""
    words = words[:_MOST_WORDS]
    unspaced = [[word.word for word in run] for run in runs(words, True) if is_unspaced(run[0].word)]
    found = word_hints(builder, [word.word for word in words if not is_unspaced(word.word)])
    if sum(map(len, unspaced)) > ONE_WORD:
        found += [leaf for run in unspaced if run[1:] for leaf in _within_run(builder, run)]
    return [replace(leaf, field=field) for leaf in found] if field else found


def word_hints(builder: LanguageBuilder, words: list[str]) -> list[Leaf]:
    """The hints for words that spaces part."""
    language = builder.analyzer.language
    if language in _BY_SYLLABLES:
        pairs = [_in_a_row(builder, pair, " ", _NEIGHBOURS) for pair in pairwise(words)]
        return [*pairs, *_with_tones(builder, words)]
    if language in NO_RELATIVES or not builder.analyzer.stem:
        return []
    own = [word for word in words if word not in builder.analyzer.stop_words and word.isalpha()]
    if len(own) < 2:
        return []
    terms = builder.language.terms(own)
    present = builder.vocabulary.present(terms)
    found: list[Leaf] = []
    for word, term in zip(own, terms, strict=True):
        found += [AnyTerm(builder.forms(part), part, weight=_PART) for part in builder.parts(word)]
        if term not in present and (relatives := _relatives(builder, term)):
            found.append(AnyTerm(relatives, f"{word}~", weight=_RELATIVE))
    return found


def _with_tones(builder: LanguageBuilder, words: list[str]) -> Iterator[Leaf]:
    """Terms have no tone marks, so that a query needs none. One that has them means those very words."""
    if len(words) > 1 and not "".join(words).isascii():
        for word, term in zip(words, builder.language.terms(words), strict=True):
            if word not in builder.analyzer.stop_words:
                yield Pattern((Slot((term,), word),), f'"{word}"', weight=_TONES)


def _relatives(builder: LanguageBuilder, term: str) -> tuple[str, ...]:
    """The terms that start most like one that the index lacks: likely forms of it that the stemmer has not joined."""
    stem, number = term.removeprefix(builder.language.tag), builder.language.number
    start = stem[: max(_SHARED_LETTERS, len(stem) - _OWN_LETTERS)]
    if len(start) < _SHARED_LETTERS or not start.isalpha():
        return ()
    others = {other for other, _ in builder.vocabulary.matching(f"{start}*", False) if language_of(other) == number}
    shared = {other: sum(takewhile(bool, map(eq, term, other))) for other in sorted(others)}
    most = max(shared.values(), default=0)
    return tuple(other for other in shared if shared[other] == most)


def _in_a_row(builder: LanguageBuilder, words: Sequence[str], gap: str, weight: float) -> Pattern:
    """Unlike a phrase's, its rarity is its own and not the sum of its words'."""
    return Pattern(tuple(Slot((term,)) for term in builder.language.terms(list(words))), gap.join(words), weight=weight)


def _within_run(builder: LanguageBuilder, run: list[str]) -> Iterator[Leaf]:
    """A Chinese, Japanese or Korean character means something alone. A Thai letter does not, but a long word does."""
    if run[0] >= FIRST_CJK:
        for character, term in zip(run, builder.language.terms(run), strict=True):
            yield Words((term,), character, weight=CHARACTER)
        return
    ends = set(accumulate(map(len, break_runs(["".join(run)]))))
    stops = [stop for stop, length in enumerate(accumulate(map(len, run)), 1) if length in ends]
    for start, stop in pairwise([0, *stops]):
        if stop - start > 2:
            yield _in_a_row(builder, run[start:stop], "", _REAL_WORD)
