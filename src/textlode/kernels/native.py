"""Calls from kernels to the C functions of a library that is loaded already.

A function is known by its address, which a kernel gets as an argument, since its cached code outlives the process.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_I64 = ir.IntType(64)


def function_addresses(library: ctypes.CDLL, names: str) -> np.ndarray:
    """Those of the functions in a spaced list. Raises AttributeError if the library does not export one."""
    return np.array([ctypes.cast(getattr(library, name), ctypes.c_void_p).value for name in names.split()], np.int64)


@intrinsic
def call(typing: Any, function: Any, arguments: Any) -> Any:
    """Call a function with a tuple of int64 values or addresses. A C ``int`` comes in the low 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[1], place) for place in range(len(arguments))]
        return builder.call(builder.inttoptr(args[0], ir.FunctionType(_I64, [_I64] * len(values)).as_pointer()), values)

    return types.int64(types.int64, arguments), generate
