"""How functions are compiled: ``@kernel`` for those that Python calls, ``@helper`` for those that kernels call."""

import atexit
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event, types
from numba.core.caching import IndexDataCacheFile
from numba.core.runtime import rtsys

from textlode.core.errors import TextlodeError
from textlode.core.forking import make_forks_wait
from textlode.core.progress import notice

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_MARK = b"\0textlode crc32 "

if numba.config.DISABLE_JIT:
    raise TextlodeError("NUMBA_DISABLE_JIT is set, and textlode runs only as compiled code. Unset it, or set it to 0.")
make_forks_wait()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use and keep the machine code on disk. Kernels check no bounds and hold no GIL."""
    if function is None:
        return partial(kernel, **options)
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # neither the package's folder nor the user's home can be written
        chosen, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _spare_cache()
        dispatcher.enable_caching()
        numba.config.CACHE_DIR = chosen
    # Numba stamps its cache with the kernel's own file alone, and would run stale code after an upgrade
    # that changed only a helper or a constant elsewhere.
    dispatcher._cache._cache_file._source_stamp = _stamp(function.__module__)
    dispatcher._cache._cache_file.__class__ = _CheckedCacheFile
    dispatcher._cache.load_overload = partial(_load_alone, dispatcher._cache)
    return dispatcher


class _CheckedCacheFile(IndexDataCacheFile):
    """Takes a damaged file in Numba's cache, such as a power cut leaves, for a missing one. It is then made again."""

    def _dump(self, value: Any) -> bytes:
        content = super()._dump(value)
        return content + _CHECKSUM_MARK + b"%08x" % zlib.crc32(content)  # pickle ignores what follows its own end

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # pickle raises nearly any kind
            return {}

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        content, mark, checksum = stored.rpartition(_CHECKSUM_MARK)
        if mark and checksum != b"%08x" % zlib.crc32(content):
            return None
        try:
            return pickle.loads(stored)
        except Exception:
            return None


@cache
def _spare_cache() -> str:
    """A folder among the temporary files that only this user can write, since Numba runs what it finds there."""
    user = getattr(os, "getuid", lambda: 0)()  # on Windows, each user has a temporary folder of their own
    folder = Path(tempfile.gettempdir(), f"textlode-kernels-{user}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if sys.platform == "win32" or (found.st_uid == user and found.st_mode & 0o170777 == 0o040700):
            return str(folder)
    notice(f"Cannot keep compiled code in {folder}. Set NUMBA_CACHE_DIR to a folder of yours, to compile only once.")
    passing = tempfile.mkdtemp(prefix="textlode-kernels-")
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return passing


def _load_alone(cache: Any, signature: Any, context: Any) -> Any:
    """Load machine code without first importing the rest of the compiler and SciPy, which takes 0.35 s.

    That is safe for kernels that use only arrays and arithmetic: no dicts, sets, strings or linear algebra.
    """
    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile into the kernels that call it. Python cannot call it. ``forceinline=True`` suits tiny ones."""
    if function is None:
        return partial(helper, **options)
    dispatcher = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    resolve = dispatcher.get_call_template
    # Numba would otherwise compile it again for each constant that it is called with.
    dispatcher.get_call_template = lambda args, keywords: resolve(tuple(map(types.unliteral, args)), keywords)
    return dispatcher


@cache
def _stamp(module_name: str) -> bytes:
    """A digest of a module's source, the numbers that it imports, and the compiled code that it imports."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for name, value in list(vars(module).items()):
        compiled = getattr(value, "py_func", None) or getattr(value, "_defn", None)
        home = value.__name__ if isinstance(value, ModuleType) else getattr(compiled, "__module__", "")
        if home.startswith("textlode.") and home != module_name:
            digest.update(_stamp(home))
        elif isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
    return digest.digest()


class _CompileNotice(event.Listener):
    """Explains the wait, once a process, when a kernel is not in the cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and str(started.data["dispatcher"].py_func.__module__).startswith("textlode."):
            self.told = True
            notice("Compiling for this machine. This happens once; later runs start at once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
