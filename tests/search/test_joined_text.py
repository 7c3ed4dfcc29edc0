"""A word counts once, however a table names its columns."""

import csv
import json
import random

import numpy as np
import pytest
from naive_search import random_words

import textlode as tl
from textlode.api.writing import write as export
from textlode.search import BM25

QUERIES = ["oil", "price rise", "pri*", "cart~1", "+the +gas", "runner -cat"]


def prose(rng, count=60):
    return [
        (f"t{number}", " ".join(random_words(rng, rng.randint(0, 5))), " ".join(random_words(rng, rng.randint(4, 14))))
        for number in range(count)
    ]


def table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def indexed(docs, **options):
    types = options.pop("types", None)
    index = tl.Index.create(language="english", **options)
    index.add(docs, types=types)
    index.check()
    return index


def scores(index, query, **options):
    return {hit.id: pytest.approx(hit.score, rel=1e-5) for hit in index.search(query, 1000, **options)}


def joined(*parts):
    return "\n\n".join(filter(None, parts))


def assert_alike(index, expected, queries=QUERIES):
    for query in [*queries, *(f"text:{word}" for word in ("oil", "pri*", "cart~1"))]:
        assert scores(index, query) == scores(expected, query), query
        lines = [
            sorted((line.id, line.field, line.match) for line in own.concordance(query, None))
            for own in (index, expected)
        ]
        assert lines[0] == lines[1], query


@pytest.fixture
def rows():
    return prose(random.Random(1))


@pytest.fixture
def tickets(tmp_path, rows):
    return table(tmp_path / "tickets.csv", ["id", "subject", "message"], rows)


@pytest.fixture
def plain(rows):
    return indexed([{"id": id, "text": joined(subject, message)} for id, subject, message in rows])


def test_a_table_scores_alike_whatever_its_column_is_called(tmp_path, rows):
    short = [(id, message) for id, _, message in rows]
    index = indexed(tl.read(table(tmp_path / "a.csv", ["id", "message"], short)))
    expected = indexed(tl.read(table(tmp_path / "b.csv", ["id", "text"], short)))
    assert_alike(index, expected, [*QUERIES, '"the of"', '"of the"~2', 'text:"the of"', 'text:"of the"~2'])
    assert scores(index, "message:oil") == scores(expected, "text:oil")
    for ranking in ("tfidf", "bir", "rm3"):
        assert scores(index, "oil cat", ranking=ranking) == scores(expected, "oil cat", ranking=ranking)
    assert index.similar("t3").ids == expected.similar("t3").ids
    assert index.get("t0") == {"id": "t0", "message": short[0][1], "text": short[0][1]}
    assert index.select().column_names == ["id", "message", "text"]
    for query in ("oil", "text:oil"):
        hit, other = index.search(query)[0], expected.search(query)[0]
        assert hit.highlights == other.highlights
        assert (hit.snippet, hit.snippet.matches) == (other.snippet, other.snippet.matches)


@pytest.mark.parametrize(
    "way",
    [
        lambda path: tl.read(path),
        lambda path: tl.read(path, text=["message", "subject"]),
        lambda path: list(tl.read(path)),
        lambda path: tl.read(path).to_arrow(),
        lambda path: indexed(tl.read(path)).select(),
        lambda path: (
            export(indexed(tl.read(path)).select(), path.with_name("out.csv")) or tl.read(path.with_name("out.csv"))
        ),
    ],
)
def test_a_joined_text_counts_once_however_it_comes(tickets, plain, rows, way):
    index = indexed(way(tickets))
    assert_alike(index, plain)
    apart = indexed([{"id": id, "subject": subject, "message": message} for id, subject, message in rows])
    for query in ("subject:oil", "message:oil", 'message:"the of"', 'message:"of the"~2', '"the of"', "subject:pri*"):
        assert scores(index, query) == scores(apart, query), query


def test_a_match_is_shown_in_the_text_unless_the_query_names_its_field(tickets, plain):
    index = indexed(tl.read(tickets))
    assert index.concordance("the oil", None, keep_stop_words=True) == plain.concordance(
        "the oil", None, keep_stop_words=True
    )
    for hit in index.search("oil cat", 100):
        assert hit.snippet.field == "text"
        assert hit.fields["text"][hit.snippet.offset :].startswith(hit.snippet)
    assert {line.field for line in index.concordance("message:oil")} == {"message"}
    twice = indexed({"id": "a", "subject": "Hi", "message": "Hi\n\nyou", "text": "Hi\n\nyou\n\nHi"})
    assert twice.search("hi")[0].highlights == {"text": [(0, 2), (9, 11)]}


