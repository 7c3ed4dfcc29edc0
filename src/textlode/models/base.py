"""What the text-level models share."""

from typing import Any

from textlode.core.estimator import Estimator

SAMPLE = ["A model that has been loaded", "is tried on these."]


class TextModel(Estimator):
    """An estimator that takes documents."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags
