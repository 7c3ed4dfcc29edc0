import csv
import json
import uuid
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest

import textlode as tl
from textlode.core.values import cell_text
from textlode.reading.tables.parquet import _column

KEY = uuid.UUID("12345678-90ab-4def-9234-567890abcdef")
MOMENT = 1_700_000_000_123_456_789


@pytest.fixture(params=["parquet", "arrow", "pandas", "polars"])
def index_of(request, tmp_path):
    """An index of a table with these columns, which reaches it by one of the routes."""

    def index_of(**columns):
        count = len(next(iter(columns.values())))
        table = pa.table({"id": list(map(str, range(count))), "text": ["words"] * count} | columns)
        docs = table
        if request.param == "parquet":
            pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
            docs = tl.read(tmp_path / "t.parquet")
        elif request.param == "pandas":
            docs = table.to_pandas(types_mapper=pytest.importorskip("pandas").ArrowDtype)
        elif request.param == "polars":
            docs = pytest.importorskip("polars").from_arrow(table)
        index = tl.Index.create()
        index.add(docs)
        return index

    return index_of


def ids(index, where):
    return index.select(where=where)["id"].to_pylist()


def test_a_narrow_float_is_the_number_that_was_written(index_of):
    index = index_of(
        price=pa.array([19.99, 0.1, None], pa.float32()), each=pa.array([[19.99]] * 3, pa.list_(pa.float32()))
    )
    assert ids(index, "price:19.99") == ["0"] and ids(index, "price:<=0.1") == ["1"]
    assert index.get("0")["price"] == 19.99 and index.get("0")["each"] == [19.99]


@pytest.mark.parametrize(
    ("column", "written"),
    [
        (pa.array([Decimal(10**37 + n) for n in range(3)], pa.decimal128(38, 0)), [str(10**37 + n) for n in range(3)]),
        (pa.array([2**64 - 1, 2**64 - 2, 7], pa.uint64()), [str(2**64 - 1), str(2**64 - 2), "7"]),
        (pa.array([b"\xff\x01", b"\xfe\x01", "Köln".encode()]), ["0xff01", "0xfe01", "Köln"]),
        (pa.array([KEY.bytes], pa.binary(16)), [str(KEY)]),
        (pa.array([KEY.bytes], pa.uuid()), [str(KEY)]),
    ],
)
def test_ids_never_collide(index_of, column, written):
    assert index_of(id=column).select()["id"].to_pylist() == written


def test_decimals_keep_their_digits(index_of):
    texts = ["12.500000000000000000", "0.000000000000000001", "12345678901234567.123456789012345678"]
    index = index_of(
        amount=pa.array(map(Decimal, texts), pa.decimal128(38, 18)),
        count=pa.array([Decimal(2**62 + n) for n in range(3)], pa.decimal128(38, 0)),
    )
    assert [index.get(id)["amount"] for id in "012"] == texts
    assert ids(index, "amount:12.5") == ["0"] and ids(index, f"count:>{2**62 + 1}") == ["2"]


