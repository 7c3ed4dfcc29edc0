import random
from fnmatch import fnmatchcase
from itertools import pairwise

import pytest
from naive_search import edit_distance

import textlode as tl
from textlode.kernels.strings import Strings
from textlode.search.query.spelling import WordList, WordLists


def in_three_lists(words):
    cuts = [0, len(words) // 3, len(words) // 3, len(words)]
    return WordLists([WordList(Strings.of(words[start:stop])) for start, stop in pairwise(cuts)], cuts[:-1])


@pytest.mark.parametrize(("letters", "lengths"), [("abc", (1, 7)), ("aéя漢{", (1, 6)), ("ab", (61, 66))])
def test_near_words_and_prefixes_are_those_of_a_full_scan(letters, lengths):
    rng = random.Random(letters)
    ending = "".join(rng.choices(letters, k=lengths[0] - 1))
    words = ["".join(rng.choices(letters, k=rng.randint(*lengths) - len(ending))) + ending for _ in range(60)]
    listed = in_three_lists(words)
    for word in [word for word in words if len(word) <= 64][: 4 if ending else 20]:
        distances = [edit_distance(word, other) for other in words]
        for limit in range(3):
            found = dict(listed.near(word, limit).tolist())
            assert found == {number: distance for number, distance in enumerate(distances) if distance <= limit}
        prefix = word[: rng.randint(1, 5)]
        assert sorted(listed.starting_with(prefix)) == [n for n, own in enumerate(words) if own.startswith(prefix)]


def test_each_commit_knows_only_its_own_live_words():
    index = tl.Index.create()
    texts = ["running", "runs runner", "run", "running", *["other"] * 30]
    index.add([{"id": number, "text": text} for number, text in enumerate(texts)])
    index.delete(0)
    early = index.searcher.builder.vocabulary
    index.delete([1, 3])
    assert index.searcher.builder.vocabulary.matching("run*") == [("run", "")]
    assert early.near("runnin", 1) == [("running", 1, 1)]
    assert index.search("runn*") == []


def test_wildcards_match_as_fnmatch_does():
    rng = random.Random(0)
    words = [
        "".join(rng.choices("abé图😀", [9, 3, 1, 1, 1], k=rng.choice([0, 1, 2, 3, 5, 8, 70, 140]))) for _ in range(300)
    ]
    listed = in_three_lists(words)
    for _ in range(300):
        swap = rng.choice([0.03, 0.3, 0.7])
        pattern = "".join(
            rng.choice(["*", "?", "?", "**", "a"]) if rng.random() < swap else c for c in rng.choice(words)
        )
        assert sorted(listed.matching(pattern)) == [n for n, word in enumerate(words) if fnmatchcase(word, pattern)]
    assert not len(in_three_lists(["a" * 100_000]).matching("*a" * 40 + "*b"))
