"""``Corpus``: the tools of corpus linguistics and content analysis, on any documents."""

from typing import Any, TypeAlias

import numpy as np

from textlode.analysis import Analyzer
from textlode.api.sources import matching
from textlode.core.display import Records
from textlode.core.errors import InputError, check_number
from textlode.core.lazy import on_demand
from textlode.core.overwriting import writing_to
from textlode.core.protocols import DocumentsLike, Partitioned, StrPath
from textlode.corpus import charts, dispersion, windows
from textlode.corpus.dictionary import Words, as_dictionary
from textlode.corpus.dispersion import PER
from textlode.corpus.grouping import By, Metadata
from textlode.corpus.lookup import Lookup
from textlode.corpus.patterns import Matcher, count_matches
from textlode.corpus.statistics import CorpusStatistics, Table, association, best_rows, table_of
from textlode.corpus.term_matrix import TermMatrix
from textlode.corpus.tokens import Tokens, compressed_rows
from textlode.documents.batches import to_table
from textlode.documents.names import distinct_names
from textlode.documents.partitions import Partitions
from textlode.documents.table_partitions import rows_of
from textlode.evaluate.plots import plot_format, save_charts
from textlode.kernels.strings import StringTable
from textlode.models.documents import Fields, analyzer_of, held, partitioned, partitioned_texts
from textlode.models.themes.boilerplate import Boilerplate

Among: TypeAlias = int | Words | None

_MOST_CELLS = 200_000_000  # documents × categories
_MOST_PARTS = 2000


