"""Field values as bytes. A string is its UTF-8; any other value starts with a byte that UTF-8 never uses.

A ``Written`` cell is that of its value, then ``ITEM_END``, then its text.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.core.values import Written, from_iso
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, copy_bytes, pointer
from textlode.kernels.strings import PADDING, Strings, StringTable

if TYPE_CHECKING:
    import pyarrow as pa

ITEM_END, LIST, NUMBER, DATE, JSON, NULL, CELL_END = (bytes([tag]) for tag in range(0xF9, 0x100))
FIRST_TAG = LIST[0]
NO_VALUE = JSON + b"null"  # the value of a cell such as n/a
_NULL_TAG, _NUMBER_TAG, _ITEM_END, _MINUS, _ZERO = NULL + NUMBER + ITEM_END + b"-0"
_TEN = np.uint64(10)


def encode(value: Any) -> bytes:
    if isinstance(value, np.generic | np.ndarray):
        value = value.astype("datetime64[us]").tolist() if value.dtype.kind == "M" else value.tolist()
    if isinstance(value, Written):
        meaning = NO_VALUE if value.value is None else encode(value.value)
        return meaning + ITEM_END + value.encode(errors="replace")
    if isinstance(value, str):
        return value.encode(errors="replace")
    if value is None or (isinstance(value, float | date) and value != value):
        return NULL
    if isinstance(value, int | float) and not isinstance(value, bool):
        return NUMBER + repr(value).encode()
    if isinstance(value, date):
        return DATE + value.isoformat().encode()
    if isinstance(value, list | tuple | set | frozenset) and all(isinstance(item, str) for item in value):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        return LIST + b"".join(item.encode(errors="replace") + ITEM_END for item in items)
    return JSON + json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")


def decode(cell: bytes) -> Any:
    tag = cell[:1]
    if tag < LIST:
        return cell.decode()
    if tag == LIST:
        return [item.decode() for item in cell[1:].split(ITEM_END)[:-1]]
    if _ITEM_END in cell:
        meaning, _, text = cell.partition(ITEM_END)
        return Written(text.decode(), decode(meaning))
    if tag == NUMBER:
        digits = cell[1:]
        return int(digits) if digits.isdigit() or digits.lstrip(b"-").isdigit() else float(digits)
    if tag == DATE:
        return from_iso(cell[1:].decode())
    return json.loads(cell[1:]) if tag == JSON else None


def as_text(cell: bytes) -> str:
    """The text that the analyser sees in a cell. A list has one item a line."""
    if cell[:1] < LIST:
        return cell.decode()
    if cell[:1] == LIST:
        return cell[1:].removesuffix(ITEM_END).replace(ITEM_END, b"\n").decode()
    return cell[1:].rpartition(ITEM_END)[2].decode()


def value_ends(cells: Strings) -> np.ndarray:
    """Where in ``cells.data`` each cell's value ends: before the text of a ``Written``, and otherwise with the cell."""
    starts, stops = cells.offsets[:-1], cells.offsets[1:]
    marks = np.flatnonzero(cells.data[cells.offsets[0] : cells.offsets[-1]] == ITEM_END[0]) + cells.offsets[0]
    if not len(marks):
        return stops
    firsts = np.append(marks, cells.offsets[-1])[np.searchsorted(marks, starts)]
    return np.where(first_bytes(cells) > LIST[0], np.minimum(firsts, stops), stops)


def substrings(cells: Strings, starts: np.ndarray, stops: np.ndarray) -> Strings:
    """Pieces of cells, given by their byte offsets in ``cells.data``."""
    bounds = np.full(2 * len(starts) + 1, cells.offsets[-1])
    bounds[:-1:2], bounds[1::2] = starts, stops
    return Strings(cells.data, bounds).take(np.arange(0, 2 * len(starts), 2))


@kernel
def _has_tagged(data: int, offsets: np.ndarray) -> bool:
    content = pointer(data, np.uint8)
    for cell in range(len(offsets) - 1):
        if offsets[cell] < offsets[cell + 1] and FIRST_TAG < content[offsets[cell]] < _NULL_TAG:
            return True
    return False


