"""Statistics of a collection's words. Each table is a list of records, and shows a term as its most frequent word."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.unspaced import as_written
from textlode.core.display import Records, Section, Shown
from textlode.core.errors import InputError
from textlode.core.probabilities import x_log_y
from textlode.documents.partitions import Partitions
from textlode.kernels.sparse import inverse
from textlode.kernels.strings import StringTable
from textlode.vectors.batch import AnalyzedTexts, Texts
from textlode.vectors.features import WordGrams
from textlode.vectors.space import renumbered
from textlode.vectors.text_analysis import TextAnalysis, with_languages
from textlode.vectors.vocabulary import MergedVocabulary, counted_keys

Table = list[dict[str, Any]]

_BANDS = (*range(1, 12), 51, 101)  # each band of frequencies starts at one of these
_FIT_POINTS = 200
_LONGEST_GRAM = 9
_STOP_MARK = " "  # ends the term of a stop word among several languages: German "war" is not English "war"


class PowerLaw(NamedTuple):
    """y ≈ constant · x^exponent, fitted by least squares to points that are evenly spaced in log x."""

    x: np.ndarray
    y: np.ndarray
    constant: float
    exponent: float


class CorpusStatistics(Shown):
    """The words of a collection, counted. A table has at most ``k`` rows."""

    def __init__(self, texts: Texts | Partitions, analyzer: Analyzer) -> None:
        self.analyzer, self.documents = analyzer, len(texts)
        texts, languages = with_languages(Partitions.of(texts), analyzer)
        self.analysis = TextAnalysis(analyzer, languages)
        batches = texts.map(_analyzed, self.analysis).keep()
        vocabulary = MergedVocabulary.of(batches)
        self.terms, self.tokens = vocabulary.terms, int(vocabulary.word_counts.sum())
        if not self.tokens:
            raise InputError("The documents have no words to count. Check which field holds the text.")
        self._batches = batches.map(renumbered, self.terms).keep()
        terms = vocabulary.term_of_word
        self.counts = np.bincount(terms, vocabulary.word_counts).astype(np.int64)
        self.is_stop = np.bincount(terms[vocabulary.is_stop], minlength=len(self.terms)) > 0
        self.words = [as_written(vocabulary.words[number]) for number in vocabulary.display_numbers().tolist()]
        self._first_places = vocabulary.first_places[np.unique(terms, return_index=True)[1]]

    def summary(self) -> dict[str, Any]:
        """The numbers of documents, tokens and words, with the fits of Zipf's and Heaps' laws."""
        sizes = {"documents": self.documents, "tokens": self.tokens, "distinct": len(self.counts)}
        result: dict[str, Any] = sizes | {"seen_once": int((self.counts == 1).sum())}
        if zipf := self.zipf():
            result |= {"zipf_exponent": -zipf.exponent, "zipf_constant": round(zipf.constant, 1)}
        if heaps := self.heaps():
            result |= {"heaps_exponent": heaps.exponent, "heaps_constant": heaps.constant}
        return result

    def sections(self) -> Iterator[Section]:
        yield "Summary", [self.summary()]
        yield "Frequent words, without stop words", self.frequent_words(10, stop_words=False)
        yield "Collocations", self.collocations(10)

    def frequent_words(self, k: int = 20, stop_words: bool = True) -> Table:
        """The ``k`` commonest words, with or without ``stop_words``."""
        ranked, tokens = np.argsort(-self.counts, kind="stable"), self.tokens
        places = np.flatnonzero(stop_words | ~self.is_stop[ranked])[:k]
        return Records(
            {
                "rank": rank,
                "word": self.words[term],
                "count": count,
                "share": count / tokens,
                "count_x_rank": count * rank,
            }
            for rank, term, count in _rows(places + 1, ranked[places], self.counts[ranked[places]])
        )

    def frequency_of_frequencies(self) -> Table:
        """How many distinct words occur once, twice, and so on."""
        names = [*map(str, range(1, 11)), "11-50", "51-100", "over 100"]
        sizes = np.bincount(np.searchsorted(_BANDS, self.counts, "right") - 1, minlength=len(names)).tolist()
        return Records({"frequency": name, "words": size} for name, size in zip(names, sizes, strict=True))

    def zipf(self) -> PowerLaw | None:
        """Frequency against rank."""
        ranks = _log_spaced(1, len(self.counts))
        return _fit(ranks, np.sort(self.counts)[::-1][ranks - 1])

    def heaps(self) -> PowerLaw | None:
        """Distinct words against tokens read, over the last thousandfold growth of the text."""
        tokens = self.tokens
        read = _log_spaced(max(tokens // 1000, 1), tokens)
        return _fit(read, np.searchsorted(self._first_places, read))

    def ngrams(self, size: int = 2, k: int = 20, after: str | None = None, stop_words: bool = True) -> Table:
        """The ``k`` commonest runs of ``size`` words, with the probability of the last word given the others.

        ``after`` keeps the runs that go on from these words, and so sets ``size``. ``stop_words`` allows those.
        """
        context = list(zip(*self.analysis.terms(after or ""), strict=True))  # each word's terms, one a language
        size = len(context) + 1 if after else size
        if not 2 <= size <= _LONGEST_GRAM:
            raise InputError(f"An n-gram has 2 to {_LONGEST_GRAM} words, not {size}.")
        terms, counts, totals = self._pairs if size == 2 else self._grams(size)
        wanted = stop_words | ~self.is_stop[terms[:, len(context) :]].any(axis=1)
        for place, forms in enumerate(context):
            wanted &= np.isin(terms[:, place], self.terms.find([*forms, *(form + _STOP_MARK for form in forms)]))
        best = _best(counts, wanted, k, terms)
        return Records(
            {"words": self._phrase(gram), "count": count, "probability": count / total}
            for gram, count, total in _rows(terms[best], counts[best], totals[best])
        )

    def collocations(self, k: int = 20) -> Table:
        """The ``k`` pairs that most exceed chance, by the G² of Dunning (1993). Stop words are left out."""
        terms, counts, firsts = self._pairs
        kept = np.flatnonzero((counts > 1) & ~self.is_stop[terms].any(axis=1))
        seconds, total = np.bincount(terms[:, 1], counts)[terms[kept, 1]], counts.sum()
        terms, counts, firsts = terms[kept], counts[kept], firsts[kept]
        scores, ratios = log_likelihood_ratio(counts, firsts, seconds, total), counts * total / (firsts * seconds)
        best = _best(scores, ratios > 1, k, terms)
        return Records(
            {"words": self._phrase(pair), "count": count, "g2": score, "pmi": pmi}
            for pair, count, score, pmi in _rows(terms[best], counts[best], scores[best], np.log2(ratios[best]))
        )

    def keywords(self, whole: "CorpusStatistics", k: int = 20) -> Table:
        """The ``k`` words, bar stop words, that set these documents apart from the rest of ``whole``, by G²."""
        # A short text may have been taken for another language there, and so have other terms.
        everywhere = np.maximum(np.append(whole.counts, 0)[whole.terms.find(self.terms.strings)], self.counts)
        here, total = self.counts.sum(), whole.counts.sum()
        scores, elsewhere = log_likelihood_ratio(self.counts, everywhere, here, total), everywhere - self.counts
        best = _best(scores, (self.counts * (total - here) > elsewhere * here) & ~self.is_stop, k)
        ratios = (self.counts[best] / here) / (np.maximum(elsewhere[best], 0.5) / max(total - here, 1))
        return Records(
            {"word": self.words[term], "count": count, "elsewhere": rest, "times_as_frequent": ratio, "g2": score}
            for term, count, rest, ratio, score in _rows(best, self.counts[best], elsewhere[best], ratios, scores[best])
        )

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._grams(2)

    def _grams(self, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each distinct run's terms, its count, and the count of all runs that differ from it only in the last."""
        features = WordGrams(size)
        table, counts = counted_keys(self._batches.each(_count_runs, features, self.analysis))
        contexts = StringTable().add(features.contexts(table.strings))
        return features.terms(table.strings), counts, np.bincount(contexts, counts)[contexts]

    def _phrase(self, terms: list[int]) -> str:
        return as_written(" ".join(self.words[term] for term in terms))


