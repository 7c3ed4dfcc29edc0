"""Search results grouped under phrases. Imports neither scikit-learn, scipy nor pyarrow."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.markup import shown_text
from textlode.cluster.base import by_size
from textlode.cluster.suffix_tree import BREAK, group_texts
from textlode.core.display import Records, Section, Shown
from textlode.core.errors import InputError, check_number
from textlode.documents.partitions import Partitions
from textlode.kernels.sparse import inverse
from textlode.kernels.strings import Strings
from textlode.models.documents import analyzer_of, language_numbers
from textlode.models.themes.boilerplate import Boilerplate
from textlode.models.themes.describing import distinct_name
from textlode.models.themes.excerpts import Excerpts
from textlode.models.themes.naming import best_phrases, choose_names, spelled
from textlode.models.themes.pieces import Pieces
from textlode.models.themes.word_counts import telling_scores
from textlode.vectors.batch import Texts
from textlode.vectors.text_analysis import TextAnalysis, with_languages

MOST_RESULTS = 1000
OTHER = "Other"
_LONGEST_TEXT = 1000
# Words that pages on any subject use. They make no cluster, though a label may hold them.
_FURNITURE = """also best click com copyright definition edu encyclopedia find free get home homepage htm html http
https include info information like link many may net new news offer official one online org page provide see since
site two use web website welcome wikipedia will www"""
_DULL_SCORE = 0.1
_LONE_WORD = 0.65  # A label stands without other words beside it, so a phrase gains more than in a theme's name.


@dataclass
class ResultCluster:
    """Some of the results, in their order. ``positions`` are their places among all the results, from 0."""

    label: str
    hits: list[Any]
    positions: list[int]
    is_other: bool = False  # the results that fit no cluster


class _Clusters(Records[ResultCluster]):
    def sections(self) -> Iterator[Section]:
        for cluster in self:
            yield (
                cluster.label,
                [
                    {"result": place, "text": _text(hit)}
                    for place, hit in zip(cluster.positions, cluster.hits, strict=True)
                ],
            )


def cluster_results(
    hits: Iterable[object], query: str = "", *, language: str | Analyzer | None = None, most: int = 20
) -> list[ResultCluster]:
    """Group search results by their titles and snippets, the largest group first and "Other" last.

    Each result is in one group, and the groups do not depend on the results' order.

    Args:
        hits: what ``Index.search`` gave, or strings, or dicts with a ``title`` and a ``snippet`` or ``text``.
        query: what was searched for. Its words tell no results apart, so they make no group.
        language: a language's name, or an ``Analyzer``. Default: the index's, or each result's own.
        most: the most groups, besides "Other".
    """
    results = list(hits)
    if len(results) > MOST_RESULTS:
        raise InputError(f"Up to {MOST_RESULTS:,} results can be grouped. For more, use textlode cluster or Clusterer.")
    check_number("most", most, whole=True)
    if not results:
        return []
    texts = [_text(result) for result in results]
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    excerpts = _excerpts([texts[number] for number in order], _named(results)[order], analyzer_of(hits, language))
    stream = excerpts.pieces.stream
    dull = stream.terms.find([term for terms in excerpts.analysis.terms(f"{query} {_FURNITURE}") for term in terms])
    dull = dull[dull >= 0]
    labels = _groups(excerpts, dull, most)

    clusters = []
    for number, label in enumerate(_labels(excerpts, labels, dull)):
        positions = np.sort(order[labels == number]).tolist()
        clusters.append(ResultCluster(label, [results[position] for position in positions], positions))
    if positions := np.sort(order[labels < 0]).tolist():
        clusters.append(ResultCluster(OTHER, [results[position] for position in positions], positions, True))
    return _Clusters(clusters)


def _text(result: Any) -> str:
    if isinstance(result, str):
        return str(result)[:_LONGEST_TEXT]
    if isinstance(result, Mapping) and not isinstance(result, Shown):  # a hit is both
        texts = result.get("title"), result.get("snippet") or result.get("text")
    else:
        from textlode.search.results.hits import Hit  # not at the top: strings and dicts need no search engine

        if not isinstance(result, Hit):
            raise InputError(f"Results are hits, strings or dicts, not {type(result).__name__}.")
        texts = result.fields.get("title"), result.snippet
    return "\n\n".join(str(text) for text in texts if text)[:_LONGEST_TEXT]


def _named(results: list[Any]) -> np.ndarray:
    """The language that each result's own field names."""
    return language_numbers([str(None if isinstance(each, str) else each.get("language")) for each in results])


def _excerpts(texts: list[str], languages: np.ndarray, analyzer: Analyzer) -> Excerpts:
    shown = Texts(Strings.of(list(map(shown_text, texts))), languages=languages)
    told, counts = with_languages(Partitions.of(shown), analyzer)
    own = Boilerplate(told).removed_from(next(iter(told)))
    pieces = Pieces(own.strings.tolist(), own.languages, TextAnalysis(analyzer, counts))
    return Excerpts(pieces, np.arange(len(pieces.stream.terms)), np.empty(0, int))


def _groups(excerpts: Excerpts, dull: np.ndarray, most: int) -> np.ndarray:
    """Each text's group, from the largest down, or -1."""
    pieces = excerpts.pieces
    ends = pieces.stream.starts[1:]
    terms, stop = np.insert(pieces.stream.term_ids, ends, BREAK), np.insert(~excerpts.is_word, ends, True)
    return by_size(group_texts(terms, np.insert(pieces.text_of, ends, pieces.owners), stop, dull, most))[0]


def _labels(excerpts: Excerpts, labels: np.ndarray, dull: np.ndarray) -> list[str]:
    """A name for each group. The ``dull`` terms may be part of one."""
    count = labels.max() + 1
    if not count:
        return []
    excerpts.assign(np.where(labels < 0, count, labels), count + 1)
    scores = telling_scores(excerpts.counts(len(excerpts.pieces.stream.terms)))
    scores[dull] = 0
    scores = (scores * inverse(scores.max(axis=0))) ** 0.8
    scores[dull] = _DULL_SCORE
    candidates = best_phrases(excerpts, scores, _LONE_WORD)[:count]
    names, taken = choose_names(candidates, excerpts.sizes), {OTHER.casefold()}
    return [
        distinct_name([spelled(name or phrases[:1], excerpts) or "Group"], taken)
        for name, phrases in zip(names, candidates, strict=True)
    ]
