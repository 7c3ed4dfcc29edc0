"""The phrases that name themes.

A phrase is worth the scores of its words, each times the root of the share of that word's uses that are in the phrase.
So "exchange rate" beats "rate", and "coffee" beats "cup of coffee". It gains if it ends in a noun, and if other themes
seldom have it.

There is no tagger: a word that follows articles counts as a noun.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textlode.models.themes.excerpts import Excerpts
from textlode.models.themes.name_words import capitalises_nouns

_BONUS = 1, 1.65, 1.35  # for one word, two and three
_BREADTH = 0.2  # the power of the share of its theme's excerpts that have a phrase
_CANDIDATES = 30
_NOUN = 0.3  # the ``noun_shares`` of a sure noun
_NO_NOUN = 0.15  # what a phrase that ends in no noun is worth
_PRIOR = 0.08  # of a theme's excerpts: so many more, of other themes, are taken to have any phrase
_NARROW = 0.3  # A name that a smaller share of its theme's excerpts have may get a second phrase,
_SECOND = 0.5  # which must be worth this much of the first.
_PART_OF_ANOTHER = 0.6
_MIX = 200_003


@dataclass
class Phrase:
    """A run of ``length`` tokens, which one theme's excerpts have at each of ``starts``."""

    starts: np.ndarray
    length: int
    terms: frozenset[int]  # but for links and particles
    excerpts: frozenset[int]
    score: float
    is_noun: bool
    strength: float  # the share of the theme's excerpts that have it, times the share of its uses that are the theme's


def best_phrases(excerpts: Excerpts, scores: np.ndarray, lone_word: float = 0.9) -> list[list[Phrase]]:
    """Each theme's candidates, the best first. ``scores`` say how telling each term is of each theme, up to 1.

    A phrase of one word is worth ``lone_word`` times as much.
    """
    found = [list[Phrase]() for _ in excerpts.sizes]
    by_capitals, nouns = capitalises_nouns(excerpts.analysis), excerpts.noun_shares()
    for theme, phrase in _candidates(excerpts, excerpts.worth(scores), nouns + by_capitals * _NOUN / 2):
        phrase.score *= lone_word if phrase.length == 1 else 1
        if by_capitals and not excerpts.pieces.written(phrase.starts[0] + phrase.length - 1, 1)[0].isupper():
            phrase.score, phrase.is_noun = phrase.score * _NO_NOUN, False
        found[theme].append(phrase)
    return [sorted(phrases, key=lambda phrase: -phrase.score) for phrases in found]


def _starts(excerpts: Excerpts) -> Iterator[np.ndarray]:
    """Where a phrase of one word may start, then one of two, and one of three."""
    stream, follows, is_word = excerpts.pieces.stream, excerpts.pieces.follows, excerpts.is_word
    is_letter = np.array([len(word) == 1 and word.isalpha() for word in stream.words], bool)[stream.word_ids]
    is_edge = is_word | (is_letter & ~excerpts.is_barred)  # as in "vitamin C"
    yield np.flatnonzero(is_word)
    ends = follows & (is_edge | excerpts.is_particle)
    yield np.flatnonzero((is_edge | excerpts.is_modifier)[:-1] & ends[1:] & (is_word[:-1] | is_word[1:]))
    yield np.flatnonzero(is_word[:-2] & (follows & (is_word | excerpts.is_link))[1:-1] & (follows & is_word)[2:])


