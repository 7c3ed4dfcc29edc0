import csv
from datetime import date

import pyarrow.parquet
import pytest
from classify.examples import labelled

import textlode as tl


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def sheet(tmp_path):
    return write(tmp_path / "old.csv", ["Message", "Product Area"], zip(*labelled(), strict=True))


@pytest.fixture
def model(cli, sheet, tmp_path):
    assert cli("train", tmp_path / "m", sheet, "--label", "product area", "--folds", 0).code == 0
    return tmp_path / "m"


def test_train_reports_held_out_scores(cli, sheet, tmp_path):
    result = cli("train", tmp_path / "m", sheet, "--label", "Product Area")
    assert "on 90 held-out documents" in result.out and "Confusion" in result.out
    options = "--json", "--select", "chi-square", "--method", "naive-bayes", "--learning-curve"
    (report,) = cli(
        "train", tmp_path / "m", sheet, "--label", "Product Area", *options, "--plot", tmp_path / "p.svg"
    ).rows()
    assert report["accuracy"] > 0.9 and report["learning_curve"][-1]["documents"] == 72
    assert all(title in (tmp_path / "p.svg").read_text() for title in ("ROC", "Feature selection", "Learning curve"))


def test_duplicates_do_not_flatter_the_report(cli, tmp_path):
    rows = [(spell(f"word{n} other{n}"), "ab"[n % 2]) for n in range(60) for spell in (str.upper, str.lower, str.title)]
    (report,) = cli("train", tmp_path / "m", write(tmp_path / "d.csv", ["text", "label"], rows), "--json").rows()
    assert report["accuracy"] < 0.7


def test_predict_keeps_rows_and_columns(cli, model, tmp_path):
    rows = [
        ("007", "=garlic pasta()", "x"),
        ("008", "", "y"),
        ("007", "rocket launch", "z"),
        ("007", "rocket launch", "z"),
    ]
    new = write(tmp_path / "new.csv", ["Ticket No", "Message", "predicted"], rows)
    assert cli("predict", model, new, "-o", tmp_path / "out.csv", "--explain").code == 0
    out = read(tmp_path / "out.csv")
    assert list(out[0]) == ["Ticket No", "Message", "predicted", "predicted_2", "probability", "words"]
    assert [row["Ticket No"] for row in out] == ["007", "008", "007", "007"]
    assert [row["predicted_2"] for row in out] == ["food", "", "space", "space"]
    assert out[0]["Message"] == "'=garlic pasta()" and "garlic" in out[0]["words"]
    assert "space" in cli("predict", model, new).out


@pytest.fixture
def messy(tmp_path):
    rows = [
        ("31/01/2024", "7", "1,200.50", "rocket launch", "TRUE"),
        ("02/03/2024", "7", "n/a", "garlic pasta", "FALSE"),
        ("03/03/2024", "", "3.10", "moon orbit", ""),
    ]
    return write(tmp_path / "new.csv", ["Opened", "ID", "Cost", "Message", "Paid"], rows)


@pytest.mark.parametrize(("options", "first"), [((), 0), (("--where", "opened:2024-02-01..2024-12-31"), 1)])
def test_predict_keeps_cells_as_written(cli, model, messy, tmp_path, options, first):
    assert cli("predict", model, messy, "-o", tmp_path / "out.csv", *options).code == 0
    out = [list(row.items())[:-2] for row in read(tmp_path / "out.csv")]
    assert out == [list(row.items()) for row in read(messy)[first:]]


def test_predict_gives_typed_formats_cells_as_written(cli, model, messy, tmp_path):
    cli("predict", model, messy, "-o", tmp_path / "out.parquet")
    out = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (out["ID"], out["Cost"]) == (["7", "7", None], ["1,200.50", "n/a", "3.10"])
    out = tl.read(tmp_path / "out.parquet").to_arrow(typed=True).to_pydict()
    assert (out["Cost"], out["Opened"][1]) == ([1200.5, None, 3.1], date(2024, 3, 2))


def test_predict_loses_no_cell_of_mixed_sources(cli, model, messy, tmp_path):
    (tmp_path / "more.jsonl").write_text('{"message": "goal", "cost": 2}')
    cli("predict", model, messy, tmp_path / "more.jsonl", "-o", tmp_path / "out.csv")
    assert [row["Message"] for row in read(tmp_path / "out.csv")][-2:] == ["moon orbit", "goal"]


