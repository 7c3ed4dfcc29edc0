import random
from collections import Counter

import pytest

import textlode as tl

WORDS = ["alpha", "beta", "gamma", "delta", "naïve café", ""]


def page(name, *links, **fields):
    pairs = [[f"http://x.example/{target}", anchor] for target, anchor in links]
    return {"id": name, "url": f"http://x.example/{name}", "text": f"page {name}", "links": pairs} | fields


def expected(pages, name):
    url = pages[name]["url"]
    counts = Counter(
        text for other in pages.values() if other["url"] != url for to, text in other["links"] if to == url and text
    )
    return Counter({text: count.bit_length() for text, count in counts.items()})


def ids(hits):
    return sorted(hit.id for hit in hits)


@pytest.mark.parametrize("seed", range(4))
def test_anchors_follow_any_run_of_changes(seed, tmp_path):
    draw, pages, names = random.Random(seed), {}, [f"p{number}" for number in range(8)]
    tl.Index.create(tmp_path / "x").add([{"id": "plain", "text": "no links"}])
    for _ in range(15):
        index, chosen = tl.Index.open(tmp_path / "x"), draw.sample(names, draw.randint(1, 3))
        if draw.random() < 0.3:
            index.delete(chosen)
            pages = {name: doc for name, doc in pages.items() if name not in chosen}
        else:
            new = [
                page(name, *((draw.choice(names), draw.choice(WORDS)) for _ in range(draw.randint(0, 5))))
                for name in chosen
            ]
            changes = index.add(new)
            assert changes.replaced == len(pages.keys() & chosen)
            pages |= {doc["id"]: doc for doc in new}
        assert len(index) == len(pages) + 1
        assert {name: Counter(index.get(name).get("anchors", ())) for name in pages} == {
            name: expected(pages, name) for name in pages
        }
        assert ids(index.search("alpha", 20)) == sorted(name for name in pages if expected(pages, name)["alpha"])
    fresh = tl.Index.create()
    fresh.add([{"id": "plain", "text": "no links"}, *pages.values()])
    scores = [{hit.id: hit.score for hit in each.search("alpha beta page", 20)} for each in (index, fresh)]
    assert scores[0] == pytest.approx(scores[1])
    assert "anchors_2" not in index.fields
    index.check()


def test_a_folder_of_pages_indexed_again(tmp_path, cli):
    site, index = tmp_path / "site", tmp_path / "site.lode"
    (site / "my docs").mkdir(parents=True)
    (site / "my docs" / "index.html").write_text("<title>Manual</title><p>How it works")
    (site / "home.html").write_text('<a href="my%20docs/#top">handbook</a>')

    def found(query):
        assert cli("index", index, site).code == 0
        return [row["id"].rpartition("/")[2] for row in cli("search", index, query, "--json").rows()]

    assert found("anchors:handbook") == ["index.html"]
    (site / "home.html").write_text('<a href="my docs/index.html">the instructions</a>')
    assert (found("handbook"), found("anchors:instructions")) == ([], ["index.html"])
    (site / "home.html").unlink()
    assert found("instructions") == []


def test_a_page_that_was_there_first_gets_anchors_and_keeps_its_updates():
    index = tl.Index.create()
    index.add([{"id": "a", "url": "https://X.example:443/a/", "text": "one"}])
    index.update("a", label="kept")
    index.add([page("b", ("a", "zebra"))])
    assert ids(index.search("anchors:zebra")) == ["a"]
    assert index.get("a")["label"] == "kept"
    index.add([index.get("a") | {"text": "two"}])
    index.delete("b")
    assert not {"anchors", "anchors_2"} & index.get("a").keys()


def test_a_field_of_that_name_is_not_lost():
    index = tl.Index.create()
    index.add(
        [{"id": "news", "text": "tonight", "anchors": "Kim"}, page("a", anchors="mine"), page("b", ("a", "zebra"))]
    )
    assert index.get("news")["anchors"] == "Kim"
    assert (index.get("a")["anchors"], index.get("a")["anchors_2"]) == (["zebra"], "mine")


def test_an_index_with_no_links_stores_nothing_for_them():
    index = tl.Index.create()
    index.add([{"id": "a", "url": "http://x.example/a", "text": "one"}])
    assert not index.snapshot.attachments and "anchors" not in index.fields
    assert index.links("a") == {"in": [], "out": []}


def test_links_in_and_out():
    index = tl.Index.create()
    index.add([page("a", ("b", "to b"), ("gone", "away"), title="A"), page("b")])
    assert index.links("b")["in"] == [{"id": "a", "title": "A", "url": "http://x.example/a", "anchor": "to b"}]
    assert [(link["id"], link["url"]) for link in index.links("a")["out"]] == [
        ("b", "http://x.example/b"),
        (None, "http://x.example/gone"),
    ]
    papers = tl.Index.create()
    papers.add([{"id": "1", "text": "cites", "links": ["2"]}, {"id": "2", "text": "cited"}])
    assert [link["id"] for link in papers.links(2)["in"]] == ["1"]
