"""Keeps a job from replacing what it reads.

A job names its outputs first, with ``writing_to``. Whatever then opens an input calls ``check_inputs``. Files are
compared by device and inode, so no link or other spelling of a path hides one.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from textlode.core.errors import InputError

PathLike = str | os.PathLike[str]
Identity = tuple[int, int]

INDEX_MANIFEST = "textlode.manifest"

_replaced: ContextVar[dict[Identity, PathLike] | None] = ContextVar("replaced", default=None)


@contextmanager
def writing_to(*paths: PathLike | None) -> Iterator[None]:
    """Inside the block, it is an error to read any of these files. None stands for an output that is not wanted."""
    replaced = dict(_replaced.get() or {})
    for path in filter(None, paths):
        check_outside_index(path)
        if Path(path).expanduser().is_file() and (identity := _identity(path)):
            replaced[identity] = path
    token = _replaced.set(replaced)
    try:
        yield
    finally:
        _replaced.reset(token)


def is_replacing() -> bool:
    """Whether the current job will replace a file that exists. If not, no input is at risk."""
    return bool(_replaced.get())


def check_inputs(inputs: Iterable[PathLike | int], role: str = "also a source") -> None:
    """Refuse these paths or file descriptors if the current job will replace one. They are listed only if need be."""
    replaced = _replaced.get() or {}
    for each in inputs if replaced else ():
        if (identity := _identity(each)) and identity in replaced:
            raise InputError(f"{replaced[identity]} is {role}, and writing would replace it. Choose another name.")


def is_index(path: PathLike) -> bool:
    return os.path.isfile(Path(path).expanduser() / INDEX_MANIFEST)  # noqa: PTH113 (is_file raises on long names)


def check_outside_index(path: PathLike) -> None:
    """Refuse an output in an index's folder."""
    folder = Path(os.path.realpath(Path(path).expanduser())).parent
    if (folder / INDEX_MANIFEST).exists():
        raise InputError(f"{path} is in the folder of the index {folder}. Write it somewhere else.")


def _identity(file: PathLike | int) -> Identity | None:
    try:
        status = os.stat(file if isinstance(file, int) else os.path.expanduser(file))  # noqa: PTH111, PTH116
    except (OSError, ValueError):
        return None
    # Some network disks number no files.
    return status.st_dev, status.st_ino or hash(file if isinstance(file, int) else os.path.realpath(file))
