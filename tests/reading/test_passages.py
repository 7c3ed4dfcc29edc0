from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.reading.passages import spans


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
