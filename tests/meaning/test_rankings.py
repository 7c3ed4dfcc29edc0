import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from meaning.themes import RANKINGS, build, documents, options, scores

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.core.errors import InputError
from textlode.search import BM25, LSI, RM3, Blend, Hybrid, Rocchio

each_ranking = pytest.mark.parametrize("ranking", RANKINGS)


@pytest.fixture(scope="module")
def index():
    return build()


@each_ranking
def test_finds_documents_without_the_query_word(index, ranking):
    hits = index.search("automobile", 12, **options(ranking))
    assert all(id.startswith("car") for id in hits.ids)
    assert sum("automobile" not in hit.fields["text"] for hit in hits) >= 4
    assert all(hit.snippet for hit in hits)
    assert hits.total == index.count("automobile", **options(ranking)) == sum(hits.facets("year").values())


@each_ranking
@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ("+automobile", "automobile"),
        ("the +automobile", "automobile"),
        ("+automobile engine", "automobile"),
        ("+(automobile ship)", "automobile OR ship"),
        ("automobile -engine", "-engine"),
        ("automobile year:2021", "year:2021"),
        ("automobile AND brake", "automobile AND brake"),
        ("(automobile AND brake) year:2020..2021", "automobile AND brake AND year:2020..2021"),
        ('"automobile road"', '"automobile road"'),
        ('"automobile"', "automobile"),
        ('"automobile" "ship"', "automobile OR ship"),
        ("text:automobile", "automobile"),
        ("(automobile year:2021) OR (ship year:2020)", "(automobile AND year:2021) OR (ship AND year:2020)"),
        ("(automobile -engine) OR ship", "NOT (automobile AND engine)"),
        ("(automobile AND brake) ship", "brake OR NOT automobile"),
    ],
)
def test_rules_hold(index, ranking, query, rule):
    found = set(index.search(query, 100, **options(ranking)).ids)
    assert set(index.search(query, 100).ids) <= found <= set(index.search(rule, 100).ids)


@each_ranking
def test_a_filter_changes_no_score(index, ranking):
    everything = scores(index.search("automobile", 100, **options(ranking)))
    allowed = index.select({"year": 2020}, ["id"])["id"].to_pylist()
    filtered = scores(index.search("automobile", 100, where={"year": 2020}, **options(ranking)))
    assert "car0" in filtered
    assert filtered == {id: score for id, score in everything.items() if id in allowed}


@each_ranking
def test_explanations_add_up(index, ranking):
    for hit in index.search('automobile "brake road" gar*', 8, **options(ranking)):
        assert hit.explain().score == pytest.approx(hit.score, rel=1e-4)


@each_ranking
def test_paging_and_threads_agree(ranking):
    index, given, queries = build(), options(ranking), ["automobile", "ship oven", "loaf"] * 50
    assert index.search_many(queries, threads=2, **given) == [index.search(query, **given) for query in queries]
    assert index.search("loaf", 3, offset=4, **given) == index.search("loaf", 7, **given)[4:]


@each_ranking
@pytest.mark.parametrize("docs", [[], [""], ["the of"], ["apple"], ["apple", "apple"], ["apple pie", "", "失败了"]])
def test_tiny_and_empty_indexes(ranking, docs):
    index = build(docs)
    for query in ("apple", "the", "失败", "", ">>>", "*", "-apple", "zz*"):
        hits = index.search(query, **options(ranking))
        assert set(index.search(query).ids) <= set(hits.ids)
        assert np.isfinite(hits.scores).all()
    assert all(hit.score > 0 for hit in index.search("apple", **options(ranking)))
    assert not index.search("", **options(ranking))


@pytest.mark.parametrize("ranking", ["rm3", "lsi", "plsa", "blend"])
def test_unknown_words_find_nothing(index, ranking):
    assert not index.search("zebra", ranking=ranking)


