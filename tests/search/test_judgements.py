"""Queries and judgements as other programs write them."""

import pytest

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.reading.list_files import read_queries


@pytest.fixture(scope="module")
def index():
    index = tl.Index.create()
    index.add([{"id": 1, "text": "soil"}, {"id": 2, "text": "rain"}, {"id": "d3", "text": "wind"}])
    return index


@pytest.mark.parametrize(
    ("query", "judged", "doc"), [("1", "1.0", "1.0"), (1, 1, 1), ("051", "51", "001"), (1, "1", 1.0)]
)
def test_ids_that_are_the_same_number_match(index, query, judged, doc):
    assert evaluate_search(index, {query: "soil"}, {judged: {doc: 1, "d3": 0}}).means["map"] == 1


def test_judgements_of_other_documents_are_an_error_or_are_reported(index, caplog):
    with pytest.raises(ValueError, match="No judged document, such as 'D-1', is in the index, whose ids are like '1'"):
        evaluate_search(index, {"q": "soil"}, {"q": {"D-1": 1}})
    assert evaluate_search(index, {"q": "soil"}, {"q": {"D-1": 1, "1": 1}}).means["recall"] == 0.5
    assert "lacks 1 relevant document, such as 'D-1'" in caplog.text


def test_a_judged_file_is_ranked_by_its_best_passage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Soil is soil. Soil is still soil. The soil is soil.")
    (tmp_path / "b.txt").write_text("It rains all day. Some soil gets wet. Nothing else happens here.")
    index = tl.Index.create()
    index.add(tl.read(".", passages=5))
    report = evaluate_search(index, {"q": "soil"}, {"q": {"b.txt": 1}}, run="run")
    assert len(index) > 4 and report.means["mrr"] == 0.5
    assert [line.split()[2][-5:] for line in (tmp_path / "run").read_text().splitlines()] == ["a.txt", "b.txt"]
    assert evaluate_search(index, {"q": "soil"}, {"q": {index.search("soil")[0].id: 1}}).means["mrr"] == 1


def test_a_judged_query_with_no_text_scores_zero(index, tmp_path):
    (tmp_path / "q.tsv").write_text("1\tsoil\n2\t\n9\train\n")
    report = evaluate_search(index, tmp_path / "q.tsv", {query: {"1": 1} for query in "1234"})
    assert list(report.queries) == list("1234") and report.means["map"] == 0.25


@pytest.mark.parametrize(
    ("content", "queries"),
    [
        (
            "<top>\n<num> Number: 051\n<title> Topic: Soil &amp;\n rain\n\n<desc> Description:\nAny.\n</top>\n"
            "<top>\n<num> Number: 52\n<desc> Description:\nWhat is wind?\n<narr> Narrative:\nAll.\n</top>\n",
            {"051": "Soil & rain", "52": "What is wind?"},
        ),
        ("<TOP><NUM>C41</NUM><EN-title>soil</EN-title></TOP>", {"C41": "soil"}),
        ('<?xml version="1.0"?>\n<topics>\n<topic number="7"><query>soil</query></topic></topics>', {"7": "soil"}),
        ("# tags to follow\n#soil\nrain\n", {"1": "#soil", "2": "rain"}),
        ("#id\ttext\n#made today\n1\t#soil\n", {"1": "#soil"}),
    ],
)
def test_files_of_queries(tmp_path, content, queries):
    (tmp_path / "topics").write_text(content)
    assert read_queries(tmp_path / "topics") == queries
