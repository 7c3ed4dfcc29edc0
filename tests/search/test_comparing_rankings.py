"""Rankings of passages, compared by their documents: against pytrec_eval's measures and SciPy's test."""

import json
import random
from itertools import combinations

import pytest
import pytrec_eval
from scipy.stats import ttest_rel

import textlode as tl
from textlode.evaluate.significance import holm, paired_t_test
from textlode.search import BM25

NAMES = {"precision": "P_10", "recall": "recall_10", "map": "map", "ndcg": "ndcg_cut_10", "mrr": "recip_rank"}


def closed_bonferroni(p_values):
    """Holm's values by their definition: the highest Bonferroni value of any set that holds the hypothesis."""
    places = range(len(p_values))
    sets = [own for size in places for own in combinations(places, size + 1)]
    return [min(1, max(len(own) * min(p_values[n] for n in own) for own in sets if place in own)) for place in places]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    choose, words = random.Random(3), [f"w{n}" for n in range(80)]
    texts = [". ".join(" ".join(choose.choices(words, k=6)) for _ in range(choose.randint(1, 6))) for _ in range(60)]
    index = tl.Index.create(tmp_path_factory.mktemp("judged") / "i.lode")
    index.add([{"id": f"d{n}", "text": text} for n, text in enumerate(texts)], passages=12)
    queries = {f"q{n}": " ".join(choose.sample(texts[n].split(), 3)) for n in range(30)} | {"q30": "absent"}
    grades = {f"q{n}": {f"d{n}": 2, f"d{choose.randrange(31, 60)}": 1} for n in range(31)}
    return index, queries, grades


def test_measures_and_p_values_equal_the_oracles(judged):
    index, queries, grades = judged
    rankings = {"bm25": "bm25", "flat": BM25(k1=0.1, b=0), "tfidf": {"ranking": "tfidf"}, "bir": "bir"}
    comparison, expected = tl.compare_rankings(index, queries, grades, rankings), {}
    for name, ranking in rankings.items():
        run = {query: {} for query in queries}
        for query, text in queries.items():
            for hit in index.search(text, len(index), plain=True, ranking="tfidf" if name == "tfidf" else ranking):
                run[query].setdefault(hit.id.partition("#")[0], hit.score)
        scored = pytrec_eval.RelevanceEvaluator(grades, set(NAMES.values())).evaluate(run)
        expected[name] = {own: [scored[query][theirs] for query in queries] for own, theirs in NAMES.items()}
    assert len(index) > 100
    for measure in NAMES:
        first, *others = (own[measure] for own in expected.values())
        means = [sum(each) / len(each) for each in (first, *others)]
        p_values = [ttest_rel(first, each).pvalue if each != first else 1 for each in others]
        assert [row[measure] for row in comparison.records] == pytest.approx(means)
        assert [row[f"{measure}_p"] for row in comparison.records] == pytest.approx(
            [None, *closed_bonferroni(p_values)]
        )


def test_holm_and_the_edges_of_the_test():
    choose = random.Random(0)
    for size in range(1, 7):
        p_values = [choose.choice([0.01, choose.random() ** 3]) for _ in range(size)]
        assert holm(p_values) == pytest.approx(closed_bonferroni(p_values))
    assert [paired_t_test(*pair) for pair in (([1], [0]), ([1, 0], [1, 0]), ([1, 1], [0, 0]))] == [1, 1, 0]


@pytest.mark.parametrize(
    ("rankings", "message"),
    [("bm25", "two or more"), (["bm25", "bm25"], "two or more"), (["bm25", "bm52"], "bm52")],
)
def test_bad_rankings(judged, rankings, message):
    with pytest.raises(tl.TextlodeError, match=message):
        tl.compare_rankings(*judged, rankings)


def test_the_command(judged, cli, tmp_path):
    index, queries, grades = judged
    (tmp_path / "q.jsonl").write_text("".join(json.dumps({"id": id, "text": queries[id]}) + "\n" for id in queries))
    lines = [f"{query} 0 {id} {grade}\n" for query, own in grades.items() for id, grade in own.items()]
    (tmp_path / "qrels").write_text("".join(lines))
    command = "evaluate", index.path, tmp_path / "q.jsonl", tmp_path / "qrels", "--ranking", "bm25", "--ranking"
    assert cli(*command, "tfidf,bir", "--json").rows() == tl.compare_rankings(*judged, ["bm25", "tfidf", "bir"]).records
    assert cli(*command, "bir").out.count(" p=") == 6  # one for each measure
    assert len(cli(*command, "bir", "--per-query", "--json").rows()) == 2 * len(queries)
    assert "one ranking" in cli(*command, "bir", "--run", tmp_path / "run").err
