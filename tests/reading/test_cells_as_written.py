"""A table's cells are stored, shown and exported as they were written, and filtered by their values."""

import csv
import io
import json
import random
from datetime import UTC, date, datetime, timedelta, timezone

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

import textlode as tl
from textlode.api.sources import load_documents
from textlode.core.values import cell_text, value_of
from textlode.documents.batches import to_table
from textlode.documents.columns import to_values
from textlode.documents.groups import group_values
from textlode.documents.spool import Spool
from textlode.documents.written import float_texts
from textlode.models.classifier.label_columns import split_labels

COLUMNS = {
    "id": ["a", "b", "c", "d"],
    "text": ["one", "two", "'@bob", "four"],
    "size": ["1.10", "1.1", "2", "n/a"],
    "price": ["$12", "12 €", "12%", "(1,200.50)"],
    "comma": ["1.234,50", "-0,25", "1 234,5", "7"],
    "mixed": ["1.5", "2", "-3", "0.25"],
    "points": ["1.5", "2.0", "-3.0", "0.25"],
    "ns": [str(1_700_000_000_000_000_000 + number) for number in (3, 1, 2, 0)],
    "born": ["31/01/55", "01/02/99", "-", "28/02/01"],
    "day": ["Jan 5, 2024", "February 29, 2024", "1 Mar 2024", "2024/03/02"],
    "seen": ["2024-07-20 10:50:00", "2024-07-19 23:00:00", "2024-07-20 00:00:00", "2024-07-21 08:00:00"],
    "sent": ["2024-07-20T10:50:00+12:00", "2024-07-19T23:00:00Z", "2024-07-19T20:00:00.250-08:00", ""],
    "done": ["TRUE", "FALSE", "true", "TRUE"],
    "city": ["Zu\u0308rich", "Zürich", "Bern", "Bern"],
}


def as_csv(columns):
    csv.writer(buffer := io.StringIO()).writerows([columns, *zip(*columns.values(), strict=True)])
    return buffer.getvalue()


def texts(records):
    records = list(records)
    return {name: [cell_text(record.get(name)) for record in records] for name in COLUMNS}


def ids(index, where):
    return "".join(index.select(where)["id"].to_pylist())


@pytest.fixture
def path(write):
    return write("t.csv", as_csv(COLUMNS))


@pytest.fixture
def index(path):
    index = tl.Index.create()
    index.add(tl.read(path))
    return index


def test_cells_are_read_and_stored_as_written(path, index):
    assert texts(tl.read(path)) == texts(map(index.get, "abcd")) == COLUMNS
    assert index.select()["size"].to_pylist() == index.search("*").to_arrow()["size"].to_pylist() == COLUMNS["size"]
    assert tl.read(path).to_arrow()["price"].type == pa.string()
    assert [index.get("a")[name] for name in ("mixed", "points", "ns")] == [1.5, 1.5, 1_700_000_000_000_000_003]


def test_filters_sorting_and_facets_go_by_value(index):
    assert (ids(index, 'size:="1.10"'), ids(index, "size:=1.1"), ids(index, "size:1.1")) == ("a", "b", "ab")
    assert [ids(index, f'price:="{cell}"') for cell in COLUMNS["price"]] == list("abcd")
    assert (ids(index, "price:12"), ids(index, "price:<0"), ids(index, "comma:>1000")) == ("abc", "d", "ac")
    assert (ids(index, "born:1955"), ids(index, "born:=31/01/55"), ids(index, "born:*")) == ("a", "a", "abd")
    assert ids(index, "ns:<=1700000000000000001") == "bd"
    assert ids(index, "sent:2024-07-19") == "bc"
    assert ids(index, "done:true") == ids(index, {"done": True}) == "acd"
    assert ids(index, "city:=Zürich") == "ab"
    assert index.search("*", sort="sent").ids == list("abcd")
    assert index.search("*", sort="-comma").ids == list("acdb")
    assert index.search("*").facets("day", by="month") == {"2024-01": 1, "2024-02": 1, "2024-03": 2}


