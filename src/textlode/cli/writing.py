"""What every command does before it runs: checks the files that it will write."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

from textlode.core.errors import InputError
from textlode.core.overwriting import writing_to


class OutputFile(NamedTuple):
    """Marks, inside ``Annotated``, a parameter that names a file to write.

    ``check`` refuses a bad path. If it lets through only an earlier model or database, which is never read as a
    document, then ``own_kind_only`` lets that file lie among the sources.
    """

    check: Callable[[Path], object]
    own_kind_only: bool = False


def guarding_outputs(command: Callable[..., None]) -> Callable[..., None]:
    """The command, which now refuses to write over anything that it reads, or to write one file twice."""
    marks = {
        name: mark
        for name, parameter in inspect.signature(command).parameters.items()
        for mark in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(mark, OutputFile)
    }

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        outputs: dict[str, Path | None] = {}
        for name, mark in marks.items():
            if path := arguments[name]:
                mark.check(path)
                if (real := os.path.realpath(path.expanduser())) in outputs:
                    raise InputError(f"{path} is named for two outputs. Give each a name of its own.")
                outputs[real] = None if mark.own_kind_only else path
        with writing_to(*outputs.values()):
            command(**arguments)

    return guarded
