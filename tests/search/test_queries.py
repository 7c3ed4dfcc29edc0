from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.core.errors import InputError, QueryError
from textlode.search import BIR, BM25, TfIdf


def index_of(*texts, **settings):
    index = tl.Index.create(**settings)
    index.add([{"id": number, "text": text} for number, text in enumerate(texts)])
    return index


def found(index, query, **options):
    return sorted(map(int, index.search(query, 100, **options).ids))


@pytest.fixture(scope="module")
def news():
    index = tl.Index.create()
    columns = ("id", "title", "text", "year", "day", "labels", "Product Area")
    rows = [
        (0, "Oil prices", "The price of oil rose.", 2001, date(2001, 3, 31), ["crude", "Trade"], "Fuel"),
        (1, "Apples", "An apple a day, and oil on salad.", 2003, date(2003, 4, 1), ["food"], "Fresh fruit"),
        (2, None, "To be or not to be", None, None, [], None),
        (3, "Gas", "Not to be missed: gas and oil, or to be cold.", 2005, date(2005, 3, 1), ["crude"], "Fuel"),
    ]
    index.add([dict(zip(columns, row, strict=True)) for row in rows])
    return index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("NOT apple", [0, 2, 3]),
        ("-apple", [0, 2, 3]),
        ("NOT NOT apple", [1]),
        ("oil NOT apple", [0, 3]),
        ("apple OR NOT oil", [1, 2]),
        ("gas OR apple AND salad", [1, 3]),
        ("(gas OR apple) AND salad", [1]),
        ("gas OR apple labels:crude", [3]),
        ('"to be or not to be"', [2]),
        ("“to be or not to be”", [2]),
        ("to be", [2, 3]),
        ("to be apple", [1]),
        ('"prices the"', []),
        ('"prices rose"~9', [0]),
        ('"apples salad"~3', []),
        ("title:oil", [0]),
        ("TITLE:(gas apples)", [1, 3]),
        ("crude", []),
        ("labels:crude labels:trade", [0]),
        ("labels:cr*", [0, 3]),
        ("labels:(food trade)", [0, 1]),
        ("labels:=trade", []),
        ("-labels:*", [2]),
        ('product_area:="Fresh fruit"', [1]),
        ("product_area:=Fresh", []),
        ('text:="To be or not to be"', [2]),
        ("year:2001..2003", [0, 1]),
        ("year:..2002 oil", [0]),
        ("year:>=2003", [1, 3]),
        ("day:2001-03", [0]),
        ("day:2001-04..2005", [1, 3]),
        ("day:<2003-04-01", [0]),
        ("id:2", [2]),
        ("misse*", [3]),
        ("aplpe~", [1]),
        ("*", [0, 1, 2, 3]),
    ],
)
def test_the_query_language(news, query, expected):
    assert found(news, query) == expected
    assert news.count(query) == len(news.select(query)) == len(expected)
    assert news.search(query).notes == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [('apple "gas', [1, 3]), ("(apple", [1]), ("apple)", [1]), ("apple AND", [1]), ("fruit:gas", [1, 3]),
     ('nope:"oil rose"', [0]), ("year:apple", [1]), ("(" * 500 + "apple", [1])],
)  # fmt: skip
def test_what_is_not_an_operator_is_words_but_an_error_in_a_filter(news, query, expected):
    assert found(news, query) == expected and news.search(query).notes
    with pytest.raises(QueryError):
        news.select(query)


@pytest.mark.parametrize(
    "query", ["INV-20417", "end.", "note:", ">>>", 'say "hi', "x:(^", "https://a.example/b?c=(d)", ""]
)
def test_odd_queries_find_nothing_and_raise_nothing(news, query):
    assert news.search(query) == []


FRAGMENTS = [
    *'"()+-:*~=<> \t\n',
    "AND",
    "OR",
    "NOT",
    "oil",
    "the",
    "title:",
    "year:",
    "day:",
    "id:",
    "..",
    "5",
    "新",
    "a@b.co",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=12).map("".join), st.booleans())
def test_no_query_raises(news, query, plain):
    hits = news.search(query, plain=plain)
    assert len(hits) == hits.total and all(hit.snippet for hit in hits) and hits.did_you_mean != query


def test_plain_queries_have_no_operators(news):
    assert found(news, '-apple "title:gas', plain=True) == [1, 3]


def test_conditions(news):
    def selected(where):
        return found(news, "", where=where)

    assert selected({"year": 2003}) == selected({"Year": "2003"}) == selected({"day": date(2003, 4, 1)}) == [1]
    assert selected({"year": [2001, 2005], "labels": "crude"}) == selected({"Product Area": "Fuel"}) == [0, 3]
    assert selected({"year": {">": 2001, "<=": 2005}}) == [1, 3]
    assert selected({"year": None}) == selected({"title": None}) == [2]
    assert selected({"year": []}) == []
    for where in (
        {"yaer": 1},
        {"title": {">": 1}},
        {"year": {"~": 1}},
        "year: > 2001",
        "year<2003",
        "year: 2001",
        "id:1 or id:2",
        {"year": {}},
        5,
    ):
        with pytest.raises(QueryError):
            news.search("oil", where=where)
    assert news.search("oil", where="labels:food").scores == [h.score for h in news.search("oil") if h.id == "1"]


