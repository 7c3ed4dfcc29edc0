"""The documents × terms matrix that a latent space is fitted on, read back from the postings."""

import numpy as np

from textlode.index.languages import Language
from textlode.index.lexicon import id_keys
from textlode.index.postings import Postings
from textlode.index.text_counts import text_counts
from textlode.kernels.sparse import SparseRows
from textlode.kernels.strings import StringTable

# Past these, a space is fitted on an even sample of the documents, and on the terms that most of them have.
_MOST_DOCUMENTS = 100_000
_MOST_TOKENS = 20_000_000
_MOST_TERMS = 60_000


def _renumbered(rows: SparseRows, columns: np.ndarray, width: int) -> SparseRows:
    """Move each column to the place given for it, or drop it for -1."""
    moved = SparseRows(rows.indptr, columns.astype(np.int32)[rows.indices], rows.data, width)
    return moved.keep(moved.indices >= 0)


def _own_counts(postings: Postings, number: int) -> SparseRows:
    docs, frequencies, sizes = text_counts(postings, number)
    count = postings.snapshot.segments[number].segment.count
    return SparseRows(np.append(0, sizes.cumsum()), docs, frequencies.astype(np.float32), count).transposed


def segment_counts(postings: Postings, number: int, terms: StringTable) -> SparseRows:
    """How often each document of a segment has each of some terms."""
    columns = terms.find(postings.snapshot.segments[number].segment.terms)
    return _renumbered(_own_counts(postings, number), columns, len(terms))


def training_counts(postings: Postings, numbers: list[int]) -> tuple[SparseRows, StringTable]:
    """The counts of some segments' live documents, and their terms, without stop words.

    Terms come in an order that does not depend on how the documents fall into segments.
    """
    snapshot, terms = postings.snapshot, StringTable()
    segments = [snapshot.segments[number] for number in numbers]
    count, tokens = sum(live.live_count for live in segments), sum(live.total_length for live in segments)
    size = int(count / max(1, count / _MOST_DOCUMENTS, tokens / _MOST_TOKENS))
    sample, before, pieces = np.arange(size) * count // (size or 1), 0, []
    for number, live in zip(numbers, segments, strict=True):
        own = sample[(sample >= before) & (sample < before + live.live_count)] - before
        rows = _own_counts(postings, number).take(np.flatnonzero(live.live)[own])
        used, columns = np.flatnonzero(rows.column_sums()), np.full(rows.n_columns, -1)
        columns[used] = terms.add(live.segment.terms.take(used))
        pieces.append(_renumbered(rows, columns, len(terms)))
        before += live.live_count
    counts = SparseRows(
        np.append(0, np.concatenate([piece.lengths for piece in pieces]).cumsum()),
        np.concatenate([piece.indices for piece in pieces]),
        np.concatenate([piece.data for piece in pieces]),
        len(terms),
    )
    df = np.bincount(counts.indices, minlength=len(terms))
    languages = (Language(snapshot.analyzer, number) for number in snapshot.languages)
    stop = terms.find([term for own in languages for term in own.terms(list(own.analyzer.stop_words))])
    df[stop[stop >= 0]] = 0
    chosen = np.lexsort((id_keys(terms.strings), -df))[: min(_MOST_TERMS, np.count_nonzero(df))]
    columns = np.full(len(terms), -1)
    columns[chosen] = np.arange(len(chosen))
    return _renumbered(counts, columns, len(chosen)), StringTable(terms.strings.take(chosen))
