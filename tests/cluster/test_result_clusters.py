import random
import subprocess
import sys

import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.api.result_clusters import cluster_results
from textlode.cluster.suffix_tree import BREAK, LONGEST_PHRASE, shared_phrases
from textlode.core.errors import InputError

JAGUARS = [
    "Jaguar: luxury cars for sale",
    "The jaguar is a big cat of the rain forest",
    "Luxury cars by Jaguar, tested",
    "Big cats: where the jaguar hunts",
    "Used Jaguar luxury car",
    "Jaguar Mac OS X",
]


def test_results_are_grouped_under_phrases():
    found = [(group.label.lower(), group.positions, group.is_other) for group in cluster_results(JAGUARS, "jaguar")]
    assert found == [("luxury cars", [0, 2, 4], False), ("big cat", [1, 3], False), ("other", [5], True)]


@pytest.mark.parametrize("query", ["", "cat"])
def test_forms_of_a_word_make_one_cluster(query):
    (group,) = cluster_results(["my cat sleeps", "two cats play", {"title": "cat"}], query)
    assert (group.label, group.positions) == ("cat", [0, 1, 2])
    assert cluster_results(["ponies", "a pony", "ponies"])[0].label == "ponies"


@given(st.lists(st.lists(st.integers(0, 3), max_size=9), max_size=5))
def test_shared_phrases_are_those_found_by_brute_force(texts):
    terms = [term for text in texts for term in [*text, BREAK]]
    owners = [number for number, text in enumerate(texts) for _ in range(len(text) + 1)]
    holders = {}
    for number, text in enumerate(texts):
        for start in range(len(text)):
            for stop in range(start + 1, min(start + LONGEST_PHRASE, len(text)) + 1):
                holders.setdefault(tuple(text[start:stop]), set()).add(number)
    is_stop = [term == 0 for term in terms]
    found = shared_phrases(terms, owners, is_stop, is_stop)
    assert sorted(found) == sorted(
        tuple(sorted(held)) for phrase, held in holders.items() if len(held) > 1 and phrase[0] and phrase[-1]
    )


WORDS = st.sampled_from(["cat", "Cats", "dog", "the", "big", ".", "猫が", "é", "C++", "a@b.example", "2", "red", "\n"])


@given(st.lists(st.lists(WORDS, max_size=6).map(" ".join), max_size=25), st.integers(1, 4))
def test_each_result_is_in_one_group_whatever_the_order(texts, most):
    groups, shuffled = cluster_results(texts, most=most), random.Random(0).sample(texts, len(texts))
    assert sorted(place for group in groups for place in group.positions) == list(range(len(texts)))
    assert sum(not group.is_other for group in groups) <= most and all(group.label for group in groups)
    again = cluster_results(shuffled, most=most)
    assert [(group.label, sorted(group.hits)) for group in groups] == [(g.label, sorted(g.hits)) for g in again]


def test_hits_of_an_index():
    index = tl.Index.create()
    index.add(planted.records())
    groups = cluster_results(index.search("people", k=100), "people")
    assert all(len({hit.fields["theme"] for hit in group.hits}) == 1 for group in groups if len(group.hits) > 5)
    assert sum(len(group.hits) for group in groups) == index.count("people")


def test_limit_and_imports():
    with pytest.raises(InputError, match="Up to 1,000"):
        cluster_results(["x"] * 1001)
    code = (
        "import sys; from textlode.api.result_clusters import cluster_results; cluster_results(['cat', 'cats']);"
        "sys.exit(bool({'sklearn', 'pyarrow', 'scipy.sparse'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
