"""BM25, feedback and LSI as one ranking."""

from dataclasses import dataclass

import numpy as np

from textlode.search.feedback import Examples, Learning, check_setting, expansion, top_examples
from textlode.search.matching import Matcher
from textlode.search.meaning.fusion import Fusion
from textlode.search.meaning.latent import moved
from textlode.search.meaning.spaces import LsiSpace
from textlode.search.query import Query, leaves
from textlode.search.ranking import Ranking
from textlode.search.searcher import Searcher

_SHARPNESS = 10  # where one document stands out, it is the only example that counts


@dataclass(frozen=True)
class Blend(Learning):
    """BM25 of the expanded query, plus ``lsi`` times the cosine in LSI space, each divided by its maximum.

    The examples are the ``relevant`` documents or, if there are none, BM25's best ``documents``, weighted by
    score¹⁰. Their ``terms`` strongest words join the query with as much weight as its own have, and its vector moves
    three quarters of the way to theirs.
    """

    documents: int = 5
    terms: int = 40
    lsi: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        check_setting("documents", self.documents, whole=True)
        check_setting("terms", self.terms, whole=True)
        check_setting("lsi", self.lsi)

    def for_query(self, searcher: Searcher, query: Query) -> Ranking:
        fusion = Fusion(Matcher(searcher.postings), query)
        self._fuse(searcher, query, fusion)
        return fusion

    def _fuse(
        self, searcher: Searcher, query: Query, fusion: Fusion, cosines: np.ndarray | None = None, weight: float = 0
    ) -> Examples:
        """Add the words' and LSI's scores. ``cosines`` get a say of that ``weight`` in choosing the examples."""
        words, examples = list(leaves(query.root)), self.marked(searcher.snapshot)
        fusion.exclude(examples)
        scores = first = fusion.word_scores(words)
        if not self.relevant:
            if cosines is not None:
                first = fusion.scaled(scores) + weight * fusion.scaled(cosines)
            examples = top_examples(first, fusion.candidates(first), self.documents, _SHARPNESS).joined(examples)
        related = expansion(searcher.postings, examples, words, self.terms)
        fusion.add_words([*words, *related], 1, scores + fusion.word_scores(related))
        if self.lsi and (len(examples.docs) or scores.any()):
            space = LsiSpace.of(searcher)
            vector = space.locate(words)[0]
            vector = moved(vector, space.cloud.centre(*examples, len(vector)))
            fusion.add_cosines("[lsi]", space.cloud.cosines(vector), self.lsi)
        return examples
