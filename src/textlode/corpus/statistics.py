"""Statistics of a collection's words. Each table is a list of records, and shows a term as its most frequent word."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.unspaced import as_written
from textlode.core.display import Records, Section, Shown
from textlode.core.errors import InputError, check_number
from textlode.core.lazy import on_demand
from textlode.core.probabilities import x_log_y
from textlode.documents.partitions import Partitions
from textlode.kernels.sparse import inverse
from textlode.kernels.strings import StringTable
from textlode.vectors.batch import AnalyzedTexts, Texts
from textlode.vectors.features import WordGrams, packed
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
        self.vocabulary = vocabulary = MergedVocabulary.of(batches)
        self.terms, self.tokens = vocabulary.terms, int(vocabulary.word_counts.sum())
        if not self.tokens:
            raise InputError("The documents have no words to count. Check which field holds the text.")
        self._batches = batches.map(renumbered, self.terms).keep()
        terms = vocabulary.term_of_word
        self.frequencies = np.bincount(terms, vocabulary.word_counts).astype(np.int64)
        self.is_stop = np.bincount(terms[vocabulary.is_stop], minlength=len(self.terms)) > 0
        shown = map(vocabulary.words.__getitem__, vocabulary.display_numbers().tolist())
        self.words = [word if word.isascii() else as_written(word) for word in shown]
        self._first_places = vocabulary.first_places[np.unique(terms, return_index=True)[1]]
        self._last_grams: tuple[np.ndarray, np.ndarray] | None = None

    def summary(self) -> dict[str, Any]:
        """The numbers of documents, tokens and words, with the fits of Zipf's and Heaps' laws."""
        sizes = {"documents": self.documents, "tokens": self.tokens, "distinct": len(self.frequencies)}
        result: dict[str, Any] = sizes | {"seen_once": int((self.frequencies == 1).sum())}
        if zipf := self.zipf():
            result |= {"zipf_exponent": -zipf.exponent, "zipf_constant": round(zipf.constant, 1)}
        if heaps := self.heaps():
            result |= {"heaps_exponent": heaps.exponent, "heaps_constant": heaps.constant}
        return result

    def sections(self) -> Iterator[Section]:
        yield "Summary", [self.summary()]
        yield "Frequent words, without stop words", self.frequent_words(10, stop_words=False)
        yield "Collocations", self.collocations(10)

    def frequent_words(self, k: int | None = 20, stop_words: bool = True, content_words: bool = False) -> Table:
        """The ``k`` commonest words, with or without ``stop_words``. ``content_words`` is as for ``keyness``."""
        check_number("k", 0 if k is None else k, zero=True, whole=True)
        ranked, wanted = np.argsort(-self.frequencies, kind="stable"), self._listed(stop_words, content_words)
        places = np.flatnonzero(wanted[ranked])[:k]
        ranks, counts = places + 1, self.frequencies[ranked[places]]
        words = self._words(ranked[places])
        return table_of(rank=ranks, word=words, count=counts, share=counts / self.tokens, count_x_rank=counts * ranks)

    def frequency_of_frequencies(self) -> Table:
        """How many distinct words occur once, twice, and so on."""
        names = [*map(str, range(1, 11)), "11-50", "51-100", "over 100"]
        sizes = np.bincount(np.searchsorted(_BANDS, self.frequencies, "right") - 1, minlength=len(names)).tolist()
        return Records({"frequency": name, "words": size} for name, size in zip(names, sizes, strict=True))

    def zipf(self) -> PowerLaw | None:
        """Frequency against rank."""
        ranks = _log_spaced(1, len(self.frequencies))
        return _fit(ranks, np.sort(self.frequencies)[::-1][ranks - 1])

    def heaps(self) -> PowerLaw | None:
        """Distinct words against tokens read, over the last thousandfold growth of the text."""
        tokens = self.tokens
        read = _log_spaced(max(tokens // 1000, 1), tokens)
        return _fit(read, np.searchsorted(self._first_places, read))

    def ngrams(self, size: int = 2, k: int | None = 20, after: str | None = None, stop_words: bool = True) -> Table:
        """The ``k`` commonest runs of ``size`` words, with the probability of the last word given the others.

        ``after`` keeps the runs that go on from these words, and so sets ``size``. ``stop_words`` allows those.
        """
        context = list(zip(*self.analysis.terms(after or ""), strict=True))  # each word's terms, one a language
        terms, counts = self._grams(len(context) + 1 if after else size)
        wanted = stop_words | ~self.is_stop[terms[:, len(context) :]].any(axis=1)
        for place, forms in enumerate(context):
            wanted &= np.isin(terms[:, place], self._numbers(forms))
        rows = np.flatnonzero(wanted)
        rows = rows[best_rows(counts[rows], k, *terms[rows].T)]
        probability = counts[rows] / _margins(terms[:, :-1], counts, rows)
        return table_of(
            words=list(map(self._phrase, terms[rows].tolist())), count=counts[rows], probability=probability
        )

    def collocations(self, k: int | None = 20, size: int = 2, min_count: int = 2) -> Table:
        """The ``k`` runs of ``size`` words that most exceed chance, by the G² of Dunning (1993).

        A run must occur ``min_count`` times, and neither starts nor ends with a stop word. One of three words or more
        is cut in two in every way, and has the G² and PMI of its weakest joint.
        """
        terms, counts = self._grams(size)
        rows = np.flatnonzero((counts >= min_count) & ~self.is_stop[terms[:, 0]] & ~self.is_stop[terms[:, -1]])
        sides = ([_margins(side, counts, rows) for side in np.hsplit(terms, [cut])] for cut in range(1, size))
        g2, pmi = np.min([association(counts[rows], first, second, counts.sum()) for first, second in sides], axis=0)
        best = best_rows(g2, k, *terms[rows].T)
        best = best[pmi[best] > 0]
        words = list(map(self._phrase, terms[rows[best]].tolist()))
        return table_of(words=words, count=counts[rows[best]], g2=g2[best], pmi=pmi[best])

    def keywords(self, whole: "CorpusStatistics", k: int | None = 20) -> Table:
        """The ``k`` words, bar stop words, that set these documents apart from the rest of ``whole``, by G²."""
        # A short text may have been taken for another language there, and so have other terms.
        everywhere = np.append(whole.frequencies, 0)[whole.terms.find(self.terms.strings)]
        elsewhere, terms = np.maximum(everywhere - self.frequencies, 0), np.arange(len(self.terms))
        return self._key_words(terms, self.frequencies, elsewhere, whole.tokens - self.tokens, ~self.is_stop, k)

    def compare(self, reference: "CorpusStatistics", k: int | None = 20, stop_words: bool = True) -> Table:
        """The ``k`` words that set these documents apart from another corpus, the ``reference``, by G².

        ``stop_words`` allows those.
        """
        if not isinstance(reference, CorpusStatistics) or reference.analyzer.stem != self.analyzer.stem:
            raise InputError("The reference must be a Corpus, made with the same setting of stem.")
        shared = StringTable()  # Either corpus may have marked its stop words.
        mine, theirs = (
            shared.add([term.removesuffix(_STOP_MARK) for term in side.terms.strings.tolist()])
            for side in (self, reference)
        )
        terms = np.unique(mine, return_index=True)[1]
        own = np.bincount(mine, self.frequencies).astype(np.int64)
        others = np.bincount(theirs, reference.frequencies, len(shared))[: len(own)].astype(np.int64)
        return self._key_words(terms, own, others, reference.tokens, stop_words | ~self.is_stop[terms], k)

    def _listed(self, stop_words: bool, content_words: bool) -> np.ndarray:
        """Whether a table may list each term."""
        return self._is_content if content_words else stop_words | ~self.is_stop

    @on_demand
    def _is_content(self) -> np.ndarray:
        from textlode.models.themes.name_words import readability

        return ~self.is_stop & (readability(np.array(self.words, object), self.analysis) == 1)

    def _key_words(
        self,
        terms: np.ndarray,
        counts: np.ndarray,
        elsewhere: np.ndarray,
        other_tokens: int,
        wanted: np.ndarray,
        k: int | None,
        **more: np.ndarray,
    ) -> Records:
        """The ``wanted`` terms that are commoner in a group, given all its ``counts``. ``more`` are further columns.

        The log ratio is Hardie's: a word that is not seen elsewhere counts a half there.
        """
        tokens = counts.sum()
        rows = np.flatnonzero(wanted & (counts * float(other_tokens) > elsewhere * float(tokens)))
        g2 = log_likelihood_ratio(counts[rows], counts[rows] + elsewhere[rows], tokens, tokens + other_tokens)
        best = best_rows(g2, k)
        rows = rows[best]
        ratios = counts[rows] / np.maximum(elsewhere[rows], 0.5) * other_tokens / tokens
        return table_of(
            word=self._words(terms[rows]),
            count=counts[rows],
            **{name: column[rows] for name, column in more.items()},
            elsewhere=elsewhere[rows],
            times_as_frequent=ratios,
            log_ratio=np.log2(ratios),
            g2=g2[best],
        )

    def _grams(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Each distinct run's terms, and its count. Those of the last size are kept."""
        if not isinstance(size, int | np.integer) or not 2 <= size <= _LONGEST_GRAM:
            raise InputError(f"An n-gram has 2 to {_LONGEST_GRAM} words, not {size}.")
        if (found := self._last_grams) is None or found[0].shape[1] != size:
            features = WordGrams(size)
            table, counts = counted_keys(self._batches.each(_count_runs, features, self.analysis))
            self._last_grams = found = features.terms(table.strings), counts
        return found

    def _numbers(self, terms: Sequence[str]) -> np.ndarray:
        """The number of each term (row 0), and of the same as a stop word among several languages (row 1), or -1."""
        return self.terms.find([*terms, *(term + _STOP_MARK for term in terms)]).reshape(2, -1)

    def _terms_of_words(self, words: list[str]) -> np.ndarray:
        """A row for each of some normalised words: the numbers of its terms in all the languages, among -1s."""
        analyzers = map(self.analyzer.in_language, self.analysis.languages)
        return np.vstack([self._numbers(analyzer.terms(words)) for analyzer in analyzers]).T

    def _words(self, terms: np.ndarray) -> list[str]:
        return list(map(self.words.__getitem__, terms.tolist()))

    def _phrase(self, terms: Sequence[int]) -> str:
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


