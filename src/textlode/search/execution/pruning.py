"""Runs the top-k kernel on one commit, under one setting of BM25."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.index import bitsets, layout
from textlode.index.postings import Postings
from textlode.search.execution.collection import CollectionStatistics
from textlode.search.execution.flat import line_terms, optional_line
from textlode.search.execution.ordering import from_keys, to_keys
from textlode.search.execution.program import END, NOT_RUN
from textlode.search.execution.ties import MOST_TYPED, SPELLING_TABLES, with_spare
from textlode.search.execution.top_k import top_k
from textlode.search.query.tree import Leaf, leaf_language

# Ascending documents, and what each scores besides its plain words (float64).
PartialScores = tuple[np.ndarray, np.ndarray]
NO_SCORES: PartialScores = np.zeros(0, np.int64), np.zeros(0)
Norms = Callable[[np.ndarray, np.ndarray], np.ndarray]  # BM25's length norms, from lengths and their languages' means
_NO_BOOSTS = np.zeros(0)


def _typed(text: str) -> str:
    """A query's text as ``top_k`` takes it: one line."""
    return text[:MOST_TYPED].replace("\n", " ") + "\n"


class PrunedBM25:
    def __init__(self, k1: float, b: float, norms: Norms, postings: Postings, collection: CollectionStatistics) -> None:
        self._postings, self._collection, self._table = postings, collection, postings.table.copy()
        segments, means = postings.snapshot.segments, collection.sizes.mean_lengths
        self._norms = [norms(live.segment.length_values, means[live.segment.length_languages]) for live in segments]
        self._statistics = np.ones((len(means), 1 + len(segments)))
        self._statistics[:, 0] = collection.sizes.populations
        for number, live in enumerate(segments):
            self._table[number]["norms"] = self._norms[number].ctypes.data
            for language, documents, tokens in live.segment.file.info["languages"]:
                # The stored bounds assume other norms. At any length, these norms are at least ``share`` of those,
                # so a score is at most 1 / share of its stored bound.
                slope = k1 * b / means[language] * (tokens / documents or 1)
                share = min(1, k1 * (1 - b) / layout.NORM_BASE, slope / layout.NORM_SLOPE)
                self._statistics[language, 1 + number] = 1 / share
        self._arguments = (
            self._table.ctypes.data,
            len(self._table),
            self._statistics.ctypes.data,
            float(k1 + 1),
            SPELLING_TABLES,
        )

    def _run(
        self, lines: str, typed: str, k: int, allowed: int, boosts: np.ndarray, partial: PartialScores, out: np.ndarray
    ) -> None:
        given, df = (typed.encode(errors="replace"), k, allowed), None
        if not self._collection.is_whole:
            df = self._collection.df(line_terms(lines))
        program, counts = (lines + END).encode(errors="replace"), 0 if df is None else df.ctypes.data
        while not top_k(program, *self._arguments, *given, counts, boosts, *partial, out):
            self._postings.check_wanted()

    def best(
        self, line: str, allowed: int, k: int, boosts: np.ndarray = _NO_BOOSTS, partial: PartialScores = NO_SCORES
    ) -> np.ndarray:
        """The keys of the best ``k`` ≥ 1 documents for a query's lines, with ties in the order of adding."""
        out = np.empty((1, k + 1), np.int64)
        out[0, 0] = NOT_RUN
        self._run(line, "", 0, allowed, boosts, partial, out)
        return out[0, 1 : out.item(0) + 1]

    def best_as_typed(self, line: str, text: str, allowed: int, k: int) -> np.ndarray:
        """``best``, with ties settled by the query's ``text``. More than ``k`` keys mean that the ties go on."""
        out = np.empty((1, with_spare(k) + 1), np.int64)
        out[0, 0] = NOT_RUN
        self._run(line, _typed(text), k, allowed, _NO_BOOSTS, NO_SCORES, out)
        return out[0, 1 : out.item(0) + 1]

    def best_of_each(self, lines: Sequence[str], texts: Sequence[str], allowed: int, k: int) -> list[np.ndarray]:
        """``best_as_typed`` for many queries."""
        out = np.empty((len(lines), with_spare(k) + 1), np.int64)
        out[:, 0] = NOT_RUN
        self._run("\n".join(lines), "".join(map(_typed, texts)), k, allowed, _NO_BOOSTS, NO_SCORES, out)
        return [out[row, 1 : out.item(row, 0) + 1] for row in range(len(lines))]

    def best_among(self, words: Sequence[Leaf], partial: PartialScores, allowed: np.ndarray, k: int) -> np.ndarray:
        """The best ``k`` of a bit set, by some plain words and ``partial`` scores. Scores of 0 come last."""
        by_language: dict[int, list[Leaf]] = {}
        for word in words:
            by_language.setdefault(leaf_language(word), []).append(word)
        first, *others = by_language or [0]
        shares = {first: partial}
        if others:  # each takes its own documents' scores, and the first takes the rest
            owners = self._postings.snapshot.doc_languages[partial[0]]
            masks = {first: ~np.isin(owners, others)} | {language: owners == language for language in others}
            shares = {language: (partial[0][mask], partial[1][mask]) for language, mask in masks.items()}
        left, found = allowed.copy(), []
        for language, share in shares.items():
            own = by_language.get(language, [])
            line, boosts = optional_line([word.terms[0] for word in own], language), [word.weight for word in own]
            found.append(self.best(line, left.ctypes.data, k, np.array(boosts, float), share))
        keys = np.sort(np.concatenate(found))[::-1][:k].copy() if others else found[0]
        if len(keys) == k or bitsets.count(allowed) == len(keys):
            return keys
        unscored = bitsets.members(allowed & ~bitsets.of(from_keys(keys)[0], 8 * len(allowed)), k - len(keys))
        return np.concatenate([keys, to_keys(unscored, np.zeros(len(unscored)))])