def test_large_whole_numbers_are_told_apart():
    index = tl.Index.create()
    index.add([{"id": n, "user": 2**60 + n} for n in range(2)])
    assert found(index, f"user:{2**60 + 1}") == found(index, "", where={"user": 2**60 + 1}) == [1]


def test_programming_languages():
    index = index_of("C++ templates", "C# generics", "C pointers", "R vectors")
    assert [found(index, name) for name in ("C++", "c#", "C", "R")] == [[0], [1], [2], [3]]


def test_an_address_is_found_by_its_parts_and_finds_only_itself():
    index = index_of(
        "Write to kim@acme.example.",
        "See https://www.acme.example/a, please",
        "joe.kim@acme.example or kim@acme.example.org",
        "https://www.acme.example/a/b",
        "Kim, Acme example",
    )
    assert found(index, "acme") == [0, 1, 2, 3, 4]
    assert found(index, "KIM@acme.example") == found(index, '"kim@acme.example"') == [0]
    assert found(index, "https://www.acme.example/a") == found(index, "+https://www.acme.example/a") == [1]
    snippet = index.search("kim@acme.example")[0].snippet
    assert [snippet[start:stop] for start, stop in snippet.matches] == ["kim@acme.example"]


def test_chinese_needs_no_setting():
    index = index_of("昨天新的build失败了", "失去败给")
    assert [found(index, query) for query in ("失败", "build", "新", "为什么失败了")] == [[0]] * 4


def test_names_and_numbers_stay_whole():
    index = index_of("INV-20417 paid", "INV-20418", "os.path", "path os", "well known", "known")
    assert [found(index, query) for query in ("INV-20417", "os.path", "well-known", "+well-known")] == [
        [0],
        [2],
        [4, 5],
        [4],
    ]


def test_accents_may_be_left_out_where_the_stemmer_needs_them():
    index = index_of("une université", "les universités", "universite", "générosité rare", language="french")
    assert found(index, "universite") == found(index, "université") == [0, 1, 2]
    assert found(index, '"generosite rare"') == found(index, "generos*") == [3]
    index.add({"id": 4, "text": "une universite"})
    assert found(index, '"une universite"') == found(index, '"une université"') == [0, 4]


def test_synonyms_of_one_and_of_several_words():
    index = index_of(
        "a car", "automobiles", "New York", "NYC", "york is new", synonyms=[["car", "automobile"], ["nyc", "new york"]]
    )
    assert found(index, "cars") == [0, 1]
    assert found(index, "nyc") == found(index, "+nyc") == found(index, '"new york"') == [2, 3]
    assert found(index, "new york") == [2, 3, 4]
    index.add([{"id": 5, "text": "New York pizza"}, {"id": 6, "text": "NYC pizza"}])
    assert found(index, '"nyc pizza"') == found(index, '"new york pizza"') == [5, 6]


@pytest.mark.parametrize("ranking", ["bm25", "tfidf", "bir"])
def test_matches_score_above_zero_in_a_tiny_index(ranking):
    index = index_of("common apple", "common pear")
    for query in ("common", "apple"):
        assert min(index.search(query, ranking=ranking).scores) > 0
    assert index.search("common pear", k=10, ranking=ranking).ids == ["1", "0"]
    assert index_of("", "").search("x", ranking=ranking) == tl.Index.create().search("x", ranking=ranking) == []


def test_the_printed_forms_of_idf():
    index = index_of("a b", "a", "a", "c")
    assert index.search("a", ranking=BIR(smooth=False)).scores == pytest.approx([-0.847298] * 3)  # ln(1.5 / 3.5)
    assert index.explain("a", 1, ranking=BM25(smooth=False)).parts[0]["idf"] == pytest.approx(-0.847298)
    assert index.search("b", ranking=TfIdf(smooth=False)).scores == pytest.approx([0.979139])  # ln 4 / ‖(ln 4/3, ln 4)‖


def test_bir_leaves_out_what_is_not_relevant(news):
    hits = news.search("oil", ranking="bir", relevant=[0])
    others = news.search("oil", ranking="bir", relevant=[0], not_relevant=[1])
    assert "1" in hits.ids and others.total == hits.total - 1
    assert [(hit.id, hit.score) for hit in others] == [(hit.id, hit.score) for hit in hits if hit.id != "1"]


def test_field_weights():
    docs = [{"id": 0, "title": "x", "text": "oil"}, {"id": 1, "title": "oil", "text": "x"}]
    default, even = tl.Index.create(), tl.Index.create(weights={"title": 1})
    default.add(docs), even.add(docs)
    assert default.search("oil").ids == ["1", "0"]
    assert default.search("oil", ranking=BM25(weights={"title": 1})) == even.search("oil")
    assert even.search("oil", ranking=BM25(weights={"title": 2})) == default.search("oil")


@pytest.mark.parametrize("options", [{"k": -1}, {"k": 1.5}, {"ranking": "best"}, {"sort": "nope"}, {"offset": -1}])
def test_bad_options(news, options):
    with pytest.raises(InputError):
        news.search("oil", **options)
