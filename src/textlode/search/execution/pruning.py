"""Runs the top-k kernel on one commit, under one setting of BM25."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.index import bitsets, layout
from textlode.index.postings import Postings
from textlode.search.execution.collection import CollectionStatistics
from textlode.search.execution.ordering import from_keys, to_keys
from textlode.search.execution.program import END, NOT_RUN
from textlode.search.execution.top_k import top_k
from textlode.search.query.tree import Leaf

# Ascending documents, and what each scores besides its plain words (float64).
PartialScores = tuple[np.ndarray, np.ndarray]
NO_SCORES: PartialScores = np.zeros(0, np.int64), np.zeros(0)
Norms = Callable[[np.ndarray, float], np.ndarray]  # BM25's length norms, from lengths and their mean
_NO_BOOSTS = np.zeros(0)


class PrunedBM25:
    def __init__(self, k1: float, b: float, norms: Norms, postings: Postings, collection: CollectionStatistics) -> None:
        self._postings, self._collection, self._table = postings, collection, postings.table.copy()
        segments, mean = postings.snapshot.segments, collection.mean_length or 1
        self._norms = [norms(live.segment.length_values, mean) for live in segments]
        for row, own, live in zip(self._table, self._norms, segments, strict=True):
            # The stored bounds assume other norms. At any length, these norms are at least ``share`` of those,
            # so a score is at most 1 / share of its stored bound.
            slope = k1 * b / mean * (live.segment.file.info["mean_text_length"] or 1)
            share = min(1, k1 * (1 - b) / layout.NORM_BASE, slope / layout.NORM_SLOPE)
            row["norms"], row["slack"] = own.ctypes.data, 1 / share
        self._arguments = (self._table.ctypes.data, len(self._table), collection.documents, float(k1 + 1))

    def _run(self, lines: str, allowed: int, boosts: np.ndarray, partial: PartialScores, out: np.ndarray) -> None:
        program, df = (lines + END).encode(errors="replace"), None
        if not self._collection.is_whole:
            df = self._collection.df([term for line in lines.split("\n") for term in line.split("\t")[1:] if term])
        while not top_k(program, *self._arguments, allowed, 0 if df is None else df.ctypes.data, boosts, *partial, out):
            self._postings.check_wanted()

    def best(
        self, line: str, allowed: int, k: int, boosts: np.ndarray = _NO_BOOSTS, partial: PartialScores = NO_SCORES
    ) -> np.ndarray:
        """The keys of the best ``k`` ≥ 1 documents for a program line. See ``top_k``."""
        out = np.empty((1, k + 1), np.int64)
        out[0, 0] = NOT_RUN
        self._run(line, allowed, boosts, partial, out)
        return out[0, 1 : out.item(0) + 1]

    def best_of_each(self, lines: Sequence[str], allowed: int, k: int) -> list[np.ndarray]:
        out = np.empty((len(lines), k + 1), np.int64)
        out[:, 0] = NOT_RUN
        self._run("\n".join(lines), allowed, _NO_BOOSTS, NO_SCORES, out)
        return [out[row, 1 : out.item(row, 0) + 1] for row in range(len(lines))]

    def best_among(self, words: Sequence[Leaf], partial: PartialScores, allowed: np.ndarray, k: int) -> np.ndarray:
        """The best ``k`` of a bit set, by some plain words and ``partial`` scores. Scores of 0 come last."""
        line = "?" * len(words) + "\t" + "\t".join([word.terms[0] for word in words])
        left = allowed.copy()
        keys = self.best(line, left.ctypes.data, k, np.array([word.weight for word in words], float), partial)
        if len(keys) == k or bitsets.count(allowed) == len(keys):
            return keys
        unscored = bitsets.members(allowed & ~bitsets.of(from_keys(keys)[0], 8 * len(allowed)), k - len(keys))
        return np.concatenate([keys, to_keys(unscored, np.zeros(len(unscored)))])
