"""What the public calls take: protocols that say what a thing is, and aliases for arguments that recur."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@runtime_checkable
class DocumentSource(Protocol):
    """Stored documents, with the analyser that reads them: an index, or hits."""

    @property
    def analyzer(self) -> Any: ...
    def packed_table(self) -> Any: ...
    def to_arrow(self) -> Any: ...


@runtime_checkable
class Partitioned(Protocol):
    """Documents that can be worked on where they are, if they have a cluster: an index."""

    cluster: Any

    def shards(self, where: Any = None) -> Any: ...


@runtime_checkable
class TableLike(Protocol):
    """A table or a column of Arrow, pandas, polars or any other library that exports Arrow streams."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@runtime_checkable
class ArrowArrayLike(Protocol):
    """A column that exports one Arrow array."""

    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


@runtime_checkable
class ArrowColumn(Protocol):
    """A column of pyarrow, whose items are not Python's values."""

    def to_pylist(self) -> list[Any]: ...


@runtime_checkable
class SeriesLike(Protocol):
    """A column of pandas or polars."""

    def to_list(self) -> list[Any]: ...


@runtime_checkable
class EstimatorLike(Protocol):
    """An estimator with scikit-learn's interface."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...
    def get_params(self, deep: bool = True) -> Any: ...


@runtime_checkable
class ClustererLike(Protocol):
    """A clusterer with scikit-learn's interface."""

    def fit_predict(self, *args: Any, **kwargs: Any) -> Any: ...


class Embedder(Protocol):
    """A function from a list of texts to a matrix with a row for each."""

    def __call__(self, texts: list[str], /) -> "ArrayLike": ...


class Reranker(Protocol):
    """A function from a list of (query, passage) pairs to a number for each, which is higher for a better match."""

    def __call__(self, pairs: list[tuple[str, str]], /) -> "ArrayLike": ...


StrPath: TypeAlias = str | os.PathLike[str]
DocumentsLike: TypeAlias = str | Mapping[str, Any] | Iterable[object] | TableLike | DocumentSource
LabelsLike: TypeAlias = Iterable[object] | TableLike
