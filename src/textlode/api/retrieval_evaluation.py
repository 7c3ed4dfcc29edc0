"""Scores an index's search against relevance judgements, compares rankings, and writes TREC runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from textlode.api.index import Index
from textlode.api.search_options import RankingName, SearchOptions, takes_search_options
from textlode.core.display import Section, Shown, counted
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.overwriting import writing_to
from textlode.core.protocols import StrPath
from textlode.evaluate.retrieval import measure_ranking
from textlode.evaluate.significance import holm, paired_t_test
from textlode.index.columns import spelled
from textlode.index.own_files import protect_files
from textlode.reading.list_files import read_judgements, read_queries
from textlode.search.rankings.base import Strategy
from textlode.search.results.hits import Hits
from textlode.search.results.judgements import Judgements, judged_documents, judged_texts


@dataclass
class RetrievalReport(Shown):
    """Each judged query's measures, and their means. A query that finds nothing scores 0."""

    queries: dict[str, dict[str, float]]
    k: int

    @property
    def means(self) -> dict[str, float]:
        """Each measure's mean over the queries."""
        rows = list(self.queries.values())
        return {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}

    def sections(self) -> Iterator[Section]:
        means = [{"measure": name, "mean": mean} for name, mean in self.means.items()]
        yield counted(len(self.queries), "query", "queries"), means


@dataclass
class RankingComparison(Shown):
    """Each ranking's ``RetrievalReport``, by its name. The first is the baseline."""

    reports: dict[str, RetrievalReport]

    @property
    def p_values(self) -> dict[str, dict[str, float]]:
        """For each ranking but the baseline, and each measure: the p-value of its difference from the baseline.

        The test is a two-sided paired t-test over the queries, with Holm's correction for the number of rankings.
        """
        (_, baseline), *others = self.reports.items()
        found: dict[str, dict[str, float]] = {name: {} for name, _ in others}
        for measure in baseline.means:
            first, *rest = ([own.queries[id][measure] for id in baseline.queries] for own in self.reports.values())
            for own, p_value in zip(found.values(), holm([paired_t_test(first, each) for each in rest]), strict=True):
                own[measure] = p_value
        return found

    @property
    def records(self) -> list[dict[str, Any]]:
        """For each ranking: ``ranking``, ``queries``, and each measure's mean and p-value, as in ``map``, ``map_p``."""
        rows, p_values = [], self.p_values
        for name, report in self.reports.items():
            row: dict[str, Any] = {"ranking": name, "queries": len(report.queries)}
            for measure, mean in report.means.items():
                row |= {measure: mean, f"{measure}_p": p_values.get(name, {}).get(measure)}
            rows.append(row)
        return rows

    def sections(self) -> Iterator[Section]:
        def cell(mean: float, p_value: float | None) -> str:
            if p_value is None:
                return f"{mean:.4f}"
            return f"{mean:.4f} {'p<0.001' if p_value < 0.001 else f'p={p_value:.3f}'}{' *' * (p_value < 0.05)}"

        rows, (name, baseline) = self.records, next(iter(self.reports.items()))
        table = [
            {"measure": measure} | {row["ranking"]: cell(row[measure], row[f"{measure}_p"]) for row in rows}
            for measure in baseline.means
        ]
        queries = counted(len(baseline.queries), "query", "queries")
        yield f"{queries}. * differs from {name} at p < 0.05 (paired t-test, Holm's correction)", table


@takes_search_options
def evaluate_search(
    index: Index,
    queries: Mapping[Any, str] | StrPath,
    judgements: Judgements | StrPath,
    k: int = 10,
    depth: int = 1000,
    beta: float = 1.0,
    run: StrPath | None = None,
    **options: Unpack[SearchOptions],
) -> RetrievalReport:
    """Search an ``index`` for each judged query, and measure the hits.

    A judged query with no text scores 0. If whole documents are judged, each is ranked by its best passage.

    Args:
        queries, judgements: each query's text, and its documents' grades, by its id; or their files.
        k, depth: precision, recall, F at ``beta`` and nDCG are of the first ``k`` hits, MAP and MRR of ``depth``.
        run: a file to save a TREC run in.
        options: those of ``Index.search``, but ``plain`` is true by default.
    """
    return _JudgedQueries(index, queries, judgements, k, depth, beta, run).measure(options)


