"""Topics, clusters and duplicates of files, tables or an index, as records that lead back to the documents."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Unpack, cast

import numpy as np
import pyarrow as pa

from textlode.analysis import Analyzer
from textlode.api.index import Index
from textlode.api.predicting import mixture_columns, theme_columns
from textlode.api.sources import SourceOptions, load_documents
from textlode.core.display import Record, Records, Section, Shown
from textlode.core.errors import InputError, checks_options
from textlode.core.overwriting import is_index
from textlode.core.protocols import DocumentsLike, StrPath
from textlode.documents.batches import to_table
from textlode.documents.cells import restored
from textlode.documents.columns import from_values, to_records, to_values, with_column
from textlode.documents.names import SHEET_TEXT, field_name, find_field, text_fields
from textlode.documents.partitions import ByRow
from textlode.documents.sheets import as_sheet
from textlode.documents.spool import Spool
from textlode.documents.table_partitions import TablePartitions, rows_of
from textlode.documents.written import public
from textlode.evaluate.clustering import score_clusters
from textlode.models.documents import Fields, field_weights, language_of, read_texts
from textlode.models.themes.clusterer import Clusterer, ClusterOptions
from textlode.models.themes.duplicates import THRESHOLD, find_duplicates
from textlode.models.themes.sampling import sample_rows as sample_rows
from textlode.models.themes.topic_model import TopicModel, TopicOptions
from textlode.reading.formats import TABLES
from textlode.search.context import Where

_TABLE_TYPES = (*TABLES, "ndjson", "xlsx", "xlsm", "xlsb", "xls", "ods")
# These say where a record is, or follow from its text.
_NOT_COMPARED = ("id", "path", "folder", "url", "sheet", SHEET_TEXT, "parent", "page", "language", "html", "links")


@dataclass
class Collection:
    """Documents to mine, and the index that they came from, if any. Missing ids are positions, from 0."""

    table: pa.Table | TablePartitions
    language: str | Analyzer = "auto"
    fields: Fields = None
    index: Index | None = None
    fields_given: bool = False  # The user chose them, so duplicates are told by them alone.

    @classmethod
    def of(
        cls, source: DocumentsLike, where: Where = None, *, language: str | None = None, fields: Fields = None
    ) -> "Collection":
        """The ``fields`` of a ``source``: an index's documents that match ``where``, or any other documents."""
        if isinstance(source, Index):
            return cls._made(source.shards(where), source, language, fields)
        if where is not None:
            raise InputError("where picks documents from an Index. Add these documents to one first.")
        return cls._made(to_table(source), None, language_of(source, language), fields)

    @classmethod
    @checks_options(*SourceOptions.__annotations__)
    def read(
        cls,
        paths: Sequence[StrPath],
        where: str | None = None,
        *,
        language: str | None = None,
        fields: Fields = None,
        **reading: Unpack[SourceOptions],
    ) -> "Collection":
        """The ``fields`` of the files, folders or indexes at ``paths``. ``reading`` has options of ``read``."""
        index = Index.open(paths[0]) if len(paths) == 1 and is_index(paths[0]) else None
        return cls._made(load_documents(paths, where, **reading), index, language, fields)

    @classmethod
    def _made(
        cls, table: pa.Table, index: Index | None, language: str | Analyzer | None, fields: Fields
    ) -> "Collection":
        if not len(table):
            raise InputError("There are no documents to mine.")
        if "id" not in table.column_names:
            table = with_column(table, "id", from_values(list(map(str, range(len(table))))))
        if given := bool(fields):
            fields = {find_field(table.column_names, name): weight for name, weight in field_weights(fields).items()}
        elif index is not None and "text" not in table.column_names:
            fields = text_fields({name: index.fields.get(name) for name in table.column_names}) or field_weights(None)
        return cls(table, language_of(table if index is None else index, language), fields or None, index, given)

    @checks_options(*TopicOptions.__annotations__)
    def topics(self, n_topics: int | None = None, **options: Unpack[TopicOptions]) -> "Findings":
        """Fit a ``TopicModel``, which takes ``n_topics`` and the ``options``."""
        model = TopicModel(n_topics, language=self.language, fields=self.fields, **options)
        return Findings(self, model.fit(self.table))

    @checks_options(*ClusterOptions.__annotations__)
    def clusters(self, n_clusters: int | None = None, **options: Unpack[ClusterOptions]) -> "Findings":
        """Fit a ``Clusterer``, which takes ``n_clusters`` and the ``options``."""
        model = Clusterer(n_clusters, language=self.language, fields=self.fields, **options)
        return Findings(self, model.fit(self.table))

    def duplicates(self, threshold: float = THRESHOLD) -> list[Record]:
        """A record for each document in a group of near-duplicates, the earliest of each group first.

        ``threshold`` is how alike two texts must be, from 0 to 1. Their numbers must agree and so, unless the
        collection was given its ``fields``, must the other fields of a table's rows.
        """
        others = None if self.fields_given else self._own_fields
        groups = find_duplicates(self.table, threshold, language=self.language, fields=self.fields, other_fields=others)
        captions, ids = iter(self.captions([row for group in groups for row in group.documents])), self.values("id")
        records: Records[Record] = Records(column_names=["group", "id", "duplicate_of", "similarity", "title"])
        records += [
            {
                "group": number,
                "id": ids[row],
                "duplicate_of": ids[group.documents[0]] if place else None,
                "similarity": similarity,
                "title": next(captions),
            }
            for number, group in enumerate(groups)
            for place, (row, similarity) in enumerate(zip(group.documents, group.similarities, strict=True))
        ]
        return records

    def _own_fields(self, rows: np.ndarray) -> list[Record]:
        """What these records say besides their text. A file's fields only say where it is and how it was read."""
        left_out = {*_NOT_COMPARED, *map(field_name, field_weights(self.fields))}
        names = [name for name in self.table.column_names if field_name(name) not in left_out]
        if not names or not len(rows):
            return [{}] * len(rows)
        records = to_records(restored(rows_of(self.table, rows).select(names)))
        return [record if record.pop("filetype", "csv") in _TABLE_TYPES else {} for record in records]

    def values(self, field: str) -> list[Any]:
        """One ``field`` of every document."""
        name = find_field(self.table.column_names, field)
        table = restored(self.table.select([name])) if isinstance(self.table, pa.Table) else self.table
        return to_values(table[name])

    def captions(self, rows: list[int]) -> list[str]:
        """The start of each of these documents: its title, or else its first words."""
        return read_texts(rows_of(self.table, rows), self.fields).openings(one_field=True)

    def check_writable(self, field: str, overwrite: bool = False) -> Index:
        """Refuse, before any long work, a field that ``write`` could not set."""
        if self.index is None:
            raise InputError("Only an index can be written to. Give one index as the source, or save a table with -o.")
        if not field.strip() or field == "id" or self.index.fields.get(field, "keyword") != "keyword":
            raise InputError(f"{field!r} cannot hold these values. Choose a new name for the field.")
        if not overwrite and field in self.table.column_names and self.table[field].null_count < len(self.table):
            raise InputError(f"These documents have the field {field!r} already. Choose another name, or --overwrite.")
        return self.index

    def write(self, field: str, values: list[Any], overwrite: bool = False) -> None:
        """Set a keyword ``field`` of the index to ``values``, one a document. One in use needs ``overwrite``."""
        self.check_writable(field, overwrite).update(self.values("id"), **{field: values})

    def write_duplicates(self, field: str, duplicates: list[Record], overwrite: bool = False) -> None:
        """Give each copy the id of its original, in a keyword field of the index."""
        originals = {record["id"]: record["duplicate_of"] for record in duplicates}
        self.write(field, [originals.get(id) for id in self.values("id")], overwrite)


