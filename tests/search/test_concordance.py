import pytest

import textlode as tl

DOCS = [
    {"id": "a", "year": 2003, "text": "Zebra apples, oil: yes. Big Éclair oil also", "pages": 1},
    {"id": "b", "year": 2001, "title": "Oil", "text": "first page\fan apples oil Boom\f\fzoo oils", "pages": 4},
    {"id": "c", "year": 2002, "text": "crude oil, boom again"},
]


@pytest.fixture(scope="module")
def index():
    index = tl.Index.create(language="english")
    index.add(DOCS)
    return index


def test_a_line_names_its_document_field_page_and_offset(index):
    lines = index.concordance("oil", where="year:<2003")
    assert sorted((line.id, line.field, line.page, line.start) for line in lines) == [
        ("b", "text", 2, 21),
        ("b", "text", 4, 35),
        ("b", "title", 1, 0),
        ("c", "text", None, 6),
    ]


def test_sorting_goes_outwards_by_words_and_comes_before_the_limit(index):
    def order(sort, limit=None):
        return [f"{line.id}{line.start}" for line in index.concordance("text:oil", limit, sort=sort)]

    assert order("left") == ["b21", "a14", "c6", "a35", "b35"]
    assert order("right") == ["b35", "a35", "c6", "b21", "a14"]
    assert order("-right", 2) == ["a14", "b21"]
    assert order(["-match", "left"])[:2] == ["b35", "b21"]
    assert order(["-year", "right"]) == ["a35", "a14", "c6", "b35", "b21"]
    assert index.concordance("absent", sort="year") == []
    with pytest.raises(tl.TextlodeError, match="leftt"):
        order("leftt")


def test_unspaced_text_sorts_by_the_nearest_character():
    index = tl.Index.create()
    index.add(["一龙北京", "龙一北京"])
    assert [line.left for line in index.concordance("北京", sort="left")] == ["龙一", "一龙"]


def test_the_command_sorts_and_shows_pages(cli, tmp_path):
    tl.Index.create(tmp_path / "i.lode").add(DOCS)
    rows = cli("search", tmp_path / "i.lode", "text:oil", "--concordance", "--sort", "left", "-k", "1", "--json").rows()
    assert [(row["id"], row["field"], row["page"]) for row in rows] == [("b", "text", 2)]
