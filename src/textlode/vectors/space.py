"""A vector space: blocks of features side by side, each with its own vocabulary."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np

from textlode.analysis import Analyzer, TokenStream
from textlode.analysis.languages import NAMES
from textlode.analysis.unspaced import as_written
from textlode.core.lazy import on_demand
from textlode.core.saveable import Saveable, require, require_array
from textlode.core.threads import Task, parallel_map, thread_count
from textlode.documents.partitions import Partitions
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows
from textlode.kernels.strings import StringTable
from textlode.vectors.batch import AnalyzedTexts, Texts
from textlode.vectors.counting import Counts, add_frequencies, count, renumber
from textlode.vectors.features import Features, Occurrences, WordGrams
from textlode.vectors.text_analysis import TextAnalysis, with_languages
from textlode.vectors.vocabulary import MergedVocabulary, counted_keys
from textlode.vectors.weighting import Weighting, to_unit_length, weigh

_TOKENS_PER_THREAD = 1 << 15


class Block(Saveable):
    """The columns of one kind of feature. Cut-offs are numbers of documents, or fractions of them if floats."""

    def __init__(
        self, features: Features, weight: float, min_df: float = 1, max_df: float = 1.0, limit: int | None = None
    ) -> None:
        self.features, self.weight = features, float(weight)
        self.min_df, self.max_df, self.limit = min_df, max_df, limit
        self.keys = StringTable()
        self.frequencies, self.idf, self.mean_length = np.empty(0, np.int32), np.empty(0, np.float32), 1.0

    def cut(self, tallies: list[Counts], documents: int, weighting: Weighting) -> None:
        """Learn the document frequencies, and drop the columns that the cut-offs rule out."""
        frequencies = np.zeros(len(self.keys), np.int32)
        for tally in tallies:
            add_frequencies(tally.columns, frequencies)
        mean_length = float(np.concatenate([tally.lengths for tally in tallies]).mean(dtype=float))
        kept = self.choose(frequencies, documents, mean_length, weighting)
        if len(kept) < len(frequencies):
            new_columns = np.full(len(frequencies), -1, np.int32)
            new_columns[kept] = np.arange(len(kept))
            parallel_map(lambda tally: renumber(tally.indptr, tally.columns, tally.values, new_columns), tallies)

    def choose(self, frequencies: np.ndarray, documents: int, mean_length: float, weighting: Weighting) -> np.ndarray:
        """Keep the keys that the cut-offs allow, given each one's documents. Returns their old numbers."""
        low, high = (cut * documents if isinstance(cut, float) else cut for cut in (self.min_df, self.max_df))
        kept = np.flatnonzero((frequencies >= max(low, 1)) & (frequencies <= high))
        if self.limit is not None and len(kept) > self.limit:
            kept = np.sort(kept[np.argsort(-frequencies[kept], kind="stable")[: self.limit]])
        if len(kept) < len(frequencies):
            self.keys, frequencies = StringTable(self.keys.strings.take(kept)), frequencies[kept]
        self.frequencies, self.idf = frequencies, weighting.inverse_frequencies(documents, frequencies)
        self.mean_length = mean_length or 1.0
        return kept

    def condition(self, found: Occurrences, columns: np.ndarray, batch: AnalyzedTexts, tally: Counts) -> None:
        """Divide each count by that of its context in the same document."""
        table, width = StringTable(), len(self.keys)
        contexts = table.add(self.features.contexts(found.keys))
        totals = count(found, contexts, len(table), batch.texts.weights, (0, len(batch.texts)))
        context_of = np.zeros(width + 1, np.int32)
        context_of[columns] = contexts
        if len(tally.values):
            matrix = SparseRows(totals.indptr, totals.columns, totals.values, len(table)).to_scipy()
            matrix.sort_indices()
            rows = np.repeat(np.arange(len(batch.texts)), np.diff(tally.indptr))
            tally.values[:] /= np.asarray(matrix[rows, context_of[tally.columns]]).ravel()

    def _verify(self) -> None:
        require(isinstance(self.keys, StringTable) and type(self.weight) is type(self.mean_length) is float)
        require_array(self.idf, np.float32, len(self.keys))
        require_array(self.frequencies, np.int32, len(self.keys))


