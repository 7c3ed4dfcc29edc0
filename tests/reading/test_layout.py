import csv
import io
import random

import pytest
from sample_files import workbook

import textlode as tl
from textlode.reading.tables import delimited
from textlode.reading.tables.ranges import TableRange


def column(path, name, **options):
    return [record.get(name) for record in tl.read(path, **options)]


def written(rows, separator=",", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.fixture(params=["small", "large"])
def either_parser(request, monkeypatch):
    """A file that is longer than the head goes to Arrow."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "_HEAD", 200)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"It broke', "fine", 'a disk of 5"'],
        ['"It broke', 'so he said"', '"Quoted"', '"'],
        ['"Hello" she said', '"Quoted"', "fine"],
        ['"', '"', '"', '"'],
    ],
)
def test_stray_quotes_in_a_tsv_are_text(write, texts, end):
    rows = [f"{number}\t{text}\tx" for number, text in enumerate(texts)]
    assert column(write("t.tsv", end.join(["id\ttext\tkind", *rows])), "text") == texts
    rows = [f"{number}\t{text}" for number, text in enumerate(texts)]
    assert column(write("t.tsv", end.join(["id\ttext", *rows, ""])), "text") == texts


def test_a_stray_quote_beside_cells_that_need_theirs(write):
    path = write("t.tsv", 'id\ttext\n1\t"two\nlines"\n2\t"stray\n3\tend"\n')
    assert column(path, "text") == ["two\nlines", '"stray', 'end"']


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ('"never closed', '"never closed'),
        ('"Hello" she said', '"Hello" she said'),
        ('"He said "no", twice"', 'He said "no", twice'),
        ('"a 5" disk, new"', 'a 5" disk, new'),
    ],
)
def test_a_stray_quote_in_a_csv_costs_no_row(write, either_parser, line, text):
    rows = [f"{number},fine" for number in range(60)]
    path = write("t.csv", "\n".join(["id,text", *rows, f"a,{line}", "b,plain", 'c,"with, comma"']))
    assert column(path, "text") == ["fine"] * 60 + [text, "plain", "with, comma"]


def test_quotes_that_a_backslash_escapes(write):
    path = write("t.csv", 'id,text\n1,"He said \\"no\\", twice\nand left"\n2,"C:\\\\"\n')
    assert column(path, "text") == ['He said "no", twice\nand left', "C:\\"]


@pytest.mark.parametrize(
    "cells",
    [
        ["v0", "a;b"],
        ["a;b", "v0"],
        ["a;b"],
        ["v0", "a|b", "c|d"],
        ["v0", "a,b", "v1", "c\td"],
        ["Good, thanks", "Bad, sorry", "Fine, really"],
        ["red;green", "blue;red", "green;blue"],
    ],
)
def test_one_column_whose_cells_hold_separators(write, cells):
    assert column(write("t.csv", "\n".join(["c0", *cells])), "c0") == cells
    assert column(write("t.csv", written([cell] for cell in ["c0", *cells])), "c0") == cells


QUALTRICS = [
    ["StartDate", "ResponseId", "Q1", "Q2"],
    ["Start Date", "Response ID", "How satisfied are you?", "Comments"],
    ['{"ImportId":"startDate","timeZone":"UTC"}', *(f'{{"ImportId":"{name}"}}' for name in ("_id", "QID1", "QID2"))],
    ["2024-03-01 10:00:00", "R_1", "4", "The staff were kind"],
    ["2024-03-02 11:00:00", "R_2", "2", "It took far too long"],
]
MONKEY = [
    ["Respondent ID", "Why?", "Which do you use?", "", "", "", "", "", ""],
    ["", "Open-Ended Response", "Bus", "Tram", "Train", "Car", "Bike", "Boat", "Other"],
    ["101", "The staff were kind", "Bus", "Tram", "Train", "Car", "Bike", "Boat", "Horse"],
    ["102", "It took far too long", "", "Tram", "Train", "Car", "Bike", "Boat", ""],
]


@pytest.mark.parametrize("save", [written, lambda rows: workbook(Survey=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "name", "values"),
    [
        (QUALTRICS, "q2", ["The staff were kind", "It took far too long"]),
        (QUALTRICS[:2] + QUALTRICS[3:], "responseid", ["R_1", "R_2"]),
        ([[row[1], "Finished" if row in QUALTRICS[:2] else row[2]] for row in QUALTRICS[:4]], "responseid", ["R_1"]),
        ([["V1", "Q1"], ["ResponseID", "Your age"], ["R_1", "41"], ["R_2", "7"]], "v1", ["R_1", "R_2"]),
        ([["ham", "web", "Hi"], ["ham", "web", "Ok"], ["spam", "fax", "Win"]], "column_3", ["Hi", "Ok", "Win"]),
        (MONKEY, "why", ["The staff were kind", "It took far too long"]),
        (MONKEY, "which_do_you_use_bus", ["Bus", None]),
        ([["id", "Name", ""], ["", "First", "Last"], ["a", "Kim", "Lee"], ["b", "Jo", "Ng"]], "id", ["a", "b"]),
    ],
)
def test_a_header_of_several_rows(write, save, rows, name, values):
    assert column(write("t.csv" if save is written else "t.xlsx", save(rows)), name) == values


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text,size,n\n(none),,\nb,1,2\nc,3,4\n", ["(none)", "b", "c"]),
        ("text,size,n\nm,,\nb,1,2\nc,3,4\n", ["m", "b", "c"]),
        ("text,size,n\n,kg,pcs\nb,1,2\nc,3,4\n", ["b", "c"]),
        ("text,day,n\nWhy?,unknown,none\nb,2024-01-02,2\nc,2024-01-03,4\n", ["Why?", "b", "c"]),
        ("text,city,n\nShell,London,7\nEni,Rome,5\nTotal,,9\n", ["Shell", "Eni", "Total"]),
        ("text,city,n\nShell,London,7\nEni,Rome,5\nTotal,,12\n", ["Shell", "Eni"]),
        ("id,text,\n1,a,x\nid,text,y\n", ["a", "text"]),
        ("id,text,,,\na,b,c,d,e\nf,g,h,i,j\n", ["b", "g"]),
        ("question,Where is the station from here.\nquestion,Tell me the time now.\n", None),
    ],
)
def test_a_real_row_is_never_left_out(write, content, texts):
    found = column(write("t.csv", content), "text")
    assert found == (texts or [line.partition(",")[2] for line in content.splitlines()])


def test_comments_above_one_column(write):
    assert column(write("t.csv", "# Exported: today\nComplaint\nLate\n# 1: again\n"), "complaint") == [
        "Late",
        "# 1: again",
    ]


def test_joined_files_with_unusual_names(write):
    assert column(write("t.csv", "Vorname,Ort\nAnna,Köln\nVorname,Ort\nJan,Ulm\n"), "ort") == ["Köln", "Ulm"]


def test_only_the_last_row_of_all_can_hold_totals(write):
    content = "text,city,n\n" + "a,Rome,1\n" * 3 + "Total,,3\n"
    cut = len(content)
    path = write("t.csv", content + "b,Rome,1\nTotal,,7\n")
    documents = tl.read(path)
    spans = [TableRange(0, cut), TableRange(cut, path.stat().st_size)]
    batches = [batch for span in spans for batch, _ in documents.read_files(documents.listing.files, table_range=span)]
    texts = [text for batch in batches if len(batch.table) for text in batch.table["text"].to_pylist()]
    assert texts == column(path, "text") == ["a", "a", "a", "Total", "b"]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_spans_of_a_table_with_a_bad_byte(write, caplog, name):
    lines = [f"{n},München" if name == "t.csv" else f'{{"id": "{n}", "text": "München"}}' for n in range(100)]
    content = "\n".join(["id,text"] * (name == "t.csv") + lines).encode()
    path = write(name, b"n\xe9ch".join(content.rsplit(b"nch", 1)))
    documents = tl.read(path)
    cut = content.index(b"\n", 300) + 1
    spans = [TableRange(0, cut), TableRange(cut, path.stat().st_size)]
    batches = [batch for span in spans for batch, _ in documents.read_files(documents.listing.files, table_range=span)]
    assert not any(span.is_refused for span in spans) and "could not be read as utf-8" in caplog.text
    texts = [text for batch in batches if len(batch.table) for text in batch.table["text"].to_pylist()]
    assert texts == column(path, "text") == ["München"] * 99 + ["Mün\ufffdchen"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_the_header_row_can_be_named(write, name):
    rows = [[], ["id", "text"], [], ["Two\nlines", "b"], ["c", "d"], ["e", "f"]]
    path = write(name, written(rows) if name == "t.csv" else workbook(A=rows))
    assert column(path, "c", header_row=5) == ["e"]
    assert column(path, "column_2", header_row=0) == ["text", "b", "d", "f"]
    for row in (3, 9):
        with pytest.raises(tl.TextlodeError, match=f"row {row} is blank or missing. Give --header-row"):
            column(path, "text", header_row=row)


def test_the_delimiter_can_be_named(write):
    assert column(write("t.csv", "a;b,c\n1;x,y\n"), "b_c", delimiter=";") == ["x,y"]
    assert column(write("t.csv", "a¦b\nx¦y\n"), "b", delimiter="¦") == ["y"]
    for spelling in ("tab", "\\t", "\t"):
        assert column(write("t.csv", "id,text\tb\nx,y\tz\n"), "b", delimiter=spelling) == ["z"]
    for options in ({"delimiter": ";;"}, {"delimiter": '"'}, {"header_row": -1}, {"passages": -1}):
        with pytest.raises(tl.TextlodeError, match=next(iter(options))):
            tl.read("-", **options)


def test_no_passages(write):
    assert list(tl.read(write("t.csv", "id,text\n1,a b\n"), passages=0)) == [{"id": "1", "text": "a b"}]


WORDS = ["rain", "late", "Total", "m", "(none)", "a;b", "a,b", "x|y", '"', '5"', '"so', 'it"', '"ok"', "é"]


@pytest.mark.parametrize("seed", range(150))
def test_every_row_is_read_once(write, either_parser, seed):
    rng = random.Random(seed)
    width, separator = rng.randint(1, 4), rng.choice(",;|\t")
    is_raw = separator == "\t" and width > 1 and rng.random() < 0.7  # as a program that only joins cells writes it
    words = WORDS if is_raw else [*WORDS, "two\nlines", "a\tb"]
    names = [f"c{place}" for place in range(width)]
    rows = [[f"{' '.join(rng.choices(words, k=rng.randint(1, 2)))}" for _ in names] for _ in range(rng.randint(1, 30))]
    if is_raw:
        rows[0][0] = '"so what'
        content = rng.choice(["\n", "\r\n"]).join(map("\t".join, [names, *rows]))
    else:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        content = written([names, *rows], separator if width > 1 else ",", quoting=quoting)
    documents = tl.read(write("t.tsv" if separator == "\t" and width > 1 else "t.csv", content))
    assert [[record.get(name) for name in names] for record in documents] == rows
