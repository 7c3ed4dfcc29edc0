"""Relations along links: by the ontology's rule, or by clauses that FOIL learns from examples."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix, hstack

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.extract.phrases import Phrases
from textlode.extract.text import Text
from textlode.kernels.sparse import SparseRows
from textlode.knowledge.ontology import Relation
from textlode.links.addresses import address
from textlode.links.foil import FOIL
from textlode.links.graph import LinkGraph
from textlode.links.relations import Predicates, View, link_views
from textlode.models.vectorizer import Vectorizer
from textlode.reading.reader import read


class Link(NamedTuple):
    """``subject`` and ``object`` are pages, and ``page`` is the one that says so."""

    subject: int
    object: int
    page: int
    evidence: str | None
    method: str
    confidence: float


class Site:
    """The pages and their links. ``members`` marks the pages of each class, those of its subclasses included."""

    def __init__(self, pages: pa.Table, members: dict[str, np.ndarray]) -> None:
        self.pages, self.members, self.graph = pages, members, LinkGraph.of(pages)
        self.anchors = self.graph.anchors.tolist()

    def related(self, name: str, relation: Relation) -> Iterator[Link]:
        examples = self._examples(relation.examples) if relation.examples else None
        for subject, other in sorted(examples or ()):
            yield Link(subject, other, subject, None, "example", 1.0)
        sources, targets = self.graph.sources, self.graph.targets
        for direction, subjects, objects in ("out", sources, targets), ("in", targets, sources):
            if relation.link not in (direction, "either"):
                continue
            possible = self.members[relation.subject][subjects] & self.members[relation.object][objects]
            if relation.anchor:
                possible &= self._worded(relation.anchor)
            methods, confidence = np.full(len(possible), "link", object), possible.astype(float)
            if examples is not None:
                head = f"{name}({'A, B' if direction == 'out' else 'B, A'}) :- link_to(A, B)"
                pairs = zip(subjects.tolist(), objects.tolist(), strict=True)
                positive = np.array([pair in examples for pair in pairs], bool)
                known = possible & np.isin(subjects, [subject for subject, _ in examples])
                methods, confidence = self._learn(head, positive, known)
                confidence *= possible & (positive | ~known)
            for link in np.flatnonzero(confidence >= 0.5).tolist():
                ends = int(subjects[link]), int(objects[link]), int(sources[link])
                yield Link(*ends, self.anchors[link], methods[link], float(confidence[link]))

    def _worded(self, words: list[str]) -> np.ndarray:
        text, worded = Text(self.anchors), np.zeros(len(self.anchors), bool)
        worded[np.searchsorted(text.starts, Phrases(words).find(text)[:, 0], "right") - 1] = True
        return worded

    def _learn(self, head: str, positive: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each link's best clause and its confidence. The other links of an example's subject count against."""
        methods = np.full(len(known), head, object)
        if not (positive & known).any():
            return methods, np.zeros(len(known))
        learner = FOIL().fit(self._views, positive, known)
        for rule in sorted(learner.rules_, key=lambda rule: rule.confidence):
            methods[rule.holds(self._views)] = f"{head}, {rule.body}"
        return methods, learner.confidences(self._views)

    @cached_property
    def _views(self) -> list[View]:
        words, classes = _words(self.pages, "has_"), csr_matrix(np.column_stack(list(self.members.values())))
        pages = Predicates(SparseRows.of(hstack([classes, words.truth.to_scipy()])), [*self.members, *words.names])
        return link_views(pages, self.graph, _words(self.anchors, "anchor_"))

    def _examples(self, path: Path) -> set[tuple[int, int]]:
        """Pairs of pages, from a table whose columns ``from`` and ``to`` hold their ids or URLs."""
        columns = [self.pages[name].to_pylist() for name in ("url", "id") if name in self.pages.column_names]
        numbers = {address(str(name)): page for column in columns for page, name in enumerate(column) if name}
        rows = list(read(path, text=["from"]))
        ends = [[numbers.get(address(str(row.get(end))), -1) for end in ("from", "to")] for row in rows]
        pairs = {(subject, other) for subject, other in ends if min(subject, other) >= 0}
        if not pairs:
            raise InputError(f"No row of {path} names two of these pages. Its columns from and to hold ids or URLs.")
        if missing := sum(min(pair) < 0 for pair in ends):
            notice(
                f"{missing:,} of the {len(rows):,} examples in {path} name a page that is not here, and are left out."
            )
        return pairs


def _words(docs: pa.Table | list[str], prefix: str) -> Predicates:
    vectorizer = Vectorizer(weighting="boolean")
    try:
        rows = vectorizer.fit_rows(docs)
    except InputError:  # there are no words
        return Predicates(SparseRows.of(np.zeros((len(docs), 1))), [prefix])
    return Predicates(rows, [prefix + word for word in vectorizer.get_feature_names_out()])