def test_evaluate_lists_the_worst_mistakes(cli, model, tmp_path):
    rows = [("rocket orbit moon", "Food "), ("pasta sauce", "food"), ("goal", "weather"), ("moon", "")]
    result = cli("evaluate", model, write(tmp_path / "t.csv", ["Message", "Product Area"], rows), "--json")
    (report,) = result.rows()
    assert report["accuracy"] == pytest.approx(1 / 3) and "weather" in result.err
    assert report["mistakes"][0]["label"] == "food" and "rocket" in report["mistakes"][0]["words"]


@pytest.mark.parametrize("separator", ["; ", "|", ", "])
def test_several_labels_in_a_cell(cli, tmp_path, separator):
    rows = [
        (text, f"space{separator}sport" if label == "space" else label) for text, label in zip(*labelled(), strict=True)
    ]
    path = write(tmp_path / "d.csv", ["text", "labels"], [*rows, ("moon", "space"), ("moon", "")])
    assert "1 of the 92 documents have no label" in cli("train", tmp_path / "m", path, "--method", "svm").err
    assert sorted(cli("predict", tmp_path / "m", path, "--json").rows()[1]["predicted"]) == ["space", "sport"]
    assert cli("evaluate", tmp_path / "m", path, "--json").rows()[0]["micro_f1"] > 0.9


def test_a_comma_inside_a_name_stays(cli, tmp_path):
    rows = [(text, f"Home, {label}") for text, label in zip(*labelled(), strict=True)]
    cli("train", tmp_path / "m", write(tmp_path / "d.csv", ["text", "label"], rows), "--folds", 0)
    assert tl.load(tmp_path / "m").classes_[0] == "Home, food"


@pytest.mark.parametrize("name", ["subject", "title"])
def test_labels_never_leak_into_the_text(cli, tmp_path, name):
    rows = [(f"alpha{n} beta", ["cats", "dogs"][n % 2]) for n in range(80)]
    path = write(tmp_path / "d.csv", ["body", name], rows)
    assert cli("train", tmp_path / "m", path, "--label", name, "--json").rows()[0]["accuracy"] < 0.75


def test_titles_alone_are_enough(cli, tmp_path):
    path = write(tmp_path / "d.csv", ["title", "subject"], zip(*labelled(), strict=True))
    assert cli("train", tmp_path / "m", path, "--label", "subject", "--json").rows()[0]["accuracy"] > 0.9
    wrong = write(tmp_path / "new.csv", ["title", "subject"], [("moon", "garlic pasta sauce")])
    assert cli("predict", tmp_path / "m", wrong, "--json").rows()[0]["predicted"] == "space"


def test_labels_alone_are_not(cli, tmp_path):
    path = write(tmp_path / "d.csv", ["number", "category"], enumerate(["cats", "dogs"] * 5))
    assert "both the labels and the text" in cli("train", tmp_path / "m", path).err


def test_two_examples_train_without_a_report(cli, tmp_path):
    result = cli("train", tmp_path / "m", write(tmp_path / "d.csv", ["text", "label"], [("moon", "a"), ("goal", "b")]))
    assert result.code == 0 and "too few examples" in result.err


def test_a_report_that_is_skipped_cannot_be_written(cli, sheet, tmp_path):
    assert "Drop one" in cli("train", tmp_path / "m", sheet, "--folds", 0, "-o", tmp_path / "r.csv").err


def test_files_are_not_overwritten_by_mistake(cli, model, sheet):
    before = sheet.read_bytes()
    assert "is not a model" in cli("train", sheet, sheet).err
    assert "also a source" in cli("predict", model, sheet, "-o", sheet).err
    assert "--label" in cli("train", model, sheet).err
    assert sheet.read_bytes() == before


def test_evaluate_measures_a_search(cli, tmp_path):
    tl.Index.create(tmp_path / "i").add([{"id": "a", "text": "moon moon"}, {"id": "b", "text": "moon rock"}])
    (tmp_path / "q.txt").write_text("1\tmoon\n")
    (tmp_path / "r.txt").write_text("1 0 b 1\n")
    (row,) = cli("evaluate", tmp_path / "i", tmp_path / "q.txt", tmp_path / "r.txt", "--json").rows()
    assert row["map"] == 0.5
