"""Workbooks: typed cells keep their values, and formats and merged cells say what a person sees."""

import re
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest
import xlsxwriter
from sample_files import workbook

import textlode as tl
from textlode.core.values import value_of
from textlode.documents.number_formats import show_number


def formatted(path, columns, corner=(0, 0)):
    """A workbook with a text column, and others of (value, number format)."""
    top, left = corner
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(top, left, ["text", *columns])
        for place, cells in enumerate(columns.values(), left + 1):
            for row, (value, code) in enumerate(cells, top + 1):
                sheet.write(row, left, "words")
                sheet.write(row, place, value, book.add_format({"num_format": code}))
    return path


def cells(path, name, **options):
    return [record.get(name) for record in tl.read(path, **options)]


def values(path, name, **options):
    return list(map(value_of, cells(path, name, **options)))


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}])
def test_a_typed_number_is_never_guessed_again(write, options):
    rows = [["text", "typed", "other", "as text"], ["a", 1.125, "1,5", "1.125"], ["b", 2.375, "2,5", "2.375"]]
    path = write("t.xlsx", workbook(Data=rows))
    assert cells(path, "typed", **options) == [1.125, 2.375]
    assert values(path, "other", **options) == [1.5, 2.5]
    assert values(path, "as_text", **options) == [1125, 2375]


def test_typed_and_written_numbers_in_one_column(write):
    path = write("t.xlsx", workbook(Data=[["text", "n"], ["a", 1.125], ["b", "1,5"], ["c", 1 / 3], ["d", 0.1 + 0.2]]))
    assert values(path, "n") == [1.125, 1.5, 1 / 3, 0.3]


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_percentage_is_the_same_as_in_csv(write, tmp_path, corner):
    column = [(0.075, "0.0%"), (0.01125, "0%"), (-0.07, 10), (1, 9)]
    book = formatted(tmp_path / "t.xlsx", {"rate": column}, corner)
    table = write("t.csv", "text,rate\na,7.5%\nb,1.125%\nc,-7.00%\nd,100%\n")
    assert cells(book, "rate") == cells(table, "rate")
    assert values(book, "rate", decimal="comma") == values(table, "rate") == [7.5, 1.125, -7, 100]


def test_formats_are_found_in_cells_that_do_not_give_their_place(tmp_path):
    book = formatted(tmp_path / "a.xlsx", {"rate": [(0.075, "0.0%"), (0.5, "General")]})
    with zipfile.ZipFile(book) as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb' r="[A-Z]*\d+"', b"", source.read(name)))
    assert cells(tmp_path / "b.xlsx", "rate") == ["7.5%", "0.5"]


def test_other_formats(tmp_path):
    columns = {
        "code": [(501, "00000"), (90210, "00000")],
        "money": [(12, '"$"#,##0.00'), (1200, "#,##0.00\\ [$€-407]")],
        "plain": [(1234.5, "#,##0.00"), (1.125, "0.0")],
        "day": [(date(2024, 2, 1), "dd/mm/yyyy"), (datetime(2024, 2, 1, 9, 30), "m/d/yy h:mm")],
        "hours": [(time(9, 30), "h:mm"), (timedelta(hours=26), "[h]:mm")],
        "done": [(True, "General"), (False, "General")],
    }
    assert {name: cells(formatted(tmp_path / "t.xlsx", columns), name) for name in columns} == {
        "code": ["00501", "90210"],
        "money": ["$12.00", "1,200.00 €"],
        "plain": ["1234.50", "1.125"],
        "day": [date(2024, 2, 1), datetime(2024, 2, 1, 9, 30)],
        "hours": ["09:30:00", "26:00:00"],
        "done": [True, False],
    }
    assert values(tmp_path / "t.xlsx", "money") == [12, 1200]
    assert cells(formatted(tmp_path / "t.xlsx", {"money": columns["money"][:1]}), "money") == ["$12.00"]


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (-0.5, "0.0%;[Red]-0.0%", "-50.0%"),
        (-0.5, "0%;[Red]0%", "-50%"),
        (-1200, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,200.00)"),
        (1234567, "000\\-00\\-0000", "001-23-4567"),
        (1e-7, "0.00%", "0.00001%"),
        (7.5, '0.0"%"', "7.5%"),
        (0, "0%", "0%"),
    ],
)
def test_number_formats(number, code, text):
    assert show_number(float(number), code)[0] == text


