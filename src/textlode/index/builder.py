"""Builds one segment from documents, on all cores. Merging is building again, from the stored fields."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from textlode.analysis import Analyzer
from textlode.core.threads import parallel_map, thread_count
from textlode.index import content, extents, fields
from textlode.index.array_file import Contents
from textlode.index.columns import Column
from textlode.index.document_languages import document_languages
from textlode.index.field_lists_writer import FieldLists
from textlode.index.filled import Filled
from textlode.index.inversion import Inversion, TextCells, TokenRun
from textlode.index.joined_text import kind_weights
from textlode.index.languages import Sizes
from textlode.index.length_codes import length_codes
from textlode.index.lexicon import write_entries, write_terms
from textlode.index.manifest import Manifest
from textlode.index.postings_writer import write_postings
from textlode.index.rows import Rows, joined
from textlode.index.store import Blocks, StoreWriter
from textlode.index.string_lists import sorted_hashes
from textlode.index.visible import visible_fields
from textlode.index.words import NewWords

PIECE_BYTES = 2 << 20
_BYTES_A_FIELD = 1 << 15  # of a piece, since each field of each piece costs some calls
_BYTES_A_THREAD = 1 << 18
# Finding ids takes eight bytes a document. A small index makes them in memory; a large one maps them from disk.
_SEGMENTS_WITHOUT_KEYS = 8
_WITHOUT_COLUMNS = 1 << 18  # bytes. A smaller segment's columns are made from its stored fields when they are needed.
_SHORT_TEXT = 48  # a text field whose mean length is at most this gets a column, as a keyword would

Job = Callable[[], Any]


def _cut(pieces: Sequence[Rows], count: int) -> list[tuple[int, int]]:
    """Split pieces into up to ``count`` runs of about equal size."""
    ends = np.cumsum([piece.size for piece in pieces])
    cuts = np.searchsorted(ends, ends[-1] * np.arange(1, count) / count) + 1
    return list(pairwise(sorted({0, *cuts.tolist(), len(pieces)})))


def _mingled(*lists: Sequence[Job]) -> list[Job]:
    """The jobs of all lists, with those of each spread evenly and in their order."""
    placed = [(place / len(jobs), job) for jobs in lists for place, job in enumerate(jobs)]
    return [job for _, job in sorted(placed, key=itemgetter(0))]


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


class SegmentBuilder:
    def __init__(
        self, rows: list[Rows], manifest: Manifest, analyzer: Analyzer, threads: int | None, older: int
    ) -> None:
        """Takes ``rows`` over and empties the list, so that their memory is free before the postings need it.

        ``older`` is how many segments come before this one.
        """
        self.size = sum(given.size for given in rows)
        self.threads = min(thread_count(threads), self.size // _BYTES_A_THREAD + 1)
        names = dict.fromkeys(name for given in rows for name in given.columns)
        piece_bytes = min(max(PIECE_BYTES, _BYTES_A_FIELD * len(names)), self.size // self.threads + 1)
        self.pieces = [piece for given in rows for piece in given.pieces(piece_bytes, len(given))]
        self.count = sum(map(len, rows))
        self.manifest, self.analyzer, self.older = manifest, analyzer, older
        self.stored = [name for name in names if name not in (fields.ID, fields.SOURCE, fields.CONTENT)] or ["text"]
        self.text_weights = {
            name: manifest.weight(name)
            for name, kind in manifest.fields.items()
            if kind == fields.TEXT and name in names
        }
        self.visible = dict.fromkeys(visible_fields(names, manifest.fields), 1)
        self.weights = self.text_weights | self.visible
        self.copies = kind_weights(self.weights, self.weights).astype(np.int32)
        rows.clear()
        self.notes: list[str] = []
        self.contents = Contents({"count": self.count, "size": self.size, "stored": self.stored, "text": self.weights})
        self.contents.info["visible"] = list(self.visible)

    def _run(self, *jobs: Job) -> list[Any]:
        return parallel_map(lambda job: job(), jobs, self.threads)

    def build(self) -> Contents:
        languages = document_languages(self.pieces, self.manifest, self.threads)
        by_piece = list(zip(self.pieces, np.split(languages, self._firsts()[1:]), strict=True))
        runs = [by_piece[start:stop] for start, stop in _cut(self.pieces, self.threads)]
        token_runs = parallel_map(self._split, runs, self.threads)
        blocks = parallel_map(partial(Blocks, numbers=_numbered(self.stored)), self.pieces, self.threads)
        store, columns = StoreWriter(blocks), self._choose_columns(blocks)
        # Columns need the GIL and compression does not, so they take turns. Short jobs come last, to end together.
        (words, inversion), lengths, *results = self._run(
            partial(self._find_terms, token_runs),
            partial(self._write_lengths, token_runs, languages),
            self._write_ids,
            *_mingled(
                [partial(self._write_column, number, *column) for number, column in enumerate(columns.items())],
                [partial(store.compress, number) for number in range(len(blocks))],
            ),
        )
        self.notes += chain.from_iterable(filter(None, results))
        store.write(self.contents)
        del store, blocks, by_piece, runs, columns, token_runs
        self.pieces.clear()
        outside = inversion.terms_in(self._field_lists.other_kinds)
        occurrences, starts = inversion.occurrences(self.threads), inversion.starts
        forms = words.firsts, words.codes
        lists, offsets = write_postings(occurrences, starts, forms, lengths, self.manifest.codec, self.threads)
        self.contents.put("postings", *lists)
        write_entries(self.contents, words.terms, offsets)
        self._field_lists.write(occurrences, starts, outside, self.threads)
        return self.contents

    def _split(self, pieces: Sequence[tuple[Rows, np.ndarray]]) -> TokenRun:
        """Split some pieces into words, given their documents' languages. This sets a stored field of theirs."""
        run, numbers = TokenRun(sum(piece.size for piece, _ in pieces), self.copies), _numbered(self.weights)
        for piece, languages in pieces:
            run.add(TextCells.of(piece, numbers, self.visible), languages)
        run.count()
        return run

    def _find_terms(self, token_runs: Sequence[TokenRun]) -> tuple[NewWords, Inversion]:
        """Write the words of all runs. Returns them, and what sorts the runs' tokens by their terms."""
        tokens = token_runs[0].words
        numbers = [np.arange(len(tokens)), *(tokens.add(run.words.strings) for run in token_runs[1:])]
        counts = np.bincount(np.concatenate(numbers), np.concatenate([run.counts for run in token_runs]))
        words = NewWords(tokens.strings, counts, self.analyzer)
        words.write(self.contents)
        write_terms(self.contents, words.terms)
        return words, Inversion(token_runs, [words.entries.take(own, axis=1) for own in numbers], len(words.terms))

    def _write_ids(self) -> None:
        ids = joined(self.pieces, fields.ID)
        self.contents.put_strings("ids", ids)
        if self.older >= _SEGMENTS_WITHOUT_KEYS:
            self.contents.put("ids.keys", sorted_hashes(ids))
        if any(fields.CONTENT in piece.columns for piece in self.pieces):
            self.contents.put("content", content.from_cells(joined(self.pieces, fields.CONTENT)))

    def _choose_columns(self, blocks: Sequence[Blocks]) -> dict[str, list[tuple[int, Filled]]]:
        """The fields that get a column, each with its cells in each piece that has it."""
        counts, sizes = sum(run.cell_counts for run in blocks), sum(run.cell_bytes for run in blocks)
        names, unfilled = [fields.SOURCE], []
        for name, count, size in zip(self.stored, np.asarray(counts).tolist(), np.asarray(sizes).tolist(), strict=True):
            kind = self.manifest.fields.get(name, fields.STORED)
            if not count:
                unfilled.append(name)
            elif kind != fields.STORED and (kind != fields.TEXT or size <= _SHORT_TEXT * count):
                names.append(name)
        found: dict[str, list[tuple[int, Filled]]] = {name: [] for name in names}
        for first, piece in zip(self._firsts(), self.pieces, strict=True):
            for name in piece.columns.keys() & found.keys():
                found[name].append((first, piece.filled(name)))
        self.contents.info.update(columns=names, unfilled=unfilled)
        return found

    def _write_column(self, number: int, name: str, runs: list[tuple[int, Filled]]) -> list[str]:
        """Returns a note on the values that do not fit the field, if there are any."""
        kind, is_stored = self.manifest.fields.get(name), self.size >= _WITHOUT_COLUMNS or name == fields.SOURCE
        if not is_stored and all(fields.all_fit(run.cells, kind) for _, run in runs):
            return []
        docs, cells = Filled.concatenate(runs)
        column = Column.of(cells, kind)
        if len(docs) < self.count:
            self.contents.put(f"column{number}.gaps", extents.narrowed(np.diff(docs, prepend=0)), compress=True)
        column.write(self.contents, f"column{number}")
        return column.misfits(name, kind)

    def _firsts(self) -> list[int]:
        """The number of each piece's first document."""
        return [0, *accumulate(map(len, self.pieces[:-1]))]

    def _write_lengths(self, token_runs: Sequence[TokenRun], languages: np.ndarray) -> np.ndarray:
        """Write each extent's and each document's length in words. Returns the latter, over its language's mean."""
        pieces = zip(self._firsts(), (kinds for run in token_runs for kinds in run.lengths), strict=True)
        runs = [(kind, first, docs, lengths) for first, own in pieces for kind, docs, lengths in own]
        sections = extents.by_kind(runs, len(self.copies))
        for name, section in zip(extents.SECTIONS, sections, strict=True):
            self.contents.put(name, extents.narrowed(section), compress=True)
        self._write_breaks(sections, token_runs)
        self._field_lists = FieldLists(self.contents, sections, languages)
        lengths, weights = np.zeros(self.count, np.int64), kind_weights(self.weights, self.text_weights)
        for kind, first, docs, own in runs:
            if weight := int(weights[kind]):
                lengths[first:][docs] += weight * own.astype(np.int64)
        coded = length_codes(lengths, languages)
        for name, section in coded._asdict().items():
            self.contents.put(f"lengths.{name}", section)
        lengths = coded.values[coded.codes]
        sizes = Sizes.of(languages, lengths)
        self.contents.info["languages"] = sizes.rows
        return lengths / sizes.mean_lengths[languages]

    def _write_breaks(self, sections: list[np.ndarray], token_runs: Sequence[TokenRun]) -> None:
        """Write where the items of lists end, if any text field holds lists."""
        pieces = zip(self._firsts(), (kinds for run in token_runs for kinds in run.item_ends), strict=True)
        ends = [(kind, docs + first, words) for first, own in pieces for kind, docs, words in own]
        if ends:
            self.contents.put("breaks", extents.Extents(self.count, sections, self.copies).breaks(ends))
