"""BM25, feedback and LSI as one ranking."""

from dataclasses import dataclass
from itertools import pairwise

from textlode.core.errors import check_number
from textlode.index.vector_store.vector_index import Cosines
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import AnyTerm, Leaf, Query, Words, leaf_language, leaves
from textlode.search.rankings.base import Ranking, RankingContext
from textlode.search.rankings.feedback import MARKED_WEIGHT, MOST, Feedback, Learning, expansion, weighted
from textlode.search.rankings.meaning.fusion import Fusion
from textlode.search.rankings.meaning.latent import moved
from textlode.search.rankings.meaning.scores import Scores
from textlode.search.rankings.meaning.spaces import LsiSpace

_WEIGHT = 0.6
_SHARPNESS = 10  # where one document stands out, it is the only example that counts


@dataclass(frozen=True)
class Blend(Learning):
    """BM25 of the expanded query, plus ``lsi`` times the cosine in LSI space, each divided by its maximum.

    Neighbouring words of the query also score as a phrase, with the weight ``pairs``. The examples are the ``relevant``
    documents or, if there are none, the best ``documents`` so far, weighted by score¹⁰. Their ``terms`` strongest words
    join the query, with 0.6 of its weight (twice its weight if they were marked), and its vector moves three quarters
    of the way to theirs.
    """

    documents: int = 5
    terms: int = 40
    lsi: float = 0.6
    pairs: float = 0.12

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("documents", self.documents, zero=True, whole=True, most=MOST)
        check_number("terms", self.terms, zero=True, whole=True, most=MOST)
        check_number("lsi", self.lsi, zero=True, most=MOST)
        check_number("pairs", self.pairs, zero=True, most=MOST)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        fusion = Fusion(Matcher(searcher.postings), query)
        self._fuse(searcher, query, fusion)
        return fusion

    def _fuse(self, searcher: RankingContext, query: Query, fusion: Fusion, nearness: Scores | None = None) -> Feedback:
        """Add the words' and LSI's scores. ``nearness``, of up to 1, gets an equal say in choosing the examples."""
        words, examples = leaves(query.root), self.marked(searcher.snapshot)
        fusion.exclude(examples)
        pairs = _pairs(query, words, self.pairs)
        scores = fusion.word_scores([*words, *pairs])
        if not self.relevant:
            first = nearness._replace(known=fusion.scaled(scores)) if nearness else Scores(scores)
            examples = weighted(fusion.leaders(first, self.documents), _SHARPNESS).joined(examples)
        related = expansion(searcher, examples, words, self.terms, MARKED_WEIGHT if self.relevant else _WEIGHT)
        fusion.add_words([*words, *pairs, *related], 1, fusion.word_scores(related, scores))
        if self.lsi and (len(examples.docs) or scores.any()):
            space = LsiSpace.of(searcher)
            vector = space.locate(words)[0]
            vector = moved(vector, space.vector_index.centre(*examples, len(vector)))
            fusion.add_cosines("[lsi]", Cosines(space.vector_index.cosines(vector)), self.lsi)
        return examples


def _pairs(query: Query, words: list[Leaf], weight: float) -> list[Leaf]:
    """The query's bare words that were typed side by side, as phrases (Metzler and Croft 2005)."""
    bare = [leaf for leaf in words if type(leaf) in (Words, AnyTerm) and not leaf.field] if weight else []
    terms = {(leaf.label, leaf_language(leaf)): leaf.terms[0] for leaf in bare if leaf.terms}
    return [
        Words((terms[left.word, own], terms[right.word, own]), f"[{left.word} {right.word}]", weight=weight)
        for own in sorted({language for _, language in terms})
        for left, right in pairwise(query.tokens)
        if (left.word, own) in terms and (right.word, own) in terms
    ]
