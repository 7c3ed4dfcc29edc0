"""What the text-level models share."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from textlode.core.errors import InputError
from textlode.core.model_file import Saveable


class UnfittedError(InputError, NotFittedError):
    """A model that is used before ``fit``."""


class TextModel(Saveable, BaseEstimator):
    """A scikit-learn estimator that takes documents and can be saved. What ``fit`` learns ends in an underscore."""

    def _check_fitted(self, attribute: str) -> None:
        if attribute not in vars(self):
            raise UnfittedError(f"This {type(self).__name__} has not been trained. Call fit first.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags
