import fnmatch
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textlode import Rules, load
from textlode.core.errors import InputError
from textlode.extract.rule_file import RuleError


def found(rules, text):
    spans = (rules if isinstance(rules, Rules) else Rules(rules)).extract(text)
    assert all(text[span.start : span.end] == span.value for span in spans)
    return [(span.field, span.value) for span in spans]


def test_later_stages_match_earlier_ones_and_name_their_parts(tmp_path):
    (tmp_path / "firms.txt").write_bytes('\ufeffAcme\r\nAcme Tools;;\r\n\r\n"Müller, Inc."\r\n'.encode())
    (tmp_path / "hires.rules").write_text(
        """
        # Who joined whom.
        _title = [Mr, Mrs,
                  "Dr"]
        _person = _title "."? capitalized{1,3}   # a comment

        hire = who:_person ("joined" | "works for") firm:file("firms.txt")
            # and perhaps when
            ("on" when:date)?
        use money
        """
    )
    rules = Rules.read(tmp_path / "hires.rules")
    assert found(
        rules, "Dr. Ada O'Neil joined ACME\ntools on 5 May 2020 for $5. Mr Li works  for Mu\u0308ller,Inc."
    ) == [
        ("hire", "Dr. Ada O'Neil joined ACME\ntools on 5 May 2020"),
        ("hire.who", "Dr. Ada O'Neil"),
        ("hire.firm", "ACME\ntools"),
        ("hire.when", "5 May 2020"),
        ("money", "$5"),
        ("hire", "Mr Li works  for Mu\u0308ller,Inc."),
        ("hire.who", "Mr Li"),
        ("hire.firm", "Mu\u0308ller,Inc."),
    ]
    assert set(rules.field_names()) == {"hire", "hire.who", "hire.firm", "hire.when", "money"}


@pytest.mark.parametrize(
    ("pattern", "text", "values"),
    [
        ('"new" | "new york"', "New York, newer", ["New York"]),
        ("[C#, Apt #5,\n  Oslo  # a city, and the last\n  ]", "C#, Apt #5, Oslo", ["C#", "Apt #5", "Oslo"]),
        ('"from" token*? "to"', "from a to b to", ["from a to"]),
        ('(!"The" capitalized)+', "The Big Apple", ["Big Apple"]),
        ("capitalized+", "Ada\nByron\n\nOslo, Kim's", ["Ada\nByron", "Oslo", "Kim"]),
        ('"total" gap? number', "Total\n\n 1,200.5", ["Total\n\n 1,200.5"]),
        ("uppercase lowercase sign word", "ÉU été + भारतीय", ["ÉU été + भारतीय"]),
        ('"don\'t"', "DON’T", ["DON’T"]),
        ('"失败"', "build失败了", ["失败"]),
        (r"/inv-\d+/i", "INV-1 xINV-2 inv-3x", ["INV-1"]),
        (r"/^\w+$/", "a b\nc\r\nd", ["c", "d"]),
        ('"to:" /.+/', "To: Ada B \nx", ["To: Ada B"]),
        (r"/(?<!-)\d+(?!\.\d)/", "-1 2 3.4", ["2", "4"]),
        ('[a, "a b"] "b"', "a b", ["a b"]),
    ],
)
def test_patterns(pattern, text, values):
    assert found(f"x = {pattern}", text) == [("x", value) for value in values]


def test_lists_take_wildcards(tmp_path):
    (tmp_path / "words.txt").write_text("abandon*\nwom?n\ninterest rate*\n*tax*\nwhy?\nC\\*\nÉlèv*\n", "utf-8")
    rules = Rules('x = file("words.txt") | [fo*d, "go*"]', tmp_path)
    text = "Abandoned by women: interest\nrates, taxis, a band, why? whys C* Cat élèves food good go* overtaxed"
    wanted = ["Abandoned", "women", "interest\nrates", "taxis", "why?", "C*", "élèves", "food", "go*", "overtaxed"]
    assert [value for _, value in found(rules, text)] == wanted
    rules.save(tmp_path / "model")
    assert found(load(tmp_path / "model"), text) == found(rules, text)


WILD_WORDS = st.from_regex(r"\*?[ab]{1,2}([*?][ab])?\*?", fullmatch=True)


@given(st.lists(st.lists(WILD_WORDS, min_size=1, max_size=2), min_size=1, max_size=4), st.text("ab ", max_size=14))
def test_wildcards_match_the_words_that_fnmatch_does(entries, text):
    words, expected, at = text.split(), [], 0
    while at < len(words):
        fitting = [own for own in entries if len(own) <= len(words) - at and all(map(fnmatch.fnmatch, words[at:], own))]
        length = max(map(len, fitting), default=0)
        expected += [words[at : at + length]] * bool(length)
        at += length or 1
    rules = f"x = [{', '.join(map(' '.join, entries))}]"
    assert [value.split() for _, value in found(rules, text)] == expected


def test_a_mistake_has_its_place():
    with pytest.raises(RuleError) as caught:
        Rules('a = "x"\nb = a nothing')
    assert (caught.value.line, caught.value.column, caught.value.problem[:13]) == (2, 7, "No rule named")


