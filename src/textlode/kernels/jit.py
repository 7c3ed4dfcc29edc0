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
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic, is_jitted

from textlode.core.errors import TextlodeError
from textlode.core.forking import make_forks_wait
from textlode.core.progress import notice

try:
    from numba.core.caching import IndexDataCacheFile
    from numba.core.runtime import rtsys
except ImportError:  # ``kernel`` then leaves Numba's cache as it is
    IndexDataCacheFile, rtsys = object, None

try:
    from textlode.kernels.linking import KernelCompiler
except (ImportError, AttributeError):  # Numba's own way takes longer, and gives the same results.
    _PIPELINE = {}
else:
    _PIPELINE = {"pipeline_class": KernelCompiler}

_Intrinsic = type(intrinsic(lambda typing: None))
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_MARK = b"\0textlode crc32 "

if numba.config.DISABLE_JIT:
    raise TextlodeError("NUMBA_DISABLE_JIT is set, and textlode runs only as compiled code. Unset it, or set it to 0.")
make_forks_wait()


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first use and keep the machine code on disk. Kernels check no bounds and hold no GIL."""
    if function is None:
        return partial(kernel, **options)
    cached = numba.njit(cache=True, **_PIPELINE, **_OPTIONS, **options)
    # Numba stamps its cache with the kernel's own file alone, and would run stale code after an upgrade
    # that changed only a helper or a constant elsewhere.
    stamp = _stamp(function.__module__)
    try:
        dispatcher = cached(function)
    except RuntimeError:  # neither the package's folder nor the user's home can be written
        dispatcher = _cached_in(_spare_cache(), cached, function)
    try:
        _adapt_cache(dispatcher._cache, stamp)
    except AttributeError:  # This Numba has other private names. A folder for each stamp is as safe from stale code.
        return _cached_in(str(Path(_spare_cache(), stamp.hex())), cached, function)
    return dispatcher


def _cached_in(folder: str, cached: Callable[..., Any], function: Callable[..., Any]) -> Any:
    chosen, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cached(function)
    finally:
        numba.config.CACHE_DIR = chosen


def _adapt_cache(cache: Any, stamp: bytes) -> None:
    """Stamp, check and load a kernel's cache in our own way. Raises AttributeError if Numba lacks a name for that."""
    attrgetter("load_overload", "_load_overload", "_guard_against_spurious_io_errors")(cache)
    attrgetter("_source_stamp", "_dump", "_load_index", "_load_data", "_data_path")(cache._cache_file)
    cache.load_overload = partial(_load_alone, rtsys.initialize, cache)
    cache._cache_file._source_stamp = stamp
    cache._cache_file.__class__ = _CheckedCacheFile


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


def _load_alone(start_runtime: Callable[[Any], None], cache: Any, signature: Any, context: Any) -> Any:
    """Load machine code without first importing the rest of the compiler and SciPy, which takes 0.35 s.

    That is safe for kernels that use only arrays and arithmetic: no dicts, sets, strings or linear algebra.
    """
    start_runtime(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile into the kernels that call it. Python cannot call it. ``forceinline=True`` suits tiny ones."""
    if function is None:
        return partial(helper, **options)
    dispatcher = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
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
    """Explains the wait, once a process, when a kernel is not in the cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and str(started.data["dispatcher"].py_func.__module__).startswith("textlode."):
            self.told = True
            notice("Compiling for this machine. This happens once; later runs start at once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
