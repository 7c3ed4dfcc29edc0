"""Estimators with scikit-learn's interface.

They do not inherit from its classes, because importing it takes longer than most commands run. It is imported only
to check a user's own matrix, to copy a user's own estimator, and to answer its own questions.
"""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from numbers import Integral
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from textlode.core.errors import InputError
from textlode.core.saveable import Saveable
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows

Matrix = Any  # scipy sparse, numpy, ``SparseRows`` or, to learn from, ``RowPartitions``
Request = bool | str | None  # whether a method wants some metadata, or the name under which it is passed
_ROUTED = ("fit", "transform", "score")
_DATA = ("X", "y", "docs", "labels")  # the parameters that are not metadata


class Estimator(Saveable):
    """Its settings are the arguments of ``__init__``, kept as they are. What ``fit`` learns ends in an underscore."""

    _kind: str | None = None  # "classifier" or "clusterer"
    # What scikit-learn's users may set beside the settings. Copies keep these, and model files do not.
    _requests: Mapping[tuple[str, str], Request] = MappingProxyType({})  # by method and parameter
    _output: str | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. With ``deep``, also those of an estimator among them, as ``method__C``."""
        settings = {name: getattr(self, name) for name in self._defaults()}
        for name, value in list(settings.items()):
            if deep and _is_estimator(value):
                settings |= {f"{name}__{inner}": item for inner, item in value.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        """Change some ``settings``, named as ``get_params`` names them. Returns the model."""
        for key in sorted(settings, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in (known := self._defaults()) or (inner and not _is_estimator(getattr(self, name))):
                raise InputError(f"{type(self).__name__} has no setting {key!r}. It has: {', '.join(known)}.")
            if inner:
                getattr(self, name).set_params(**{inner: settings[key]})
            else:
                setattr(self, name, settings[key])
        return self

    def set_fit_request(self, **requests: Request) -> Self:
        """With scikit-learn's metadata routing on, make ``requests`` for ``fit``, such as ``sample_weight=True``."""
        return self._request("fit", requests)

    def set_score_request(self, **requests: Request) -> Self:
        """As ``set_fit_request``, with ``requests`` for ``score``."""
        return self._request("score", requests)

    def get_metadata_routing(self) -> Any:
        """Tells scikit-learn which metadata each method takes, and which of it has been asked for."""
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for method in _ROUTED:
            for name in self._metadata(method):
                getattr(routing, method).add_request(param=name, alias=self._requests.get((method, name)))
        return routing

    def _request(self, method: str, requests: dict[str, Request]) -> Self:
        if unknown := requests.keys() - self._metadata(method):
            raise InputError(f"{type(self).__name__}.{method} takes no {min(unknown)}, so it cannot ask for it.")
        self._requests = {**self._requests, **{(method, name): request for name, request in requests.items()}}
        return self

    def _metadata(self, method: str) -> list[str]:
        function = getattr(self, method, None)
        return [name for name in inspect.signature(function).parameters if name not in _DATA] if function else []

    def __sklearn_clone__(self) -> Self:
        settings = self.get_params(deep=False).items()
        copy = type(self)(**{name: (clone if _is_estimator(value) else deepcopy)(value) for name, value in settings})
        vars(copy).update({name: vars(self)[name] for name in ("_requests", "_output") if name in vars(self)})
        return copy

    def __repr__(self) -> str:
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = (f"{name}={text}" for name, text in shown.items() if text != repr(self._defaults()[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        classifies = self._kind == "classifier"
        return Tags(
            estimator_type=self._kind,
            target_tags=TargetTags(required=classifies),
            classifier_tags=ClassifierTags() if classifies else None,
        )

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def _check_fitted(self, attribute: str) -> None:
        if attribute not in vars(self):
            raise _unfitted_error()(f"This {type(self).__name__} has not been trained. Call fit first.")

    def _check_seed(self) -> None:
        check_seed(getattr(self, "random_state", None))

    @property
    def _is_fitted(self) -> bool:
        return any(name.endswith("_") and not name.startswith("_") for name in vars(self))

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.get_params(deep=False)  # fails if a setting is missing


@cache
def _unfitted_error() -> type[InputError]:
    from sklearn.exceptions import NotFittedError

    class UnfittedError(InputError, NotFittedError):
        """A model that is used before ``fit``."""

        def __reduce__(self) -> Any:  # so that it can come back from another process
            return NotFittedError, self.args

    return UnfittedError


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def clone(estimator: Any) -> Any:
    """A copy with the same settings that has learnt nothing."""
    if isinstance(estimator, Estimator):
        return estimator.__sklearn_clone__()
    from sklearn import base

    return base.clone(estimator)


class MatrixEstimator(Estimator):
    """An estimator that learns from a documents × features matrix alone."""

    needs_counts = False  # whether negative values are refused

    def _training_rows(self, X: Matrix) -> SparseRows:
        self._check_seed()
        X = X.whole() if isinstance(X, RowPartitions) else X
        rows = SparseRows.of(self._validated(X, reset=True), non_negative=self.needs_counts)
        if not rows.data.any():
            raise InputError(f"There is nothing to learn from: the {len(rows)} × {rows.n_columns} matrix is empty.")
        self.n_features_in_ = rows.n_columns
        return rows

    def _training_partitions(self, X: Matrix) -> RowPartitions:
        """For an estimator that learns by summing what each partition gives."""
        if not isinstance(X, RowPartitions):
            return RowPartitions.of(self._training_rows(X))
        self._check_seed()
        self.n_features_in_ = X.n_columns
        return X

    def _rows(self, X: Matrix) -> SparseRows:
        self._check_fitted("n_features_in_")
        return SparseRows.of(self._validated(X, reset=False), self.n_features_in_, self.needs_counts)

    def _validated(self, X: Matrix, reset: bool) -> Matrix:
        if isinstance(X, SparseRows):
            return X
        from sklearn.utils.validation import validate_data

        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_min_samples=int(reset))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, self.needs_counts
        return tags

    def _try_out(self) -> None:
        model: Any = self
        answer = model.transform if hasattr(model, "transform") else model.predict
        answer(SparseRows.of(np.ones((1, self.n_features_in_))))


def check_seed(seed: Any) -> None:
    whole = isinstance(seed, Integral) and 0 <= int(seed) < 1 << 32
    if not (whole or seed is None or isinstance(seed, np.random.RandomState)):
        raise InputError(f"The seed must be a whole number from 0 to {(1 << 32) - 1:,}, not {seed!r}.")


def random_state(seed: Any) -> Any:
    """The generator that scikit-learn takes a seed to mean."""
    return np.random if seed is None else np.random.RandomState(int(seed)) if isinstance(seed, Integral) else seed
