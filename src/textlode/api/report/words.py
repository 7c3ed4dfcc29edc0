"""The words that a report lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.api.corpus import Corpus
from textlode.api.selection import Selection
from textlode.core.display import Record

SHOWN, LEAST_G2 = 10, 10.83  # which is p < 0.001
_SHOWN_APART, _FREQUENT = 30, 15
_SPREAD = 0.02  # of a group's documents must have a word, and at least two, so that no one document speaks for it


def memberships(groups: Sequence[Sequence[int]], count: int) -> list[Any]:
    """For each of ``count`` documents, the group or groups that it is in, each named by its place."""
    names: list[list[str]] = [[] for _ in range(count)]
    for place, rows in enumerate(groups):
        for row in rows:
            names[row].append(str(place))
    return names if any(len(own) > 1 for own in names) else [own[0] if own else None for own in names]


def corpus_of(selection: Selection, table: pa.Table, clean: bool = True) -> Corpus:
    """The words of a ``table`` that has the selection's text and language fields."""
    texts = table.select([*selection.text_fields, *selection.language_fields])
    return Corpus(texts, language=selection.snapshot.analyzer, fields=selection.text_fields, clean=clean)


def summary(whole: Corpus) -> Record:
    lengths = whole.lengths
    return whole.summary() | {"median": np.median(lengths), "empty": int((lengths == 0).sum())}


def frequent(corpus: Corpus) -> list[Record]:
    return corpus.frequent_words(_FREQUENT, content_words=True)


def distinctive(corpus: Corpus, groups: Sequence[Sequence[int]], most: int = SHOWN) -> list[list[Record]]:
    """For each group of documents, the words that it has far more often than all the other documents."""
    found: list[list[Record]] = [[] for _ in groups]
    if not any(len(rows) < corpus.documents for rows in groups):
        return found
    for row in corpus.keyness(memberships(groups, corpus.documents), k=20 * most, content_words=True):
        size, times = len(groups[place := int(row["group"])]), row["times_as_frequent"]
        if row["g2"] >= LEAST_G2 and row["documents"] >= max(min(size, 2), _SPREAD * size):
            found[place].append(row | {"times": f"×{times:,.{int(times < 10)}f}" if row["elsewhere"] else "only"})
    return [words[:most] for words in found]


def apart(selection: Selection, docs: np.ndarray) -> list[Record] | None:
    """The words that set the selected ``docs`` apart from the others, if there are others."""
    everything = np.flatnonzero(selection.snapshot.live)
    if len(docs) == len(everything):
        return None
    corpus = corpus_of(selection, selection.table(everything, selection.language_fields))
    return distinctive(corpus, [np.searchsorted(everything, docs).tolist()], _SHOWN_APART)[0]
