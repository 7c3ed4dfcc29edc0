"""Hands what each feature of a document contributed back to the words that it came from."""

import numpy as np

from textlode.vectors.batch import AnalyzedTexts
from textlode.vectors.space import VectorSpace


def credit_words(
    space: VectorSpace, batch: AnalyzedTexts, columns: np.ndarray, amounts: np.ndarray
) -> dict[str, float]:
    """Sum the amounts of one document's columns by word, leaving out stop words. Users' own features keep their names.

    A pair shares its amount between its words, and a run of characters among the words that hold it.
    """
    credit: dict[str, float] = {}
    if not len(columns):
        return credit
    stream, order, first = batch.stream, np.argsort(columns), 0
    terms, last_word = np.unique(batch.term_of_word[::-1], return_index=True)
    by_term, seen = np.zeros(len(terms)), np.zeros(len(terms), bool)
    for block in space.blocks:
        found = block.features.occurrences(batch, space.analysis)
        known = block.keys.find(found.keys)
        entries = order.take(np.searchsorted(columns[order], known + first), mode="clip")
        used = np.flatnonzero((known >= 0) & (columns[entries] == known + first))
        shares = amounts[entries[used]] / np.bincount(entries[used], minlength=len(columns))[entries[used]]
        if (sources := block.features.sources(batch, found)) is None:
            for name, share in zip(found.keys.take(used).tolist(), shares.tolist(), strict=True):
                credit[name] = credit.get(name, 0) + share
        else:
            places = np.searchsorted(terms, sources[used].ravel())
            by_term += np.bincount(places, np.repeat(shares / sources.shape[1], sources.shape[1]), len(terms))
            seen[places] = True
        first += len(block.keys)
    seen[np.searchsorted(terms, batch.term_of_word[stream.is_stop])] = False
    for word, share in zip(last_word[seen].tolist(), by_term[seen].tolist(), strict=True):
        credit[stream.words[~word]] = credit.get(stream.words[~word], 0) + share
    return credit
