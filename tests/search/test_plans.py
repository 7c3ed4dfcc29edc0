"""A query that is its own plan must find what its tree finds."""

import random

import pytest

import textlode as tl
from textlode.core.errors import QueryError
from textlode.search import BM25

WORDS = "oil Oils price prices the of la per di and x9 9 750 rm rf a A I IT gatto gatti città citta café cafe ΟΔΟΣ Éİß"
PIECES = [*WORDS.split(), "AND", "OR", "NOT", "title:", "text:", "year:", "nope:", *'+-()"~:_,.?', '"~2', '"~0']


def random_index(rng, languages):
    def text(most):
        return "  ".join(rng.choices(WORDS.split(), k=rng.randint(1, most)))

    index = tl.Index.create(types={"title": "text"})
    for first in (0, 300):
        docs = [{"id": n, "text": text(12), "title": text(3), "year": 9} for n in range(first, first + 300)]
        index.add([doc | {"language": rng.choice(languages)} for doc in docs])
    index.delete(rng.sample(range(600), 20))
    return index


def well_formed(rng, depth=2):
    def clause():
        sign, words = rng.choice(["", "", "", "+", "-", "NOT "]), rng.choices(WORDS.split(), k=rng.randint(2, 3))
        if depth and rng.random() < 0.25:
            return f"{sign}({well_formed(rng, depth - 1)})"
        phrase = rng.choice([" ", " ", ", "]).join(words)
        atom = rng.choice([words[0], words[0], f'"{phrase}"', f'"{phrase}"~{rng.randint(0, 3)}'])
        return sign + rng.choice(["", "", "", "title:", "text:"]) + atom

    joint = rng.choice([" ", " ", ", ", "? ", " AND ", " OR "])
    return joint.join(clause() for _ in range(rng.randint(1, 4))) + rng.choice(["", "", "", ".", "?"])


def typed_at_random(rng):
    return "".join(piece + rng.choice(["", " ", " "]) for piece in rng.choices(PIECES, k=rng.randint(1, 7)))


@pytest.mark.parametrize(
    "languages", [["english"], ["english"] * 40 + ["italian", "french", "chinese"], ["french", "italian", "greek"]]
)
def test_a_text_and_its_tree_find_the_same(languages):
    rng, own_plans = random.Random(len(languages)), 0
    index = random_index(rng, languages)
    for _ in range(1200):
        text = rng.choice([well_formed, well_formed, typed_at_random])(rng)
        request = index.searcher.request(12, plain=rng.random() < 0.1, keep_stop_words=rng.random() < 0.3)
        hits, tree = request.search(text), request.parse(text)
        expected = request.search(tree)
        assert hits == expected and hits.total == expected.total, text
        if hits._query is text:
            own_plans += 1
            assert [hit.highlights for hit in hits[:2]] == [hit.highlights for hit in expected[:2]], text
            assert hits.facets("language") == expected.facets("language"), text
    assert own_plans > 50


@pytest.mark.parametrize("languages", [["english"], ["chinese"] * 40 + ["english"], ["english", "chinese", "japanese"]])
def test_chinese_characters_and_their_tree_find_the_same(languages):
    rng, index = random.Random(0), tl.Index.create()

    def runs(count, longest):
        return " ".join("".join(rng.choices("北京的猫狗有是大学", k=rng.randint(1, longest))) for _ in range(count))

    index.add([{"id": n, "text": f"{runs(3, 9)} linux", "language": rng.choice(languages)} for n in range(400)])
    for _ in range(200):
        text = rng.choice([runs(1, 8), runs(2, 5), f'"{runs(1, 4)}"', runs(1, 30), "linux the"])
        request = index.searcher.request(12)
        hits, expected = request.search(text), request.search(request.parse(text))
        assert hits == expected and hits.total == expected.total, text
        assert [hit.highlights for hit in hits[:2]] == [hit.highlights for hit in expected[:2]], text
    assert index.search("北京的猫")._query == "北京的猫"


@pytest.mark.parametrize(
    "text", ["$8;oil gas", "oil #8;8;8;", "oil @8;", "=1;oil gas", "&8; oil", "%9;oil ^0;gas", "[oil] !x"]
)
def test_a_query_cannot_hold_the_marks_of_a_plan(text):
    index = tl.Index.create()
    index.add({"id": "a", "text": "oil and gas"})
    assert index.searcher.request()._program(text, []) is None
    assert index.search(text).ids == ["a"]


def test_a_phrase_with_a_comma_is_marked():
    index = tl.Index.create()
    index.add({"id": "a", "text": "To be, or not to be"})
    assert index.search('"be, or not"')[0].highlights == {"text": [(3, 13)]}


@pytest.mark.parametrize("word", ["oil ", "石油"])
def test_a_long_text_is_not_its_own_plan(word):
    index = tl.Index.create()
    index.add({"id": "a", "text": word})
    assert index.searcher.request()._program(word * 600, []) is None
    assert index.search(word * 600).ids == ["a"]
    with pytest.raises(QueryError, match="at most 1,000,000 characters"):
        index.search(word.strip() * 600_000)


def test_a_k1_too_small_for_a_norm_loses_no_hit():
    index = tl.Index.create()
    index.add([{"id": n, "title": "oil", "text": "oil price"} for n in range(3)])
    assert len(index.search('"oil price" title:oil', ranking=BM25(k1=1e-300))) == 3


def test_a_huge_k1_loses_no_tied_hit():
    index, ranking = random_index(random.Random(0), ["english"]), BM25(k1=1e6, b=1e-9)
    for text in ("oil price", "gatto cafe x9", "rm rf oil"):
        every = index.search(text, 600, ranking=ranking).ids
        assert all(index.search(text, k, ranking=ranking).ids == every[:k] for k in range(1, 200, 7))


def test_a_comma_after_slop_is_read_as_the_parser_reads_it():
    request = random_index(random.Random(0), ["english"]).searcher.request()
    text = '"oil price"~3, AND gatto'
    assert request.count(text) == request.count(request.parse(text))


def test_a_word_that_its_field_lacks_still_has_a_say_in_ties():
    index = tl.Index.create()
    index.add([{"id": word, "title": "x", "text": f"water {word}"} for word in ("gardens", "garden", "y")])
    unpruned = BM25(weights={"title": 2, "text": 1})
    assert index.search("title:garden water").ids == ["garden", "y", "gardens"]
    assert index.search("title:garden water", ranking=unpruned).ids == ["garden", "y", "gardens"]


def test_thousands_of_clauses_are_matched_a_part_at_a_time():
    index = tl.Index.create(language="none")
    index.add([{"id": n, "text": f"w{n} x{n % 7} y"} for n in range(3000)])
    assert index.count(" ".join(f"w{n}" for n in range(0, 6000, 2))) == 1500
    assert index.count("y " + " ".join(f"-w{n}" for n in range(1, 2500))) == 501
    assert index.search(" AND ".join(f"(x3 OR w{n})" for n in range(1500)), 2).ids == ["3", "10"]
