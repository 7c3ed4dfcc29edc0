"""The errors that users are meant to see. Each message names the cause and says what to do."""

import math
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class TextlodeError(Exception):
    """Base of every expected failure. The command line prints it without a traceback."""


class InputError(TextlodeError, ValueError):
    """Documents, labels or options that cannot be used as given."""


class QueryError(InputError):
    """A filter with bad syntax or an unknown field."""


class StorageError(TextlodeError):
    """An index or model that cannot be opened or written."""


class DamagedFileError(StorageError):
    """A stored file that is missing, cut short or changed."""


class LockedError(StorageError):
    """Another writer holds the index."""


class ClusterError(TextlodeError):
    """A Ray cluster that cannot be reached, or that could not finish the work."""


class MissingDependencyError(TextlodeError, ImportError):
    """An optional package or program that is not installed."""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among an option's choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {option} {value!r}. Choose one of: {', '.join(choices)}.")


def check_number(name: str, value: Any, zero: bool = False, whole: bool = False, most: float = math.inf) -> None:
    """Refuse a setting that is not a finite number above zero, or from zero up, or that is above ``most``."""
    number = type(value) is int or (isinstance(value, Integral if whole else Real) and math.isfinite(value))
    if not (number and (value >= 0 if zero else value > 0) and value <= most):
        kind, limit = "a whole number" if whole else "a number", f" and at most {most:,}" if most < math.inf else ""
        raise InputError(f"{name} must be {kind} {'from zero up' if zero else 'above zero'}{limit}, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingDependencyError(
            f"This needs {module}. Install textlode's '{extra}' extra: in its folder, run pip install \".[{extra}]\""
        ) from error