def test_text_reaches_the_parts_of_joined_documents_alone(tickets, rows):
    others = [{"id": f"o{id}", "text": text, "message": other} for id, other, text in prose(random.Random(2))]
    index = indexed(tl.read(tickets))
    index.add(others)
    texts = {id: [subject, message] for id, subject, message in rows} | {own["id"]: [own["text"]] for own in others}
    messages = {id: [message] for id, _, message in rows} | {own["id"]: [own["message"]] for own in others}
    for step in range(2):
        for field, values in (("text", texts), ("message", messages)):
            for words in ("of", "the of", "and the"):
                holders = {id for id, parts in values.items() if any(f" {words} " in f" {part} " for part in parts)}
                assert set(index.search(f'{field}:"{words}"', 1000).ids) == holders
        index.delete([id for id in texts if id.endswith(str(step))])
        index.compact()
        texts, messages = ({id: own for id, own in both.items() if id in index} for both in (texts, messages))
    assert index.select({"text": joined(*rows[2][1:])})["id"].to_pylist() == ["t2"]


def test_a_part_that_is_no_text_field_is_searched_in_the_text(tmp_path, plain, rows):
    lines = [json.dumps({"id": id, "tags": subject.split(), "message": message}) for id, subject, message in rows]
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert_alike(indexed(tl.read(path, text=["message", "tags"])), plain)
    assert_alike(indexed(list(tl.read(path, text=["tags", "message"]))), plain)


def test_a_part_may_change_its_type(tickets, plain):
    index = indexed(tl.read(tickets), types={"message": "keyword"})
    assert_alike(index, plain)
    index.add([], types={"message": "text", "subject": "stored"})
    assert_alike(index, plain)


def test_the_text_may_be_one_of_its_own_parts(tmp_path, plain, rows):
    path = table(tmp_path / "a.csv", ["id", "subject", "text"], rows)
    assert_alike(indexed(tl.read(path, text=["subject", "text"])), plain)


def test_updates_leave_each_field_exact():
    index = indexed(
        {"id": id, "subject": "Größe café", "message": "red fox", "text": "Größe café\n\nred fox"} for id in "ab"
    )
    index.update("a", message="blue whale")
    index.update("b", text="green frog")
    found = {query: index.search(query).ids for query in ("text:fox", "message:fox", "text:whale", "text:café", "frog")}
    assert found == {"text:fox": ["a"], "message:fox": ["b"], "text:whale": [], "text:café": ["a"], "frog": ["b"]}
    assert [(line.id, line.field) for line in index.concordance("café")] == [("a", "text"), ("b", "subject")]
    assert index.search("text:fox")[0].highlights == {"text": [(16, 19)]}


@pytest.mark.parametrize(("weights", "same"), [({"text": 3}, (3, 3)), ({"subject": 4, "text": 2}, (4, 2))])
def test_a_part_counts_by_its_own_weight_or_by_that_of_the_text(tickets, rows, weights, same):
    docs = [{"id": id, "subject": subject, "message": message} for id, subject, message in rows]
    expected = indexed(docs, weights=dict(zip(("subject", "message"), same, strict=True)))
    for query in ("oil cat", '"the of"'):
        assert scores(indexed(tl.read(tickets), weights=weights), query) == scores(expected, query)
        assert scores(indexed(tl.read(tickets)), query, ranking=BM25(weights=weights)) == scores(expected, query)


def test_a_title_that_is_the_only_prose_counts_as_a_title(tmp_path, rows):
    path = table(
        tmp_path / "a.csv", ["id", "title", "label", "place"], [(id, message, "a", "b") for id, _, message in rows]
    )
    expected = indexed([{"id": id, "title": message, "place": "b"} for id, _, message in rows])
    for index in (indexed(tl.read(path)), indexed(list(tl.read(path)))):
        assert scores(index, "oil cat") == scores(expected, "oil cat")
        assert scores(index, "text:oil") == scores(expected, "title:oil")


def test_a_document_that_happens_to_repeat_its_title_is_left_as_it_is():
    index = indexed([{"title": "oil", "text": "oil"}, {"title": "gas", "text": "gas\n\nand oil"}, {"text": "oil"}])
    assert len(index.concordance("oil gas")) == 6


def test_passages_hold_only_their_own_share_of_a_column(tmp_path):
    sentences = [f"Sentence w{number}x has five words." for number in range(40)]
    path = table(
        tmp_path / "a.csv", ["id", "subject", "message", "kind"], [["a", "A late parcel.", " ".join(sentences), 7]]
    )
    index = indexed(tl.read(path, text=["subject", "message"], passages=20))
    records = index.select().to_pylist()
    assert all(own["text"] == joined(own["subject"], own["message"]) and own["kind"] == 7 for own in records)
    assert_alike(index, indexed([{"id": own["id"], "text": own["text"]} for own in records]), ["parcel", "w17x five"])
    assert index.search("message:w17x").ids == index.search("text:w17x").ids != []


def test_a_joined_text_is_embedded_once(tickets, rows):
    seen = []

    def embed(texts):
        seen.extend(texts)
        return np.ones((len(texts), 4))

    indexed(tl.read(tickets)).embed(embed)
    assert {joined(subject, message) for _, subject, message in rows} <= set(seen)
