"""Indexing and search on work that no setting was chosen for, against tantivy-py.

    python benchmarks/untuned.py CORPUS QUERIES DATA [--parts forms,reads,...] [--documents N] [--commits N]

CORPUS is JSON Lines with an id, a text and a source; QUERIES is the folder of query sets; DATA holds 10kgnad-sample.
Each document gains a title (its first four words) and a year. The folder "chinese" beside CORPUS has HTML manuals in
that language. Times are milliseconds a call.
"""

import random
import re
import tempfile
from collections import deque
from pathlib import Path
from unittest.mock import patch

import tantivy
from harness import arguments, best_time, print_table, read_jsonl
from tantivy_peer import Peer

import textlode as tl
from textlode.index import merge_policy

PARTS = "forms,reads,rankings,writes,long,german,chinese,fields,segments"
HAN = "[\u4e00-\u9fff]"
RANKINGS = ("tfidf", "bir", "rm3", "lsi", "blend")


class Report:
    def __init__(self, folder):
        self.folder, self.rows = folder, []

    def race(self, name, items, ours, theirs=None, repeats=3):
        """Time both on each item. Work that changes an index has ``repeats=1``."""
        times = [
            best_time(lambda run=run: [run(item) for item in items], repeats)[0] / len(items) * 1e3
            for run in (ours, theirs)
            if run
        ]
        self.rows.append([name, *times, times[1] / times[0]] if theirs else [name, *times, "", ""])

    def build(self, name, docs, language="auto", tokenizer="en_stem"):
        folder, theirs = Path(tempfile.mkdtemp(dir=self.folder)), []
        ours = tl.Index.create(folder / "ours", language, types={"source": "keyword"})
        self.race(name, [docs], ours.add, lambda own: theirs.append(Peer(own, folder / "theirs", tokenizer)), 1)
        return ours, theirs[0]

    def print(self, title):
        print_table([title, "textlode", "tantivy-py", "ratio"], self.rows)
        self.rows = []


def search(index):
    return lambda query: index.search(query, keep_stop_words=True)


def snippets(index):
    return lambda query: [hit.snippet for hit in index.search(query, keep_stop_words=True)]


def query_forms(report, ours, theirs, sets):
    for name in ("web-or", "or"):
        words = [query.split() for query in sets[name] if len(query.split()) > 2][:60]
        forms = {
            "words": "{0} {1} {2}",
            "a phrase and a word": '"{0} {1}" {2}',
            "a required phrase and a word": '+"{0} {1}" {2}',
            "a word without a phrase": '{2} -"{0} {1}"',
            "near": '"{0} {1} {2}"~3',
            "brackets": "({0} OR {1}) AND {2}",
            "a field": "title:{0} {1} {2}",
            "a field alone": "text:{0} text:{1} text:{2}",
            "a small field alone": "title:{0} title:{1} title:{2}",
            "one word of the main field": "text:{1}",
            "one word of a small field": "title:{1}",
            "a hyphen": "{0}-{1} {2}",
            "a keyword": "+({0} {1} {2}) +source:wn",
        }
        for form, pattern in forms.items():
            report.race(f"{name}: {form}", [pattern.format(*own) for own in words], search(ours), theirs.search)
        longest = [max(own, key=len) for own in words]
        for form, one, other in (
            ("prefix", lambda word: f"{word[:4]}*", lambda word: theirs.fuzzy(word[:4], 0, prefix=True)),
            ("fuzzy, one edit", lambda word: f"{word}~1", lambda word: theirs.fuzzy(word, 1)),
            ("fuzzy, two edits", lambda word: f"{word}~2", lambda word: theirs.fuzzy(word, 2)),
        ):
            report.race(
                f"{name}: {form}",
                longest,
                lambda word, one=one: ours.search(one(word)),
                lambda word, other=other: theirs.search(other(word)),
            )


def reads(report, ours, theirs, docs, queries):
    ids, queries = [doc["id"] for doc in random.Random(0).choices(docs, k=100)], queries[:60]
    many_ids = [doc["id"] for doc in random.Random(1).choices(docs, k=2000)]
    for name, own in ("get", many_ids), ("get, of a hundred that were read before", ids):  # both keep 100 blocks
        report.race(name, own, ours.get, lambda id: theirs.searcher.doc(theirs.address(id)).to_dict())
    report.race(
        "open and search",
        queries[:5],
        lambda query: tl.Index.open(ours.path).search(query),
        lambda query: (own := tantivy.Index.open(str(theirs.folder))).searcher().search(own.parse_query(query), 10),
    )
    report.race("ten snippets", queries, snippets(ours), theirs.snippets)
    report.race(
        "a new range filter",
        list(enumerate(queries, 1950)),
        lambda pair: ours.search(pair[1], where=f"year:{pair[0]}..{pair[0] + 9}", keep_stop_words=True),
        lambda pair: theirs.search(f"+({pair[1]}) +year:[{pair[0]} TO {pair[0] + 9}]"),
    )
    report.race(
        "facet",
        queries,
        lambda query: ours.search(query, 0, keep_stop_words=True).facets("source"),
        lambda query: theirs.searcher.aggregate(theirs.parse(query), {"counts": {"terms": {"field": "source"}}}),
    )
    report.race(
        "sort by a number",
        queries,
        lambda query: ours.search(query, sort="-year", keep_stop_words=True),
        lambda query: theirs.search(query, order_by_field="year"),
    )
    report.race(
        "similar",
        ids[:30],
        ours.similar,
        lambda id: theirs.search(
            tantivy.Query.more_like_this_query(theirs.address(id), min_doc_frequency=2, min_term_frequency=1)
        ),
    )
    report.race("sort by title", queries[:20], lambda query: ours.search(query, sort="title"))
    report.race("did you mean", queries[:20], lambda query: ours.search(f"{query}q").did_you_mean)
    report.race("select one year", [2000], lambda year: ours.select({"year": year}))
    report.race("select all", [None], ours.select, repeats=1)


