"""Long tables and many small files take shorter ways. Each must give just what the general way gives."""

import csv
import json
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import xlsxwriter

import textlode as tl
from textlode.documents import cells, ids
from textlode.documents.json_strings import quoted
from textlode.index import cells as stored
from textlode.index import magnitudes
from textlode.reading import pool
from textlode.reading.formats import read_file
from textlode.reading.formats.items import FileReading
from textlode.reading.formats.small_files import read_harmless
from textlode.reading.limits import Limits

LETTERS = 'abcdefghij klmnopq "\\\n\t\x7f\x01é€😀'


def made_row(draw):
    amount, day = draw.randrange(-(10**6), 10**7) * draw.choice([0, 1, 1, 1]) / 100, draw.randrange(1, 29)
    hour, minute = draw.randrange(24), draw.randrange(60)
    return {
        "body": "".join(draw.choices(LETTERS, k=draw.randrange(40))),
        "subject": draw.choice(["", " padded ", "plain words"]),
        "euros": draw.choice([f"{amount:.2f} €".replace(".", ",")] * 9 + ["n/a", "", "ask 2", "0,5", "007"]),
        "dollars": draw.choice([f"${amount:,.2f}", f"({abs(amount):,.0f})", f"{amount / 7:.4f}%", "-0", "1,000"]),
        "powers": f"{amount:.3e}",
        "opened": draw.choice([f"{day}/3/24 {hour}:{minute:02}"] * 9 + ["31/2/24 1:00", "4/3/24", "-"]),
        "born": f"{day} Jan 55 at {hour % 12 + 1}:{minute:02} PM +0{hour % 3}:00",
        "seen": f"2024-03-{day:02}T{hour:02}:{minute:02}:00",
        "day": f"2024-03-{day:02}",
        "count": draw.choice([draw.randrange(1000), ""]),
        "ratio": amount + 0.0,
        "flag": draw.choice([True, False]),
    }


def test_long_columns_are_read_as_short_ones_are(tmp_path, monkeypatch):
    draw = random.Random(0)
    rows = [made_row(draw) for _ in range(2500)]
    with (path := tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *map(dict.values, rows)])

    def read():
        return [{name: (cell, repr(getattr(cell, "value", 0))) for name, cell in row.items()} for row in tl.read(path)]

    quick = read()
    monkeypatch.setattr(cells, "_MANY_CELLS", 10**9)
    monkeypatch.setattr(ids, "_MANY_ROWS", 10**9)
    assert quick == read()
    assert [row["text"][0] for row in quick] == [
        "\n\n".join(filter(None, [row["body"].strip(), row["subject"].strip()])) for row in rows
    ]


def test_strings_are_quoted_as_json_does():
    draw = random.Random(0)
    texts = ["".join(draw.choices(LETTERS + "x" * 60, k=draw.randrange(50))) for _ in range(500)]
    texts += [f"{'x' * place}{chr(code)}{'x' * 9}" for code in range(260) for place in range(8)]
    assert quoted(pa.array(texts)[3:]).to_pylist() == list(map(json.dumps, texts[3:]))


@pytest.mark.parametrize("numbers", [[], [None], [5, 0, -1, None, 10, 99, 10**18, 2**63 - 1, -(2**63)]])
def test_integers_are_stored_as_single_ones_are(numbers):
    column = pa.array([7, *numbers], pa.int64())[1:]
    assert stored.split(stored.from_arrow(column)) == list(map(stored.encode, numbers))


def test_many_dates_have_the_magnitudes_of_single_ones():
    values = [stored.DATE + text for text in (b"1955-01-31T10:00:01", b"2024-01-31", b"2024-01-31T10:00:00+01:00")]
    values += [stored.NULL, b"soon", stored.DATE + b"2024-01-31T10:00:00\xf92024-01-31T10:00:00.000000007"]
    few, many = (magnitudes.of_cells(stored.Strings.from_bytes(values * count), "date") for count in (1, 200))
    np.testing.assert_array_equal(many, np.tile(few, (200, 1)))


