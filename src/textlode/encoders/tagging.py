"""Tagging a text of any length: its words in overlapping windows, and the spans that their tags make.

The text is split into words first, as it was in the model's training; tokenizers 1.0 gives no offsets.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from textlode.encoders.tokenizer import Tokenizer, Tokens

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Each of these characters is a word.
_MOST_PIECES = 32  # of one word
_CONTEXT = 8  # A window's first and last eighth are only context, unless the text starts or ends there.


class TaggedSpan(NamedTuple):
    """``text[start:stop]`` has this label. The score is the mean probability of its words' tags."""

    start: int
    stop: int
    label: str
    score: float


class Window(NamedTuple):
    """Tokens to run, and the places among them of the first piece of each word that this window tags."""

    tokens: Tokens
    firsts: np.ndarray


@cache
def _word_pattern() -> re.Pattern[str]:
    codes = range(0x300, 0x20000)
    marks = "".join(chr(code) for code in codes if unicodedata.category(chr(code))[0] == "M") + "\xad\u200c\u200d"
    letter = rf"[^\W_{_HAN}]"
    return re.compile(rf"{letter}+(?:[{marks}]+{letter}*)*|\S")


class Words:
    """A text's words and their pieces. Each is split alone, after a space, as taggers see words when they learn."""

    def __init__(self, text: str, pieces: Callable[[str], list[int]]) -> None:
        found = ((word.span(), pieces(f" {word[0]}")[:_MOST_PIECES]) for word in _word_pattern().finditer(text))
        kept = [word for word in found if word[1]]
        self._spans = [span for span, _ in kept]
        self._ids = list(chain.from_iterable(ids for _, ids in kept))
        self._firsts = np.cumsum([0] + [len(ids) for _, ids in kept])[:-1]

    def windows(self, tokenizer: Tokenizer) -> Iterator[Window]:
        """Windows that between them tag each word once, in order."""
        room = tokenizer.length - len(tokenizer.opening) - len(tokenizer.closing)
        context = room // _CONTEXT
        done = 0
        while done < len(self._ids):
            start = max(0, done - context)
            stop = start + room if start + room >= len(self._ids) else start + room - context
            ids = tokenizer.opening + self._ids[start : start + room] + tokenizer.closing
            firsts = self._firsts[slice(*np.searchsorted(self._firsts, [done, stop]))]
            yield Window(Tokens(ids, [0] * len(ids)), firsts - start + len(tokenizer.opening))
            done = stop

    def spans(self, probabilities: np.ndarray, tags: Sequence[str]) -> list[TaggedSpan]:
        """Join words by their likeliest tags, which may follow IO, BIO, BIOES or BILOU."""
        parts = list(map(_place_and_label, tags))
        best = [parts[tag] for tag in probabilities.argmax(axis=1).tolist()]
        scores = probabilities.max(axis=1)
        return [self._span(run, best[run[0]][1], scores) for run in _runs(best)]

    def pooled_spans(self, probabilities: np.ndarray, tags: Sequence[str]) -> list[TaggedSpan]:
        """Find the bounds with the labels' probabilities summed, and then give each span its words' likeliest label."""
        places, labels = np.array(list(map(_place_and_label, tags))).T
        inside = probabilities * (labels != "O")
        # Each column gets the sum over the tags that share its place, or its label.
        by_place, by_label = (inside @ (own[:, None] == own) for own in (places, labels))
        marks = np.where(inside.sum(axis=1) > 0.5, "", "O").tolist()
        runs = _runs(list(zip(places[by_place.argmax(axis=1)].tolist(), marks, strict=True)))
        best = [by_label[run].sum(axis=0).argmax() for run in runs]
        return [self._span(run, str(labels[tag]), by_label[:, tag]) for run, tag in zip(runs, best, strict=True)]

    def _span(self, run: list[int], label: str, scores: np.ndarray) -> TaggedSpan:
        return TaggedSpan(self._spans[run[0]][0], self._spans[run[-1]][1], label, min(float(scores[run].mean()), 1.0))


def _place_and_label(tag: str) -> tuple[str, str]:
    return (tag[0], tag[2:]) if re.match("[BIESLU][-_].", tag) else ("I", tag)


def _runs(tags: list[tuple[str, str]]) -> list[list[int]]:
    """The words of each span, from each word's place and label."""
    runs: list[list[int]] = []
    open_label = None
    for word, (place, label) in enumerate(tags):
        if label == open_label and place in "IEL":
            runs[-1].append(word)
        elif label != "O":
            runs.append([word])
        open_label = label if place in "BI" and label != "O" else None
    return runs