@dataclass
class Findings(Shown):
    """A fitted model beside its documents. Rename and merge through ``model``."""

    collection: Collection
    model: TopicModel | Clusterer

    def extended(self, whole: Collection, rows: Sequence[int]) -> "Findings":
        """These themes for every document of a ``whole`` collection, in which this one's are at ``rows``.

        With the rows that ``sample_rows`` gives, the result is that of mining the whole collection in one call. So a
        first view needs to read only the sample.
        """
        return Findings(whole, copy(self.model).extend(whole.table, rows))

    def summary(self, examples: int = 3) -> list[Record]:
        """A record for each topic or cluster, with its sentences, and so many typical ``examples``."""
        ids, best = self.collection.values("id"), [theme.documents[:examples] for theme in self.model.themes_]
        captions = iter(self.collection.captions([row for rows in best for row in rows]))
        return Records(
            {
                self.model.kind: theme.number,
                "name": theme.name,
                "size": theme.size,
                "share": round(theme.share, 4),
                "coherence": None if theme.coherence is None else round(theme.coherence, 3),
                "words": theme.words,
                "documents": [ids[row] for row in rows],
                "titles": [next(captions) for _ in rows],
                "sentences": theme.sentences,
                "sentence_documents": [ids[row] for row in theme.sentence_documents],
                "background": theme.background,
            }
            for theme, rows in zip(self.model.themes_, best, strict=True)
        )

    def sections(self) -> Iterator[Section]:
        yield from self.model.sections()
        sentences = [
            {self.model.kind: theme["name"] if not place else "", "id": id, "sentence": sentence}
            for theme in self.summary(0)
            for place, (id, sentence) in enumerate(zip(theme["sentence_documents"], theme["sentences"], strict=True))
        ]
        if sentences:
            yield "Typical sentences", sentences

    def documents(self, all_fields: bool = False) -> Any:
        """Each document's id, cluster or main topic, its name, a score, and for topics the whole mixture.

        With ``all_fields``, the source's own columns stand in place of the id. The result is a table or, if
        those columns are on a cluster, a ``Spool``.
        """
        model, table = self.model, self.collection.table
        if isinstance(model, Clusterer):
            columns = theme_columns(model, model.labels_, model.scores_)
        else:
            columns = theme_columns(model, model.labels_, model.mixtures_.max(axis=1))
            columns |= mixture_columns(model.mixtures_)
        if all_fields and isinstance(table, TablePartitions):
            return Spool(table.each(_with_answers, ByRow(pa.table(columns))))
        if all_fields:
            return public(as_sheet(table, columns))
        title = {"title": table["title"]} if "title" in table.column_names else {}
        return pa.table({"id": table["id"]} | columns | title)

    def trends(self, field: str, by: str | None = None) -> list[Record]:
        """For each value of a ``field``, or ``by`` period: its documents, and each theme's share under its name."""
        trends = self.model.trends(self.collection.values(field), cast(Any, by))
        key = "value" if field == "documents" else field
        names = [f"{name} ({self.model.kind})" if name in (key, "documents") else name for name in self.model.names_]
        return Records(
            {key: trend.value, "documents": trend.documents}
            | {name: round(share, 4) for name, share in zip(names, trend.shares, strict=True)}
            for trend in trends
        )

    def tree(self) -> list[Record]:
        """The hierarchy from its root down. A leaf has its topic's or cluster's number as its node."""
        tree, names = self.model.hierarchy()
        sizes = [theme.size for theme in self.model.themes_]
        for left, right in tree.children:
            sizes.append(sizes[left] + sizes[right])
        return Records(
            {"node": node, "parent": parent if parent >= 0 else None, "name": names[node], "size": sizes[node]}
            | {"branch": branch}
            for node, parent, branch in tree.walk()
        )

    def related_terms(self, word: str, count: int | None = 10) -> list[Record]:
        """The ``count`` words that are closest to ``word`` or, with None, all."""
        if not isinstance(self.model, TopicModel):
            raise InputError("Related terms come from topics, not from clusters.")
        related = self.model.related_terms(word, len(self.model.term_weights_) if count is None else count)
        return Records({"word": other, "score": round(score, 4)} for other, score in related)

    def score(self, field: str) -> Record:
        """NMI, ARI and purity against the known classes in a ``field``."""
        return score_clusters(self.collection.values(field), self.model.labels_.tolist())

    def write(self, field: str, overwrite: bool = False) -> None:
        """Store each document's cluster or main topic in a ``field`` of the index. One in use needs ``overwrite``."""
        names = [*self.model.names_, None]
        self.collection.write(field, [names[label] for label in self.model.labels_.tolist()], overwrite)


def _with_answers(table: pa.Table, answers: pa.Table) -> pa.Table:
    return as_sheet(table, dict(zip(answers.column_names, answers.columns, strict=True)))
