import math
import random
import re
from collections import Counter

import pytest
import pytrec_eval
from naive_search import random_document

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search
from textlode.core.errors import InputError
from textlode.reading.list_files import read_judgements, read_queries, read_stop_words, read_synonyms


@pytest.fixture(scope="module")
def docs():
    rng = random.Random(1)
    return [random_document(rng, str(number)) for number in range(400)]


@pytest.fixture(scope="module")
def index(docs):
    index = tl.Index.create()
    index.add(docs[:300])
    index.add(docs[300:])
    return index


def marked(text, query, **fields):
    index = tl.Index.create()
    index.add({"text": text, **fields})
    snippet = index.search(query)[0].snippet
    assert {"text": text, **fields}[snippet.field][snippet.offset :].startswith(snippet)
    return snippet, [snippet[start:stop] for start, stop in snippet.matches]


@pytest.mark.parametrize("before", ["café ", "😀👍🏽 ", "昨天新的", "e\u0301 ﬁ ß ", "x@y.example "])
@pytest.mark.parametrize("repeats", [1, 300])
def test_offsets_slice_the_python_string(before, repeats):
    snippet, words = marked(before * repeats + "Running" + " on" * 200, "runs")
    assert isinstance(snippet, str) and words == ["Running"] and len(snippet) <= 200


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"red fox"', ["red, fox"]),
        ('"dog fox"~1', ["fox", "dog"]),
        ("do* -cat", ["dog"]),
        ("the dog", ["dog"]),
        ('"red fox" "fox and"', ["red, fox and"]),
        ("title:red dog", ["dog"]),
    ],
)
def test_only_what_matched_is_marked(query, expected):
    assert marked("The fox is red, fox and dog are not red.", query, title="Red")[1] == expected


def test_the_passage_with_the_most_different_words_is_chosen():
    snippet, words = marked("oil oil oil " + "filler " * 100 + "oil meets gas " + "filler " * 100, "oil gas")
    assert words == ["oil", "gas"] and re.fullmatch(r"(filler )+oil meets gas( filler)+", snippet)


def test_snippets_without_a_match_in_the_text():
    assert marked("Body.", "heading", title="A heading")[1] == ["heading"]
    assert marked("Some long body.", "*", title="Title") == ("Some long body.", [])


def test_highlights_and_concordance_have_every_match(index, docs):
    expected = [
        (doc["id"], field, match.start(), match[0])
        for doc in docs
        for field in ("text", "title")
        for match in re.finditer(r"\boils?\b", doc.get(field, ""))
    ]
    lines = index.concordance("oil", limit=None, width=5)
    assert [(line.id, line.field, line.start, line.match) for line in lines] == expected
    assert all(line.left + line.match + line.right in docs[int(line.id)][line.field] for line in lines)
    hits = index.search("oil", 1000)
    assert sum(len(spans) for hit in hits for spans in hit.highlights.values()) == len(expected)


@pytest.mark.parametrize("options", [{}, {"ranking": "tfidf"}, {"sort": "-year"}, {"collapse": "year"}])
def test_pages_join_up(index, options):
    pages = [id for offset in range(0, 12, 4) for id in index.search("run oil", 4, offset=offset, **options).ids]
    assert pages == index.search("run oil", 12, **options).ids and len(pages) == 12


def test_sorting_and_collapsing(index):
    hits = list(index.search("run", 1000))
    in_order = sorted(hits, key=lambda hit: (-hit.score, hit.doc))
    by_year = sorted(in_order, key=lambda hit: -hit.fields.get("year", -math.inf))
    assert index.search("run", 1000, sort="-year").ids == [hit.id for hit in by_year]
    by_title = sorted(in_order, key=lambda hit: (hit.fields.get("title", "~"), hit.fields.get("year", math.inf)))
    assert index.search("run", 20, sort=["title", "year"]).ids == [hit.id for hit in by_title[:20]]
    firsts = {hit.fields.get("year", hit.id): hit.id for hit in reversed(hits)}.values()
    assert index.search("run", 1000, collapse="year").ids == [hit.id for hit in hits if hit.id in firsts]


def test_facets_count_all_matches(index):
    labels = [label for hit in index.search("gas", 1000) for label in hit.fields["labels"]]
    counts = index.search("gas", 1).facets("labels")
    assert counts == {label: labels.count(label) for label in labels}
    assert list(counts.values()) == sorted(counts.values(), reverse=True)


def test_dates_are_counted_by_period():
    index = tl.Index.create()
    index.add([{"day": day} for day in ("2024-03-09", "1969-12-31", "2024-03-01T10:00", None)])
    assert list(index.search("*").facets("day", by="month").items()) == [("1969-12", 1), ("2024-03", 2)]


def test_similar_and_did_you_mean():
    index = tl.Index.create()
    texts = ["the striker scored a goal", "a late goal by the striker", "the goal of the policy", "banks", "goat herd"]
    index.add([{"id": number, "text": text} for number, text in enumerate(texts)])
    assert index.similar(0).ids == ["1", "2"] and index.similar(3) == []
    assert index.search("+Stirker text:goak").did_you_mean == "+striker text:goal"
    assert index.search("striker zzzzzz").did_you_mean is None
    index.delete(4)
    assert index.search("hert").did_you_mean is None
    with pytest.raises(InputError, match="No document has the id '4'"):
        index.similar(4)


