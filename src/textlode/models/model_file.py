"""The model file: arrays and JSON in one safetensors file. Nothing is pickled, so loading runs no foreign code.

People share model files, and kernels check no bounds. So each part of a model verifies its arrays as it is loaded,
and then the whole is tried on a sample.
"""

import json
import sys
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
import xxhash

from textlode.core.errors import DamagedFileError, InputError, StorageError
from textlode.core.files import replacing, write_errors
from textlode.core.overwriting import check_inputs, check_outside_index
from textlode.core.protocols import StrPath
from textlode.core.saveable import Saveable, require, require_offsets

FORMAT_VERSION = 2
_LAYOUT = "layout"  # the array that holds the JSON

Model = TypeVar("Model", bound=Saveable)


class _Tag(NamedTuple):
    """A line of ``model_tags.toml``."""

    name: str
    class_path: str
    attributes: dict[str, str]  # by their keys in the file


@cache
def _tags() -> dict[str, _Tag]:
    table = tomllib.loads(Path(__file__).with_name("model_tags.toml").read_text("utf-8"))
    tags = {}
    for name, (class_path, *lines) in table.items():
        entries = (entry.partition("=") for entry in " ".join(lines).split())
        tags[name] = _Tag(name, class_path, {key: attribute or key for key, _, attribute in entries})
    return tags


def save(model: Saveable, path: StrPath) -> None:
    """Write a model to one file, which ``load`` reads."""
    import safetensors.numpy

    # No source is named .model, and a damaged model must be replaceable.
    check_replaceable(path, any_content=Path(path).suffix == ".model")
    arrays: dict[str, np.ndarray] = {}
    arrays[_LAYOUT] = np.frombuffer(json.dumps(_encode(model, arrays)).encode(), np.uint8)
    content = safetensors.numpy.save(arrays, {"textlode": str(FORMAT_VERSION), "checksum": _checksum(arrays)})
    with replacing(path) as file:
        file.write(content)


def check_replaceable(path: StrPath, any_content: bool = False) -> None:
    """A model replaces only an earlier model, so it never takes the place of what it was made from."""
    check_outside_index(path)
    target = Path(path).expanduser()
    if target.is_file() and not any_content:
        with write_errors(path), target.open("rb") as file:
            head = file.read(256)
        if head and not (head.startswith(b'{"__metadata__"', 8) and b'"textlode"' in head):
            raise InputError(f"{path} exists and is not a model; perhaps it is also a source. Choose a new name.")


@overload
def load(path: StrPath) -> Saveable: ...
@overload
def load(path: StrPath, kind: type[Model]) -> Model: ...
def load(path: StrPath, kind: type[Saveable] = Saveable) -> Saveable:
    """The model that ``save`` wrote to ``path``. Loading runs no code from the file.

    Args:
        kind: the class that the model must have, which a type checker then knows.

    Raises:
        InputError: the model is of another ``kind``.
        StorageError: the file is missing, damaged, or from a newer textlode.

    Example:
        >>> tl.Rules().save("rules.model")
        >>> tl.load("rules.model", tl.Rules).field_names()[0]
        'email'
    """
    if not isinstance(model := _read(path), kind):
        raise InputError(f"{path} holds a {type(model).__name__}, not a {kind.__name__}. Check the file's name.")
    return model


def _read(path: StrPath) -> Saveable:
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
    class_path = f"{type(value).__module__}.{type(value).__qualname__}"
    if tag := next((tag for tag in _tags().values() if tag.class_path == class_path), None):
        return {"model": tag.name, "state": _encode(_by_keys(value, tag), arrays)}
    raise InputError(
        f"This model cannot be saved: it is built on your own {type(value).__name__}, and a model file holds only "
        "arrays and JSON. Choose one of textlode's methods by name, or store the model with your own tools."
    )


def _by_keys(model: Saveable, tag: _Tag) -> dict[str, Any]:
    state = model._state()
    keys = {attribute: key for key, attribute in tag.attributes.items()}
    if unknown := state.keys() - keys.keys():
        raise InputError(
            f"This model cannot be saved: a model file has no place for {type(model).__name__}.{min(unknown)}. "
            "Delete that attribute first."
        )
    return {keys[attribute]: value for attribute, value in state.items()}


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
        case {"model": str(name), "state": state}:
            return _rebuild(name, _decode(state, arrays))
    return value


def _rebuild(name: str, state: dict[str, Any]) -> Saveable:
    """The file chooses only among the classes and attributes in the table of tags."""
    if not (tag := _tags().get(name)):
        raise _NewerError
    module, _, class_name = tag.class_path.rpartition(".")
    model: Saveable = object.__new__(getattr(import_module(module), class_name))
    model._restore({tag.attributes[key]: value for key, value in state.items()})
    if model._is_fitted:
        model._verify()
    return model