def association(both: np.ndarray, first: Any, second: Any, total: Any) -> tuple[np.ndarray, np.ndarray]:
    """G², which is negative for pairs that are rarer than chance, and pointwise mutual information in bits."""
    pmi = np.log2(both / first * total / second)
    return np.sign(pmi) * np.abs(log_likelihood_ratio(both, first, second, total)), pmi


def _margins(terms: np.ndarray, counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For some rows of ``terms``, the sum of the ``counts`` of all the rows that equal each."""
    if terms.shape[1] == 1:
        return np.bincount(terms[:, 0], counts)[terms[rows, 0]]
    table = StringTable()
    own = table.add(packed(terms[rows].ravel(), len(rows), terms.shape[1]))
    return np.bincount(table.find(packed(terms.ravel(), *terms.shape)) + 1, counts)[own + 1]


def table_of(**columns: Any) -> Records:
    """Records from columns of equal length, which are arrays or lists."""
    values = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values())
    return Records((dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)), list(columns))


def best_rows(scores: np.ndarray, k: int | None, *ties: np.ndarray) -> np.ndarray:
    """The rows with the ``k`` highest scores, or all, in order. Equal ones go by ``ties``, and then by their places."""
    check_number("k", 0 if k is None else k, zero=True, whole=True)
    rows = np.flatnonzero(scores >= np.partition(scores, -k)[-k]) if k and k < len(scores) else np.arange(len(scores))
    return rows[np.lexsort([*(column[rows] for column in reversed(ties)), -scores[rows]])[:k]]


def _log_spaced(first: int, last: int) -> np.ndarray:
    return np.unique(np.geomspace(first, last, _FIT_POINTS).round().astype(int))


def _fit(x: np.ndarray, y: np.ndarray) -> PowerLaw | None:
    if len(x) < 3:
        return None
    exponent, intercept = np.polyfit(np.log(x), np.log(y), 1)
    return PowerLaw(x, y, float(np.exp(intercept)), float(exponent))
