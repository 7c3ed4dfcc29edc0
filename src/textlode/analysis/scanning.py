"""Looks at 64 bytes at a time, as an LLVM vector."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_BYTES = ir.VectorType(ir.IntType(8), 64)


@intrinsic
def scan_bytes(typing: Any, at: Any) -> Any:
    """Lower the ASCII letters of 64 bytes in place, and return two masks with a bit a byte.

    The first has the ASCII letters and digits. The second has the bytes that only sometimes belong to a word:
    those outside ASCII, the apostrophe, ``+`` and ``#``.
    """
    masks = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def each(value: int) -> Any:
            return ir.Constant(_BYTES, [value] * 64)

        def within(values: Any, first: str, last: str) -> Any:
            return builder.icmp_unsigned("<=", builder.sub(values, each(ord(first))), each(ord(last) - ord(first)))

        place = builder.inttoptr(args[0], _BYTES.as_pointer())
        raw = builder.load(place, align=1)
        lowered = builder.select(within(raw, "A", "Z"), builder.or_(raw, each(0x20)), raw)
        builder.store(lowered, place, align=1)
        plain = builder.or_(within(lowered, "a", "z"), within(raw, "0", "9"))
        other = builder.icmp_signed("<", raw, each(0))
        for character in "'+#":
            other = builder.or_(other, within(raw, character, character))
        return context.make_tuple(builder, masks, [builder.bitcast(mask, ir.IntType(64)) for mask in (plain, other)])

    return masks(types.int64), generate


def byte_finder(*ranges: bytes) -> Any:
    """Makes what kernels call with an address, for a bit for each of 64 bytes: whether it is in one of the ``ranges``.

    A range is its first and its last byte.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        raw = builder.load(builder.inttoptr(args[0], _BYTES.as_pointer()), align=1)
        tests = [
            builder.icmp_unsigned("<=", builder.sub(raw, _BYTES([low] * 64)), _BYTES([high - low] * 64))
            for low, high in ranges
        ]
        return builder.bitcast(reduce(builder.or_, tests), ir.IntType(64))

    @intrinsic
    def find_bytes(typing: Any, at: Any) -> Any:
        return types.int64(types.int64), generate

    return find_bytes
