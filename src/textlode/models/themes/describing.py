"""What a person is shown of each theme: its name, words and sentences, and whether it is the background."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from textlode.kernels.sparse import inverse
from textlode.models.themes.excerpts import Excerpts
from textlode.models.themes.name_words import UNFIT_WEIGHT, readability
from textlode.models.themes.naming import best_phrases, choose_names, spelled
from textlode.models.themes.typical_sentences import typical_sentences
from textlode.models.themes.word_counts import top_terms, top_words

BACKGROUND = "background"
WORDS = 10
_CONSIDERED = 200  # of a theme's most telling terms
_OWN_SHARE = 0.3  # A term is its theme's own if the excerpts have this share of the uses that the model expects.
_LEADING, _MOSTLY_VAGUE, _STRONG_NAME = 20, 0.55, 0.15
_FLATTER = 0.8
_VAGUE_IN_LISTS = 0.5  # "take" and "long" name nothing, but beside "transfer" they say much


@dataclass
class Description:
    name: str  # empty if no phrase is fit
    terms: np.ndarray
    sentences: list[tuple[str, int]]  # each with its document
    background: bool


def describe(
    excerpts: Excerpts,
    rows: list[int],
    typicality: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    words: np.ndarray,
) -> list[Description]:
    """Describe themes from their ``excerpts``, given the document (``rows``) and the ``typicality`` of each.

    Args:
        weights, scores: terms × themes: how much of each term a theme has, and how well that tells it from the others.
        words: each term's word.
    """
    counts, terms, vague_shares = excerpts.counts(len(words)), [], []
    is_everywhere = _everywhere(counts)
    expected = counts.sum(axis=0) * inverse(weights.sum(axis=0))
    telling = np.zeros_like(counts)
    for theme, column in enumerate(np.ascontiguousarray(scores.T)):
        best = top_terms(column, _CONSIDERED)
        fit = readability(words[best], excerpts.analysis)
        # The model also sees quotations, and the rare words of signatures. The excerpts have neither.
        uses = weights[best, theme] * expected[theme]
        own = column[best] * np.minimum((counts[best, theme] + 0.2) / (_OWN_SHARE * uses + 0.2), 1)
        own[(uses > 1) & ~counts[best].any(axis=1)] = 0
        listed = readability(words[best], excerpts.analysis, _VAGUE_IN_LISTS)
        terms.append(best[top_words(own, WORDS, words[best], listed)] if len(best) else best)
        telling[best, theme] = (own / (own * fit).max(initial=1e-20)).clip(0, 1) ** _FLATTER
        is_plain = np.array([word.isalpha() for word in words[best]], bool)  # A theme of figures is no background.
        is_vague = is_plain & ((fit <= 2 * UNFIT_WEIGHT) | is_everywhere[best])
        leading = np.argsort(-own, kind="stable")[:_LEADING]
        vague_shares.append(own[leading] @ is_vague[leading] / (own[leading].sum() + 1e-20))

    candidates = best_phrases(excerpts, telling)
    is_background = [
        bool(share > _MOSTLY_VAGUE and all(phrase.strength < _STRONG_NAME for phrase in phrases[:3]))
        for share, phrases in zip(vague_shares, candidates, strict=True)
    ]
    if all(is_background):
        is_background = [False] * len(terms)
    names = choose_names([[] if no else own for own, no in zip(candidates, is_background, strict=True)], excerpts.sizes)
    sentences = typical_sentences(excerpts, telling, names, rows, typicality)
    return list(map(Description, (spelled(name, excerpts) for name in names), terms, sentences, is_background))


def _everywhere(counts: np.ndarray) -> np.ndarray:
    """Whether each term is common in the excerpts, and in no theme's even twice as common as in all."""
    totals, sizes = counts.sum(axis=1), counts.sum(axis=0)
    common = np.flatnonzero(totals > 10 * max(len(sizes), 5))
    found = np.zeros(len(counts), bool)
    if len(sizes) > 4:
        found[common] = (counts[common] * inverse(sizes)).max(axis=1) < 2 * totals[common] / sizes.sum()
    return found


def distinct_name(wanted: Iterable[str], taken: set[str]) -> str:
    """The first of some names that is not blank or ``taken``, or else the first with a number. It is then taken."""
    listed = [name for name in wanted if name]
    numbered = (f"{listed[0]} {number}" for number in count(2))
    name = next(name for names in (listed, numbered) for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
