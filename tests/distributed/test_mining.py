"""What a cluster mines equals what one machine does."""

import pytest
from equal_models import CLASSIFIERS, assert_same_classifier, assert_same_statistics, assert_same_themes, theme_models
from random_articles import articles, in_segments

import textlode as tl
from textlode.api.corpus_statistics import corpus_statistics
from textlode.core.errors import ClusterError


@pytest.fixture(scope="module")
def pair(cluster, tmp_path_factory):
    local = in_segments(tmp_path_factory.mktemp("mining") / "articles.lode", articles(400), 3)
    return local, tl.Index.open(local.path, ray=cluster.address)


@pytest.fixture(scope="module")
def shards(pair):
    return pair[1].shards("year:2016..")


@pytest.fixture
def table(pair):
    return pair[0].select("year:2016..")


@pytest.fixture(autouse=True)
def nothing_is_brought_here(caplog, request):
    yield
    brought = any("brought into this process" in record.message for record in caplog.get_records("call"))
    assert brought == ("other_methods" in request.node.name)


@pytest.mark.parametrize(("method", "field", "every"), CLASSIFIERS)
def test_classifiers(table, shards, method, field, every):
    assert shards[field].to_pylist() == table[field].to_pylist()
    assert_same_classifier(method, field, every, table, shards)


@pytest.mark.parametrize("model", theme_models(), ids=repr)
def test_topics_and_clusters(table, shards, model):
    assert_same_themes(model, table, shards)


def test_statistics_and_extraction(pair, table, shards):
    assert_same_statistics(corpus_statistics(table), corpus_statistics(shards))
    found = tl.extract_table("email", pair[1])
    assert len(found) > 3 and found.equals(tl.extract_table("email", pair[0]))


def test_an_unknown_column_is_no_fault_of_the_cluster(shards):
    with pytest.raises(KeyError, match="colour"):
        shards["colour"]


def test_other_methods_work_here_and_say_so(table, shards, tmp_path):
    tl.write(table, wanted := tmp_path / "table.csv")
    tl.write(shards, written := tmp_path / "shards.csv")
    assert written.read_bytes() == wanted.read_bytes()
    found = tl.Classifier("svm").fit(shards, shards["label"]).predict(shards)
    assert found.tolist() == tl.Classifier("svm").fit(table, table["label"]).predict(table).tolist()


def test_a_lost_share_of_the_training_documents_is_an_error(cluster, pair):
    docs = pair[1].shards()
    kept = docs.map(len).keep()
    cluster.kill(kept.executor._workers.actors[0])
    with pytest.raises(ClusterError, match="run it again"):
        kept.sum(int)
    assert docs.map(len).keep().sum(int) == len(docs)


@pytest.mark.parametrize(
    "command",
    [
        "train {model} {index} --method naive-bayes --label label --mistakes 2 --where year:2016..",
        "predict {model} {index} --explain",
        "predict {model} {index} --text title -o {out}",
        "extract email {index} --by-document --where desk50",
        "stats {index} --where label:food",
        "cluster {index} --method kmeans -k 3 -o {out}",
        "topics {index} --method plsa -k 3 --trend year",
    ],
)
def test_commands(cluster, pair, cli, tmp_path, command):
    def run(*more):
        model, out = tmp_path / "labels.model", tmp_path / "out.csv"
        tl.Classifier("naive-bayes").fit(pair[0], pair[0].select()["label"]).save(model)
        result = cli(*command.format(model=model, index=pair[0].path, out=out).split(), *more)
        assert result.code == 0, result.err
        return result.out, out.read_text("utf-8") if out.exists() else None

    assert run("--ray", cluster.address) == run() != ("", None)


def test_extractions_are_written_back(cluster, cli, tmp_path):
    index = in_segments(tmp_path / "index", articles(120), 2)
    assert cli("extract", "email", index.path, "--write", "--ray", cluster.address).code == 0
    assert tl.Index.open(index.path).get("d50")["email"] == ["desk50@shop.example"]


def test_files_must_be_indexed_first(cluster, cli):
    assert "textlode index" in cli("stats", "examples/articles.jsonl", "--ray", cluster.address).err
