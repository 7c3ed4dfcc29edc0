"""Sharded answers equal those of one machine."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from fastapi.testclient import TestClient
from random_articles import articles, in_segments

import textlode as tl
from textlode.core.errors import ClusterError, InputError, QueryError
from textlode.core.values import Written, value_of
from textlode.distributed import coordinator, sums
from textlode.distributed.cluster import Cluster
from textlode.distributed.coordinator import Coordinator
from textlode.search import BM25, RM3, TfIdf

QUERIES = [
    *("rocket", "rocket oven rare20", "+goal +flour -moon", '"of the"', '"rocket orbit"~3 rare3', "title:garlic sauce"),
    *("ro* rare1*", "sattelite~", "NOT the", "year:2018..2020 comet", "nothingatall", "*", "", "desk50@shop.example"),
    *('(moon OR dough) AND "the report"', "checked:yes keeper", "rare27"),
    *('"rocket" r?ck*t "the r*t"', "2018 labels:*o* date:>01/2017"),
]
OPTIONS = [
    {},
    {"k": 1000},
    {"k": 0},
    {"offset": 7, "k": 5},
    {"where": {"label": "food"}},
    {"where": "oni* year:2016..2022"},
    {"sort": "-year"},
    {"sort": ["labels", "-date"], "k": 40},
    {"sort": "title", "offset": 3},
    {"collapse": "year", "k": 8},
    {"collapse": "checked", "sort": "year"},
    {"plain": True, "keep_stop_words": True},
    {"exact": True},
    {"ranking": "tfidf"},
    {"ranking": TfIdf(sublinear=True)},
    {"ranking": "bir", "relevant": ["d1", "d300", "d599"]},
    {"ranking": BM25(0.9, 1.0, {"title": 5, "text": 0.5})},
    {"relevant": ["d2", "d590"], "not_relevant": ["d301"]},
    {"ranking": RM3(documents=4)},
    {"ranking": "blend"},
]


@pytest.fixture(scope="module")
def pair(cluster, tmp_path_factory):
    local = in_segments(tmp_path_factory.mktemp("search") / "articles.lode", articles())
    return local, tl.Index.open(local.path, ray=cluster.address)


def test_the_shards_are_on_both_nodes(cluster, pair):
    def node_of(_):
        import ray

        return ray.get_runtime_context().get_node_id()

    _, sharded = pair
    assert sharded.search("rocket")[0].snippet and sharded.count("ro*")
    where = [actor.__ray_call__.remote(node_of) for actor in sharded.searcher.shards._actors]
    assert len(set(cluster.ray.get(where))) == 2


@pytest.fixture
def rounds(monkeypatch):
    """Gets an entry each time that the driver waits for the shards."""
    waits, get = [], Cluster.get
    monkeypatch.setattr(Cluster, "get", lambda self, calls: waits.append(len(calls)) or get(self, calls))
    return waits


def page(hits):
    return hits.total, hits.did_you_mean, [(hit.id, hit.score, hit.fields, hit.snippet) for hit in hits[:10]]


@pytest.mark.parametrize(
    "options",
    [{}, {"offset": 10}, {"where": "oni*", "sort": "-year"}, {"exact": True}, {"ranking": "bir", "relevant": ["d1"]}],
    ids=str,
)
def test_a_page_of_results_is_one_round_though_the_shards_know_nothing_yet(pair, rounds, options):
    local, sharded = pair
    for query in QUERIES:
        unopened = Coordinator(local.searcher.snapshot, sharded._servers)
        rounds.clear()
        assert page(unopened.request(**options).search(query)) == page(local.search(query, **options))
        assert rounds == [2], query


def test_what_would_take_the_driver_long_is_left_to_the_shards(pair, rounds, monkeypatch):
    local, sharded = pair
    monkeypatch.setattr(sums, "MOST_READ", 0)
    monkeypatch.setattr(coordinator, "MOST_BYTES_SCANNED", 0)
    large = Coordinator(local.searcher.snapshot, sharded._servers)
    for query, wanted in ("rocket -oven", 1), ("title:garlic", 2), ("r*", 3):
        rounds.clear()
        assert large.request().search(query).total == local.count(query) and len(rounds) == wanted
    assert [page(large.request().search(query)) for query in QUERIES] == [page(local.search(q)) for q in QUERIES]


def test_long_documents_and_later_hits_come_when_they_are_asked_for(cluster, tmp_path, rounds):
    documents = [{"id": n, "text": "moon " * (n + 1) + "dust " * 20_000} for n in range(50)]
    local = in_segments(tmp_path / "long", documents, 2)
    found, wanted = (index.search("moon", 50) for index in (tl.Index.open(local.path, ray="auto"), local))
    rounds.clear()
    assert [hit.snippet for hit in found[:10]] == [hit.snippet for hit in wanted[:10]] and not rounds
    assert found.to_dicts() == wanted.to_dicts() and len(rounds) == 1


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_hits_scores_and_counts_are_equal(pair, options):
    local, sharded = pair
    for query, together in zip(QUERIES, sharded.search_many(QUERIES, **options), strict=True):
        wanted, found = local.search(query, **options), sharded.search(query, **options)
        assert (found.ids, found.scores, found.total) == (wanted.ids, wanted.scores, wanted.total), query
        assert together == wanted


@pytest.mark.parametrize("query", QUERIES)
def test_all_that_hits_show_is_equal(pair, query):
    def shown(index):
        hits = index.search(query, where="year:2016..")
        facets = [
            hits.facets("labels", 3),
            hits.facets("year"),
            hits.facets("date", by="month"),
            hits.facets("checked"),
        ]
        each = [
            (hit.id, hit.fields, hit.snippet, hit.snippet.matches, hit.highlights, hit.explain()) for hit in hits[:3]
        ]
        listed = [list(counts.items()) for counts in facets]
        return listed, each, hits.did_you_mean, hits.to_arrow().to_pylist(), index.concordance(query, 30)

    assert shown(pair[1]) == shown(pair[0])


def test_similar_documents_and_corrections(pair):
    local, sharded = pair
    assert sharded.similar("d4") == local.similar("d4")
    assert sharded.search("rockit").did_you_mean == "rocket"


def test_accents_are_settled_over_all_shards(cluster, tmp_path):
    documents = [{"id": n, "text": "une université" if n > 50 else "la ville"} for n in range(64)]
    local = in_segments(tmp_path / "french", documents, 2, language="french")
    found = tl.Index.open(local.path, ray="auto").search("universite ville", 64)
    assert found == local.search("universite ville", 64) and len(found) == len(local)


def test_mistakes_read_as_they_do_on_one_machine(cluster, pair, monkeypatch):
    _, sharded = pair
    monkeypatch.setattr(sharded.cluster, "_errors", nullcontext)  # No call fails, so Ray logs no traceback.
    with pytest.raises(QueryError, match="colour"):
        sharded.search("moon", where="colour:red")
    with pytest.raises(InputError, match=r"^Only dates are counted by year"):
        sharded.search("moon").facets("label", by="year")
    with pytest.raises(InputError, match="No document has the id 'x'"):
        sharded.search("moon", ranking="bir", relevant=["x"])


def test_a_worker_killed_while_searching_costs_no_answer(cluster, pair):
    local, sharded = pair
    actors, queries = sharded.searcher.shards._actors, QUERIES * 12
    with ThreadPoolExecutor(3) as pool:
        running = [pool.submit(sharded.search, query, 600) for query in queries]
        running[5].result()
        cluster.kill(actors[1])
        assert not running[-1].done()
    assert [future.result() for future in running] == [local.search(query, 600) for query in queries]


def test_shards_follow_commits_and_never_answer_in_part(cluster, tmp_path):
    local = in_segments(tmp_path / "changing", articles(200), 2)
    sharded = tl.Index.open(local.path, ray="auto")
    before, total = sharded.search("rocket"), local.count("rocket")
    sharded.add([{"id": "new", "text": "rocket rocket"}])
    sharded.delete(["d0"])
    sharded.compact()
    local.refresh()
    assert sharded.search("rocket") == local.search("rocket")
    assert before.facets("label") and before.request.count("rocket") == total  # the shards still hold the old commit
    cluster.kill(sharded.searcher.shards._actors[0])
    with pytest.raises(ClusterError, match="changed while the cluster was reading"):
        before.facets("label")
    assert sharded.search("rocket") == local.search("rocket")


def test_the_workbench_s_shards_open_each_commit_before_it_is_searched(cluster, tmp_path):
    from textlode.web.app import create_app

    local = in_segments(tmp_path / "changing", articles(200), 2)
    sharded = tl.Index.open(local.path, ray="auto")
    counted, count = [], sharded.count
    sharded.count = lambda: counted.append(count())
    with TestClient(create_app(sharded), base_url="http://127.0.0.1") as client:
        local.update("d1", checked="no")
        sharded.refresh = lambda: False if counted else tl.Index.refresh(sharded)
        deadline = time.monotonic() + 120
        while not counted and time.monotonic() < deadline:
            time.sleep(0.05)
        local.update("d2", checked="no")  # which removes a file of the commit that is served
        assert client.get("/api/search?q=rocket").status_code == 200
        cluster.kill(sharded.searcher.shards._actors[0])
        assert client.get("/api/search?q=moon").status_code == 503


def test_the_workbench_and_the_commands_work_on_top(cluster, pair, cli):
    from textlode.web.app import create_app

    clients = [TestClient(create_app(index), base_url="http://127.0.0.1") for index in pair]
    for path in ("search?q=moon&field=year", "overview?q=ovan+moon", "document?q=moon&id=d4", "groups?q=goal"):
        local, sharded = (client.get(f"/api/{path}") for client in clients)
        assert sharded.status_code == 200 and sharded.json() == local.json()
    for command in (["search", pair[0].path, "moon -goal"], ["similar", pair[0].path, "d4"]):
        assert cli(*command, "--json", "--ray", cluster.address).rows() == cli(*command, "--json").rows() != []


def test_long_integers_and_spellings_are_exact_across_shards(cluster, tmp_path):
    numbers = [2**62 + number * 7 % 100 for number in range(100)] + [float(2**62), 12, Written("12", 12), 0.5]
    documents = [{"id": f"d{place}", "text": "word", "n": n} for place, n in enumerate(numbers * 2)]
    local = in_segments(tmp_path / "numbers.lode", documents)
    sharded = tl.Index.open(local.path, ray=cluster.address)
    wanted, found = (index.search("word", k=300, sort="-n", where=f"n:<={2**62 + 9}") for index in (local, sharded))
    values = [value_of(hit.fields["n"]) for hit in found]
    assert values == sorted(values, reverse=True) and values[0] == 2**62 + 9
    assert (found.ids, found.facets("n")) == (wanted.ids, wanted.facets("n"))
