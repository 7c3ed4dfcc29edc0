"""Bare words find what a person sees of a document besides its text, and none of the package's bookkeeping."""

import os
import zipfile
from functools import partial

import pytest

import textlode as tl
from textlode.search import BM25


def found(index, query, **options):
    return sorted(os.path.basename(hit.id) for hit in index.search(query, k=100, **options))  # noqa: PTH119


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "basement" / "papers"
    (root / "house" / "heating").mkdir(parents=True)
    (root / "house" / "heating" / "boiler warranty 2023.txt").write_text("Valid for five years.")
    (root / "shopping.txt").write_text("Eggs and milk.")
    os.utime(root / "shopping.txt", (1e9, 1e9))  # in 2001
    (root / "meter readings.csv").write_text("id,text,date\n1,Gas,1999-05-01\n")
    with zipfile.ZipFile(root / "old.zip", "w") as archive:
        archive.writestr("garden/hedge #2.txt", "Cut in June.")
        archive.writestr("seeds.csv", "id,text\n2,Beans\n")
    return root


def test_files_are_found_by_their_names_and_folders(folder):
    index = tl.Index.create()
    index.sync(tl.read(folder))
    for query in ("warranty", "heating", "house", '"boiler warranty"', "2023", "+boiler +valid"):
        assert found(index, query) == ["boiler warranty 2023.txt"]
    assert found(index, "garden") == found(index, '"hedge 2"') == ["hedge #2.txt"]
    assert found(index, "meter") == found(index, "1999") == ["1"]
    assert found(index, "seeds") == ["2"]
    assert found(index, "basement papers 2001 file") == found(index, "text:warranty") == []
    for query, field in (("warranty", "path"), ("hedge", "id"), ("meter", "path")):
        [hit] = index.search(query)
        assert [hit.snippet[start:stop] for start, stop in hit.snippet.matches] == [query]
        assert hit.fields[field][hit.snippet.offset :].startswith(hit.snippet)
        assert [hit.fields[field][start:stop] for start, stop in hit.highlights[field]] == [query]
    assert not [name for record in [*tl.read(folder), *index.select().to_pylist()] for name in record if name[0] == "_"]
    index.check()


def test_a_moved_file_is_found_by_its_new_name_only(folder):
    index = tl.Index.create()
    index.sync(tl.read(folder / "house" / "heating"))
    assert found(index, "heating") == []
    index.sync(tl.read(folder))
    assert found(index, "heating") == ["boiler warranty 2023.txt"]
    score = index.search("valid")[0].score
    (folder / "house" / "heating" / "boiler warranty 2023.txt").rename(folder / "guarantee.txt")
    index.sync(tl.read(folder))
    assert found(index, "warranty heating") == found(index, "warr*") == []
    assert found(index, "guarantee") == ["guarantee.txt"]
    assert index.search("valid")[0].score == score


def test_cells_are_found_as_written(tmp_path):
    (tmp_path / "bills.csv").write_text(
        "id,text,amount,due,paid,label,language\n"
        "INV-204,Roof,$3128,31 Jan 2024,true,urgent,Klingon\n"
        "77,Door,n/a,2 Feb 2023,false,late,Klingon\n"
    )
    index = tl.Index.create(types={"language": "keyword"})
    index.sync(tl.read(tmp_path / "bills.csv"))
    index.add(
        [{"id": "mail", "text": "Agenda", "people": ["Willy Brandt", "Ada King"], "size": 56, "labels": ["spam"]}]
    )
    index.update("mail", status="answered")
    for query in ("3128", "INV-204", '"31 Jan"', "amount:3128", "amount:>3000"):
        assert found(index, query) == ["INV-204"]
    for query in ("Brandt", '"Ada King"', "56", 'people:"ada king"'):
        assert found(index, query) == found(index, query, ranking=BM25(weights={"text": 2})) == ["mail"]
    assert index.search("Brandt", ranking=BM25(weights={"text": 2}))[0].score > 0
    assert found(index, '"Brandt Ada"') == found(index, "people:Brandt") == []
    assert found(index, "77 true urgent klingon spam answered mail bills n/a") == []
    [hit] = index.search("brandt")
    assert (hit.snippet.field, hit.snippet, hit.snippet.matches) == ("people", "Willy Brandt\nAda King", [(6, 12)])
    assert index.search("brandt agenda")[0].snippet == "Agenda"


def test_other_cells_change_no_score_and_no_likeness():
    texts = ["oil price", "oil and gas price rises", "wheat", "gas"]
    plain, wide = tl.Index.create(), tl.Index.create()
    plain.add([{"id": n, "text": text} for n, text in enumerate(texts)])
    wide.add([{"id": n, "text": text, "tags": ["x", "y"][: n + 1], "n": n % 2} for n, text in enumerate(texts)])
    for ask in (
        *(partial(tl.Index.search, query="oil gas", ranking=name) for name in ("bm25", "tfidf", "rm3", "lsi")),
        partial(tl.Index.similar, id="0"),
    ):
        assert ask(wide).ids == ask(plain).ids
        assert ask(wide).scores == pytest.approx(ask(plain).scores)


def test_a_tables_own_columns_are_found_whatever_they_are_called(tmp_path):
    (tmp_path / "books.csv").write_text(
        "text,path,folder,pages,start,url,links\nEmma,shelf/top,novels,474,1815,example.org,Austen\n"
    )
    index = tl.Index.create()
    index.sync(tl.read(tmp_path / "books.csv"))
    assert index.count_many(["shelf", "novels", "474", "1815", "example", "austen", "books"]) == [1, 1, 1, 1, 1, 1, 0]


def test_passages_and_copies_keep_their_bookkeeping_out(folder):
    index, copy = tl.Index.create(), tl.Index.create()
    index.sync(tl.read(folder, passages=2))
    copy.add(index.select(), types=index.fields)
    assert index.count("warranty") == index.count("folder:house") > 1
    assert index.count("basement p1 0 2001") == copy.count("basement p1 0 2001") == 0
