"""Machine operations for kernels: typed pointers, unaligned loads and bit counting.

A pointer is indexed like an array, but has no length, no negative indices and no reference count, so
whoever makes one keeps its memory alive. Integers are signed 64-bit throughout, because Numba turns a
mix of signed and unsigned into floats.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Pointer: TypeAlias = Any
Record: TypeAlias = Any
int64: Any = np.int64  # widens a value read from memory; int() would leave it narrow or unsigned

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _as_integer(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Buffer):
        return builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _I64)
    if isinstance(kind, types.CPointer | types.Record):
        return builder.ptrtoint(value, _I64)
    return context.cast(builder, value, kind, types.int64)


@intrinsic
def address(typing: Any, memory: Any) -> Any:
    """The address of an array, bytes, a pointer or a record."""
    return types.int64(memory), lambda context, builder, _, args: _as_integer(context, builder, memory, args[0])


@intrinsic
def pointer(typing: Any, memory: Any, dtype: Any) -> Any:
    """A pointer to ``dtype`` values at an array, a pointer or an address."""
    result = types.CPointer(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(_as_integer(context, builder, memory, args[0]), context.get_value_type(result))

    return result(memory, dtype), generate


@intrinsic
def record(typing: Any, memory: Any, dtype: Any) -> Any:
    """The record of a structured ``dtype`` at an address. Its fields are read and written as attributes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(_as_integer(context, builder, memory, args[0]), context.get_value_type(dtype.dtype))

    return dtype.dtype(memory, dtype), generate


@intrinsic
def load64(typing: Any, at: Any) -> Any:
    """The eight bytes at any address, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], _I64.as_pointer()), align=1)

    return types.int64(types.int64), generate


@intrinsic
def store64(typing: Any, at: Any, value: Any) -> Any:
    """Write eight bytes at any address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], builder.inttoptr(args[0], _I64.as_pointer()), align=1)

    return types.void(types.int64, types.int64), generate


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy ``count`` bytes between two addresses whose ranges do not overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to, start = (builder.inttoptr(at, _I8.as_pointer()) for at in args[:2])
        cgutils.raw_memcpy(builder, to, start, args[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def prefetch(typing: Any, at: Any) -> Any:
    """Start loading an address into the cache. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_I8.as_pointer(), _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(args[0], _I8.as_pointer()), _I32(0), _I32(3), _I32(1)])

    return types.void(types.int64), generate


@intrinsic
def shift_right(typing: Any, value: Any, bits: Any) -> Any:
    """Shift right by 0 to 63 bits, filling with zeros."""
    return types.int64(types.int64, types.int64), lambda context, builder, _, args: builder.lshr(*args)


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    """The number of one bits."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def trailing_zeros(typing: Any, value: Any) -> Any:
    """The number of the lowest one bit; 64 for zero."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def bit_length(typing: Any, value: Any) -> Any:
    """The bits needed to write a non-negative value; 0 for zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_I64(64), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate
