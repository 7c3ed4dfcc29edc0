import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import textlode as tl
from textlode.core.errors import InputError
from textlode.knowledge import Ontology, merging
from textlode.knowledge.merging import Mention, merge

ONTOLOGY = """
classifier = "pages.model"
extractors = ["site.rules"]

[classes.person.attributes]
email = { key = true }
phone = { many = true }
[classes.faculty]
parent = "person"
[classes.student]
parent = "person"
[classes.course]
attributes.name = { in = "title" }

[relations.teaches]
from = "faculty"
to = "course"
anchor = ["teach"]
[relations.taught_by]
from = "course"
to = "person"
field = "lecturer.name"
[relations.advised_by]
from = "student"
to = "faculty"
examples = "advisors.csv"
"""
WORDS = {"faculty": "professor tenure", "student": "thesis graduate", "course": "syllabus exam", "other": "menu soup"}
STUDENTS = ["Al Aho", "Bo Bell", "Cy Cole", "Di Dunn", "Ed Egan", "Flo Fox"]


def page(id, kind, title, text="", **links):
    links = [[f"http://cs.example/{target}", anchor] for target, anchor in links.items()]
    return {"id": id, "url": f"http://cs.example/{id}", "title": title, "text": f"{text} {WORDS[kind]}", "links": links}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = [
        page("ada", "faculty", "Ada Byron's Home Page", "ada@cs.example 607-555-0101", c1="I teach", c2="see also"),
        page("ada2", "faculty", "Byron, Ada", "607-555-0102 607-555-0103"),
        page("kim", "faculty", "Kim Lee"),
        page("c1", "course", "Logic 1", "Lecturer: A. Byron,"),
        page("c2", "course", "Logic 2", "Lecturer: Guest Speaker,"),
        page("lunch", "other", "Lunch"),
    ]
    for n, name in enumerate(STUDENTS):
        advisor, friend = ("ada", "kim") if n % 2 else ("kim", "ada")
        pages.append(page(f"s{n}", "student", name, **{advisor: "my advisor", friend: "a friend"}))
    Path("pages.jsonl").write_text("\n".join(map(json.dumps, pages)))
    Path("site.toml").write_text(ONTOLOGY)
    Path("site.rules").write_text('lecturer = "lecturer:" name:(capitalized "."? capitalized)')
    Path("advisors.csv").write_text("From,To\ns0,kim\ns1,http://cs.example/ada/\ns2,kim\ns3,ada\n")
    examples = [(f"{words} {n}", kind) for kind, words in WORDS.items() for n in range(10)]
    tl.Classifier().fit(*zip(*examples, strict=True)).save("pages.model")


def query(sql):
    with closing(sqlite3.connect("site.db")) as database:
        return sorted(database.execute(sql))


def test_a_site_becomes_a_database(site, cli):
    counts = {row["name"]: row["count"] for row in cli("kb", "site.db", "site.toml", "pages.jsonl", "--json").rows()}
    assert (counts["person"], counts["faculty"], counts["student"], counts["course"]) == (9, 2, 6, 2)
    assert query("SELECT id FROM pages WHERE entity IS NULL") == [("lunch",)]
    assert query("SELECT count(DISTINCT entity) FROM pages WHERE id LIKE 'ada%'") == [(1,)]
    assert query("SELECT value, page, start FROM attributes WHERE attribute = 'phone'") == [
        ("607-555-0101", "ada", 15),
        ("607-555-0102", "ada2", 0),
        ("607-555-0103", "ada2", 13),
    ]
    assert query("SELECT * FROM facts WHERE predicate IN ('teaches', 'taught_by')") == [
        ("Ada Byron", "teaches", "Logic 1", "ada", "link", 1.0),
        ("Logic 1", "taught_by", "Ada Byron", "c1", "site.rules", 1.0),
        ("Logic 2", "taught_by", "Guest Speaker", "c2", "site.rules", 1.0),
    ]
    learnt = query("SELECT subject, object, method FROM facts WHERE predicate = 'advised_by' AND page > 's3'")
    assert [row[:2] for row in learnt] == [("Ed Egan", "Kim Lee"), ("Flo Fox", "Ada Byron")]
    assert learnt[0][2].startswith("advised_by(A, B) :- link_to(A, B), ")
    assert query("PRAGMA foreign_key_check") == []
    assert cli("kb", "site.db", "site.toml", "pages.jsonl").code == 0


