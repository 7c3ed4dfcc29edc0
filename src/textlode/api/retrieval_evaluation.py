"""Scores an index's search against relevance judgements, and writes TREC runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from textlode.api.index import Index
from textlode.api.io.list_files import PathLike, read_judgements, read_queries
from textlode.core.display import Section, Shown, counted
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.progress import notice
from textlode.evaluate.retrieval import measure_ranking
from textlode.search.hits import Hits

Judgements = Mapping[str, Mapping[str, int]]


@dataclass
class RetrievalReport(Shown):
    """Each judged query's measures, and their means. A query that finds nothing scores 0."""

    queries: dict[str, dict[str, float]]
    k: int

    @property
    def means(self) -> dict[str, float]:
        rows = list(self.queries.values())
        return {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}

    def sections(self) -> Iterator[Section]:
        means = [{"measure": name, "mean": mean} for name, mean in self.means.items()]
        yield counted(len(self.queries), "query", "queries"), means


def evaluate_search(
    index: Index,
    queries: Mapping[str, str] | PathLike,
    judgements: Judgements | PathLike,
    k: int = 10,
    depth: int = 1000,
    beta: float = 1.0,
    run: PathLike | None = None,
    **options: Any,
) -> RetrievalReport:
    """Search for each judged query, and measure the first ``depth`` hits; precision, recall, F and nDCG at ``k``.

    Takes ``search``'s options, but reads queries as plain words unless ``plain=False``. ``run`` saves a TREC run.
    """
    texts = queries if isinstance(queries, Mapping) else read_queries(queries)
    grades = judgements if isinstance(judgements, Mapping) else read_judgements(judgements)
    judged = [query for query in texts if query in grades]
    if k < 1 or not judged:
        raise InputError("k must be 1 or more." if judged else "No query has a judgement. Check that their ids agree.")
    if len(judged) < max(len(texts), len(grades)):
        notice(
            f"{len(texts):,} queries have a text and {len(grades):,} are judged. Measuring the {len(judged):,} in both."
        )
    hits = index.search_many([texts[query] for query in judged], max(depth, k), **({"plain": True} | options))
    results = dict(zip(judged, hits, strict=True))
    if run:
        write_run(results, run)
    scores = {query: dict(zip(own.ids, own.scores, strict=True)) for query, own in results.items()}
    return RetrievalReport({query: measure_ranking(scores[query], grades[query], k, beta) for query in judged}, k)


def write_run(results: Mapping[str, Hits], path: PathLike) -> None:
    """Save hits by query id as a TREC run: query, Q0, document, rank, score, name."""
    with replacing(path) as file:
        for query, hits in results.items():
            if hits.request.sort:
                raise InputError("A TREC run is ordered by score, so it cannot be sorted by a field.")
            for rank, (id, score) in enumerate(zip(hits.ids, hits.scores, strict=True), 1):
                if len(f"{query} {id}".split()) != 2:
                    raise InputError(f"A TREC run cannot hold an id with a space: query {query!r}, document {id!r}.")
                file.write(f"{query} Q0 {id} {rank} {score:.9g} textlode\n".encode())
