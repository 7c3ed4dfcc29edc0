"""Names that are imported, and attributes that are computed, on first use: a command pays only for what it runs."""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")


def lazy_exports(package: str, init_file: str) -> tuple[list[str], Callable[[str], Any]]:
    """A package's ``__all__``, and a ``__getattr__`` that imports each of those names on first use.

    The names are listed in the ``__init__.pyi`` beside ``init_file``, where type checkers and editors find them too.
    Each has a line of its own: ``from MODULE import NAME as NAME``.
    """
    with open(init_file + "i", encoding="utf-8") as stub:  # noqa: PTH123 (pathlib takes long to import)
        imports = [line.split() for line in stub if line.startswith("from ")]
    modules = {name: module for _, module, _, name, _, _ in imports}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(modules[name]), name)
        setattr(sys.modules[package], name, value)
        return value

    return sorted(modules), find


def once(compute: Callable[[], Value]) -> Callable[[], Value]:
    """``functools.cache`` for memory whose address is used: threads that race all get the one result that is kept."""
    kept: dict[None, Value] = {}
    return wraps(compute)(lambda: kept[None] if kept else kept.setdefault(None, compute()))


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
