import io
import os
import struct
import zipfile
from datetime import datetime

import xlsxwriter
from office_files import links, odf, xls_stream
from outlook_files import compound
from sample_files import zipped

import textlode as tl

ROWS = [
    ["Item", "Notes", "Amount"],
    ["a", "pear tree is sick", 3],
    ["b", "plum tree is well", 4],
    ["c", "fig is gone", 4],
]


def report(rows=ROWS, created=datetime(2019, 5, 6)):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        book.set_properties({"created": created})
        sheet = book.add_worksheet("Trees")
        for number, row in enumerate([["Harvest report"], [], *rows, ["Total", "", 11]]):
            sheet.write_row(number, 0, row)
        sheet.set_header('&L&"Arial,Bold"&12R&&D&RPage &P')
        sheet.write_comment("B5", "ask Brandt")
        sheet.insert_textbox("F1", "Draft")
        book.add_worksheet("Cover").write("C3", "Orchard")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Trees!$C$4:$C$6"})
        chart.set_title({"name": "Yields"})
        book.add_chartsheet("Chart").set_chart(chart)
    return stream.getvalue()


def changed(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {own: archive.read(own) for own in archive.namelist()}
    return zipped(members | {name: change(members[name])})


def test_every_word_is_found_once_and_adds_no_row_to_a_table(write, tmp_path):
    documents = tl.read(write("a.xlsx", report()))
    records = list(documents)
    assert [(own["sheet"], own["text"], own["date"]) for own in records] == [
        *(("Trees", row[1], "2019-05-06") for row in ROWS[1:]),
        ("Cover", "Orchard", "2019-05-06"),
        ("Chart", "Yields", "2019-05-06"),
    ]
    words = "Harvest report Item Notes Amount Total 11 R&D Page Draft ask Brandt"
    assert sorted(records[0]["sheet_text"].split()) == sorted(words.split())
    index = tl.Index.create(tmp_path / "index")
    index.sync(documents)
    assert {index.count(word) for word in ("harvest", "amount", "total", "brandt", "draft", "orchard", "yields")} == {1}
    assert (index.count("date:2019"), index.count("2019")) == (5, 0)
    assert len(list(tl.read(tmp_path / "a.xlsx", own_cells="written"))) == 3


def test_labels_follow_rows_into_a_workbook_of_another_date(write, tmp_path):
    index = tl.Index.create(tmp_path / "index")
    old = write("books/a.xlsx", report())
    index.sync(tl.read(old.parent))
    index.update([index.search("pear")[0].id], label=["sick"])
    old.unlink()
    write("books/b.xlsx", report([ROWS[0], *reversed(ROWS[1:])], datetime(2021, 1, 1)))
    index.sync()
    assert index.count("pear label:sick date:2021") == index.count("label:sick") == 1


def test_a_column_of_dates_is_kept(write):
    rows = [["Item", "Date", "Amount"], ["a", "2001-02-03", 5], ["b", "2001-02-04", 6]]
    assert [str(own["date"]) for own in tl.read(write("a.xlsx", report(rows)), sheet=1)] == ["2001-02-03", "2001-02-04"]


def test_xls_and_ods(write, tmp_path):
    write("a.xls", compound({"Workbook": xls_stream("A cell of four words", "&CHead", "Box 東京")}))
    said = "<office:annotation><text:p>Remark</text:p></office:annotation>"
    cell = (
        f'<table:table-cell office:value-type="string">{said}<text:p>A cell of four words</text:p></table:table-cell>'
    )
    table = f'<table:table table:name="Main"><table:table-row>{cell}</table:table-row></table:table>'
    footer = "<style:footer><text:p>Foot</text:p></style:footer>"
    write("b.ods", odf(f"<office:spreadsheet>{table}</office:spreadsheet>", footer, "spreadsheet"))
    for path in tmp_path.iterdir():
        os.utime(path, (10**9, 10**9))
    assert [(own["text"], own["sheet_text"], own["date"][:10]) for own in tl.read(tmp_path)] == [
        ("A cell of four words", "Head\n\nBox 東京", "2001-09-09"),
        ("A cell of four words", "Remark\n\nFoot", "2001-09-09"),
    ]


def test_xlsb_from_the_beta_of_excel_2007(write):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = (
        record(148, bytes(16)) + record(145) + record(0, bytes(17)) + record(6, bytes(8) + string("A cell of words"))
    )
    sheet += record(146) + record(479, bytes(2) + string("&CHead") + b"\xff" * 20) + record(480)
    members = {
        "xl/workbook.bin": record(156, struct.pack("<8xI", 1) + string("rId1") + string("Main"))
        + record(144)
        + record(157),
        "xl/_rels/workbook.bin.rels": links(("worksheet", "worksheets/sheet1.bin")).replace("r0", "rId1"),
        "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
        "xl/worksheets/sheet1.bin": sheet,
    }
    (row,) = tl.read(write("a.xlsb", zipped(members)))
    assert (row["text"], row["sheet_text"]) == ("A cell of words", "Head")


def test_damage_costs_only_the_damaged_part(write, tmp_path):
    damaged = {
        "cut": report()[:-30],
        "drawing": changed(report(), "xl/drawings/drawing1.xml", lambda xml: xml[:200]),
        "sheet": changed(report(), "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b'r="C3"', b'r="?"')),
        "styles": changed(report(), "xl/styles.xml", lambda xml: xml[:200]),
    }
    for name, content in damaged.items():
        write(f"{name}.xlsx", content)
    documents = tl.read(tmp_path)
    assert len([own for own in documents if own.get("item") == "a"]) == len(documents.skipped) == len(damaged)


def test_a_raised_number_in_a_cell_is_a_word_of_its_own(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet, raised = book.add_worksheet(), book.add_format({"font_script": 1})
        sheet.write("A1", "text")
        sheet.write_rich_string("A2", "R&D on ibuprofen", raised, "12", " in 3 m", raised, "2")
    assert [own["text"] for own in tl.read(path)] == ["R&D on ibuprofen 12 in 3 m2"]


def test_the_footer_of_a_large_sheet(write):
    padded = changed(report(), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"<row", b" " * (1 << 20) + b"<row"))
    assert "R&D" in next(iter(tl.read(write("a.xlsx", padded))))["sheet_text"]


def test_workbooks_that_calamine_refuses_give_their_rows(write, tmp_path):
    module = b'<sheet name="Module1" sheetId="9" state="veryHidden" r:id=""/></sheets>'
    write("macros.xlsx", changed(report(), "xl/workbook.xml", lambda xml: xml.replace(b"</sheets>", module)))
    write("wide.xlsx", changed(report(), "xl/_rels/workbook.xml.rels", lambda xml: xml.decode().encode("utf-16")))
    documents = tl.read(tmp_path)
    assert len([own for own in documents if own.get("item") == "a"]) == 2 and not documents.skipped


def test_an_ods_with_locked_macros_or_far_flung_cells_keeps_its_words(write):
    cell = '<table:table-cell office:value-type="string"><text:p>A cell of four words</text:p></table:table-cell>'
    row = f"<table:table-row>{cell}</table:table-row>"
    far = '<table:table-row table:number-rows-repeated="999999"><table:table-cell/></table:table-row>'
    far += row.replace(cell, f'<table:table-cell table:number-columns-repeated="9999"/>{cell}')
    book = '<office:spreadsheet><table:table table:name="Main">{}</table:table></office:spreadsheet>'.format
    lock = b"<manifest:file-entry><manifest:encryption-data></manifest:encryption-data></manifest:file-entry>"
    (locked,) = tl.read(
        write("a.ods", changed(odf(book(row), "", "spreadsheet"), "META-INF/manifest.xml", lambda _: lock))
    )
    assert (locked["text"], locked["sheet"]) == ("A cell of four words", "Main")
    (sparse,) = tl.read(write("b.ods", odf(book(row + far), "", "spreadsheet")))
    assert sparse["text"].count("four words") == 2


def test_exports_that_are_named_as_workbooks(write):
    def row(*cells):
        return "<Row>" + "".join(f'<Cell><ss:Data ss:Type="{kind}">{text}</ss:Data></Cell>' for kind, text in cells)

    name = "urn:schemas-microsoft-com:office:spreadsheet"
    xml = (
        f'<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?><Workbook xmlns="{name}" xmlns:ss="{name}">'
        f'<Worksheet ss:Name="Main"><Table>{row(*(("String", own) for own in ("text", "rate", "gap", "due")))}</Row>'
        f"{row(('String', 'R&amp;D is <B>la</B>te'), ('Number', '1.125'))}"
        '<Cell ss:Index="4"><Data ss:Type="DateTime">2024-01-31T00:00:00.000</Data>'
        "<Comment><Data>Ask Kim</Data></Comment></Cell></Row></Table></Worksheet></Workbook>"
    )
    for file in (write("a.xls", xml), write("a.xml", xml.encode("utf-16"))):
        (own,) = tl.read(file, decimal="comma")
        assert (own["text"], own["rate"], str(own["due"])) == ("R&D is late", 1.125, "2024-01-31")
        assert "Ask Kim" in own["sheet_text"]
    (own,) = tl.read(write("b.xls", "text\tcount\nKim, again\t3\n".encode("utf-16")))
    assert (own["text"], own["count"]) == ("Kim, again", 3)


def test_a_raised_number_in_xls_and_ods(write):
    def biff(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    text = b"We take ibuprofen12 in 3 m2"
    fonts = b"".join(biff(0x31, struct.pack("<8xH4x", shift) + b"\1\0A") for shift in (0, 1))
    strings = struct.pack("<IIHBH", 1, 1, len(text), 8, 3) + text + struct.pack("<6H", 17, 1, 19, 0, 26, 1)
    head = biff(0x809, struct.pack("<HH12x", 0x600, 5)) + fonts + biff(0xE0, bytes(20)) + biff(0xFC, strings)
    head += biff(0x85, struct.pack("<IHBB", len(head) + 20, 0, 4, 0) + b"Main") + biff(0x0A)
    sheet = biff(0x809, struct.pack("<HH12x", 0x600, 16)) + biff(0xFD, bytes(10)) + biff(0x0A)
    up = '<text:span text:style-name="up">{}</text:span>'.format
    cell = f'<table:table-cell office:value-type="string"><text:p>We take ibuprofen{up(12)}<text:s/>in 3 m{up(2)}'
    table = f'<table:table table:name="M"><table:table-row>{cell}</text:p></table:table-cell></table:table-row>'
    ods = odf(f"<office:spreadsheet>{table}</table:table></office:spreadsheet>", "", "spreadsheet")
    files = write("a.xls", compound({"Workbook": head + sheet})), write("b.ods", ods)
    assert [own["text"] for own in tl.read(*files)] == ["We take ibuprofen 12 in 3 m2"] * 2
