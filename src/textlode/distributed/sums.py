"""The sums over the whole collection that the driver works out itself, and sends along with a query.

It maps the same files as the shards. A term's df is one look-up in each segment. Any other sum takes a pass over lists
or documents, which the driver makes only if that is quicker than a round in which the shards make it side by side.
"""

from collections.abc import Sequence
from typing import Any, NoReturn

from textlode.distributed.shard_server import Lacking
from textlode.search.execution.collection import CollectionStatistics, FrequencySource, Holders, Length, Total
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Node, is_phrase, is_plain
from textlode.search.rankings.base import Ranking
from textlode.search.rankings.bm25 import BM25

MOST_READ = 500_000  # postings for a query, or documents for a length: a few milliseconds' worth


class _Unknown(CollectionStatistics):
    def totals(self, matcher: FrequencySource, wanted: Sequence[Total]) -> NoReturn:
        raise Lacking(wanted)


def sums_for(matcher: Matcher, ranking: Ranking, query: Node) -> dict[Total, Any]:
    """What the shards will need to score a query, but for what would take long here."""
    wanted = _asked_by(ranking, Matcher(matcher.postings, _Unknown(matcher.postings)), query)
    holders = [total for total in wanted if isinstance(total, Holders)]
    if type(ranking) is BM25 and ranking.prunes:  # Its plans weigh a phrase by its words.
        holders = [total for total in holders if not is_phrase(total.leaf)]
    words = [total for total in wanted if isinstance(total, str)]
    words += [total.leaf.terms[0] for total in holders if is_plain(total.leaf)]
    terms = list({*words, *(term for total in holders for term in total.leaf.terms)})
    df = dict(zip(terms, matcher.collection.df(terms).tolist(), strict=True))
    sums: dict[Total, Any] = {word: df[word] for word in words}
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