def _candidates(excerpts: Excerpts, worth: np.ndarray, nouns: np.ndarray) -> Iterator[tuple[int, Phrase]]:
    pieces, terms = excerpts.pieces, excerpts.pieces.stream.term_ids
    word_uses = np.ones(len(terms))
    for length, starts in enumerate(_starts(excerpts), 1):
        if not len(starts):
            continue
        keys = np.zeros(len(starts), np.int64)
        for at in range(length):
            keys = keys * _MIX + terms[starts + at]
        order = np.argsort(keys * len(excerpts.sizes) + excerpts.themes[starts], kind="stable")
        starts, new_phrase = starts[order], _changes(keys[order])

        # A group is one phrase in one theme. Repeats within an excerpt, and copies of a sentence, count for less.
        new_group = new_phrase | _changes(excerpts.themes[starts])
        new_excerpt = new_group | _changes(pieces.text_of[starts])
        bounds, group = np.append(np.flatnonzero(new_group), len(starts)), new_group.cumsum() - 1
        firsts = starts[bounds[:-1]]
        themes, holders = excerpts.themes[firsts], np.bincount(group[new_excerpt])
        repeats = np.sqrt(np.bincount(new_excerpt.cumsum() - 1))
        uses = np.bincount(group[new_excerpt], repeats * excerpts.originality[starts[new_excerpt]])
        if length == 1:
            word_uses[starts] = uses[group]
        coverage, phrase_of = holders / excerpts.sizes[themes], (new_phrase.cumsum() - 1)[bounds[:-1]]
        precision = coverage / (np.bincount(phrase_of, coverage)[phrase_of] + _PRIOR)
        noun = np.minimum(np.bincount(group, nouns[starts + length - 1]) / np.diff(bounds) / _NOUN, 1)

        value = (
            _BONUS[length - 1]
            * np.sqrt(precision)
            * coverage**_BREADTH
            * (_NO_NOUN + noun)
            * uses
            / (uses + length - 0.5)
        )
        value *= sum(worth[firsts + at] * np.sqrt(np.minimum(uses / word_uses[firsts + at], 1)) for at in range(length))
        value[holders < np.minimum(2, excerpts.sizes[themes])] *= 0.02**length

        ranked = np.lexsort((-value, themes))
        places = np.arange(len(ranked)) - np.searchsorted(themes[ranked], themes[ranked])
        for best in ranked[(places < _CANDIDATES) & (value[ranked] > 0)].tolist():
            own, tokens = starts[bounds[best] : bounds[best + 1]], np.s_[firsts[best] : firsts[best] + length]
            sets = frozenset(terms[tokens][excerpts.is_word[tokens]].tolist()), frozenset(pieces.text_of[own].tolist())
            yield (
                themes[best],
                Phrase(own, length, *sets, value[best], noun[best] > 0.7, coverage[best] * precision[best]),
            )


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])


def choose_names(candidates: list[list[Phrase]], sizes: np.ndarray) -> list[list[Phrase]]:
    """A phrase or two for each theme that has candidates, given its number of excerpts.

    No phrase serves twice, and the theme with the best claim chooses first.
    """
    names = [list[Phrase]() for _ in candidates]
    users: dict[int, list[frozenset[int]]] = {}

    def worth(phrase: Phrase) -> float:
        others = [other for term in phrase.terms for other in users.get(term, ())]
        if phrase.terms in others:
            return 0
        return phrase.score * (
            _PART_OF_ANOTHER if any(phrase.terms < own or own < phrase.terms for own in others) else 1
        )

    def take(theme: int, phrase: Phrase) -> None:
        names[theme].append(phrase)
        for term in phrase.terms:
            users.setdefault(term, []).append(phrase.terms)

    order = sorted(
        (theme for theme, own in enumerate(candidates) if own), key=lambda theme: -candidates[theme][0].score
    )
    for theme in order:
        if worth(best := max(candidates[theme], key=worth)):
            take(theme, best)
    for theme in order:
        if names[theme] and len((first := names[theme][0]).excerpts) < _NARROW * sizes[theme]:
            gains = [
                (worth(phrase) * len(phrase.excerpts - first.excerpts) / len(phrase.excerpts), phrase)
                for phrase in candidates[theme]
                if phrase.is_noun and not phrase.terms & first.terms
            ]
            gain, second = max(gains, key=lambda pair: pair[0], default=(0, first))
            if gain > _SECOND * first.score:
                take(theme, second)
    return names


def spelled(name: list[Phrase], excerpts: Excerpts) -> str:
    return ", ".join(excerpts.pieces.spelling(phrase.starts, phrase.length) for phrase in name)