def test_typed_tables_have_the_values(path, index):
    for table in (index.select(typed=True), tl.read(path).to_arrow(typed=True), index.search("*").to_arrow(typed=True)):
        assert table["size"].to_pylist() == [1.1, 1.1, 2, None]
        assert table["born"].to_pylist() == [date(1955, 1, 31), date(1999, 2, 1), None, date(2001, 2, 28)]
        assert table["sent"][0].as_py() == datetime(2024, 7, 19, 22, 50, tzinfo=UTC)
        assert table["done"].to_pylist() == [True, False, True, True]


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_exports_are_read_back_as_written(index, tmp_path, kind):
    tl.write(index.select(), out := tmp_path / f"out.{kind}")
    assert texts(tl.read(out)) == COLUMNS


def test_a_csv_export_has_the_very_cells(index, tmp_path):
    tl.write(index.select().drop_columns("language"), out := tmp_path / "out.csv")
    assert out.read_bytes().decode("utf-8-sig") == as_csv(COLUMNS)


def test_numbers_and_dates_stay_so_in_excel(index, tmp_path):
    tl.write(index.select(), out := tmp_path / "out.xlsx")
    cells = {
        column[0].value: [cell.value for cell in column[1:]] for column in openpyxl.load_workbook(out).active.columns
    }
    assert cells["size"] == [1.1, 1.1, 2, "n/a"]
    assert cells["price"] == [12, 12, 0.12, -1200.5]
    assert cells["comma"] == [1234.5, -0.25, 1234.5, 7]
    assert cells["born"][0] == datetime(1955, 1, 31)
    assert cells["ns"] == COLUMNS["ns"]


@pytest.mark.parametrize("names", [("text",), ("id", "text"), ("Ticket No", "text"), ("=sum", "text")])
def test_formulas_are_guarded_and_come_back(tmp_path, names):
    cells = ["=SUM(1,2)", "@bob", "'@bob", "''+1+1", "-ve", "'plain", "-5%"]
    tl.write([dict.fromkeys(names, cell) for cell in cells], out := tmp_path / "out.csv")
    assert [row[-1] for row in csv.reader(out.read_text().splitlines())][1:] == [f"'{c}" for c in cells[:5]] + cells[5:]
    assert [record["text"] for record in tl.read(out)] == cells


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("header", [["text"], ["text", "a, b"], ["text", 2024]])
def test_apostrophes_of_other_programs_stay(write, quoting, header):
    rows = [[cell, 1][: len(header)] for cell in ("'@bob", "'=1", "x")]
    csv.writer(buffer := io.StringIO(), quoting=quoting).writerows([header, *rows])
    assert [record["text"] for record in tl.read(write("t.csv", buffer.getvalue()))] == ["'@bob", "'=1", "x"]


def test_another_index_gets_the_same_fields(path, index):
    for documents in (index, index.select(), list(tl.read(path)), tl.read(path).to_arrow(), index.search("*")):
        other = tl.Index.create()
        other.add(documents)
        assert other.fields == index.fields
        assert texts(map(other.get, "abcd")) == COLUMNS
        assert other.select(typed=True).equals(index.select(typed=True))


def test_some_rows_of_a_table_keep_their_order_of_day_and_month(index):
    other = tl.Index.create()
    other.add(index.select().slice(1, 1))
    assert ids(other, "born:1999-02-01") == "b"


def test_a_number_field_that_is_text_is_indexed_by_its_spelling(path):
    index = tl.Index.create(types={"size": "text", "price": "keyword", "day": "text"})
    index.add(tl.read(path))
    assert (ids(index, "size:1.10"), ids(index, "price:$12"), ids(index, "day:february")) == ("a", "a", "b")
    assert ids(index, "day:02") == "d"


def test_files_are_filtered_and_grouped_by_value(path):
    table = load_documents([path], "price:12 day:>=2024-02")
    assert to_values(table["price"]) == ["12 €", "12%"]
    born = group_values(to_values(load_documents([path])["born"]), "year")
    assert born.members == {"1955": [0], "1999": [1], "2001": [3]}


