"""k nearest neighbours, by majority vote or by the summed similarities of Yang (1999)."""

import numpy as np
from scipy.sparse import csr_matrix

from textlode.classify.base import MatrixClassifier, contrast
from textlode.classify.products import Products, squared_lengths
from textlode.core.errors import check_choice, check_number
from textlode.core.saveable import require
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets


class NearestNeighbors(MatrixClassifier):
    """A class scores its share of the weight of the ``k`` nearest training rows. Ties go to the earlier row.

    ``metric`` is ``cosine`` or ``euclidean``. With ``weights="similarity"`` a neighbour weighs its cosine, or
    1 / (1 + distance); with ``"vote"`` all weigh the same. With several labels, a share above one half means yes.
    """

    def __init__(self, k: int = 30, *, metric: str = "cosine", weights: str = "similarity") -> None:
        self.k, self.metric, self.weights = k, metric, weights

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_number("k", self.k, whole=True)
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        check_choice("weights", self.weights, ("similarity", "vote"))
        self.stored_ = Products(rows.unit_rows() if self.metric == "cosine" else rows)
        self.members_ = targets.members.to_scipy()

    def kneighbors(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """The distances and row numbers of each row's neighbours, nearest first. Cosine distance is 1 − cosine."""
        self._check_fitted("stored_")
        rows, cosine = self._rows(X), self.metric == "cosine"
        shape = len(rows), min(self.k, len(self.stored_))
        best, numbers = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int64)
        # The nearest z to x has the greatest x·z − ½‖z‖².
        offsets = self.stored_.squares * np.float32(0 if cosine else 0.5)
        self.stored_.each_chunk(
            rows.unit_rows() if cosine else rows,
            lambda chunk, products: _keep_best(products, offsets, best[chunk], numbers[chunk]),
        )
        return (1 - best if cosine else np.sqrt(np.maximum(squared_lengths(rows)[:, None] - 2 * best, 0))), numbers

    def scores(self, rows: SparseRows) -> np.ndarray:
        distances, numbers = self.kneighbors(rows)
        if self.weights == "vote":
            weights = np.ones_like(distances)
        else:
            weights = np.maximum(1 - distances, 0) if self.metric == "cosine" else 1 / (1 + distances)
        indptr = np.arange(0, numbers.size + 1, numbers.shape[1])
        neighbors = csr_matrix((weights.ravel(), numbers.ravel(), indptr), (len(rows), len(self.stored_)))
        shares = (neighbors @ self.members_).toarray() * inverse(weights.sum(axis=1, keepdims=True))
        return shares - 0.5 if self.multilabel_ else contrast(shares, False)

    def _verify(self) -> None:
        check_number("k", self.k, whole=True)
        require(len(self.stored_) and self.stored_.matrix.shape[1] == self.n_features_in_)


@kernel
def _keep_best(products: np.ndarray, offsets: np.ndarray, best: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(best)):
        floor = best[row, -1]
        for other in range(len(offsets)):
            value = products[row, other] - offsets[other]
            if value > floor:
                place = best.shape[1] - 1
                while place and best[row, place - 1] < value:
                    best[row, place], numbers[row, place] = best[row, place - 1], numbers[row, place - 1]
                    place -= 1
                best[row, place], numbers[row, place] = value, other
                floor = best[row, -1]
