"""Spellings, wildcards, exact forms, and what looks like an operator."""

import pytest

import textlode as tl
from textlode.core.errors import QueryError


def index_of(*texts, **settings):
    index = tl.Index.create(**settings)
    index.add([{"id": text, "text": text} for text in texts])
    return index


def found(index, query, **options):
    hits = index.search(query, 100, **options)
    assert hits.total == index.count(query, **options) == len(hits)
    return set(hits.ids)


@pytest.mark.parametrize(
    ("query", "matches", "others"),
    [
        ("nodejs", ["Node.js", "NodeJS"], ["node"]),
        ("node.js", ["Node.js", "NodeJS"], ["js node"]),
        ("wifi", ["Wi-Fi", "WiFi"], ["hi-fi"]),
        ("email", ["e-mail", "E-Mails", "email"], ["mail"]),
        ("e-mail", ["e-mail", "email"], ["vitamin e"]),
        ("2750", ["$2,750", "2750"], ["2 or 750"]),
        ("2,750", ["$2,750", "2750"], ["750"]),
        ("750", ["750"], ["$2,750"]),
        ("AT&T", ["AT&T"], ["Mr T", "at home"]),
        ("10:30", ["at 10:30"], ["30 by 10"]),
        ("INV-20*", ["INV-20417", "inv-20"], ["INV-30417 of 2024", "20417"]),
        ("INV-20???", ["INV-20417"], ["INV-2041", "INV-204170"]),
        ("INV-*", ["INV-20417"], ["invoice"]),
        ("*-20417", ["INV-20417"], ["INV-20418"]),
        ("wom*n", ["woman", "women"], ["womb", "n"]),
        ("ordinat*", ["l'ordinateur"], ["subordinate"]),
        ("wom?n", ["woman", "Women", "women’s"], ["womn", "womaan"]),
        ("r?sum?", ["résumé"], ["resum"]),
        ("2,75*", ["$2,750"], ["2,650"]),
        ("INV-?????", ["INV-20417"], ["INV-2041"]),
        ('"wi* router"', ["Wi-Fi router"], ["wi one router"]),
        ("?at", ["cat", "hat"], ["at", "that", "cats"]),
        ("*tax*", ["syntax", "taxi", "tax", "overtaxed"], ["tacks"]),
        ("*ing", ["running", "sing"], ["runs"]),
        ("caf?s*", ["Cafés"], ["calves"]),
        ('"foo bar*"', ["foo barn", "foo bar"], ["barn foo", "foo"]),
        ('"f?o * baz"', ["foo bar baz"], ["foo baz", "foo one two baz"]),
        ('"bar* foo"~1', ["foo old barn"], ["foo very old barn"]),
        ("text:wom?n -*ing", ["woman"], ["women running"]),
        ("图书*", ["图书馆"], ["书图"]),
        ("Why cat?", ["cat"], ["cath"]),
        ('"Who? Me?"', ["Who? Me?"], ["whom men"]),
        ("https://a.example/b?c=d", ["See https://a.example/b?c=d"], ["https://a.example/b/c=d"]),
        ('"expenses"', ["expenses", "Expenses"], ["expensive", "expense"]),
        ('text:"expenses"', ["expenses"], ["expensive"]),
        ('expense -"expenses"', ["expensive", "expense"], ["expenses"]),
        ('"e-mail"', ["e-mail"], ["e-mails", "email"]),
        ('"travel expenses"', ["travel expenses", "travelling expense"], ["expenses travel"]),
        ("error -42", ["error -42", "error 7"], ["warning"]),
        ("-4.5", ["It was -4.5 outside"], ["warm"]),
        ("How do I use rsync -a?", ["rsync -a is a way to copy"], ["cat"]),
        ("ls -la", ["ls -la lists all"], ["cat"]),
        ("tar -xzvf", ["tar -xzvf unpacks"], ["cat"]),
        ("find . -name x", ["find -name"], ["cat"]),
        ("Get-ChildItem -Recurse", ["Get-ChildItem -Recurse"], ["cat"]),
        ("push --force", ["push --force"], ["cat"]),
        ("What does frob -verbose do?", ["frob -verbose"], ["cat"]),
        ('"oil"-based', ["oil-based"], ["cat"]),
        ("oil -opec", ["oil"], ["oil opec"]),
        ("oil -us -pdf", ["oil"], ["oil us", "oil pdf"]),
        ("python -snake", ["python"], ["python snake"]),
        ("docker -kubernetes", ["docker"], ["docker kubernetes"]),
        ("error NOT 42", ["error 7"], ["error -42"]),
        ('error -"42"', ["error 7"], ["error 42"]),
    ],
)
def test_what_a_query_finds(query, matches, others):
    assert found(index_of(*matches, *others), query) == set(matches)


