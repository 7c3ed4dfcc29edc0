"""The tools as plain calls: citations, reading, paging, sizes, and which ranking answers."""

import random
import threading

import pytest
from encoders.tiny_models import Tiny

import textlode as tl
from textlode.api import answers, readiness
from textlode.api.assistant import Assistant
from textlode.core.errors import InputError
from textlode.core.values import json_line
from textlode.encoders import sources
from textlode.search.rankings.meaning import embeddings

PAGE = """<title>Pumps</title><h1 id=top>Pumps</h1><p>General words.</p>
<h2 id=care>Care</h2><p>Grease the bearing.</p><h2 id=faults>Faults</h2><p>A rattle means cavitation.</p>"""


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Rankings settle before the first answer, however slow the machine."""
    monkeypatch.setattr(readiness, "GRACE", 600)


def book(seed):
    """A text in which each sentence has a word of its own, with that word's page and section."""
    chance, text, places, page, section = random.Random(seed), "", {}, 1, None
    for number in range(80):
        if not chance.randrange(8):
            breaks = chance.randint(1, 2)
            text, page = text + "\f" * breaks, page + breaks
        if not chance.randrange(9):
            text += f"\n\n# Part {number}\n\n"
            section = f"Part {number}"
        text += f"The w{number}x {'is très long ' * chance.randrange(3)}here.{chance.choice([' ', '  ', chr(10)])}"
        places[f"w{number}x"] = page, section
    return {"id": "book", "text": text.strip(" \n"), "pages": page}, places


@pytest.mark.parametrize("passages", [None, 25])
@pytest.mark.parametrize("seed", range(4))
def test_hits_and_reading_agree_with_the_text_itself(seed, passages):
    record, places = book(seed)
    index = tl.Index.create()
    index.add(record, passages=passages)
    tools, text = Assistant(index, "bm25"), record["text"]
    for word, (page, section) in places.items():
        hit = tools.search(word, length=60)["hits"][0]
        assert word in hit["snippet"] and (hit["page"], hit.get("section")) == (page, section)
        around = tools.read(hit["id"], around=hit.get("around"), length=400)
        assert word in around["text"] and around.get("section") == section
        assert around["text"].split() == text[around["start"] : around["end"]].split()
        assert word in tools.read("book", page=page, length=9999)["text"].split("\f")[0]
    pieces = [tools.read("book", length=170)]
    while "next_start" in pieces[-1]:
        pieces.append(tools.read("book", start=pieces[-1]["next_start"], length=170))
    assert "".join(own["text"] for own in pieces).split() == text.split()
    assert [text[start:].split("\n")[0] for _, start in pieces[0]["sections"]] == [
        line for line in text.split("\n") if line.startswith("# ")
    ]


@pytest.mark.parametrize("passages", [None, 50])
def test_a_page_is_cited_by_its_path_or_url_and_its_anchor(tmp_path, passages):
    (path := tmp_path / "pumps.html").write_text(PAGE)
    local, remote = tl.Index.create(), tl.Index.create()
    local.add(tl.read(path, passages=passages))
    remote.add({"html": PAGE, "url": "https://example.org/pumps"}, passages=passages)
    cited = {"title": "Pumps", "section": "Pumps > Faults"}
    for index, place in (
        (local, {"path": str(path), "anchor": "faults"}),
        (remote, {"url": "https://example.org/pumps#faults"}),
    ):
        assert Assistant(index, "bm25").search("cavitation")["hits"][0].items() >= (cited | place).items()


def test_a_question_is_plain_words_and_a_filter_is_not():
    index = tl.Index.create()
    index.add([{"id": "a", "text": "rye bread", "year": 2020}, {"id": "b", "text": "rye whisky", "year": 2021}])
    tools = Assistant(index, "bm25")

    def ids(*arguments, **options):
        return [hit["id"] for hit in tools.search(*arguments, **options)["hits"]]

    assert ids('"whisky rye" -bread NOT year:2020 (') == ["a", "b"]
    assert ids("rye", "NOT bread") == ids("", {"year": 2021}) == ids("*", '"rye whisky"') == ["b"]
    assert ids("rye", sort="-year") == ["b", "a"]
    assert tools.search("whiskey")["did_you_mean"] == "whisky"


def test_a_match_in_a_cell_is_shown_beside_the_text():
    index = tl.Index.create()
    index.add({"text": "Dredging, as agreed", "payee": "Velmora", "sum": 5})
    (hit,) = Assistant(index, "bm25").search("velmora", fields=["sum"])["hits"]
    assert (hit["snippet"], hit["fields"]) == ("Dredging, as agreed", {"sum": 5, "payee": "Velmora"})


