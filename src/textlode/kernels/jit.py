"""How functions are compiled: ``@kernel`` for those that Python calls, ``@helper`` for those that kernels call."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.core.compiler import Compiler
from numba.extending import intrinsic, is_jitted

from textlode.core.errors import TextlodeError
from textlode.core.forking import make_forks_wait
from textlode.core.progress import progress
from textlode.kernels.cache import KernelCache
from textlode.kernels.cache_folders import spare_folder
from textlode.kernels.compiling import announce, compile_with_its_group

try:
    from textlode.kernels.linking import HelperCompiler, KernelCompiler
except (ImportError, AttributeError):  # Numba's own way takes longer, and gives the same results.
    HelperCompiler = KernelCompiler = Compiler  # type: ignore[misc]

_Intrinsic = type(intrinsic(lambda typing: None))
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

if numba.config.DISABLE_JIT:
    raise TextlodeError("NUMBA_DISABLE_JIT is set, and textlode runs only as compiled code. Unset it, or set it to 0.")
make_forks_wait()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use and keep the machine code on disk. Kernels check no bounds and hold no GIL."""
    if function is None:
        return partial(kernel, **options)
    jit = partial(numba.njit, function, pipeline_class=KernelCompiler, **_OPTIONS, **options)
    # Numba stamps its cache with the kernel's own file alone, and would run stale code after an upgrade
    # that changed only a helper or a constant elsewhere.
    stamp = _stamp(function.__module__)
    dispatcher = jit()
    if KernelCache.install(dispatcher, stamp):
        dispatcher.compile = partial(compile_with_its_group, dispatcher)
        return dispatcher
    # This Numba has other private names. Its own cache, in a folder for each stamp, is as safe from stale code.
    chosen, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(Path(spare_folder(), stamp.hex()))
    try:
        return jit(cache=True)
    finally:
        numba.config.CACHE_DIR = chosen


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile into the kernels that call it. Python cannot call it. ``forceinline=True`` suits tiny ones.

    ``_nrt=False`` suits one that takes arrays in a hot loop and returns none: it then counts no references to them.
    """
    if function is None:
        return partial(helper, **options)
    dispatcher = numba.njit(no_cpython_wrapper=True, pipeline_class=HelperCompiler, **_OPTIONS, **options)(function)
    with suppress(AttributeError):  # Without these names, Numba compiles it again for each constant that it is given.
        resolve, unliteral = dispatcher.get_call_template, numba.types.unliteral
        dispatcher.get_call_template = lambda args, keywords: resolve(tuple(map(unliteral, args)), keywords)
    return dispatcher


@cache
def _stamp(module_name: str) -> bytes:
    """A digest of a module's source, the numbers that it imports, and the compiled code that it imports."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name, value in list(vars(module).items()):
        compiled = is_jitted(value) or isinstance(value, _Intrinsic)
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__ if compiled else ""
        if home.startswith("textlode.") and home != module_name:
            digest.update(_stamp(home))
        elif isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
    return digest.digest()


class _CompileNotice(event.Listener):
    """Explains the wait when a kernel is not in the cache."""

    def __init__(self) -> None:
        self.depth = 0
        self.shown = ExitStack()

    def on_start(self, started: event.Event) -> None:
        function = started.data["dispatcher"].py_func
        if not self.depth and str(function.__module__).startswith("textlode."):
            announce()
            self.shown.enter_context(progress(f"Compiling {function.__name__.lstrip('_')}"))
        self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            self.shown.close()


event.register("numba:compile", _CompileNotice())