def test_search_many_is_the_same_on_any_threads(index):
    queries = ["oil", '"the run"', "gas*", "", "+cat year:2001..2004"] * 40
    assert index.search_many(queries, 5, threads=3) == [index.search(query, 5) for query in queries]


def test_an_empty_query_among_many_shifts_no_other(index):
    queries = ["", "oil gas cat run", "cat", "", "", "gas", " ", "oil"]
    assert index.search_many(queries, 5) == [index.search(query, 5) for query in queries]


def test_measures_equal_trec_evals(index, docs, tmp_path):
    rng = random.Random(2)
    queries = {f"q{number}": text for number, text in enumerate(["oil", "run gas", "cat price", "absent", "the"])}
    grades = {query: {doc["id"]: rng.choice([0, 1, 1, 3]) for doc in rng.sample(docs, 150)} for query in queries}
    report = evaluate_search(index, queries, grades, k=10, beta=2, run=tmp_path / "run")
    run = pytrec_eval.parse_run((tmp_path / "run").read_text().splitlines())
    names = {"precision": "P_10", "recall": "recall_10", "map": "map", "ndcg": "ndcg_cut_10", "mrr": "recip_rank"}
    for query, theirs in (
        pytrec_eval.RelevanceEvaluator(grades, {"P", "recall", "map", "ndcg_cut", "recip_rank"}).evaluate(run).items()
    ):
        ours = report.queries[query]
        assert {name: ours[name] for name in names} == pytest.approx({name: theirs[names[name]] for name in names})
        assert ours["f"] * (4 * ours["precision"] + ours["recall"]) == pytest.approx(
            5 * ours["precision"] * ours["recall"]
        )
    assert len(run) == 4 and set(report.queries["q3"].values()) == {0}


def test_query_and_judgement_files(tmp_path):
    def read(reader, content, name="file.txt"):
        (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        return reader(tmp_path / name)

    for content in ("1 0 a 2\n\n1 0 b 0\n", "\ufeffquery-id\tcorpus-id\tscore\r\n1\ta\t2\r\n1\tb\t0", "1;a;2\n1;b;0"):
        assert read(read_judgements, content) == {"1": {"a": 2, "b": 0}}
    with pytest.raises(InputError, match="Line 2"):
        read(read_judgements, "1 0 a 2\noops")
    assert (
        read(read_queries, "id\ttext\n7\toil\n")
        == read(read_queries, '{"_id": "7", "text": "oil"}', "q.jsonl")
        == {"7": "oil"}
    )
    assert read(read_queries, "oil\ngas") == {"1": "oil", "2": "gas"}
    assert read(read_queries, 'My queries\n\n"Text"\t"ID"\tnote\n"oil"\t"7"\tx\n', "q.tsv") == {"7": "oil"}
    assert read(read_judgements, "# run of 2024\nquery,grade,doc\n1,2,my report.pdf") == {"1": {"my report.pdf": 2}}
    for content, name in (("2 oil\n1 gas", "q.txt"), ("1\toil\n2\t", "q.tsv"), ("1,oil prices\n2,gas", "q.csv")):
        with pytest.raises(InputError, match=name):
            read(read_queries, content, name)
    assert read(read_stop_words, "the a | articles\nc# # a language") == ["the", "a", "c#"]
    assert read(read_synonyms, "car; motor car # vehicles") == [["car", "motor car"]]


@pytest.mark.parametrize(
    ("name", "baseline"), [("cranfield", 0.306), ("med", 0.522), ("npl", 0.285), ("scifact", 0.641)]
)
def test_default_bm25_is_as_good_as_the_usual_one(data, name, baseline):
    index = tl.Index.create()
    index.add(tl.read(data / name / "corpus.jsonl.gz"))
    report = evaluate_search(index, data / name / "queries.jsonl.gz", data / name / "qrels.txt.gz")
    assert report.means["map"] >= baseline - 0.005


def test_fields_with_many_values_are_matched_counted_and_sorted():
    rng, index = random.Random(0), tl.Index.create(types={"name": "keyword", "tags": "keyword"})
    names = ["".join(rng.choices("aAbBéÉ-z", k=rng.randint(1, 6))) for _ in range(3000)]
    docs = [
        {"id": str(n), "text": f"w{n % 300}", "name": name, "tags": names[n : n + n % 3]}
        for n, name in enumerate(names)
    ]
    index.add(docs)

    def ids(test):
        return [doc["id"] for doc in docs if test(doc)]

    assert index.select({"name": names[:5]})["id"].to_pylist() == ids(lambda doc: doc["name"] in names[:5])
    assert index.select({"tags": names[7]})["id"].to_pylist() == ids(lambda doc: names[7] in doc["tags"])
    assert index.select("name:ÉA*")["id"].to_pylist() == ids(lambda doc: doc["name"].lower().startswith("éa"))
    assert index.select("tags:Ab")["id"].to_pylist() == ids(lambda doc: "ab" in map(str.lower, doc["tags"]))
    counts = sorted(Counter(names).items(), key=lambda own: (-own[1], own[0]))
    assert list(index.search("*").facets("name", 100).items()) == counts[:100]
    for query, step in (("w0", 300), ("*", 1), ("w0", 300)):
        ordered = sorted(docs[::step], key=lambda doc: doc["name"].lower().replace("é", "e"))
        assert index.search(query, 7, sort="name").ids == [doc["id"] for doc in ordered[:7]]
