"""Where a query's words stand in a document, and the passage that shows them best."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from textlode.analysis.characters import TABLES
from textlode.analysis.markup import shown_text, written_spans
from textlode.analysis.tokenizer import index_spans
from textlode.documents.names import FILE_NAME, TABLE_NAME
from textlode.index import cells
from textlode.index.fields import ID
from textlode.index.joined_text import OWN_TEXT, TEXT, part_offsets
from textlode.index.languages import Language
from textlode.index.marked_up import MARKUP, is_marked_up
from textlode.index.postings import WIDTH_SHIFT, Field, Postings
from textlode.search.execution.patterns import Matches, find_pattern
from textlode.search.execution.replaced_cells import ReplacedCells
from textlode.search.query.tree import Leaf, Pattern, Words
from textlode.search.query.words import split_query
from textlode.search.results.passage import ANY, HEADER, find_passage

SNIPPET_LENGTH = 200  # characters
_LAST_RESORTS = ("title", "anchors")  # one is shown anyway, and the other is what other pages say
_WHOLE = 1 << 40
_UNUSED_POSITION, _ROOM = 1 << 30, 1 << 16  # past those of any document; and how many one new value may take


class Snippet(str):
    """A passage of one field, exactly as stored. ``snippet[start:stop]`` is a match for each pair in ``matches``.

    ``offset`` is where the passage starts in the text of ``field``.
    """

    field: str | None = None
    offset: int = 0
    _edges: Sequence[int] = ()

    @property
    def matches(self) -> list[tuple[int, int]]:
        """In order, and with those that overlap joined."""
        joined: list[tuple[int, int]] = []
        for start, stop in sorted(zip(self._edges[::2], self._edges[1::2], strict=True)):
            if joined and start < joined[-1][1]:
                joined[-1] = joined[-1][0], max(stop, joined[-1][1])
            else:
                joined.append((start, stop))
        return joined


_Found = tuple[np.ndarray, np.ndarray]  # the keys and the marks that ``find_passage`` takes of one document
_NONE, _NO_MARKS, _NO_SPANS = Snippet(), np.zeros((0, 3), np.int64), np.zeros((0, 2), np.int32)
_NOTHING = np.zeros(0, np.int64), _NO_MARKS
_TABLES = TABLES.ctypes.data


def _shown_in(field: str, row: dict[str, bytes]) -> tuple[str, int]:
    """The field in which users see another, and where it starts there. A file's name is in its path or its id."""
    if field in (FILE_NAME, TABLE_NAME):
        for whole in ("path", ID):
            if (start := cells.as_text(row.get(whole, b"")).rfind(cells.as_text(row[field]))) >= 0:
                return whole, start
    return field, 0


