import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textlode as tl
from textlode.core.errors import InputError
from textlode.kernels.strings import Strings
from textlode.links import LinkGraph
from textlode.links.addresses import address, path_words, site
from textlode.links.parsing import parse


def edges(graph):
    return list(zip(graph.sources.tolist(), graph.targets.tolist(), graph.anchors.tolist(), strict=True))


@pytest.mark.parametrize(
    "url", ["HTTPS://A.Example:443/~kim", "http://a.example:80/%7Ekim/", " http://a.example./~kim/index.html#top"]
)
def test_spellings_of_one_address(url):
    assert address(url) == address("http://a.example/~kim")


@pytest.mark.parametrize("url", ["http://a.example/~Kim", "http://a.example:8080/~kim", "http://a.example/~kim?p=2"])
def test_other_addresses(url):
    assert address(url) != address("http://a.example/~kim")


def test_sites_and_path_words():
    assert [site(f"http://{host}/x") for host in ("www.cs.a.edu:81", "www.b.ac.uk")] == ["a.edu", "b.ac.uk"]
    assert path_words("http://a.example/~kim/cs101").split() == ["tilde", "kim", "cs000"]
    assert path_words("file:///pages/student/1.html") == path_words("student-1") == ""


@given(st.lists(st.lists(st.tuples(st.text(), st.text()), max_size=4), max_size=4), st.booleans())
def test_the_scanner_reads_what_json_wrote(pages, ascii_only):
    found = parse(
        Strings.of([json.dumps(links, ensure_ascii=ascii_only, indent=ascii_only or None) for links in pages])
    )
    targets, texts = found.targets.strings.take(found.spelling), found.texts.strings.take(found.wording)
    assert list(zip(targets.tolist(), texts.tolist(), strict=True)) == [link for links in pages for link in links]
    assert np.diff(found.starts).tolist() == list(map(len, pages))


@pytest.mark.parametrize(
    "links",
    [["b", "c"], "b; c", "b,c", '["b", "c"]', [["b"], ["c", None, 3]], [{"url": "b"}, {"href": "c"}, {}, None, 2.5]],
)
def test_ways_to_write_links(links):
    graph = LinkGraph.of([{"id": "a", "Links": links}, {"id": "b"}, {"id": "c"}])
    assert edges(graph) == [(0, 1, ""), (0, 2, "")]


def test_relative_repeated_and_outside_links():
    links = [["../c/", "one"], ["/c", "two"], ["#top", "self"], ["http://[bad", "bad"], ["/gone", "away"], ["b", "b"]]
    graph = LinkGraph.of(
        [
            {"url": "http://x.example/d/a", "links": links},
            {"url": "http://x.example/d/b"},
            {"url": "http://x.example/c"},
            {},
        ]
    )
    assert edges(graph) == [(0, 2, "one"), (0, 2, "two"), (0, 1, "b")]
    assert graph.matrix.indices.tolist() == [2, 1]
    assert graph.anchor_texts().tolist() == ["", "b\n", "one\ntwo\n", ""]


def test_a_menu_does_not_drown_other_anchors():
    pages = [{"id": str(n), "links": [["0", "home" if n > 1 else "about us"]]} for n in range(102)]
    assert LinkGraph.of(pages).anchor_texts()[0] == "home\n" * 7 + "about us\n"


def test_parts_join_into_the_whole():
    random = np.random.default_rng(0)
    pages = [
        {"id": str(n), "links": [[str(to), f"t{to % 3}"] for to in random.integers(30, size=3)]} for n in range(20)
    ]
    whole = LinkGraph.of(pages)
    assert edges(whole.take(np.arange(8)).compact().joined(LinkGraph.of(pages[8:]))) == edges(whole)


def test_html_records():
    pages = [
        {"url": "http://x.example/", "html": "<a href=b.html>The <b>B</b></a>"},
        {"url": "http://x.example/b.html", "html": "b"},
    ]
    assert edges(LinkGraph.of(pages)) == [(0, 1, "The B")]
    with pytest.raises(InputError, match="needs links"):
        tl.Classifier("collective").fit(["one", "two"], ["a", "b"])
