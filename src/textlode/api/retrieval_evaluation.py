"""Scores an index's search against relevance judgements, and writes TREC runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from textlode.api.index import Index
from textlode.api.search_options import SearchOptions, takes_search_options
from textlode.core.display import Section, Shown, counted
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.overwriting import writing_to
from textlode.core.protocols import StrPath
from textlode.evaluate.retrieval import measure_ranking
from textlode.index.columns import spelled
from textlode.index.own_files import protect_files
from textlode.reading.list_files import read_judgements, read_queries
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
    if k < 1:
        raise InputError("k must be 1 or more.")
    with writing_to(run):
        protect_files(index.snapshot)
        texts = queries if isinstance(queries, Mapping) else read_queries(queries, allow_empty=True)
        given = judgements if isinstance(judgements, Mapping) else read_judgements(judgements)
    texts = judged_texts(texts, given)
    grades, by_parent = judged_documents(index.snapshot, given)
    options = {"plain": True, "collapse": by_parent} | options
    results = dict(zip(texts, index.search_many(texts.values(), max(depth, k), **options), strict=True))
    if run:
        write_run(results, run, by_parent)
    scores = {query: _scores(hits, by_parent) for query, hits in results.items()}
    measures = {query: measure_ranking(scores.get(query, {}), grades[query], k, beta) for query in scores | grades}
    return RetrievalReport(measures, k)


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
