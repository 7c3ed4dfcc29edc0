"""Estimators whose ``transform`` gives named columns, as an array or as a data frame."""

import sys
from typing import Any, Literal, Self

import numpy as np

from textlode.core.errors import check_choice, import_extra
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Estimator, Request


class Transformer(Estimator):
    """A subclass passes the results of ``transform`` and ``fit_transform`` through ``_as_output``."""

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column that ``transform`` gives."""
        raise NotImplementedError

    def set_output(self, *, transform: Literal["default", "pandas", "polars"] | None = None) -> Self:
        """Make ``transform`` give a data frame. Without this, scikit-learn's ``transform_output`` decides."""
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._output = transform
        return self

    def set_transform_request(self, **requests: Request) -> Self:
        """As ``set_fit_request``, with ``requests`` for ``transform``."""
        return self._request("transform", requests)

    def _as_output(self, matrix: Any, given: Any) -> Any:
        """The matrix in the form that was asked for. Rows that textlode's own code gave always get the matrix."""
        sklearn = sys.modules.get("sklearn")
        output = self._output or (sklearn.get_config()["transform_output"] if sklearn else "default")
        if output == "default" or isinstance(given, SparseRows | RowPartitions):
            return matrix
        library = import_extra(output)
        names, dense = self.get_feature_names_out().tolist(), isinstance(matrix, np.ndarray)
        if output == "polars":
            return library.DataFrame(matrix if dense else matrix.toarray(), names, orient="row")
        index = given.index if isinstance(given, library.DataFrame | library.Series) else None
        if dense:
            return library.DataFrame(matrix, index, names)
        return library.DataFrame.sparse.from_spmatrix(matrix, index, names).fillna(0)  # pandas 3 leaves NaN for zero

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags
