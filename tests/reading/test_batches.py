import itertools
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textlode.core.errors import InputError
from textlode.documents.batches import to_batches, to_table
from textlode.documents.columns import concatenate, from_records, to_records
from textlode.index import cells

TEXTS = ["one", "twö"]


@pytest.mark.parametrize(
    "docs",
    [
        TEXTS,
        [{"text": "one"}, "twö"],
        np.array(TEXTS),
        pa.array(TEXTS),
        pa.table({"text": TEXTS}),
        pd.Series(TEXTS),
        pd.DataFrame({"text": pd.Categorical(TEXTS)}),
        pl.Series(TEXTS),
        pl.DataFrame({"text": TEXTS}),
    ],
)
def test_every_form_gives_the_same_documents(docs):
    assert to_records(to_table(docs)) == [{"text": "one"}, {"text": "twö"}]
    (batch,) = to_batches(docs)
    assert len(set(batch.table["id"].to_pylist())) == 2
    assert batch.table["_source"].to_pylist() == ["", ""]


def test_ids_become_strings_and_missing_ones_are_fresh():
    docs = [{"id": 7}, {"id": 8.0}, {"id": "007"}, {"id": ""}, {"text": "x"}]
    first, second = (next(to_batches(docs)).table["id"].to_pylist() for _ in range(2))
    assert first[:3] == second[:3] == ["7", "8", "007"]
    assert len({*first[3:], *second[3:]}) == 4


def test_an_endless_iterable_is_read_lazily():
    assert next(to_batches(itertools.repeat("word " * 2000))).table.nbytes < 32 << 20


def test_missing_values_dates_and_our_own_names():
    frame = pd.DataFrame({"_id": [1, 2], "x": [0.5, None], "day": [date(2024, 1, 2), datetime(2024, 1, 3, 4)]})
    assert to_records(next(to_batches(frame)).table) == [
        {"id": "1", "x": 0.5, "day": date(2024, 1, 2)},
        {"id": "2", "day": datetime(2024, 1, 3, 4)},
    ]


@pytest.mark.parametrize("docs", [7, b"bytes", [["a", "b"]], Path("notes.txt")])
def test_other_things_are_refused(docs):
    with pytest.raises(InputError, match="string or a dict"):
        to_table(docs)


scalars = st.text('aé"\\\0😀') | st.integers() | st.floats(allow_nan=False) | st.booleans()
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from("xy"), scalars, max_size=2)


@given(st.lists(st.lists(st.dictionaries(st.sampled_from("abc"), values), min_size=1, max_size=4), max_size=3))
def test_no_value_is_lost(groups):
    assert to_records(concatenate(map(from_records, groups))) == [record for group in groups for record in group]


@pytest.mark.parametrize(
    "values",
    [[["a", ""], [], ["é"]], [True, False], [date(7, 1, 2)], [datetime(2024, 1, 2), datetime(987, 6, 5, 4, 3, 2, 10)]],
)
def test_whole_columns_become_the_cells_that_their_values_do(values):
    column = to_table([{"value": value} for value in [*values, None]])["value"].chunk(0)
    assert cells.split(cells.from_arrow(column)) == list(map(cells.encode, [*values, None]))
    assert cells.split(cells.from_arrow(column.slice(1))) == list(map(cells.encode, [*values[1:], None]))


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(InputError, match="cannot be stored"):
        to_table({"text": "a", "more": endless})
