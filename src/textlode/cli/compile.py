"""The command that compiles textlode before its first use."""

from textlode.cli.options import Json, Threads
from textlode.cli.output import say


def compile(threads: Threads = None, json: Json = False) -> None:
    """Compile everything now, so that no command waits for it later.

    Other users can read the result if it is kept in the package, or in a NUMBA_CACHE_DIR that they set too.
    """
    from textlode.kernels.compiling import compile_all

    kernels, compiled = compile_all(threads)
    message = f"Kernels: {compiled:,} compiled, {kernels - compiled:,} already compiled."
    say(message, {"kernels": kernels, "compiled": compiled}, json)
