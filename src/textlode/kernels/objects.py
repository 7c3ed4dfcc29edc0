"""Copies many Python strings out of a list, or out of its dicts, through Python's stable C API.

Each pass over so many objects waits for memory, and Python code would need several: to take, check, measure and encode.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.native import call, function_addresses
from textlode.kernels.pointers import address, copy_bytes, load64, prefetch
from textlode.kernels.strings import PADDING, Strings

_NAMES = """PyGILState_Ensure PyGILState_Release PyList_GetItem PyDict_GetItem PyUnicode_AsUTF8AndSize
    PyUnicode_AsUTF8String PyBytes_AsStringAndSize Py_DecRef PyErr_Clear"""
_FUNCTIONS = function_addresses(ctypes.pythonapi, _NAMES)
_TAKE_GIL, _RELEASE_GIL, _LIST_ITEM, _DICT_ITEM, _UTF8, _ENCODE, _CONTENT, _DROP, _CLEAR_ERROR = range(len(_FUNCTIONS))
_TYPE_AT = object.__basicsize__ - 8  # an object's header ends with its type
_FLAGS_AT = object.__basicsize__ + 16  # after a string's length and hash
_AHEAD = 16  # objects
_ROOM, _MOST_ROOM = (
    32 << 20,
    1 << 30,
)  # bytes to try with, for a batch and for a list. Pages that are never written cost nothing.


def _flags(text: str) -> int:
    return ctypes.c_uint8.from_address(id(text) + _FLAGS_AT).value


# An ASCII string is its own UTF-8. Any other would keep a copy if asked for that, so it is encoded apart. Both ways are
# right for any string, so nothing but memory depends on this flag's being found.
_ASCII = _flags(b"abc".decode()) & ~_flags("àbc".encode().decode())


@kernel
def _copy_strings(
    api: np.ndarray, items: int, keys: np.ndarray, str_type: int, found: np.ndarray, ends: np.ndarray, out: np.ndarray
) -> int:
    """Copy each key's strings to ``out``, and return how many bytes they need, which may be more than it has.

    A key of 0 stands for the item itself. ``ends`` has a row of offsets for each key, which starts with -1 if not all
    its values are strings. ``found`` is scratch, with a place for each value.
    """
    state, count, total = call(api[_TAKE_GIL], ()), found.shape[1], 0
    for row in range(count):
        prefetch(call(api[_LIST_ITEM], (items, min(row + _AHEAD, count - 1))))
        item = call(api[_LIST_ITEM], (items, row))
        for key in range(len(keys)):
            found[key, row] = call(api[_DICT_ITEM], (item, keys[key])) if keys[key] else item
    for key in range(len(keys)):
        ends[key, 0] = total
        for row in range(count):
            prefetch(found[key, min(row + _AHEAD, count - 1)] + _TYPE_AT)
            value, place, encoded = found[key, row], 8 * (key * count + row), 0
            size_at, found[key, row] = address(ends) + place + 8 * key + 8, 0
            if value and load64(value + _TYPE_AT) == str_type:
                if load64(value + _FLAGS_AT) & _ASCII:
                    found[key, row] = call(api[_UTF8], (value, size_at))
                else:
                    encoded = call(api[_ENCODE], (value,))
                if encoded:
                    call(api[_CONTENT], (encoded, address(found) + place, size_at))
            if not found[key, row]:
                call(api[_CLEAR_ERROR], ())  # that of a lone surrogate
                total, ends[key, 0] = ends[key, 0], -1
                break
            size = ends[key, row + 1]
            if total + size <= len(out):
                copy_bytes(address(out) + total, found[key, row], size)
            if encoded:
                call(api[_DROP], (encoded,))
            ends[key, row + 1] = total = total + size
    call(api[_RELEASE_GIL], (state,))
    return total


def string_columns(items: Sequence[Any], keys: Sequence[str] | None = None) -> list[Strings | None]:
    """Each key's values in some dicts or, with no keys, the items themselves.

    A column is None unless all its values are there, are just ``str``, and can be encoded. The columns share memory.
    """
    own = list(items)
    addresses = np.array([0] if keys is None else list(map(id, keys)), np.int64)
    found, ends = np.empty((len(addresses), len(own)), np.int64), np.empty((len(addresses), len(own) + 1), np.int64)
    room = _ROOM if keys else min(_ROOM + 1024 * len(own), _MOST_ROOM)
    while True:
        data = np.empty(room + PADDING, np.uint8)
        size = _copy_strings(_FUNCTIONS, id(own), addresses, id(str), found, ends, data[:room])
        if size <= room:
            return [Strings(data[: size + PADDING], offsets) if offsets[0] >= 0 else None for offsets in ends]
        room = size
