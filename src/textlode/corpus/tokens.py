"""One partition's running text, as the numbers of its terms."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.threads import parallel_map
from textlode.kernels.jit import kernel
from textlode.vectors.batch import AnalyzedTexts
from textlode.vectors.counting import count
from textlode.vectors.features import Occurrences

_TOKENS_A_JOB = 1 << 18


@dataclass
class Tokens:
    """Documents one after another. A ``gap`` stands before and after each field, and no phrase or window crosses one.

    Field ``f`` of document ``d`` starts at the place ``starts[d * fields + f]``.
    """

    terms: np.ndarray  # int32
    starts: np.ndarray
    fields: int
    gap: int  # the number after the last term's

    @classmethod
    def of(cls, batch: AnalyzedTexts, vocabulary: int) -> "Tokens":
        fields = len(batch.texts.weights)
        terms, starts = _lay_out(batch.word_ids, batch.term_of_word, batch.starts, fields, vocabulary)
        return cls(terms, starts, fields, vocabulary)

    @on_demand
    def document_starts(self) -> np.ndarray:
        return self.starts[:: self.fields].copy()

    def lengths(self) -> np.ndarray:
        """Each document's number of tokens."""
        return np.diff(self.document_starts) - self.fields

    def jobs(self) -> list[tuple[int, int]]:
        """Runs of documents with about equal numbers of tokens, to spread over threads."""
        cuts = np.searchsorted(self.document_starts, np.arange(0, self.starts[-1], _TOKENS_A_JOB))
        return list(pairwise([*cuts[:1], *sorted({*cuts[1:].tolist(), len(self.document_starts) - 1})]))

    def offsets(self, places: np.ndarray) -> np.ndarray:
        """How many tokens come before each of some places."""
        return places - np.searchsorted(self.starts, places, "right")

    @on_demand
    def matrix(self) -> Any:
        """Documents × terms, as scipy's compressed rows."""
        found = Occurrences(None, self.document_starts, self.terms)  # type: ignore[arg-type]
        columns, weight = np.append(np.arange(self.gap, dtype=np.int32), np.int32(-1)), np.ones(1, np.float32)
        parts = parallel_map(lambda rows: count(found, columns, self.gap, weight, rows), self.jobs())
        sizes = np.concatenate([np.diff(part.indptr) for part in parts])
        values = np.concatenate([part.values for part in parts], dtype=np.int64, casting="unsafe")
        return compressed_rows(values, np.concatenate([part.columns for part in parts]), sizes, self.gap)


def compressed_rows(values: np.ndarray, columns: np.ndarray, sizes: np.ndarray, width: int) -> Any:
    """scipy's array, from each row's number of entries. Given wide offsets, scipy would copy the columns to match."""
    from scipy.sparse import csr_array

    offsets = np.append(0, sizes.cumsum()).astype(np.int32 if len(values) < 1 << 31 else np.int64)
    return csr_array((values, columns, offsets), (len(sizes), width))


@kernel
def _lay_out(
    word_ids: np.ndarray, term_of_word: np.ndarray, starts: np.ndarray, fields: int, gap: int
) -> tuple[np.ndarray, np.ndarray]:
    documents = (len(starts) - 1) // fields
    terms, new_starts = np.empty(len(word_ids) + len(starts), np.int32), np.empty(len(starts), np.int64)
    terms[0], at = gap, 1
    for document in range(documents):
        for field in range(fields):
            new_starts[document * fields + field], text = at, field * documents + document
            for token in range(starts[text], starts[text + 1]):
                terms[at] = term_of_word[word_ids[token]]
                at += 1
            terms[at] = gap
            at += 1
    new_starts[len(starts) - 1] = at
    return terms, new_starts
