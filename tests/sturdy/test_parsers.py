"""Each parser of ours, on mutations of good input: it gives a result that holds together, or one of our errors."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest
from fixtures.answers import archives, recorded, unpack
from sturdy.fuzzing import ODD_VALUES, mutate_place, mutated_bytes, places, rounds, works_or_refuses

import textlode as tl
from textlode.core.errors import InputError
from textlode.extract import read_examples
from textlode.reading import list_files

EXAMPLES = Path(__file__).parents[2] / "examples"
SIGNS = [
    *"\"'()[]{}<>|*+-?!~^$\\/:=,;.#&@%_ \t\n\r\0",
    "é",
    "e\u0301",
    "ß",
    "İ",
    "ﬁ",
    "図",
    "😀",
    "\ufeff",
    "\xa0",
    "\u2028",
]
NUMBERS = ["0", "-1", "1e999", "nan", "9" * 25, "9" * 5000, "²", "٣", "1.5", "0000-00-00", "9999-12-31", "0001-01-01"]
QUERY_WORDS = [
    *SIGNS,
    *NUMBERS,
    "AND",
    " OR ",
    " NOT ",
    "..",
    ">=",
    "year:",
    "date:",
    "title:",
    "labels:",
    "id:",
    "the",
]
QUERIES = [
    question[1] for question, _ in recorded(archives("index")[0])["packed"]["answers"] if question[0] == "search"
]


def mutated(rng, text, words):
    return mutated_bytes(rng, text.encode(), words).decode(errors=rng.choice(["ignore", "surrogateescape"]))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return tl.Index.open(unpack(archives("index")[-1], tmp_path_factory.mktemp("index")) / "packed")


def test_a_query_is_never_refused_and_its_results_agree(index):
    for rng in rounds(150):
        query = mutated(rng, " ".join(rng.choices(QUERIES, k=rng.randint(1, 3))), QUERY_WORDS)
        is_near_limit = sum(map(query.count, "*?~")) > 100
        with works_or_refuses(query, refusal=InputError if is_near_limit else ()):
            hits = index.search(query, 300, plain=(plain := rng.random() < 0.1))
            assert len(hits) == hits.total == index.count(query, plain=plain)
            best = index.search(query, 3, plain=plain)
            assert list(best.scores) == pytest.approx(list(hits.scores[:3]), rel=1e-4)
            for hit in best:
                assert all(0 <= start < stop <= len(hit.snippet) for start, stop in hit.snippet.matches)
                hit.explain()
            assert best.did_you_mean != query
            index.concordance(query, 2, plain=plain)


def test_a_filter_selects_what_it_counts(index):
    for rng in rounds(300):
        where = {"year": {">=": 2003, "<": "2007"}, "labels": ["red", None], "date": {"<=": "2024-02"}, "title": "Café"}
        where = dict(rng.sample(sorted(where.items()), 2))
        container, key = rng.choice(list(places(where)))
        container[key] = rng.choice([*ODD_VALUES, *NUMBERS, 10**400, b"x", {"<": None}, {"~": 1}, {1: 1}])
        where = rng.choice([where, mutated(rng, rng.choice(QUERIES), QUERY_WORDS)])
        with works_or_refuses(where):
            assert len(index.select(where, ["id"])) == index.count("*", where=where)


RULES = r"""
_title = [Mr, Dr, "Acme, Inc."] "."?
person = _title capitalized{1,3} | !"the" uppercase+?
code = /(?P<kind>[A-Z]{2,3})-\d+(?=\s)|(?<!a)é.*?$/i
hire = who:person ("joined" | gap sign) (what:token)* when:date?
    number{2}
