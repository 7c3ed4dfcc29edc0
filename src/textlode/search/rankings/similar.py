"""Finds documents like a given one, by searching for its most telling words."""

import numpy as np

from textlode.search.query.tree import NOTHING, Boolean, Equals, Query, Words
from textlode.search.rankings.base import RankingContext
from textlode.search.rankings.examples import term_counts

_TERMS = 25


def like(searcher: RankingContext, doc: int) -> Query:
    """A query of the document's terms with the highest (1 + ln tf) · idf, weighted by 1 + ln tf, without itself."""
    snapshot = searcher.snapshot
    terms, words, _, numbers, counts = term_counts(snapshot, np.array([doc]))
    tf, df = np.bincount(numbers, counts, len(terms)), searcher.collection.df(terms)
    shared = np.flatnonzero((tf > 0) & (df > 1))
    damped, documents = 1 + np.log(tf[shared]), searcher.collection.sizes.documents[snapshot.language(doc)]
    chosen = np.argsort(-damped * np.log1p(documents / df[shared]), kind="stable")[:_TERMS]
    should = tuple(Words((terms[shared[i]],), words[shared[i]], weight=float(damped[i])) for i in chosen)
    return Query(Boolean(should=should, must_not=(Equals("id", snapshot.id(doc)),)) if should else NOTHING)
