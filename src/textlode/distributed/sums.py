"""The sums over the whole collection that the driver works out itself, and sends along with a query.

It maps the same files as the shards. A term's df is one look-up in each segment. Any other sum takes a pass over lists
or documents, which the driver makes only if that is quicker than a round in which the shards make it side by side.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from textlode.distributed.shard_server import Lacking
from textlode.search.execution.collection import CollectionStatistics, FrequencySource, Holders, Length, Total
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Boolean, Leaf, Node, Words, is_plain
from textlode.search.rankings.base import Ranking

MOST_READ = 500_000  # postings for a query, or documents for a length: a few milliseconds' worth


class _Unknown(CollectionStatistics):
    def totals(self, matcher: FrequencySource, wanted: Sequence[Total]) -> NoReturn:
        raise Lacking(wanted)


def sums_for(matcher: Matcher, ranking: Ranking, query: Node) -> dict[Total, Any]:
    """What the shards will need to score a query, but for what would take long here."""
    wanted = _asked_by(ranking, Matcher(matcher.postings, _Unknown(matcher.postings)), query)
    holders = [total for total in wanted if isinstance(total, Holders)]
    terms = list(dict.fromkeys([*_terms(query), *(term for total in holders for term in total.leaf.terms)]))
    df = dict(zip(terms, matcher.collection.df(terms).tolist(), strict=True))
    sums: dict[Total, Any] = {term: df[term] for term in (*_terms(query), *wanted) if isinstance(term, str)}
    left = MOST_READ
    for total in holders:
        if is_plain(total.leaf) and total.weights is None and total.among is None:
            sums[total] = df[total.leaf.terms[0]]
        elif (left := left - sum(df[term] for term in total.leaf.terms)) >= 0:
            sums[total] = total.measure(matcher)
    if matcher.snapshot.size <= MOST_READ:
        sums |= {total: total.measure(matcher) for total in wanted if isinstance(total, Length)}
    return sums


def _asked_by(ranking: Ranking, matcher: Matcher, query: Node) -> Sequence[Total]:
    """A ranking asks for all its sums at once, before it scores anything."""
    try:
        next(iter(ranking.contributions(matcher, query)), None)
    except Lacking as lack:
        return list(dict.fromkeys(lack.args[0]))
    return []


def _terms(node: Node) -> Iterator[str]:
    """Those that the search kernel takes, excluded ones too."""
    if isinstance(node, Boolean):
        for child in (*node.must, *node.should, *node.must_not, *node.optional):
            yield from _terms(child)
    elif isinstance(node, Leaf) and (type(node) is Words or len(node.terms) == 1):
        yield from node.terms
