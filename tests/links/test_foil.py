import numpy as np
import pytest

import textlode as tl
from textlode.kernels.sparse import SparseRows
from textlode.links import FOIL, LinkGraph, Predicates, link_views, page_views
from textlode.links.foil import _count

NAMES = [f"has_{letter}" for letter in "abcdefgh"]


def world(seed, count=400):
    random = np.random.default_rng(seed)
    words = random.random((count, len(NAMES))) < 0.4
    graph = LinkGraph.of(
        [{"id": str(n), "links": random.integers(count, size=2).astype(str).tolist()} for n in range(count)]
    )
    return words, graph, Predicates(SparseRows.of(words), NAMES)


def concept(words, graph):
    """has_a(A), link_to(B, A), has_b(B), not(has_c(B)): both tests are of the same B."""
    linked = {a for b, a in zip(graph.sources, graph.targets, strict=True) if words[b, 1] and not words[b, 2]}
    return np.array([words[a, 0] and a in linked for a in range(len(words))])


def test_it_finds_a_planted_relational_rule(tmp_path):
    words, graph, pages = world(0)
    FOIL().fit(page_views(pages, graph), concept(words, graph)).save(tmp_path / "m")
    foil = tl.load(tmp_path / "m")
    assert [rule.body for rule in foil.rules_] == ["has_a(A), link_to(B, A), has_b(B), not(has_c(B))"]
    words, graph, pages = world(1)
    assert (foil.predict(page_views(pages.select(NAMES[::-1]), graph)) == concept(words, graph)).all()


def test_it_finds_a_disjunction_and_ignores_unknown_examples():
    words, _, pages = world(2)
    truth, known = words[:, 0] & words[:, 1] | words[:, 2] & ~words[:, 3], np.arange(len(words)) < 300
    foil = FOIL().fit(page_views(pages), np.where(known, truth, ~truth), known)
    assert (foil.predict(page_views(pages)) == truth).all()


def test_a_relation_along_links():
    words, graph, pages = world(3)
    truth = words[graph.sources, 0] & words[graph.targets, 1]
    (rule,) = FOIL().fit(link_views(pages, graph), truth).rules_
    assert (set(rule.body.split(", ")), rule.right, rule.wrong) == ({"has_a(A)", "has_b(B)"}, truth.sum(), 0)


def test_noise_gives_no_rules():
    words, graph, pages = world(4)
    assert not FOIL().fit(page_views(pages, graph), np.random.default_rng(9).random(len(words)) < 0.3).rules_


@pytest.mark.parametrize("number", range(3))
def test_counts_equal_those_of_a_table_of_bindings(number):
    words, graph, pages = world(5, 60)
    view, examples = page_views(pages, graph)[number], np.arange(0, 60, 2)
    rows, alive = view.aspects[0].rows, np.random.default_rng(0).random(view.starts[-1]) < 0.7
    bound = [words[[rows[item] for item in range(*view.starts[e : e + 2]) if alive[item]]] for e in examples]
    expected = np.sum([np.append(each.any(axis=0), (~each).any(axis=0)) for each in bound], axis=0)
    assert (_count(view.starts, alive, rows, pages.truth.indptr, pages.truth.indices, 8, examples) == expected).all()


def test_rules_on_plain_text_are_shown_and_explain(tmp_path, cli):
    docs = [f"{'wheat' if n % 2 else 'oil'} prices day{n % 5}" for n in range(40)]
    labels = ["grain" if n % 2 else "crude" for n in range(40)]
    model = tl.Classifier("foil").fit(docs, labels)
    assert {"rule": "grain(A) :- has_wheat(A).", "right": 20, "wrong": 0} in model.rules_
    assert [word for word, _ in model.explain(["wheat rose"])[0]] == ["has_wheat(A)"]
    (tmp_path / "d.csv").write_text("text,label\n" + "".join(map("{},{}\n".format, docs, labels)))
    assert "grain(A) :- has_wheat(A)." in cli("train", tmp_path / "m", tmp_path / "d.csv", "--method", "foil").out
