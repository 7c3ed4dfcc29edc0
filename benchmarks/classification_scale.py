"""Processor time and peak memory of the default classifier with many documents and labels.

Documents are 20 Newsgroups messages spliced in pairs. Labels are words of middling frequency: a document has those
that it holds, at most three.
"""

import logging
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import arguments, print_table, read_jsonl

import textlode as tl
from textlode.api.validation import measure


def corpus(folder, documents, labels):
    texts = [doc["text"] for part in ("train", "test") for doc in read_jsonl(folder / f"{part}.jsonl.gz")]
    pairs = np.random.default_rng(0).integers(len(texts), size=(documents, 2))
    docs = [texts[a][: len(texts[a]) // 2] + texts[b][len(texts[b]) // 2 :] for a, b in pairs]
    words = tl.Vectorizer("boolean", max_df=documents // 250, max_features=labels)
    rows = words.fit_rows(docs)
    return docs, [each[:3].tolist() for each in np.split(rows.indices, rows.indptr[1:-1])]


if __name__ == "__main__":
    options = arguments(__doc__, "data", documents=50_000, labels=1000)
    logging.disable()
    docs, labels = corpus(options.data / "20newsgroups", options.documents + 2000, options.labels)
    start = time.process_time()
    model = tl.Classifier().fit(docs[2000:], labels[2000:])
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        size = Path(folder, "model").stat().st_size / 2**20
    score = measure(model, docs[:2000], labels[:2000])[0].summary["micro_f1"]
    print_table(
        ["documents", "labels", "processor seconds", "peak GB", "model MB", "held-out micro-F1"],
        [[options.documents, len(model.classes_), seconds, peak, size, score]],
    )
