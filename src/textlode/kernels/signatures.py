"""The types that each kernel is called with, so that it can be compiled before it is called.

``scripts/list_signatures.py`` writes them to ``signatures.txt``. A line there names a kernel and its arguments' types.
A heading names the command whose first run needs the lines under it.
"""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from numba import types

PATH = Path(__file__).with_name("signatures.txt")
OTHERS = "others"  # the heading of the rest
_NAMES = vars(types) | {"bool": types.boolean, "bytes": types.Bytes(types.uint8, 1, "C", readonly=True)}


@cache
def groups() -> dict[str, list[str]]:
    """The lines under each heading."""
    sections = (section.splitlines() for section in PATH.read_text("utf-8").split("\n\n")[1:])
    return {heading.strip("[]"): lines for heading, *lines in sections}


def line_of(kernel: Any, signature: Any) -> str:
    function = kernel.py_func
    return f"{function.__module__.removeprefix('textlode.')}:{function.__name__}({', '.join(map(_written, signature))})"


def parse(line: str) -> tuple[Any, tuple[Any, ...]]:
    """The kernel and the signature that a line names. This imports the kernel's module."""
    name, _, arguments = line.removesuffix(")").partition("(")
    return resolve_name(f"textlode.{name}"), tuple(eval(f"[{arguments}]", _NAMES | {"named": _named}))


def _named(name: str, members: list[Any]) -> Any:
    return types.BaseTuple.from_types(members, resolve_name(name))


def _written(kind: Any) -> str:
    """A type as an expression in ``_NAMES``."""
    if kind == _NAMES["bytes"]:
        return "bytes"
    if isinstance(kind, types.Array) and kind == types.Array(kind.dtype, kind.ndim, "C"):
        return f"{_written(kind.dtype)}[{':, ' * (kind.ndim - 1)}::1]"
    if isinstance(kind, types.BaseTuple):
        members = f"[{', '.join(map(_written, kind))}]"
        if isinstance(kind, types.BaseNamedTuple):
            return f"named('{kind.instance_class.__module__}:{kind.instance_class.__name__}', {members})"
        return f"Tuple({members})"
    return repr(kind)
