"""The best ranking that can answer at once. Better ones are prepared in the background."""

import threading
import time

from textlode.api.jobs import Job
from textlode.core.display import counted
from textlode.core.errors import TextlodeError
from textlode.core.threads import Mutex
from textlode.encoders.sources import is_local
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.merge import missing
from textlode.index.vector_store.names import PREFIX
from textlode.index.vector_store.store import VectorStore
from textlode.search.rankings.meaning.embeddings import Embeddings
from textlode.search.rankings.meaning.spaces import SLOW_TOKENS, LsiSpace
from textlode.search.searcher import Searcher

GRACE = 3.0  # the seconds that a commit's searches may wait, in all, for what is stored to be loaded
_MOST_EMBEDDED = 2000  # documents. More are a job that the user should start.
_EMBEDDING = Mutex()


def sample_query(snapshot: Snapshot) -> str:
    """Some words that the index has."""
    texts = snapshot.texts(int(snapshot.live.argmax())) if snapshot.count else []
    return " ".join(text[:100] for text, _ in texts[:3])


class Readiness:
    """What one commit can rank by. Nothing is downloaded, and a large index is given no latent space that it lacks.

    Attributes:
        ranking: ``bm25``, then ``blend`` once there is a latent space, then ``hybrid`` once all documents have vectors.
        note: why the index's vectors are not used, if it has some.
    """

    def __init__(self, searcher: Searcher) -> None:
        self.searcher, self.ranking = searcher, "bm25"
        self.note: str | None = None
        self.loaded = threading.Event()
        self._deadline = time.monotonic() + GRACE
        self.job = Job(self._run)

    def wait(self) -> str:
        """The ``ranking``, after a short wait for it to settle, so that one question seldom gets two answers."""
        self.loaded.wait(max(self._deadline - time.monotonic(), 0))
        return self.ranking

    def _run(self) -> None:
        try:
            self._prepare()
        except TextlodeError as error:
            self.note = f"Only {self.ranking} is available. {error}"
        finally:
            self.loaded.set()

    def _prepare(self) -> None:
        searcher, snapshot = self.searcher, self.searcher.snapshot
        if not snapshot.count:
            return
        embeddings = searcher.open_embeddings()
        model = embeddings.info.get("model")
        is_quick = snapshot.count * snapshot.mean_length <= SLOW_TOKENS
        if not (is_quick or model or VectorStore(searcher.directory, snapshot, PREFIX + LsiSpace.name).header):
            return
        self._try("blend")
        if not model:
            return
        pairs = zip(snapshot.segments, embeddings.vector_index.segments, strict=True)
        waiting = sum(len(missing(*pair)) for pair in pairs)
        if waiting > _MOST_EMBEDDED or not is_local(model, embeddings.info.get("revision")):
            cause = f"{waiting:,} documents have none" if waiting > _MOST_EMBEDDED else f"{model} is not downloaded"
            self.note = f"The vectors are not used: {cause}. Run 'textlode embed', and start this server again."
            return
        if waiting:
            self.note = f"The vectors are not used until {counted(waiting, 'new document')} can be embedded."
            self.loaded.set()
        with _EMBEDDING:  # and not the searcher's lock, which blend needs meanwhile
            embeddings = searcher.open_embeddings() if waiting else embeddings  # with what an earlier commit's job made
            embeddings.fill(embeddings.function(None))
        searcher.vectors(Embeddings, lambda: embeddings)
        self._try("hybrid")
        self.note = None

    def _try(self, ranking: str) -> None:
        """Run a ranking once, which loads its vectors, model and kernels, and then offer it."""
        words = sample_query(self.searcher.snapshot)
        LsiSpace.of(self.searcher)
        self.searcher.request(1, ranking=ranking, plain=True).search(words).total  # noqa: B018
        self.ranking = ranking
