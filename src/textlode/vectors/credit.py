"""Hands what each feature of a document contributed back to the words that it came from."""

import numpy as np

from textlode.vectors.batch import Batch
from textlode.vectors.space import VectorSpace


def credit_words(space: VectorSpace, batch: Batch, columns: np.ndarray, amounts: np.ndarray) -> dict[str, float]:
    """Sum the amounts of one document's columns by word, leaving out stop words. Users' own features keep their names.

    A pair shares its amount between its words, and a run of characters among the words that hold it.
    """
    credit: dict[str, float] = {}
    if not len(columns):
        return credit
    stream, order, first = batch.stream, np.argsort(columns), 0
    words = dict(zip(batch.term_of_word.tolist(), stream.words, strict=True))
    for term in batch.term_of_word[stream.is_stop].tolist():
        words.pop(term, None)
    for block in space.blocks:
        found = block.features.occurrences(batch, space.analyzer)
        known = block.keys.find(found.keys)
        entries = order.take(np.searchsorted(columns, known + first, sorter=order), mode="clip")
        used = np.flatnonzero((known >= 0) & (columns[entries] == known + first))
        shares = amounts[entries[used]] / np.bincount(entries[used], minlength=len(columns))[entries[used]]
        sources = block.features.sources(batch, found)
        if sources is None:
            names: list[str | None] = list(found.keys.take(used).tolist())
        else:
            names = list(map(words.get, sources[used].ravel().tolist()))
            shares = np.repeat(shares / sources.shape[1], sources.shape[1])
        for name, share in zip(names, shares.tolist(), strict=True):
            if name is not None:
                credit[name] = credit.get(name, 0) + share
        first += len(block.keys)
    return credit
