"""The SIMD operations that scans of vectors need, beside those of ``kernels/simd.py``."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from textlode.kernels.simd import WIDE, Lanes

PLANES = 4  # the bits of each of a query's numbers
_I32 = ir.IntType(32)
_WORDS = ir.VectorType(_I32, WIDE)


@intrinsic
def load_codes(typing: Any, at: Any) -> Any:
    """The WIDE signed bytes at an address, as lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        codes = builder.load(builder.inttoptr(args[0], ir.VectorType(ir.IntType(8), WIDE).as_pointer()), align=1)
        return builder.sitofp(codes, context.get_value_type(signature.return_type))

    return Lanes(WIDE)(types.int64), generate


@intrinsic
def positive(typing: Any, lanes: Any) -> Any:
    """An integer with a bit for each of WIDE lanes, set where the lane is above zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(above, _I32), ir.IntType(64))

    return types.int64(Lanes(WIDE)), generate


@intrinsic
def differences(typing: Any, words: Any, planes: Any) -> Any:
    """For each of the WIDE 32-bit words at one address: Σₚ 2ᵖ · its Hamming distance from word p at the other."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORDS, [_WORDS]), f"llvm.ctpop.v{WIDE}i32"
        )
        own = builder.load(builder.inttoptr(args[0], _WORDS.as_pointer()), align=4)
        first, sums = builder.inttoptr(args[1], _I32.as_pointer()), _WORDS(None)
        for plane in reversed(range(PLANES)):
            other = builder.insert_element(_WORDS(None), builder.load(builder.gep(first, [_I32(plane)])), _I32(0))
            other = builder.shuffle_vector(other, other, _WORDS(None))
            sums = builder.add(builder.add(sums, sums), builder.call(count, [builder.xor(own, other)]))
        return builder.sitofp(sums, context.get_value_type(signature.return_type))

    return Lanes(WIDE)(types.int64, types.int64), generate
