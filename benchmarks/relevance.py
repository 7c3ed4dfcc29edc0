"""The quality of the word-based rankings on four public collections: python benchmarks/relevance.py DATA"""

from harness import arguments, print_table

import textlode as tl
from textlode.api.retrieval_evaluation import evaluate_search

RANKINGS = ["bm25", "tfidf", "bir"]


def measure(folder):
    index = tl.Index.create()
    index.add(tl.read(folder / "corpus.jsonl.gz"))
    for ranking in RANKINGS:
        means = evaluate_search(index, folder / "queries.jsonl.gz", folder / "qrels.txt.gz", ranking=ranking).means
        yield f"{means['map']:.3f} / {means['ndcg']:.3f}"


if __name__ == "__main__":
    data = arguments(__doc__, "data").data
    rows = [[name, *measure(data / name)] for name in ("cranfield", "med", "npl", "scifact")]
    print_table(["MAP / nDCG@10", *RANKINGS], rows)
