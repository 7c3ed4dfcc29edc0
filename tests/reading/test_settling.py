"""What is settled about a column does not depend on which rows or files are read together."""

import json
from datetime import date

import pytest

import textlode as tl
from textlode.reading.tables import delimited, json_rows


def write_records(folder, records):
    for name, record in records.items():
        (path := folder / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record))


def each_alone(folder):
    return [row for path in sorted(folder.rglob("*.json")) for row in tl.read(folder, include=[f"*{path.name}"])]


@pytest.mark.parametrize(
    ("proofs", "options", "wanted"),
    [
        (["25/03/2021"], {}, date(2021, 2, 1)),
        (["03/25/2021"], {}, date(2021, 1, 2)),
        (["25/03/2021", "03/25/2021"], {}, None),
        (["25/03/2021", "03/25/2021"], {"dates": "mdy"}, date(2021, 1, 2)),
        (["25/03/2021"], {"dates": "mdy"}, date(2021, 2, 1)),
        ([], {}, None),
    ],
)
def test_a_folder_of_json_files_settles_its_dates(tmp_path, caplog, proofs, options, wanted):
    write_records(tmp_path, {"a/first": {"text": "one", "sent": "01/02/2021"}})
    write_records(tmp_path, {f"z/{n}": {"text": "two", "sent": cell, "more": n} for n, cell in enumerate(proofs)})
    for include in ([], ["first.json"]):
        sent = next(iter(tl.read(tmp_path, include=include, **options)))["sent"]
        assert sent == "01/02/2021" and getattr(sent, "value", None) == wanted
    assert caplog.text.count("Say which with --dates") == 2 * (wanted is None)


def test_a_folder_of_json_files_settles_their_text(tmp_path):
    team = "the team that answers questions"
    records = {f"r{n}": {"story": f"report number {n} of the day", "team": team} for n in range(6)}
    write_records(tmp_path, records)
    wanted = [record["story"] for record in records.values()]
    assert [row["text"] for row in tl.read(tmp_path)] == [row["text"] for row in each_alone(tmp_path)] == wanted


def test_a_later_batch_settles_the_first(tmp_path, monkeypatch, caplog):
    for module in (delimited, json_rows):
        monkeypatch.setattr(module, "BATCH_BYTES", 400)
    cells = [("01/02/2021", "1.234")] * 100 + [("03/25/2021", "1,5")]
    (tmp_path / "t.tsv").write_text("text\tsent\tsum\n" + "".join(f"row\t{sent}\t{sum}\n" for sent, sum in cells))
    (tmp_path / "t.jsonl").write_text("".join(json.dumps({"text": "row", "sent": sent}) + "\n" for sent, _ in cells))
    for name in ("t.jsonl", "t.tsv"):
        assert len(list(tl.read(tmp_path / name).batches())) > 2
        first = next(iter(tl.read(tmp_path / name)))
        assert first["sent"].value == date(2021, 1, 2)
    assert first["sum"].value == 1234 and not caplog.text
