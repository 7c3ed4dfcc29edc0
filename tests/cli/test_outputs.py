"""Outputs replace no input, and files of results are whole."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from python_calamine import CalamineWorkbook

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.search.results import records as hit_records

ROWS = 40
WORDS = [f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "po") for second in ("bat", "dor", "fen", "gul")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a table in data/, its index, and files that steer jobs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    Path("data").mkdir()
    rows = (f"{n},{'ab'[n % 2]},s{n},soil {WORDS[n % 20]} and soil {'ab'[n % 2] * 4}" for n in range(ROWS))
    Path("data/t.csv").write_text("\n".join(["id,label,start,text", *rows, ""]))
    Path("q.tsv").write_text("1\tsoil\n2\tkabat\n")
    Path("qrels.txt").write_text("1 0 1 1\n2 0 0 1\n")
    Path("names.csv").write_text("kabat\n")
    Path("my.rules").write_text('name = file("names.csv")\n')
    tl.Index.create("my.lode", types={"start": "keyword"}).add(tl.read("data"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "command",
    [
        "extract email data -o data/t.csv",
        "extract email data/*.csv -o data/../data/t.csv",
        "extract email ~/data/t.csv -o data/t.csv",
        "extract my.rules data -o names.csv",
        "extract email my.lode -o ~/data/t.csv",
        "search my.lode --queries q.tsv -o q.tsv",
        "search my.lode --queries q.tsv --run q.tsv",
        "search my.lode --queries q.tsv --run my.lode/textlode.manifest",
        "search my.lode --queries q.tsv --run new.csv -o new.csv",
        "search my.lode soil -o data/t.csv",
        "search my.lode soil -o my.lode/hits.csv",
        "similar my.lode 1 -o data/t.csv",
        "select my.lode -o data/t.csv",
        "evaluate my.lode q.tsv qrels.txt --run qrels.txt",
        "evaluate my.lode q.tsv qrels.txt -o data/t.csv",
        "stats data -o data/t.csv",
        "suggest data -o data/t.csv",
        "topics my.lode -o data/t.csv",
        "topics data --save my.lode/topics.model",
        "cluster data --duplicates -o data/t.csv",
        "train m data -o data/t.csv",
        "train m.csv data -o m.csv",
        "train data/t.csv data",
        "kb my.lode/kb.db my.rules data",
    ],
)
def test_a_command_replaces_nothing_that_it_reads(cli, command):
    before, result = contents(), cli(*command.split())
    assert result.code == 1 and contents() == before
    assert any(
        cause in result.err for cause in ("would replace it", "folder of the index", "two outputs", "not a model")
    )


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_hide_no_input(cli, link):
    link(Path("data/t.csv").absolute(), "same.csv")
    link(Path("my.lode/textlode.manifest").absolute(), "manifest.csv")
    before = contents()
    assert cli("extract", "email", "data", "-o", "same.csv").code == 1
    assert cli("extract", "email", "same.csv", "-o", "data/t.csv").code == 1
    assert cli("select", "my.lode", "-o", "same.csv").code == cli("select", "my.lode", "-o", "manifest.csv").code == 1
    assert contents() == before


def test_redirected_input_is_not_replaced():
    before, command = contents(), ["-m", "textlode", "extract", "email", "-", "--format", "csv", "-o", "data/t.csv"]
    with Path("data/t.csv").open() as table:
        result = subprocess.run([sys.executable, *command], stdin=table, capture_output=True, text=True)
    assert "would replace it" in result.stderr and contents() == before


def test_a_command_replaces_its_own_earlier_output(cli):
    for _ in range(2):
        assert cli("train", "data/own.model", "data", "-o", "report.csv").code == 0
        assert cli("evaluate", "my.lode", "q.tsv", "qrels.txt", "--run", "run.txt", "-o", "means.csv").code == 0
        assert cli("stats", "data", "--exclude", "words.csv", "-o", "data/words.csv").code == 0
    assert "would replace it" in cli("evaluate", "data/own.model", "data/t.csv", "--run", "data/own.model").err


def test_python_calls_replace_none_of_their_inputs():
    index, before = tl.Index.open("my.lode"), contents()
    for call in (
        lambda: tl.write(tl.read("data"), "data/t.csv"),
        lambda: tl.write(index.select()[:3], "data/t.csv"),
        lambda: tl.write([{"a": 1}], "my.lode/rows.csv"),
        lambda: tl.Rules.read("my.rules").save("my.rules"),
        lambda: tl.Rules().save("my.lode/textlode.manifest"),
        lambda: evaluate_search(index, "q.tsv", "qrels.txt", run="qrels.txt"),
        lambda: evaluate_search(index, "q.tsv", "qrels.txt", run="data/t.csv"),
        lambda: tl.build_knowledge_base("my.lode/kb.db", "ontology.toml", index),
    ):
        with pytest.raises(ValueError, match=r"would replace it|folder of the index|not a model"):
            call()
    assert contents() == before
    tl.write([{"id": 1, "text": "made anew"}], "data/t.csv")  # a program may well make its own sources


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("search my.lode soil", ROWS),
        ("search my.lode soil --sort start", ROWS),
        ("search my.lode soil --ranking lsi", ROWS),
        ("search my.lode soil --cluster", ROWS),
        ("search my.lode soil --concordance", 2 * ROWS),
        ("search my.lode soil --facet start", ROWS),
        ("search my.lode --queries q.tsv", ROWS + 2),
        ("similar my.lode 1", ROWS - 1),
        ("stats my.lode --table words", len(WORDS) + 4),
        ("stats my.lode --table ngrams", 2 * len(WORDS) + 3),
    ],
)
def test_a_file_is_whole_unless_k_is_given(cli, command, rows):
    whole = cli(*command.split(), "-o", "all.csv")
    assert len(rows_of("all.csv")) == rows and "more than" not in whole.err
    cut = cli(*command.split(), "-k", 2, "-o", "some.csv")
    assert len(rows_of("some.csv")) == (4 if "--queries" in command else 2)
    assert "more than" in cut.err or "2 of " in cut.err
    assert cli(*command.split(), "-k", 2, "--json").err == cut.err.replace("Wrote some.csv.\n", "")


def test_a_long_file_of_hits_is_the_same_when_it_waits_on_disk(cli, monkeypatch):
    command = ["search", "my.lode", "--queries", "q.tsv", "-f", "*", "--explain", "-o"]
    cli(*command, "held.jsonl")
    monkeypatch.setattr(hit_records, "_ROWS_AT_ONCE", 7)
    cli(*command, "spooled.jsonl")
    held, spooled = (Path(name).read_text().splitlines() for name in ("held.jsonl", "spooled.jsonl"))
    assert list(map(json.loads, held)) == list(map(json.loads, spooled))


def test_a_concordance_has_the_fields_asked_for(cli):
    cli("search", "my.lode", "kabat", "--concordance", "-f", "label", "-f", "start", "-o", "k.csv")
    assert [(row["id"], row["start"], row["label"], row["field_start"]) for row in rows_of("k.csv")] == [
        ("0", "5", "a", "s0"),
        ("20", "5", "a", "s20"),
    ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_cell_too_long_for_excel_is_cut_and_reported(cli):
    texts = ["x" * 32_767, "word " * 10_000, "😀" * 20_000]
    tl.Index.create("long.lode").add([{"id": str(n), "text": text} for n, text in enumerate(texts)])
    result = cli("select", "long.lode", "-o", "x.xlsx")
    assert result.code == 0 and "2 cells were cut short: row 3 of 'text', row 4 of 'text'" in result.err
    cells = [row[1] for row in CalamineWorkbook.from_path("x.xlsx").get_sheet_by_index(0).to_python()[1:]]
    assert cells == [texts[0], texts[1][:32_766] + "…", "😀" * 16_383 + "…"]


def test_a_parquet_file_does_not_tell_where_the_index_is():
    tl.write(tl.Index.open("my.lode").select(fields=["id"]), "ids.parquet")
    assert not pyarrow.parquet.read_schema("ids.parquet").metadata