class VectorSpace(Saveable):
    """Maps texts to rows. With unit length, each block gets the length of its weight, and then the row gets 1."""

    # The arguments of ``TextAnalysis``, as they are for a stored space that lacks them.
    languages: dict[str, int] | None = None
    whole_words = punctuation = False

    def __init__(
        self, analyzer: Analyzer, blocks: list[Block], weighting: Weighting, drop_stop_words: bool, punctuation: bool
    ) -> None:
        self.analyzer, self.blocks, self.weighting, self.drop_stop_words = analyzer, blocks, weighting, drop_stop_words
        self.whole_words, self.punctuation = True, punctuation
        self.terms = StringTable()
        self.spellings: list[str] = []
        self.shown = np.empty(0, np.uint32)  # for each term, its most frequent spelling

    @property
    def analysis(self) -> TextAnalysis:
        return self._analysis

    @on_demand
    def _analysis(self) -> TextAnalysis:
        return TextAnalysis(self.analyzer, self.languages, self.whole_words, self.punctuation)

    @property
    def words(self) -> list[str]:
        """The word to show for each term."""
        return list(map(self.spellings.__getitem__, self.shown.tolist()))

    def __len__(self) -> int:
        return sum([block.keys.count for block in self.blocks])

    def names(self) -> list[str]:
        """What to show a person for each column."""
        words = self.words
        names: list[str] = []
        for block in self.blocks:
            own = block.features.names(block.keys.strings, words)
            names += map(as_written, own) if self.whole_words and isinstance(block.features, WordGrams) else own
        return names

    def fit(self, texts: Partitions) -> Partitions:
        """Learn the languages, the terms and the columns of some ``Texts``, and return their rows."""
        texts, self.languages = with_languages(texts, self.analyzer)
        return Partitions.of(self._fit_whole(next(iter(texts)))) if texts.is_whole else self._fit_partitions(texts)

    def _fit_whole(self, texts: Texts) -> SparseRows:
        stream = self.analysis.stream(texts)
        self.terms, self.spellings, shown = stream.terms, stream.words, Task(stream.display_numbers)
        if len(stream.word_ids) > 2 * _TOKENS_PER_THREAD and thread_count() > 1:
            shown.start()
        rows = self.rows(self._batch(texts, stream, stream.term_of_word), learn=True)
        self.shown = shown.result()
        return rows

    def _fit_partitions(self, texts: Partitions) -> Partitions:
        """Partitions send out only their vocabularies and frequencies.

        This has to count the features twice, before and after the columns are known, where ``_fit_whole`` counts once.
        """
        batches = texts.map(self.analyze).keep()
        vocabulary = MergedVocabulary.of(batches)
        self.terms, self.spellings, self.shown = vocabulary.terms, vocabulary.words, vocabulary.display_numbers()
        batches = batches.map(renumbered, self.terms).keep()
        for block in self.blocks:
            counted = batches.map(_frequencies, block.features, self.analysis).keep()
            block.keys, frequencies = counted_keys(counted.each(itemgetter(0, 1)))
            if isinstance(block.features, WordGrams) and block.features.size == 1:
                # Single words go in the order of their terms, as they do in ``_fit_whole``.
                order = np.argsort(block.features.terms(block.keys.strings)[:, 0], kind="stable")
                block.keys, frequencies = StringTable(block.keys.strings.take(order)), frequencies[order]
            mean_length = counted.sum(itemgetter(2)) / len(texts)
            block.choose(frequencies.astype(np.int32), len(texts), mean_length, self.weighting)
        return batches.map(self.rows).keep()

    def transform(self, texts: Texts) -> SparseRows:
        return self.rows(self.analyze(texts))

    def analyze(self, texts: Texts) -> AnalyzedTexts:
        stream = self.analysis.stream(texts)
        known = self.terms.find(stream.terms.strings)
        return self._batch(texts, stream, _own_terms(stream.term_of_word, known, self.terms.count))

    def _batch(self, texts: Texts, stream: TokenStream, term_of_word: np.ndarray) -> AnalyzedTexts:
        word_ids, starts = stream.word_ids, stream.starts
        if self.drop_stop_words:
            kept = np.flatnonzero((~stream.is_stop).take(word_ids))
            word_ids, starts = word_ids.take(kept), np.searchsorted(kept, starts)
        return AnalyzedTexts(texts, stream, word_ids, starts, term_of_word)

    def rows(self, batch: AnalyzedTexts, learn: bool = False) -> SparseRows:
        documents, threads = len(batch.texts), len(batch.word_ids) // _TOKENS_PER_THREAD
        if threads < 2 or self.weighting.scheme == "conditional":
            ranges = [(0, documents)]
            counted = [[self._count(block, batch, ranges, learn)[0] for block in self.blocks]]
        else:
            threads = min(threads, thread_count())
            ranges = list(pairwise(documents * number // threads for number in range(threads + 1)))
            by_block = parallel_map(lambda block: self._count(block, batch, ranges, learn), self.blocks)
            counted = list(map(list, zip(*by_block, strict=True)))
        indptr = np.zeros(documents + 1, np.int64)
        for (first, last), tallies in zip(ranges, counted, strict=True):
            own = indptr[first : last + 1]
            if first:
                own[1:] = own[0]
            for tally in tallies:
                own += tally.indptr
        rows = SparseRows(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32), len(self))
        if len(ranges) == 1:
            self._fill(rows, ranges[0], counted[0])
        else:
            parallel_map(lambda row_range: self._fill(rows, *row_range), zip(ranges, counted, strict=True))
        return rows

    def _fill(self, rows: SparseRows, row_range: tuple[int, int], tallies: list[Counts]) -> None:
        indptr = rows.indptr[row_range[0] : row_range[1] + 1]
        code, unit_length = self.weighting.code, self.weighting.unit_length
        cursors, column = indptr.copy(), 0
        for block, tally in zip(self.blocks, tallies, strict=True):
            weigh(
                *tally,
                block.idf,
                block.mean_length,
                code,
                unit_length,
                block.weight,
                column,
                cursors,
                rows.indices,
                rows.data,
            )
            column += len(block.idf)
        if unit_length and (len(tallies) > 1 or self.blocks[0].weight != 1):
            to_unit_length(indptr, rows.data)

    def _count(self, block: Block, batch: AnalyzedTexts, ranges: list[tuple[int, int]], learn: bool) -> list[Counts]:
        found = block.features.occurrences(batch, self.analysis)
        columns = block.keys.add(found.keys) if learn else block.keys.find(found.keys)
        count_range = partial(count, found, columns, block.keys.count, batch.texts.weights)
        tallies = parallel_map(count_range, ranges) if len(ranges) > 1 else [count_range(ranges[0])]
        if self.weighting.scheme == "conditional":
            block.condition(found, columns, batch, tallies[0])
        if learn:
            block.cut(tallies, len(batch.texts), self.weighting)
        return tallies

    def _verify(self) -> None:
        require(isinstance(self.terms, StringTable) and set(map(type, self.spellings)) <= {str})
        require(all(name in NAMES and count > 0 for name, count in (self.languages or {}).items()))
        require(type(self.whole_words) is type(self.punctuation) is bool)
        require(type(self.weighting.code) is int and type(self.weighting.unit_length) is bool)
        require_array(self.shown, np.integer, len(self.terms), within=range(len(self.spellings)))
        for block in self.blocks:
            block.features.verify_keys(block.keys.strings, len(self.terms))


def renumbered(batch: AnalyzedTexts, terms: StringTable) -> AnalyzedTexts:
    """The batch, with its terms numbered by a table that has them all."""
    return replace(batch, term_of_word=terms.find(batch.stream.terms.strings)[batch.stream.term_of_word])


def _frequencies(
    batch: AnalyzedTexts, features: Features, analysis: TextAnalysis
) -> tuple[StringTable, np.ndarray, float]:
    """A partition's keys, the documents that have each, and the sum of the documents' lengths."""
    found, keys = features.occurrences(batch, analysis), StringTable()
    counts = count(found, keys.add(found.keys), len(keys), batch.texts.weights, (0, len(batch.texts)))
    return keys, np.bincount(counts.columns, minlength=len(keys)), float(counts.lengths.sum(dtype=float))


@kernel
def _own_terms(term_of_word: np.ndarray, known: np.ndarray, count: int) -> np.ndarray:
    terms = np.empty(len(term_of_word), np.int32)
    for word, term in enumerate(term_of_word):
        terms[word] = known[term] if known[term] >= 0 else count + term
    return terms
