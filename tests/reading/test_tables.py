import csv
import gzip
import io
import json
import sys
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet
import pytest
import xxhash
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sample_files import workbook

import textlode as tl
from textlode.core.values import value_of
from textlode.documents.batches import to_table
from textlode.documents.spellings import read_date, read_number

CLEAN = 'id,day,amount,text\n007,2024-01-15,1234.5,"Café, ""fine"""\n7,2024-02-03,0.25,NA\n'
ROWS = [
    {"id": "007", "day": date(2024, 1, 15), "amount": 1234.5, "text": 'Café, "fine"'},
    {"id": "7", "day": date(2024, 2, 3), "amount": 0.25, "text": "NA"},
]


def column(path, name, **options):
    return [value_of(record.get(name)) for record in tl.read(path, **options)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode()),
        "Export of tickets,,,\nMade on:,2024-03-01,,\n,,,\n" + CLEAN + ",,,\n\nTotal,,1234.75,\n",
        'sep=;\n ID ;Day;AMOUNT;Text\n007;15.01.2024;1.234,50;"Café, ""fine"""\n\n7;03.02.2024;0,25;NA',
        'id\tday\tamount\ttext\n007\t1/15/24\t$1,234.50\tCafé, "fine"\n7\t2/3/24\t$0.25\tNA\n',
        'id, day, amount, text\n007, 15 Jan 2024, 1234.5, "Café, ""fine"""\n7, "February 3, 2024", .25, NA\n',
    ],
)
def test_a_table_as_people_save_it(write, content):
    assert tl.read(write("t.csv", content)).to_arrow(typed=True).to_pylist() == ROWS


def test_the_other_table_formats(write, tmp_path):
    pyarrow.parquet.write_table(pa.Table.from_pylist(ROWS), tmp_path / "t.parquet")
    assert list(tl.read(tmp_path / "t.parquet")) == ROWS
    book = workbook(Tickets=[["Tickets"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)])
    records = list(tl.read(write("t.xlsx", book)))
    assert records[0].pop("sheet_text") == "Tickets\nday\tamount"
    assert records == [row | {"sheet": "Tickets", "date": records[0]["date"]} for row in ROWS]
    plain = json.loads(json.dumps(ROWS, default=str))
    for content in (
        json.dumps(plain),
        json.dumps({"count": 2, "data": plain}, indent=1),
        "\n".join(map(json.dumps, plain)),
        "\n".join(json.dumps(row, indent=1) for row in plain),
    ):
        assert list(tl.read(write("t.json", content))) == plain


def test_sheets_are_chosen_by_name_or_number(write):
    path = write("t.xlsx", workbook(A=[["id", "text"], [101, "first"]], B=[["id", "text"], [102, "second"]]))
    assert column(path, "id") == ["101", "102"]
    assert column(path, "text", sheet="b") == column(path, "text", sheet=2) == ["second"]
    with pytest.raises(tl.TextlodeError, match="Its sheets are: A, B"):
        column(path, "text", sheet="C")


def test_a_large_cell_and_a_single_column(write):
    cells = ["word " * 40_000 + "end", "plain, with a comma", "last; row;"]
    assert column(write("t.csv", "text\n" + "\n".join(cells)), "text") == cells


def test_a_table_with_no_header_loses_no_row(write):
    path = write("t.tsv", 'ham\tSee you at the station at eight\nspam\t"Win a prize today, call now\nham\tOk then\n')
    assert column(path, "text") == ["See you at the station at eight", '"Win a prize today, call now', "Ok then"]
    assert column(path, "column_1") == ["ham", "spam", "ham"]


@pytest.mark.parametrize(
    ("content", "name", "values"),
    [
        ("Vorname;Ort\nAnna;Köln\nText;Title\n", "vorname", ["Anna", "Text"]),
        ("Export of May\n\nComplaint\nIt broke\nIt never came\n", "complaint", ["It broke", "It never came"]),
        ("country,2019,2020\nPeru,3,4\n", "2020", [4]),
        (",name\n0,Kim\n1,Lee\n", "name", ["Kim", "Lee"]),
    ],
)
def test_the_header_is_found(write, content, name, values):
    assert column(write("t.csv", content), name) == values


