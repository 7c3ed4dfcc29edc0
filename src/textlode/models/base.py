"""What the text-level models share."""

from collections.abc import Iterator
from copy import copy
from os import PathLike, fspath
from typing import Any, Self, TypeAlias

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError
from textlode.core.protocols import Embedder, StrPath
from textlode.vectors.estimator import Estimator

Embeddings: TypeAlias = bool | StrPath | Embedder | None

_SAMPLE_OF_BLANKS = ["", ""]
SAMPLE = ["A model that has been loaded", "is tried on these."]


def check_embeddings(embeddings: object) -> None:
    if not (embeddings is None or isinstance(embeddings, bool | np.bool_ | str | PathLike) or callable(embeddings)):
        raise InputError(
            "embeddings is True, a model's name or folder, or a function from a list of texts to their vectors, "
            f"not {type(embeddings).__name__}. If you have the vectors, give a function that looks them up."
        )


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


class EmbeddingModel(TextModel):
    """A model that takes ``embeddings=``. Its file names its encoder, and cannot hold a user's function."""

    embeddings: Embeddings = False  # a file has this setting only if it is used

    @property
    def _embedder(self) -> Any:
        """The ``DocumentEmbedder`` of a model that was trained with embeddings, or else None."""
        raise NotImplementedError

    @property
    def _sample(self) -> list[str]:
        """What to try a loaded model on. Blank documents need no encoder, so loading fetches none."""
        return _SAMPLE_OF_BLANKS if self._embedder else SAMPLE

    def set_params(self, **settings: Any) -> Self:
        """Change some ``settings``, and return the model. ``embeddings`` gives a loaded model its function again."""
        if self._embedder and callable(function := settings.get("embeddings")):
            self._embedder.restore(function)
        return super().set_params(**settings)

    def __sklearn_clone__(self) -> Self:
        """Copies share an embedding function, which may hold a large model."""
        bare = copy(self)
        bare.embeddings = False
        clone = super(EmbeddingModel, bare).__sklearn_clone__()
        clone.embeddings = self.embeddings
        return clone

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        embeddings = state.pop("embeddings", False)
        if callable(embeddings):
            embeddings = self._embedder.identity[0] if self._embedder and self._embedder.identity else True
        if embeddings:
            state["embeddings"] = fspath(embeddings) if isinstance(embeddings, PathLike) else embeddings
        return state
