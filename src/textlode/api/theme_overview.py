"""The topics or clusters of a selection, and its map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.api.document_map import DocumentMap
from textlode.api.field_groups import field_groups
from textlode.api.labelling import Labeller
from textlode.api.mining import Collection, Findings, sample_rows
from textlode.api.overview import Overview, Part
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.core.threads import Task
from textlode.models.base import Embeddings

DRAWN = 5_000, 800_000  # the most documents, and the most words, that a map has points for
MOST_COLOURS = 20


class ThemeOverview(Overview):
    """Its groups are the themes. A document belongs to its cluster, or to its main topic."""

    def __init__(self, selection: Selection, docs: np.ndarray, everyone: np.ndarray, findings: Findings) -> None:
        """The ``findings`` are about ``docs``, which are all or a sample of ``everyone`` who is selected."""
        super().__init__(selection, docs, len(everyone))
        model, summary = findings.model, findings.summary()
        self.kind, self.names, self.labels = model.kind, model.names_, model.labels_
        answers = findings.documents()
        self._answers = answers.select([name for name in answers.column_names if name not in ("id", "title")])
        self._rest = (findings, everyone) if len(docs) < len(everyone) else None
        self.view["themes"] = [
            {name: theme[name] for name in ("name", "words", "size", "share", "background")}
            | {"sentences": list(zip(theme["sentences"], theme["sentence_documents"], strict=True))}
            for theme in summary
        ]
        self.view["themeless"] = int(np.count_nonzero(self.labels < 0))
        if not self._rest:
            self.tables = {"summary": summary, "documents": lambda: self.part_table(Part())}

    def whole(self) -> "ThemeOverview":
        if not self._rest:
            return self
        findings, everyone = self._rest
        with progress(f"Placing all {len(everyone):,} documents", 2) as advance:
            collection = _read(self.selection, everyone)
            advance(1)
            findings = findings.extended(collection, np.searchsorted(everyone, self.docs).tolist())
            advance(1)
        overview = self._extended(everyone, findings)
        overview.view["sampled"] = len(self.docs)
        return overview

    def _extended(self, everyone: np.ndarray, findings: Findings) -> "ThemeOverview":
        return ThemeOverview(self.selection, everyone, everyone, findings)

    def documents(self) -> dict[str, list[Any]]:
        """Columns: each document's id, its theme (-1 for none), and how well it fits that theme."""
        ids = self.ids(self.docs).tolist()
        return {"id": ids, "theme": self.labels.tolist(), "score": self._answers["score"].to_pylist()}

    def title(self, group: int) -> str:
        return f"{self.kind.capitalize()}: {self.names[group]}"

    def members(self, group: int) -> np.ndarray:
        rows = np.flatnonzero(self.labels == group)
        return rows[np.argsort(-self._answers["score"].to_numpy()[rows], kind="stable")]

    def columns(self, rows: np.ndarray) -> dict[str, Any]:
        return dict(zip(self._answers.column_names, self._answers.take(rows).columns, strict=True))

    def measure(self, rows: np.ndarray) -> Record:
        counts = np.bincount(self.labels[rows] + 1, minlength=len(self.names) + 1)[1:]
        return {"counts": counts.tolist(), "shares": (counts / max(len(rows), 1)).round(4).tolist()}

    def write(self, field: str, overwrite: bool = False) -> int:
        """Store each document's theme in a keyword ``field``, and return how many have one.

        A field that they have already needs ``overwrite``.
        """
        rows, index = self.rows(Part())[1], self.selection.index
        labeller, ids, names = Labeller(index, field), self.ids(self.docs[rows]), [*self.names, None]
        if not overwrite and labeller.given().mask()[index.snapshot.require(ids)].any():
            raise InputError(
                f"These documents have the field {field!r} already. Use a new name, or replace its values."
            )
        index.update(ids.tolist(), **{labeller.field: [names[label] for label in self.labels[rows].tolist()]})
        return int(np.count_nonzero(self.labels[rows] >= 0))


class MapOverview(ThemeOverview):
    """Clusters, with a point for each document of a sample. Any other document lies at the point most like it."""

    def __init__(
        self,
        selection: Selection,
        docs: np.ndarray,
        everyone: np.ndarray,
        findings: Findings,
        drawn: np.ndarray,
        layout: DocumentMap,
    ) -> None:
        """The ``layout`` has a point for each of the documents ``drawn``, which are among ``docs``."""
        super().__init__(selection, docs, everyone, findings)
        self._map, self._drawn = layout, np.searchsorted(docs, drawn)
        x, y = layout.points.T.tolist()
        self.view["points"] = {"id": self.ids(drawn).tolist(), "title": self.captions(drawn), "x": x, "y": y}
        self.view["points"]["theme"] = self.labels[self._drawn].tolist()
        if not self._rest:
            self._places = layout.places(findings.collection.table, self._drawn, self.labels)

    def _extended(self, everyone: np.ndarray, findings: Findings) -> "MapOverview":
        return MapOverview(self.selection, everyone, everyone, findings, self.docs[self._drawn], self._map)

    def in_box(self, box: Sequence[float]) -> np.ndarray:
        points = self._map.points[self._places]
        return np.all((points >= box[:2]) & (points <= box[2:]), axis=1)

    def columns(self, rows: np.ndarray) -> dict[str, Any]:
        x, y = self._map.points[self._places[rows]].T
        return super().columns(rows) | {"x": pa.array(x), "y": pa.array(y)}

    def colouring(self, field: str) -> Record:
        """The commonest values of a ``field``: how many documents have each, and which of the points."""
        groups = field_groups(self.selection.snapshot, self.docs, field)
        commonest = groups.commonest(MOST_COLOURS)
        values = [
            {"value": str(value), "documents": len(rows), "points": np.flatnonzero(np.isin(self._drawn, rows)).tolist()}
            for value, rows in (groups.members if groups.is_ordered else commonest).items()
            if value in commonest
        ]
        return {"field": field, "distinct": len(groups.members), "values": values}


def first_themes(
    selection: Selection, kind: str, count: int | None = None, embeddings: Embeddings = False
) -> ThemeOverview:
    """So many ``topics`` or ``clusters``, or a ``map`` of those, with only the documents that they are learnt from."""
    everyone = selection.docs()
    docs = everyone if embeddings else everyone[sample_rows(len(everyone), count)]
    collection = _read(selection, docs)
    fit = collection.topics if kind == "topics" else collection.clusters
    if kind != "map":
        return ThemeOverview(selection, docs, everyone, fit(count, embeddings=embeddings))
    drawn = selection.sample(docs, *DRAWN)
    shown = replace(collection, table=collection.table.take(np.searchsorted(docs, drawn)))
    layout = Task(lambda: DocumentMap(shown, embeddings))
    if not embeddings:  # or both would embed the same documents
        layout.start()
    try:
        return MapOverview(selection, docs, everyone, fit(count, embeddings=embeddings), drawn, layout.result())
    finally:
        layout.abandon()


def _read(selection: Selection, docs: np.ndarray) -> Collection:
    with progress("Reading the documents"):
        table = selection.table(docs, selection.language_fields)
    return Collection(table, selection.snapshot.analyzer, selection.text_fields)