def test_irregular_rows_are_kept_and_named(write, caplog):
    path = write("t.csv", 'id,text\n1,"never closed\n2,with, a comma\n3\n4,"fine"\n')
    assert column(path, "text") == ['"never closed', "with, a comma", "", "fine"]
    assert "from line 2" in caplog.text and "first on line 3" in caplog.text


@pytest.mark.parametrize("last", ["last,5,end", "last,5,end, of it", "last,5"])
def test_a_large_file_is_read_as_a_small_one_is(write, last):
    rows = "".join(f'{number},{number % 7},"line one\nline {number} of many"\n' for number in range(40_000))
    table = to_table(tl.read(write("t.csv", f"Title\n\nid,n,text\n{rows}{last}\n")))
    assert table["id"].to_pylist() == [*map(str, range(40_000)), "last"]
    assert table["text"][39_999].as_py() == "line one\nline 39999 of many" and table["n"].type == pa.int64()


def test_text_columns_are_found_or_named(write):
    path = write(
        "t.csv", "Ticket No,Area,Complaint\n1,Billing,I was charged twice this month\n2,Login,It will not let me in\n"
    )
    assert column(path, "text") == ["I was charged twice this month", "It will not let me in"]
    first = next(iter(tl.read(path, id="ticket no", text=["Area", "complaint"])))
    assert (first["id"], first["text"]) == ("1", "Billing\n\nI was charged twice this month")
    assert to_table(tl.read(path)).schema.field("ticket_no").metadata[b"heading"] == b"Ticket No"
    with pytest.raises(tl.TextlodeError, match="ticket_no, area, complaint"):
        column(path, "text", text="body")


def test_made_ids_survive_sorting(write):
    ids = column(write("t.csv", "text\na\nb\na\n"), "id")
    assert len(set(ids)) == 3
    assert column(write("t.csv", "text\nb\na\na\n"), "id") == [ids[1], ids[0], ids[2]]


def test_repeated_ids_are_kept_and_reported(write, caplog):
    assert sorted(column(write("t.csv", "id,text\n1,a\n1#2,b\n1,c\n1,d\n"), "id")) == ["1", "1#2", "1#3", "1#4"]
    assert "have the id of an earlier row" in caplog.text


def test_ambiguous_cells_are_named_and_not_guessed(write, caplog):
    path = write("t.csv", "text;day;amount\na;01/02/2024;1.234\nb;03/04/2024;5\n")
    assert column(path, "day") == ["01/02/2024", "03/04/2024"] and column(path, "amount") == ["1.234", "5"]
    assert "'01/02/2024' in the column 'day'" in caplog.text and "--decimal" in caplog.text
    assert column(path, "day", dates="mdy")[0] == date(2024, 1, 2)
    assert column(path, "amount", decimal="comma") == [1234, 5]


def test_one_column_settles_another_and_codes_stay(write):
    path = write("t.csv", "text,a,b,code,n\nx,01/02/2024,13/02/2024,0042,n/a\ny,03/04/2024,01/01/2024,17,3\n")
    assert column(path, "a") == [date(2024, 2, 1), date(2024, 4, 3)]
    assert column(path, "code") == ["0042", "17"] and column(path, "n") == [None, 3]


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("(1,200.50)", "point", -1200.5),
        ("1 234,5 €", "comma", 1234.5),
        ("1'000", "point", 1000),
        ("12,34,567", "point", 1234567),
        ("12%", "point", 12),
        ("1.5e-3", "point", 0.0015),
        ("1,23", "point", None),
        ("007", "point", None),
        ("+4930123456", "point", None),
        ("1.2.3", "comma", None),
    ],
)
def test_numbers(cell, mark, value):
    assert read_number(cell)[mark == "comma"] == value


@given(st.datetimes(datetime(date.today().year - 79, 1, 1), datetime(date.today().year + 20, 12, 31)))
def test_dates_as_strftime_writes_them(moment):
    moment = moment.replace(second=0, microsecond=0)
    for day in ("%d/%m/%Y", "%d.%m.%y", "%Y/%m/%d", "%d-%b-%y", "%A, %B %d, %Y", "%Y年%m月%d日"):
        assert read_date(moment.strftime(day))[0] == moment.date()
        assert read_date(moment.strftime(f"{day} %I:%M %p"))[0] == moment


