"""Several kinds of search against tantivy-py, and the codecs.

    python benchmarks/search.py CORPUS QUERIES [--scifact FOLDER] [--parts other,codecs]

CORPUS is JSON Lines with an id and a text. QUERIES is a folder of query sets, one query a line.
"""

import shutil
import tempfile
from pathlib import Path

import tantivy
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl

SETS = ["web-or", "web-and", "web-phrase", "or", "and", "phrase", "long"]
FILTER_FIELD = "source"


def folder_megabytes(folder):
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def build_textlode(docs, folder, **settings):
    shutil.rmtree(folder, ignore_errors=True)
    index = tl.Index.create(folder, **settings)
    index.add(docs)
    return index


def build_tantivy(docs, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    schema = tantivy.SchemaBuilder()
    for name in docs[0]:
        schema.add_text_field(name, stored=True, tokenizer_name="raw" if name in ("id", FILTER_FIELD) else "en_stem")
    index = tantivy.Index(schema.build(), str(folder))
    writer = index.writer(1_000_000_000, 2)
    for doc in docs:
        writer.add_document(tantivy.Document(**doc))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def micros(work, queries):
    """Microseconds a query: the best of at least two runs, and of a third of a second's worth."""
    first = best_time(work, 1)[0]
    return best_time(work, max(1, min(30, int(0.3 / first))))[0] / len(queries) * 1e6


class Race:
    """The same work for both engines, on one thread, from query strings."""

    def __init__(self, ours, theirs, queries):
        self.ours, self.theirs, self.searcher, self.queries = ours, theirs, theirs.searcher(), queries

    def _parse(self, query):
        return self.theirs.parse_query(query, ["text"])

    def _each(self, ours, theirs):
        return [micros(lambda run=run: [run(query) for query in self.queries], self.queries) for run in (ours, theirs)]

    def top(self):
        return self._each(
            lambda query: self.ours.search(query, keep_stop_words=True),
            lambda query: self.searcher.search(self._parse(query), 10, count=False),
        )

    def filtered(self, value):
        def theirs(query):
            only = tantivy.Query.term_query(self.theirs.schema, FILTER_FIELD, value)
            both = [
                (tantivy.Occur.Must, clause)
                for clause in (self._parse(query), tantivy.Query.const_score_query(only, 0))
            ]
            return self.searcher.search(tantivy.Query.boolean_query(both), 10, count=False)

        return self._each(
            lambda query: self.ours.search(query, where={FILTER_FIELD: value}, keep_stop_words=True), theirs
        )

    def snippets(self):
        def theirs(text):
            query = self._parse(text)
            docs = [self.searcher.doc(address) for _, address in self.searcher.search(query, 10, count=False).hits]
            snippets = tantivy.SnippetGenerator.create(self.searcher, query, self.theirs.schema, "text")
            return [(doc["id"], snippets.snippet_from_doc(doc).fragment()) for doc in docs]

        return self._each(
            lambda query: [(hit.id, hit.snippet) for hit in self.ours.search(query, keep_stop_words=True)], theirs
        )


def compare_other_work(races, value):
    work = {
        "top ten": Race.top,
        "snippets": Race.snippets,
    }
    work["filter"] = lambda race: race.filtered(value)
    rows = [[task, *("{:,.0f} / {:,.0f}".format(*run(race)) for race in races.values())] for task, run in work.items()]
    print_table(["µs a query, textlode / tantivy-py", *races], rows)


def compare_codecs(docs, folder, sets):
    rows = []
    for codec in ("packed", "gamma"):
        seconds, index = best_time(lambda codec=codec: build_textlode(docs, folder, codec=codec), 1)
        postings = sum(reader.segment.file.sections["postings"][1] for reader in index.snapshot.segments) / 1e6
        times = [
            micros(lambda own=own, index=index: index.search_many(own, threads=1, keep_stop_words=True), own)
            for own in sets.values()
        ]
        rows.append([codec, seconds, postings, *times])
    print_table(["codec", "build, s", "postings, MB", *sets], rows)


def compare_small(scifact, folder):
    docs = [
        {"id": doc["id"], "text": f"{doc['title']} {doc['text']}"} for doc in read_jsonl(scifact / "corpus.jsonl.gz")
    ]
    texts = [query["text"].lower() for query in read_jsonl(scifact / "queries.jsonl.gz")]
    queries = ["".join(c if c.isalnum() else " " for c in text) for text in texts]
    builds = [
        best_time(lambda build=build: build(docs, folder / build.__name__)) for build in (build_textlode, build_tantivy)
    ]
    rows = [["index, ms", *(seconds * 1e3 for seconds, _ in builds)]]
    rows.append(["top 10, µs", *Race(builds[0][1], builds[1][1], queries).top()])
    print_table(["SciFact", "textlode", "tantivy-py"], rows)


def main():
    given = arguments(__doc__, "corpus", "queries", scifact="", parts="other,codecs")
    parts, docs = given.parts.split(","), read_jsonl(given.corpus)
    sets = {name: (given.queries / f"{name}.txt").read_text().splitlines() for name in SETS}
    with tempfile.TemporaryDirectory() as scratch:
        folder, built, rows = Path(scratch), [], []
        build_textlode(docs[:20_000], folder / "warm").search("compile the kernels")
        for name, build in (("textlode", build_textlode), ("tantivy-py", build_tantivy)):
            seconds, index = best_time(lambda build=build, name=name: build(docs, folder / name), 1)
            built.append(index)
            rows.append([name, seconds, folder_megabytes(folder / name)])
        print_table([f"{len(docs):,} documents", "seconds", "MB"], rows)
        races = {name: Race(*built, queries) for name, queries in sets.items()}
        if "other" in parts:
            compare_other_work(races, docs[0][FILTER_FIELD])
        if "codecs" in parts:
            compare_codecs(docs, folder / "codec", sets)
        if given.scifact:
            compare_small(Path(given.scifact), folder)


if __name__ == "__main__":
    main()
