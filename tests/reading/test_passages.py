import re

from hypothesis import given, settings
from hypothesis import strategies as st

import textlode as tl
from textlode.documents.passages import spans
from textlode.documents.sentences import find_sentences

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
