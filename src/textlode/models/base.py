"""What the text-level models share."""

from collections.abc import Iterator
from typing import Any

from textlode.core.display import Section, Shown
from textlode.vectors.estimator import Estimator

SAMPLE = ["A model that has been loaded", "is tried on these."]


class TextModel(Shown, Estimator):
    """An estimator that takes documents."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def sections(self) -> Iterator[Section]:
        if any(name.endswith("_") for name in vars(self)):
            yield from self._learnt()
        else:
            yield f"{self!r}, not trained yet", []

    def _learnt(self) -> Iterator[Section]:
        """What the trained model has to show."""
        raise NotImplementedError
