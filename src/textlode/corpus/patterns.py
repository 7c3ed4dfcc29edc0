"""Finds a dictionary's entries in running text. An entry is a run of patterns, each of which stands for some terms."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textlode.core.threads import parallel_map
from textlode.corpus.tokens import Tokens
from textlode.kernels.jit import kernel


class Matches(NamedTuple):
    """Where entries stand in ``Tokens.terms``, how many tokens each has, and its category."""

    places: np.ndarray
    sizes: np.ndarray
    categories: np.ndarray


class _Lists:
    """A list of numbers for each of ``count`` keys, made from pairs."""

    def __init__(self, keys: np.ndarray, values: np.ndarray, count: int) -> None:
        self.values, self.sizes = values[np.argsort(keys, kind="stable")], np.bincount(keys, minlength=count)
        self.starts = self.sizes.cumsum() - self.sizes

    def of(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All the numbers of some keys, in order, and for each the place of its key among those."""
        sizes = self.sizes[keys]
        owners = np.repeat(np.arange(len(keys)), sizes)
        return self.values[(self.starts[keys] - sizes.cumsum() + sizes)[owners] + np.arange(len(owners))], owners


class Matcher:
    """A trie of patterns, which all the places of a text walk together, a level at a time.

    Args:
        entries: for each run of patterns, the numbers of the categories that have it.
        terms_of: gives the terms that each of some patterns stands for.
        categories, vocabulary: how many categories and terms there are.
    """

    def __init__(
        self,
        entries: Mapping[tuple[str, ...], set[int]],
        terms_of: Callable[[list[str]], Sequence[np.ndarray]],
        categories: int,
        vocabulary: int,
    ) -> None:
        patterns: dict[str, int] = {}
        edges: dict[int, int] = {}  # from a node's and a pattern's numbers to the next node. The root is node 0.
        ends = []
        for entry, own in entries.items():
            node = 0
            for pattern in entry:
                node = edges.setdefault(node << 32 | patterns.setdefault(pattern, len(patterns)), len(edges) + 1)
            ends += [(node, category) for category in own]
        terms = terms_of(list(patterns))
        numbers = np.repeat(np.arange(len(terms)), list(map(len, terms)))
        paired = np.concatenate([np.zeros(0, np.int64), *terms])
        self.categories, self._longest = categories, max(map(len, entries), default=1)
        self._edges, self._children = np.array([*sorted(edges.items()), (1 << 62, 0)], np.int64).T.copy()
        self._patterns = _Lists(paired, numbers, vocabulary + 1)
        last_nodes, ended = np.array(ends, np.int64).reshape(-1, 2).T
        self._ends = _Lists(last_nodes, ended, len(edges) + 1)
        self._goes_on = np.bincount(self._edges[:-1] >> 32, minlength=len(edges) + 1) > 0
        first = np.isin(numbers, self._edges)
        self._first_nodes = _Lists(paired[first], self._children[self._edges.searchsorted(numbers[first])], vocabulary)
        self._opens = np.append(self._first_nodes.sizes > 0, False)

    def find(self, tokens: Tokens) -> Matches:
        found = parallel_map(lambda rows: self.find_in(tokens, *rows), tokens.jobs())
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def find_in(self, tokens: Tokens, first: int, last: int) -> Matches:
        """The matches in some documents. Where a category's overlap, the longest counts, and of those the first."""
        start = tokens.document_starts[first]
        terms = tokens.terms[start : tokens.document_starts[last]]
        places = np.flatnonzero(self._opens.take(terms))
        nodes, owners = self._first_nodes.of(terms[places])
        places, levels = places[owners], []
        for size in range(1, self._longest + 1):
            categories, owners = self._ends.of(nodes)
            levels.append((places[owners], np.full(len(owners), size), categories))
            going = np.flatnonzero(self._goes_on[nodes])
            patterns, owners = self._patterns.of(terms[places[going] + size])
            wanted = nodes[going[owners]] << 32 | patterns
            edges = self._edges.searchsorted(wanted)
            exists = self._edges[edges] == wanted
            places, nodes = places[going[owners[exists]]], self._children[edges[exists]]
        places, sizes, categories = map(np.concatenate, zip(*reversed(levels), strict=True))
        order = np.argsort(categories.astype(np.min_scalar_type(self.categories)), kind="stable")
        kept = order[: _keep_apart(order, places, sizes, categories, len(terms))]
        return Matches(places[kept] + start, sizes[kept], categories[kept])


def count_matches(tokens: Tokens, matcher: Matcher) -> np.ndarray:
    """Documents × categories."""

    def counted(rows: tuple[int, int]) -> np.ndarray:
        found, starts = matcher.find_in(tokens, *rows), tokens.document_starts[rows[0] : rows[1] + 1]
        cells = np.repeat(np.arange(len(starts) - 1), np.diff(starts))[found.places - starts[0]] * matcher.categories
        counts = np.bincount(cells + found.categories, minlength=(len(starts) - 1) * matcher.categories)
        return counts.astype(np.int32).reshape(-1, matcher.categories)

    return np.concatenate(parallel_map(counted, tokens.jobs()))


@kernel
def _keep_apart(order: np.ndarray, places: np.ndarray, sizes: np.ndarray, categories: np.ndarray, tokens: int) -> int:
    """Move to the front of ``order`` the matches that overlap no earlier one of their category, and count them."""
    taken, kept = np.zeros(tokens, np.int32), 0  # for each token, the last category to take it, plus one
    for match in order:
        is_free = True
        for at in range(places[match], places[match] + sizes[match]):
            is_free &= taken[at] != categories[match] + 1
        if is_free:
            for at in range(places[match], places[match] + sizes[match]):
                taken[at] = categories[match] + 1
            order[kept] = match
            kept += 1
    return kept