class Highlighter:
    """Finds one query's matches in documents, from the positions in the index."""

    def __init__(self, postings: Postings, leaves: Iterable[Leaf]) -> None:
        self.postings, self.leaves = postings, list(leaves)
        terms = dict.fromkeys([term for leaf in self.leaves for term in leaf.terms])
        self._numbers = dict(zip(terms, range(len(terms)), strict=True))
        self._lists = postings.find(list(terms))
        self._whole_patterns = [leaf for leaf in self.leaves if type(leaf) is Pattern]
        self._matches: dict[Pattern, Matches] = {}
        self._patterns: dict[tuple[str, int], np.ndarray] = {}
        self._replaced = ReplacedCells.of(postings.snapshot)

    def _pattern(self, field: str, is_part: int) -> np.ndarray:
        if (field, is_part) not in self._patterns:
            pattern = []
            for leaf in self.leaves:
                if type(leaf) is not Pattern and (leaf.field in (None, field) or (is_part and leaf.field == TEXT)):
                    slop = leaf.slop if isinstance(leaf, Words) else ANY
                    pattern += [len(leaf.terms), slop, *map(self._numbers.__getitem__, leaf.terms)]
            self._patterns[field, is_part] = np.array(pattern, np.int64)
        return self._patterns[field, is_part]

    def _find(self, number: int, doc: int) -> tuple[_Found, list[Field]]:
        """What one of a segment's documents has of the query, and in which fields."""
        keys, fields = self.postings.positions(self._lists, number, doc)
        if not self._whole_patterns:
            return (keys, _NO_MARKS), fields
        marks, head = [], self.postings.snapshot.bases[number] + doc << 32
        for place, leaf in enumerate(self._whole_patterns):
            if leaf not in self._matches:
                self._matches[leaf] = find_pattern(self.postings, leaf)
            found = self._matches[leaf]
            own = slice(*np.searchsorted(found.keys, [head, head + (1 << 32)]))
            firsts = found.keys[own] - head
            marks.append(np.column_stack([firsts, found.lasts[own], np.full(len(firsts), place)]))
        return (keys, np.concatenate(marks)), fields

    def _as_updated(
        self, doc: int, row: dict[str, bytes], found: _Found, fields: list[Field]
    ) -> tuple[dict[str, bytes], _Found, list[Field]]:
        """The same with new values in place of those that ``update`` replaced. Their words get unused positions."""
        snapshot, (keys, marks), fields = self.postings.snapshot, found, list(fields)
        replaced = self._replaced.fields_of(doc)
        for number, name in [(number, field[0]) for number, field in enumerate(fields) if field[0] in replaced]:
            row = row | {name: cells.split(snapshot.cells(np.array([doc]), [name])[name])[0]}
            fields[number] = name, 0, (base := _UNUSED_POSITION + number * _ROOM)
            language = Language(snapshot.analyzer, snapshot.language(doc))
            own = self._find_in(cells.as_text(row[name]), language, base)
            keys, marks = np.concatenate([keys, own[0]]), np.concatenate([marks, own[1]])
        return row, (keys, marks), fields

    def _find_in(self, text: str, language: Language, base: int) -> _Found:
        """``_find`` for a text that is not indexed, and whose first word is taken to stand at ``base``."""
        words = split_query(text)[:_ROOM]
        places = [(at, *own) for at, word in enumerate(words, base) for own in ((word.word, 1), *word.wholes)]
        terms = language.terms([spelling for _, spelling, _ in places])
        known = {(at, term): width for (at, _, width), term in zip(places, terms, strict=True) if term in self._numbers}
        keys = [at << 32 | width << WIDTH_SHIFT | self._numbers[term] for (at, term), width in known.items()]
        marks = [
            (at, at + len(leaf.slots) - 1, place)
            for place, leaf in enumerate(self._whole_patterns)
            for at in {at for at, _ in known}
            if all(any((own, term) in known for term in slot.terms) for own, slot in enumerate(leaf.slots, at))
        ]
        return np.array(keys, np.int64), np.array(marks, np.int64).reshape(-1, 3)

    def _spans(self, field: str, row: dict[str, bytes], text: str, has_matches: bool) -> np.ndarray:
        """Where in a field's text the words stand that it was indexed by, if those may not be its cell's."""
        indexed = cells.as_text(row[OWN_TEXT]) if OWN_TEXT in row and field == TEXT and has_matches else text
        has_markup = is_marked_up(row, field) and self.postings.snapshot.fields.get(field) == "text"
        spans, wholes = index_spans(shown_text(indexed) if has_markup else indexed)
        spans = spans[: len(spans) - len(wholes)]
        return np.ascontiguousarray(written_spans(indexed, spans), np.int32) if has_markup else spans

    def _passage(self, place: Field, row: dict[str, bytes], found: _Found, length: int) -> tuple[int, Snippet]:
        (field, is_part, base), (keys, marks) = place, found
        content, spans = row.get(field, b""), _NO_SPANS
        text = cells.as_text(content)
        if OWN_TEXT in row or MARKUP in row or content >= cells.LIST:
            content, spans = b"", self._spans(field, row, text, len(keys) > 0)
        pattern, out = self._pattern(field, is_part), np.empty(HEADER + 2 * (len(keys) + len(marks)), np.int64)
        vocabulary = len(self._numbers)
        size = find_passage(keys, base, pattern, vocabulary, marks, content, spans, _TABLES, len(text), length, out)
        shown, start, stop, *edges = out[:size].tolist()
        snippet = Snippet(text[start:stop])
        snippet.field, snippet.offset, snippet._edges = field, start, edges
        return shown, snippet

    def _in_text(self, row: dict[str, bytes], fields: list[Field]) -> dict[str, int]:
        """The parts of a joined text whose matches are shown in it, and where they start. A query may name others."""
        if OWN_TEXT not in row:
            return {}
        named = {"title", *(leaf.field for leaf in self.leaves)}
        return part_offsets(row, (name for name, is_part, _ in fields if is_part and name not in named))

    def _with_id(self, doc: int, row: dict[str, bytes], fields: list[Field]) -> dict[str, bytes]:
        """The row, with the id if a match may be shown in it."""
        if any(name in (ID, FILE_NAME, TABLE_NAME) for name, _, _ in fields):
            return row | {ID: self.postings.snapshot.id(doc).encode()}
        return row

    def passages(self, doc: int, row: dict[str, bytes]) -> Iterator[Snippet]:
        """The whole of each field that has a match."""
        found, fields = self._find(*self.postings.snapshot.locate(doc))
        if self._replaced:
            row, found, fields = self._as_updated(doc, row, found, fields)
        row = self._with_id(doc, row, fields)
        offsets = self._in_text(row, fields)
        edges: dict[str, list[int]] = {}
        for field in fields:
            shown, whole = self._passage(field, row, found, _WHOLE)
            if shown:
                name, start = (TEXT, offsets[field[0]]) if field[0] in offsets else _shown_in(field[0], row)
                edges.setdefault(name, []).extend(edge + start for edge in whole._edges)
        edges.pop(TABLE_NAME, None)  # a table in an archive, which no field of its rows names
        for name, own in edges.items():
            whole = Snippet(cells.as_text(row.get(name, b"")))
            whole.field, whole._edges = name, own
            yield whole

    def snippet(self, doc: int, row: dict[str, bytes], length: int = SNIPPET_LENGTH) -> Snippet:
        """The passage with the most different matches and then the longest, or else the start of the longest field."""
        number, local = self.postings.snapshot.locate(doc)
        found, fields = self._find(number, local)
        if self._replaced:
            row, found, fields = self._as_updated(doc, row, found, fields)
        names = self.postings.snapshot.segments[number].segment.text_weights
        best, most = _NONE, (0, 0)
        for resort in range(3):
            row = self._with_id(doc, row, fields) if resort == 2 else row
            for field in fields:
                if (field[0] in _LAST_RESORTS if field[0] in names else 2) == resort:
                    shown, passage = self._passage(field, row, found, length)
                    if (shown, len(passage)) > most:
                        best, most = passage, (shown, len(passage))
            if most[0]:
                if OWN_TEXT in row and (start := self._in_text(row, fields).get(best.field or "")) is not None:
                    best.field, best.offset = TEXT, best.offset + start
                elif resort == 2:
                    name, start = _shown_in(best.field or "", row)
                    best.field, best.offset = None if name == TABLE_NAME else name, best.offset + start
                return best
        filled = [name for name, cell in row.items() if name in names and cells.as_text(cell)]
        longest = max(filled, key=lambda name: (name not in _LAST_RESORTS, len(row[name])), default="")
        return self._passage((longest, 0, 0), row, _NOTHING, length)[1] if longest else Snippet()
