"""The documents that one state of an index has and another lacks, with what matching needs to know of each."""

import os
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.threads import chunks
from textlode.index import bitsets, cells, content
from textlode.index.fields import CONTENT, ID, SOURCE
from textlode.index.rows import Rows
from textlode.index.snapshot import Snapshot
from textlode.ingest.likeness import Words
from textlode.search.context import Filter
from textlode.search.searcher import Searcher

_PASSAGE = re.compile(r"#p\d+\Z")
_MADE_ROW_ID = re.compile(r"#[0-9a-f]{16}(-\d+)?\Z")
_REPEAT = re.compile(r"#\d+\Z")
_DOCS_AT_ONCE = 4096
_CHARACTERS_COMPARED = 100_000


@dataclass(eq=False, slots=True)
class Version:
    """A document as one state of an index has it. ``rank`` is its place among the ``Versions``."""

    rank: int
    id: str
    source: str
    content: int
    message_id: bytes = cells.NULL

    @property
    def name(self) -> str:
        """What it is called within its source: nothing for a whole file, and the id for a row that has its own."""
        return self.id.removeprefix(self.source)

    @property
    def parent(self) -> str:
        """The name of the document that it is a passage of, or its own."""
        return _PASSAGE.sub("", self.name)

    @property
    def is_passage(self) -> bool:
        return self.parent != self.name

    @property
    def is_file(self) -> bool:
        """Whether it is a file or a member of an archive, and not a row or a message."""
        return self.id.startswith(self.source) and "#" not in self.parent

    @property
    def key(self) -> str | None:
        """The id that a table gives to its row or a mailbox to its message, without any number for a repeat."""
        if self.is_file or (self.id.startswith(self.source) and _MADE_ROW_ID.search(self.parent)):
            return None
        return _REPEAT.sub("", self.parent.removeprefix("#"))

    def last_parts(self, count: int) -> tuple[str, ...]:
        """The end of its id: its file's name, and the folders before that."""
        return tuple(self.id.rsplit(os.sep, count)[-count:])

    def may_be(self, other: "Version") -> bool:
        """Whether their own ids, if both have one, let them be the same document."""
        if cells.NULL not in (self.message_id, other.message_id) and self.message_id != other.message_id:
            return False
        return self.key is None or other.key in (None, self.key)


def only_in(snapshot: Snapshot, other: Snapshot) -> np.ndarray:
    """The documents that ``other`` lacks, or holds in another segment."""
    known = {reader.segment.file.reference: reader for reader in other.segments}
    found = [np.zeros(0, np.int64)]
    for span, reader in snapshot.spans():
        if (twin := known.get(reader.segment.file.reference)) is not reader:
            found.append(span.start + np.flatnonzero(reader.live & ~twin.live if twin else reader.live))
    return np.concatenate(found)


def with_content(snapshot: Snapshot, hashes: np.ndarray) -> np.ndarray:
    """The documents whose content has one of these hashes."""
    found = (
        span.start + np.flatnonzero(np.isin(reader.segment.content_hashes, hashes) & reader.live)
        for span, reader in snapshot.spans()
    )
    return np.concatenate([np.zeros(0, np.int64), *found])


def only_pairs(
    olds: Sequence[Version],
    news: Sequence[Version],
    old_key: Callable[[Version], Hashable],
    new_key: Callable[[Version], Hashable],
) -> list[tuple[Version, Version]]:
    """The old and new documents that are alone on each side in having some key other than 0."""
    sides = []
    for versions, key in (olds, old_key), (news, new_key):
        alone: dict[Hashable, Version | None] = {}
        for version in versions:
            value = key(version)
            alone[value] = None if value in alone else version
        sides.append(alone)
    return [(old, new) for value, old in sides[0].items() if value and old and (new := sides[1].get(value))]


def value_of(cell: bytes) -> bytes:
    """A cell without the way in which its number, date or flag was written."""
    return cell.partition(cells.ITEM_END)[0] if cell[:1] > cells.LIST else cell


class Versions:
    """Some documents of a snapshot, in ascending order. Each fact about them is read when it is first needed."""

    def __init__(self, snapshot: Snapshot, docs: np.ndarray) -> None:
        self.snapshot, self.docs = snapshot, docs
        found = snapshot.cells(docs, [ID, CONTENT])
        self.ids, self.contents = found[ID], content.from_cells(found[CONTENT])
        self._fields: dict[int, dict[str, Words]] = {}

    def __len__(self) -> int:
        return len(self.docs)

    def ranks_of(self, docs: np.ndarray) -> np.ndarray:
        """Each document's place here, or -1."""
        places = np.searchsorted(self.docs, docs)
        return np.where(np.append(self.docs, -2)[places] == docs, places, -1)

    @on_demand
    def all(self) -> list[Version]:
        found = self.snapshot.cells(self.docs, [SOURCE, "message_id"])
        facts = self.ids.tolist(), found[SOURCE].tolist(), self.contents.tolist(), cells.split(found["message_id"])
        return list(map(Version, range(len(self)), *facts))

    def text_hashes(self) -> list[int]:
        """A hash of each one's ``text``, or 0 if that is empty."""
        hashes = []
        for start, stop in chunks(len(self), _DOCS_AT_ONCE):
            texts = self.snapshot.cells(self.docs[start:stop], [ID, "text"])
            hashes += content.hashes(Rows(texts), ["text"]).tolist()
        return hashes

    def fields(self, version: Version) -> dict[str, Words]:
        if version.rank not in self._fields:
            self._fields[version.rank] = self.read_fields(int(self.docs[version.rank]), version, _CHARACTERS_COMPARED)
        return self._fields[version.rank]

    def read_fields(self, doc: int, like: Version, characters: int) -> dict[str, Words]:
        """The first words of each field that a document holds, if it is the same kind of thing as ``like``."""
        left_out = content.place_fields(not like.is_file, like.is_passage) | {"path", "language"}
        tokens = self.snapshot.analyzer.in_language("english").tokens
        return {
            name: [token.word for token in tokens(cells.as_text(value_of(cell))[:characters])]
            for name, cell in self.snapshot.row(doc).items()
            if name not in left_out and not name.startswith("_")
        }

    @on_demand
    def _searcher(self) -> Searcher:
        return Searcher(self.snapshot)

    def filter_for(self, ranks: Sequence[int]) -> Filter:
        return Filter(self.snapshot, bitsets.of(self.docs[list(ranks)], self.snapshot.size))

    def search(self, words: Words, among: Filter, k: int) -> list[int]:
        """The ranks of the best matches for some words."""
        request = self._searcher.request(k, plain=True)
        request.filter = among
        return self.ranks_of(np.array([hit.doc for hit in request.search(" ".join(words))], np.int64)).tolist()
