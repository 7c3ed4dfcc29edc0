"""The command that compiles textlode before its first use."""

from textlode.cli.options import Json, Threads
from textlode.cli.output import say


def compile(threads: Threads = None, json: Json = False) -> None:
    """Compile everything now, so that no command waits for it later.

    The code is kept with the package, or in NUMBA_CACHE_DIR if that is set. Other users need only read it.
    """
    from textlode.kernels.compiling import compile_all

    kernels, compiled = compile_all(threads)
    message = f"Kernels: {compiled:,} compiled, {kernels - compiled:,} already compiled."
    say(message, {"kernels": kernels, "compiled": compiled}, json)
