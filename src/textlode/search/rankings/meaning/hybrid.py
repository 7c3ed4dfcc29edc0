"""The blend, with sentence embeddings as well."""

from dataclasses import dataclass

from textlode.core.errors import check_number
from textlode.encoders import Encoder
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Query
from textlode.search.rankings.base import Ranking, RankingContext
from textlode.search.rankings.feedback import MOST
from textlode.search.rankings.meaning.blend import Blend
from textlode.search.rankings.meaning.fusion import Fusion
from textlode.search.rankings.meaning.latent import EXAMPLES_SHARE, moved
from textlode.search.rankings.meaning.models import nonsense
from textlode.search.rankings.meaning.query_vectors import UsesEmbeddings, query_text
from textlode.search.rankings.meaning.scores import Scores

_HITS_SHARE = 0.35
_NONSENSE_MARGIN = 0.1  # a single word is somewhat near random letters too


@dataclass(frozen=True, eq=False)
class Hybrid(Blend, UsesEmbeddings):
    """``Blend``, plus ``embeddings`` times the cosine between the query and a document's nearest passage.

    That cosine, divided by its maximum, counts as much as BM25 in choosing the examples, and the query's vector then
    moves 0.35 of the way to theirs. If the query's words find nothing, all scores are multiplied by that maximum, and
    there are no hits if the model puts the query much nearer to random letters than to any document.

    ``embed`` is a model's name or folder, or a function from a list of texts to their vectors; by default, whichever
    made the index's vectors, or else a model for its languages. ``vector`` is the query's vector, if you have made it.
    """

    embeddings: float = 1.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("embeddings", self.embeddings, zero=True, most=MOST)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        fusion, text = Fusion(Matcher(searcher.postings), query), query_text(query)
        if not self._has_vector(searcher, text):
            self._fuse(searcher, query, fusion)
            return fusion
        embeddings, function, vector = self._embedded(searcher, text)
        cosines = nearness = None
        if not self.relevant:
            cosines = embeddings.cosines(vector)
            best = Scores.of(cosines).greatest(fusion.allowed)
            nearness = Scores.of(cosines)._replace(weight=1 / (best or 1))
            if self.vector is None and not fusion.found.any():
                if isinstance(function, Encoder) and vector @ nonsense(function) > best + _NONSENSE_MARGIN:
                    return fusion
                fusion.scale = best
        examples = self._fuse(searcher, query, fusion, nearness)
        if cosines is None or len(examples.docs):
            centre = embeddings.vector_index.centre(*examples, len(vector))
            cosines = embeddings.cosines(moved(vector, centre, EXAMPLES_SHARE if self.relevant else _HITS_SHARE))
        fusion.add_cosines("[embedding]", cosines, self.embeddings)
        return fusion
