import copy

import pytest

import textlode as tl
from textlode.analysis.languages import NAMES, code_of, named


def terms(text, analyzer):
    return [token.term for token in analyzer.tokens(text)]


def test_a_language_is_known_by_any_of_its_names():
    assert {named(text) for text in ("de", "DE-ch", "de_DE.UTF-8", "deu", "ger", " German ", "Deutsch")} == {"german"}
    assert [named(text) for text in ("zh-Hant-TW", "nb", "Python", "")] == ["chinese", "norwegian", None, None]
    assert [named(code_of(name)) for name in NAMES] == list(NAMES)
    assert tl.Analyzer("pt-BR").language == "portuguese"


def test_every_language_has_stop_words():
    assert [name for name in NAMES if len(tl.Analyzer(name).stop_words) < 20] == []


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("arabic", "مستشفى مستشفي المستشفى بالمستشفى"),
        ("arabic", "مدرسة مدرسه والمدرسة"),
        ("arabic", "أحمد احمد"),
        ("arabic", "كِتَاب الكتـــاب کتاب"),
        ("bengali", "সরকার সরকারের"),
        ("bulgarian", "град градът градове"),
        ("catalan", "l'aigua aigua"),
        ("croatian", "knjiga knjige knjigama"),
        ("english", "2024 ٢٠٢٤ ۲۰۲۴ २०२४ ๒๐๒๔"),
        ("french", "l’ordinateur d'ordinateurs ordinateur"),
        ("greek", "άνθρωπος ΑΝΘΡΩΠΟΙ ανθρώπους ἄνθρωπος"),
        ("hebrew", "ירושלים יְרוּשָׁלַיִם"),
        ("hebrew", "מלך מלכים"),
        ("hindi", "हिन्दी हिंदी"),
        ("hindi", "ज़रूर जरूर"),
        ("hindi", "हँसना हंसना"),
        ("irish", "d'fhág fhág"),
        ("italian", "dell'acqua un'acqua acqua"),
        ("persian", "کتاب کتاب‌ها كتابها کتاب‌های"),
        ("romanian", "școală şcoală"),
        ("russian", "ёлка елки"),
        ("russian", "кни́га книги"),
        ("russian", "computers computing"),
        ("serbian", "књига knjige"),
        ("slovak", "kniha knihy knihami"),
        ("turkish", "İstanbul ISTANBUL İstanbul’da istanbul'un"),
        ("turkish", "kitap kitabı kitaplarımızda"),
        ("turkish", "araba arabalar arabasında"),
        ("turkish", "ılık ILIK"),
        ("ukrainian", "Україна України Україною"),
        ("urdu", "کتاب کتابیں کتابوں"),
    ],
)
def test_forms_and_spellings_of_one_word_are_one_term(language, words):
    found = terms(words, tl.Analyzer(language))
    assert len(found) == len(words.split()) and len(set(found)) == 1


@pytest.mark.parametrize(("language", "words"), [("russian", "мой мои"), ("hindi", "कम काम"), ("turkish", "ev el")])
def test_other_words_stay_apart(language, words):
    assert len(set(terms(words, tl.Analyzer(language, stem=False)))) == 2


def test_digits_are_folded_even_if_accents_are_not():
    assert terms("٢٠٢٤ مستشفى", tl.Analyzer("arabic", stem=False, fold_accents=False)) == ["2024", "مستشفى"]


def test_auto_takes_each_texts_language_and_keeps_its_settings():
    analyzer = tl.Analyzer("auto", synonyms=[["Wagen", "Auto"]])
    assert terms("Die Häuser und das Auto", analyzer) == ["die", "haus", "und", "das", "wag"]
    assert analyzer.in_language("german") is analyzer.in_language("german")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("arabic", "والمستشفى ٢٠٢٤ computers", "والمستشفي 2024 computers"),
        ("turkish", "İstanbul'da arabalar", "istanbul araba"),
        ("russian", "российский computers", "российск computers"),
    ],
)
def test_an_analyser_from_a_model_of_format_1_keeps_its_rules(tmp_path, language, text, expected):
    analyzer = object.__new__(tl.Analyzer)
    analyzer._restore(tl.Analyzer(language).settings)  # such a file has the settings alone
    analyzer.save(tmp_path / "model")
    for own in (analyzer, copy.deepcopy(analyzer), tl.load(tmp_path / "model")):
        assert terms(text, own) == expected.split() != terms(text, tl.Analyzer(language))
        assert own.stop_words < tl.Analyzer(language).stop_words