def test_known_classes_need_no_classifier_and_pages_need_no_links(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ontology = Ontology(
        {"label": "Kind", "classes": {"firm": {}}, "relations": {"owns": {"from": "firm", "to": "firm"}}}
    )
    tl.build_knowledge_base("site.db", ontology, [{"id": "a", "text": "", "kind": "Firm"}, {"id": "b", "kind": None}])
    assert query("SELECT id, class, method FROM pages") == [("a", "firm", "label"), ("b", None, None)]


def test_another_file_is_never_replaced(site, cli):
    query("CREATE TABLE mine (a)")
    assert "not a textlode knowledge base" in cli("kb", "site.db", "site.toml", "pages.jsonl").err
    assert query("SELECT name FROM sqlite_master") == [("mine",)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('parent = "person"', 'parent = "people"', "parent of faculty: 'people'"),
        ('parent = "person"', 'parent = "faculty"', "its own ancestor"),
        ("phone =", "fax =", "extractor field for person.fax"),
        ("many = true", 'many = "yes"', "true or false"),
        ("anchor =", "anchors =", "setting in relations.teaches: 'anchors'"),
        ('to = "course"', "", "relations.teaches.to"),
        ('to = "course"', "to = course", "line 17"),
        ('classifier = "pages.model"', "", "Name a page classifier"),
    ],
)
def test_a_mistake_in_the_ontology_is_named(site, old, new, message):
    Path("site.toml").write_text(ONTOLOGY.replace(old, new))
    with pytest.raises(InputError, match=f"site.toml: .*{message}"):
        Ontology.read("site.toml")


def person(name, email=None, site="cs", kind="person"):
    return Mention(name, (kind,), site, frozenset({("email", email)} if email else ()), is_page=True)


@pytest.mark.parametrize(
    ("mentions", "entities"),
    [
        ([person("Jonathan Li"), person("Prof. J. Li"), person("LI, Jonathan Q.")], 1),
        ([person("José Schneider"), person("Jose Schnieder")], 1),
        ([person("Ada Byron", "a@x"), person("A. Byron", "a@x", site="maths")], 1),
        ([person("John Smith"), person("Jane Smith"), person("J. Smith")], 3),
        ([person("John Smith", "a@x"), person("John Smith", "b@x")], 2),
        ([person("John Smith"), person("John Smith", site="maths")], 2),
        ([person("John Smith"), person("John Smith", kind="project")], 2),
        ([person("John Smith"), person("John Smith Jr")], 2),
        ([person("Ada Byron", "web@x"), person("Kim Lee", "web@x")], 2),
        ([person("Home Page"), person("Home Page"), person(""), person("")], 4),
        ([person("Course 101 Logic"), person("Course 102 Logic")], 2),
    ],
)
def test_merging(mentions, entities):
    assert len(set(merge(mentions))) == len(set(merge(mentions[::-1]))) == entities


@pytest.mark.parametrize(
    "change", ["CREATE TABLE notes (note)", "ALTER TABLE entities ADD COLUMN notes", "UPDATE entities SET name = 'Ann'"]
)
def test_building_again_never_drops_what_a_user_added(tmp_path, change):
    path, pages = tmp_path / "my #1?.db", [{"id": "a", "text": "Hi", "kind": "person"}]
    ontology = Ontology({"label": "kind", "classes": {"person": {}}})
    assert tl.build_knowledge_base(path, ontology, pages) == tl.build_knowledge_base(path, ontology, pages)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(change)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"would lose.*(notes|edited rows)"):
        tl.build_knowledge_base(path, ontology, pages)
    assert path.read_bytes() == before


def test_titles_that_end_alike_are_not_all_compared(monkeypatch):
    draw, compared, same_name = random.Random(0), [], merging.same_name
    names = [("a" + "".join(draw.choices("bcdefghijklmnop", k=7)), "acme", "university") for _ in range(300)]
    names += [("a", "university"), (names[0][0][:-1], "university"), (names[1][0], "universty")]
    monkeypatch.setattr(merging, "same_name", lambda *pair: compared.append(pair) or same_name(*pair))
    near = merging._neighbours(names)
    assert all(set(near[name]) == {other for other in names if same_name(name, other)} for name in names)
    assert len(compared) < 5 * len(names)


def test_titles_that_differ_only_inside_are_not_all_compared(monkeypatch):
    draw, compared, same_name = random.Random(0), [], merging.same_name
    names = [("notes", "about", "".join(draw.choices("abcdefgh", k=8)), "acme") for _ in range(300)]
    monkeypatch.setattr(merging, "same_name", lambda *pair: compared.append(pair) or same_name(*pair))
    assert len(merging._neighbours(names)) == len(names) > len(compared)


def test_canopies_miss_no_name_that_agrees():
    draw, long = random.Random(0), "abcdefghijklmnopqrstuvwxyz"
    words = ["j", "m", "jo", "johnson", "jonhson", "johnsons", "hohnson", "mary", "7", "8", long, long[1:], f"b{long}"]
    names = list({tuple(draw.choices(words, k=draw.randint(1, 4))) for _ in range(500)})
    near = merging._neighbours(names)
    assert all(sorted(near[name]) == sorted(o for o in names if merging.same_name(name, o)) for name in names)
