"""What is done to many words at once must be what is done to each."""

import random
import sys
from itertools import product
from string import ascii_lowercase

import numpy as np
import pytest

import textlode as tl
from textlode.analysis import bulk_stemming
from textlode.analysis.analyzer import LANGUAGES
from textlode.analysis.tokenizer import MARK_BYTES, MARKED, Splitter, index_spans
from textlode.kernels.objects import string_columns
from textlode.kernels.strings import Strings

STEMS = ["", "a", "l'", "sk", "hopp", "nation", "generaliz", "relatio", "biolog", "café", "漢", "книг", "x86"]
ENDINGS = "ing ed ies ational ator ogist ism ful ent ll 's y e en ung ement ción dj ami ой"


def assert_terms_agree(analyzer, words):
    normalized, terms, term_of_word = analyzer.vocabulary(Strings.of(words))
    assert terms.strings.take(term_of_word).tolist() == analyzer.terms(normalized)


@pytest.mark.parametrize("language", LANGUAGES)
def test_many_words_get_the_terms_of_each(language):
    words = list(map("".join, product(STEMS, ["", "al", "iv"], [*ENDINGS.split(), "7"])))
    assert_terms_agree(tl.Analyzer(language), words)
    assert_terms_agree(tl.Analyzer(language, stem=False), words)


def test_english_words_of_any_ending_get_their_terms():
    endings = list(map("".join, product(ascii_lowercase, repeat=3)))
    assert_terms_agree(tl.Analyzer(), list(map("".join, product(["", "operat", "sensibil", "biolog"], endings))))


def test_words_are_stemmed_where_the_c_functions_are_hidden(monkeypatch):
    monkeypatch.setattr(bulk_stemming, "_functions", lambda: None)
    assert_terms_agree(tl.Analyzer(), [f"{number}{word}" for number in range(300) for word in ("cats", "cat")])


def test_tokens_are_numbered_across_short_and_long_texts():
    rng = random.Random(0)
    pieces = ["Wi-Fi", "a.b-c", "2,750", "ann@example.org", "漢字語", "the", "The", "twelve_bytes", "thirteenbytes"]

    def text(size):
        return " ".join(rng.choice(pieces) if rng.random() < 0.5 else f"w{rng.randrange(9000)}" for _ in range(size))

    texts = [text(rng.choice([0, 1, 5, 40, 300])) for _ in range(300)] + [text(12_000), "", text(3), ""]
    languages = np.array([rng.choice([0, 0, 7]) for _ in texts], np.uint8)
    splitter = Splitter(100)  # so its table must grow many times
    numbers, starts, lengths = splitter.split_for_index(Strings.of(texts), languages)
    tokens = splitter.words.strings.take(numbers).tolist()
    for number, own in enumerate(texts):
        spans, wholes = (part.tolist() for part in index_spans(own))
        places = [*range(len(spans) - len(wholes)), *(first + 0.5 for first, _ in wholes)]
        expected = [own[slice(*spans[place])] for place in np.argsort(places, kind="stable")]
        found = tokens[starts[number] : starts[number + 1]]
        assert [token[MARK_BYTES:].strip("<>") if ord(token[0]) == MARKED else token for token in found] == expected
        assert {ord(token[1]) if ord(token[0]) == MARKED else 0 for token in found} <= {languages[number]}
        assert lengths[number] == len(spans) - len(wholes)


def test_only_columns_of_plain_strings_are_copied(monkeypatch):
    class Other(str):
        pass

    monkeypatch.setattr("textlode.kernels.objects._ROOM", 100)
    records = [dict.fromkeys("abcdef", f"é{number}\0漢" * (number % 3)) for number in range(200)]
    records[50] |= {"b": None, "c": "\ud800", "d": Other("x")}
    del records[199]["e"]
    a, *others, f = string_columns(records, "abcdef")
    assert others == [None] * 4
    assert a.tolist() == f.tolist() == [record["a"] for record in records]
    texts = ["x", "", "é".upper() * 100]
    size = sys.getsizeof(texts[-1])
    assert string_columns(texts)[0].tolist() == texts
    assert sys.getsizeof(texts[-1]) == size