def test_a_repeated_part_gives_every_occurrence():
    rules = r'x = "items:" (item:(word n:/(?P<digits>\d+)x/) ","?)+'
    assert [value for _, value in found(rules, "Items: a 1x, b 22x")][1:] == ["a 1x", "1x", "1", "b 22x", "22x", "22"]


REGEXES = st.recursive(
    st.sampled_from(["a", "b", "-", " ", ".", "[^a]", "é", r"\w", r"\b", "(?!b)"]),
    lambda inner: (
        st.builds("{}{}".format, inner, inner)
        | st.builds("({}|{})".format, inner, inner)
        | st.builds("({}){}".format, inner, st.sampled_from(["*", "+", "?", "{1,2}", "{2}"]))
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(REGEXES, st.lists(st.text("ab- é", max_size=9), min_size=1, max_size=3))
def test_expressions_give_the_longest_whole_tokens_that_python_matches(regex, texts):
    expected = []
    for number, text in enumerate(texts):
        tokens, done = [token.span() for token in re.finditer(r"\w+|\S", text)], 0
        for start, _ in tokens:
            ends = [
                b
                for a, b in tokens
                if a >= start and re.compile(rf"(?:{regex})(?=.{{{len(text) - b}}}\Z)").match(text, start)
            ]
            if ends and start >= done:
                expected.append((number, start, done := ends[-1]))
    result = Rules(f"x = /{regex}/").find(texts)
    assert list(zip(result.documents, result.starts, result.ends, strict=True)) == expected


@pytest.mark.parametrize(
    ("pattern", "unit", "matches"),
    [
        ('(word+)+ "end"', "a ", 0),
        ("/(a|a-?)*b/", "a-", 0),
        ('token* "end" | token', "a ", 200_000),
        ('(p:[a, "a a"])+', "a ", 1),
        ('gap? token* "end"', "a" + " " * 9, 0),
        ("email | url | phone", "a.1", 0),
    ],
)
def test_patterns_that_stall_other_matchers_finish(pattern, unit, matches):
    assert list(Rules(f"x = {pattern}").find([unit * 200_000]).fields).count("x") == matches


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x = persn", "column 5: No rule named persn .* Did you mean person"),
        ("x = x", "No rule named x"),
        ('x = ("a" | "b"', "column 5: This \\( is never closed"),
        ('x = "a', 'This " is never closed'),
        ('x = "a")', "Did not expect \\)"),
        ("x = [a, b", "never closed"),
        ("x = []", "list is empty"),
        ("x =", "pattern is missing"),
        ('x = "a" | ', "pattern is missing"),
        ('x "a"', "Expected a rule"),
        ('person = "b"', "already defined"),
        (r"x = /(a)\1/", "column 9: Back-references"),
        ("x = /[z-a]/", "bad character range"),
        ("x = /*a/", "nothing to repeat"),
        ("x = /(?=a+)/", "look-ahead"),
        ("x = word{3,2}", "smaller number"),
        ("x = ((word{999}){999}){999}", "more than 20,000 steps"),
        ("x = " + "(" * 999, "nested more than"),
        ('x = file("absent.txt")', "no folder to read files from"),
        ("use mail", "no built-in rule mail"),
    ],
)
def test_a_mistake_is_reported_with_its_line(line, message):
    with pytest.raises(InputError, match=f"line 3, .*{message}"):
        Rules(f'person = "a"\n\n{line}\ny = "b"')


@given(st.text('x= \n"/[]()|*?{}1,:!\\#a', max_size=20))
def test_any_source_is_read_or_explained(source):
    try:
        assert Rules(f"x = {source}").field_names()
    except InputError as error:
        assert "line" in str(error)


@pytest.mark.parametrize("text_form", ["NFC", "NFD"])
@pytest.mark.parametrize("rule_form", ["NFC", "NFD"])
def test_accents_match_however_they_are_typed(text_form, rule_form):
    source = 'a = /caf[éè]/ n:/\\w{4}/\nb = "señor" | /한\\w/ | [Việt]\nuse email'
    rules = Rules(unicodedata.normalize(rule_form, source))
    texts = [unicodedata.normalize(text_form, text) for text in ("é café über Señor", "한국 josé@acme.example Việt")]
    spans = rules.find(texts)
    assert spans.documents.tolist() == [0, 0, 0, 1, 1, 1]
    assert [texts[n][span.start : span.end] for n, span in zip(spans.documents, spans.spans(), strict=True)] == [
        unicodedata.normalize(text_form, value)
        for value in ("café über", "über", "Señor", "한국", "josé@acme.example", "Việt")
    ]


def test_saved_rules_carry_their_lists(tmp_path):
    (tmp_path / "cities.txt").write_text("Oslo\nNew York\n")
    Rules('trip = "to" city:file("cities.txt")\nuse date', tmp_path).save(tmp_path / "model")
    (tmp_path / "cities.txt").unlink()
    wanted = [("trip", "to New York"), ("trip.city", "New York"), ("date", "5 May")]
    assert found(load(tmp_path / "model"), "Off to New York on 5 May.") == wanted
