"""Keeps a kernel's machine code on disk, in a file for each signature and processor.

Numba's own cache reads no folder that it cannot write, and trusts a damaged file. It also numbers a function's files
in an index, where two processes that compile different signatures at once can take the same number.

A file is stamped with the sources of the kernel's helpers too, or an upgrade could run stale code. It loads without the
rest of the compiler, which saves 0.35 s a process.
"""

import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import llvmlite
import numba

from textlode.kernels.cache_folders import cache_folders, can_write

try:
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps
except ImportError:  # ``install`` then declines
    CompileResult = rtsys = dumps = None

_VERSIONS = f"{sys.implementation.cache_tag} {numba.__version__} {llvmlite.__version__}"


class KernelCache:
    """What a dispatcher takes for its cache. A file holds the source's stamp, a checksum and the pickled code."""

    def __init__(self, dispatcher: Any, stamp: bytes) -> None:
        function = dispatcher.py_func
        source = Path(function.__code__.co_filename).absolute()
        self._source = source.parent
        self._name = f"{source.stem}.{function.__name__}"
        self._codegen = dispatcher.targetctx.codegen()
        self._stamp = stamp

    @classmethod
    def install(cls, dispatcher: Any, stamp: bytes) -> bool:
        """Give a dispatcher this cache, if Numba has the private names that it needs."""
        try:
            attrgetter("_cache.load_overload", "_cache.save_overload")(dispatcher)
            attrgetter("_reduce", "_rebuild")(CompileResult)
            attrgetter("magic_tuple")(dispatcher.targetctx.codegen())
        except AttributeError:
            return False
        dispatcher._cache = cls(dispatcher, stamp)
        return True

    @property
    def cache_path(self) -> Path:
        """The folder that new code goes to."""
        return list(cache_folders(self._source))[-1]

    def _file_name(self, signature: Any) -> str:
        key = f"{signature} {self._codegen.magic_tuple()} {_VERSIONS}"
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"

    def _header(self, content: bytes) -> bytes:
        return self._stamp + zlib.crc32(content).to_bytes(4)

    def _read(self, path: Path) -> bytes | None:
        """A file's pickled code. A stale file counts as missing, as does a damaged one, such as a power cut leaves."""
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        content = stored[len(self._header(b"")) :]
        return content if content and stored.startswith(self._header(content)) else None

    def find(self, signature: Any) -> bytes | None:
        """The pickled code for a signature, if a folder has it."""
        name = self._file_name(signature)
        return next(filter(None, (self._read(folder / name) for folder in cache_folders(self._source))), None)

    def signatures(self) -> Iterator[Any]:
        """Those that the kernel has been compiled for since its source changed."""
        for content in filter(None, map(self._read, self.cache_path.glob(f"{self._name}-*.nbc"))):
            yield pickle.loads(content)[0]

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code without first importing the rest of the compiler and SciPy, which takes 0.35 s.

        That is safe for kernels that use only arrays and arithmetic: no dicts, sets, strings or linear algebra.
        """
        if not (content := self.find(signature)):
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content)[1])

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the code if that can be done. Code that holds addresses of this process cannot be kept."""
        if compiled.library.has_dynamic_globals or not can_write(self.cache_path):
            return
        content = dumps((signature, compiled._reduce()))
        path = self.cache_path / self._file_name(signature)
        unfinished = path.with_suffix(f".{os.urandom(4).hex()}")
        with suppress(OSError):  # as on a full disk
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                unfinished.write_bytes(self._header(content) + content)
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
