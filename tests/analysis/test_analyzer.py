import copy
import gzip
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.analysis import LANGUAGES, folding
from textlode.analysis.characters import LETTER, MARK, SEPARATOR, SINGLE, TABLES
from textlode.analysis.tokenizer import word_spans


def terms(text, language="english", **settings):
    return [token.term for token in tl.Analyzer(language, **settings).tokens(text)]


def naive_spans(text):
    """The documented rules, as a regular expression over one code letter a character."""

    def code(character):
        if character.isascii() and character.isalpha():
            return "a"
        return {"'": "'", "’": "'", "+": "+", "#": "#"}.get(character) or " LMS"[TABLES[ord(character)]]

    rule = r"a(?:\+\+|#(?![aL]))|[aL](?:[aLM]|'(?=[aL]))*|SM*"
    return [list(match.span()) for match in re.finditer(rule, "".join(map(code, text)))]


PIECES = [
    "a",
    "C",
    "word ",
    "9",
    " ",
    "'",
    "’",
    "+",
    "++",
    "#",
    "é",
    "\u0301",
    "新",
    "भा",
    "😀",
    "x" * 30,
    ".",
    "\0",
    "\xad",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=80).map("".join)


@given(TEXTS)
def test_words_follow_the_rules(text):
    assert word_spans(text).tolist() == naive_spans(text)


@given(st.lists(TEXTS | st.sampled_from(["mail Kim@Acme.example.", "see http://a.example/B?c=1,"]), max_size=5))
def test_many_texts_get_the_terms_that_each_gets_alone(texts):
    analyzer = tl.Analyzer("french")
    stream = analyzer.analyze(texts)
    for number, text in enumerate(texts):
        own = stream.term_ids[stream.starts[number] : stream.starts[number + 1]]
        assert stream.terms.strings.take(own).tolist() == [token.term for token in analyzer.tokens(text)]


def test_threads_and_a_growing_table_change_nothing():
    texts = [" ".join(f"word{(number * 7919 + i) % 300_000}" for i in range(50)) for number in range(4000)]
    one, three = (tl.Analyzer().analyze(texts, threads) for threads in (1, 3))
    assert one.words == three.words == list(dict.fromkeys(" ".join(texts).split()))
    assert (one.word_ids == three.word_ids).all() and (one.starts == three.starts).all()
    assert [one.words[word] for word in one.word_ids[-50:]] == texts[-1].split()


def test_the_shipped_classes_agree_with_unicode():
    for code in range(0x2000):
        category = unicodedata.category(chr(code))
        if category[0] in "LM":
            assert TABLES[code] in ((MARK,) if category[0] == "M" else (LETTER, SINGLE, MARK))
        elif category[0] in "PSZ":
            assert TABLES[code] == SEPARATOR


def test_language_names_are_four_terms():
    assert terms("C++, C#, C and R.") == ["c++", "c#", "c", "and", "r"]


def test_vowel_signs_do_not_split_words():
    assert terms("भारतीय भाषा") == ["भारतीय", "भाषा"]


@pytest.mark.parametrize("language", ["english", "german", "spanish", "none"])
@pytest.mark.parametrize(
    "spellings",
    [
        "señor sen\u0303or SEÑOR senor",
        "Straße STRASSE",
        "ﬁle file ｆｉｌｅ",
        "don’t don't",
        "soft\xadware software",
        "CO₂ co2",
    ],
)
def test_spellings_of_one_word_are_one_term(spellings, language):
    found = terms(spellings, language)
    assert len(found) == len(spellings.split()) and len(set(found)) == 1


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("english", "résumés resumes resume"),
        ("german", "Häuser Haus Hauses"),
        ("french", "continuée continuer continué"),
        ("french", "l'élève élèves"),
        ("russian", "КНИГИ книга книгой"),
        ("porter", "John's john"),
    ],
)
def test_folding_does_not_spoil_stemming(language, words):
    assert len(set(terms(words, language))) == 1


@pytest.mark.parametrize("language", ["porter", "english", "german"])
def test_stems_agree_with_snowball(data, language):
    lines = gzip.decompress((data / "stemming" / f"{language}.tsv.gz").read_bytes()).decode().splitlines()
    pairs = [line.split("\t") for line in lines if line.partition("\t")[0].isalpha()]
    stream = tl.Analyzer(language).analyze([word for word, _ in pairs])
    assert stream.terms.strings.take(stream.term_ids).tolist() == [folding.fold_accents(s or w) for w, s in pairs]


def test_every_language_works():
    assert {language: terms("1234", language) for language in LANGUAGES} == {name: ["1234"] for name in LANGUAGES}


def test_settings():
    assert terms("Cafés running", stem=False) == ["cafes", "running"]
    assert terms("café", fold_accents=False) == ["café"]
    assert len(set(terms("cars automobile auto", synonyms=[["car", "automobile"], ["auto", "automobiles"]]))) == 1
    assert tl.Analyzer(stop_words=["Foo"]).analyze(["the foo"]).is_stop.tolist() == [False, True]


def test_a_term_is_shown_as_its_most_frequent_word():
    assert tl.Analyzer().analyze(["studies study studies flies"]).display_words() == ["studies", "flies"]


def test_it_is_saved_and_copied(tmp_path):
    analyzer = tl.Analyzer("German", synonyms={"Auto": "Wagen"})
    analyzer.save(tmp_path / "model")
    for other in (tl.load(tmp_path / "model"), copy.deepcopy(analyzer)):
        assert other.tokens("Wagen Häuser") == analyzer.tokens("Wagen Häuser")


def test_bad_settings_say_what_to_do():
    with pytest.raises(tl.TextlodeError, match="Choose one of"):
        tl.Analyzer("klingon")
    with pytest.raises(tl.TextlodeError, match="list of words"):
        tl.Analyzer(stop_words="english")


def test_terms_takes_words_and_refuses_a_text():
    assert tl.Analyzer().terms(["running", "dogs"]) == ["run", "dog"]
    with pytest.raises(tl.TextlodeError, match="For a text, use tokens"):
        tl.Analyzer().terms("running dogs")
