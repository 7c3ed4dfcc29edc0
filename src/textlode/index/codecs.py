"""Integer codes for posting lists: fixed-width bit packing, and Elias γ (Elias 1975).

Writers and readers may touch up to 40 bytes past the data.
"""

import numpy as np

from textlode.index.simd import MAX_VECTOR_BITS, unpack_sixteen, unpack_sixteen_sums
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, address, bit_length, int64, load64, pointer, shift_right, store64

CODECS = ("packed", "gamma")
GROUP_BITS = 3
GROUP = 1 << GROUP_BITS
_NIBBLES, _EACH_BYTE = 0x0F0F0F0F0F0F0F0F, 0x0101010101010101


@helper(forceinline=True)
def _width(values: Pointer, count: int) -> int:
    union = 0
    for i in range(count):
        union |= values[i]
    return bit_length(union)


@helper(forceinline=True)
def pack_at(values: Pointer, count: int, bits: int, out: int) -> int:
    whole = count >> GROUP_BITS if bits <= MAX_VECTOR_BITS else 0
    for group in range(whole):  # eight values end on a byte, and each four fit one store
        low = high = 0
        for i in range(4):
            low |= int64(values[GROUP * group + i]) << i * bits
            high |= int64(values[GROUP * group + 4 + i]) << i * bits
        store64(out, low)
        store64(out + (bits >> 1), high << 4 | shift_right(low, 4 * bits - 4) if bits & 1 else high)
        out += bits
    pending = filled = 0
    for i in range(GROUP * whole, count):
        pending |= int64(values[i]) << filled
        filled += bits
        store64(out, pending)
        out += filled >> 3
        pending = shift_right(pending, filled & ~7)
        filled &= 7
    return out + (filled > 0)


@helper
def pack(values: Pointer, count: int, out: int) -> tuple[int, int]:
    """Write values at the width of the largest, lowest bit first. Returns the width and the end of the output."""
    bits = _width(values, count)
    return bits, pack_at(values, count if bits else 0, bits, out)


@helper(forceinline=True)
def _width_bytes(count: int) -> int:
    return (count + 2 * GROUP - 1) >> (GROUP_BITS + 1) if count > GROUP else 0


@helper
def pack_groups(values: Pointer, count: int, out: int) -> tuple[int, int]:
    """Like ``pack``, but each eight values have their own width, so that one large value widens few others.

    Unless there is just one group, four bits for each come first: by how much it is narrower than the widest.
    """
    if count <= GROUP:
        return pack(values, count, out)
    widest, savings, end = _width(values, count), pointer(out, np.uint8), out + _width_bytes(count)
    pair = 0
    for group in range((count + GROUP - 1) >> GROUP_BITS):
        own, size = pointer(address(values) + 4 * GROUP * group, np.int32), min(count - GROUP * group, GROUP)
        saving = min(widest - (_width(own, GROUP) if size == GROUP else _width(own, size)), 15)
        savings[group >> 1] = pair = pair | saving << 4 if group & 1 else saving
        end = pack_at(own, size, widest - saving, end)
    return widest, end


@helper(forceinline=True)
def group_width(source: int, widest: int, group: int) -> int:
    return widest - packed_value(source, 4, group)


@helper(forceinline=True)
def _nibble_sum(nibbles: int) -> int:
    return shift_right(((nibbles & _NIBBLES) + (shift_right(nibbles, 4) & _NIBBLES)) * _EACH_BYTE, 56)


@helper(forceinline=True)
def seek_group(source: int, widest: int, count: int, group: int) -> tuple[int, int]:
    """Where one of the groups of ``count`` values is, and its width. Eight values of w bits take w bytes."""
    word = group >> 4
    saved = _nibble_sum(load64(source + 8 * word) & ((1 << (4 * (group & 15))) - 1))
    saved += _nibble_sum(load64(source) if word else 0)
    for earlier in range(1, word):  # seldom any
        saved += _nibble_sum(load64(source + 8 * earlier))
    width = group_width(source, widest, group) if count > GROUP else widest
    return source + _width_bytes(count) + group * widest - saved, width


@helper(forceinline=True)
def packed_value(source: int, bits: int, index: int) -> int:
    at = index * bits
    return load64(source + (at >> 3)) >> (at & 7) & ((1 << bits) - 1)


@helper
def unpack_counts(source: int, bits: int, count: int, out: Pointer) -> None:
    """Read packed values, each plus one. ``out`` is written up to the next multiple of 16."""
    if bits <= MAX_VECTOR_BITS:
        for pair in range((count + 15) >> 4):
            unpack_sixteen(source + 2 * pair * bits, bits, address(out) + 64 * pair)
    else:
        for i in range(count):
            out[i] = packed_value(source, bits, i) + 1


@helper
def unpack_gaps(source: int, bits: int, count: int, previous: int, out: Pointer) -> None:
    """Read packed gaps, each stored less one, as the numbers that they separate, up to a multiple of 16."""
    if bits <= MAX_VECTOR_BITS:
        for pair in range((count + 15) >> 4):
            previous = unpack_sixteen_sums(source + 2 * pair * bits, bits, address(out) + 64 * pair, previous)
    else:
        for i in range(count):
            previous += packed_value(source, bits, i) + 1
            out[i] = previous


@helper
def write_gamma(values: Pointer, count: int, out: int) -> int:
    """Write each value plus one, g, as ⌊log₂ g⌋ ones, a zero, and g without its top bit. Returns the end.

    Bits fill each byte from the top, so 7 (110 11) and 9 (1110 001) read as they are printed.
    """
    target, pending, filled, size = pointer(out, np.uint8), 0, 0, 0
    for i in range(count):
        gap = int64(values[i]) + 1
        log = bit_length(gap) - 1
        pending = pending << (2 * log + 1) | ((1 << log) - 1) << (log + 1) | (gap - (1 << log))
        filled += 2 * log + 1
        while filled >= 8:
            filled -= 8
            target[size] = pending >> filled
            size += 1
    target[size] = pending << (8 - filled)
    return out + size + (filled > 0)


@helper
def read_gamma_gaps(source: int, count: int, previous: int, out: Pointer) -> None:
    """Read γ-coded gaps below 2²⁴ as the numbers that they separate."""
    data, window, filled, read = pointer(source, np.uint8), 0, 0, 0
    for i in range(count):
        while filled < 48:
            window = window << 8 | data[read]
            filled += 8
            read += 1
        log = filled - bit_length(~window & ((1 << filled) - 1))
        filled -= 2 * log + 1
        previous += (1 << log) | (window >> filled & ((1 << log) - 1))
        out[i] = previous
