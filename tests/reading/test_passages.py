import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import textlode as tl
from textlode.core.errors import InputError
from textlode.documents.batches import to_table
from textlode.documents.passages import spans, split_passages
from textlode.documents.sentences import find_sentences
from textlode.documents.text_headings import text_headings

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}[。！？、，」』）]*|[^\s{_UNSPACED}]{{1,200}}")
_SENTENCE_END = re.compile(r"""[.!?…]["'”’)\]]*(?=\s+(?![a-z\s]))|[。！？।؟][」』）]*|\S(?=[^\S\n]*\n[^\S\n]*\n)""")
_ABBREVIATION = re.compile(r"\W?([A-Z]|Mrs?|Ms|Dr|Prof|St|Figs?|No|vs|cf|al|e\.g|i\.e|([A-Z]\.)+[A-Z])\.")


def test_passages_end_with_sentences_and_overlap():
    text = "Dr. Kim saw e.g. Rome in the cold spring. It rained. She left for home the next day. The end."
    assert [text[start:end] for start, end in spans(text, 11)] == [
        "Dr. Kim saw e.g. Rome in the cold spring. It rained.",
        "It rained. She left for home the next day. The end.",
    ]


@given(st.lists(st.sampled_from(["word", "End.", "Next", "\n\n", "好。"])).map(" ".join), st.integers(1, 12))
def test_passages_cover_the_text_and_keep_to_their_size(text, size):
    found = list(spans(text, size))
    assert all(0 < len(text[start:end].split()) <= size for start, end in found)
    assert all(letter.isspace() or any(start <= at < end for start, end in found) for at, letter in enumerate(text))
    assert [end for _, end in found] == sorted({end for _, end in found})


def test_passages_keep_their_parent_and_collapse_to_it(write):
    text = "Cranes lift boxes. Cranes also fly south. Ships wait outside."
    documents = tl.read(write("t.csv", f"id,year,start,text\na,2024,soon,{text}\nb,2023,late,\n"), passages=4)
    *own, empty = documents
    assert [(each["id"], each["parent"], each["year"]) for each in own] == [(f"a#p{n}", "a", 2024) for n in (1, 2, 3)]
    assert all(text[each["start"] : each["end"]] == each["text"] for each in own)
    assert (empty["parent"], empty["text"], empty["start_2"]) == ("b", "", "late")
    index = tl.Index.create()
    index.add(documents)
    assert (len(index.search("cranes")), len(index.search("cranes", collapse=True))) == (2, 1)


PIECES = 'word|End|.|?|…|")|(|Mr|e.g|U.S|A|é| | |\n|\xa0|好|。|」|，|।|😀'


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES.split("|"))).map("".join))
def test_words_and_sentences_are_those_that_the_patterns_describe(text):
    words = [list(word.span()) for word in _WORD.finditer(text)]
    marks = {end.end() for end in _SENTENCE_END.finditer(text)}
    ends = [n for n, (a, b) in enumerate(words, 1) if b in marks and not _ABBREVIATION.fullmatch(text, a, b)]
    assert [each.tolist() for each in find_sentences(text)] == [words, sorted({*ends, len(words)} - {0})]


MANUAL = """<h1 id=top>Pumps</h1><h2 id=fit>Fitting</h2><p>Bolt it down. Join the hose.<h3>Seals</h3><p>Oil them.
<h2 id=use>Use</h2><p>Press the green button on the left side.<h2>Index</h2>"""


def test_a_box_starts_no_section(write):
    page = "<h2 id=a>Pumps</h2><p>One two.<div><h3>Note</h3><p>Three four.</div><p>Five six.<h2>Note</h2><p>Seven."
    found = list(tl.read(write("m.html", page), passages=4, overlap=0))
    assert [each["section"] for each in found] == ["Pumps"] * (len(found) - 1) + ["Note"] and len(found) > 2