@takes_search_options
def compare_rankings(
    index: Index,
    queries: Mapping[Any, str] | StrPath,
    judgements: Judgements | StrPath,
    rankings: Sequence[RankingName] | Mapping[str, RankingName | Strategy | SearchOptions],
    k: int = 10,
    depth: int = 1000,
    beta: float = 1.0,
    **options: Unpack[SearchOptions],
) -> RankingComparison:
    """Measure several rankings of an ``index`` on the same queries, and test each against the first.

    Args:
        rankings: their names. Or, under names of your own, rankings or dicts of ``Index.search``'s options.
        queries, judgements, k, depth, beta, options: as for ``evaluate_search``.

    Example:
        >>> index = tl.Index.create()
        >>> _ = index.add([{"id": "a", "text": "Rye bread"}, {"id": "b", "text": "Pea soup"}])
        >>> comparison = tl.compare_rankings(index, {"q": "soup"}, {"q": {"b": 1}}, ["bm25", "tfidf"])
        >>> [(row["ranking"], row["ndcg"], row["ndcg_p"]) for row in comparison.records]
        [('bm25', 1.0, None), ('tfidf', 1.0, 1.0)]
    """
    named: Mapping[str, Any] = rankings if isinstance(rankings, Mapping) else {str(each): each for each in rankings}
    if isinstance(rankings, str) or len(named) < 2:
        raise InputError("Give two or more different rankings to compare, such as bm25 and hybrid.")
    settings: dict[str, Any] = {
        name: {**options, **(own if isinstance(own, Mapping) else {"ranking": own})} for name, own in named.items()
    }
    for own in settings.values():  # so that a mistake in the last does not wait for the others
        index.search_many([], **own)
    judged = _JudgedQueries(index, queries, judgements, k, depth, beta)
    return RankingComparison({name: judged.measure(own) for name, own in settings.items()})


class _JudgedQueries:
    """Queries and judgements that have been read and matched to an index, once for any number of rankings."""

    def __init__(
        self,
        index: Index,
        queries: Mapping[Any, str] | StrPath,
        judgements: Judgements | StrPath,
        k: int,
        depth: int,
        beta: float,
        run: StrPath | None = None,
    ) -> None:
        if k < 1:
            raise InputError("k must be 1 or more.")
        with writing_to(run):
            protect_files(index.snapshot)
            texts = queries if isinstance(queries, Mapping) else read_queries(queries, allow_empty=True)
            given = judgements if isinstance(judgements, Mapping) else read_judgements(judgements)
        self.index, self.k, self.depth, self.beta, self.run = index, k, max(depth, k), beta, run
        self.texts = judged_texts(texts, given)
        self.grades, self.by_parent = judged_documents(index.snapshot, given)

    def measure(self, options: SearchOptions) -> RetrievalReport:
        options = {"plain": True, "collapse": self.by_parent} | options
        found = self.index.search_many(self.texts.values(), self.depth, **options)
        results = dict(zip(self.texts, found, strict=True))
        if self.run:
            write_run(results, self.run, self.by_parent)
        scores = {query: _scores(hits, self.by_parent) for query, hits in results.items()}
        measures = {
            query: measure_ranking(scores.get(query, {}), self.grades[query], self.k, self.beta)
            for query in scores | self.grades
        }
        return RetrievalReport(measures, self.k)


def _scores(hits: Hits, by_parent: bool) -> dict[str, float]:
    """Each document's best score, best first."""
    parents = hits.to_arrow(["parent"])["parent"].to_pylist() if by_parent else [None] * len(hits)
    scores: dict[str, float] = {}
    for id, parent, score in zip(hits.ids, parents, hits.scores, strict=True):
        scores.setdefault(id if parent is None else spelled(parent), score)
    return scores


def write_run(results: Mapping[str, Hits], path: StrPath, by_parent: bool = False) -> None:
    """Save hits by query id as a TREC run: query, Q0, document, rank, score, name.

    With ``by_parent``, a passage is given the id of its document.
    """
    with writing_to(path), replacing(path) as file:
        for snapshot in {hits.request.snapshot for hits in results.values()}:
            protect_files(snapshot)
        for query, hits in results.items():
            if hits.request.sort:
                raise InputError("A TREC run is ordered by score, so it cannot be sorted by a field.")
            for rank, (id, score) in enumerate(_scores(hits, by_parent).items(), 1):
                if len(f"{query} {id}".split()) != 2:
                    raise InputError(f"A TREC run cannot hold an id with a space: query {query!r}, document {id!r}.")
                file.write(f"{query} Q0 {id} {rank} {score:.9g} textlode\n".encode())