use email, money
"""
RULE_WORDS = [
    *SIGNS,
    *NUMBERS,
    "person",
    "use ",
    "file(",
    "(?",
    "{0}",
    "{1000}",
    "\\b",
    "\\u",
    "\\x",
    "[^",
    "gap",
    "a:",
]
TEXT = "Dr. Ada Byron joined AB-12 on 5 May 2024, 1 2 for $3.\n\nÉcole e\u0301 図書 ann@example.org"


def test_a_rule_finds_spans_of_the_text():
    for rng in rounds(150):
        source = mutated(rng, RULES, RULE_WORDS)
        with works_or_refuses(source):
            text = mutated_bytes(rng, TEXT.encode(), SIGNS).decode(errors="ignore")
            assert all(span.value == text[span.start : span.end] for span in tl.Rules(source).extract(text))


VALUES = (
    "Am 5.-7. März 2024, Jan/Nov 1986, 03/04/24, 令和6年1月5日: -$1,200.50, 15 to 20 mln dlrs, 3億5000万円, 5 Euro 50, \
64-7/8 cts. Tel. +44 20 7946 0958, ann@example.org, https://a.example/x?y=(1)."
)


def test_built_in_values_are_spans_of_the_text():
    rules = tl.Rules()
    for rng in rounds(300):
        text = mutated(rng, VALUES, ["٣", "½", "万", "May", "million", "€", "bio", "to", "0" * 400])
        with works_or_refuses(text, ()):
            assert all(span.value == text[span.start : span.end] for span in rules.extract(text))


@pytest.mark.parametrize(
    "source",
    [
        "money:\n  saving: [save, saving*, 'a fund']\nfood: bread, olive oil\n",
        "%\n1\tjoy\n2\tgrief\n%\nglad*\t1\nkind of\t1 2\nlike\t(02 134)125/464\n",
        "Category;Word\nfood;bread\n;olive oil\nmoney;sav?\n",
    ],
)
def test_a_dictionary_is_counted_or_refused(source):
    corpus = tl.Corpus(["Save a fund, for bread and olive oil.", "図書館 glad :-) C++"])
    for rng in rounds(100, source):
        with works_or_refuses(text := mutated(rng, source, [])):
            assert len(corpus.counts(tl.Dictionary.parse(text))) == 2


MESSAGE = """\
From: =?utf-8?Q?J=C3=B6?= <jo@a.example>
To: "Lee, A" <a@b.example>, c@d.example
Subject: Hi
References: <1@a>
Date: Mon, 15 Jan 2024 10:00:00 +0100
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html

<p>Yes
--b
Content-Transfer-Encoding: base64
Content-Disposition: attachment; filename*=utf-8''a.txt

