import json
from pathlib import Path

import pytest

DOCS = [
    {"id": f"d{n}", "text": f"the $price$ of {word} rose in New York City", "crop": f"${word}_$", "year": 1990 + n}
    for n, word in enumerate(["oil", "wheat", "rye"] * 7)
]


@pytest.fixture
def stats(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d.jsonl").write_text("\n".join(map(json.dumps, DOCS)))
    Path("d.yaml").write_text("grain: [wheat, ry*]\nplace: [new york]")
    return lambda *words: cli("stats", "d.jsonl", *words)


def test_a_dictionary_by_document_and_by_group(stats):
    stats("--dictionary", "d.yaml", "-o", "c.jsonl")
    rows = list(map(json.loads, Path("c.jsonl").read_text().splitlines()))
    assert len(rows) == 21 and rows[1] == {"id": "d1", "tokens": 9, "grain": 1, "place": 1}
    assert "more than 15 rows: counts, rates" in stats("--dictionary", "d.yaml").err
    rows = stats("--dictionary", "d.yaml", "--by", "year", "--table", "rates", "--per", "9", "--json").rows()
    assert [row["grain"] for row in rows] == [0, 1, 1] * 7


def test_keyness_has_k_rows_for_each_group(stats):
    assert [row["word"] for row in stats("--by", "crop", "-k", "1", "--json").rows()] == ["oil", "rye", "wheat"]
    rows = stats("--where", "oil", "--against", "rye", "--json").rows()
    assert [(row["group"], row["word"], row["elsewhere"]) for row in rows] == [("oil", "oil", 0), ("rye", "rye", 0)]


def test_after_is_never_passed_over(stats):
    rows = stats("--after", "price of", "--by", "crop", "--json").rows()
    assert [row["words"] for row in rows] == ["price of oil", "price of rye", "price of wheat"]
    for other in ("--word", "oil"), ("--table", "words"), ("--where", "oil", "--against", "rye"):
        assert "--after is for" in stats("--after", "of", *other).err


def test_windows_and_long_collocations(stats):
    rows = stats("--word", "new york", "--window", "0,2", "--table", "collocates", "--json").rows()
    assert [(row["word"], row["right"]) for row in rows] == [("city", 21)]
    rows = stats("--table", "cooccurrences", "--word", "rye", "--word", "city", "--window", "document", "--json").rows()
    assert [row["count"] for row in rows] == [7]
    rows = stats("--table", "collocations", "--ngram", "3", "--json").rows()
    assert {len(row["words"].split()) for row in rows} == {3}


@pytest.mark.parametrize("words", ["--by crop", "--by crop --word ry*", "--by year --word ry*", "--word ry*"])
def test_pictures_show_labels_as_text(stats, words):
    assert stats(*words.split(), "--plot", "p.svg").code == 0
    assert (">$rye_$<" if "crop" in words else ">ry*<") in Path("p.svg").read_text("utf-8")


def test_the_matrix_replaces_no_source(stats):
    assert "m.columns.txt" in stats("--matrix", "m.mtx", "--by", "crop").err
    assert Path("m.rows.txt").read_text() == "$oil_$\n$rye_$\n$wheat_$\n"
    assert "also a source" in stats("m.rows.txt", "--matrix", "m.mtx").err
    Path("words.csv").write_text("category,word\na,rye")
    assert "also a source" in stats("--dictionary", "words.csv", "-o", "words.csv").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--table collocates", "--word"),
        ("--table keyness", "--by"),
        ("--against oil", "--where"),
        ("--word oil --window wide", "number"),
        ("--dictionary absent.yaml", "absent.yaml"),
        ("--matrix m.txt", ".mtx"),
    ],
)
def test_a_missing_option_is_named(stats, words, message):
    result = stats(*words.split())
    assert result.code and message in result.err
