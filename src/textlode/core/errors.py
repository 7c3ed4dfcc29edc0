"""The errors that users are meant to see. Each message names the cause and says what to do."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from functools import wraps
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

NOT_A_DOCUMENT = "not a kind of file that holds documents"
NOT_SUPPORTED = "not supported"
REST_WAS_READ = "the rest was read"


class TextlodeError(Exception):
    """Base of every expected failure. The command line prints it without a traceback."""


class InputError(TextlodeError, ValueError):
    """Documents, labels or options that cannot be used as given."""


class OptionError(InputError, TypeError):
    """A keyword that a call does not take."""


class QueryError(InputError):
    """A filter with bad syntax or an unknown field."""


class ConflictError(InputError):
    """A change that rests on what was seen earlier, and that someone else has changed since."""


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


def check_options(call: Callable[..., object], options: Iterable[str], *shared: str) -> None:
    """Answer a keyword that a call does not take with the nearest that it does, or of those that are ``shared``."""
    own = inspect.signature(call).parameters.values()
    named = [each.name for each in own if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    known = [name for name in (*named, *shared) if name not in ("self", "cls")]
    for name in sorted(set(options).difference(known)):
        near = get_close_matches(name, known, 1)
        advice = f"Did you mean {near[0]!r}?" if near else f"It takes: {', '.join(known)}."
        raise OptionError(f"Unknown option {name!r} for {call.__qualname__}. {advice}") from None


def checks_options(*shared: str) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Make a call answer a mistyped keyword with the nearest one. ``shared`` are those that its ``**options`` takes."""

    def decorate(call: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @wraps(call)
        def checked(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
            try:
                return call(*arguments, **options)
            except TypeError:  # so that a right call pays nothing for the check
                check_options(call, options, *shared)
                raise

        return checked

    return decorate


def import_extra(module: str, extra: str | None = None) -> ModuleType:
    """Import an optional module, or say how to install it: with one of textlode's extras, or else alone."""
    try:
        return import_module(module)
    except ImportError as error:
        advice = f"Install textlode's '{extra}' extra: in its folder, run pip install \".[{extra}]\""
        advice = advice if extra else f"Run pip install {module}"
        raise MissingDependencyError(f"This needs {module}. {advice}") from error


class UnreadableError(Exception):
    """Why a file cannot be read. ``retry`` says that the cause lies outside it, such as a missing program."""

    def __init__(self, reason: str, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry
