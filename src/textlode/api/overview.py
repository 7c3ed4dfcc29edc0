"""What Explore's results share: each names some groups of documents, which can be listed, kept and broken down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.api.field_groups import field_groups, grouping_fields, time_fields
from textlode.api.jobs import Report
from textlode.api.selection import Selection
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.core.values import cell_text, value_of
from textlode.documents.columns import from_values, to_values, with_column
from textlode.documents.groups import Groups
from textlode.index import cells
from textlode.index.fields import ID
from textlode.kernels.strings import Strings
from textlode.models.documents import read_texts

MOST_VALUES = 12  # of a field with no order, in a chart
_WHOLE_OPENING = 65  # characters; a longer one may have been cut
_NAME = re.compile(r"(?=.*[^\W\d_]{3})[^/\\#]{1,30}")
_SURVEYED, _FEWEST_APART = 2000, 0.05  # documents; the share of them that a field's commonest value must leave


@dataclass(frozen=True)
class Part:
    """Some of an overview's documents: those that meet every condition that is given."""

    group: int | None = None  # the number of a theme, a category or a side of a comparison
    field: str | None = None
    period: str | None = None
    value: str | None = None  # of the field, as a breakdown names it
    outside: bool = False  # those that the field's breakdown leaves off its chart
    box: Sequence[float] | None = None  # on the map: left, top, right and bottom


