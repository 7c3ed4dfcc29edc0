import csv
import datetime

import openpyxl
import pyarrow.parquet
import pytest

import textlode as tl
from textlode.api.extraction import write_extractions
from textlode.api.tagging import train_tagger
from textlode.core.errors import InputError
from textlode.extract.training_files import read_examples

NOTES = "id,text,date\n007,Write to kim@acme.example or bo@acme.example by 5 May 2024,2020-01-01\nb,Nothing,\n"


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").write_text(NOTES)


def test_a_row_for_each_span(cli):
    rows = cli("extract", "builtin", "notes.csv", "--json").rows()
    assert rows[0] == {
        "document": "007",
        "field": "email",
        "value": "kim@acme.example",
        "start": 9,
        "end": 25,
        "confidence": 1,
        "source": "text",
        "iso_date": None,
        "amount": None,
        "currency": None,
    }
    assert [row["field"] for row in rows] == ["email", "email", "date"]
    assert cli("extract", "email,date", "notes.csv", "-o", "out.parquet").code == 0
    rows = [{name: cell for name, cell in row.items() if name not in ("amount", "currency")} for row in rows]
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == rows
    assert cli("extract", "builtin", "notes.csv", "--field", "date", "--json").rows() == rows[2:]


def test_a_row_for_each_document(cli, tmp_path):
    cli("extract", "email,url", "notes.csv", "--by-document", "-o", "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["document", "email", "url"],
        ["007", "kim@acme.example; bo@acme.example", ""],
        ["b", "", ""],
    ]


BILLS = """id,title,text,amount
a,Refund of -$45.20,"Paid on 03/04/2024, with a fee of $2",7
b,Rechnung,Bitte zahlen Sie die 1.234 € bis zum 5. März 2024 an uns,8
"""


def test_titles_are_read_and_values_have_normal_forms(cli, tmp_path):
    (tmp_path / "bills.csv").write_text(BILLS, "utf-8")
    rows = cli("extract", "date,money", "bills.csv", "--json", "--dates", "mdy").rows()
    assert [[row[name] for name in ("source", "start", "iso_date", "amount", "currency")] for row in rows] == [
        ["title", 10, None, -45.2, "$"],
        ["text", 8, "2024-03-04", None, None],
        ["text", 34, None, 2, "$"],
        ["text", 21, None, 1234, "EUR"],
        ["text", 37, "2024-03-05", None, None],
    ]
    cli("extract", "money", "bills.csv", "--keep", "amount", "-o", "out.xlsx")
    header, *cells = openpyxl.load_workbook("out.xlsx").active.values
    columns = dict(zip(header, zip(*cells, strict=True), strict=True))
    assert (columns["amount"], columns["amount_2"]) == ((7, 7, 8), (-45.2, 2, 1234))


def test_normal_forms_are_stored_to_filter_on(cli, tmp_path):
    (tmp_path / "bills.csv").write_text(BILLS, "utf-8")
    cli("index", "my.lode", "bills.csv")
    assert cli("extract", "date,money", "my.lode", "--write").code == 0
    index = tl.Index.open("my.lode")
    assert index.select("money_amount:>1000 date_iso:<2024-04")["id"].to_pylist() == ["b"]
    several = index.get("a")
    assert (several["money_normal"], several["date_normal"]) == (["-45.2 $", "2 $"], ["2024-XX-XX"])
    assert "money_amount" not in several


def test_parts_that_are_dates_or_amounts_have_normal_forms():
    rules = tl.Rules('_sum = money\nbill = "total" total:_sum ("due" due:date)? who:word?')
    (row,) = tl.extract_table(rules, ["Total €5m due 5 May 2024"], by_document=True).to_pylist()
    assert (row["bill.total_amount"], row["bill.due_iso"]) == (5e6, datetime.date(2024, 5, 5))
    assert not {"bill_normal", "bill.who_normal"} & row.keys()