def test_passages_break_at_headings_and_name_their_sections(write):
    found = list(tl.read(write("m.html", MANUAL), passages=9, overlap=0))
    assert [(each["text"], each["section"], each["anchor"]) for each in found] == [
        ("Pumps\n\nFitting\n\nBolt it down. Join the hose.", "Pumps > Fitting", "fit"),
        ("Seals\n\nOil them.", "Pumps > Fitting > Seals", "fit"),
        ("Use\n\nPress the green button on the left side.", "Pumps > Use", "use"),
    ]
    assert found[-1]["headings"] == ["Index"]


@given(st.lists(st.sampled_from(["<h1>Head</h1>", "<h2>Head</h2>", "word ", "End. ", "<p>"])), st.integers(1, 9))
def test_no_passage_ends_on_a_heading(pieces, size):
    size += pieces.count("<h1>Head</h1>") + pieces.count("<h2>Head</h2>")
    table = to_table({"id": "a", "html": "word " + "".join(pieces)})
    texts = split_passages(table, size, 0)["text"].to_pylist()
    assert all(re.fullmatch(r"(Head\s+)*((word|End\.)\s*)+", text) and len(text.split()) <= size for text in texts)
    assert " ".join(texts).replace("Head", "").split() == table["text"][0].as_py().replace("Head", "").split()


MARKDOWN = "# One|## Two ##|####### no|#no|Three\n===|Four\n---|```\n# no\n```|~~~\n```\n# no\n~~~|    # no|a|---|- a"


@given(st.lists(st.sampled_from(MARKDOWN.split("|"))).map("\n\n".join))
def test_markdown_headings_are_those_of_another_parser(text):
    tokens = MarkdownIt().parse(text)
    expected = [(int(a.tag[1]), b.content) for a, b in pairwise(tokens) if a.type == "heading_open" and not a.level]
    assert [(heading.level, heading.title) for heading in text_headings(text, "md")] == expected


@pytest.mark.parametrize(
    ("name", "text", "sections"),
    [
        ("a.md", "---\ntitle: T\n---\n# A `b`\r\nx\r\n## [C](u) {#c}\ny", [None, "A b", "A b > C"]),
        ("a.rst", "===\nAa\n===\n\nx\n\nBb\n===\n\ny\n\nCc\n~~~\n\nz", ["Aa", "Aa > Bb", "Aa > Bb > Cc"]),
        ("a.txt", "Aaa\n===\nx\n# no\n\n## B\n\ny", ["Aaa", "Aaa > B"]),
        ("a.adoc", "= A\n\nx\n\n== B\n\ny", ["A", "A > B"]),
        ("a.org", "* A\nx\n** B\ny", ["A", "A > B"]),
        ("a.py", "x = 1\n\n# no\n\ny = 2", [None]),
    ],
)
def test_texts_that_mark_their_headings(write, name, text, sections):
    assert [each.get("section") for each in tl.read(write(name, text), passages=50)] == sections


def test_records_from_python_become_passages_that_replace_their_old_ones():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "Whole."}, {"id": "ab", "text": "Other."}])
    index.add({"id": "a", "text": "# Fees\n\nOne here. Two here. Three is here now.", "year": 2024}, passages=4)
    assert index.select("section:fees year:2024")["id"].to_pylist() == ["a#p1", "a#p2", "a#p3"]
    index.add({"id": "a", "html": "<h1 id=x>Fees</h1>None."}, passages=4)
    assert (index.select()["id"].to_pylist(), index.search("none")[0].fields["anchor"]) == (["ab", "a#p1"], "x")
    with pytest.raises(InputError, match="Give a smaller one"):
        index.add("text", passages=4, overlap=4)


def test_labels_follow_the_text_of_a_records_passages():
    index = tl.Index.create()
    index.add({"id": "a", "text": "Cranes lift boxes. Ships wait outside."}, passages=3)
    index.update(["a#p1"], label="port")
    for text, name in (("Rain fell today. Sun came out. Cranes lift boxes.", "a#p3"), ("Cranes lift boxes.", "a#p1")):
        index.add({"id": "a", "text": text}, passages=3)
        assert index.select("label:port")["id"].to_pylist() == [name]
    index.add([{"id": "a", "text": "Other words here."}, {"id": "b", "text": "More of them."}], passages=3)
    assert index.select("label:port")["id"].to_pylist() == ["a#p1"]  # A lone passage is its record.
