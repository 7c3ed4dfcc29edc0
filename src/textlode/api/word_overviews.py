"""The words of a selection: its statistics, a word or a dictionary looked up in it, and two of its groups compared.

Everywhere, ``clean`` is as for ``Corpus``.
"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from textlode.api.corpus import PER, Corpus
from textlode.api.field_groups import field_groups
from textlode.api.overview import Overview, Part, having
from textlode.api.selection import Selection
from textlode.core.display import Record, Records
from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.corpus.charts import law_charts
from textlode.corpus.dictionary import Dictionary
from textlode.corpus.dictionary_files import ENDINGS
from textlode.documents.names import distinct_names
from textlode.index.snapshot import Snapshot
from textlode.models.themes.name_words import readability

COUNTED = 30_000, 2_000_000  # the most documents, and the most words, in a sample
_ROWS, _MATCHES, _STRETCHES, _MOST_CHOICES = 50, 12, 100, 300
_LAST: WeakKeyDictionary[Snapshot, tuple[np.ndarray, bool, Corpus]] = WeakKeyDictionary()


def corpus_of(selection: Selection, docs: np.ndarray, clean: bool = False) -> Corpus:
    """The words of some documents. A commit keeps its last, since a user asks many things of one selection."""
    last = _LAST.get(selection.snapshot)
    if last is None or last[1] != clean or not np.array_equal(last[0], docs):
        last = _LAST[selection.snapshot] = docs, clean, _counted(selection, docs, clean)
    return last[2]


def matrix_archive(selection: Selection, clean: bool = False) -> bytes:
    """The document-term matrix as a zip file: Matrix Market, with the names of its rows and columns."""
    with TemporaryDirectory() as folder, ZipFile(content := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path in corpus_of(selection, selection.docs(), clean).matrix().save(Path(folder, "matrix.mtx")):
            archive.write(path, path.name)
    return content.getvalue()


def dictionary_text(name: str, content: bytes) -> str:
    """A dictionary's file, of any format that ``Dictionary.read`` takes, as text that ``Dictionary.parse`` takes."""
    import yaml

    ending = next((own for own in ENDINGS if name.lower().endswith(own)), ".txt")
    with TemporaryDirectory() as folder:
        (path := Path(folder, f"dictionary{ending}")).write_bytes(content)
        try:
            categories = dict(Dictionary.read(path))
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    return yaml.safe_dump(categories, default_flow_style=None, allow_unicode=True, sort_keys=False, width=1 << 30)


def _counted(selection: Selection, docs: np.ndarray, clean: bool) -> Corpus:
    with progress(f"Counting the words of {len(docs):,} documents", 2) as advance:
        table = selection.table(docs, selection.language_fields)
        advance(1)
        corpus = Corpus(table, language=selection.snapshot.analyzer, fields=selection.text_fields, clean=clean)
        advance(1)
    return corpus


class WordStatistics(Overview):
    """Sizes, Zipf's and Heaps's laws, frequent words and phrases, and the words that set the selection apart.

    Those are found against the rest of the index or, if that is large, against a sample of it.
    """

    def __init__(self, selection: Selection, clean: bool = False, first_view: bool = False) -> None:
        self._clean, everyone = clean, selection.docs()
        super().__init__(selection, selection.sample(everyone, *COUNTED) if first_view else everyone, len(everyone))
        corpus = corpus_of(selection, self.docs, clean)
        others = np.flatnonzero(selection.snapshot.live & ~selection.mask())
        reference, k = selection.sample(others, *COUNTED), 4 * _ROWS
        found = {"words": corpus.frequent_words(k, stop_words=False), "collocations": corpus.collocations(k)}
        if len(others):
            found["keywords"] = corpus.compare(_counted(selection, reference, clean), k, stop_words=False)
        tables = {name: _wordy(rows, corpus) for name, rows in found.items()}
        charts = [
            {"title": chart.title, "x": chart.x, "y": chart.y}
            | {"lines": {name: np.column_stack(line).tolist() for name, line in chart.lines.items()}}
            for chart in law_charts(corpus)
        ]
        self.view |= tables | {"summary": corpus.summary(), "charts": charts}
        self.view["reference"] = {"others": len(others), "sampled": len(reference)}
        if len(self.docs) == len(everyone):
            self.tables = {**tables, "matrix": lambda: corpus_of(selection, everyone, clean).matrix().to_arrow()}

    def whole(self) -> "WordStatistics":
        return self if self.tables else WordStatistics(self.selection, self._clean)


def _wordy(rows: Any, corpus: Corpus) -> list[Record]:
    """The first rows, without the numbers, lone letters and vague words that would crowd the top of every list."""
    words = (np.array((row.get("word") or row["words"]).split(), object) for row in rows)
    kept = [row for row, own in zip(rows, words, strict=True) if readability(own, corpus.analysis).min() == 1]
    return Records(kept[:_ROWS], column_names=rows.column_names)


