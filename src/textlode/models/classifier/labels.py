"""Labels as people give them, and back."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Protocol, runtime_checkable

import numpy as np

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.core.protocols import ArrowColumn, SeriesLike
from textlode.core.unicode import normalized
from textlode.kernels.sparse import SparseRows
from textlode.models.classifier.label_cells import unpacked
from textlode.vectors.targets import Targets, read_weights

_SEVERAL = (list, tuple, set, frozenset, np.ndarray)
_SHOWN = 5


@runtime_checkable
class _Array(Protocol):
    """An array of NumPy, PyTorch or the like."""

    def tolist(self) -> Any: ...


@dataclass
class Labels:
    """The labels of ``total`` documents. Those numbered in ``rows`` have labels, and ``targets`` holds them."""

    classes: np.ndarray
    targets: Targets
    rows: np.ndarray
    total: int
    form: str  # how they were given: "single", "list" or "matrix"

    def weighted(self, sample_weight: Any) -> "Labels":
        """With a weight for each document. One of weight zero loses its label."""
        rows, classes, targets = self.targets.with_weights(read_weights(sample_weight, self.total)[self.rows])
        return replace(self, classes=self.classes[classes], targets=targets, rows=self.rows[rows])


def read_labels(labels: Any, known: np.ndarray | None = None) -> Labels:
    """Read a label or a list of labels for each document, or a 0/1 matrix.

    Null and blank labels mean unlabelled. Labels that differ only in case or spacing are one class, spelled in the
    most common way. Classes are sorted; if some are ``known``, those come first, as they are.
    """
    if _is_sparse(labels) or _is_zero_one(labels):
        targets = Targets.of_matrix(labels if _is_sparse(labels) else np.asarray(labels, bool))
        return Labels(np.arange(targets.count), targets, np.arange(len(targets)), len(targets), "matrix")
    values = label_values(labels)
    several = any(issubclass(kind, _SEVERAL) for kind in set(map(type, values)))
    try:
        cells = [tuple(value) if isinstance(value, _SEVERAL) else (value,) for value in values] if several else values
        counts = Counter(chain.from_iterable(cells) if several else cells)
    except TypeError as error:
        raise InputError("A label is a string or a number. Give one, or a list of them, for each document.") from error
    spellings: dict[str, list[Any]] = {}
    for value, _ in counts.most_common():
        spellings.setdefault(label_key(value), []).append(value)
    spellings.pop("", None)
    if known is None and (merged := [each for each in spellings.values() if len(each) > 1]):
        shown = "; ".join(" = ".join(map(repr, each)) for each in merged[:_SHOWN])
        notice(f"Labels that differ only in case or spacing count as one: {shown}.")

    names = [] if known is None else known.tolist()
    taken = set(map(label_key, names))
    new = [each[0] for key, each in spellings.items() if key not in taken]
    if not all(isinstance(name, int | float | np.number | np.bool_) for name in [*names, *new]):
        names, new = list(map(str, names)), [" ".join(str(name).split()) for name in new]
    names += sorted(new)
    number_of = {label_key(name): number for number, name in enumerate(names)}
    numbers = {value: number_of[key] for key, each in spellings.items() for value in each}
    distinct = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    members = [sorted({numbers[v] for v in (cell if several else [cell]) if v in numbers}) for cell in distinct]
    labelled = np.array(
        [bool(each) or (several and not cell) for each, cell in zip(members, distinct, strict=True)], bool
    )
    cell_of_row = np.fromiter(map(distinct.__getitem__, cells), np.int64, len(cells))
    rows, indices = np.flatnonzero(labelled[cell_of_row]), np.fromiter(chain.from_iterable(members), np.int32)
    by_cell = SparseRows(np.cumsum([0, *map(len, members)]), indices, np.ones(len(indices), np.float32), len(names))
    matrix = by_cell.take(cell_of_row[rows])
    targets = Targets(matrix, bool((matrix.lengths != 1).any()))
    return Labels(np.array(names), targets, rows, len(values), "list" if several else "single")


def label_values(labels: Any) -> list[Any]:
    """A column of labels from any library, as a list. A cell such as ``"['a', 'b']"`` becomes a list itself."""
    if isinstance(labels, str | bytes | Mapping) or not isinstance(labels, Iterable):
        raise InputError(f"Expected a list with a label for each document, not {type(labels).__name__}.")
    column: Any = labels
    column = column.toarray() if _is_sparse(column) else column
    if getattr(column, "ndim", 1) == 2:
        column = np.asarray(column)
        column = column[:, 0] if column.shape[1] == 1 else column
    if isinstance(column, ArrowColumn):
        return unpacked(column.to_pylist())
    if isinstance(column, SeriesLike):
        return unpacked(column.to_list())
    return unpacked(column.tolist() if isinstance(column, _Array) else list(column))


def label_key(value: Any) -> str:
    """The same string for all spellings of a label, and the empty one for no label."""
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return " ".join(normalized("NFKC", str(value)).casefold().split())


def check_trainable(labels: Labels, documents: int) -> None:
    """Refuse labels that nothing can be learnt from, and point out those that little can."""
    targets = labels.targets
    if labels.total != documents:
        raise InputError(f"There are {documents:,} documents but {labels.total:,} labels. Give one for each document.")
    if not targets.sizes.any():
        raise InputError("No document has a label. Label a few examples of each class.")
    if targets.count == 1 and not targets.multilabel:
        raise InputError(f"Every label is {labels.classes.tolist()[0]!r}: one class. Add examples of another.")
    if targets.count > 50 and targets.sizes.max() == 1:
        raise InputError("Every document has a label of its own. Check that the labels are not ids or texts.")


def listed(scores: np.ndarray, classes: np.ndarray) -> list[list[Any]]:
    """For each row, the classes that score above zero, best first."""
    rows, columns = np.nonzero(scores > 0)
    names = classes[columns[np.lexsort((-scores[rows, columns], rows))]].tolist()
    return [names[start:stop] for start, stop in pairwise(np.searchsorted(rows, np.arange(len(scores) + 1)).tolist())]


def _is_zero_one(labels: Any) -> bool:
    """Whether labels are a matrix of zeros and ones with two columns or more, be it only a list of lists."""
    nested = isinstance(labels, list) and len({len(row) if isinstance(row, list) else 0 for row in labels}) == 1
    if not (getattr(labels, "ndim", 1) == 2 or (nested and isinstance(labels[0], list))):
        return False
    matrix = np.asarray(labels, object)
    return matrix.ndim == 2 and matrix.shape[1] > 1 and bool(((matrix == 0) | (matrix == 1)).all())


def _is_sparse(labels: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # whoever has such a matrix has imported it
    return bool(sparse and sparse.issparse(labels))
