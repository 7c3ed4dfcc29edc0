"""Search results grouped under phrases. Imports neither scikit-learn, scipy nor pyarrow."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.markup import shown_text
from textlode.analysis.whole_words import whole_word_spans
from textlode.cluster.suffix_tree import BREAK, Phrase, group_texts, name_clusters
from textlode.core.display import Records, Section, Shown
from textlode.core.errors import InputError, check_number
from textlode.documents.partitions import Partitions
from textlode.kernels.strings import Strings
from textlode.models.documents import analyzer_of, language_numbers
from textlode.vectors.batch import Texts
from textlode.vectors.text_analysis import TextAnalysis, with_languages

MOST_RESULTS = 1000
OTHER = "Other"
_LONGEST_TEXT = 1000
_SPELLINGS_COMPARED = 3
# Words that pages on any subject use. They make no cluster, though a label may hold them.
_FURNITURE = """also best click com copyright definition edu encyclopedia find free get home homepage htm html http
https include info information like link many may net new news offer official one online org page provide see since
site two use web website welcome wikipedia will www"""
_NO_LABEL = re.compile(r"[0-9]+|[\0-~ก-ฮ年月日]|[ぁ-ゖ]{2}")  # numbers, dates, lone letters and verbs' ends
_PUNCTUATION = re.compile(r"""[\n;!?|()\[\]{}"“”…。，、；！？·•»]+|[.,:]+(?:\s|$)|\s[-–—/>]+\s""")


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
    pieces = _Pieces(
        [shown_text(texts[number]) for number in order], _named(results)[order], analyzer_of(hits, language)
    )
    labels, phrases = group_texts(
        pieces.terms, pieces.owners, pieces.stop, pieces.terms_of(f"{query} {_FURNITURE}"), most
    )

    names, clusters = name_clusters(labels, phrases), []
    for cluster in [*names, -1] if (labels < 0).any() else names:
        positions = np.sort(order[labels == cluster]).tolist()
        label = ", ".join(map(pieces.spelling, names.get(cluster, []))) or OTHER
        clusters.append(ResultCluster(label, [results[position] for position in positions], positions, cluster < 0))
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
    return "\n".join(str(text) for text in texts if text)[:_LONGEST_TEXT]


def _named(results: list[Any]) -> np.ndarray:
    """The language that each result's own field names."""
    return language_numbers([str(None if isinstance(each, str) else each.get("language")) for each in results])


class _Pieces:
    """The tokens of texts that have been cut at punctuation, with a break after each piece."""

    def __init__(self, texts: list[str], languages: np.ndarray, analyzer: Analyzer) -> None:
        told, counts = with_languages(Partitions.of(Texts(Strings.of(texts), languages=languages)), analyzer)
        self.analysis = TextAnalysis(analyzer, counts)
        split = [_PUNCTUATION.split(text) for text in texts]
        owners = np.repeat(np.arange(len(texts)), list(map(len, split)))
        self.pieces = [piece for pieces in split for piece in pieces]
        self.stream = stream = self.analysis.stream(
            Texts(Strings.of(self.pieces), languages=next(iter(told)).languages[owners])
        )
        unfit = stream.is_stop | np.array([bool(_NO_LABEL.fullmatch(word)) for word in stream.words], bool)
        self.terms = np.insert(stream.term_ids, stream.starts[1:], BREAK)
        self.stop = np.insert(unfit[stream.word_ids], stream.starts[1:], True)
        self.starts = stream.starts + np.arange(len(stream.starts))
        self.owners = np.repeat(owners, np.diff(self.starts))

    def terms_of(self, text: str) -> np.ndarray:
        found = self.stream.terms.find([term for terms in self.analysis.terms(text) for term in terms])
        return found[found >= 0]

    def spelling(self, phrase: Phrase) -> str:
        """The phrase as it is most often written."""
        written: Counter[str] = Counter()
        for start in phrase.starts[:: -(-len(phrase.starts) // _SPELLINGS_COMPARED)]:
            piece = int(np.searchsorted(self.starts, start, "right")) - 1
            spans = whole_word_spans(self.pieces[piece])[start - self.starts[piece] :]
            written[" ".join(self.pieces[piece][spans[0][0] : spans[phrase.length - 1][1]].split())] += 1
        forms = Counter(text.lower() for text in written.elements())
        return min(written, key=lambda text: (-forms[text.lower()], text.isupper(), -written[text], len(text), text))
