"""The base of all that a model file can hold, and the checks that such an object makes as it is loaded."""

from typing import Any

import numpy as np

from textlode.core.protocols import StrPath


class Saveable:
    """A model, or a part of one, that ``save`` and ``textlode.load`` can store.

    The state may hold None, numbers, strings, lists, tuples, dicts, numpy arrays, scipy sparse matrices and
    other ``Saveable`` objects. ``models/model_tags.toml`` lists each class and what it stores.
    """

    def _state(self) -> dict[str, Any]:
        """What to store. Attributes that start with an underscore are caches, and are left out."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _restore(self, state: dict[str, Any]) -> None:
        """Set up an object, made without ``__init__``, from what ``_state`` gave."""
        vars(self).update(state)

    @property
    def _is_fitted(self) -> bool:
        return True

    def _verify(self) -> None:
        """Once loaded, ``require`` what kernels and look-ups take for granted. The parts have been verified."""

    def _try_out(self) -> None:
        """Once loaded, answer for a sample, so that parts that do not fit together fail now and not later."""

    def save(self, path: StrPath) -> None:
        """Write the model to one file at ``path``, which ``textlode.load`` reads."""
        from textlode.models.model_file import save

        save(self, path)


def require(condition: object) -> None:
    """Refuse the model that is being loaded, unless this holds."""
    if not condition:
        raise ValueError("The parts of the model disagree.")


def require_array(array: Any, dtype: Any, *shape: int | None, within: range | None = None) -> None:
    """Refuse the model unless an array has this type, this shape (None is any length), and values in this range."""
    require(isinstance(array, np.ndarray) and np.issubdtype(array.dtype, dtype) and array.ndim == len(shape))
    require(all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)))
    require(within is None or not array.size or (within.start <= array.min() and array.max() < within.stop))


def require_offsets(offsets: Any, end: int) -> None:
    """Refuse the model unless these run from 0 to ``end`` and never fall."""
    require(offsets.ndim == 1 and offsets.dtype.kind == "i")
    require(offsets[0] == 0 and offsets[-1] == end and (offsets[:-1] <= offsets[1:]).all())


def require_text(strings: Any) -> None:
    """Refuse the model unless each of some ``Strings`` is UTF-8."""
    str(strings.data[: strings.offsets[-1]].data, "utf-8")
    require((strings.data[strings.offsets[:-1]] & 0xC0 != 0x80).all())  # none starts inside a character