def test_bad_json_lines_cost_only_themselves(write):
    documents = tl.read(
        write("t.jsonl", '{"id": 1, "Text": "a"}\n{"id": 2, oops\n{"id": "x", "Text": 5, "n": {"k": [1]}}\n')
    )
    assert list(documents) == [{"id": "1", "text": "a"}, {"id": "x", "text": "5", "n": {"k": [1]}}]
    assert "line 2" in documents.skipped[0].reason


def test_json_fields_may_change_late_in_a_file(write):
    rows = [{"id": str(number), "text": "2024-01-01", "n": number} for number in range(500)]
    rows.append({"id": "last", "text": "x", "n": "many", "new": True})
    assert list(tl.read(write("t.jsonl", "\n".join(map(json.dumps, rows))))) == rows


@pytest.mark.parametrize("content", ['{"id": "1", "text": "a b"}\n', "id,text\n1,a b\n", "a b"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    documents = tl.read("-")
    assert [record["text"] for record in documents] == [record["text"] for record in documents] == ["a b"]


cells = st.text(st.sampled_from('ab ,;|\t"\né'), min_size=1).map(str.strip).filter(bool)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(cells, min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(write, texts, separator):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert column(write("t.csv", buffer.getvalue()), "text") == texts


def test_titles_and_repeated_headers_are_left_out_and_named(write, caplog):
    path = write("t.csv", "Export of May\n\nid,text\n1,text\n\ufeffid,text\n2,b\n")
    assert list(tl.read(path)) == [{"id": "1", "text": "text"}, {"id": "2", "text": "b"}]
    assert "'Export of May'" in caplog.text and "repeat its header" in caplog.text


def test_json_by_column_and_a_document_with_a_list(write):
    path = write("t.json", json.dumps({"text": {"0": "a", "1": "b"}, "n": {"0": 1, "1": 2}}))
    assert column(path, "text") == ["a", "b"] and column(path, "n") == [1, 2]
    path = write("t.json", json.dumps({"abstract": "We study how bees dance.", "authors": [{"name": "A. Author"}]}))
    assert column(path, "text") == ["We study how bees dance."]


def test_a_category_beside_a_title_is_not_the_text(write):
    path = write("t.csv", "title,category\nRain at last,weather\nLate goal,sport\n")
    assert column(path, "text") == ["Rain at last", "Late goal"]


def test_made_ids_are_digests_of_the_rows_as_json(write):
    row = {"text": 'é "x"', "n": 7.0, "x": 0.1, "big": 2**40, "flag": True, "tags": ["a"], "more": {"b": 1, "a": 2.0}}
    path = write("t.jsonl", f"{json.dumps(row)}\n{json.dumps({'text': 'y', 'n': 0.5, 'day': '15 Jan 2024 10:00'})}")
    rows = [row | {"n": 7}, {"text": "y", "n": 0.5, "day": "2024-01-15 10:00:00"}]
    digests = [xxhash.xxh3_64_hexdigest(json.dumps(row, sort_keys=True).encode()) for row in rows]
    assert column(path, "id") == [f"{path}#{digest}" for digest in digests]


@pytest.mark.parametrize(
    "content",
    [
        '// made today\n[\n {"text": "http://a, ]", /* first */},\n {"text": "/* b */"}, // last\n]\n',
        '/* made\ntoday */\n{\n"rows": [{"text": "http://a, ]"}, {"text": "/* b */",},],\n}',
        '```json\n[{"text": "http://a, ]"},\n{"text": "/* b */"}]\n```',
        '{"text": "http://a, ]",}\n// between\n{"Text": "/* b */"} // last\n',
    ],
)
def test_json_as_people_type_it(write, content):
    documents = tl.read(write("t.json", content))
    assert [record | {"id": 0} for record in documents] == [
        {"id": 0, "text": "http://a, ]"},
        {"id": 0, "text": "/* b */"},
    ]
    assert not documents.skipped


def test_two_spellings_stay_apart_where_a_row_has_both(write):
    assert column(write("t.jsonl", '{"text": "a", "Text": "b"}\n{"text": "c"}'), "Text") == ["b", None]
