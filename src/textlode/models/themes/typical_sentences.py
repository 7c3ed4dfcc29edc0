"""The sentences that best show what a theme is about."""

import re
from collections.abc import Iterator

import numpy as np

from textlode.kernels.sparse import inverse
from textlode.models.themes.excerpts import Excerpts
from textlode.models.themes.message_parts import GAP
from textlode.models.themes.naming import Phrase

SENTENCES = 3
_TRIED = 40
_FEWEST_WORDS, _MOST_WORDS, _MOST_CHARACTERS = 6, 32, 300  # Others are chosen only for want of better.
_NAME_BONUS = 1.4
_ALIKE = 0.7  # the share of their words that two sentences have in common, if they say the same
_ENDS_SENTENCE = re.compile(r"[.!?。！？।؟][\"'”’)]*$")


def typical_sentences(
    excerpts: Excerpts, scores: np.ndarray, names: list[list[Phrase]], rows: list[int], typicality: np.ndarray
) -> Iterator[list[tuple[str, int]]]:
    """For each theme, its best sentences, each with its document. Those differ, unless the theme has too few.

    ``scores`` say how telling each term is of each theme. ``rows`` has each excerpt's document, and ``typicality``
    how typical that is of its theme.
    """
    pieces, values = excerpts.pieces, _values(excerpts, scores)
    firsts = np.searchsorted(pieces.sentence_of, np.arange(len(values) + 1))
    bounds = np.searchsorted(excerpts.themes, np.arange(len(names) + 1))
    for theme, name in enumerate(names):
        for phrase in name:
            values[pieces.sentence_of[phrase.starts]] *= _NAME_BONUS
        own = np.unique(pieces.sentence_of[bounds[theme] : bounds[theme + 1]])
        values[own] *= np.sqrt(typicality[pieces.text_of[firsts[own]]])
        distinct = own[np.unique(pieces.fingerprints[own], return_index=True)[1]]
        tried = {
            number: pieces.sentence(number) for number in distinct[np.argsort(-values[distinct])[:_TRIED]].tolist()
        }
        ranked = sorted(tried, key=lambda number: (-values[number] * _wholeness(tried[number]), number))
        chosen, earlier = list[tuple[str, int]](), list[set[int]]()
        for other_documents in True, False:
            for number in ranked:
                row = rows[pieces.text_of[firsts[number]]]
                if len(chosen) == SENTENCES or (other_documents and any(row == other for _, other in chosen)):
                    continue
                terms = set(pieces.stream.term_ids[firsts[number] : firsts[number + 1]].tolist())
                if all(len(terms & other) < _ALIKE * len(terms | other) for other in earlier):
                    chosen.append((_shown(tried[number]), row))
                    earlier.append(terms)
        yield chosen


def _values(excerpts: Excerpts, scores: np.ndarray) -> np.ndarray:
    """Each sentence's telling words for its length. One that is short, long, or no prose is worth less."""
    sentence_of, count = excerpts.pieces.sentence_of, len(excerpts.pieces.sentence_spans)
    worth = np.sqrt(excerpts.worth(scores))
    telling = np.flatnonzero(worth)
    once = telling[np.unique(sentence_of[telling] << 32 | excerpts.columns[telling], return_index=True)[1]]
    lengths = np.bincount(sentence_of, minlength=count)
    values = (np.bincount(sentence_of[once], worth[once], count) + 1e-9) / np.sqrt(lengths + 8)
    values *= np.square(np.minimum(lengths / _FEWEST_WORDS, 1) * np.minimum(_MOST_WORDS * inverse(lengths), 1))
    values *= np.minimum(0.2 + 4 * np.bincount(sentence_of, excerpts.is_stop, count) * inverse(lengths), 1)
    return values / (1 + np.bincount(sentence_of, excerpts.pieces.in_code, count) / 4)


def _wholeness(sentence: str) -> float:
    """1 for what reads as a whole sentence, and less for a fragment."""
    faults = (not _ENDS_SENTENCE.search(sentence)) + (not sentence[0].isalpha()) + sentence[0].islower()
    faults += 2 * bool(re.search(r" \d\d?\.$|^\w+:", sentence))  # It may be cut at an ordinal: "am 24. April: Wahl".
    faults += sentence.isupper() + 2 * (len(sentence) > _MOST_CHARACTERS or sentence.endswith("…"))
    return float(0.7 ** (faults + 4 * (chr(GAP) in sentence)))


def _shown(sentence: str) -> str:
    sentence = re.sub(f"{chr(GAP)}+", "…", sentence)
    return sentence if len(sentence) <= _MOST_CHARACTERS else sentence[:_MOST_CHARACTERS].rsplit(" ", 1)[0] + "…"