@kernel
def _copy_spellings(data: int, offsets: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    content, size = pointer(data, np.uint8), 0
    for cell in range(len(offsets) - 1):
        start, stop = offsets[cell], offsets[cell + 1]
        if start < stop and FIRST_TAG < content[start] < _NULL_TAG:
            for at in range(start + 1, stop):
                out[size] = content[at]
                size = ends[cell] if content[at] == _ITEM_END else size + 1
        else:
            copy_bytes(address(out) + size, data + start, stop - start)
            size += stop - start
        ends[cell + 1] = size


def spellings(cells: Strings) -> Strings:
    """Each number, date, flag or JSON value as the string that shows it. Strings, lists and nulls stay as they are."""
    if not _has_tagged(cells.data.ctypes.data, cells.offsets):
        return cells
    out = np.zeros(cells.offsets[-1] - cells.offsets[0] + PADDING, np.uint8)
    offsets = np.zeros(len(cells.offsets), np.int64)
    _copy_spellings(cells.data.ctypes.data, cells.offsets, out, offsets)
    return Strings(out, offsets)


def encode_all(values: Iterable[Any]) -> Strings:
    return Strings.from_bytes([encode(value) for value in values])


def nulls(count: int) -> Strings:
    return Strings.from_bytes([NULL]).take(np.zeros(count, np.int64))


def split(cells: Strings) -> list[bytes]:
    content = cells.data[cells.offsets[0] : cells.offsets[-1]].tobytes()
    return [content[start:stop] for start, stop in pairwise((cells.offsets - cells.offsets[0]).tolist())]


def first_bytes(cells: Strings) -> np.ndarray:
    """Each cell's first byte, which is its tag if it has one; 0 for an empty string."""
    filled = cells.offsets[1:] > cells.offsets[:-1]
    return cells.data.take(cells.offsets[:-1], mode="clip") * filled if len(cells.data) else filled.astype(np.uint8)


def _from_json(text: bytes | None) -> bytes:
    if text and text.startswith((b"{", b"[[", b"[{")):
        return JSON + text
    return encode(text and json.loads(text))


@kernel
def _write_integers(numbers: np.ndarray, present: np.ndarray, out: np.ndarray, offsets: np.ndarray) -> None:
    """``present`` is empty if all are."""
    size = 0
    for row in range(len(numbers)):
        is_null = len(present) > 0 and not present[row]
        out[size] = _NULL_TAG if is_null else _NUMBER_TAG
        size += 1
        if not is_null:
            out[size] = _MINUS
            size += numbers[row] < 0
            rest = np.uint64(abs(numbers[row]))
            digits, bound = 1, _TEN
            while digits < 19 and rest >= bound:
                digits += 1
                bound *= _TEN
            for at in range(digits):
                out[size + digits - 1 - at] = np.uint64(_ZERO) + rest % _TEN
                rest //= _TEN
            size += digits
        offsets[row + 1] = size


def _from_integers(column: "pa.Array") -> Strings:
    numbers = np.frombuffer(column.buffers()[1] or b"", np.int64, len(column), 8 * column.offset).copy()
    present = column.is_valid().to_numpy(zero_copy_only=False) if column.null_count else np.zeros(0, np.bool_)
    longest = max(len(str(numbers.min(initial=0))), len(str(numbers.max(initial=0))))
    out, offsets = np.empty((longest + 1) * len(numbers) + PADDING, np.uint8), np.zeros(len(numbers) + 1, np.int64)
    _write_integers(numbers, present, out, offsets)
    return Strings(out, offsets)


def from_arrow(column: "pa.Array") -> Strings:
    """Cells for a column. Strings stay in Arrow's memory, which has no padding: see ``Strings.borrow``."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from textlode.documents.columns import CELLS
    from textlode.documents.written import float_texts

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    binary = partial(pa.scalar, type=pa.large_binary())

    def tagged(tag: bytes, texts: "pa.Array") -> "pa.Array":
        return pc.binary_join_element_wise(binary(tag), texts.cast(pa.large_binary()), binary(b""))

    if isinstance(kind, pa.JsonType):
        return Strings.from_bytes(list(map(_from_json, column.storage.cast(pa.large_binary()).to_pylist())))
    if kind == CELLS:
        written, kinds, values = column.flatten()
        tags = pa.array([NUMBER, DATE, JSON, JSON], pa.large_binary()).take(kinds)
        meanings = pc.binary_join_element_wise(tags, values.cast(pa.large_binary()), binary(b""))
        written = written.cast(pa.large_binary())
        column = pc.coalesce(pc.binary_join_element_wise(meanings, written, binary(ITEM_END)), meanings, written)
    elif kind == pa.int64():
        return _from_integers(column)
    elif pa.types.is_integer(kind):
        column = tagged(NUMBER, column.cast(pa.large_string()))
    elif pa.types.is_float64(kind):
        column = tagged(NUMBER, float_texts(pc.if_else(pc.is_nan(column), pa.nulls(len(column), kind), column)))
    elif kind in (pa.bool_(), pa.date32()):
        column = tagged(JSON if kind == pa.bool_() else DATE, column.cast(pa.large_string()))
    elif pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
        if kind.tz not in (None, "UTC"):
            return encode_all(column.to_pylist())
        texts = pc.replace_substring(column.cast(pa.timestamp("us")).cast(pa.large_string()), " ", "T")
        column = tagged(DATE, pc.replace_substring(texts, ".000000", ""))
        column = pc.binary_join_element_wise(column, binary(b"+00:00"), binary(b"")) if kind.tz else column
    elif kind == pa.list_(pa.string()) and not column.flatten().null_count:
        joined = pc.binary_join(column.cast(pa.list_(pa.large_binary())), binary(ITEM_END))
        has_items = pc.list_value_length(column).cast(pa.bool_())
        end = pc.if_else(has_items, binary(ITEM_END), binary(b""))
        column = pc.binary_join_element_wise(binary(LIST), joined, end, binary(b""))
    elif kind not in (pa.string(), pa.large_string(), pa.string_view()):
        return encode_all(column.to_pylist())
    column = column.cast(pa.large_binary())
    return Strings.borrow(pc.coalesce(column, binary(NULL)) if column.null_count else column)


def to_arrow(cells: Strings) -> "pa.Array":
    """A column for cells, of one of the types of ``documents.columns``."""
    import pyarrow as pa

    from textlode.documents.columns import from_values

    tags = first_bytes(cells)
    missing = tags == NULL[0]
    if (missing | (tags < FIRST_TAG)).all():
        starts, stops = cells.offsets[:-1], cells.offsets[1:]
        strings = _strings(cells, starts, stops, ~missing) if missing.any() else cells.to_arrow()
        return strings.cast(pa.string()) if strings.nbytes < 1 << 31 else strings
    if (scalars := _scalars(cells, tags)) is not None:
        return scalars
    distinct = StringTable()
    codes = distinct.add(cells)
    return from_values([decode(cell) for cell in split(distinct.strings)]).take(codes)


def _strings(cells: Strings, starts: np.ndarray, stops: np.ndarray, present: np.ndarray) -> "pa.Array":
    """``substrings`` as an Arrow column, which is null where they are not ``present``."""
    import pyarrow.compute as pc

    texts = substrings(cells, np.where(present, starts, stops), stops).to_arrow()
    return texts if present.all() else pc.if_else(present, texts, None)


def _scalars(cells: Strings, tags: np.ndarray) -> "pa.Array | None":
    """``to_arrow`` with no Python values, for numbers and for cells that have spellings. None for others."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from textlode.documents.columns import CELLS, KINDS

    starts, ends, stops = cells.offsets[:-1], value_ends(cells), cells.offsets[1:]
    is_written, is_string, is_null = ends < stops, tags < FIRST_TAG, tags == NULL[0]
    are_numbers = (is_null | (tags == NUMBER[0])).all()
    if not (are_numbers or is_written.any()) or np.any((tags == LIST[0]) | ((tags == JSON[0]) & ~is_written)):
        return None

    has_value = ~is_string & ~is_null
    values = _strings(cells, starts + 1, ends, has_value).cast(pa.string())
    if not is_written.any():
        integers = pc.ascii_is_decimal(pc.ascii_ltrim(values, "-"))
        if not (integers.true_count and integers.false_count):
            with suppress(pa.ArrowInvalid):  # An integer that 64 bits cannot hold.
                return values.cast(pa.int64() if integers.true_count else pa.float64())
    kinds = (tags - NUMBER[0]).astype(np.int8)  # NUMBER, DATE and JSON are in the order of KINDS
    others = np.flatnonzero(tags == JSON[0])
    kinds[others[cells.data[starts[others] + 1] == NO_VALUE[1]]] = KINDS.index("blank")
    members = [
        _strings(cells, np.where(is_string, starts, ends + 1), stops, is_written | is_string).cast(pa.string()),
        pa.array(kinds, mask=~has_value),
        values,
    ]
    return pa.StructArray.from_arrays(members, fields=list(CELLS), mask=pa.array(is_null))