def test_parts_of_a_table_that_differ_in_type_lose_nothing(write, tmp_path):
    parts = [["1", "2"], ["1.5", "2.5"], ["1.10", "n/a"], ["1700000000000000001", "3"]]
    tables = [to_table(tl.read(write("t.csv", as_csv({"text": ["a", "b"], "n": part})))) for part in parts]
    tl.write(Spool(tables), out := tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(out)["n"].to_pylist() == [cell for part in parts for cell in part]


def test_a_mark_for_no_value_changes_no_other_row(write):
    before, after = (list(tl.read(write("t.csv", f"text,n\na,1\nb,2\n{more}"))) for more in ("", "c,n/a\n"))
    assert [record["id"] for record in before] == [record["id"] for record in after[:2]]


def test_no_birth_is_in_the_future(write):
    soon = date.today().year + 2
    (record,) = tl.read(write("t.csv", f"text,Date of Birth,expires\nx,31/01/{soon % 100},31/01/{soon % 100}\n"))
    assert (record["date_of_birth"].value.year, record["expires"].value.year) == (soon - 100, soon)


def test_mail_is_filed_under_its_own_day(write):
    index = tl.Index.create()
    index.add(
        tl.read(write("m.eml", "From: a@b.example\nSubject: Hi\nDate: Sat, 20 Jul 2024 10:50:00 +1200\n\nKia ora"))
    )
    assert (index.count("date:2024-07-20"), index.count("date:2024-07-19")) == (1, 0)
    assert index.search("*").facets("date", by="day") == {"2024-07-20": 1}


@pytest.mark.parametrize("as_table", [list, pa.Table.from_pylist])
def test_times_from_python_and_arrow_keep_their_offset(as_table):
    moment = datetime(2024, 7, 20, 10, 50, tzinfo=timezone(timedelta(hours=12)))
    index = tl.Index.create()
    index.add(as_table([{"id": "a", "text": "x", "at": moment}]))
    assert index.get("a")["at"].isoformat() == index.select()["at"][0].as_py().isoformat() == moment.isoformat()
    assert ids(index, "at:2024-07-20") == ids(index, "at:2024-07-19T22:50:00Z") == "a"


def test_json_lines_keep_integers_among_floats(write):
    numbers = [1.5, 2] * 40_000 + [1_700_000_000_000_000_001]
    path = write(
        "t.jsonl", "\n".join(json.dumps({"id": place, "text": "x", "n": n}) for place, n in enumerate(numbers))
    )
    assert [repr(record["n"]) for record in tl.read(path)] == list(map(repr, numbers))


def test_floats_are_printed_as_python_does():
    chance = random.Random(0)
    floats = [round(chance.uniform(-9, 9), chance.randint(0, 17)) * 10.0 ** chance.randint(-9, 20) for _ in range(5000)]
    assert float_texts(pa.array([*floats, -0.0, float("inf")])).to_pylist() == [*map(repr, floats), "-0.0", "inf"]


@pytest.mark.parametrize("seed", range(20))
def test_a_value_does_not_depend_on_how_its_column_is_parsed(write, seed):
    """Arrow reads a regular column, and Python one that has an n/a."""
    chance = random.Random(seed)
    moment = datetime(2024, 1, 1) + timedelta(seconds=chance.randrange(10**7))
    form = chance.choice(["{:.2f}", "{:g}", "{!r}", "{:.0f}"]).format
    time = chance.choice(["%F", "%FT%T", "%F %T.%f", "%FT%T.120Z", "%FT%T-03:30", "%F %T.000"])
    columns = {
        "text": ["x"] * 5,
        "n": [form(round(chance.uniform(-50, 50), chance.randint(0, 2))) for _ in range(5)],
        "at": [
            (moment + timedelta(day)).strftime(time.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S"))
            for day in range(5)
        ],
    }
    regular = list(tl.read(write("t.csv", as_csv(columns))))
    other = list(tl.read(write("t.csv", as_csv(columns) + "x,n/a,n/a\n")))[:5]
    for name in ("n", "at"):
        assert [cell_text(row[name]) for row in regular] == [row[name] for row in other] == columns[name]
        assert [repr(value_of(row[name])) for row in regular] == [repr(row[name].value) for row in other]


def test_labels_that_are_numbers(write):
    table = to_table(tl.read(write("t.csv", "text,stars\na,1\nb,1.0\nc,NULL\nd,1.10\ne,1.1\n")))
    assert split_labels(table, "stars", "")[0] == [1, 1, None, "1.10", "1.1"]


def test_the_select_command(cli, write, tmp_path):
    cli("index", tmp_path / "i.lode", write("t.csv", "id,text,price,weight\na,tea,$1.10,123.456\n"))
    assert "$1.10" in (shown := cli("select", tmp_path / "i.lode").out) and "123.456" in shown
    assert cli("select", tmp_path / "i.lode", "-f", "price", "--typed", "--json").rows() == [{"price": 1.1}]