class Overview(Report):
    """Findings about the documents ``docs`` of a ``selection``, at one commit. A *row* is a position in ``docs``.

    A first view of a large selection covers only a sample, and ``whole`` then covers the rest too.
    """

    names: Sequence[str] = ()  # of the groups

    def __init__(self, selection: Selection, docs: np.ndarray, selected: int) -> None:
        self.selection, self.docs = selection, docs
        super().__init__({"selected": selected, "sampled": len(docs), "counted": len(docs)})
        self.view |= {"commit": selection.snapshot.manifest.generation, "fields": grouping_fields(selection.snapshot)}

    def whole(self) -> "Overview":
        """The same findings, counted in every selected document."""
        return self

    def members(self, group: int) -> np.ndarray:
        """A group's rows, the most typical first."""
        raise NotImplementedError

    def columns(self, rows: np.ndarray) -> dict[str, Any]:
        """What was found in each of these documents."""
        return {}

    def measure(self, rows: np.ndarray) -> Record:
        """What was found in these documents together."""
        return {}

    def in_box(self, box: Sequence[float]) -> np.ndarray:
        raise InputError("Only a map has boxes.")

    def breakdown(self, field: str | None = None, period: str | None = None) -> Record | None:
        """The findings for each ``period`` of a ``field``, or its commonest values. By default, by time.

        ``outside`` counts the documents whose values are not among those, and ``blank`` those that have none.
        """
        if not (field := field or self.usual_field()):
            return None
        groups = field_groups(self.selection.snapshot, self.docs, field, period)
        values = [
            {"value": str(value), "documents": len(rows)} | self.measure(np.array(rows, np.int64))
            for value, rows in groups.chart(MOST_VALUES).items()
        ]
        blank = len(self.docs) - len(set().union(*groups.members.values()))
        time = {"period": groups.axis.by, "periods": groups.axis.choices()} if groups.axis else {}
        known = {"field": field, "ordered": groups.is_ordered, "distinct": len(groups.members), "blank": blank}
        return known | time | {"outside": len(groups.outside(MOST_VALUES)), "values": values}

    def breakdown_table(self, field: str | None = None, period: str | None = None) -> list[Record]:
        """A record for each group and each value of the ``field``, also those that its chart leaves out."""
        if not (field := field or self.usual_field()):
            raise InputError("These documents have no date, nor any field whose values repeat.")
        records = []
        for value, rows in field_groups(self.selection.snapshot, self.docs, field, period).table().items():
            figures = self.measure(np.array(rows, np.int64))
            records += [
                {"value": value, "documents": len(rows), "name": name}
                | {figure.removesuffix("s"): own[number] for figure, own in figures.items()}
                for number, name in enumerate(self.names)
            ]
        return records

    def rows(self, part: Part) -> tuple[str, np.ndarray]:
        """A name for a ``part``, and its rows, less any whose documents have since been deleted."""
        if self.view["counted"] < self.view["selected"]:
            raise InputError("This first view covers a sample. Ask for the whole result, and take the part of that.")
        names, rows = [], np.arange(len(self.docs))
        if part.group is not None:
            if not 0 <= part.group < len(self.names):
                raise InputError(f"This result has {len(self.names)} groups, numbered from 0.")
            names, rows = [self.title(part.group)], self.members(part.group)
        if part.field and (part.outside or part.value is not None):
            groups = field_groups(self.selection.snapshot, self.docs, part.field, part.period)
            others = "stray dates" if groups.axis else "other values"
            names.append(f"{part.field}: {others if part.outside else part.value}")
            rows = rows[np.isin(rows, groups.outside(MOST_VALUES) if part.outside else having(groups, part.value))]
        if part.box:
            names.append("Box on the map")
            rows = rows[self.in_box(part.box)[rows]]
        if (now := self.selection.index.snapshot) is not self.selection.snapshot:
            rows = rows[now.find(self.ids(self.docs[rows])) >= 0]
        return ", ".join(names) or "All", rows

    def title(self, group: int) -> str:
        """What a group is called where it stands alone, as in a chip."""
        return self.names[group]

    def listing(self, part: Part, k: int = 15) -> Record:
        """A ``part`` as a kept set, with the ids, titles and dates of its ``first`` ``k`` documents."""
        name, rows = self.rows(part)
        docs, snapshot = self.docs[rows[:k]], self.selection.snapshot
        first: list[Record] = [
            {"id": snapshot.id(doc), "title": title}
            for doc, title in zip(docs.tolist(), self.captions(docs), strict=True)
        ]
        for column in snapshot.cells(docs, time_fields(snapshot)[:1]).values():
            for record, value in zip(first, map(cells.decode, cells.split(column)), strict=True):
                record["date"] = None if value is None else str(value_of(value) or value)[: len("2024-03-31")]
        return self.selection.keep(name, self.docs[rows]) | {"first": first}

    def part_table(self, part: Part) -> pa.Table:
        """A row for each document of a ``part``, in the order of its listing."""
        rows = self.rows(part)[1]
        docs, snapshot = self.docs[rows], self.selection.snapshot
        columns = {"title": from_values(self.captions(docs))} | self.columns(rows)
        own = snapshot.table(docs, [ID, *self.view["fields"]])
        table = pa.table({ID: own[ID]} | columns)
        for name in own.column_names[1:]:
            table = with_column(table, f"{name} (field)" if name in columns else name, own[name])
        return table

    def ids(self, docs: np.ndarray) -> Strings:
        return self.selection.snapshot.cells(docs, [ID])[ID]

    def captions(self, docs: np.ndarray) -> list[str]:
        """Each document's title, or else its first words, after its id if that is a name such as 1861-Lincoln."""
        table = self.selection.table(docs)
        openings = read_texts(table, self.selection.text_fields).openings(one_field=True)
        titles = to_values(table["title"]) if "title" in table.column_names else [None] * len(docs)
        names = (f"{id}: " if _NAME.fullmatch(id) else "" for id in table["id"].to_pylist())
        return [
            cell_text(title).strip() or name + (f"{words.rsplit(' ', 1)[0]}…" if len(words) > _WHOLE_OPENING else words)
            for title, name, words in zip(titles, names, openings, strict=True)
        ]

    def usual_field(self, by_time: bool = True) -> str | None:
        """The first field that tells these documents apart and that most of them have; one of time first, or last."""
        snapshot, docs = self.selection.snapshot, self.docs[:: 1 + len(self.docs) // _SURVEYED]

        def merit(field: str) -> tuple[bool, bool, bool]:
            groups = field_groups(snapshot, docs, field)
            sizes = sorted(map(len, groups.members.values()))
            return sum(sizes[:-1]) > _FEWEST_APART * len(docs), 2 * sum(sizes) > len(docs), bool(groups.axis) == by_time

        return max(self.view["fields"], key=merit, default=None)


def having(groups: Groups, value: str | None) -> list[int]:
    """The rows that have a ``value``, which is spelled as a breakdown spells it."""
    return [row for own, rows in groups.members.items() if str(own) == value for row in rows]
