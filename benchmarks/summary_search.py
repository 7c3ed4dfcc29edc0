"""The summary's rows for indexing, searching and reading. Each yields contests; see summary.py."""

import json
from functools import cache
from itertools import islice

from against_lucene import time_lucene, time_textlode
from contest import Contest, Trial, attempt, defaults
from reading import Bench
from search import SETS, build_tantivy, build_textlode, folder_megabytes, micros


def documents(options):
    with (options.corpus / "corpus.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, islice(lines, 3000 if options.small else None)))


def index(options, scratch):
    docs = documents(options)

    def sized(trial, name):
        return trial._replace(note=f"{folder_megabytes(scratch / name):.0f} MB")

    def ladder():
        yield sized(attempt("two writer threads", lambda: build_tantivy(docs, scratch / "theirs")), "theirs")

    ours = sized(defaults(lambda: build_textlode(docs, scratch / "ours")), "ours")
    yield Contest(f"Index {len(docs):,} documents", "tantivy-py", ours, [ladder()])


def time_tantivy(docs, sets, folder):
    peer = build_tantivy(docs, folder)
    searcher = peer.searcher()

    def run(queries):
        return lambda: [searcher.search(peer.parse_query(query, ["text"]), 10, count=False) for query in queries]

    return {name: micros(run(queries), queries) for name, queries in sets.items()}


def time_bm25s(docs, sets):
    """bm25s has no operators. It is made for batches, so it gets each set in one call."""
    import bm25s
    import Stemmer

    def tokenize(texts, **options):
        return bm25s.tokenize(texts, stopwords=None, stemmer=stemmer, show_progress=False, **options)

    def run(queries):
        return lambda: model.retrieve(tokenize(queries, return_ids=False), k=10, n_threads=1, show_progress=False)

    stemmer, model = Stemmer.Stemmer("english"), bm25s.BM25(backend="numba")
    model.index(tokenize([doc["text"] for doc in docs]), show_progress=False)
    return {name: micros(run(sets[name]), sets[name]) for name in ("web-or", "or", "long")}


def top10(options, scratch):
    """Single calls on one thread, from the query string. A trial's time is that of one query."""
    docs = documents(options)
    files = [options.corpus / "queries" / f"{name}.txt" for name in SETS]
    sets = {file.stem: file.read_text(encoding="utf-8").splitlines() for file in files}
    ours = build_textlode(docs, scratch / "ours")

    @cache
    def peers():
        times = {"Lucene": time_lucene(docs, files, options.lucene, scratch)} if options.lucene else {}
        return times | {"tantivy-py": time_tantivy(docs, sets, scratch / "theirs"), "bm25s": time_bm25s(docs, sets)}

    def ladders(name):
        yield from ([Trial(peer, times[name] / 1e6)] for peer, times in peers().items() if name in times)

    names = "Lucene, tantivy-py, bm25s" if options.lucene else "tantivy-py, bm25s"
    for name, time in {file.stem: time_textlode(ours, file) for file in files}.items():
        yield Contest(f"Top-10 BM25: {name}", names, Trial("defaults", time / 1e6), ladders(name))


def _reading(job, peer, reader, bench, source, *flags):
    ours = defaults(lambda: bench.run_ours(source, *flags))
    return Contest(job, f"{peer} + tantivy-py", ours, bench.ladders(reader, source))


def _site(options):
    root = options.corpus / "debian"
    return (root / "usr/share/doc/python3.11/html/tutorial" if options.small else root), "--include", "*.html"


def soup(options, scratch):
    yield _reading("Read and index web pages", "BeautifulSoup", "soup", Bench(options, scratch), *_site(options))


def pages(options, scratch):
    yield _reading("The same, against the fastest", "resiliparse", "pages", Bench(options, scratch), *_site(options))


def pdf(options, scratch):
    bench, count = Bench(options, scratch), 20 if options.small else 1000
    yield _reading(f"Read and index {count:,} PDF files", "pypdfium2", "pypdfium2", bench, bench.copies("pdf", count))


def office(options, scratch):
    bench, count = Bench(options, scratch), 20 if options.small else 1000
    yield _reading(f"Read and index {count:,} office files", "anydoc", "anydoc", bench, bench.copies("office", count))


def tiny(options, scratch):
    bench, docs = Bench(options, scratch), documents(options)[:20_000]
    folder = bench.folder("texts", ((".txt", doc["text"].encode()) for doc in docs))
    yield _reading(f"Read and index {len(docs):,} tiny files", "open", "open", bench, folder)
