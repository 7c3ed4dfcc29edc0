import random
from collections import Counter

import pytest

import textlode as tl
from textlode.links import LinkGraph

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
    updated = {}
    tl.Index.create(tmp_path / "x").add([{"id": "plain", "text": "no links"}])
    for _ in range(20):
        index, chosen = tl.Index.open(tmp_path / "x"), draw.sample(names, draw.randint(1, 3))
        if (step := draw.random()) > 0.65 and pages:
            name = draw.choice(sorted(pages))
            new = page(draw.choice(names), *((draw.choice(names), draw.choice(WORDS)) for _ in range(2)))
            values = {field: new[field] for field in draw.sample(["url", "links", "text"], draw.randint(1, 3))}
            index.update(name, **values)
            updated[name], pages[name] = updated.get(name, {}) | values, pages[name] | values
        elif step < 0.2:
            index.delete(chosen)
            updated = {name: values for name, values in updated.items() if name not in chosen}
            pages = {name: doc for name, doc in pages.items() if name not in chosen}
        else:
            new = [
                page(name, *((draw.choice(names), draw.choice(WORDS)) for _ in range(draw.randint(0, 5))))
                for name in chosen
            ]
            changes = index.add(new)
            assert changes.replaced == len(pages.keys() & chosen)
            pages |= {doc["id"]: doc | updated.get(doc["id"], {}) for doc in new}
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


def test_update_brings_the_first_links():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "one"}, {"id": "b", "text": "two"}])
    index.update("a", links=[["http://x.example/b", "zebra"]])
    index.update(["b"], url=["http://x.example/b"])
    assert ids(index.search("zebra")) == ["b"]
    assert [link["id"] for link in index.links("b")["in"]] == ["a"]
    index.update("a", links=None)
    assert not index.search("zebra") and not index.links("b")["in"]


def test_an_updated_url_moves_with_a_renamed_file(tmp_path):
    (tmp_path / "old.txt").write_text("a manual")
    index = tl.Index.create()
    index.add([page("a", ("b", "zebra"))])
    index.sync(tl.read(tmp_path))
    index.update(index.search("manual")[0].id, url="http://x.example/b")
    (tmp_path / "old.txt").rename(tmp_path / "new.txt")
    index.sync(tl.read(tmp_path))
    assert [hit.id[-7:] for hit in index.search("zebra")] == ["new.txt"]


def test_url_and_links_in_another_letter_case():
    index = tl.Index.create()
    index.add([{"id": "a", "URL": "http://x.example/a", "text": "one", "Links": [["b", "zebra"]]}, page("b")])
    assert ids(index.search("zebra")) == ["b"]
    assert [link["url"] for link in index.links("b")["in"]] == ["http://x.example/a"]


def test_ids_from_a_column_of_floats_and_a_blank_url():
    docs = [{"id": 1.0, "text": "cites", "links": 2.0}, {"id": 2.0, "url": " ", "text": "cited", "links": float("nan")}]
    index = tl.Index.create()
    index.add(docs)
    assert LinkGraph.of(docs).targets.tolist() == [1]
    assert [link["id"] for link in index.links(2)["in"]] == ["1"]


def test_links_written_as_json_in_a_cell(tmp_path):
    (tmp_path / "pages.csv").write_text('id,text,links\na,one,"[[""b"", ""zebra""]]"\nb,two,\n')
    index = tl.Index.create()
    index.add(tl.read(tmp_path / "pages.csv"))
    assert ids(index.search("anchors:zebra")) == ["b"]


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
