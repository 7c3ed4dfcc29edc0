"""Values set by ``update`` whose documents are gone. They wait here, for export or for that content to return."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from textlode.index import cells, content
from textlode.index.array_file import Contents
from textlode.index.columns import Column
from textlode.index.fields import CONTENT, ID, SOURCE
from textlode.index.side_columns import SideColumn
from textlode.index.snapshot import Snapshot
from textlode.ingest.versions import Version, Versions
from textlode.kernels.strings import Strings, StringTable

if TYPE_CHECKING:
    import pyarrow as pa

ATTACHMENT = "orphans"
EXCERPT, VECTORS = "_excerpt", "_vectors"
_FACTS = (ID, SOURCE, CONTENT, EXCERPT)
_EXCERPT_CHARACTERS = 200


@dataclass
class Orphans:
    """A row for each lost document: its id, source, content hash and first words, and a cell for each set field."""

    columns: dict[str, Strings]

    @classmethod
    def stored(cls, snapshot: Snapshot) -> "Orphans":
        if not (file := snapshot.attachments.get(ATTACHMENT)):
            return cls(dict.fromkeys(_FACTS, Strings.of([])))
        with file.parsing():
            columns = {name: file.strings(f"column{number}") for number, name in enumerate(file.info["names"])}
        file.require(columns.keys() >= set(_FACTS) and len(set(map(len, columns.values()))) == 1)
        return cls(columns)

    @classmethod
    def of(cls, snapshot: Snapshot, docs: np.ndarray, values: Mapping[str, Strings]) -> "Orphans":
        """The values of some documents that are about to go."""
        facts = snapshot.cells(docs, [ID, SOURCE, CONTENT])
        texts = (snapshot.row(doc).get("text", b"") for doc in docs.tolist())
        excerpts = Strings.of([cells.as_text(text)[:_EXCERPT_CHARACTERS] for text in texts])
        return cls(facts | {EXCERPT: excerpts, **values})

    @classmethod
    def without_documents(cls, values: Sequence[tuple[str, Strings, Strings]]) -> "Orphans":
        """Values of which nothing is known but their fields and the ids that they were set for."""
        ids = StringTable(Strings.concatenate(own for _, own, _ in values)).strings
        columns = dict.fromkeys(_FACTS, cells.nulls(len(ids))) | {ID: ids}
        for name, own, column in values:
            columns[name] = SideColumn.empty().updated(own, Column.of(column, None)).apply(ids, cells.nulls(len(ids)))
        return cls(columns).compact()

    @classmethod
    def concatenate(cls, parts: Sequence["Orphans"]) -> "Orphans":
        names = dict.fromkeys(name for part in parts for name in part.columns)
        return cls({name: Strings.concatenate(part[name] for part in parts) for name in names})

    def __len__(self) -> int:
        return len(self.columns[ID])

    def __getitem__(self, name: str) -> Strings:
        return self.columns[name] if name in self.columns else cells.nulls(len(self))

    @property
    def fields(self) -> list[str]:
        return [name for name in self.columns if name not in _FACTS]

    @property
    def hashes(self) -> np.ndarray:
        return content.from_cells(self[CONTENT])

    def filled(self, name: str) -> np.ndarray:
        """A mask of the rows that have a value in a field."""
        return cells.first_bytes(self[name]) != cells.NULL[0]

    def heirs(self, candidates: Versions, are_new: bool) -> tuple[np.ndarray, Strings]:
        """Some rows, and for each the id of a document with its content. One of the same name is preferred.

        A row with an id of its own keeps it, unless the candidates ``are_new`` in its table or its successor.
        """
        hashes = self.hashes
        rows = np.flatnonzero(np.isin(hashes, candidates.contents) & (hashes > content.EMPTY))[::-1]  # the last first
        facts = rows.tolist(), self[ID].take(rows).tolist(), self[SOURCE].take(rows).tolist(), hashes[rows].tolist()
        lost = list(map(Version, *facts))
        sources = {version.content: version.source for version in candidates.all}
        votes = Counter((version.source, sources[version.content]) for version in lost)
        tables = {old: new for (old, new), count in votes.items() if are_new and (count > 1 or old == new)}
        keys: list[Callable[[Version, str | None], Hashable]] = [
            lambda version, _: version.id,
            lambda version, _: (version.key, version.last_parts(1)),
            lambda version, _: version.key,
            lambda _, table: table,
        ]
        heirs: dict[int, str] = {}
        for key in keys:
            taken, groups = set(heirs.values()), defaultdict(list)
            for version in reversed(candidates.all):
                if version.id not in taken:
                    groups[version.content, key(version, version.source)].append(version.id)
            for version in lost:
                if version.rank not in heirs and (
                    ids := groups[version.content, key(version, tables.get(version.source))]
                ):
                    heirs[version.rank] = ids.pop()
        return np.array(list(heirs), np.int64), Strings.of(list(heirs.values()))

    def clear(self, name: str, rows: np.ndarray) -> None:
        choice = np.arange(len(self))
        choice[rows] = len(self)
        self.columns[name] = Strings.concatenate([self[name], cells.nulls(1)]).take(choice)

    def compact(self) -> "Orphans":
        """Without the rows and the fields that hold no value."""
        masks = {name: mask for name in self.fields if (mask := self.filled(name)).any()}
        rows = np.flatnonzero(np.any(list(masks.values()), axis=0)) if masks else np.zeros(0, np.int64)
        return Orphans({name: self[name].take(rows) for name in (*_FACTS, *masks)})

    def without_text(self) -> "Orphans":
        """Without what was made from the documents' text."""
        kept = {name: column for name, column in self.columns.items() if name != VECTORS}
        return Orphans(kept | {EXCERPT: cells.nulls(len(self))}).compact()

    def contents(self) -> Contents | None:
        """The attachment, or None if there is nothing to keep."""
        contents = Contents({"names": list(self.columns), "count": len(self)})
        for number, column in enumerate(self.columns.values()):
            contents.put_strings(f"column{number}", column)
        return contents if len(self) else None

    def to_arrow(self) -> "pa.Table":
        """The rows as users see them. If a set field has the name of another column, that one starts with ``_``."""
        import pyarrow as pa

        shown = {name: cells.to_arrow(column) for name, column in self.columns.items() if name != CONTENT}
        names = [name if name[1:] in shown or name not in (SOURCE, EXCERPT, VECTORS) else name[1:] for name in shown]
        return pa.table(list(shown.values()), names)


def count(snapshot: Snapshot) -> int:
    """How many lost documents have values waiting."""
    return snapshot.attachments[ATTACHMENT].info["count"] if ATTACHMENT in snapshot.attachments else 0
