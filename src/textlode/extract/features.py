"""What the CRF and the sliding window see of each token.

A feature is a 64-bit hash. The tokens × features matrix is kept as a product of two: each token has a few *views*
("this word", "the word two back", "this pair of shapes"), and each view has its features. So a word's features are
worked out, looked up and weighed once for each distinct word, and not once for each token.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from textlode.core.saveable import Saveable, require_array
from textlode.extract.keys import KeyTable, mix
from textlode.extract.phrases import Phrases
from textlode.extract.tokens import NEW_LINE, SPACED, Tokens
from textlode.extract.words import BARE, CAPITAL, CLASS, ENDING, FAMILIARITY, LAST_SIGN, SHAPE, TRAITS, Words
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import bit_length
from textlode.kernels.sparse import SparseRows

BLOCKS = 16  # the training text is cut into so many; a word that is in few of them is likely to be new elsewhere

# A word's views: where it stands from the token, its weight there, and the traits that it shows.
_NEXT_DOOR = (BARE, SHAPE, ENDING, LAST_SIGN, FAMILIARITY, CLASS)
_VIEWS = (
    ((0,), 1.0, tuple(range(TRAITS))),
    ((-1,), 1.0, _NEXT_DOOR),
    ((1,), 1.0, _NEXT_DOOR),
    ((-2,), 1.0, (BARE, SHAPE, CLASS)),
    ((2,), 1.0, (BARE, SHAPE, CLASS)),
    (tuple(range(-7, 0)), 0.4, (BARE, CLASS)),
    (tuple(range(1, 8)), 0.4, (BARE, CLASS)),
)
_PLACES = np.array([(view, offset) for view, (offsets, _, _) in enumerate(_VIEWS) for offset in offsets])
_PLACE_WEIGHTS = np.array([_VIEWS[view][1] for view, _ in _PLACES], np.float32)
_SHOWN = np.array([[trait in traits for trait in range(TRAITS)] for _, _, traits in _VIEWS])
_JOINT = 11  # features of a token that no one word decides; one for each word list follows them
_LIST_WEIGHT = 1.5
_LISTED, _LIST_FIRST, _LIST_LAST, _BEFORE_LISTED, _AFTER_LISTED = 2, 4, 8, 16, 32


@dataclass
class Design:
    """The matrix ``views @ features``, with a row for each token."""

    views: SparseRows
    features: SparseRows

    def dot(self, weights: np.ndarray) -> np.ndarray:
        return self.views.dot(self.features.dot(weights, 1), 1)

    def multiplied(self) -> SparseRows:
        return SparseRows.of(self.views.to_scipy() @ self.features.to_scipy())


@cache
def _word_classes() -> tuple[KeyTable, np.ndarray]:
    """The words of the built-in lists, and a bit for each list that holds them. No list holds the last."""
    _, *lists = Path(__file__).with_name("word_lists.txt").read_text("utf-8").split("\n\n")
    tokens = Tokens.of([entries.split()[1:] for entries in lists])
    words, table = Words(tokens), KeyTable()
    numbers = table.add(words.traits[words.ids, BARE])
    classes = np.zeros(len(table) + 1, np.int64)
    np.bitwise_or.at(classes, numbers, np.repeat(1 << np.arange(len(lists)), np.diff(tokens.starts)))
    return table, classes


def blocks_of(length: int) -> np.ndarray:
    """The block of each training token."""
    return np.arange(length) * BLOCKS // length


class Features(Saveable):
    """Turns tokens into a ``Design``. ``word_lists`` names lists of words and phrases whose members are marked."""

    def __init__(self, word_lists: Mapping[str, Iterable[str]] | None = None) -> None:
        self.lists = [Phrases(entries) for entries in (word_lists or {}).values()]
        self.classed, self.classes = _word_classes()
        self.known, self.vocabulary = KeyTable(), KeyTable()
        self.blocks = np.zeros((1, 2), np.int8)  # that hold each word, without and with a capital; none hold the last

    def fit_transform(self, tokens: Tokens) -> Design:
        words = Words(tokens)
        numbers = self.vocabulary.add(words.traits[:, BARE])
        used = np.zeros((len(self.vocabulary) + 1, 2, BLOCKS), np.bool_)
        used[numbers[words.ids], words.traits[words.ids, CAPITAL], blocks_of(len(tokens))] = True
        self.blocks = used.sum(axis=2, dtype=np.int8)
        return self._design(tokens, words, training=True)

    def transform(self, tokens: Tokens) -> Design:
        return self._design(tokens, Words(tokens), training=False)

    def keep(self, numbers: np.ndarray) -> None:
        """Forget every other feature, and number these from zero."""
        self.known = KeyTable(self.known.keys[numbers])

    def _design(self, tokens: Tokens, words: Words, training: bool) -> Design:
        traits = words.traits
        blocks = self.blocks[self.vocabulary.find(traits[:, BARE])]
        blocks[np.arange(len(blocks)), traits[:, CAPITAL]] -= training  # as if the token's own block were new text
        levels = np.searchsorted([1, 2, 4, 8], blocks, "right")
        traits[:, FAMILIARITY] = (levels[:, 0] * 8 + levels[:, 1]) * 2 + traits[:, CAPITAL]
        traits[:, CLASS] = self.classes[self.classed.find(traits[:, BARE])] * 2 + traits[:, CAPITAL]

        joint = np.zeros((len(tokens), _JOINT + len(self.lists)), np.int64)
        for number, phrases in enumerate(self.lists):
            found = phrases.find(tokens.text)
            first, stop = (
                np.searchsorted(tokens.ends, found[:, 0], "right"),
                np.searchsorted(tokens.begins, found[:, 1]),
            )
            _mark_list(first, stop, tokens.starts, joint, _JOINT + number)
        _joint_keys(words.ids, traits, tokens.gaps, tokens.starts, joint)
        table = KeyTable()
        table.add(np.zeros(1, np.int64))  # number 0 is no feature
        indptr, indices, data = _view_rows(words.ids, len(traits), table.add(joint), tokens.starts)

        keys, key_starts = _view_keys(traits, words.parts, table.keys)
        numbers = (self.known.add if training else self.known.find)(keys)
        numbers = numbers[: _drop_unknown(key_starts, numbers)]
        features = SparseRows(key_starts, numbers, np.ones(len(numbers), np.float32), len(self.known))
        return Design(SparseRows(indptr, indices, data, len(features)), features)

    def _verify(self) -> None:
        require_array(self.classes, np.int64, len(self.classed) + 1)
        require_array(self.blocks, np.int8, len(self.vocabulary) + 1, 2)


@kernel
def _mark_list(first: np.ndarray, stop: np.ndarray, starts: np.ndarray, joint: np.ndarray, column: int) -> None:
    """Mark the tokens of each occurrence of a list's entry, and their neighbours in the same sequence."""
    sequence = 0
    for i in range(len(first)):
        while starts[sequence + 1] <= first[i]:
            sequence += 1
        for t in range(max(first[i] - 1, starts[sequence]), min(stop[i] + 1, starts[sequence + 1])):
            inside = _LISTED | _LIST_FIRST * (t == first[i]) | _LIST_LAST * (t == stop[i] - 1)
            joint[t, column] |= _BEFORE_LISTED if t < first[i] else _AFTER_LISTED if t == stop[i] else inside


