import pytest
from sample_files import zipped

import textlode as tl
from textlode.documents.batches import to_table

TOPICS = ["pumps", "valves", "hoses", "seals", "filters"]
FOOTER = "Copyright Acme Waterworks. All rights are reserved."


def page(topic, footer=FOOTER):
    menu = "".join(f"<li><a href=/{other}.html>Our {other} range</a>" for other in ("new", "old"))
    body = f"<h1 id={topic}>{topic}</h1><p>All on {topic}.<h2>Care</h2><p>Clean {topic}.<p>Price:<p>Ask for {topic}."
    return f"<div>Acme<ul>{menu}</ul></div>{body}<nav><h4>After {topic}</h4></nav><div>{footer}</div>"


def body(topic):
    return f"{topic}\n\nAll on {topic}.\n\nCare\n\nClean {topic}.\n\nPrice:\n\nAsk for {topic}."


@pytest.fixture
def site(write, tmp_path):
    for topic in TOPICS:
        write(f"site/{topic}/index.html", page(topic))
    return tmp_path / "site"


@pytest.mark.parametrize("passages", [0, 50])
def test_menus_and_footers_are_searchable_but_are_not_text(site, passages):
    index = tl.Index.create()
    index.sync(tl.read(site, passages=passages))
    assert "\n\n".join(index.select()["text"].to_pylist()) == "\n\n".join(map(body, sorted(TOPICS)))
    assert index.count('"acme waterworks"') == index.count("range") == len(TOPICS)
    assert "waterworks" not in tl.Vectorizer().fit(index).get_feature_names_out()
    assert not passages or index.search('"clean pumps"')[0].fields["section"] == "pumps > Care"


def test_archives_and_records_are_sites_too(write):
    archive = write("site.zip", zipped({f"{topic}.html": page(topic) for topic in TOPICS}))
    records = [{"url": f"https://acme.example/{topic}", "html": page(topic)} for topic in TOPICS]
    for documents in (tl.read(archive), records):
        assert sorted(to_table(documents)["text"].to_pylist()) == sorted(map(body, TOPICS))


def test_each_site_in_a_folder_has_its_own(write, tmp_path):
    for name in ("a", "b"):
        for topic in TOPICS:
            write(f"dump/{name}/{topic}.html", page(topic, f"Site {name}").replace("Acme", name).replace("Our", name))
    assert [each["text"] for each in tl.read(tmp_path / "dump")] == list(map(body, sorted(TOPICS))) * 2


def test_classes_copies_and_versions_keep_their_common_text(write, tmp_path):
    for number in range(4):
        write(f"classes/bills/{number}.html", f"<p>Please pay<p>Bill {number}")
        write(f"classes/notes/{number}.html", f"<p>Please read<p>Note {number}")
        write(f"copies/{number}.html", page("pumps"))
        write(f"versions/{number}.html", f"<p>{'Long prose. ' * 200}<p>Version {number}")
    assert not any("margins" in each for name in ("classes", "copies", "versions") for each in tl.read(tmp_path / name))


def test_a_page_read_alone_by_a_sync_is_as_in_a_fresh_index_and_keeps_its_label(site, write):
    index, fresh = tl.Index.create(), tl.Index.create()
    index.sync(tl.read(site, passages=4, overlap=0))
    index.update([index.search('"clean pumps"')[0].id], label="kept")
    write("site/pumps/index.html", page("pumps").replace("<h2>", "<h2>News</h2><p>Cheaper now.<h2>"))
    write("site/taps/index.html", page("taps"))
    index.sync()
    fresh.sync(tl.read(site, passages=4, overlap=0))
    assert sorted(index.select()["text"].to_pylist()) == sorted(fresh.select()["text"].to_pylist())
    assert index.select("label:kept")["text"].to_pylist() == ["Care\n\nClean pumps.\n\nPrice:"]


def test_overlap_is_remembered_and_a_new_one_splits_again(write):
    index, path = tl.Index.create(), write("a.txt", "One a. Two b. Three c. Four d.")
    index.sync(tl.read(path, passages=4))
    index.sync(tl.read(path, overlap=2))
    index.sync(reread=True)
    assert index.select()["text"].to_pylist() == ["One a. Two b.", "Two b. Three c.", "Three c. Four d."]


def test_the_first_pages_lose_their_menus_once_there_are_enough_to_tell(write, tmp_path):
    index, read = tl.Index.create(), []
    for topic in TOPICS[:4]:
        write(f"site/{topic}.html", page(topic))
        read.append(index.sync(tl.read(tmp_path / "site")).read)
    assert (read, sorted(index.select()["text"].to_pylist())) == ([1, 1, 3, 1], sorted(map(body, TOPICS[:4])))
