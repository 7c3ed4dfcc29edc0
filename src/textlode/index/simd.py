"""Vector operations for posting lists, written as LLVM vectors so that they compile for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

MAX_VECTOR_BITS = 16  # four values of this width fit one 64-bit load
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_LANES = list(range(16))


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined), value, _I32(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _load(builder: Any, at: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(at, kind.as_pointer()), align=1)


def _store(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(at, value.type.as_pointer()), align=1)


def _two_groups(builder: Any, source: Any, bits: Any, next_bits: Any) -> Any:
    """Two groups of eight packed values, each value plus one, as 32-bit lanes."""
    words = ir.Constant(ir.VectorType(_I64, 4), ir.Undefined)
    for group, (at, width) in enumerate(((source, bits), (builder.add(source, bits), next_bits))):
        half = builder.shl(width, _I64(2))
        upper = _load(builder, builder.add(at, builder.lshr(half, _I64(3))), _I64)
        words = builder.insert_element(words, _load(builder, at, _I64), _I32(2 * group))
        words = builder.insert_element(words, builder.lshr(upper, builder.and_(half, _I64(7))), _I32(2 * group + 1))
    narrow = ir.VectorType(_I32, 16)
    first, second = (_splat(builder, builder.trunc(own, _I32), 8) for own in (bits, next_bits))
    widths = _shuffle(builder, first, second, _LANES)
    steps = builder.zext(builder.mul(widths, ir.Constant(narrow, [0, 1, 2, 3] * 4)), ir.VectorType(_I64, 16))
    values = builder.trunc(builder.lshr(_shuffle(builder, words, words, [lane >> 2 for lane in _LANES]), steps), narrow)
    ones = _splat(builder, _I32(1), 16)
    return builder.add(builder.and_(values, builder.sub(builder.shl(ones, widths), ones)), ones)


def _running_sums(builder: Any, values: Any) -> Any:
    zero = ir.Constant(values.type, None)  # lane 16 below
    for step in (1, 2, 4, 8):
        values = builder.add(values, _shuffle(builder, values, zero, [16] * step + _LANES[:-step]))
    return values


@intrinsic
def unpack_sixteen(typing: Any, source: Any, bits: Any, target: Any) -> Any:
    """Write sixteen packed values, each plus one, as int32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _store(builder, args[2], _two_groups(builder, args[0], args[1], args[1]))

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def unpack_sixteen_sums(typing: Any, source: Any, bits: Any, target: Any, total: Any) -> Any:
    """Write the running sums of sixteen packed values, each plus one, from ``total`` on. Returns the last."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = _running_sums(builder, _two_groups(builder, args[0], args[1], args[1]))
        _store(builder, args[2], builder.add(sums, _splat(builder, builder.trunc(args[3], _I32), 16)))
        return builder.add(args[3], builder.zext(builder.extract_element(sums, _I32(15)), _I64))

    return types.int64(types.int64, types.int64, types.int64, types.int64), generate


@intrinsic
def position_set(typing: Any, source: Any, bits: Any, next_bits: Any, first: Any, count: Any) -> Any:
    """Of two groups of packed gaps, take ``count`` from ``first`` on as one posting's positions.

    Returns a bit for each position modulo 64, and the last position.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        gaps = _two_groups(builder, *args[:3])
        lanes = builder.shl(builder.sub(builder.shl(_I64(1), args[4]), _I64(1)), args[3])
        taken = builder.bitcast(builder.trunc(lanes, ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))
        sums = _running_sums(builder, builder.select(taken, gaps, ir.Constant(gaps.type, None)))
        positions = builder.sub(sums, _splat(builder, _I32(1), 16))
        wide = ir.VectorType(_I64, 16)
        shifts = builder.zext(builder.and_(positions, _splat(builder, _I32(63), 16)), wide)
        found = builder.shl(builder.zext(taken, wide), shifts)
        for half in (8, 4, 2, 1):
            found = builder.or_(*(_shuffle(builder, found, found, list(range(at, at + half))) for at in (0, half)))
        last = builder.sext(builder.extract_element(positions, _I32(15)), _I64)
        return context.make_tuple(builder, signature.return_type, [builder.extract_element(found, _I32(0)), last])

    return types.UniTuple(types.int64, 2)(*[types.int64] * 5), generate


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
def lanes_not_zero(typing: Any, at: Any) -> Any:
    """One bit for each of 64 int64 values: whether it has any."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, args[0], ir.VectorType(_I64, 64))
        return builder.bitcast(builder.icmp_signed("!=", values, ir.Constant(values.type, None)), _I64)

    return types.int64(types.int64), generate


@intrinsic
def lanes_at_least(typing: Any, at: Any, value: Any) -> Any:
    """One bit for each of 64 float32 values: whether it is ``value`` or more."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, args[0], ir.VectorType(ir.FloatType(), 64))
        return builder.bitcast(builder.fcmp_ordered(">=", values, _splat(builder, args[1], 64)), _I64)

    return types.int64(types.int64, types.float32), generate