@kernel
def _joint_keys(ids: np.ndarray, traits: np.ndarray, gaps: np.ndarray, starts: np.ndarray, joint: np.ndarray) -> None:
    """Fill in the features of neighbouring shapes and classes, position and layout. Zero stands for no feature."""
    none = len(traits) - 1
    for i in range(len(starts) - 1):
        first, stop = starts[i], starts[i + 1]
        line, line_end, capitals = first, first, 0
        for t in range(first, stop):
            capitals += traits[ids[t], CAPITAL]
        for t in range(first, stop):
            if t == line_end:
                line, line_end = t, t + 1
                while line_end < stop and gaps[line_end] < NEW_LINE:
                    line_end += 1
            w, before, after = ids[t], ids[t - 1] if t > first else none, ids[t + 1] if t + 1 < stop else none
            joint[t, 0] = mix(traits[before, SHAPE], traits[w, SHAPE])
            joint[t, 1] = mix(traits[after, SHAPE], traits[w, SHAPE])
            joint[t, 2] = mix(joint[t, 0], traits[after, SHAPE])
            joint[t, 3] = mix(2 * traits[before, CAPITAL] + traits[after, CAPITAL] << 8, traits[w, FAMILIARITY])
            joint[t, 4] = 1 + 2 * (5 * capitals // (stop - first + 1)) + traits[w, CAPITAL]
            joint[t, 5] = 1 + bit_length(min(t - first, 1024) ** 2 >> 8)
            joint[t, 6] = 1 + 4 * gaps[t] + (gaps[t + 1] if t + 1 < stop else SPACED)
            joint[t, 7] = mix(traits[before, CLASS] << 32, traits[w, CLASS])
            joint[t, 8] = mix(traits[after, CLASS] << 32, traits[w, CLASS])
            if line > first or line_end < stop:
                joint[t, 9] = traits[ids[line], BARE]
                joint[t, 10] = mix(traits[ids[line], SHAPE], bit_length(line_end - line))
            for k in range(joint.shape[1]):
                if joint[t, k]:
                    joint[t, k] = mix(mix(joint[t, k], 1000 + k), traits[w, CAPITAL] if k >= _JOINT else 0)


@kernel
def _view_rows(
    ids: np.ndarray, words: int, joint: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tokens × views matrix. Its columns are each of ``_VIEWS`` for every word, and then the joint features."""
    indptr, size = np.zeros(len(ids) + 1, np.int64), len(ids) * len(_PLACES) + joint.size
    indices, data = np.empty(size, np.int32), np.empty(size, np.float32)
    n = 0
    for i in range(len(starts) - 1):
        for t in range(starts[i], starts[i + 1]):
            for place in range(len(_PLACES)):
                at = t + _PLACES[place, 1]
                indices[n] = _PLACES[place, 0] * words + (ids[at] if starts[i] <= at < starts[i + 1] else words - 1)
                data[n] = _PLACE_WEIGHTS[place]
                n += 1
            for k in range(joint.shape[1]):
                if joint[t, k]:
                    indices[n], data[n] = len(_SHOWN) * words + joint[t, k], _LIST_WEIGHT if k >= _JOINT else 1
                    n += 1
            indptr[t + 1] = n
    return indptr, indices[:n], data[:n]


@kernel
def _view_keys(traits: np.ndarray, parts: np.ndarray, joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features of each view, and where each view's start."""
    keys = np.empty(len(_SHOWN) * traits.size + parts.size + len(joint), np.int64)
    starts, n = np.empty(len(_SHOWN) * len(traits) + len(joint) + 1, np.int64), 0
    for view in range(len(_SHOWN)):
        for w in range(len(traits)):
            starts[view * len(traits) + w] = n
            for trait in range(TRAITS):
                if _SHOWN[view, trait]:
                    keys[n] = mix(mix(view, trait << 8), traits[w, trait])
                    n += 1
            for k in range(0 if view else parts.shape[1]):
                keys[n] = parts[w, k]
                n += parts[w, k] != 0
    for k in range(len(joint)):
        starts[len(_SHOWN) * len(traits) + k], keys[n + k] = n + k, joint[k]
    starts[-1] = n + len(joint)
    return keys[: starts[-1]], starts


@kernel
def _drop_unknown(starts: np.ndarray, numbers: np.ndarray) -> int:
    """Close up the rows over every -1, in place, and return how many numbers are left."""
    n = at = 0
    for row in range(1, len(starts)):
        while at < starts[row]:
            numbers[n] = numbers[at]
            n, at = n + (numbers[at] >= 0), at + 1
        starts[row] = n
    return n
