"""Finds documents like a given one, by searching for its most telling words."""

import numpy as np

from textlode.search.query.tree import NOTHING, Boolean, Equals, Query, Words
from textlode.search.rankings.base import RankingContext

_TERMS = 25


def like(searcher: RankingContext, doc: int) -> Query:
    """A query of the document's terms with the highest (1 + ln tf) · idf, weighted by 1 + ln tf, without itself."""
    snapshot = searcher.snapshot
    stream = snapshot.analyzer.analyze([text for text, weight in snapshot.texts(doc) for _ in range(weight)])
    content = stream.term_ids[~stream.is_stop[stream.word_ids]]
    tf = np.bincount(content if len(content) else stream.term_ids, minlength=len(stream.terms))
    df = searcher.collection.df(stream.terms.strings)
    shared = np.flatnonzero((tf > 0) & (df > 1))
    damped = 1 + np.log(tf[shared])
    chosen = np.argsort(-damped * np.log1p(snapshot.count / df[shared]), kind="stable")[:_TERMS]
    words = stream.display_words()
    should = tuple(Words((stream.terms.strings[shared[i]],), words[shared[i]], weight=float(damped[i])) for i in chosen)
    return Query(Boolean(should=should, must_not=(Equals("id", snapshot.id(doc)),)) if should else NOTHING)
