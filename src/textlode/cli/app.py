"""The list of commands, and what surrounds each: notices, progress, errors and exit codes.

Command modules import the engine inside their functions, so that ``--help`` loads none of it.
"""

import atexit
import gc
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from typing import Annotated, Any

import typer

from textlode import __version__
from textlode.cli.query_words import QueryCommand
from textlode.cli.terminal import NoticeHandler, prepare_output, progress_bar, tell
from textlode.cli.writing import guarding_outputs
from textlode.core.errors import TextlodeError
from textlode.core.progress import logger, showing_progress
from textlode.core.threads import limit_library_threads

# Each command is the function of that name in the module given for it.
COMMANDS = {
    "index": "index",
    "search": "search",
    "similar": "search",
    "select": "search",
    "stats": "stats",
    "train": "train",
    "predict": "predict",
    "suggest": "suggest",
    "evaluate": "evaluate",
    "topics": "topics",
    "cluster": "cluster",
    "report": "report",
    "extract": "extract",
    "kb": "kb",
    "embed": "embed",
    "serve": "serve",
    "mcp": "mcp",
    "update": "manage",
    "delete": "manage",
    "orphans": "manage",
    "info": "manage",
    "check": "manage",
    "compile": "compile",
}
_FIRST_STEPS = """\b
To begin:
  textlode index my.lode FOLDER
  textlode search my.lode WORDS
  textlode serve my.lode"""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"textlode {__version__}")
        raise typer.Exit


def _textlode(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Search and mine a collection of documents."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback(epilog=_FIRST_STEPS)(_textlode)
    for name, module in COMMANDS.items():
        function = guarding_outputs(getattr(import_module(f"textlode.cli.{module}"), name))
        app.command(name, cls=QueryCommand)(function)
    return app


class _WithoutPandas(PathFinder):
    """Finds modules as if pandas were not installed. No command needs it, but pyarrow would spend 0.25 s importing it.

    A None in ``sys.modules`` would not do: scikit-learn takes what it finds there for the module.
    """

    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if fullname == "pandas" else super().find_spec(fullname, path, target)


def main(arguments: list[str] | None = None) -> None:
    """Run one command, then exit: 0 on success, 1 on an error, 2 on bad usage, 130 on Ctrl-C."""
    if arguments is None:  # the process is ours, and collecting among Numba's objects would add a fifth to a search
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        sys.setswitchinterval(0.001)  # A thread that waits for the GIL after each kernel would leave its core idle.
        sys.meta_path[:] = [_WithoutPandas if finder is PathFinder else finder for finder in sys.meta_path]
        prepare_output()
        limit_library_threads()
    handler = NoticeHandler()
    logger.addHandler(handler)
    try:
        with showing_progress(progress_bar):
            # On Windows, Typer would turn a query's * into the names of files. Readers expand wildcards themselves.
            build_app()(arguments, prog_name="textlode", windows_expand_args=False)
    except (TextlodeError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        tell("Error: There is not enough memory for this job. Give it fewer or shorter documents.")
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
