import gzip
import json

import pytest

from textlode.core.errors import InputError
from textlode.extract.training_files import holds_examples, read_examples


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        examples = read_examples(tmp_path / name)
        assert holds_examples(tmp_path / name)
        return examples.inputs, [[tuple(a) if isinstance(a, list) else a for a in row] for row in examples.answers]

    return read


COLUMNS = "Zoë\tB-x\n#\tO\n\nleft\tO\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", COLUMNS),
        ("a.conll.gz", gzip.compress(COLUMNS.encode())),
        ("a.txt", COLUMNS.replace("\n", "\r\n").encode("utf-16")),
        ("a.tsv", "Token\tTag\n" + COLUMNS.replace("\n\n", "\n\t\n\n")),
        ("eng.train", "-DOCSTART- -X- O\n\n# id = 1\nZoë NNP B-x \n# SYM O\n\nleft  VB O"),
        ("a.jsonl", '{"tokens": ["Zoë", "#"], "tags": ["B-x", "O"]}\n{"tokens": ["left"], "ner_tags": ["O"]}'),
    ],
    ids=lambda value: value[:12],
)
def test_tokens_with_tags(read, name, content):
    assert read(name, content) == ([["Zoë", "#"], ["left"]], [["B-x", "O"], ["O"]])


TEXT = "😀 Ada left"
STUDIO = {"value": {"start": 3, "end": 6, "text": "Ada", "labels": ["x"]}}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[2, 5, "x"]]},
        {"Text": TEXT, "entities": [{"start_offset": 2, "end_offset": 5, "label": "x"}]},
        {"text": TEXT, "tokens": [{"id": 0}], "spans": [{"start": 2, "end": 5, "label": "x"}], "answer": "accept"},
        {"data": {"text": TEXT}, "annotations": [{"result": [STUDIO]}]},
        [TEXT, {"entities": [[2, 5, "x"]]}],
    ],
)
def test_the_exports_of_annotation_tools(read, record):
    undone = [{"text": "no", "answer": "reject"}, {"data": {"text": "no"}, "annotations": []}]
    expected = ([TEXT], [[(2, 5, "x")]])
    assert read("a.jsonl", "\n\n".join(map(json.dumps, [record, *undone]))) == expected
    assert read("a.json", json.dumps([record, *undone], indent=2)) == expected


def test_inline_tags(read):
    assert read("a.txt", '<x>Ada</X> &lt; 3 <k@a.org>\n<ENAMEX TYPE="y">Bo</ENAMEX>\n') == (
        ["Ada < 3 <k@a.org>", "Bo"],
        [[(0, 3, "x")], [(0, 2, "y")]],
    )
    assert read("a.txt", "<x>Ada\nByron</x>\nleft\n \nnone") == (["Ada\nByron\nleft", "none"], [[(0, 9, "x")], []])


GOOD = '{"text": "Ada", "spans": [[0, 3, "x"]]}\n\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", GOOD + '{"text": "Ada Byron", "spans": [[0, 9, "x"], [4, 9, "y"]]}', "overlap"),
        ("a.jsonl", GOOD + '{"text": "Ada Byron", "spans": [[0, 6, "x"]]}', "cuts the token 'Byron'"),
        ("a.jsonl", GOOD + '{"text": "Ada", "spans": [[0, 4, "x"]]}', "outside the text"),
        ("a.jsonl", GOOD + '{"text": "a b", "spans": [{"start": 0, "end": 1, "text": "b", "label": "x"}]}', "give 'a'"),
        ("a.jsonl", GOOD + '{"text": "Ada", ', "not valid JSON"),
        ("a.jsonl", GOOD + '{"body": "Ada"}', "no text"),
        ("a.jsonl", GOOD + '{"tokens": ["a"], "ner_tags": [1]}', "not numbers"),
        ("a.conll", "a\tB-x\nb\tO\nc\n", "expected 2 columns"),
        ("a.txt", "<x>a</x>\nb\n<x>a <y>b</y></x>", "may not overlap"),
        ("a.txt", "<x>a</x>\nb\n<x>a", "never closed"),
        ("a.txt", "<x>a</x>\nb\na</y>", "does not close"),
        ("a.txt", "<x>a</x>\nb\n<x>Ad</x>a", "cuts the token"),
    ],
)
def test_a_fault_is_reported_with_its_line(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}, line 3: .*{message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a", "labels": ["B-movie"]}'),
        ("a.jsonl", '{"text": "a", "entities": [[0, 1, "x"]], "label": "spam"}'),
        ("a.tsv", "text\tlabel\nhello\tham\nbuy\tspam\n"),
        ("a.tsv", "text\tlabel\n<b>buy</b> now\tspam\n"),
        ("a.csv", "text,label\n<b>buy</b>,spam\n"),
    ],
)
def test_labelled_documents_are_not_taken_for_tagged_examples(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert not holds_examples(tmp_path / name)
    assert not holds_examples(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        "1\tText\tB-label\n2\twrote\tO\n",
        "# text = Text wrote\n1\tText\tB-label\t-\t-\n2\twrote\tO\t-\tkim\n",
        "B-label\tText\nO\twrote\n",
        "Text B-label NNP\nwrote O VBD\n",
        "Text B-label\nwrote O\n",
        "# id 12\tdomain=en\nText _ _ B-label\nwrote _ _ O\n",
        "# text = Vitamin O\nText B-label\nwrote O\n",
        "Text\tB-label\n \tO\nwrote\tO\n",
    ],
)
def test_columns_in_other_layouts(read, content):
    assert read("a.conll", content) == ([["Text", "wrote"]], [["B-label", "O"]])


def test_bare_names_in_the_last_column_are_the_tags(read):
    assert read("a.conll", "EU B-NP org\nsat B-VP O\n\n#eu B-NP org\n") == (
        [["EU", "sat"], ["#eu"]],
        [["org", "O"], ["org"]],
    )


def test_a_lone_span_needs_no_list_and_a_blank_tag_has_its_line(read):
    lines = '{"text": "Al", "spans": [[0, 2, "x"]]}\n{"text": "Bo", "spans": {"start": 0, "end": 2, "label": "x"}}'
    assert read("a.jsonl", lines)[1] == [[(0, 2, "x")]] * 2
    with pytest.raises(InputError, match="line 2: a tag must be"):
        read("a.jsonl", '{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"], "tags": [""]}')
