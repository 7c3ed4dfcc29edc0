import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.core.errors import DamagedFileError, InputError, StorageError
from textlode.core.lazy import once
from textlode.core.threads import parallel_map
from textlode.kernels.strings import Strings, StringTable
from textlode.models import model_file

WORDS = st.lists(st.text("ab\0é", max_size=10), max_size=60)


@given(WORDS, WORDS)
def test_a_string_table_numbers_as_a_dict_would(first, second):
    numbers, table = {}, StringTable()
    assert table.add(first).tolist() == [numbers.setdefault(word, len(numbers)) for word in first]
    assert table.find(second).tolist() == [numbers.get(word, -1) for word in second]
    assert table.add(second).tolist() == [numbers.setdefault(word, len(numbers)) for word in second]
    assert table.strings.tolist() == table.strings.to_arrow().to_pylist() == list(numbers)


def test_strings_from_sliced_chunked_arrow():
    column = pa.chunked_array([pa.array(["skip", "a", None])[1:], pa.array([], pa.string()), ["é"]])
    assert Strings.of(column).tolist() == ["a", "", "é"]


def test_parallel_map_keeps_order_and_nests():
    assert parallel_map(lambda n: sum(parallel_map(abs, range(n), 3)), range(30), 4) == [
        sum(range(n)) for n in range(30)
    ]


def test_parallel_map_passes_on_a_workers_error():
    both = threading.Barrier(2)

    def work(number):
        both.wait(10)
        if threading.current_thread() is not threading.main_thread():
            raise ValueError("in a worker")

    with pytest.raises(ValueError, match="in a worker"):
        parallel_map(work, range(2), 2)


def test_model_state_round_trips():
    matrix, arrays = scipy.sparse.csr_matrix(np.eye(2)), {}
    state = {
        1: (None, [2.5, "é"]),
        "f": np.asfortranarray([[1, 2], [3, 4]]),
        "names": np.array(["a"], object),
        "m": matrix,
    }
    back = model_file._decode(model_file._encode(state, arrays), arrays)
    assert back[1] == state[1] and back["f"].tolist() == [[1, 2], [3, 4]] and back["names"].dtype == object
    assert (back["m"] != matrix).nnz == 0
    with pytest.raises(InputError, match="cannot be saved"):
        model_file._encode(object(), arrays)


def test_any_change_to_a_model_file_is_noticed(tmp_path):
    path = tmp_path / "table.model"
    StringTable(["one", "two"]).save(path)
    assert tl.load(path).find(["two"]).tolist() == [1]
    content = path.read_bytes()
    for damaged in (b"", content[:-1], content.replace(b"onetwo", b"twoone"), content.replace(b"I64", b"F64")):
        path.write_bytes(damaged)
        with pytest.raises(DamagedFileError, match=r"table\.model"):
            tl.load(path)
    path.write_bytes(content.replace(b'"textlode":"2"', b'"textlode":"9"'))
    with pytest.raises(StorageError, match="newer"):
        tl.load(path)


def test_threads_that_race_get_one_result():
    both_computing = threading.Barrier(2)
    made = once(lambda: [both_computing.wait()])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: made(), range(2))
    assert first is second is made()
