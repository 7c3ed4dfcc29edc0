"""Commands that work a part at a time give what they would give at once."""

import csv
import subprocess
import sys
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet
import pytest
from classify.examples import labelled

import textlode as tl
from textlode.api import sources
from textlode.documents import spool
from textlode.documents.columns import concatenate, from_records, to_records


@pytest.fixture
def model(tmp_path):
    tl.Classifier().fit(*labelled()).save(tmp_path / "m")
    return tmp_path / "m"


def test_parts_come_back_with_the_same_columns(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "_IN_MEMORY", 0)
    tables = [
        from_records([{"n": 1, "long": 2**60 + 1, "mixed": "a", "day": date(2024, 5, 1), "late": None}, {"mixed": 1}]),
        from_records([{"n": 1.5, "long": 0.5, "mixed": "b", "day": datetime(2024, 5, 2, 9), "late": ["x"]}]),
        from_records([{"new": "é", "_own": True}]),
    ]
    parts = spool.Spool(tables)
    assert [part.schema for part in parts] == [parts.schema] * 3 and len(parts) == 4
    assert to_records(pa.concat_tables(parts)) == to_records(concatenate(tables))
    tl.write(parts, tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["n"].to_pylist() == [1, None, 1.5, None]
    tl.write(parts, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfn,long")
    assert (tmp_path / "out.csv").read_bytes().endswith(",,,,,é,True\r\n".encode())


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_results_do_not_depend_on_the_parts(cli, model, monkeypatch, tmp_path, kind):
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for number, path in enumerate(files):
        with path.open("w", newline="") as file:
            rows = [[f"{text} $5", number] for text in labelled()[0][number::9]]
            csv.writer(file, delimiter=";").writerows([["Message", f"Column {number}"], *rows])
    assert cli("index", tmp_path / "index", *files).code == 0

    def outputs():
        for command in ["predict", model], ["extract", "money"], ["extract", "date"]:
            for source in files, [tmp_path / "index"]:
                assert cli(*command, *source, "-o", tmp_path / f"out.{kind}").code == 0
                path = tmp_path / f"out.{kind}"
                yield pyarrow.parquet.read_table(path).to_pylist() if kind == "parquet" else path.read_bytes()

    at_once = list(outputs())
    monkeypatch.setattr(spool, "_IN_MEMORY", 0)
    monkeypatch.setattr(sources, "_WORDS_A_BATCH", 200)
    monkeypatch.setattr("textlode.reading.gathering.BATCH_BYTES", 1)
    assert list(outputs()) == at_once


def test_a_large_input_is_scored_in_steps(model, monkeypatch):
    model, texts = tl.load(model), labelled()[0]
    at_once = model.predict_proba(texts)
    monkeypatch.setattr("textlode.models.classifier.learning._BYTES_PER_STEP", 500)
    assert model.predict_proba(texts) == pytest.approx(at_once, abs=1e-6)


def test_mining_commands_import_neither_scikit_learn_nor_scipys_modules(model, tmp_path):
    texts, labels = labelled()
    tl.write([{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)], tmp_path / "d.csv")
    commands = [["train", "n"], ["predict", "m"], ["evaluate", "m"], ["topics"], ["cluster"], ["stats"]]
    script = f"""
import sys
from textlode.cli import main
for command in {commands}:
    try:
        sys.argv[1:] = [*command, "d.csv"]
        main()
    except SystemExit as stop:
        assert not stop.code
sys.exit(" ".join({{"sklearn", "scipy.sparse", "scipy.special", "scipy.linalg", "pandas"}} & set(sys.modules)) or 0)
"""
    for _ in range(2):  # the first run may compile, which imports SciPy
        result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        if not result.returncode:
            break
    assert result.returncode == 0, result.stderr
