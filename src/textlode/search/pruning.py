"""Runs the top-k kernel on one commit, under one setting of BM25."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from textlode.index import bitsets, layout
from textlode.index.postings import Postings
from textlode.search.collection import CollectionStatistics
from textlode.search.ordering import from_keys, to_keys
from textlode.search.program import END, NOT_RUN
from textlode.search.query import Leaf
from textlode.search.top_k import top_k

if TYPE_CHECKING:
    from textlode.search.bm25 import BM25

Head = tuple[np.ndarray, np.ndarray]  # ascending documents, and what each scores besides its plain words (float64)
NO_HEAD: Head = np.zeros(0, np.int64), np.zeros(0)
_NO_BOOSTS = np.zeros(0)


class PrunedBM25:
    def __init__(self, ranking: "BM25", postings: Postings, collection: CollectionStatistics) -> None:
        self._postings, self._collection, self._table = postings, collection, postings.table.copy()
        parts, mean = postings.snapshot.parts, collection.mean_length or 1
        self._norms = [ranking.norms(part.segment.length_values, mean) for part in parts]
        for row, norms, part in zip(self._table, self._norms, parts, strict=True):
            # Bounds were made with other norms. Ours are at least ``share`` of those at any length, so ours
            # saturate to at most 1 / share of what those did.
            slope = ranking.k1 * ranking.b / mean * (part.segment.file.info["mean_length"] or 1)
            share = min(1, ranking.k1 * (1 - ranking.b) / layout.NORM_BASE, slope / layout.NORM_SLOPE)
            row["norms"], row["slack"] = norms.ctypes.data, 1 / share
        self._arguments = (self._table.ctypes.data, len(self._table), collection.documents, float(ranking.k1 + 1))

    def _run(self, lines: str, allowed: int, boosts: np.ndarray, head: Head, out: np.ndarray) -> None:
        program, df = (lines + END).encode(errors="replace"), None
        if not self._collection.is_whole:
            df = self._collection.df([term for line in lines.split("\n") for term in line.split("\t")[1:] if term])
        while not top_k(program, *self._arguments, allowed, 0 if df is None else df.ctypes.data, boosts, *head, out):
            self._postings.check_wanted()

    def best(
        self, line: str, allowed: int, k: int, boosts: np.ndarray = _NO_BOOSTS, head: Head = NO_HEAD
    ) -> np.ndarray:
        """The keys of the best ``k``, from 1 up, for a program line. See ``top_k``."""
        out = np.empty((1, k + 1), np.int64)
        out[0, 0] = NOT_RUN
        self._run(line, allowed, boosts, head, out)
        return out[0, 1 : out.item(0) + 1]

    def best_of_each(self, lines: Sequence[str], allowed: int, k: int) -> list[np.ndarray]:
        out = np.empty((len(lines), k + 1), np.int64)
        out[:, 0] = NOT_RUN
        self._run("\n".join(lines), allowed, _NO_BOOSTS, NO_HEAD, out)
        return [out[row, 1 : out.item(row, 0) + 1] for row in range(len(lines))]

    def best_among(self, words: Sequence[Leaf], head: Head, allowed: np.ndarray, k: int) -> np.ndarray:
        """The best ``k`` of a bit set, by some plain words and a head start. Those that score nothing come last."""
        line = "?" * len(words) + "\t" + "\t".join([word.terms[0] for word in words])
        left = allowed.copy()
        keys = self.best(line, left.ctypes.data, k, np.array([word.weight for word in words], float), head)
        if len(keys) == k or bitsets.count(allowed) == len(keys):
            return keys
        unscored = bitsets.members(allowed & ~bitsets.of(from_keys(keys)[0], 8 * len(allowed)), k - len(keys))
        return np.concatenate([keys, to_keys(unscored, np.zeros(len(unscored)))])
