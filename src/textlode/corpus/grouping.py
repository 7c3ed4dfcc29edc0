"""The rows of a corpus's tables: its documents, or groups of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError
from textlode.core.lazy import on_demand
from textlode.core.protocols import ArrowColumn, SeriesLike
from textlode.core.values import tidy, value_of
from textlode.corpus.tokens import Tokens, compressed_rows
from textlode.documents.cells import restored
from textlode.documents.columns import to_values
from textlode.documents.groups import Groups, group_values
from textlode.documents.names import find_field
from textlode.documents.partitions import ByPartition, Partitions

By: TypeAlias = str | Iterable[Any] | None

_NAMED = 12  # values, in a message


@dataclass
class Grouping:
    """Groups of documents, which may overlap. With no ``members``, each document is a group."""

    heading: str
    values: list[Any]
    members: list[np.ndarray] | None = None
    groups: Groups | None = None  # what they were made from

    @property
    def sizes(self) -> list[int]:
        return [1] * len(self.values) if self.members is None else list(map(len, self.members))

    def to_draw(self) -> Groups:
        """Documents are drawn in their own order."""
        return self.groups or Groups({id: [row] for row, id in enumerate(self.values)}, is_ordered=True)

    def sums(self, by_document: np.ndarray) -> np.ndarray:
        if self.members is None:
            return by_document
        return np.array([by_document[rows].sum(axis=0, dtype=np.int64) for rows in self.members])

    def term_counts(self, tokens: Partitions, documents: bool = False) -> Any:
        """Groups × terms, as compressed rows: the tokens, or else the ``documents`` that have any."""
        from scipy.sparse import vstack

        if self.members is None:
            return vstack(list(tokens.each(_matrix, documents)), "csr")
        rows = np.concatenate(self.members).astype(np.int32)
        membership = compressed_rows(np.ones(len(rows), np.int64), rows, np.array(self.sizes), len(tokens))
        own = [membership[:, start:stop] for start, stop in pairwise(tokens.bounds.tolist())]
        return tokens.sum(_summed, ByPartition(own), documents).sorted_indices()

    def contrasted(self, target: Any, reference: Any) -> "Grouping":
        """All the groups, or the ``target`` alone, or it and the ``reference``. Each may be a list of values."""
        if target is None and reference is not None:
            raise InputError("A reference needs a target. Give the value of the group to compare with it.")
        if target is None:
            return self
        names, members = zip(*(self._joined(side) for side in (target, reference) if side is not None), strict=True)
        return Grouping(self.heading, list(names), list(members))

    def _joined(self, values: Any) -> tuple[Any, np.ndarray]:
        is_one = isinstance(values, str) or not isinstance(values, Iterable)
        numbers = list(map(self._number, [values] if is_one else values))
        if not numbers:
            raise InputError("A group needs at least one value.")
        names = [self.values[number] for number in numbers]
        rows = numbers if self.members is None else np.concatenate([self.members[number] for number in numbers])
        return names[0] if is_one else ", ".join(map(str, names)), np.unique(rows)

    def _number(self, value: Any) -> int:
        """A value may be typed as text, and in another letter case."""
        if value in self.values:
            return self.values.index(value)
        folded = [str(own).casefold() for own in self.values]
        if folded.count(typed := tidy(str(value)).casefold()) == 1:
            return folded.index(typed)
        known = ", ".join(map(str, self.values[:_NAMED])) + (", ..." if len(self.values) > _NAMED else "")
        raise InputError(f"No {self.heading} is {value!r}. Choose from: {known}")


def _matrix(tokens: Tokens, documents: bool) -> Any:
    matrix = tokens.matrix
    values = np.ones_like(matrix.data) if documents else matrix.data
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def _summed(tokens: Tokens, membership: Any, documents: bool) -> Any:
    return membership @ _matrix(tokens, documents)


class Metadata:
    """The fields of a corpus's documents: a table, one in partitions, or texts, which have none."""

    def __init__(self, docs: Any) -> None:
        self.docs = Partitions.of(docs)

    @on_demand
    def names(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.docs.each(_column_names))))

    def grouping(self, by: By, period: str | None = None) -> Grouping:
        """The groups ``by`` a field or a list of values. For None, the documents, by id or else by position."""
        if by is None and period is not None:
            raise InputError("A period groups documents by a date. Name the field that has it, with by= or --by.")
        heading = "id" if by is None else self._field(by) if isinstance(by, str) else "group"
        if heading == "id":
            return Grouping("id", self._values("id") if "id" in self.names else list(range(len(self.docs))))
        values = self._values(heading) if isinstance(by, str) else _listed(by)
        if len(values) != len(self.docs):
            raise InputError(f"by needs a value for each of the {len(self.docs):,} documents, and has {len(values):,}.")
        groups = group_values(values, period)
        members = (groups.is_ordered and period is None and _by_whole_number(values)) or groups.members
        if not members:
            raise InputError(f"No document has a value for {heading!r}.")
        return Grouping(heading, list(members), list(map(np.array, members.values())), groups)

    def _field(self, name: str) -> str:
        if not self.names and name != "id":
            raise InputError(f"Plain texts have no field {name!r}. Give by a list with a value for each.")
        return name if name == "id" else find_field(self.names, name)

    def _values(self, name: str) -> list[Any]:
        return list(chain.from_iterable(self.docs.each(_column, name)))


def _column_names(docs: pa.Table | list[str]) -> list[str]:
    return docs.column_names if isinstance(docs, pa.Table) else []


def _column(table: pa.Table, name: str) -> list[Any]:
    return to_values(restored(table.select([name]))[name])


def _by_whole_number(values: list[Any]) -> dict[int, list[int]]:
    """Nothing, unless all are whole numbers. A table lists each year or code, where a chart has decades or ranges."""
    rows: dict[int, list[int]] = {}
    for row, value in enumerate(map(value_of, values)):
        if isinstance(value, Real) and value % 1 == 0:
            rows.setdefault(value if isinstance(value, bool) else int(value), []).append(row)  # type: ignore[call-overload]
        elif value is not None and value == value:
            return {}
    return dict(sorted(rows.items()))


def _listed(values: Any) -> list[Any]:
    if isinstance(values, ArrowColumn):
        return values.to_pylist()
    if isinstance(values, SeriesLike):
        return values.to_list()
    return list(values) if isinstance(values, Iterable) else [values]
