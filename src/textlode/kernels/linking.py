"""Optimises a kernel and all that it calls as one module, once.

Numba optimises each function and makes machine code of it, and does both again inside every caller up the chain.
Here a helper, or a function of Numba's own such as ``np.empty``, stops at LLVM's IR until a kernel links it in.

Importing this module raises ImportError or AttributeError if Numba lacks a private name that it uses.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from types import CodeType
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen, JitEngine
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.types.functions import BaseFunction
from numba.core.untyped_passes import InlineClosureLikes, WithLifting

attrgetter("_optimize_functions", "_optimize_final_module", "_finalize_final_module")(JITCodeLibrary)
attrgetter("_get_module_for_linking", "enable_object_caching")(JITCodeLibrary)
attrgetter("_function_pass_manager", "_check_llvm_bugs", "create_library", "set_env")(JITCPUCodegen)
attrgetter("is_symbol_defined")(JitEngine)
attrgetter("compile_extra")(Compiler)

_PLAIN_TYPES = types.Number, types.Boolean, types.CPointer, types.Array
_resolve_call = BaseFunction.get_call_type
_operator_signatures: dict[Any, Any] = {}


class _Part(JITCodeLibrary):
    """The IR of a function that only other compiled functions call."""

    is_linked = False

    def _optimize_functions(self, module: Any) -> None:
        """As Numba does, but for declarations and wrappers. With fewer passes, some loops are not vectorised later."""
        module.data_layout = self.codegen._data_layout
        for function in () if module.name.endswith("wrapper") else module.functions:
            if not function.is_declaration:
                passes, builder = self.codegen._function_pass_manager()
                passes.run(function, builder)

    def finalize(self) -> None:
        self._finalized = True

    def unlinked_module(self) -> Any:
        return super()._get_module_for_linking()

    def _get_module_for_linking(self) -> Any:
        """Called for a function that is no kernel of ours, which expects its callees' own callees to be linked in."""
        if not self.is_linked:
            self.is_linked = True
            self._finalized = False
            self._shared_module = None
            super().finalize()
        return super()._get_module_for_linking()


class _Whole(_Part):
    """A kernel, with a copy of each function that it reaches."""

    is_linked = True

    def finalize(self) -> None:
        self.codegen._check_llvm_bugs()
        module = self._final_module
        # The linker drops a definition that nothing has asked for yet, so callers go first.
        for library in reversed(_callees(self, {})):
            shared = library.unlinked_module() if isinstance(library, _Part) else library._get_module_for_linking()
            module.link_in(shared, preserve=True)
        self._optimize_final_module()
        module.verify()
        self._finalize_final_module()


def _callees(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    """All the libraries that one calls, each after those that it calls itself."""
    for callee in library._linking_libraries:
        if callee not in found:
            _callees(callee, found)[callee] = None
    return found


def _resolve_operators_once(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Numba types each ``a + b`` several times, and tries NumPy's loops for it each time."""
    is_operator = getattr(function.typing_key, "__module__", None) == "_operator"
    if keywords or not is_operator or not all(isinstance(kind, _PLAIN_TYPES) for kind in arguments):
        return _resolve_call(function, context, arguments, keywords)
    if (key := (function, *arguments)) not in _operator_signatures:
        _operator_signatures[key] = _resolve_call(function, context, arguments, keywords)
    return _operator_signatures[key]


@contextmanager
def _compiling_a_kernel(codegen: Any) -> Iterator[None]:
    """Inside the block, Numba's libraries are parts. The compiler's lock keeps other threads out meanwhile.

    The garbage collector waits too, since it would go through the compiler's objects again and again.
    """
    if "create_library" in vars(codegen):  # a kernel that another calls
        yield
        return
    set_env, was_collecting = codegen.set_env, gc.isenabled()
    codegen.create_library = partial(_Part, codegen)
    codegen.set_env = lambda name, env: codegen._engine.is_symbol_defined(name) and set_env(name, env)
    BaseFunction.get_call_type = _resolve_operators_once
    gc.disable()
    try:
        yield
    finally:
        del codegen.create_library, codegen.set_env
        BaseFunction.get_call_type = _resolve_call
        if was_collecting:
            gc.enable()


class HelperCompiler(Compiler):
    """Leaves out the passes for ``with`` blocks, expressions of whole arrays and, if there are none, closures."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        has_closures = any(isinstance(value, CodeType) for value in self.state.func_id.code.co_consts)
        needless = {WithLifting, NopythonRewrites, *([] if has_closures else [InlineClosureLikes])}
        pipeline.passes = [(step, name) for step, name in pipeline.passes if step not in needless]
        pipeline.finalize()
        return [pipeline]


class KernelCompiler(HelperCompiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _Whole(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        with _compiling_a_kernel(codegen):
            return super().compile_extra(function)


# CPython keeps frames in blocks of 16 KB, and maps and unmaps one whenever a call crosses into the next. The compiler
# recurses so much that this took a tenth of its time. One large frame gets a block with room for all that it calls.
KernelCompiler.compile_extra.__code__ = KernelCompiler.compile_extra.__code__.replace(co_stacksize=1 << 16)
