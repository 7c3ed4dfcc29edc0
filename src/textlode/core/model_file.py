"""The model file: arrays and JSON in one safetensors file. Nothing is pickled, so loading runs no foreign code.

People share model files, and kernels check no bounds. So each part of a model verifies its arrays as it is loaded,
and then the whole is tried on a sample.
"""

import json
import os
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from textlode.core.errors import DamagedFileError, InputError, StorageError
from textlode.core.files import replacing, write_errors
from textlode.core.lazy import on_demand
from textlode.core.overwriting import check_inputs, check_outside_index

FORMAT_VERSION = 1
_LAYOUT = "layout"  # the array that holds the JSON


class Saveable:
    """A model, or a part of one, that ``save`` and ``textlode.load`` can store.

    The state may hold None, numbers, strings, lists, tuples, dicts, numpy arrays, scipy sparse matrices and
    other ``Saveable`` objects. A class is stored as ``package.Class``, so its package must export it.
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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which ``textlode.load`` reads."""
        from safetensors.numpy import save

        # No source is named .model, and a damaged model must be replaceable.
        check_replaceable(path, any_content=Path(path).suffix == ".model")
        arrays: dict[str, np.ndarray] = {}
        arrays[_LAYOUT] = np.frombuffer(json.dumps(_encode(self, arrays)).encode(), np.uint8)
        content = save(arrays, {"textlode": str(FORMAT_VERSION), "checksum": _checksum(arrays)})
        with replacing(path) as file:
            file.write(content)


def check_replaceable(path: str | os.PathLike[str], any_content: bool = False) -> None:
    """A model replaces only an earlier model, so it never takes the place of what it was made from."""
    check_outside_index(path)
    target = Path(path).expanduser()
    if target.is_file() and not any_content:
        with write_errors(path), target.open("rb") as file:
            head = file.read(256)
        if head and not (head.startswith(b'{"__metadata__"', 8) and b'"textlode"' in head):
            raise InputError(f"{path} exists and is not a model; perhaps it is also a source. Choose a new name.")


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


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that ``save`` wrote."""
    from safetensors import safe_open

    location = Path(path).expanduser()
    if not location.is_file():
        raise StorageError(f"There is no model file at {path}. Check the name, or train a model first.")
    check_inputs([location])
    try:
        with safe_open(location, "numpy") as file:
            header = file.metadata() or {}
            if int(header["textlode"]) > FORMAT_VERSION:
                raise _NewerError
            arrays = file.get_tensors()
        require(header["checksum"] == _checksum(arrays))
        model = _decode(json.loads(arrays[_LAYOUT].tobytes()), arrays)
        require(isinstance(model, Saveable))
        if model._is_fitted:
            with np.errstate(all="ignore"):
                model._try_out()
        return model
    except _NewerError:
        raise StorageError(f"{path} was saved by a newer textlode. Upgrade textlode to load it.") from None
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error}.") from error
    except MemoryError:
        raise StorageError(f"There is not enough memory to load {path}, or it is damaged.") from None
    except Exception as error:  # a file's contents can make any step fail in any way
        raise DamagedFileError(
            f"{path} is damaged or is not a textlode model. Restore it, or train the model again."
        ) from error


class _NewerError(Exception):
    """The file has a format, or a kind of model, that this version does not know."""


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    digest = xxhash.xxh3_64()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Turn state into JSON. Whatever JSON lacks becomes an object whose first key names its kind."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return value if set(map(type, value)) == {str} else [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": [[_encode(key, arrays), _encode(item, arrays)] for key, item in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"objects": _encode(value.tolist(), arrays), "dtype": value.dtype.str}
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {"array": name}
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(value):
        matrix = value if value.format == "csc" else value.tocsr()
        parts = _encode([matrix.data, matrix.indices, matrix.indptr], arrays)
        return {"sparse": type(matrix).__name__, "parts": parts, "shape": _encode(matrix.shape, arrays)}
    if isinstance(value, Saveable) and type(value).__module__.startswith("textlode."):
        package = type(value).__module__.split(".")[1]
        return {"model": f"{package}.{type(value).__name__}", "state": _encode(value._state(), arrays)}
    raise InputError(
        f"This model cannot be saved: it is built on your own {type(value).__name__}, and a model file holds only "
        "arrays and JSON. Choose one of textlode's methods by name, or store the model with your own tools."
    )


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case list():
            return value if set(map(type, value)) == {str} else [_decode(item, arrays) for item in value]
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"objects": items, "dtype": dtype}:
            return np.array(_decode(items, arrays), object if dtype == "|O" else str)
        case {"array": name}:
            return arrays[name]
        case {"sparse": "csr_matrix" | "csc_matrix" | "csr_array" | "csc_array" as name, "parts": parts}:
            build = getattr(import_module("scipy.sparse"), name)
            data, indices, indptr = _decode(parts, arrays)
            require_offsets(indptr, len(data))
            matrix = build((data, indices, indptr), _decode(value["shape"], arrays))
            matrix.check_format()
            return matrix
        case {"model": name, "state": state}:
            return _rebuild(name, _decode(state, arrays))
    return value


def _rebuild(name: str, state: dict[str, Any]) -> Saveable:
    package, class_name = name.split(".")
    kind = getattr(import_module(f"textlode.{package}"), class_name, None)
    if kind is None:
        raise _NewerError
    require(issubclass(kind, Saveable))
    for key in state:  # A file sets no cache, and replaces no method.
        shadowed = getattr(kind, key, None)
        require(not (key.startswith("_") or callable(shadowed) or isinstance(shadowed, cached_property | on_demand)))
    model: Saveable = object.__new__(kind)
    model._restore(state)
    if model._is_fitted:
        model._verify()
    return model
