"""Vector operations for posting lists, written as LLVM vectors so that they compile for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

MAX_VECTOR_BITS = 16  # four values of this width fit one 64-bit load
_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined), value, _I32(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _load(builder: Any, at: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(at, kind.as_pointer()), align=1)


def _store(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(at, value.type.as_pointer()), align=1)


def _eight_values(builder: Any, source: Any, bits: Any) -> Any:
    """Eight packed values, each plus one, as 32-bit lanes."""
    steps = builder.mul(_splat(builder, bits, 4), ir.Constant(ir.VectorType(_I64, 4), [0, 1, 2, 3]))
    half = builder.shl(bits, _I64(2))
    upper = _load(builder, builder.add(source, builder.lshr(half, _I64(3))), _I64)
    words = _load(builder, source, _I64), builder.lshr(upper, builder.and_(half, _I64(7)))
    low, high = (builder.trunc(builder.lshr(_splat(builder, word, 4), steps), ir.VectorType(_I32, 4)) for word in words)
    mask = builder.sub(builder.shl(_I32(1), builder.trunc(bits, _I32)), _I32(1))
    values = builder.and_(_shuffle(builder, low, high, list(range(8))), _splat(builder, mask, 8))
    return builder.add(values, _splat(builder, _I32(1), 8))


@intrinsic
def unpack_eight(typing: Any, source: Any, bits: Any, target: Any) -> Any:
    """Write eight packed values, each plus one, as int32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _store(builder, args[2], _eight_values(builder, args[0], args[1]))

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def unpack_eight_sums(typing: Any, source: Any, bits: Any, target: Any, total: Any) -> Any:
    """Write the running sums of eight packed values, each plus one, from ``total`` on. Returns the last."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = _eight_values(builder, args[0], args[1])
        zero = ir.Constant(sums.type, None)  # lane 8 below
        for lanes in ([8, 0, 1, 2, 8, 4, 5, 6], [8, 8, 0, 1, 8, 8, 4, 5], [8, 8, 8, 8, 3, 3, 3, 3]):
            sums = builder.add(sums, _shuffle(builder, sums, zero, lanes))
        _store(builder, args[2], builder.add(sums, _splat(builder, builder.trunc(args[3], _I32), 8)))
        return builder.add(args[3], builder.zext(builder.extract_element(sums, _I32(7)), _I64))

    return types.int64(types.int64, types.int64, types.int64, types.int64), generate


def _compare_lanes(operator: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, args[0], ir.VectorType(_I32, 64))
        wanted = _splat(builder, builder.trunc(args[1], _I32), 64)
        return builder.bitcast(builder.icmp_signed(operator, values, wanted), _I64)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def lanes_equal(typing: Any, at: Any, value: Any) -> Any:
    """One bit for each of 64 int32 values: whether it equals ``value``."""
    return _compare_lanes("==")


@intrinsic
def lanes_at_most(typing: Any, at: Any, value: Any) -> Any:
    """One bit for each of 64 int32 values: whether it is ``value`` or less."""
    return _compare_lanes("<=")


@intrinsic
def lanes_at_least(typing: Any, at: Any, value: Any) -> Any:
    """One bit for each of 64 float32 values: whether it is ``value`` or more."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, args[0], ir.VectorType(ir.FloatType(), 64))
        return builder.bitcast(builder.fcmp_ordered(">=", values, _splat(builder, args[1], 64)), _I64)

    return types.int64(types.int64, types.float32), generate
