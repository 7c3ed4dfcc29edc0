"""Word statistics of documents, or of a selection against the rest."""

from collections.abc import Sequence
from typing import Any

from textlode.analysis import Analyzer
from textlode.api.corpus import Corpus
from textlode.api.sources import load_documents, matching
from textlode.core.errors import InputError, check_choice
from textlode.core.overwriting import is_index
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.evaluate.plots import Chart
from textlode.models.documents import Fields
from textlode.vectors.statistics import CorpusStatistics, Table

TABLES = ("summary", "words", "frequencies", "ngrams", "collocations", "keywords")


def corpus_statistics(
    docs: DocumentsLike, language: str | Analyzer | None = None, *, stem: bool = False, fields: Fields = None
) -> Corpus:
    """Count the words in the documents' ``fields``. With ``stem``, the forms of a word count as one."""
    return Corpus(docs, language=language, stem=stem, fields=fields)


def selection_statistics(
    sources: Sequence[StrPath], where: str | None, reading: dict[str, Any], **options: Any
) -> tuple[CorpusStatistics, CorpusStatistics | None]:
    """The statistics of the documents that match and, if there is a ``where``, of all the documents."""
    docs = load_documents(sources, **reading)
    whole = corpus_statistics(docs, **options)
    if not where:
        return whole, None
    chosen = load_documents(sources, where, **reading) if any(map(is_index, sources)) else matching(docs, where)
    if not len(chosen):
        raise InputError(f"No document matches {where!r}.")
    return corpus_statistics(chosen, **options), whole


def statistics_tables(
    statistics: CorpusStatistics,
    whole: CorpusStatistics | None = None,
    names: Sequence[str] = (),
    *,
    k: int = 20,
    size: int = 2,
    after: str | None = None,
    stop_words: bool = True,
) -> dict[str, Table]:
    """The named tables, or all that apply. ``keywords`` compares ``statistics`` with the rest of ``whole``."""
    makers = {
        "summary": lambda: [statistics.summary()],
        "words": lambda: statistics.frequent_words(k, stop_words),
        "frequencies": statistics.frequency_of_frequencies,
        "ngrams": lambda: statistics.ngrams(size, k, after, stop_words),
        "collocations": lambda: statistics.collocations(k),
    }
    if whole is not None:
        makers["keywords"] = lambda: statistics.keywords(whole, k)
    for name in names:
        check_choice("table", name, TABLES)
        if name not in makers:
            raise InputError("Keywords set a selection apart from the rest. Choose the selection with --where.")
    return {name: makers[name]() for name in names or makers}


def statistics_charts(statistics: CorpusStatistics) -> list[Chart]:
    """Zipf's and Heaps's laws, each with its fitted line."""
    charts = []
    for law, title, x, y in (
        (statistics.zipf(), "Zipf's law", "rank", "frequency"),
        (statistics.heaps(), "Heaps's law", "tokens read", "distinct words"),
    ):
        if law:
            ends = law.x[[0, -1]]
            fitted = {f"{law.constant:,.2f} x^{law.exponent:.2f}": (ends, law.constant * ends**law.exponent)}
            charts.append(Chart(title, x, y, {"counted": (law.x, law.y)} | fitted, "xy"))
    return charts
