"""A command's MODEL argument."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from textlode.core.errors import DamagedFileError, InputError
from textlode.core.protocols import StrPath
from textlode.core.saveable import Saveable
from textlode.models.classifier.classifier import Classifier
from textlode.models.model_file import check_replaceable, load


def check_model_path(path: StrPath) -> None:
    """Refuse, before training, a path that cannot take a model or that holds something else."""
    target = Path(path).expanduser()
    if target.is_dir() or not target.resolve().parent.is_dir():
        raise InputError(f"Cannot save a model as {path}. Name a file in a folder that exists.")
    check_replaceable(path)


def load_named(path: StrPath) -> Saveable:
    """A saved model or, if no file has that name, the pretrained one called ``sentiment`` or ``entities``."""
    if str(path) not in ("sentiment", "entities") or Path(path).is_file():
        return load(path)
    from textlode.models.tagger import Tagger

    return Classifier.pretrained() if str(path) == "sentiment" else Tagger.pretrained()


def not_a_classifier(path: StrPath, model: object) -> InputError:
    kind = type(model).__name__
    command = {"Tagger": "extract", "Rules": "extract", "TopicModel": "predict", "Clusterer": "predict"}.get(kind)
    advice = f"Apply it with: textlode {command} MODEL SOURCE..." if command else "Make one with textlode train."
    return InputError(f"{path} holds a {kind} model, not a classifier. {advice}")


def leading_model(arguments: Sequence[StrPath]) -> tuple[Classifier | None, Sequence[Any]]:
    """The classifier that the first argument names, if it names a model, and the sources."""
    if Path(arguments[0]).expanduser().is_file():
        with suppress(DamagedFileError):
            if not isinstance(model := load(arguments[0]), Classifier):
                raise not_a_classifier(arguments[0], model)
            if len(arguments) == 1:
                raise InputError(f"{arguments[0]} is a model. Name the documents to choose from after it.")
            return model, arguments[1:]
    return None, arguments
