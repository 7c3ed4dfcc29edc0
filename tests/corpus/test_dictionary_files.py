import json
import random

import openpyxl
import pytest

import textlode as tl
from textlode.core.errors import InputError

FLAT = {"money": ["tax*", "public debt", "*ism"], "Reply": ["no", "wom?n", "007", "é"]}
FILES = {
    "flow.yaml": "money: [tax*, public debt, *ism]\nReply: [no, wom?n, 007, é]",
    "block.yml": "---\n# note\nmoney:\n\t- tax*\n\t- public debt\nReply: no, wom?n, 007, é\nmoney:\n- *ism",
    "plain.json": json.dumps(FLAT),
    "liwc.dic": "%\t\n01\tmoney\n2 Reply\n%\n\ntax*\t\t01\npublic debt \t1\n*ism 1\nno\t2\nwom?n\t2\t\n007\t2\né\t2\n"
    "like\t(02 134)125/464\t253\nkind\t<of>131/125",
    "long.csv": 'My list,\n\nCategory,Word\nmoney,tax*\n,public debt\nmoney,*ism\nReply,"no, wom?n"\nReply,007\n,é',
    "semi.csv": "```\nterm;note;label\ntax*;a, b;money\npublic debt;;MONEY.\n*ism;;money\nno, wom?n, 007, é;;Reply",
    "wide.tsv": "money\tReply\ntax*\tno\npublic debt\twom?n\n*ism\t007\n\té",
    "ticks.dicx": "DicTerm,money,Reply\ntax*,X,\npublic debt,X,\n*ism,X,\nno,,X\nwom?n,,X\n007,,X\né,,X",
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same(name, tmp_path):
    assert dict(tl.Dictionary.parse(FILES[name])) == FLAT
    for encoding, end in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"):
        (tmp_path / name).write_bytes(FILES[name].replace("\n", end).encode(encoding))
        assert dict(tl.Dictionary.read(tmp_path / name)) == FLAT


def test_nested_categories(tmp_path):
    expected = {"a": ["x", "y", "z"], "a.b": ["x"], "a.c": ["y", "z"]}
    book = openpyxl.Workbook()
    for row in ["word", "subcategory", "category"], ["x", "b", "a"], ["y", "c", None], ["z", None, None]:
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    assert dict(tl.Dictionary.read(tmp_path / "d.xlsx")) == expected
    assert dict(tl.Dictionary.parse("a:\n- b: [x]\n- c: [y, z]")) == expected
    assert tl.Corpus(["x z z"]).counts(tmp_path / "d.xlsx") == [{"id": 0, "tokens": 3, "a": 3, "a.b": 1, "a.c": 2}]


def test_json_gives_what_its_mapping_gives():
    categories = {"place": ["Washington, DC", "𠮷野家"], "😀": ["😀", "yes; please"]}
    assert dict(tl.Dictionary.parse(json.dumps(categories))) == categories


def test_null_is_a_word_except_as_json_writes_nothing():
    assert dict(tl.Dictionary.parse('{"a": ["void", null, "null"], "b": ["x", null]}'))["b"] == ["x"]
    assert dict(tl.Dictionary.parse("a: [null, void]")) == {"a": ["null", "void"]}


def test_quotes_keep_an_entry_of_a_list_whole():
    text = "a:\n- 'Acme, Inc.'\n- x, y\nb: 'x, y'"
    assert dict(tl.Dictionary.parse(text)) == {"a": ["Acme, Inc.", "x", "y"], "b": ["x", "y"]}


def test_a_lexicon_that_lists_every_pair():
    text = "word\temotion\tassociation\nsob\tjoy\t0\nsob\tgrief\t1\ngrin\tjoy\t1"
    for own in text, text.partition("\n")[2]:
        assert dict(tl.Dictionary.parse(own)) == {"grief": ["sob"], "joy": ["grin"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "headings"),
        ("a: []", "no entries"),
        ("a: [b\nc: d", "line 2"),
        ("a:\n  tax\n  debt", "run together"),
        ("a: &x [b]\nc: *x", "anchors"),
        pytest.param("a: " + "{a: " * 25 + "b" + "}" * 25, "nested", id="deep"),
        ("%\n1\ta\n%\nword\t2", "word"),
        ("good,positive\nfine,positive\nbad,negative\npoor,negative", "headings"),
        ("word,score\ngood,3\nbad,-2", "headings"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        tl.Dictionary.parse(text)


def test_damaged_files_give_a_dictionary_or_a_message():
    draw, corpus, outcomes = random.Random(0), tl.Corpus(["no tax on public debt"]), set()
    for _ in range(400):
        text = list(draw.choice(list(FILES.values())))
        for _ in range(3):
            text[draw.randrange(len(text))] = draw.choice("\n\t,;:%*?[]{}\"'&!\0²- ")
        try:
            outcomes.add(corpus.counts(tl.Dictionary.parse("".join(text)))[0]["tokens"])
        except InputError:
            outcomes.add("refused")
    assert outcomes == {5, "refused"}
