import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import openpyxl
import pyarrow.parquet as pq
import pytest

import textlode as tl

ENGLISH = {"language": "english"}
DOCS = [
    {"id": "a", "title": "Oil", "text": "The price of oil rose.", "year": 2001, "labels": ["crude"]},
    {
        "id": "b",
        "title": "=1+1",
        "text": "Oil \x1b[2J\x9b [bold]on[/] salad, café.",
        "year": -3,
        "labels": ["food", "x"],
    },
    {"id": "c", "title": "Gas", "text": "The price of gas fell.", "year": 2005, "labels": ["crude"]},
]


@pytest.fixture
def path(tmp_path, cli):
    (tmp_path / "docs.jsonl").write_text("\n".join(map(json.dumps, DOCS)))
    assert cli("index", tmp_path / "index", tmp_path / "docs.jsonl").code == 0
    return tmp_path / "index"


def test_search_as_json_equals_the_api(path, cli):
    rows, hits = cli("search", path, "oil", "--json").rows(), tl.Index.open(path).search("oil")
    assert [(row["id"], row["score"], row["snippet"]) for row in rows] == [(h.id, h.score, h.snippet) for h in hits]


def test_a_documents_text_cannot_drive_the_terminal(path, cli):
    for arguments in ([], ["--json"], ["--concordance"]):
        out = cli("search", path, "salad", *arguments).out
        assert "[bold]on[/]" in out and "\x1b" not in out and "\x9b" not in out


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["price", "-oil"], "c"),
        (["price", "-fell", "-k5"], "a"),
        (["-kale", "-hat", "salad"], "b"),
        (["-oil price"], "c"),
        (["price", "-oil rose"], "c"),  # the shell has taken the marks off -"oil rose"
        (["salad", "text:gas fell", "--sort", "-year"], "cb"),
        (["-42", "--plain"], ""),
        (["price", "-(oil OR salad)"], "c"),
        (["price", "-salad -oil"], "c"),
        (["gas", "-old.csv"], "c"),
    ],
)
def test_a_minus_sign_excludes_a_word_and_starts_no_option(path, cli, arguments, ids):
    assert "".join(row["id"] for row in cli("search", path, *arguments, "--json").rows()) == ids
    assert cli("search", path, *arguments).code == 0


def test_an_option_with_one_hyphen_too_few_is_no_part_of_the_query(path, cli):
    assert "Write --json for the option, or NOT json" in cli("search", path, "oil", "-json").err


def test_search_options(path, cli):
    def rows(*arguments):
        return cli("search", path, "--json", *arguments).rows()

    assert [row["id"] for row in rows("price oil", "--sort", "-year", "--offset", 1)] == ["a", "b"]
    assert [row["id"] for row in rows("--where", "labels:crude", "--", "-oil")] == ["c"]
    assert rows("price", "--count") == [{"count": 2}]
    assert rows("price", "--facet", "labels") == [{"field": "labels", "value": "crude", "count": 2}]
    assert rows("gas", "--explain", "-f", "year")[0]["explanation"][0]["tf"] == 3
    assert [row["match"] for row in rows("fell", "--concordance")] == ["fell"]
    assert "Did you mean: price" in cli("search", path, "prize").err
    assert [row["id"] for row in cli("similar", path, "a", "--json").rows()] == ["b", "c"]


def test_a_run_and_its_evaluation(path, cli, tmp_path):
    (tmp_path / "queries.tsv").write_text("1\tgas\n2\toil\n")
    (tmp_path / "qrels.txt").write_text("1 0 c 1\n2 0 b 1\n")
    assert cli("search", path, "--queries", tmp_path / "queries.tsv", "--run", tmp_path / "run").code == 0
    lines = [line.split()[:4] for line in (tmp_path / "run").read_text().splitlines()]
    assert lines == [["1", "Q0", "c", "1"], ["2", "Q0", "a", "1"], ["2", "Q0", "b", "2"]]
    assert "0.75" in cli("evaluate", path, tmp_path / "queries.tsv", tmp_path / "qrels.txt").out


def test_files_are_safe_to_open_in_a_spreadsheet(path, cli, tmp_path):
    for kind in ("csv", "xlsx", "parquet", "jsonl"):
        assert cli("select", path, "--where", "salad", "-o", tmp_path / f"out.{kind}").code == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [DOCS[1] | ENGLISH | {"title": "'=1+1", "year": "-3", "labels": "food; x"}]
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [DOCS[1] | ENGLISH]
    assert json.loads((tmp_path / "out.jsonl").read_bytes()) == DOCS[1] | ENGLISH


def test_update_delete_info_and_check(path, cli):
    assert cli("update", path, "--where", "price", "--set", "rank=2", "--set", "code=007").code == 0
    assert tl.Index.open(path).get("c") == DOCS[2] | ENGLISH | {"rank": 2, "code": "007"}
    assert cli("delete", path, "a", "nope", "--json").rows() == [{"deleted": 1, "documents": 2}]
    assert cli("info", path, "--json").rows()[0]["fields"]["year"] == "number"
    assert "whole" in cli("check", path).out
    segment = next(path.glob("*.segment"))
    segment.write_bytes(b"!" + segment.read_bytes()[1:])
    result = cli("check", path)
    assert result.code == 1 and segment.name in result.err


