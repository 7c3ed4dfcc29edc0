import csv
import json

import planted
import pytest

import textlode as tl
from textlode.api.mining import Collection

DOCS = planted.records()
both = pytest.mark.parametrize(("command", "kind"), [("topics", "topic"), ("cluster", "cluster")])


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "docs.jsonl"
    path.write_text("\n".join(map(json.dumps, DOCS)))
    return path


@pytest.fixture
def index(tmp_path):
    tl.Index.create(tmp_path / "index").add([*DOCS, {"id": "blank", "text": ""}, DOCS[0] | {"id": "copy"}])
    return tmp_path / "index"


@both
def test_views(cli, source, command, kind):
    themes = cli(command, source, "--json").rows()
    assert [(theme[kind], theme["size"], len(theme["documents"])) for theme in themes] == [(n, 20, 3) for n in range(3)]
    assert all(theme["name"] in cli(command, source).out for theme in themes)
    documents = cli(command, source, "--documents", "--json").rows()
    assert [row["id"] for row in documents] == [doc["id"] for doc in DOCS]
    assert all(row[f"{kind}_name"] == themes[row[kind]]["name"] and 0 < row["score"] <= 1 for row in documents)
    assert cli(command, source, "--score", "Theme", "--json").rows() == [
        pytest.approx({"nmi": 1, "ari": 1, "purity": 1, "documents": 60})
    ]
    early, _ = cli(command, source, "--trend", "date", "--by", "year", "--json").rows()
    assert early["date"] == "2020" and early[documents[0][f"{kind}_name"]] > 0.8
    assert [node["size"] for node in cli(command, source, "--tree", "--json").rows()][:1] == [60]
    assert "└─ " in cli(command, source, "--tree").out


@both
def test_output_file_and_model(cli, source, tmp_path, command, kind):
    assert "coherence" in cli(command, source, "-o", tmp_path / "out.csv", "--save", tmp_path / "m").out
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [doc["text"] for doc in DOCS]
    assert [int(row[kind]) for row in rows] == tl.load(tmp_path / "m").predict(DOCS).tolist()


@both
def test_predict_takes_the_saved_model(cli, source, tmp_path, command, kind):
    fitted = cli(command, source, "--rename", "0=First", "--save", tmp_path / "m", "--documents", "--json").rows()
    again = cli("predict", tmp_path / "m", source, "--json").rows()
    assert [row[f"{kind}_name"] for row in again] == [row[f"{kind}_name"] for row in fitted]
    assert [row["score"] for row in again] == pytest.approx([row["score"] for row in fitted], abs=2e-4)
    assert "First" in cli("predict", tmp_path / "m", source).out
    assert "Drop --explain" in cli("predict", tmp_path / "m", source, "--explain").err
    assert "textlode predict" in cli("evaluate", tmp_path / "m", source).err
    (tmp_path / "new.csv").write_text("text\nqqq zzz\n")
    assert cli("predict", tmp_path / "m", tmp_path / "new.csv", "--json").rows()[0][kind] is None


def test_output_keeps_the_headings_of_a_sheet(cli, tmp_path):
    (tmp_path / "in.csv").write_text("Ticket No,Message,score\n1,red apple pie,5\n2,fast rocket launch,7\n")
    cli("cluster", tmp_path / "in.csv", "-k", 2, "-o", tmp_path / "out.csv")
    header, first, _ = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "Ticket No,Message,score,cluster,cluster_name,score_2" and first.startswith("1,red apple pie,5,")


def test_saving_replaces_only_a_model(cli, source, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not a model" in cli("cluster", source, "--save", tmp_path / "notes.txt").err
    assert (tmp_path / "notes.txt").read_text() == "mine"


@both
def test_writing_back(cli, index, command, kind):
    edits = "-k", 3, "--rename", "0=Space", "--rename", "2=Rest", "--merge", "1,2", "--write", kind
    assert f"1 of the documents have no {kind}" in cli(command, index, *edits).err
    assert tl.Index.open(index).search("*").facets(kind) == {"Rest": 40, "Space": 21}
    assert "--overwrite" in cli(command, index, *edits).err
    assert cli(command, index, "--where", f"{kind}:Rest", "--write", kind, "--overwrite").code == 0
    assert sorted(tl.Index.open(index).search("*").facets(kind).values()) == [20, 20, 21]
    assert "new name" in cli(command, index, "--write", "text", "--overwrite").err


def test_related_terms(cli, source):
    assert cli("topics", source, "--related", "oven", "--json").rows()[0]["word"] in planted.THEMES["food"]


def test_duplicates(cli, index):
    rows = cli("cluster", index, "--duplicates", "--write", "copy_of", "--json").rows()
    assert [(row["id"], row["duplicate_of"], row["similarity"]) for row in rows] == [("d0", None, 1), ("copy", "d0", 1)]
    assert tl.Index.open(index).select("copy_of:d0")["id"].to_pylist() == ["copy"]


def test_a_file_of_no_duplicates_has_a_header(cli, source, tmp_path):
    cli("cluster", source, "--duplicates", "--threshold", 1, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "group,id,duplicate_of,similarity,title\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--write", "x"], "Only an index"),
        (["--trend", "colour"], "no field 'colour'"),
        (["--field", "colour"], "no field 'colour'"),
        (["--tree", "--documents"], "Choose one"),
        (["--merge", "0,x"], "no cluster 'x'"),
        (["--method", "magic"], "Unknown method"),
        (["--duplicates", "-k", "2"], "makes no model"),
    ],
)
def test_mistakes(cli, source, options, message):
    result = cli("cluster", source, *options)
    assert result.code and message in result.err


def test_an_index_gives_its_language_and_text_fields():
    index = tl.Index.create(language="german")
    index.add([{"body": "die Katzen und die Katze"}, {"body": "der Hund und die Hunde, die Hunde"}])
    findings = Collection.of(index).clusters(2)
    assert [theme["words"] for theme in findings.summary()] == [["katzen"], ["hunde"]]


def test_documents_without_ids_are_known_by_position():
    rows = Collection.of(["one text", "another", "One text."]).duplicates()
    assert [(row["id"], row["duplicate_of"]) for row in rows] == [("0", None), ("2", "0")]


@pytest.mark.parametrize("option", ["-o", "--save"])
def test_a_source_is_never_replaced(cli, source, option):
    before = source.read_bytes()
    assert "also a source" in cli("topics", source, option, source).err and source.read_bytes() == before
