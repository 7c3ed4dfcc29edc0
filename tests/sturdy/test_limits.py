"""Each stated limit: at it the job works, and past it the job is refused. The costly ones are only tried past it."""

import io
import zipfile

import numpy as np
import pytest
from linked_pages import texts

import textlode as tl
from textlode import classify, search
from textlode.api.result_clusters import cluster_results
from textlode.api.suggesting import suggest
from textlode.core.errors import InputError

DOCS, LABELS = texts(30, 0)


def indexed(docs):
    index = tl.Index.create()
    index.add(docs)
    return index


def nested_archive(depth, path):
    content, name = b"water", "a.txt"
    for _ in range(depth):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(name, content)
        content, name = packed.getvalue(), "a.zip"
    (path / name).write_bytes(content)
    return list(tl.read(path / name))


def many_prefixes(count):
    return indexed(" ".join(f"w{n}" for n in range(10_000))).count("w* " * count)


AT_AND_PAST = {
    "query": (1_000_000, lambda n, _: indexed("water").search("wat*".ljust(n))),
    "brackets": (50, lambda n, _: indexed("water").count(where="(" * n + "water" + ")" * n)),
    "prefixes": (1000, lambda n, _: indexed("water").count("wat* watr~ " * (n // 2) + "w*" * (n % 2))),
    "expansion": (21, lambda n, _: many_prefixes(n)),
    "fields": (2000, lambda n, _: indexed([{"id": "a"} | {f"_{each}": 1 for each in range(n - 1)}])),
    "weight": (7, lambda n, _: tl.Index.create(weights={"title": n}).info()),
    "dimensions": (1000, lambda n, _: indexed(DOCS).search(DOCS[0], ranking=search.LSI(n))),
    "rule brackets": (40, lambda n, _: tl.Rules(f"a = {'(' * n}word{')' * n}").extract("water")),
    "rule repeats": (1000, lambda n, _: tl.Rules(f"a = /a{{{n}}}/").extract("a" * n)),
    "tagger fields": (200, lambda n, _: tl.Tagger("hmm").fit([["a"] * n], [[f"B-{each}" for each in range(n)]])),
    "topics": (1024, lambda n, _: tl.TopicModel(n, method="lsi").fit(DOCS)),
    "suggestions": (1000, lambda n, _: len(suggest(DOCS, LABELS[:9] + [None] * 21, k=n))),
    "grouped results": (1000, lambda n, _: cluster_results(texts(n, 0)[0], "cats")),
    "window": (1000, lambda n, _: tl.Corpus(["a b a b"]).collocates("a", n)),
    "collocation": (9, lambda n, _: tl.Corpus(["x y " * 20]).collocations(size=n)),
    "archives": (8, nested_archive),
}
PAST = {
    "document": lambda: indexed("a" * ((256 << 20) + 1)),
    "rule steps": lambda: tl.Rules("a = ((word{1000}){1000}){1000}"),
    "groups": lambda: tl.Corpus(["water"] * 2001).split(range(2001)),
    "categories": lambda: tl.Corpus(["water"] * 20_000).counts({f"c{n}": ["water"] for n in range(10_001)}),
    "clusters": lambda: tl.Clusterer(5001).fit(texts(5001, 0)[0]),
    "distance": lambda: tl.Clusterer(3, distance=lambda *_: 1).fit(["water"] * 10_001),
    "kernel SVM": lambda: classify.KernelSVM().fit(np.ones((25_001, 1)), np.arange(25_001) % 2),
    "all pairs": lambda: classify.AllPairs().fit(np.ones((804, 1)), np.arange(804) % 201),
    "bits": lambda: classify.OutputCodes(bits=10**9).fit(np.eye(6), np.arange(6) % 3),
}


@pytest.mark.parametrize("name", AT_AND_PAST)
def test_at_a_limit_and_past_it(name, tmp_path):
    limit, job = AT_AND_PAST[name]
    assert job(limit, tmp_path)
    with pytest.raises(InputError):
        job(limit + 1, tmp_path)


@pytest.mark.parametrize("name", PAST)
def test_past_a_costly_limit(name):
    with pytest.raises(InputError, match=r"\d"):
        PAST[name]()


def test_a_value_that_holds_itself_is_refused():
    index, endless = indexed([{"id": "a", "text": "water"}]), []
    endless.append(endless)
    with pytest.raises(InputError, match="cannot be stored"):
        index.update("a", value=endless)
    with pytest.raises(InputError):
        index.add({"text": "water", "value": endless})
    assert len(index.concordance("water", 10**20, 10**20)) == 1


def test_a_command_that_runs_out_of_memory_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(tl.Index, "open", lambda _: np.empty(1 << 50, np.uint8))
    result = cli("info", tmp_path)
    assert result.code == 1 and "not enough memory" in result.err
