"""Runs plans on one commit under one setting of BM25."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from textlode.index import bitsets, layout
from textlode.index.field_lists import LACKING
from textlode.index.postings import Postings
from textlode.search.execution.binding import smooth_idf
from textlode.search.execution.collection import CollectionStatistics, Holders, Length, Total
from textlode.search.execution.executor import Executor, Scoring
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import from_keys, to_keys
from textlode.search.execution.plain_plans import PlainPlans
from textlode.search.execution.plan import MOST_LEAVES
from textlode.search.execution.ties import spellings_line
from textlode.search.execution.tree_plans import TreePlan
from textlode.search.query.tree import Boolean, Leaf, Node, is_phrase, is_plain, leaf_language, leaves, scores

Norms = Callable[[np.ndarray, np.ndarray], np.ndarray]  # BM25's length norms, from lengths and their languages' means
_FIELDS_KEPT = 64


def _needs_a_score(node: Node) -> bool:
    """Whether every match has a leaf that scores."""
    if isinstance(node, Boolean):
        return any(map(_needs_a_score, node.must)) or (bool(node.should) and all(map(_needs_a_score, node.should)))
    return isinstance(node, Leaf) and node.weight > 0


def fits_a_plan(words: Sequence[Leaf]) -> bool:
    return len(words) <= MOST_LEAVES or max(Counter(map(leaf_language, words)).values()) <= MOST_LEAVES


class Ranker(Executor):
    def __init__(
        self,
        k1: float,
        b: float,
        norms: Norms,
        postings: Postings,
        collection: CollectionStatistics,
        plain_plans: PlainPlans,
    ) -> None:
        self.plain_plans = plain_plans
        self._collection, self._table, self._norms_of, self._scale = collection, postings.table.copy(), norms, k1 + 1
        self._fields: dict[str, tuple[int, object]] = {}
        segments, means = postings.snapshot.segments, collection.sizes.mean_lengths
        codes = [np.zeros((2, 0), np.int64), *(live.segment.length_table for live in segments)]
        lengths, languages = np.concatenate(codes, axis=1)
        self._norms = norms(lengths, means[languages])
        firsts = np.cumsum([own.shape[1] for own in codes[:-1]], dtype=np.int64)
        self._table["norms"] = self._norms.ctypes.data + self._norms.itemsize * firsts
        self._statistics = np.ones((len(means), 1 + len(segments)))
        self._statistics[:, 0] = collection.sizes.populations
        rows = [(number, *row) for number, live in enumerate(segments) for row in live.segment.file.info["languages"]]
        numbers, languages, documents, tokens = np.array(rows, np.int64).reshape(-1, 4).T
        # The stored bounds assume other norms. At any length, these norms are at least a share of those.
        slopes = k1 * b / means[languages] * np.where(tokens, tokens / np.maximum(documents, 1), 1)
        shares = np.minimum(min(1, k1 * (1 - b) / layout.NORM_BASE), slopes / layout.NORM_SLOPE)
        self._statistics[languages, 1 + numbers] = 1 / shares
        scoring = Scoring(self._table.ctypes.data, self._statistics.ctypes.data, self._scale)
        super().__init__(postings, plain_plans.readings, scoring)

    def field(self, name: str | None) -> tuple[int, object]:
        if not name:
            return super().field(name)
        if not (found := self._fields.get(name)):
            found = self._scored_field(name)
            self._fields = dict([*self._fields.items(), (name, found)][-_FIELDS_KEPT:])
        return found

    def _scored_field(self, name: str) -> tuple[int, object]:
        found, wanted = self.postings.fields({name: 1.0}), Length(((name, 1.0),))
        tokens = self._collection.totals(Matcher(self.postings, self._collection), [wanted])[wanted]
        means = np.where(tokens > 0, tokens / np.maximum(self._collection.sizes.documents, 1), 1.0)
        table, held = found.table.copy(), []
        for row, own, reader in zip(table, found.segments, self.postings.snapshot.segments, strict=True):
            if own.share != LACKING:
                coded, _, stored, listed = own.lengths(reader.segment)
                held.append(norms := self._norms_of(coded.values, means[coded.languages]))
                row["codes"], row["norms"] = coded.codes.ctypes.data, norms.ctypes.data
                row["odds"], row["listed_odds"] = (stored / norms).max(), (listed / norms).max()
        return table.ctypes.data, (table, held, found)

    def _whole_weights(self, matcher: Matcher, words: Sequence[Leaf]) -> Callable[[Leaf], float]:
        """The kernel cannot count a df on a shard, or among replaced values. All the sums are asked for at once."""
        wanted: dict[Leaf, Sequence[Total]] = {
            leaf: leaf.terms if is_phrase(leaf) or is_plain(leaf) else [Holders.of(leaf)] for leaf in words
        }
        lengths = [Length(((leaf.field, 1.0),)) for leaf in words if leaf.field]
        totals = self._collection.totals(matcher, [*(total for own in wanted.values() for total in own), *lengths])

        def weigh(leaf: Leaf) -> float:
            documents = self._statistics.item(leaf_language(leaf), 0)
            idf: float = sum(smooth_idf.py_func(totals[total], documents) for total in wanted[leaf])
            return self._scale * idf * leaf.weight

        return weigh

    def best(self, matcher: Matcher, root: Node, text: str, allowed: np.ndarray | None, k: int) -> np.ndarray:
        """The keys of the best ``k`` ≥ 1 matches of a tree, among a bit set or all. Its leaves must fit a plan.

        ``text`` is what was typed, and settles ties. Without it, they are in the order of adding.
        """
        if isinstance(root, Boolean) and (rules := tuple(node for node in root.must if not scores(node))):
            own = matcher.bits(Boolean(must=rules))  # as a filter, they are tried first, and lead if they allow few
            allowed = own if allowed is None else np.bitwise_and(own, allowed, out=own)
            root = replace(root, must=tuple(filter(scores, root.must)))
        keys, words = np.empty(k + 1, np.int64), leaves(root, hints=True)
        size, address = 0, 0 if allowed is None else allowed.ctypes.data
        if words:
            is_counted = self._collection.is_whole and not (matcher.replaced and any(map(matcher.replaced.have, words)))
            weigh = None if is_counted else self._whole_weights(matcher, words)
            plan = TreePlan(root, matcher, self, True, text and spellings_line(text), weigh)
            size = self.run(plan.program, k, address, keys)
            assert size >= 0
        if size == k or _needs_a_score(root):
            return keys[:size]
        rest = matcher.bits(root) & ~bitsets.of(from_keys(keys[:size])[0], self.postings.snapshot.size)
        unscored = bitsets.members(rest if allowed is None else rest & allowed, k - size)
        return np.concatenate([keys[:size], to_keys(unscored, np.zeros(len(unscored)))])