def test_errors_are_one_clear_line(path, cli, tmp_path):
    for arguments, message in (
        (["search", tmp_path / "none", "x"], "no index"),
        (["search", path, "x", "--where", "yaer:1"], "Did you mean 'year'"),
        (["search", path, "x", "-o", tmp_path / "out.doc"], ".csv"),
        (["index", tmp_path, tmp_path / "docs.jsonl"], "left alone"),
        (["index", path, tmp_path / "docs.jsonl", "--language", "german"], "another setting for language"),
        (["delete", path], "Say what to delete"),
    ):
        result = cli(*arguments)
        assert result.code == 1 and message in result.err and not result.out


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_ctrl_c_stops_cleanly(path, tmp_path):
    import pty

    (tmp_path / "large.jsonl").write_text("".join(f'{{"id": {n}, "text": "word{n} and more"}}\n' for n in range(10**6)))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "textlode", "index", path, tmp_path / "large.jsonl"]
    process = subprocess.Popen(
        command,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    os.close(theirs)
    shown, interrupted = b"", False
    with suppress(OSError):  # reading fails once the process has closed its end
        while more := os.read(ours, 4096):
            shown += more
            if not interrupted and "━".encode() in shown:
                interrupted = True
                process.send_signal(signal.SIGINT)
    os.close(ours)
    process.wait()
    assert process.returncode == 130 and b"Traceback" not in shown
    index = tl.Index.open(path)
    index.check()
    assert index.count("price") == 2 and not list(path.glob("*.tmp"))


def test_a_filter_alone_lists_its_documents(path, cli):
    assert [row["id"] for row in cli("search", path, "--where", "labels:crude", "--json").rows()] == ["a", "c"]
    assert cli("search", path, "--where", "labels:crude", "--count").out == "2\n"
    assert cli("search", path).code == 2


NAMES = {
    "Brandt, Willy": 1,
    "Willy Brandt": 2,
    "Seán O’Brien": 1,
    "Re: budget": 1,
    "Ada\tKing": 1,
    "# 1 Fan": 1,
    "-Minus Club": 1,
    'Bob "Red" Adair': 1,
    "Simon AND Co (UK)": 0,
    "1984": 0,
    "3M Company": 0,
    "---": 0,
}


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_list_of_names_gets_a_row_for_each_line(tmp_path, cli, encoding, end):
    texts = ["Brandt, Willy Brandt", "Willy Brandt met Seán O'Brien", "Re: budget for Ada King, our #1 fan"]
    texts += ["The Minus Club", "Bob “Red” Adair, Simon and Willy"]
    tl.Index.create(tmp_path / "index").add([{"text": text} for text in texts])
    lines = [*NAMES, "Willy Brandt"]
    (tmp_path / "names.txt").write_bytes(end.join([lines[0], "", *lines[1:], ""]).encode(encoding))
    command = "search", tmp_path / "index", "--queries", tmp_path / "names.txt", "--json"
    assert cli(*command, "--count", "--phrases").rows() == [{"query": line, "count": NAMES[line]} for line in lines]
    loose, index = cli(*command, "--count"), tl.Index.open(tmp_path / "index")
    assert loose.rows() == [{"query": line, "count": index.count(line)} for line in lines] and "--phrases" in loose.err
    assert {row["query"] for row in cli(*command, "--phrases").rows()} == {name for name in NAMES if NAMES[name]}


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("names.csv", '"price, of",,\r\nsalad,,\r\n,,\r\n', None),
        ("names.csv", 'query\n"price, of"\nsalad\n', "12"),
        ("names.tsv", "x\tprice, of\ny\tsalad\n", "xy"),
        ("names.txt", "id\ttext\nx\tprice, of\ny\tsalad\n", "xy"),
        ("names.jsonl", '{"id": "x", "text": "price, of"}\n{"id": "y", "text": "salad"}\n', "xy"),
    ],
)
def test_the_queries_of_a_table_are_counted(path, tmp_path, cli, name, content, ids):
    (tmp_path / name).write_text(content)
    rows = cli("search", path, "--queries", tmp_path / name, "--count", "--phrases", "--json").rows()
    assert [(row["query"], row["count"]) for row in rows] == [("price, of", 2), ("salad", 1)]
    assert [row.get("id") for row in rows] == list(ids or [None, None])


def test_the_page_of_a_hit_is_one_column(cli, tmp_path):
    tl.Index.create(tmp_path / "paged").add([{"text": "Rye\fBread", "pages": 2, "page": 1}])
    assert cli("search", tmp_path / "paged", "bread", "-f", "page", "-o", tmp_path / "hits.csv").code == 0
    assert (tmp_path / "hits.csv").read_text().splitlines()[0] == "id,score,page,snippet"


def test_an_unquoted_exclusion_in_a_filter_replaces_no_file(path, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ld.csv").write_text("mine")
    assert "--where 'bread -old.csv'" in cli("select", path, "--where", "oil", "-old.csv").err
    assert cli("search", path, "oil", "-old.csv").code == 0
    assert (tmp_path / "ld.csv").read_text() == "mine"


def test_update_reads_numbers_and_dates_as_a_table_would(cli, tmp_path):
    (tmp_path / "bills.csv").write_text("id;text;amount;due\na;Tee;1,50;31.01.2024\nb;Brot;2,75;15.02.2024\n")
    path = tmp_path / "bills.lode"
    cli("index", path, tmp_path / "bills.csv")
    assert cli("update", path, "a", "--set", "Amount=7,25", "--set", "due=24.12.2024").code == 0
    assert tl.Index.open(path).count_many(["amount:>4", "amount:7.25", "due:2024-12"]) == [1, 1, 1]
    assert cli("update", path, "a", "--set", "due=2025-03-01").code == 0
    assert tl.Index.open(path).get("a")["amount"] == "7,25"
    assert "two ways" in cli("update", path, "a", "--set", "due=01/02/2024").err
    assert "Write it like 1234.5" in cli("update", path, "a", "--set", "amount=much").err
    assert tl.Index.open(path).count("due:2025-03-01") == 1