d2F0ZXI=
--b--
"""
FILES = {
    "a.eml": MESSAGE,
    "a.mbox": f"From jo Mon Jan 15 10:00:00 2024\n{MESSAGE}\n" * 2,
    "a.xml": '<?xml version="1.0"?><r><d id="1"><t>One &amp; <![CDATA[<two>]]></t></d><d id="2"><t>Three</t></d></r>',
    "a.ics": "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:One\\, two\n three\nDTSTART:20240115T100000Z\nEND:VEVENT\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>One</i> two\n\n2\n00:00:03,000 --> 00:00:04,000\nThree\n",
    "a.rtf": r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 A;}}One \'e9\u8364? {\super 2}\par{\footnote two}\bin2 ab}",
    "a.warc": "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.example/\r\nContent-Length: 50\r\n\r\n"
    "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>One\r\n\r\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_indexed_or_skipped_for_a_reason(name, tmp_path):
    contents = [mutated_bytes(rng, FILES[name].encode(), [*SIGNS, *NUMBERS]) for rng in rounds(60, name)]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}{name}").write_bytes(content)
    documents, index = tl.read(tmp_path), tl.Index.create()
    index.add(documents)
    assert len(index) and not [own for own in documents.skipped if re.match("damaged: (?!it is cut short)", own[1])]


SPANS = [
    {"text": "Hi Ada Byron", "spans": [[3, 12, "name"]]},
    {"text": "To Oslo", "entities": [{"start": 3, "end": 7, "label": "city"}], "answer": "accept"},
    {"data": {"text": "Ada"}, "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["name"]}}]}]},
    ["In Lima", {"entities": [[3, 7, "city"]]}],
]
TAGGED = {
    "a.conll": "-DOCSTART- O\n\n# note\n1\tAda\tNNP\tB-name\n2\tByron\tNNP\tI-name\n\n1\tOslo\tNNP\tS-city\n",
    "a.txt": 'Hi <name>Ada</name> &lt;3\n\nTo <enamex type="city">Oslo</enamex>.\n',
    "a.jsonl": '{"tokens": ["Hi", "Ada"], "tags": ["O", "B-name"]}\n{"tokens": ["Oslo"], "tags": ["U-city"]}\n',
    "a.json": json.dumps(SPANS),
}


@pytest.mark.parametrize("name", TAGGED)
def test_examples_that_are_read_can_be_learnt_from(name, tmp_path):
    for rng in rounds(40, name):
        content = mutated_bytes(rng, TAGGED[name].encode(), [*SIGNS, *NUMBERS, "B-", "I-", "</name>", "null", "[]"])
        if name == "a.json" and rng.random() < 0.8:
            records = json.loads(TAGGED[name])
            mutate_place(rng, *rng.choice(list(places(records))))
            content = json.dumps(records).encode()
        (tmp_path / name).write_bytes(content)
        with works_or_refuses(content):
            examples = read_examples(tmp_path / name)
            tl.Tagger("hmm").fit(examples.inputs, examples.answers).evaluate(examples.inputs, examples.answers)


def test_an_ontology_builds_or_is_refused(tmp_path):
    shutil.copy(EXAMPLES / "site.rules", tmp_path)
    pages, source = tl.read(EXAMPLES / "site").to_arrow(), (EXAMPLES / "site.toml").read_text("utf-8")
    lines = ['parent = "course"', 'in = "links"', "many = true", 'field = "email"', "anchor = []", 'anchor = [""]']
    lines += ['examples = "site.rules"', 'link = "either"', "[classes.x]", 'attributes.name = { in = "date" }']
    for rng in rounds(30):
        content = source.split("\n")
        content.insert(rng.randrange(len(content)), rng.choice(lines))
        content = "\n".join(content).encode()
        content = mutated_bytes(rng, content, [*SIGNS, "\\u0000"]) if rng.random() < 0.7 else content
        (tmp_path / "site.toml").write_bytes(content)
        with works_or_refuses(content):
            assert isinstance(tl.build_knowledge_base(tmp_path / "site.db", tmp_path / "site.toml", pages), list)


TABLES = {
    "a.csv": 'Sales\n\nId,Text,Amount,Date\n1,"Oil, ""crude""\nrose",1.5,31/01/2024\n2,Wheat fell,"1,200",1/2/24\n',
    "b.csv": "name;price;created_at\r\nCafé au lait;1.234,50 €;45322\r\nThé;(12);20240131\r\nTotal;1.222,50;\r\n",
    "a.tsv": "id\ttext\twhen\tlinks\n007\tone\t31 Jan 2024 2:30 PM\ta b\n7\tthree\t2024-01-31T14:30:00+01:00\t007\n",
    "a.jsonl": '{"id": 1, "text": "one", "tags": ["a"], "n": 1.5, "date": "2024-01-31"}\n'
    '{"id": "2", "Text": "two", "n": "3", "x": {"y": [1]}, "html": "<a href=1>z</a>", "links": [["1", "t"]]}\n',
    "a.json": '{"rows": [{"id": 1, "title": "one", "n": null}, {"id": 2, "title": "two", "n": 12345678901234567890}]}',
}
TABLE_WORDS = [*SIGNS, *NUMBERS, "null", "id", "text", "_source", "path", "n/a", "\\ud800", "[]", "sep=;\n", "24:61"]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_indexed_whole_or_skipped_for_a_reason(name, tmp_path):
    for rng in rounds(25, name):
        content = mutated_bytes(rng, TABLES[name].encode(), TABLE_WORDS)
        (tmp_path / name).write_bytes(content)
        documents, index = tl.read(tmp_path), tl.Index.create()
        with works_or_refuses(content):
            rows = list(documents)
            assert not [reason for _, reason, _ in documents.skipped if re.match("damaged: (?!Exceeds)", reason)]
            index.add(documents)
            assert len(index.select()) == len(rows) and all(row["id"] in index for row in rows)


@pytest.mark.parametrize(
    ("read", "source"),
    [
        (list_files.read_queries, "q1\toil prices\nq2\twheat\n"),
        (list_files.read_queries, '{"id": 1, "text": "oil"}\n{"_id": "b", "text": "gas"}\n'),
        (list_files.read_judgements, "query doc grade\nq1 0 a 1\nq2 0 b 2\n"),
        (list_files.read_synonyms, "car, automobile\n# note\nnyc, new york\n"),
    ],
)
def test_a_list_file_is_read_or_refused(read, source, tmp_path):
    for rng in rounds(50, source):
        (tmp_path / "list.txt").write_bytes(content := mutated_bytes(rng, source.encode(), [*SIGNS, *NUMBERS]))
        with works_or_refuses(content):
            assert isinstance(read(tmp_path / "list.txt"), dict | list)


def test_what_fuzzing_has_found(tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps([{"data": {"text": "Ada"}, "annotations": [{"result": -1}]}]))
    with pytest.raises(InputError, match="no tagged examples"):
        read_examples(path)
    for content in b"\0", gzip.compress(b"car, automobile")[:10] + b"\xff" * 20:
        path.write_bytes(content)
        with pytest.raises(InputError, match="Cannot read"):
            list_files.read_synonyms(path)