def test_many_small_files_are_read_as_a_few_are(write, tmp_path, monkeypatch):
    for number in range(40):
        write(f"in/{number}.txt", f"Grüße {number}".encode("cp1252" if number == 7 else "utf-8"))
        write(f"in/{number}.json", json.dumps({"id": number, "text": "a record"}))
    write("in/3a.txt", r"{\rtf1 not what its name says}")
    write("in/3b.json", '[{"text": "one"}, {"text": "two"}]')
    write("in/3c.json", "{oops")
    few = tl.read(tmp_path / "in")
    wanted = list(few)
    monkeypatch.setenv("TEXTLODE_THREADS", "2")
    monkeypatch.setattr(pool, "_BULK_FROM", 10)
    many = tl.read(tmp_path / "in")
    assert (list(many), many.skipped) == (wanted, few.skipped)
    assert (len(wanted), len(few.skipped)) == (83, 1)


def test_many_pages_give_in_processes_what_few_give_here(tmp_path, monkeypatch):
    for number in range(5):
        page = f"<nav><a href=0.html>Home</a></nav><h1 id=top>Café {number}</h1><p>x<sup>2</sup> is {number}<p>© Us"
        (tmp_path / f"{number}.html").write_text(page, encoding="utf-8" if number else "utf-16")
    (tmp_path / "2.txt").write_text("A note among them.")
    wanted = list(tl.read(tmp_path))
    monkeypatch.setenv("TEXTLODE_THREADS", "2")
    monkeypatch.setattr(pool, "_PAGES_APART_FROM", 10)
    assert list(tl.read(tmp_path)) == wanted
    assert sum("margins" in document for document in wanted) == 5


def test_numbers_have_the_magnitudes_that_python_reads():
    draw = random.Random(0)
    texts = [f"{draw.uniform(-1, 1) * 10 ** draw.randrange(20):.{draw.randrange(9)}f}" for _ in range(2000)]
    texts += ["1e-07", "9007199254740993", "-0.0", ".5", "5."]
    cells = stored.Strings.from_bytes([stored.NUMBER + text.encode() for text in texts] + [b"", b"-", b"1.2.3"])
    wanted = [*map(magnitudes.of_number, texts), *[(np.nan, 0, 0)] * 3]
    np.testing.assert_array_equal(magnitudes.of_cells(cells, "number"), wanted)


def test_a_sheet_shows_its_fixed_decimals(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "two", "three"])
        for row, number in enumerate([1.1, 3, -1234.5, 2.125], 1):
            sheet.write(row, 0, "a row")
            for column, code in ((1, 2), (2, "#,##0.000")):
                sheet.write(row, column, number, book.add_format({"num_format": code}))
    rows = list(tl.read(path, decimal="comma"))
    assert [(row["two"], row["two"].value) for row in rows[:3]] == [("1.10", 1.1), ("3.00", 3), ("-1234.50", -1234.5)]
    assert [(row["three"], row["three"].value) for row in rows[::3]] == [("1.100", 1.1), ("2.125", 2.125)]


@pytest.mark.parametrize("name", ["a.txt", "a.LOG", "a.json", "txt"])
def test_short_files_give_the_pieces_of_the_general_reader(write, name):
    contents = [b"", b"a\r\nb", "é".encode(), b"\xe9t\xe9", b"\xef\xbb\xbf{}", b"%PDF-1.4", b'{"a": 1}', b"[1]", b"{}"]
    reading = FileReading(Limits(), "")
    for content in [*contents, "ab".encode("utf-16-le"), b"x" * 9000]:
        request = str(write(name, content)), "its name", name
        assert read_harmless([request], None, reading) == [list(read_file(*request, None, reading))]


def test_adding_a_few_documents_does_not_import_pandas():
    program = "import sys, textlode; textlode.Index.create().add([{'text': 'a', 'n': 1}]); print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
