"""The steps of a transformer that treat each token's row alone, so that no row can sway another."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from textlode.kernels.jit import helper, kernel

ACTIVATIONS = {None: 0, "gelu": 1, "gelu_new": 1, "gelu_fast": 1, "gelu_pytorch_tanh": 1, "gelu_python": 1, "relu": 2}
_GELU, _RELU = ACTIVATIONS["gelu"], ACTIVATIONS["relu"]
f32: Any = np.float32


def _extreme(name: str) -> Any:
    """``max`` or ``min`` of two numbers that are not NaN. A loop over Numba's own is not vectorised."""

    @intrinsic
    def extreme(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(ir.FloatType(), [ir.FloatType()] * 2)
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}num.f32")
            return builder.call(function, args, fastmath=("fast",))

        return types.float32(types.float32, types.float32), generate

    return extreme


_larger, _smaller = _extreme("max"), _extreme("min")


@kernel(fastmath=True)
def quantize(rows: np.ndarray, centre: np.ndarray, gain: np.ndarray, codes: np.ndarray, ranges: np.ndarray) -> None:
    """Write (row − centre) · gain as low + step · code, with codes of 8 bits. A row's ``ranges`` are (low, step)."""
    for number in range(len(rows)):
        row, own = rows[number], codes[number]
        low = high = f32(0)
        for at in range(len(row)):
            value = (row[at] - centre[at]) * gain[at]
            low = _smaller(low, value)
            high = _larger(high, value)
        step = _larger(high - low, f32(1e-20)) / f32(255)
        inverse = f32(1) / step
        offset = f32(0.5) - low * inverse
        for at in range(len(row)):
            own[at] = np.int32((row[at] - centre[at]) * gain[at] * inverse + offset)
        ranges[number, 0] = low
        ranges[number, 1] = step


@kernel(fastmath=True)
def dequantize(sums: np.ndarray, ranges: np.ndarray, columns: np.ndarray, activation: int) -> None:
    """Turn products of codes into float32 outputs, in place. ``columns`` has their scales, totals and biases."""
    scales, totals, biases = columns[0], columns[1], columns[2]
    for number in range(len(sums)):
        row, low, step = sums[number], ranges[number, 0], ranges[number, 1]
        for at in range(len(row)):
            value = f32(row[at]) * step * scales[at] + (low * totals[at] + biases[at])
            if activation == _GELU:
                value = _gelu(value)
            elif activation == _RELU:
                value = _larger(value, f32(0))
            row[at] = f32(value).view(np.int32)


@helper(forceinline=True, fastmath=True)
def _gelu(x: Any) -> Any:
    """x · Φ(x) to within 0.0002, where Φ(x) − ½ is an odd polynomial up to |x| = 4, and constant beyond."""
    near = _smaller(_larger(x, f32(-4)), f32(4))
    z = near * near
    p = f32(6.16920171e-05) + z * (f32(-2.60321595e-06) + z * (f32(6.10403672e-08) + z * f32(-5.92142784e-10)))
    p = f32(0.398473942) + z * (f32(-0.0654164042) + z * (f32(0.00919796852) + z * (f32(-0.000917969966) + z * p)))
    return x * (f32(0.5) + near * p)


@kernel(fastmath=True)
def add_and_normalize(rows: np.ndarray, added: np.ndarray, gain: np.ndarray, bias: np.ndarray, epsilon: float) -> None:
    """rows ← LayerNorm(rows + added)."""
    width = rows.shape[1]
    for number in range(len(rows)):
        row, other = rows[number], added[number]
        total = squares = f32(0)
        for at in range(width):
            row[at] += other[at]
            total += row[at]
        mean = total / f32(width)
        for at in range(width):
            squares += (row[at] - mean) * (row[at] - mean)
        inverse = f32(1 / np.sqrt(squares / width + epsilon))
        for at in range(width):
            row[at] = (row[at] - mean) * inverse * gain[at] + bias[at]