def rankings(report, ours, queries):
    for name in RANKINGS:
        report.race(
            f"{name}, first search", queries[:1], lambda query, name=name: ours.search(query, ranking=name), repeats=1
        )
        report.race(name, queries[:20], lambda query, name=name: ours.search(query, ranking=name))


def writes(report, ours, theirs, docs, queries, commits):
    theirs.open_writer()
    rng, fresh = (
        random.Random(0),
        ([doc | {"id": f"new{n}"}] for n, doc in enumerate(docs * (2 * commits // len(docs) + 2))),
    )
    report.race("add one", [next(fresh) for _ in range(commits)], ours.add, theirs.add, 1)
    report.race("search after those", queries, search(ours), theirs.search)
    report.race(
        "add one, then search with a filter",
        [(next(fresh), query) for query in queries[:40]],
        lambda pair: (ours.add(pair[0]), ours.search(pair[1], where={"source": "wn"})),
        lambda pair: (theirs.add(pair[0]), theirs.search(f"+({pair[1]}) +source:wn")),
        1,
    )
    some = rng.sample(docs, len(docs) // 2)
    few = min(len(some) // 4, 50)
    report.race(
        "set a field of one",
        some[:few],
        lambda doc: ours.update(doc["id"], year=1900),
        lambda doc: theirs.delete([doc["id"]], [doc | {"year": 1900}]),
        1,
    )
    report.race("delete one", [[doc["id"]] for doc in some[few : 2 * few]], ours.delete, theirs.delete, 1)
    report.race(
        "delete one, then search",
        list(zip(some[2 * few : 3 * few], queries, strict=False)),
        lambda pair: (ours.delete(pair[0]["id"]), search(ours)(pair[1])),
        lambda pair: (theirs.delete([pair[0]["id"]]), theirs.search(pair[1])),
        1,
    )
    report.race(
        "set a field of all", [ours.select(None, ["id"])["id"]], lambda ids: ours.update(ids, seen=1), repeats=1
    )
    report.race("then set it for one", some[-few:], lambda doc: ours.update(doc["id"], seen=2), repeats=1)
    fifth, rest = [doc["id"] for doc in some[: len(docs) // 5]], [doc["id"] for doc in some[len(docs) // 5 :]]
    report.race("delete a fifth", [fifth], ours.delete, theirs.delete, 1)
    report.race("search after that", queries, search(ours), theirs.search, 1)
    report.race("first prefix after that", ["wate"], lambda word: ours.search(f"{word}*"), repeats=1)
    report.race("delete up to half", [rest], ours.delete, theirs.delete, 1)


def long_documents(report, docs, queries):
    text = "\n".join(doc["text"] for doc in docs)
    for count, size in ((40, 1 << 20), (1, 50 << 20)):
        long = [{"id": str(n), "text": text[n * size : (n + 1) * size]} for n in range(count)]
        ours, theirs = report.build(f"index {count} of {size >> 20} MB", long)
        report.race("phrase", [f'"{query}"' for query in queries[:20]], search(ours), theirs.search)
        report.race("snippets", queries[:2], snippets(ours), theirs.snippets, 1)


def german(report, data):
    articles = [doc for name in ("train", "test") for doc in read_jsonl(data / "10kgnad-sample" / f"{name}.jsonl.gz")]
    docs = [{"id": str(number), "text": doc["text"]} for number, doc in enumerate(articles)]
    ours, theirs = report.build(f"index {len(docs):,} articles", docs, "german", "german")
    queries = [" ".join(re.findall(r"\w+", doc["text"])[20:23]) for doc in docs[:200]]
    ours.search("Stromrechnung")
    report.race("words that are new to it", queries, search(ours), theirs.search, 1)  # it keeps words' compounds
    report.race("words", queries, search(ours), theirs.search)
    report.race("phrase", [f'"{query}"' for query in queries], search(ours), theirs.search)
    report.race("snippets", queries[:50], snippets(ours), theirs.snippets)


def chinese(report, manuals):
    """Each line of the manuals' pages that has ten Chinese characters is a document. Queries are runs of those."""
    pages = tl.read(manuals, include="*.html")
    lines = [line for page in pages for line in page["text"].splitlines() if len(re.findall(HAN, line)) >= 10]
    docs = [{"id": str(number), "text": line} for number, line in enumerate(lines)]
    ours, theirs = report.build(f"index {len(docs):,} paragraphs", docs, tokenizer="pairs")
    runs = random.Random(0).sample(re.findall(f"{HAN}{{11,}}", " ".join(lines)), 200)
    for size in 2, 3, 4, 6, 10:
        pairs = {run[1 : size + 1]: " ".join(run[at : at + 2] for at in range(1, size)) for run in runs}
        report.race(f"{size} characters", pairs, search(ours), lambda text, pairs=pairs: theirs.search(pairs[text]))
    report.race("two words of two", [f"{run[1:3]} {run[5:7]}" for run in runs], search(ours), theirs.search)
    report.race("a phrase of four", [f'"{run[1:5]}"' for run in runs], search(ours), theirs.search)


def many_fields(report, docs, queries):
    rng = random.Random(0)
    for name, count in (("all filled", 300), ("ten filled", 10)):
        wide = [
            {"id": doc["id"]}
            | {f"f{n}": rng.choice(docs)["title"] if n % 3 else n for n in rng.sample(range(300), count)}
            for doc in docs[: 600_000 // (count + 20)]
        ]
        ours, theirs = report.build(f"index {len(wide):,} of 300 fields, {name}", wide)
        report.race("words", queries[:30], search(ours), theirs.search)
        report.race("one field", [f"f200:{query.split()[0]}" for query in queries[:30]], search(ours), theirs.search)
        report.race("near", [f'"{query}"~2' for query in queries[:30]], search(ours), theirs.search)
        report.race("snippets", queries[:30], snippets(ours))
        theirs.open_writer()
        report.race("add one", [[doc | {"id": f"new{doc['id']}"}] for doc in wide[:20]], ours.add, theirs.add, 1)


def many_segments(folder, docs, queries, count=300):
    """The same documents in one segment and in about ``count``. Only a smaller cap on their size makes so many."""

    def build(name, most):
        with patch.object(merge_policy, "SEGMENT_BYTES", most):
            (index := tl.Index.create(folder / name, "english", types={"source": "keyword"})).add(docs)
        return index

    one = build("one", 1 << 30)
    many = build("many", one.snapshot.segments[0].segment.file.info["size"] * 31 // (30 * count))
    ids, queries = [doc["id"] for doc in random.Random(0).choices(docs, k=2000)], queries[:60]
    work = {
        "search": (queries, lambda index, query: index.search(query)),
        "prefix": (queries, lambda index, query: index.search(max(query.split(), key=len)[:4] + "*")),
        "fuzzy": (queries, lambda index, query: index.search(max(query.split(), key=len) + "~1")),
        "get": (ids, lambda index, id: index.get(id)),
        "a new range filter": (range(1950, 2010), lambda index, year: index.count(where=f"year:{year}..{year + 9}")),
        "facet": (queries, lambda index, query: index.search(query, 0).facets("source")),
        "sort by a number": (queries, lambda index, query: index.search(query, sort="-year")),
        "open and search": (queries[:5], lambda index, query: tl.Index.open(index.path).search(query)),
    }

    def milliseconds(index, items, run):
        return best_time(lambda: deque((run(index, item) for item in items), 0))[0] / len(items) * 1e3

    times = {name: [milliseconds(index, *own) for index in (one, many)] for name, own in work.items()}
    rows = [[name, few, more, more / few] for name, (few, more) in times.items()]
    print_table(["segments", "1", len(many.snapshot.segments), "ratio"], rows)


def main():
    given = arguments(__doc__, "corpus", "queries", "data", parts=PARTS, documents=0, commits=1000)
    parts, rng = given.parts.split(","), random.Random(0)
    docs = [
        doc | {"title": " ".join(doc["text"].split(None, 4)[:4]), "year": rng.randint(1950, 2025)}
        for doc in read_jsonl(given.corpus)[: given.documents or None]
    ]
    sets = {name: (given.queries / f"{name}.txt").read_text().splitlines() for name in ("web-or", "or")}
    with tempfile.TemporaryDirectory() as scratch:
        report, queries = Report(Path(scratch)), sets["web-or"]
        warm = tl.Index.create()
        warm.add(docs[:20_000])
        snippets(warm)('"load the" kernels* first~ title:too')
        if {"forms", "reads", "rankings", "writes"} & set(parts):
            ours, theirs = report.build("index", docs)
        work = {
            "forms": lambda: query_forms(report, ours, theirs, sets),
            "reads": lambda: reads(report, ours, theirs, docs, queries),
            "rankings": lambda: rankings(report, ours, queries),
            "writes": lambda: writes(report, ours, theirs, docs, queries, given.commits),
            "long": lambda: long_documents(report, docs, queries),
            "german": lambda: german(report, given.data),
            "chinese": lambda: chinese(report, given.corpus.with_name("chinese")),
            "fields": lambda: many_fields(report, docs, queries),
            "segments": lambda: many_segments(report.folder, docs, queries),
        }
        for name in filter(parts.__contains__, work):
            work[name]()
            if report.rows:
                report.print(name)


if __name__ == "__main__":
    main()