def counts_of(index):
    table = index.select()
    rows = [Counter(token.term for token in index.analyzer.tokens(text)) for text in table["text"].to_pylist()]
    terms = sorted(set().union(*rows))
    counts = np.array([[row[term] for term in terms] for row in rows], float)
    df = (counts > 0).sum(axis=0)
    return table["id"].to_pylist(), terms, counts, np.log1p((len(rows) - df + 0.5) / (df + 0.5))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def test_lsi_is_the_cosine_after_a_dense_svd(index):
    ids, terms, counts, idf = counts_of(index)
    weights = unit(np.log1p(counts) * idf)
    basis = np.linalg.svd(weights)[2][:8].T
    cosines = unit(weights @ basis) @ unit(np.isin(terms, ["ship", "oven"]) * idf @ basis)
    found = scores(index.search("ship oven", 100, ranking=LSI(8)))
    assert len(found) > 12
    assert found == pytest.approx({id: cosines[ids.index(id)] for id in found}, abs=0.01)


def bm25_of(counts, idf):
    lengths = counts.sum(axis=1, keepdims=True)
    return idf * 2.2 * counts / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))


def close_or_matching(ids, total, own, relevant=(), rejected=()):
    """The scores of the query's own matches, and of the documents that the added words bring close."""
    added = np.where(np.isin(ids, [*relevant, *rejected]), 0, total - own)
    least = np.median(np.sort(added)[-5:]) / 3
    return {id: s for id, s, o in zip(ids, total, own, strict=True) if (o or s > least) and id not in rejected}


def test_rm3_matches_its_formula(index):
    ids, terms, counts, idf = counts_of(index)
    bm25, query = bm25_of(counts, idf), np.isin(terms, ["ship", "anchor"])
    first = bm25 @ query
    top = np.argsort(-first, kind="stable")[:3]
    model = first[top] ** 8 @ (counts[top] / counts[top].sum(axis=1, keepdims=True))
    expected = bm25 @ (0.6 * query / 2 + 0.4 * model / model.sum()) * 2 / 0.6
    found = scores(index.search("ship anchor", 100, ranking=RM3(documents=3)))
    assert found == pytest.approx(close_or_matching(ids, expected, first), rel=1e-4)


def test_rocchio_matches_its_formula(index):
    ids, terms, counts, idf = counts_of(index)
    vectors = dict(zip(ids, unit(np.log1p(counts) * idf), strict=True))
    centre = np.maximum((vectors["sea0"] + vectors["car1"]) / 2 - 0.25 * vectors["car2"], 0)
    expected = bm25_of(counts, idf) @ (np.isin(terms, ["oven"]) + 2 * centre / centre.sum())
    found = scores(index.search("oven", 100, relevant=["sea0", "car1"], not_relevant=["car2"]))
    own = bm25_of(counts, idf) @ np.isin(terms, ["oven"])
    assert found == pytest.approx(close_or_matching(ids, expected, own, ["sea0", "car1"], ["car2"]), rel=1e-4)


@pytest.mark.parametrize(
    "feedback", [{"relevant": ["oil0"]}, {"ranking": "rm3"}, {"ranking": "tfidf", "relevant": "oil0"}]
)
def test_feedback_adds_only_close_documents(feedback):
    docs = [{"id": f"oil{n}", "text": f"oil crude barrel opec said w{n}"} for n in range(8)]
    docs += [{"id": f"close{n}", "text": f"crude barrel opec said x{n}"} for n in range(2)]
    docs += [{"id": f"far{n}", "text": f"wheat harvest farm said y{n}"} for n in range(40)]
    index = build([doc | {"number": n} for n, doc in enumerate(docs)])
    expected = {doc["id"] for doc in docs[:10]}
    hits = index.search("oil", 100, **feedback)
    assert set(hits.ids) == expected and hits.total == 10
    assert index.search("oil", 3, sort="-number", **feedback).ids == ["close1", "close0", "oil7"]
    assert not index.search("oil", where="wheat", **feedback)


