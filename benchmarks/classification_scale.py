"""The default classifier and napkinXC with many documents and labels, in processor seconds from text to model.

Documents are 20 Newsgroups messages spliced in pairs. Labels are words of middling frequency: a document has those
that it holds, at most three. Both sides are scored by micro-F1 on 2,000 more documents. napkinXC reads scikit-learn's
sublinear tf-idf of words. It sets no threshold, so it gets the one that is best for those very documents.
--peer 0 leaves it out.
"""

import logging
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from contest import Trial, climb
from harness import arguments, print_table, read_jsonl

import textlode as tl
from textlode.api.validation import measure

HELD_OUT = 2000


def corpus(folder, documents, labels):
    texts = [doc["text"] for part in ("train", "test") for doc in read_jsonl(folder / f"{part}.jsonl.gz")]
    pairs = np.random.default_rng(0).integers(len(texts), size=(documents, 2))
    docs = [texts[a][: len(texts[a]) // 2] + texts[b][len(texts[b]) // 2 :] for a, b in pairs]
    words = tl.Vectorizer("boolean", max_df=documents // 250, max_features=labels)
    rows = words.fit_rows(docs)
    return docs, [each[:3].tolist() for each in np.split(rows.indices, rows.indptr[1:-1])]


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).iterdir()) / 2**20


def ours(docs, labels):
    seconds, model = timed(lambda: tl.Classifier().fit(docs[HELD_OUT:], labels[HELD_OUT:]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    score = measure(model, docs[:HELD_OUT], labels[:HELD_OUT])[0].summary["micro_f1"]
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return Trial("textlode", seconds, score, f"{megabytes(folder):.0f} MB, peak memory {peak:.1f} GB")


def best_f1(predictions, labels):
    """Micro-F1 at the best threshold, from each document's pairs of a label and a probability."""
    pairs = [(chance, label in own) for row, own in zip(predictions, labels, strict=True) for label, chance in row]
    right = np.cumsum([right for _, right in sorted(pairs, key=lambda pair: -pair[0])])
    return float((2 * right / (np.arange(1, len(right) + 1) + sum(map(len, labels)))).max())


def peer_ladders(docs, labels):
    """A tree of labels with ever larger leaves, and each label against the rest with ever more passes."""
    from napkinxc.models import BR, PLT
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32)
    reading, X = timed(lambda: tfidf.fit_transform(docs[HELD_OUT:]))
    X_new = tfidf.transform(docs[:HELD_OUT])

    def trial(kind, passes, **options):
        with tempfile.TemporaryDirectory() as folder:
            model = kind(folder, loss="l2", liblinear_c=4, liblinear_max_iter=passes, seed=0, **options)
            seconds, _ = timed(lambda: model.fit(X, labels[HELD_OUT:]))
            score = best_f1(model.predict_proba(X_new, top_k=10), labels[:HELD_OUT])
            setting = "".join(f", {name}={value}" for name, value in options.items())
            name = f"napkinXC {kind.__name__}, {passes} passes{setting}"
            return Trial(name, reading + seconds, score, f"{megabytes(folder):.0f} MB")

    trees = (trial(PLT, 5, max_leaves=leaves) for leaves in (100, 250))
    return trees, (trial(BR, passes) for passes in (2, 3, 4, 5, 10))


if __name__ == "__main__":
    options = arguments(__doc__, "data", documents=50_000, labels=1000, peer=1)
    logging.disable()
    docs, labels = corpus(options.data / "20newsgroups", options.documents + HELD_OUT, options.labels)
    trials = [ours(docs, labels)]
    if options.peer:
        rival, tried = climb(peer_ladders(docs, labels), trials[0].quality)
        trials += tried
    print_table(["trainer", "processor seconds", "held-out micro-F1", "saved model"], trials)
    if options.peer:
        ratio, scores = rival.seconds / trials[0].seconds, f"{trials[0].quality:.3f} / {rival.quality:.3f}"
        print(f"\ntextlode has {ratio:.1f} times the speed of {rival.setting}, at F1 {scores}.")