@pytest.mark.parametrize(
    ("query", "best", "others"),
    [
        ("IT budget", "IT budget plan", ["it budget plan", "budget"]),
        ("WHO budget", "WHO budget plan", ["who budget plan", "budget"]),
        ("vitamin A", "vitamin A dose", ["vitamin C", "a vitamin dose"]),
        ("expenses", "expenses", ["expensive"]),
        ("résumé", "résumé", ["resume"]),
        ("Wi-Fi", "Wi-Fi here", ["WiFi is here"]),
    ],
)
def test_what_was_typed_ranks_first(query, best, others):
    assert index_of(*others, best).search(query).ids[0] == best


def test_exact_makes_every_word_its_own_form(tmp_path, cli):
    texts = ["travel expenses", "expensive travels", "an expense"]
    index = tl.Index.create(tmp_path / "index")
    index.add([{"id": text, "text": text} for text in texts])
    for query in ("expenses", "+expenses", '"travel expenses"', "travel AND expenses", "text:expenses", "the expenses"):
        assert found(index, query, exact=True) == {"travel expenses"}
    assert found(index, "expenses travels", exact=True, plain=True) == set(texts[:2])
    assert found(index, '"travels expense"', exact=True) == set()
    assert [line.match for line in index.concordance("expenses", exact=True)] == ["expenses"]
    assert [hits.ids for hits in index.search_many(["expense", "travels"], exact=True)] == [texts[2:], texts[1:2]]
    assert index.count_many(["expense", "expensed"], exact=True) == [1, 0]
    assert index.count_many(["travel expense", "expenses travel"], phrases=True) == [1, 1]
    assert index.search_many(["travel, expense"], phrases=True)[0].ids == texts[:1]
    assert cli("search", index.path, "expenses", "--exact", "--count").out == "1\n"
    assert len(cli("search", index.path, "expenses", "--exact", "--concordance", "--json").rows()) == 1


@pytest.fixture(scope="module")
def news():
    index = tl.Index.create()
    index.add([{"id": "a", "title": "Oil", "text": "Oil and OPEC", "year": 2001, "labels": ["crude", "R&&D"]}])
    index.add([{"id": "b-17", "title": "Gas", "text": "Gas itel", "year": -3, "labels": ["Prude"]}])
    return index


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("oil not opec", "NOT"),
        ("oil and gas", "AND"),
        ("oil Or gas", "OR"),
        ("oil –opec", "minus"),
        ("oil −opec", "minus"),
        ("oil - opec", "no space"),
        ("oil !opec", "minus"),
        ("oil && gas", "AND"),
        ("oil || gas", "OR"),
        ("oil|gas", "OR"),
        ("oil NEAR gas", '"~5'),
        ("oil NEAR/3 gas", '"~5'),
        ("oil w/3 gas", '"~5'),
        ("year:[2001 TO 2005]", ".."),
        ("oil^2 gas", "weight"),
        ("'oil price'", "double"),
        ("title:‘oil price’", "double"),
        ("/oi[lk]/", "regular"),
        ("petro%", "*"),
        ("oil~0.8", "edits"),
        ('"oil price"~', "phrase"),
        ("oil -2001", "NOT 2001"),
        ("rsync -a", "NOT a"),
        ("titel:oil", "'title'"),
    ],
)
def test_what_is_read_otherwise_than_it_looks_gets_a_note(news, query, advice):
    assert any(advice in note for note in news.search(query).notes)
    assert news.search(query, plain=True).notes == []
    with pytest.raises(QueryError):
        news.select(query)


@pytest.mark.parametrize(
    "query",
    [
        *("Why is oil not cheap?", "the rise and fall of oil", '"oil not opec"', "oil – a history of the trade"),
        *("AT&T", "O'Brien's oil", "the '80s and the workers' rights", "10:30", "50% $12", "C++ --force"),
        *("https://a.example/~b?c=d|e&&f", "labels:R&&D", "oil -opec", "well–known", "wom?n oil~1", "A/B w/ and/or"),
    ],
)
def test_what_is_read_as_it_looks_gets_none(news, query):
    assert news.search(query).notes == []


