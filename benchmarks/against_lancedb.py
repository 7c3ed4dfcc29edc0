"""Hybrid search of SciFact against LanceDB with sentence-transformers, with one model and all cores.

Each side is a new process that goes from the corpus's file to its first answer, and then answers the other queries one
at a time. The model is already downloaded. ``--peer`` is a Python that has the peers. ``--documents`` samples.
"""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import arguments, print_table, read_jsonl

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def textlode_side(corpus, folder):
    import textlode as tl

    index = tl.Index.create(folder)
    index.add(tl.read(corpus))

    def search(query):
        return [hit.fields for hit in index.search(query, ranking="hybrid", plain=True, embed=MODEL)]

    return {"textlode": search}


def lancedb_side(corpus, folder):
    """Vectors are scanned, which at this size is exact and spares building an index."""
    import lancedb
    import pyarrow as pa
    from lancedb.index import FTS
    from lancedb.rerankers import LinearCombinationReranker, RRFReranker
    from sentence_transformers import SentenceTransformer

    model, docs = SentenceTransformer(MODEL, device="cpu", local_files_only=True), read_jsonl(corpus)
    texts = [f"{doc['title']}\n{doc['text']}" for doc in docs]
    vectors = model.encode(texts, normalize_embeddings=True)
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    rows = pa.table({"id": [doc["id"] for doc in docs], "text": texts, "vector": column})
    table = lancedb.connect(folder).create_table("documents", rows)
    table.create_index("text", config=FTS())

    def searching(reranker, depth):
        def search(query):
            vector = model.encode(query, normalize_embeddings=True)
            found = table.search(query_type="hybrid").vector(vector).text(query).rerank(reranker).limit(depth)
            return found.to_arrow()[:10].select(["id", "text"]).to_pylist()

        return search

    return {
        "LanceDB, defaults": searching(RRFReranker(), 10),
        "LanceDB, fusing the best 50": searching(RRFReranker(), 50),
        "LanceDB, linear fusion of the best 50": searching(LinearCombinationReranker(0.5), 50),
    }


def run_side(side, folder, started):
    """Write each setting's times and hits. ``started`` is when this process was asked for."""
    queries = json.loads((folder / "queries.json").read_text(encoding="utf-8"))
    settings = globals()[f"{side}_side"](folder / "corpus.jsonl", folder / side)
    next(iter(settings.values()))(next(iter(queries.values())))
    first, results = time.time() - started, {}
    for name, search in settings.items():
        times, run = [], {}
        for id, query in queries.items():
            start = time.perf_counter()
            hits = search(query)
            times.append(time.perf_counter() - start)
            run[id] = {hit["id"]: float(-rank) for rank, hit in enumerate(hits)}
        results[name] = first, 1000 * statistics.median(times), run
    (folder / "results.json").write_text(json.dumps(results), encoding="utf-8")


def main():
    import pytrec_eval

    import textlode as tl

    given = arguments(__doc__, "data", peer=sys.executable, documents=0)
    source, rows = given.data / "scifact", []
    docs = read_jsonl(source / "corpus.jsonl.gz")[: given.documents or None]
    with gzip.open(source / "qrels.txt.gz", "rt") as file:
        judged = pytrec_eval.parse_qrel(file)
    ids = {doc["id"] for doc in docs}
    judged = {query: grades for query, grades in judged.items() if ids & grades.keys()}
    queries = {own["id"]: own["text"] for own in read_jsonl(source / "queries.jsonl.gz") if own["id"] in judged}
    # Both download the model now, and have their libraries' files in memory.
    fetch = f"import lancedb, sentence_transformers as st; st.SentenceTransformer({MODEL!r})"
    subprocess.run([given.peer, "-c", fetch], check=True)
    tl.Encoder(MODEL)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus.jsonl").write_text("".join(f"{json.dumps(doc)}\n" for doc in docs), encoding="utf-8")
        (folder / "queries.json").write_text(json.dumps(queries), encoding="utf-8")
        for side, python in ("textlode", sys.executable), ("lancedb", given.peer):
            subprocess.run([python, __file__, "--side", side, folder, str(time.time())], check=True)
            for setting, (first, each, run) in json.loads((folder / "results.json").read_text("utf-8")).items():
                scores = pytrec_eval.RelevanceEvaluator(judged, {"ndcg_cut.10"}).evaluate(run)
                rows.append([setting, first, each, sum(own["ndcg_cut_10"] for own in scores.values()) / len(queries)])
    print_table(["engine", "files to first answer, s", "each later query, ms", "nDCG@10"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        run_side(sys.argv[2], Path(sys.argv[3]), float(sys.argv[4]))
    else:
        main()
