"""Several float32 values in one machine register, for kernels whose inner loop runs over topics or clusters.

Such loops are a few dozen steps long, which is too short for the compiler's own vectoriser to pay. Lanes add,
subtract, multiply and divide with each other and with numbers. LLVM maps them to whatever the processor has.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from textlode.kernels.jit import helper

LANES = 8
WIDE = 32
TAGS = 1024  # positions that ``tagged`` can tell apart
_CACHE_LINE = 64
_I32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.width))


def padded_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 matrix of zeros that starts on a cache line, its width rounded up to whole lanes."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + _CACHE_LINE // 4, np.float32)
    first = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[first : first + rows * width].reshape(rows, width)


def padded(matrix: np.ndarray) -> np.ndarray:
    """The matrix as kernels need it: float32, in row order, with zero columns up to whole lanes. Copies if it must."""
    if matrix.dtype == np.float32 and matrix.flags.c_contiguous and matrix.shape[1] % LANES == 0:
        return matrix
    result = padded_zeros(*matrix.shape)
    result[:, : matrix.shape[1]] = matrix
    return result


def _place(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, kind: Any, value: Any, lanes: Lanes) -> Any:
    """``value`` as lanes: a number is copied into each."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, lanes.width), None))


def _sources(lanes: Lanes) -> tuple[Any, Any]:
    @intrinsic
    def load(typing: Any, array: Any, at: Any) -> Any:
        """The values of a contiguous float32 array from flat position ``at`` on."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_place(context, builder, array, args[0], args[1], lanes), align=4)

        return (lanes(array, types.int64), generate) if array.dtype == types.float32 else None

    @intrinsic
    def spread(typing: Any, value: Any) -> Any:
        """One number in every lane."""
        return lanes(value), lambda context, builder, _, args: _spread(context, builder, value, args[0], lanes)

    return load, spread


load, spread = _sources(Lanes(LANES))
load_wide, spread_wide = _sources(Lanes(WIDE))


@intrinsic
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write lanes into a contiguous float32 array from flat position ``at`` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _place(context, builder, array, args[0], args[1], lanes), align=4)

    return (types.void(array, types.int64, lanes), generate) if array.dtype == types.float32 else None


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), args[0].type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{lanes.width}f32")
        return builder.call(function, [ir.FloatType()(-0.0), args[0]], fastmath=("reassoc",))

    return types.float32(lanes), generate


@intrinsic
def at_least(typing: Any, lanes: Any, floor: Any) -> Any:
    """Each lane, or ``floor`` where that is greater."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        least = _spread(context, builder, floor, args[1], lanes)
        return builder.select(builder.fcmp_ordered(">", args[0], least), args[0], least)

    return lanes(lanes, floor), generate


@intrinsic
def tagged(typing: Any, lanes: Any, first: Any) -> Any:
    """Lanes whose lowest bits are replaced by their positions ``first``, ``first + 1``..., for ``greatest_tag``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_I32, lanes.width)
        start = builder.insert_element(integers(ir.Undefined), builder.trunc(args[1], _I32), _I32(0))
        tags = builder.add(builder.shuffle_vector(start, start, integers(None)), integers(list(range(lanes.width))))
        bits = builder.and_(builder.bitcast(args[0], integers), integers([-TAGS] * lanes.width))
        return builder.bitcast(builder.or_(bits, tags), args[0].type)

    return lanes(lanes, types.int64), generate


@intrinsic
def greatest_tag(typing: Any, lanes: Any) -> Any:
    """The position of the greatest of the tagged lanes, which must not be negative."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_I32, lanes.width)
        name = f"llvm.vector.reduce.smax.v{lanes.width}i32"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_I32, [integers]), name)
        greatest = builder.call(function, [builder.bitcast(args[0], integers)])
        return builder.zext(builder.and_(greatest, _I32(TAGS - 1)), ir.IntType(64))

    return types.int64(lanes), generate


@intrinsic
def _split(typing: Any, lanes: Any) -> Any:
    """Positive values as (m, e), where value = m · 2^e and √½ ≤ m < √2."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_I32, lanes.width)
        bits, shift = builder.bitcast(args[0], integers), integers([23] * lanes.width)
        root_half = int(np.float32(math.sqrt(0.5)).view(np.int32))
        exponent = builder.ashr(builder.sub(bits, integers([root_half] * lanes.width)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), args[0].type)
        return context.make_tuple(builder, signature.return_type, [mantissa, builder.sitofp(exponent, args[0].type)])

    return types.UniTuple(lanes, 2)(lanes), generate


@helper(forceinline=True)
def log(lanes: Any) -> Any:
    """The natural logarithm of positive lanes, to float32 precision: ln m = 2 artanh((m − 1) / (m + 1))."""
    mantissa, exponent = _split(lanes)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    return s * (2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7)))) + exponent * 0.6931471805599453


def _define(operations: tuple[Any, Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, Lanes) else right if isinstance(right, Lanes) else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        left, right = (_spread(context, builder, kind, value, signature.return_type) for kind, value in pairs)
        return getattr(builder, instruction)(left, right, flags=("contract",))

    for operation in operations:
        type_callable(operation)(lambda context: result_type)
        for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(operation, *kinds)(generate)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv, operator.itruediv), "fdiv")
