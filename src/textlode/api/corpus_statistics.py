"""The tables and charts of ``textlode stats``: which of them a request asks for, and the call that makes each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from textlode.analysis import Analyzer
from textlode.api.corpus import Corpus
from textlode.api.sources import load_documents, source_language
from textlode.core.display import Records, counted
from textlode.core.errors import InputError, check_choice
from textlode.core.lazy import on_demand
from textlode.core.overwriting import is_index
from textlode.core.progress import notice
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.corpus.charts import KEY_WORDS, keyness_charts
from textlode.corpus.dictionary import Dictionary
from textlode.corpus.dispersion import PER
from textlode.corpus.statistics import Table
from textlode.evaluate.plots import save_charts
from textlode.models.documents import Fields

_PLAIN = ("summary", "words", "frequencies", "ngrams", "collocations")
_OF_WORDS = ("dispersion", "counts", "rates", "matches", "collocates")
_FOR_EACH_GROUP = (*_PLAIN, "collocates", "cooccurrences")
TABLES = (*_PLAIN, "keywords", "keyness", *_OF_WORDS, "cooccurrences")


def corpus_statistics(
    docs: DocumentsLike, language: str | Analyzer | None = None, *, stem: bool = False, fields: Fields = None
) -> Corpus:
    """The ``Corpus`` of the documents' ``fields``. With ``stem``, the forms of a word count as one."""
    return Corpus(docs, language=language, stem=stem, fields=fields)


def corpus_reader(
    sources: Sequence[StrPath], reading: dict[str, Any], language: str | None, **options: Any
) -> Callable[[str | None], Corpus]:
    """A function from a query, or None, to the corpus of the documents that match. Files are read once."""
    options["language"] = language or source_language(sources)
    everything = cache(lambda: load_documents(sources, **reading))

    @cache
    def corpus(where: str | None) -> Corpus:
        if where and any(map(is_index, sources)):
            return Corpus(load_documents(sources, where, **reading), **options)
        return Corpus(everything(), where or None, **options)

    return corpus


def _stacked(tables: Iterable[tuple[Any, Table]]) -> Table:
    """One table, whose first column names each row's group."""
    rows: Records[dict[str, Any]] = Records()
    for group, own in tables:
        rows += ({"group": group} | row for row in own)
        rows.column_names = ["group", *getattr(own, "column_names", ())]
    return rows


