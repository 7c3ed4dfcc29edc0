"""What a new user types, and the files that they get back."""

import csv
import re
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.core.errors import InputError
from textlode.core.values import guarded, unguarded
from textlode.knowledge import entity_table


@pytest.fixture
def here(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def garden(here, cli):
    assert cli("index", "g.lode", "garden", "--include", "*.md", "--include", "*.eml").code == 0
    return "g.lode"


def test_version_and_short_help(cli):
    assert cli("--version").out == f"textlode {tl.__version__}\n"
    assert "QUERY" in cli("search", "-h").out


def test_help_loads_none_of_the_engine():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "textlode", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "textlode.cli.app" in loaded and not loaded & {"numpy", "pyarrow", "numba"}


def test_a_query_may_be_several_arguments(garden, cli):
    def count(*words):
        return int(cli("search", garden, "--count", *words).out)

    assert count("mower", "slugs") == count("mower slugs") == 2
    assert count("tank water", "zebra") == 0 < count("water tank", "zebra")


def test_a_path_as_it_is_shown_serves_as_an_id(garden, cli):
    shown = cli("search", garden, "puddle").out.splitlines()[2].split()[0]
    assert Path(shown) == Path("garden/mail/leak.eml")
    assert cli("similar", garden, shown).code == 0
    assert cli("delete", garden, shown, "--json").rows()[0]["deleted"] == 1


def test_the_index_named_last_is_pointed_out(garden, cli):
    assert "Name the index first" in cli("index", "garden", garden).err


def test_rows_too_wide_for_the_terminal_are_turned(garden, cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "50")
    out = cli("select", garden, "--where", "puddle", *"-f id -f title -f sender -f date -f text".split()).out  # noqa: SIM905
    assert "sender plot7@garden.example" in " ".join(re.sub(r"\x1b\[\d*m", "", out).split())


@given(st.text("'-+=@ \t1.a", max_size=6))
def test_a_guard_comes_off_again(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).startswith(("=", "@", "\t"))


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx"])
def test_text_like_a_formula_is_read_back_as_it_was(kind, tmp_path):
    labels = ["-ve", "+ve", "'-ve", "=1+1", "@home", "'tis", "plain"]
    tl.write([{"text": "some words", "label": label} for label in labels], tmp_path / f"t.{kind}")
    assert [row["label"] for row in tl.read(tmp_path / f"t.{kind}")] == labels


def test_a_sheet_comes_back_as_its_owner_can_open_it(here, cli):
    trained = cli("train", "t.model", "tickets.csv", "--label", "Team", "--folds", 0)
    assert tl.load("t.model").classes_.tolist() == ["Billing", "Delivery", "Repairs", "Website"]
    assert "Taking '?' to mean no label" in trained.err and "Repairs" in cli("info", "t.model").out

    cli("predict", "t.model", "new-tickets.csv", "-o", "out.csv")
    header, first, *_ = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines(), delimiter=";")
    assert header == ["TICKET NO", "OPENED", "SUBJECT", "MESSAGE", "predicted", "probability"]
    assert first[:2] == ["0101", "17.06.2024"] and "," in first[5]

    cli("predict", "t.model", "new-tickets.csv", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["B2"].value, sheet["B2"].number_format) == (datetime(2024, 6, 17), r'dd\.mm\.yyyy""')
    assert sheet.auto_filter.ref == "A1:F7" and sheet.column_dimensions["D"].width > 50


@pytest.mark.parametrize("labels", [["+", "-", "0"], ["n/a", "relevant"]])
def test_a_sign_or_one_of_two_labels_is_a_class(labels):
    rows = [{"text": f"word{n} more", "label": label} for n, label in enumerate(labels)] * 3
    assert tl.train_classifier(rows, folds=0)[0].classes_.tolist() == labels


def test_extraction_keeps_fields():
    docs = [{"title": "One", "date": "today", "text": "Pay $5 by 3 May 2024."}, {"title": "Two", "text": "Pay $6."}]
    assert tl.extract_table("money", docs, by_document=True).column_names[:3] == ["document", "title", "money"]
    assert tl.extract_table("money", docs, keep=["Title"])["title"].to_pylist() == ["One", "Two"]
    first = tl.extract_table("date", docs, by_document=True, keep=["date"]).to_pylist()[0]
    assert first.items() >= {"document": 0, "date_2": "today", "date": ["3 May 2024"]}.items()


def test_a_knowledge_base_as_one_table(here):
    tl.build_knowledge_base("c.db", "site.toml", tl.read("site"))
    rows = {row["name"]: row for row in entity_table("c.db")}
    assert (rows["Dinghy sailing"]["price"], rows["Dinghy sailing"]["held_at"]) == (["£180"], ["Boathouse"])
    assert len(rows) == 9 and rows["Boathouse"]["price"] is None


def test_slips_in_python_are_explained(here, caplog):
    tl.Index.create().add("garden")
    assert "textlode.read('garden')" in caplog.text
    with pytest.raises(InputError, match=r"Index\.open"):
        tl.Index("g.lode")


def test_an_index_gives_its_language_to_a_classifier(here, cli):
    index = tl.Index.create("de.lode", "german", stop_words=["die", "eigen"])
    index.add([{"text": "Die Häuser", "label": "Stadt"}, {"text": "Die Wälder", "label": "Land"}] * 2)
    assert cli("train", "de.model", "de.lode", "--folds", 0).code == 0
    for model in (tl.load("de.model"), tl.train_classifier(index, folds=0)[0]):
        assert model.language.settings == index.analyzer.settings
    words = cli("stats", "de.lode", "--table", "words", "--no-stop-words", "--json").rows()
    assert {row["word"] for row in words} == {"häuser", "wälder"}
