"""A hidden Markov model in which each state emits words (Bikel and others, 1997; Seymore and others, 1999).

A state's words are smoothed by Witten and Bell's method (1991), first with its field's words and then with their
shapes, which also stand in for words never seen. Baum-Welch rounds add the expected counts of unlabelled text.
"""

from typing import Self

import numpy as np

from textlode.core.progress import progress
from textlode.core.saveable import Saveable, require_array
from textlode.core.threads import parallel_map
from textlode.extract import chain
from textlode.extract.keys import KeyTable
from textlode.extract.tags import FIRST, LAST, MIDDLE, ONLY, ROLES
from textlode.extract.text import batches
from textlode.extract.tokens import Tokens
from textlode.extract.words import BARE, SHAPE, Words
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows

ROUNDS = 2  # the likelihood goes on rising, but accuracy soon falls (Merialdo, 1994)
UNLABELLED_SHARE = 0.5  # unlabelled text weighs at most this much of the labelled, or its topics take the states over


class HMM(Saveable):
    """``emissions`` has a row of log P(word, role | field) for each known word, for an unknown word of each known
    shape, and for one of an unknown shape. ``log_likelihoods`` has that of the unlabelled text before each round.
    """

    def fit(
        self, tokens: Tokens, states: np.ndarray, fields: int, threads: int | None = None, more: Tokens | None = None
    ) -> Self:
        self.words, self.shapes = KeyTable(), KeyTable()
        numbered = [self._number(batch, add=True) for batch in (tokens, more) if batch]
        shape_of = np.zeros(len(self.words), np.int64)
        for words, shapes in numbered:
            shape_of[words] = shapes
        counts = np.zeros((len(self.words), ROLES * fields))
        np.add.at(counts, (numbered[0][0], states), 1)
        transitions = chain.transition_counts(states, tokens.starts, fields)
        frequency = np.bincount(np.concatenate([words for words, _ in numbered]))
        self._estimate(counts, transitions, shape_of, frequency)
        self.log_likelihoods: list[float] = []
        if more:
            weight = min(1.0, UNLABELLED_SHARE * len(tokens) / len(more))
            with progress("Learning from unlabelled text", ROUNDS) as advance:
                for _ in range(ROUNDS):
                    emitted, taken = self._expect(numbered[1][0], more.starts, counts.sum(axis=0) > 0, threads)
                    self._estimate(counts + weight * emitted, transitions + weight * taken, shape_of, frequency)
                    advance(1)
        return self

    def scores(self, tokens: Tokens) -> np.ndarray:
        words, shapes = self._number(tokens, add=False)
        return self.emissions[np.where(words >= 0, words, np.where(shapes >= 0, len(self.words) + shapes, -1))]

    def _number(self, tokens: Tokens, add: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each token's word and shape. A word is its bare letters together with its shape."""
        words = Words(tokens)
        bare, shape = words.traits[:-1, BARE], words.traits[:-1, SHAPE]
        number = KeyTable.add if add else KeyTable.find
        return number(self.words, 3 * bare + shape)[words.ids], number(self.shapes, shape)[words.ids]

    def _expect(
        self, words: np.ndarray, starts: np.ndarray, seen: np.ndarray, threads: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        scores = self.emissions[words]
        scores[:, np.flatnonzero(~seen)] -= 30  # a state that has no example would take over some common word
        results = parallel_map(
            lambda span: chain.marginals(scores, self.transitions, starts[span[0] : span[1] + 1]),
            batches(np.diff(starts), 1 << 14, 1),
            threads,
        )
        self.log_likelihoods.append(sum(log_z for log_z, _ in results))
        emitted = _one_hot(words, len(self.words)).transposed.dot(scores, threads)
        return emitted[:, : ROLES * (len(self.transitions) - 1)], np.sum([taken for _, taken in results], axis=0)

    def _estimate(
        self, counts: np.ndarray, transitions: np.ndarray, shape_of: np.ndarray, frequency: np.ndarray
    ) -> None:
        shapes = len(self.shapes) + 1
        shape_of = np.append(shape_of, np.arange(shapes))
        counts = np.vstack([counts, np.zeros((shapes, counts.shape[1]))])
        weight = np.append(frequency, np.bincount(shape_of))  # a shape with many words is likely to have more
        given_shape = weight / np.bincount(shape_of, weight)[shape_of]
        by_shape = _one_hot(shape_of, shapes).transposed.dot(counts).astype(np.float64)
        shape_prior = _smoothed(by_shape.sum(axis=1, keepdims=True), np.full((shapes, 1), 1 / shapes))
        state_shapes = _smoothed(by_shape, _smoothed(_by_field(by_shape), shape_prior))
        words = _smoothed(counts, _smoothed(_by_field(counts), state_shapes[shape_of] * given_shape[:, None]))

        roles = counts.sum(axis=0).reshape(-1, ROLES) + 0.5
        for pair in [ONLY, FIRST], [MIDDLE, LAST]:  # whether a new span ends at once, and whether an open one goes on
            roles[:, pair] /= roles[:, pair].sum(axis=1, keepdims=True)
        roles[0] = 1
        self.emissions = padded(np.log(words * roles.ravel()))
        transitions = transitions + 0.1
        self.transitions = np.log(transitions / transitions.sum(axis=1, keepdims=True))

    def _verify(self) -> None:
        rows = len(self.words) + len(self.shapes) + 1
        require_array(self.emissions, np.float32, rows, chain.score_width(self.transitions))


def _one_hot(columns: np.ndarray, width: int) -> SparseRows:
    return SparseRows(np.arange(len(columns) + 1), columns.astype(np.int32), np.ones(len(columns), np.float32), width)


def _by_field(counts: np.ndarray) -> np.ndarray:
    """Each state's column replaced by the sum over its field."""
    return counts.reshape(len(counts), -1, ROLES).sum(axis=2).repeat(ROLES, axis=1)


def _smoothed(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Witten-Bell, down each column: the fallback weighs as much as the number of distinct things seen."""
    distinct = np.minimum(counts, 1).sum(axis=0) + 1
    return (counts + distinct * fallback) / (counts.sum(axis=0) + distinct)