def test_the_blend_prefers_words_that_stand_together():
    index = build([{"id": "apart", "text": "oil cake price"}, {"id": "together", "text": "cake oil price"}])
    assert index.search("oil price", ranking="blend").ids == ["together", "apart"]


def test_a_blend_of_nothing_more_is_bm25():
    index = build()
    index.add([{"id": "late", "title": "ship", "text": "tide"}])
    index.delete(["sea0"])
    plain = scores(index.search("ship tide", 100))
    expected = {id: score / max(plain.values()) for id, score in plain.items()}
    assert scores(index.search("ship tide", 100, ranking=Blend(terms=0, lsi=0, pairs=0))) == pytest.approx(
        expected, rel=1e-5
    )


@pytest.mark.parametrize("ranking", ["bm25", "tfidf", *RANKINGS])
def test_marked_documents_steer_every_ranking(index, ranking):
    hits = index.search("ship car", 8, relevant=["sea1", "sea3"], not_relevant="sea2", **options(ranking))
    assert sum(id.startswith("sea") for id in hits.ids) >= 5
    assert hits.ids[0].startswith("sea") and "sea2" not in hits.ids
    assert all(id.startswith("food") for id in index.search("", 5, relevant=["food1"], **options(ranking)).ids)


@each_ranking
def test_similar_documents(index, ranking):
    ids = index.similar("food3", 11, **options(ranking)).ids
    assert set(ids) == {f"food{number}" for number in range(12)} - {"food3"}


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda: {"ranking": LSI(0)}, "dimensions must be"),
        (lambda: {"ranking": Blend(lsi=float("nan"))}, "lsi must be"),
        (lambda: {"ranking": Hybrid(documents=1.5)}, "whole number"),
        (lambda: {"ranking": RM3(original=0)}, "original must be"),
        (lambda: {"ranking": Rocchio(base=BM25(), relevant=["nobody"])}, "No document has the id"),
        (lambda: {"relevant": ["car1"], "not_relevant": ["car1"]}, "marked both"),
        (lambda: {"ranking": "bir", "relevant": ["car1"], "not_relevant": ["car1"]}, "marked both"),
        (lambda: {"ranking": "blend", "vector": [1, 2]}, "Choose the ranking 'hybrid'"),
    ],
)
def test_bad_settings(index, search, message):
    with pytest.raises(InputError, match=message):
        index.search("ship", **search())


def test_the_command_line(cli, tmp_path):
    build(documents(), tmp_path / "i")
    found = cli("search", tmp_path / "i", "automobile", "--ranking", "blend", "-k", 12, "--explain", "--json").rows()
    assert "car0" in [row["id"] for row in found]
    assert "[lsi]" in [part["clause"] for part in found[0]["explanation"]]
    found = cli("search", tmp_path / "i", "ship car", "--relevant", "sea1", "--not-relevant", "sea2", "--json").rows()
    assert found[0]["id"].startswith("sea") and "sea2" not in [row["id"] for row in found]


def test_a_blend_imports_nothing_heavy(tmp_path):
    build(documents(), tmp_path / "i")
    code = f"""import sys, textlode as tl
assert tl.Index.open({str(tmp_path / "i")!r}).search("ship", ranking="blend")
print({{"sklearn", "scipy.sparse", "pyarrow", "onnxruntime"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_blend_beats_bm25_on_medline(data):
    index = tl.Index.create()
    index.add(tl.read(data / "med" / "corpus.jsonl.gz"))
    files = data / "med" / "queries.jsonl.gz", data / "med" / "qrels.txt.gz"
    bm25, blend = (evaluate_search(index, *files, ranking=name).means["map"] for name in ("bm25", "blend"))
    assert blend > bm25 + 0.08


def test_quotation_marks_in_a_plain_query_change_nothing():
    index = build(["汽车发动机 车轮", "轿车发动机 车轮", "面包 烤箱", "汽车 车轮 刹车"])
    assert [index.count(query, ranking="blend", plain=True) for query in ("汽车", "“汽车”")] == [3, 3]