def test_errors_and_merged_cells(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C2", "Tickets of March")
        sheet.write_row("A3", ["label", "text", "n"])
        sheet.merge_range("A4:A7", "billing")
        sheet.write_column("B4", ["one", "two"])
        sheet.merge_range("B6:B7", "three")
        sheet.write_row("B8", ["four", 1])
        sheet.write_formula("C4", "=1/0", None, "#DIV/0!")
    assert cells(path, "text") == ["one", "two", "three", "four"]
    assert cells(path, "label") == ["billing", "billing", "billing", None]
    assert (cells(path, "n")[0], values(path, "n")) == ("#DIV/0!", [None, None, None, 1])


def test_opendocument(tmp_path):
    def cell(text, more='office:value-type="string"'):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    rate = cell("7,5 %", 'office:value-type="percentage" office:value="0.075"')
    code = cell("00501", 'office:value-type="float" office:value="501"')
    merged = cell("billing", 'office:value-type="string" table:number-rows-spanned="2"')
    rows = [
        "".join(map(cell, ["label", "text", "rate", "code"])),
        merged + cell("one") + rate + code,
        "<table:covered-table-cell/>" + cell("two") + rate + code,
    ]
    spaces = (f'xmlns:{own}="urn:oasis:names:tc:opendocument:xmlns:{own}:1.0"' for own in ("office", "table", "text"))
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><office:body><office:spreadsheet><table:table table:name="S">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert [(row["label"], row["rate"], row["code"]) for row in tl.read(path)] == [("billing", "7.5%", "00501")] * 2


def test_the_old_binary_format():
    """The file has a label merged down two rows, and 0.075 and 0.5 under the format 0.0%."""
    rows = tl.read(Path(__file__).parents[1] / "fixtures" / "rates.xls")
    assert [(row["label"], row["rate"]) for row in rows] == [("billing", "7.5%"), ("billing", "50.0%")]


def test_a_sheet_named_notes_is_read(write):
    notes = [["note", "by"], ["Call the plumber", "Ann"], ["Paint the fence", "Bo"]]
    path = write("t.xlsx", workbook(Stories=[["text", "desk"], ["Rain at last", "weather"]], Notes=notes))
    assert cells(path, "text") == ["Rain at last", "Call the plumber", "Paint the fence"]


def record(kind, body=b""):
    """One record of a binary workbook, of under 128 bytes."""
    return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def test_a_binary_workbook_has_its_formats_and_merged_cells(tmp_path):
    rows = [["text", "label", "rate", "price"], ["a", "spam", 0.075, 12.0], ["b", "", 0.5, 1.125]]
    sheet = record(129) + record(148, struct.pack("<4I", 0, 2, 0, 3)) + record(145)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", number))
        for column, cell in enumerate(row):
            is_text = isinstance(cell, str)
            place = struct.pack("<2I", column, 0 if is_text else column - 1)
            sheet += record(6, place + wide(cell)) if is_text else record(5, place + struct.pack("<d", cell))
    sheet += record(146) + record(176, struct.pack("<4I", 1, 2, 1, 1)) + record(130)
    styles = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + wide('"$"0.00')) + record(616)
    styles += record(626, struct.pack("<I", 1)) + record(47, bytes(16)) + record(627)
    styles += record(617, struct.pack("<I", 3))
    styles += b"".join(record(47, struct.pack("<2H12x", 0, code)) for code in (0, 10, 164)) + record(618)
    book = record(131) + record(143) + record(156, bytes(8) + wide("rId1") + wide("Data")) + record(144) + record(132)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relations = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'.format
    with zipfile.ZipFile(path := tmp_path / "t.xlsb", "w") as package:
        package.writestr("_rels/.rels", relations(f"{kind}/officeDocument", "xl/workbook.bin"))
        package.writestr("xl/_rels/workbook.bin.rels", relations(f"{kind}/worksheet", "worksheets/sheet1.bin"))
        package.writestr("xl/workbook.bin", book)
        package.writestr("xl/styles.bin", styles)
        package.writestr("xl/worksheets/sheet1.bin", sheet)
    found = [cells(path, name) for name in ("label", "rate", "price")]
    assert found == [["spam", "spam"], ["7.50%", "50.00%"], ["$12.00", "$1.125"]]


def test_the_encoding_of_a_sheet_is_not_guessed(tmp_path, caplog):
    texts = ["a\0b\x1b[0m", "http://x.example/" + "a" * 300]
    tl.write([{"text": text} for text in texts], tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx", "text") == texts
    assert "not UTF-8" not in caplog.text