class Corpus(CorpusStatistics):
    """Documents that are split into words once, and then counted and compared in many ways.

    Args:
        docs: texts, records, a table, ``tl.read(folder)``, an index, hits, or a table from ``select``.
        where: a query that the documents must match.
        language: by default the index's, or else each document's own.
        stem: count the forms of a word as one, and show the commonest.
        fields: those that hold the text. By default, ``title`` and ``text``.
        clean: leave out web and mail addresses, headers, quoted replies, signatures and the collection's boilerplate.

    In the methods, ``by`` is a field's name, or a list with a value for each document. Dates and years are grouped by
    a ``period``: day, week, month, quarter, year or decade, by default to suit the dates' span. ``words`` is a
    ``Dictionary`` or a mapping, or else a word, a phrase or a list of them, which may have the wildcards ``*`` and
    ``?``. A table has at most ``k`` rows, or all if that is None.

    Example:
        >>> corpus = tl.Corpus([{"text": "Cut taxes", "party": "A"}, {"text": "Tax the rich", "party": "B"}])
        >>> corpus.counts("tax*", by="party")[1]
        {'party': 'B', 'documents': 1, 'tokens': 3, 'tax*': 1}
    """

    def __init__(
        self,
        docs: DocumentsLike,
        where: str | None = None,
        *,
        language: str | Analyzer | None = None,
        stem: bool = False,
        fields: Fields = None,
        clean: bool = False,
    ) -> None:
        own = analyzer_of(docs, language)
        if where is not None:
            docs = docs.shards(where) if isinstance(docs, Partitioned) else matching(to_table(docs), where)
        source = partitions if (partitions := partitioned(docs)) is not None else held(docs)
        if not len(source):
            raise InputError(f"No document matches {where!r}." if where else "There are no documents to count.")
        self._metadata, self._source = Metadata(source), source
        self._options: dict[str, Any] = {"language": own, "stem": stem, "fields": fields, "clean": clean}
        analyzer = Analyzer(own.language, stem=stem, stop_words=own.settings["stop_words"], fold_accents=stem)
        texts = partitioned_texts(source, fields)
        super().__init__(texts.map(Boilerplate(texts).removed_from, True) if clean else texts, analyzer)

    def __repr__(self) -> str:
        return f"<Corpus of {self.documents:,} documents and {self.tokens:,} tokens>"

    @property
    def ids(self) -> list[Any]:
        """Each document's id, or else its position."""
        return self._metadata.grouping(None).values

    def split(self, by: By, period: str | None = None) -> dict[Any, "Corpus"]:
        """A corpus for each group ``by`` a field and ``period``, to compare their phrases or collocates.

        A group with no words is left out.
        """
        groups, source = self._metadata.grouping(by, period), self._source
        if len(groups.values) > _MOST_PARTS:
            raise InputError(f"A corpus is split into up to {_MOST_PARTS:,} groups, not {len(groups.values):,}.")
        members = groups.members or np.arange(self.documents)[:, None]
        return {
            value: Corpus(
                [source[row] for row in rows] if isinstance(source, list) else rows_of(source, rows), **self._options
            )
            for value, rows in zip(groups.values, members, strict=True)
            if self.lengths[rows].any()
        }

    def counts(self, words: Words, by: By = None, period: str | None = None) -> Table:
        """How often ``words`` occur: a row for each document, or for each group ``by`` a field and ``period``.

        A row has the number of tokens, and a column for each category. A phrase counts once, and no token counts twice
        in one category.
        """
        return self._by_row(words, by, period, None)

    def rates(self, words: Words, by: By = None, period: str | None = None, per: float = PER) -> Table:
        """``counts`` of ``words``, ``by`` a field and ``period``, for every ``per`` tokens. No tokens give None."""
        check_number("per", per)
        return self._by_row(words, by, period, per)

    def document_counts(self, words: Words) -> tuple[list[str], np.ndarray]:
        """The categories of ``words``, and their ``counts`` as an array of documents × categories."""
        names, matcher = self._matcher(words)
        if len(names) * self.documents > _MOST_CELLS:
            raise InputError(
                f"These documents can be counted for {_MOST_CELLS // self.documents:,} categories at once."
            )
        return names, self._tokens.joined(count_matches, matcher)

    def matches(self, words: Words, k: int | None = 20) -> Table:
        """What ``words`` match: the ``k`` commonest words and phrases of each category. Check wildcards with it."""
        names, matcher = self._matcher(words)
        found = self._tokens.sum(dispersion.matched_runs, matcher)
        rows: Records[dict[str, Any]] = Records(column_names=["category", "words", "count"])
        for number, name in enumerate(names):
            own = sorted((-count, terms) for (category, terms), count in found.items() if category == number)
            rows += [{"category": name, "words": self._phrase(terms), "count": -count} for count, terms in own[:k]]
        return rows

    def dispersion(self, words: Words) -> Table:
        """For each of ``words``: its count, its rate, the documents that have it, and how evenly it is spread.

        ``dp`` is Gries's deviation of proportions over the documents, from 0 (even) to nearly 1. ``juilland_d`` is
        over 100 equal parts of the running text, from 1 (even) to 0.
        """
        return Records(
            {"category": name} | dispersion.spread(own, self.lengths) for name, own in self.positions(words).items()
        )

    def positions(self, words: Words) -> dict[str, np.ndarray]:
        """Where each of ``words`` stands: for each match, how many tokens of the corpus come before it."""
        names, matcher = self._matcher(words)
        firsts = np.append(0, self.lengths.cumsum())[self._tokens.bounds[:-1]]
        parts = list(zip(firsts, self._tokens.each(dispersion.offsets, matcher), strict=True))
        return {name: np.concatenate([first + own[place] for first, own in parts]) for place, name in enumerate(names)}

    def keyness(
        self,
        by: By,
        target: Any = None,
        reference: Any = None,
        *,
        period: str | None = None,
        k: int | None = 20,
        stop_words: bool = True,
        content_words: bool = False,
        min_documents: int = 1,
    ) -> Table:
        """The ``k`` words that most set each group apart, by G², with ``log_ratio`` as the size of the effect.

        Args:
            by, period: what makes the groups.
            target: the value, or a list of the values, of the one group to describe. By default each is described.
            reference: the same for the group to compare it with, whose words then follow. By default, all the rest.
            stop_words: False leaves those out.
            content_words: True also leaves out numbers, codes, lone letters and vague words.
            min_documents: how many of the group's documents must have a word.
        """
        groups = self._metadata.grouping(by, period).contrasted(target, reference)
        counts, documents = groups.term_counts(self._tokens), groups.term_counts(self._tokens, documents=True)
        wanted = self._listed(stop_words, content_words)
        rows: Records[dict[str, Any]] = Records()
        for number, name in enumerate(groups.values):
            span = slice(*counts.indptr[number : number + 2])
            terms, own, spread = counts.indices[span], counts.data[span], documents.data[span]
            if reference is None:
                others, other_tokens = self.frequencies[terms] - own, self.tokens - own.sum()
            else:
                other = counts[[1 - number]].toarray()[0]
                others, other_tokens = other[terms], other.sum()
            kept = wanted[terms] & (spread >= min_documents)
            found = self._key_words(terms, own, others, other_tokens, kept, k, documents=spread)
            rows += ({"group": name} | row for row in found)
            rows.column_names = ["group", *found.column_names]
        return rows

    def collocates(
        self,
        words: Words,
        window: int | tuple[int, int] = 5,
        k: int | None = 20,
        *,
        stop_words: bool = True,
        min_count: int = 2,
    ) -> Table:
        """The ``k`` words that stand near any of ``words`` most beyond chance, by G².

        ``window`` is the number of tokens on each side, or a pair for the left and the right. A collocate must stand
        there ``min_count`` times, and ``stop_words`` allows those. G² is negative for one that is rarer than chance.
        """
        left, right = _sides(window)
        node = {"node": [entry for own in as_dictionary(words).values() for entry in own]}
        sides = self._tokens.sum(windows.around_matches, self._matcher(node)[1], left, right)
        counts = sides.sum(axis=0)
        terms = np.flatnonzero((counts >= max(min_count, 1)) & (stop_words | ~self.is_stop))
        span, overall = left + right, self.frequencies[terms]
        g2, pmi = association(counts[terms], counts.sum(), overall * span, self.tokens * span)
        best = best_rows(g2, k)
        terms = terms[best]
        return table_of(
            word=self._words(terms),
            count=counts[terms],
            left=sides[0, terms],
            right=sides[1, terms],
            overall=overall[best],
            g2=g2[best],
            pmi=pmi[best],
        )

    def cooccurrences(
        self, among: Among = 1000, window: int | None = 5, k: int | None = 20, *, stop_words: bool = False
    ) -> Table:
        """The ``k`` pairs of words that most often stand within a ``window`` of each other, with G² and PMI.

        With no window, the documents that have both are counted. The pairs are ``among`` so many of the commonest
        words, with or without ``stop_words``; or among all for None; or among those that fit some ``words``.
        """
        terms, pairs, margins, total = self._near(among, window, stop_words)
        pairs = pairs.tocoo()
        once = np.flatnonzero(pairs.row < pairs.col)
        best = once[best_rows(pairs.data[once], k, pairs.row[once], pairs.col[once])]
        first, second, counts = pairs.row[best], pairs.col[best], pairs.data[best]
        g2, pmi = association(counts, margins[first], margins[second], total)
        return table_of(
            first=self._words(terms[first]), second=self._words(terms[second]), count=counts, g2=g2, pmi=pmi
        )

    def cooccurrence_matrix(
        self, among: Among = 1000, window: int | None = 5, *, stop_words: bool = False
    ) -> TermMatrix:
        """Words × words, for the ``cooccurrences`` of the same ``among``, ``window`` and ``stop_words``.

        It is symmetric. The diagonal counts a word near itself, from both ends, or with no window its documents.
        """
        terms, pairs, _, _ = self._near(among, window, stop_words)
        return TermMatrix(pairs, self._words(terms), self._words(terms), "first")

    def matrix(
        self, by: By = None, period: str | None = None, *, stop_words: bool = True, min_count: int = 1
    ) -> TermMatrix:
        """The document-term matrix, or a row for each group ``by`` a field and ``period``.

        A word must occur ``min_count`` times in the corpus, and ``stop_words`` allows those.
        """
        groups = self._metadata.grouping(by, period)
        terms = np.flatnonzero((self.frequencies >= min_count) & (stop_words | ~self.is_stop))
        counts, words = groups.term_counts(self._tokens), self._words(terms)
        counts = counts if len(terms) == len(self.terms) else counts[:, terms]
        if len(self.analysis.languages) > 1:  # They may spell different terms alike, and names must be distinct.
            table = StringTable()
            columns, ones = table.add(words), np.ones(len(words), np.int64)
            counts, words = counts @ compressed_rows(ones, columns, ones, len(table)), table.strings.tolist()
        return TermMatrix(counts, list(map(str, groups.values)), words, groups.heading)

    def plot(
        self,
        path: StrPath,
        words: Words | None = None,
        by: By = None,
        period: str | None = None,
        *,
        per: float = PER,
        stop_words: bool = True,
    ) -> None:
        """Draw a .png, .svg or .pdf at ``path``. It needs the ``plots`` extra.

        With ``words`` and ``by``, it shows their rates for every ``per`` tokens, by group or ``period``. With ``words``
        alone, it shows their places in the text; with ``by`` alone, each group's key words, with or without
        ``stop_words``; with neither, Zipf's and Heaps's laws.
        """
        plot_format(path)
        if words is not None and by is not None:
            groups = self._metadata.grouping(by, period)
            drawn = [
                charts.rate_chart(*self.document_counts(words), self.lengths, groups.to_draw(), groups.heading, per)
            ]
        elif words is not None:
            drawn = [charts.dispersion_chart(self.positions(words), self.tokens)]
        elif by is not None:
            drawn = charts.keyness_charts(self.keyness(by, period=period, k=charts.KEY_WORDS, stop_words=stop_words))
        else:
            drawn = charts.law_charts(self)
        with writing_to(path):
            save_charts(drawn, path)

    @on_demand
    def _tokens(self) -> Partitions:
        return self._batches.map(Tokens.of, len(self.terms)).keep()

    @on_demand
    def lengths(self) -> np.ndarray:
        """Each document's number of tokens."""
        return self._tokens.joined(Tokens.lengths)

    @on_demand
    def _lookup(self) -> Lookup:
        return Lookup(self)

    def _matcher(self, words: Words) -> tuple[list[str], Matcher]:
        dictionary = as_dictionary(words)
        return list(dictionary), self._lookup.matcher(dictionary)

    def _by_row(self, words: Words, by: By, period: str | None, per: float | None) -> Table:
        groups = self._metadata.grouping(by, period)
        names, counts = self.document_counts(words)
        tokens, counts = groups.sums(self.lengths), groups.sums(counts)
        values = counts if per is None else np.where(tokens, counts.T * per / np.maximum(tokens, 1), np.array(None)).T
        sizes = {"tokens": tokens} if by is None else {"documents": groups.sizes, "tokens": tokens}
        headings = distinct_names([*sizes, groups.heading, *names])
        columns = [(headings[len(sizes)], groups.values), *sizes.items()]
        return table_of(**dict([*columns, *zip(headings[len(sizes) + 1 :], values.T, strict=True)]))

    def _near(self, among: Among, window: int | None, stop_words: bool) -> tuple[Any, ...]:
        if among is None or isinstance(among, int | np.integer):
            allowed = np.flatnonzero(stop_words | ~self.is_stop)
            terms = np.sort(allowed[best_rows(self.frequencies[allowed], among)])
        else:
            terms = self._lookup.single_terms(as_dictionary(among))
        if len(terms) < 2:
            raise InputError("Co-occurrence needs at least two words that the documents have.")
        if window is None:
            return terms, *self._tokens.sum(windows.pairs_in_documents, terms)
        check_number("window", window, whole=True, most=windows.WIDEST)
        return terms, *self._tokens.sum(windows.pairs_in_windows, terms, window)


def _sides(window: int | tuple[int, int]) -> tuple[int, int]:
    left, right = window if isinstance(window, tuple | list) and len(window) == 2 else (window, window)
    for side in left, right:
        check_number("window", side, zero=bool(left or right), whole=True, most=windows.WIDEST)
    return int(left), int(right)
