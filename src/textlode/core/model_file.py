"""The model file: arrays and JSON in one safetensors file. Nothing is pickled, so loading runs no foreign code."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from textlode.core.errors import DamagedFileError, InputError, StorageError
from textlode.core.files import replacing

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which ``textlode.load`` reads."""
        from safetensors.numpy import save

        arrays: dict[str, np.ndarray] = {}
        arrays[_LAYOUT] = np.frombuffer(json.dumps(_encode(self, arrays)).encode(), np.uint8)
        content = save(arrays, {"textlode": str(FORMAT_VERSION), "checksum": _checksum(arrays)})
        with replacing(path) as file:
            file.write(content)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that ``save`` wrote."""
    from safetensors import SafetensorError, safe_open

    location = Path(path).expanduser()
    if not location.is_file():
        raise StorageError(f"There is no model file at {path}. Check the name, or train a model first.")
    damaged = DamagedFileError(f"{path} is damaged or is not a textlode model. Restore it, or train the model again.")
    try:
        with safe_open(location, "numpy") as file:
            header = file.metadata() or {}
            if int(header["textlode"]) > FORMAT_VERSION:
                raise StorageError(f"{path} was saved by a newer textlode. Upgrade textlode to load it.")
            arrays = file.get_tensors()
        if header["checksum"] != _checksum(arrays):
            raise damaged
        return _decode(json.loads(arrays[_LAYOUT].tobytes()), arrays)
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error}.") from error
    except (SafetensorError, KeyError, ValueError, TypeError, AttributeError, ImportError) as error:
        raise damaged from error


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
        return [_encode(item, arrays) for item in value]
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
            return [_decode(item, arrays) for item in value]
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": pairs}:
            return dict(_decode(pairs, arrays))
        case {"objects": items, "dtype": dtype}:
            return np.array(_decode(items, arrays), dtype)
        case {"array": name}:
            return arrays[name]
        case {"sparse": "csr_matrix" | "csc_matrix" | "csr_array" | "csc_array" as name, "parts": parts}:
            build = getattr(import_module("scipy.sparse"), name)
            matrix = build(tuple(_decode(parts, arrays)), _decode(value["shape"], arrays))
            matrix.check_format()
            return matrix
        case {"model": name, "state": state}:
            package, class_name = name.split(".")
            kind = getattr(import_module(f"textlode.{package}"), class_name)
            if not issubclass(kind, Saveable):
                raise TypeError(name)
            model = object.__new__(kind)
            model._restore(_decode(state, arrays))
            return model
    return value