def test_pages_of_bounded_size_hold_everything_once(monkeypatch):
    monkeypatch.setattr(answers, "ANSWER_LENGTH", 3000)
    index = tl.Index.create()
    index.add(
        [{"id": n, "title": "t" * 5000, "text": f"rye {n} " * 300, "kind": f"{n}" * 90, f"f{n}": n} for n in range(90)]
    )
    tools = Assistant(index, "bm25")

    def everything(name, call):
        answers = [call(0)]
        while "next_offset" in answers[-1]:
            answers.append(call(answers[-1]["next_offset"]))
        assert len(answers) > 1 and max(len(json_line(own)) for own in answers) < 3300
        return [row for own in answers for row in own[name]]

    hits = everything("hits", lambda offset: tools.search("rye", k=50, offset=offset))
    assert [hit["id"] for hit in hits] == index.search("rye", 90).ids
    hits = everything("hits", lambda offset: tools.search("rye", k=2, offset=offset, one_per="kind"))
    assert [hit["id"] for hit in hits] == index.search("rye", 90, collapse="kind").ids
    values = everything("values", lambda offset: tools.count(by="kind", k=99, offset=offset))
    assert dict(values) == index.search("*").facets("kind")
    fields = everything("fields", lambda offset: tools.describe(offset=offset))
    assert [field["name"] for field in fields] == list(index.fields)
    assert hits[0]["title"].endswith("…") and tools.read("3", field="title", length=9999)["text"] == "t" * 5000


def test_passages_are_counted_and_compared_as_documents():
    index = tl.Index.create()
    index.add([{"id": id, "text": "Rye bread rises. " * 9} for id in "abc"], passages=6)
    index.add({"id": "whole", "body": "Rye bread, in one piece"})
    tools = Assistant(index, "bm25")
    assert tools.count("rye") == {"count": len(index), "whole_documents": 4}
    assert sorted(hit["id"].split("#")[0] for hit in tools.similar("a#p2")["hits"]) == ["b", "c", "whole"]
    assert tools.read("whole")["text"] == "Rye bread, in one piece"
    with pytest.raises(InputError, match="a#p1"):
        tools.similar("a")


def embedded(tmp_path):
    (tmp_path / "model").mkdir()
    index = tl.Index.create(tmp_path / "i.lode")
    index.add(["rye bread", "pea soup", "rye whisky"])
    index.embed(Tiny(tmp_path / "model").folder)
    return index


def test_no_call_waits_for_new_documents_to_be_embedded(tmp_path, monkeypatch):
    writer = embedded(tmp_path)
    tools = Assistant(tl.Index.open(writer.path))
    assert tools.search("rye")["ranking"] == "hybrid"
    allowed, embed = threading.Event(), embeddings.embed_documents
    monkeypatch.setattr(embeddings, "embed_documents", lambda *given: allowed.wait() and embed(*given))
    writer.add({"id": "new", "text": "oat cake"})
    try:
        answer = tools.search("oat")
        assert (answer["ranking"], answer["hits"][0]["id"]) == ("blend", "new")
        assert "1 new document" in tools.describe()["note_on_ranking"]
    finally:
        allowed.set()
    tools._readiness.job.wait()
    assert tools.search("oat")["ranking"] == "hybrid"
    assert not writer.refresh()


def test_a_model_is_never_downloaded(tmp_path, monkeypatch):
    index, asked = embedded(tmp_path), []
    stored = index.searcher.open_embeddings()
    stored.revise(model="someone/absent", revision="0" * 40)
    stored.save(strict=True)
    monkeypatch.setattr(sources, "_download", lambda *given: asked.append(given))
    tools = Assistant(tl.Index.open(index.path))
    assert tools.search("rye")["ranking"] == "blend"
    assert "someone/absent is not downloaded" in tools.describe()["note_on_ranking"] and not asked


def test_a_large_index_gets_blend_only_if_it_has_its_space(tmp_path, monkeypatch):
    monkeypatch.setattr(readiness, "SLOW_TOKENS", 1)
    index = tl.Index.create(tmp_path / "i.lode")
    assert Assistant(index).search("rye") == {"ranking": "bm25", "total": 0, "hits": []}
    index.add(["rye bread", "pea soup"])
    assert Assistant(index).search("rye")["ranking"] == "bm25"
    index.search("rye", ranking="blend")
    assert Assistant(tl.Index.open(index.path)).search("rye")["ranking"] == "blend"