def test_nanoseconds_and_zones(index_of):
    index = index_of(
        at=pa.array([MOMENT, -1], pa.timestamp("ns")),
        local=pa.array([MOMENT, MOMENT - 789], pa.timestamp("ns", "Pacific/Auckland")),
        coarse=pa.array([MOMENT // 10**6, None], pa.timestamp("ms", "Pacific/Auckland")),
        clock=pa.array([3_600_000_000_001, 0], pa.time64("ns")),
        nested=pa.array([{"at": MOMENT}, None], pa.struct({"at": pa.timestamp("ns")})),
    )
    first, second = ({name: cell_text(value) for name, value in index.get(id).items()} for id in "01")
    assert (first["at"], second["at"]) == ("2023-11-14T22:13:20.123456789", "1969-12-31T23:59:59.999999999")
    assert first["local"] == "2023-11-15T11:13:20.123456789+13:00"
    assert second["local"] == "2023-11-15T11:13:20.123456+13:00"
    assert (first["clock"], second["clock"]) == ("01:00:00.000000001", "00:00:00")
    assert index.get("0")["nested"] == {"at": first["at"]}
    assert ids(index, "at:2023-11-14") == ids(index, "coarse:2023-11-15") == ["0"]


def test_values_from_python():
    index = tl.Index.create()
    index.add([{"id": Decimal(10**30 + n), "text": b"some words", "price": np.float32(19.99)} for n in range(2)])
    assert ids(index, "price:19.99") == [str(10**30), str(10**30 + 1)] and len(index.search("words")) == 2


def test_the_times_that_spark_writes(tmp_path):
    ends = [datetime(9999, 12, 31, 23, 59, 59), datetime(1, 1, 1), None]
    table = pa.table({"text": ["a"] * 3, "end": ends, "at": pa.array([MOMENT, None, 0], pa.timestamp("ns"))})
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, row_group_size=2)
    records = list(tl.read(tmp_path / "t.parquet"))
    assert [record.get("end") for record in records] == ends
    assert [record.get("at") for record in records] == ["2023-11-14T22:13:20.123456789", None, datetime(1970, 1, 1)]


def test_odd_types_cost_no_row(tmp_path):
    columns = {
        "text": [b"Le caf\xe9 de la gare est ferm\xe9", b"b"],
        "day": pa.array([0, 3_000_000], pa.date32()),
        "half": np.array([0.1, 2], np.float16),
        "wait": pa.array([1_000_000_001, None], pa.duration("ns")),
        "tags": pa.array([[("k", 1.1)], None], pa.map_(pa.string(), pa.float32())),
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    first, second = tl.read(tmp_path / "t.parquet")
    assert [first[name] for name in columns] == [
        *("Le café de la gare est fermé", date(1970, 1, 1), 0.1, "0:00:01.000000001", [["k", 1.1]])
    ]
    assert second["day"] == "10183-09-21"


def test_the_index_of_a_pandas_frame(tmp_path):
    pandas = pytest.importorskip("pandas")
    for index, name in [(pandas.RangeIndex(5, 9, 2, name="id"), "id"), (pandas.Index(["5", "7"]), "index")]:
        pandas.DataFrame({"text": ["a", "b"]}, index).to_parquet(tmp_path / "t.parquet")
        assert [record[name] for record in tl.read(tmp_path / "t.parquet")] == ["5", "7"]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_partition_folders_are_columns(tmp_path, format):
    rows = [
        {"text": "same", "year": 2020, "label": "a/b c"},
        {"text": "same", "year": 2020, "label": "spam"},
        {"text": "same", "year": 2021, "label": None},
    ]
    folder = tmp_path / "data"
    options = {"format": format, "partitioning": ["year", "label"], "partitioning_flavor": "hive"}
    pyarrow.dataset.write_dataset(pa.Table.from_pylist(rows), folder, **options)
    for name in ("_SUCCESS", "_common_metadata", "_committed_123", "_started_123", "_delta_log/0.json"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text('{"added": "housekeeping"}')
    index = tl.Index.create()
    index.sync(documents := tl.read(folder))
    assert [{name: record.get(name) for name in rows[0]} for record in documents] == rows and not documents.skipped
    assert len(index) == 3 and len(ids(index, "year:<2021 label:spam")) == 1


def test_a_partition_keeps_its_spelling_and_yields_to_the_file(write):
    path = write("month=01/text=no/t.jsonl", '{"text": "yes"}')
    (record,) = tl.read(path)
    assert (record["month"], record["month"].value, record["text"]) == ("01", 1, "yes")


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h"])
def test_periods_of_pandas_are_not_their_numbers(frequency, tmp_path):
    pd = pytest.importorskip("pandas")
    periods = pd.period_range("1969-11-01", periods=3, freq=frequency)
    frame = pd.DataFrame({"text": list("abc"), "period": periods})
    frame.to_parquet(tmp_path / "t.parquet")
    names = [str(period).partition("/")[0].replace(" ", "T").removesuffix(":00") for period in periods]
    for docs in (frame, tl.read(tmp_path / "t.parquet")):
        index = tl.Index.create()
        index.add(docs)
        assert index.select()["period"].to_pylist() == names


def test_a_period_that_arrow_knows_only_as_metadata():
    metadata = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
    column = _column(pa.array([648, None]), pa.field("month", pa.int64(), metadata=metadata))
    assert column.to_pylist() == ["2024-01", None]


def test_a_frame_with_bins():
    pd = pytest.importorskip("pandas")
    index = tl.Index.create()
    index.add(pd.DataFrame({"id": ["a"], "text": ["words"], "age": pd.cut([30], [18, 65])}))
    assert index.get("a")["age"] == {"left": 18, "right": 65}


def test_infinity_and_labels_with_semicolons_are_exported(index_of, tmp_path):
    table = index_of(ratio=[-np.inf, 1.5], labels=[["a; b", "c"], ["a", "c"]]).select()
    tl.write(table, tmp_path / "out.csv")
    tl.write(table, tmp_path / "out.jsonl")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["ratio"], row["labels"]) for row in rows] == [("-inf", '["a; b", "c"]'), ("1.5", "a; c")]
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["ratio"] == "-inf"