class DictionaryCounts(Overview):
    """Its groups are a ``dictionary``'s categories. A document belongs to each that it has a word or phrase of."""

    def __init__(self, selection: Selection, dictionary: Dictionary, clean: bool = False) -> None:
        super().__init__(selection, docs := selection.docs(), len(docs))
        corpus = corpus_of(selection, docs, clean)
        with progress("Looking the words up"):
            self.names, counts = corpus.document_counts(dictionary)
            spread, matches = corpus.dispersion(dictionary), corpus.matches(dictionary, None)
            places = corpus.positions(dictionary).values()
        self._lengths, self._counts = corpus.lengths, counts.astype(np.min_scalar_type(counts.max()))
        self.view["categories"] = [
            row
            | {"matches": [own for own in matches if own["category"] == row["category"]][:_MATCHES]}
            | {"stretches": np.bincount(own * _STRETCHES // corpus.tokens, minlength=_STRETCHES).tolist()}
            for row, own in zip(spread, places, strict=True)
        ]
        self.tables = {"categories": spread, "matches": matches, "documents": lambda: self.part_table(Part())}

    def title(self, group: int) -> str:
        return f"Category: {self.names[group]}"

    def members(self, group: int) -> np.ndarray:
        rows = np.flatnonzero(own := self._counts[:, group])
        return rows[np.argsort(-own[rows].astype(np.int64), kind="stable")]

    def columns(self, rows: np.ndarray) -> dict[str, Any]:
        names = distinct_names(["id", "title", "tokens", *self.names])[2:]
        return dict(zip(names, [self._lengths[rows], *self._counts[rows].T.astype(np.int64, "C")], strict=True))

    def measure(self, rows: np.ndarray) -> Record:
        counts = self._counts[rows].sum(axis=0, dtype=np.int64)
        return {
            "counts": counts.tolist(),
            "rates": (counts * PER / max(self._lengths[rows].sum(), 1)).round(4).tolist(),
        }


class WordProfile(DictionaryCounts):
    """One ``word`` or phrase, which may have wildcards, with the words that stand within a ``window`` of it."""

    def __init__(self, selection: Selection, word: str, window: int = 5, clean: bool = False) -> None:
        super().__init__(selection, dictionary := Dictionary({word: [word]}), clean)
        corpus = corpus_of(selection, self.docs, clean)
        near = corpus.collocates(dictionary, window, 4 * _ROWS, stop_words=False)
        near[:] = [row for row in near if row["g2"] > 0]
        self.view["collocates"] = self.tables["collocates"] = _wordy(near, corpus)

    def title(self, group: int) -> str:
        return f"Word: {self.names[group]}"


class Comparison(Overview):
    """The words that set the documents with the value ``first`` of a ``field`` apart from those with ``second``.

    By default, ``first`` is the commonest value and ``second`` stands for all the other documents.
    """

    def __init__(
        self,
        selection: Selection,
        field: str | None = None,
        first: str | None = None,
        second: str | None = None,
        period: str | None = None,
        clean: bool = False,
    ) -> None:
        super().__init__(selection, docs := selection.docs(), len(docs))
        if not (field := field or self.usual_field(by_time=False)):
            raise InputError("These documents have no field to make groups by. Save a search or themes as a field.")
        groups = field_groups(selection.snapshot, docs, field, period)
        choices = groups.commonest(_MOST_CHOICES)
        first = first or str(next(iter(choices), ""))
        masks = np.zeros((2, len(docs)), bool)
        masks[0, having(groups, first)] = True
        masks[1] = np.isin(np.arange(len(docs)), having(groups, second)) if second else ~masks[0]
        self._masks, self.names = masks, [f"{field}: {first}", f"{field}: {second or f'not {first}'}"]
        words: list[Record] = []
        if masks.any(axis=1).all() and first != second:
            corpus, sides = corpus_of(selection, docs, clean), [[], self.names[:1], self.names[1:], self.names]
            by = [sides[code] for code in (masks[0] + 2 * masks[1]).tolist()]
            least = 2 if masks.sum(axis=1).min() >= 4 else 1  # or one long document would supply a group's words
            words = corpus.keyness(by, *self.names, k=_ROWS, content_words=True, min_documents=least)
        listed = groups.members if groups.is_ordered else choices
        self.view |= {"field": field, "first": first, "second": second, "both": int(masks.all(axis=0).sum())}
        self.view |= {"period": groups.axis.by, "periods": groups.axis.choices()} if groups.axis else {}
        self.view["choices"] = [[str(value), len(rows)] for value, rows in listed.items() if value in choices]
        self.view["sides"] = [
            {"name": name, "documents": int(mask.sum()), "words": [row for row in words if row["group"] == name]}
            for name, mask in zip(self.names, masks, strict=True)
        ]
        self.tables = {"keywords": words}

    def members(self, group: int) -> np.ndarray:
        return np.flatnonzero(self._masks[group])
