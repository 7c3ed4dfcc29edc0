"""Scores an index's search against relevance judgements, and writes TREC runs."""

import gzip
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textlode.api.index import Index
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.progress import notice
from textlode.evaluate.retrieval import measure_ranking
from textlode.search.hits import Hits

PathLike = str | os.PathLike[str]
Judgements = Mapping[str, Mapping[str, int]]
_QUERY_IDS, _QUERY_TEXTS = ("_id", "qid", "query_id", "id"), ("query", "text", "title")


@dataclass
class RetrievalReport:
    """Each judged query's measures, and their means. A query that finds nothing scores 0."""

    queries: dict[str, dict[str, float]]
    k: int

    @property
    def means(self) -> dict[str, float]:
        rows = list(self.queries.values())
        return {name: sum(row[name] for row in rows) / len(rows) for name in rows[0]}


def read_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """The lines of a small text file, which may be gzipped, with their numbers. Blank ones are left out."""
    from textlode.reading.formats.text import decode

    try:
        content = Path(path).expanduser().read_bytes()
        text = decode(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    return ((number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip())


def read_queries(path: PathLike) -> dict[str, str]:
    """Queries by id, from a table with ``id`` and ``text`` (or ``query``), or from lines of text.

    A line is an id, a tab and the query, or else the query alone, which then has its line's number as its id.
    """
    if Path(path).name.lower().removesuffix(".gz").endswith((".jsonl", ".json", ".csv", ".xlsx", ".parquet")):
        from textlode.reading.reader import read

        rows = list(read(path))
        pairs = [
            (
                next(str(row[name]) for name in _QUERY_IDS if name in row),
                next(str(row[name]) for name in _QUERY_TEXTS if name in row),
            )
            for row in rows
        ]
    else:
        parts = [(number, *line.partition("\t")) for number, line in read_lines(path)]
        pairs = [(first.strip(), text) if tab else (str(number), first) for number, first, tab, text in parts]
        pairs = pairs[1:] if pairs and pairs[0][0].lower() in _QUERY_IDS else pairs
    if len(dict(pairs)) < len(pairs) or not pairs:
        raise InputError(f"{path} must hold at least one query, and each must have its own id.")
    return dict(pairs)


def read_judgements(path: PathLike) -> dict[str, dict[str, int]]:
    """TREC judgements (query, 0, document, grade) or BEIR's (query, document, grade, under a header)."""
    judgements: dict[str, dict[str, int]] = {}
    for place, (number, line) in enumerate(read_lines(path)):
        cells = line.split("\t") if line.count("\t") in (2, 3) else line.split()
        cells = [cell.strip('" ') for cell in (cells if len(cells) in (3, 4) else re.split("[,;]", line))]
        if len(cells) in (3, 4) and re.fullmatch(r"-?\d{1,9}(\.0*)?", cells[-1]):
            judgements.setdefault(cells[0], {})[cells[-2]] = int(float(cells[-1]))
        elif place and not line.startswith("#"):
            raise InputError(f"Line {number} of {path} is not a judgement. Write: query-id 0 document-id grade")
    return judgements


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