@dataclass
class Study:
    """What is asked of a collection. ``corpus`` is from ``corpus_reader``, and the rest are options of ``stats``."""

    corpus: Callable[[str | None], Corpus]
    where: str | None = None
    against: str | None = None
    words: Dictionary | list[str] | None = None
    by: str | None = None
    period: str | None = None
    size: int | None = None
    after: str | None = None
    window: tuple[int, int] | None = (5, 5)
    among: int = 1000
    per: float = PER
    min_count: int | None = None
    stop_words: bool | None = None  # None leaves it to each table

    def table_names(self, asked: Sequence[str] = (), only_one: bool = False) -> list[str]:
        """The tables that were ``asked`` for, or else those that suit the options. Refuses any that lacks an option."""
        if self.against and (self.by or not self.where):
            raise InputError("--against compares the --where selection with another. Give --where, and no --by.")
        if self.period and not self.by:
            raise InputError("--period groups documents by a date. Name the field that has it with --by.")
        for name in asked:
            check_choice("table", name, TABLES)
            if name == "keywords" and not self.where:
                raise InputError("Keywords set a selection apart from the rest. Choose the selection with --where.")
            if name == "keyness" and not (self.by or self.against):
                raise InputError("Keyness compares groups. Give --by FIELD, or --where and --against.")
            if name in _OF_WORDS and not self.words:
                raise InputError(f"The table {name} is of chosen words. Give --word or --dictionary.")
        if self.against and self.words and "keyness" not in asked:
            raise InputError("--against finds key words. To count chosen words in groups, give --by FIELD.")
        if self.against and set(asked) - {"keyness"}:
            raise InputError("--against finds key words alone. For other tables of groups, give --by FIELD.")
        names = list(asked) or self._suitable(only_one)
        if self.size and not {"ngrams", "collocations"} & set(names):
            raise InputError("--ngram is for the tables ngrams and collocations. Name one with --table.")
        if self.after and "ngrams" not in names:
            raise InputError("--after is for the table ngrams. Name it with --table.")
        if self.by and "keywords" in names:
            raise InputError("Keywords are of the --where selection. For those of groups, give --table keyness.")
        return names

    def _suitable(self, only_one: bool) -> list[str]:
        if not (self.words or self.against) and (self.after or (self.size and (self.by or only_one))):
            return ["ngrams"]
        if self.words and (self.by or isinstance(self.words, Dictionary)):
            return ["counts"] if only_one else ["dispersion", "counts", "rates"]
        if self.words:
            return ["collocates"] if only_one else ["dispersion", "collocates"]
        if self.by or self.against:
            return ["keyness"]
        return ["keywords" if self.where else "words"] if only_one else [*_PLAIN, *["keywords"] * bool(self.where)]

    def table(self, name: str, k: int | None = 20) -> Table:
        """One table. It has ``k`` rows, or so many for each group or category, unless it lists those themselves."""
        if not (self.by and name in _FOR_EACH_GROUP):
            return self._table(self.corpus(self.where), name, k)
        return _stacked((group, self._table(corpus, name, k)) for group, corpus in self._groups.items())

    @on_demand
    def _groups(self) -> dict[Any, Corpus]:
        return self.corpus(self.where).split(self.by, self.period)

    def _table(self, corpus: Corpus, name: str, k: int | None) -> Table:
        words, size = self.words or [], self.size or 2
        stop, least = self._given("stop_words"), self._given("min_count")
        makers: dict[str, Callable[[], Table]] = {
            "summary": lambda: [corpus.summary()],
            "words": lambda: corpus.frequent_words(k, **stop),
            "frequencies": corpus.frequency_of_frequencies,
            "ngrams": lambda: corpus.ngrams(size, k, self.after, **stop),
            "collocations": lambda: corpus.collocations(k, size, **least),
            "keywords": lambda: corpus.keywords(self.corpus(None), k),
            "keyness": lambda: self._keyness(k),
            "dispersion": lambda: corpus.dispersion(words),
            "counts": lambda: corpus.counts(words, self.by, self.period),
            "rates": lambda: corpus.rates(words, self.by, self.period, self.per),
            "matches": lambda: corpus.matches(words, k),
            "collocates": lambda: corpus.collocates(words, self._window(), k, **stop, **least),
            "cooccurrences": lambda: corpus.cooccurrences(words or self.among, self._reach(), k, **stop),
        }
        return makers[name]()

    def save_matrix(self, path: StrPath) -> list[Any]:
        options = self._given("stop_words") | self._given("min_count")
        return self.corpus(self.where).matrix(self.by, self.period, **options).save(path)

    def plot(self, path: StrPath) -> None:
        if self.against and not self.words:
            save_charts(keyness_charts(self._keyness(KEY_WORDS)), path)
        else:
            options = self._given("stop_words")
            self.corpus(self.where).plot(path, self.words or None, self.by, self.period, per=self.per, **options)

    def _given(self, name: str) -> dict[str, Any]:
        return {} if getattr(self, name) is None else {name: getattr(self, name)}

    def _keyness(self, k: int | None) -> Table:
        stop = self._given("stop_words")
        if not self.against:
            return self.corpus(self.where).keyness(self.by, period=self.period, k=k, **stop)
        one, other = self.corpus(self.where), self.corpus(self.against)
        if shared := len(set(one.ids) & set(other.ids)):
            notice(
                f"Both sides have {counted(shared, 'document')} in common. To match a whole value, write field:=VALUE."
            )
        return _stacked([(self.where, one.compare(other, k, **stop)), (self.against, other.compare(one, k, **stop))])

    def _window(self) -> tuple[int, int]:
        if self.window is None:
            raise InputError("Collocates stand within some words of each other. Give --window a number.")
        return self.window

    def _reach(self) -> int | None:
        if self.window and self.window[0] != self.window[1]:
            raise InputError("Pairs have no left or right. Give --window one number, or the word document.")
        return self.window[0] if self.window else None
