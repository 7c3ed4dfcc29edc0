import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textlode.index import codecs
from textlode.index.codecs import pack, pack_groups, packed_value, read_gamma_gaps, seek_group, unpack_gaps, write_gamma
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, pointer


@kernel
def through_gamma(values, data, out):
    size = write_gamma(pointer(values, np.int32), len(values), address(data)) - address(data)
    read_gamma_gaps(address(data), len(values), 0, pointer(out, np.int32))
    return size


@kernel
def through_packing(values, data, out):
    bits, end = pack(pointer(values, np.int32), len(values), address(data))
    unpack_gaps(address(data), bits, len(values), 0, pointer(out, np.int32))
    return end - address(data)


@kernel
def through_groups(values, data, out):
    widest, end = pack_groups(pointer(values, np.int32), len(values), address(data))
    for i in range(len(values)):
        group, bits = seek_group(address(data), widest, len(values), i // codecs.GROUP)
        out[i] = packed_value(group, bits, i % codecs.GROUP) + 1
    return end - address(data)


def round_trip(code, gaps):
    data, out = np.zeros(8 * len(gaps) + 64, np.uint8), np.zeros(len(gaps) + 16, np.int32)
    size = code(np.array(gaps, np.int32) - 1, data, out)
    return "".join(f"{byte:08b}" for byte in data[:size]), out[: len(gaps)].tolist()


def gaps(longest):
    return st.lists(st.integers(0, 20).flatmap(lambda bits: st.integers(1, 1 << bits)), min_size=1, max_size=longest)


def test_gamma_worked_examples():
    assert round_trip(through_gamma, [7, 9])[0] == "110 11 1110 001 0000".replace(" ", "")
    assert round_trip(through_gamma, [14, 8, 16, 4, 24])[1] == [14, 22, 38, 42, 66]


@given(gaps(64))
def test_gamma_is_unary_length_then_binary(values):
    bits, numbers = round_trip(through_gamma, values)
    expected = "".join("1" * (gap.bit_length() - 1) + "0" + f"{gap:b}"[1:] for gap in values)
    assert bits == expected + "0" * (-len(expected) % 8)
    assert numbers == np.cumsum(values).tolist()


@given(gaps(64))
def test_packing_takes_the_width_of_the_largest(values):
    bits, numbers = round_trip(through_packing, values)
    assert 0 <= len(bits) - len(values) * (max(values) - 1).bit_length() < 8
    assert numbers == np.cumsum(values).tolist()


@given(gaps(40), st.integers(1, 10))
def test_any_value_of_a_grouped_run_can_be_read(values, repeats):
    assert round_trip(through_groups, values * repeats)[1] == values * repeats