def test_strings_are_numbered_across_batches():
    texts = ["", None, *["filler " * 300 + "$5"] * 600]
    assert tl.extract_table("money", texts, threads=2)["document"].to_pylist() == list(range(2, 602))
    assert len(tl.extract_table("money", [])) == 0


def test_fields_are_written_to_the_index_and_never_over_its_own(cli):
    cli("index", "my.lode", "notes.csv")
    refused = cli("extract", "builtin", "my.lode", "--write")
    assert (refused.code, "'date' is taken" in refused.err) == (1, True)
    assert cli("extract", "builtin", "my.lode", "--write", "--prefix", "found_").code == 0
    assert tl.Index.open("my.lode").select({"found_email": "bo@acme.example"})["id"].to_pylist() == ["007"]
    assert [hit["id"] for hit in cli("search", "my.lode", "found_email:kim@acme.example", "--json").rows()] == ["007"]
    assert cli("extract", "builtin", "my.lode", "--write", "--prefix", "found_", "--overwrite").code == 0


def test_train_evaluate_and_extract(cli, tmp_path):
    names = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
    (tmp_path / "tagged.txt").write_text("".join(f"Write to <name>{name}</name> today.\n" for name in names))
    (tmp_path / "names.txt").write_text("\n".join([*names, "Zed"]))
    (tmp_path / "new.txt").write_text("Write to Zed today.")
    for options in ["--word-list", "names.txt"], ["--method", "hmm", "--untagged", "new.txt"], ["--method", "window"]:
        (report,) = cli("train", "names.model", "tagged.txt", "--json", *options).rows()
        assert (report["tokens"], report["span_f1"]) == (50, 1)
        assert "exact-span F1 100.0%" in cli("evaluate", "names.model", "tagged.txt").out
        assert [row["value"] for row in cli("extract", "names.model", "new.txt", "--json").rows()] == ["Zed"]
    assert cli("extract", "names.model", "new.txt", "--min-confidence", "1", "--json").rows() == []
    assert "holds a Tagger" in cli("predict", "names.model", "new.txt").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.rules", "notes.csv"], "no rule file or model named absent.rules"),
        (["notes.csv", "notes.csv"], "notes.csv, line 1"),
        (["builtin", "notes.csv", "--field", "mail"], "Unknown field 'mail'"),
        (["builtin", "notes.csv", "--write"], "needs one index"),
        (["builtin", "notes.csv", "-o", "notes.csv"], "also a source"),
    ],
)
def test_mistakes_are_explained(cli, arguments, message):
    result = cli("extract", *arguments)
    assert result.code
    assert message in result.err


def test_writing_guards_values_that_the_selection_leaves_out():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "a@acme.example", "email": "mine"}, {"id": "b", "text": "b@acme.example"}])
    selection = index.select(fields=["id", "text"])
    with pytest.raises(InputError, match="is taken"):
        write_extractions(index, "email", selection)
    write_extractions(index, "builtin", selection.slice(1), fields="email")
    assert (index.get("a")["email"], index.get("b")["email"]) == ("mine", ["b@acme.example"])
    assert write_extractions(index, "email", prefix="found_").column_names == ["document", "found_email"]


def test_held_out_scores_have_one_row_a_field(tmp_path):
    (tmp_path / "a.conll").write_text("Ada B-PER\nwrote O\n\nBob b-per\nsat o\n")
    _, scores = train_tagger(read_examples(tmp_path / "a.conll"), method="hmm")
    assert [row["field"] for row in scores.fields] == ["PER"]


def test_whole_dates_are_dates_in_a_workbook(tmp_path):
    table = tl.extract_table("date", ["Due on 4 June 2024, and agreed in May 2023."])
    assert table["iso_date"].to_pylist() == ["2024-06-04", "2023-05"]
    tl.write(table, tmp_path / "dates.xlsx")
    names, *rows = openpyxl.load_workbook(tmp_path / "dates.xlsx").active.values
    assert [row[names.index("iso_date")] for row in rows] == [datetime.datetime(2024, 6, 4), "2023-05"]