def test_a_mistyped_field_is_corrected(news):
    assert news.search("titel:oil").did_you_mean == "title:oil"
    assert news.search('-Titel:"oil" yaer:2001 opek').did_you_mean == '-title:"oil" year:2001 opec'


def test_values_take_wildcards_and_minus_signs(news):
    assert found(news, "labels:*rude") == found(news, "labels:?rude") == found(news, "year:(-3 2001)") == {"a", "b-17"}
    assert found(news, "labels:P*e") == found(news, "id:*-1?*") == found(news, "year:-3") == {"b-17"}
    assert found(news, 'labels:"*rude"') == found(news, "labels:crud?") == found(news, "id:B*7") == set()


def test_wildcards_have_a_limit(news):
    for query in ("a?b " * 1001, '"' + "*l " * 1001 + '"'):
        with pytest.raises(QueryError, match="too many"):
            news.search(query)


def table(tmp_path, **files):
    index = tl.Index.create()
    for name, content in files.items():
        (tmp_path / f"{name}.csv").write_text(f"id;text;price;date\n{content}", "utf-8")
        index.sync(tl.read(tmp_path / f"{name}.csv"))
    return index


GERMAN = "1;Tee;1.200,50 €;31/01/2024\n2;Salz;1,20 €;01/02/2024\n3;Reis;1.200 €;02/01/2024 14:30\n"
AMERICAN = "4;Tea;$1,200.50;01/31/2024\n5;Salt;$1.20;02/01/2024\n6;Rice;$1,200;01/02/2024 2:30 PM\n"


@pytest.mark.parametrize(
    ("where", "german", "american"),
    [
        ('price:"$1,200"', "2", "6"),
        ("price:1.200", "3", "5"),
        ("price:1200", "3", "6"),
        ("price:>=1.200,50", "1", "4"),
        ('price:>"1 200 €"', "1", "4"),
        ("price:$2..1200,25", "3", "6"),
        ("date:31/01/2024", "1", "4"),
        ("date:01/02/2024", "2", "6"),
        ("date:31.01.2024..1.2.2024", "12", "45"),
        ('date:"31 Jan 2024".."Feb 1, 2024"', "12", "45"),
        ('date:.."30 January 2024"', "3", "6"),
        ('date:"February 2024"', "2", "5"),
        ("date:<02/2024", "13", "46"),
        ("date:20240102", "3", "6"),
        ('date:"2 Jan 2024 2:30 pm"', "3", "6"),
        ({"date": "01/02/2024"}, "2", "6"),
        ({"price": {">": "1.200"}}, "1", "46"),
    ],
)
def test_filters_take_values_as_the_source_spells_them(tmp_path, where, german, american):
    for content, expected in ((GERMAN, german), (AMERICAN, american)):
        assert table(tmp_path, own=content).select(where)["id"].to_pylist() == list(expected)


def test_a_value_that_the_field_does_not_settle_is_an_error(tmp_path):
    mixed, plain = table(tmp_path, a=GERMAN, b=AMERICAN), table(tmp_path, c="7;Tea;1.2;2024-02-01\n")
    for index, cause in ((mixed, "both ways"), (plain, "no cell")):
        for where in ("date:01/02/2024", "price:<1,200", {"date": "01/02/2024"}):
            with pytest.raises(QueryError, match=f"could be .* or .*{cause}"):
                index.select(where)
    assert (plain.count("price:1.200"), mixed.count("date:31/01/2024"), mixed.count("price:1.2000")) == (1, 2, 2)


def test_a_language_goes_by_any_of_its_names():
    index = tl.Index.create()
    index.add([{"id": "1", "text": "Die Flüchtlinge sind mit dem Zug in der Stadt angekommen und wurden begrüßt."}])
    index.add([{"id": "2", "text": "Guten Tag", "language": "de-CH"}, {"id": "3", "text": "Hi", "language": "en"}])
    for name in ("de", "German", "deutsch", "german"):
        assert found(index, f"language:{name}") == {"1", "2"}
    assert found(index, "", where={"language": "de"}) == {"1", "2"}
    assert found(index, "language:=de-CH") == found(index, "", where={"language": "de-CH"}) == {"2"}
    assert found(index, "language:fr") == set()