def _analyzed(texts: Texts, analysis: TextAnalysis) -> AnalyzedTexts:
    stream = analysis.stream(texts)
    if len(analysis.languages) > 1:
        stops = np.flatnonzero(stream.is_stop)
        terms = stream.terms.strings.take(stream.term_of_word[stops]).tolist()
        stream.term_of_word[stops] = stream.terms.add([term + _STOP_MARK for term in terms])
    return AnalyzedTexts(texts, stream, stream.word_ids, stream.starts, stream.term_of_word)


def _count_runs(batch: AnalyzedTexts, features: WordGrams, analysis: TextAnalysis) -> tuple[StringTable, np.ndarray]:
    table = StringTable()
    numbers = table.add(features.occurrences(batch, analysis).keys)
    return table, np.bincount(numbers, minlength=len(table))


def log_likelihood_ratio(both: np.ndarray, first: Any, second: Any, total: int) -> Any:
    """G² = 2 Σ observed · ln(observed / expected) of 2 × 2 tables, from one cell, its two margins and the total."""
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    return 2 * np.sum(
        [x_log_y(seen, seen * inverse(1.0 * row * column) * total) for seen, row, column in cells], axis=0
    )


def _rows(*columns: np.ndarray) -> Any:
    return zip(*(column.tolist() for column in columns), strict=True)


def _best(scores: np.ndarray, wanted: np.ndarray, k: int, terms: np.ndarray | None = None) -> np.ndarray:
    """Of equal scores the first wins or, if the rows have ``terms``, the one whose terms came first."""
    numbers = np.flatnonzero(wanted)
    if 0 < k < len(numbers):
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -k)[-k]]
    ties = () if terms is None else terms[numbers].T[::-1]
    return numbers[np.lexsort([*ties, -scores[numbers]])[:k]]


def _log_spaced(first: int, last: int) -> np.ndarray:
    return np.unique(np.geomspace(first, last, _FIT_POINTS).round().astype(int))


def _fit(x: np.ndarray, y: np.ndarray) -> PowerLaw | None:
    if len(x) < 3:
        return None
    exponent, intercept = np.polyfit(np.log(x), np.log(y), 1)
    return PowerLaw(x, y, float(np.exp(intercept)), float(exponent))
