"""Names that are imported, and attributes that are computed, on first use: a command pays only for what it runs."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")


def lazy_exports(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a module-level ``__getattr__`` that finds each name in the relative module given for it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(modules[name], package), name)
        setattr(sys.modules[package], name, value)
        return value

    return find


class on_demand(Generic[Value]):
    """``functools.cached_property`` without the lock that Python 3.11 shares among all instances of a class.

    If threads race, all get the first value, so an array whose address has gone to a kernel is never replaced.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        return instance.__dict__.setdefault(self._name, self._compute(instance))
