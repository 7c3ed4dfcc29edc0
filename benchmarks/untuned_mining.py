"""Mining on kinds of input that no setting was chosen for, beside scikit-learn.

--parts chooses among: inputs (through the API), commands (whole processes on 100 documents), cold (first runs).
All inputs but the German one are made from 20 Newsgroups. For "Chinese", each word becomes two Chinese characters
and the spaces go, which has the shape of Chinese text but not its meaning.
"""

import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
import zlib
from functools import cache
from pathlib import Path

import pyarrow as pa
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl
from textlode.api.corpus_statistics import TABLES, Study, corpus_statistics
from textlode.api.extraction import extract_table
from textlode.models.themes.duplicates import find_duplicates

THEMES = 10
PEER_PROCESS = """
import json, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.{} as Model
docs = [json.loads(line) for line in open(sys.argv[1])]
Model().fit(TfidfVectorizer().fit_transform([doc["text"] for doc in docs]), [doc["label"] for doc in docs])
"""


def chinese(text):
    def spell(word):
        code = zlib.crc32(word[0].lower().encode())
        return chr(0x4E00 + code % 3000) + chr(0x4E00 + (code >> 12) % 3000)

    return re.sub(r"\w+", spell, text).replace(" ", "")


def inputs(data):
    """Each input's columns of text, its labels, and the options that a user would give."""
    news = read_jsonl(data / "20newsgroups" / "train.jsonl.gz")
    texts, labels = [doc["text"] for doc in news], [doc["labels"][0] for doc in news]
    yield "100 documents", {"text": texts[:100]}, labels[:100], {}
    by_class = [text for _, text in sorted(zip(labels, texts, strict=True))]
    starts = range(0, len(texts) - 100, 280)
    long = ["\n".join(by_class[start : start + 100]) for start in starts]
    yield "41 of 200 KB", {"text": long}, [sorted(labels)[start].split(".")[0] for start in starts], {}
    german = [doc for part in ("train", "test") for doc in read_jsonl(data / "10kgnad-sample" / f"{part}.jsonl.gz")]
    yield "1,028 German", {"text": [doc["text"] for doc in german]}, [doc["labels"][0] for doc in german], {}
    yield "3,000 Chinese", {"text": list(map(chinese, texts[:3000]))}, labels[:3000], {}
    lines = [text.splitlines() for text in texts[:3000]]
    fields = {f"part_{n}": ["\n".join(each[n::100]) for each in lines] for n in range(100)}
    yield "3,000 with 100 fields", fields, labels[:3000], {"fields": list(fields)}
    authors = [f"{label} {zlib.crc32(text[:20].encode()) % 15}" for text, label in zip(texts, labels, strict=True)]
    yield "3,000 in 300 classes", {"text": texts[:3000]}, authors[:3000], {}
    tiny = [
        (" ".join(words), label)
        for text, label in zip(texts, labels, strict=True)
        for line in text.splitlines()[-20:]
        if (words := line.split()[:5])
    ][:100_000]
    yield "100,000 of five words", {"text": [text for text, _ in tiny]}, [label for _, label in tiny], {}


def jobs(columns, labels, options, chars):
    """Each job's name, our way and the peer's. Both start from text; the peer is spared joining the fields."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    docs, texts = pa.table(columns), list(map(" ".join, zip(*columns.values(), strict=True)))
    words = {"analyzer": "char", "ngram_range": (1, 2)} if chars else {}
    common = words | {"min_df": 2, "max_df": 0.8}
    ours, peer = tl.Classifier(**options), make_pipeline(TfidfVectorizer(sublinear_tf=True, **words), LinearSVC())
    topics = make_pipeline(CountVectorizer(**common), LatentDirichletAllocation(THEMES))
    clusters = make_pipeline(TfidfVectorizer(sublinear_tf=True, **common), KMeans(THEMES, random_state=0))
    return {
        "vectors": (lambda: tl.Vectorizer(**options).fit(docs), lambda: TfidfVectorizer(**words).fit(texts)),
        "train": (lambda: ours.fit(docs, labels), lambda: peer.fit(texts, labels)),
        "predict": (lambda: ours.predict(docs), lambda: peer.predict(texts)),
        "topics": (lambda: tl.TopicModel(THEMES, **options).fit(docs), lambda: topics.fit(texts)),
        "cluster": (lambda: tl.Clusterer(THEMES, **options).fit(docs), lambda: clusters.fit(texts)),
        "k-means": (lambda: tl.Clusterer(THEMES, method="kmeans", **options).fit(docs), lambda: clusters.fit(texts)),
        "duplicates": (lambda: find_duplicates(docs, **options), None),
        "stats": (
            lambda: list(map(Study(cache(lambda _: corpus_statistics(docs, **options))).table, TABLES[:5])),
            None,
        ),
        "rules": (lambda: extract_table("builtin", texts), None),
    }


def time_inputs(given):
    rows = []
    for name, columns, labels, options in inputs(given.data):
        if given.only.lower() not in name.lower():
            continue
        work, cells = jobs(columns, labels, options, "Chinese" in name), []
        repeats = 3 if len(labels) == 100 else 1  # the first also loads the kernels
        for job, (ours, peer) in work.items():
            seconds = best_time(ours, repeats)[0]
            compared = peer and job in given.peers.split(",")
            cells.append(f"{seconds:.3g}" + (f" ({best_time(peer, repeats)[0] / seconds:.1f}x)" if compared else ""))
        rows.append([name, *cells])
    print_table(["seconds (times as fast)", *work], rows)


def process_time(words, folder, **environment):
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], cwd=folder, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - start


def time_commands(given, cold):
    commands = {
        "stats docs.jsonl": None,
        "train model docs.jsonl": "svm import LinearSVC",
        "predict model docs.jsonl": None,
        "evaluate model docs.jsonl": None,
        "topics docs.jsonl": "decomposition import LatentDirichletAllocation",
        "cluster docs.jsonl": "cluster import KMeans",
        "suggest docs.jsonl --label some": None,
        "extract builtin docs.jsonl": None,
    }
    rows, news = [], read_jsonl(given.data / "20newsgroups" / "train.jsonl.gz")[:100]
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "docs.jsonl").open("w") as file:
            for number, doc in enumerate(news):
                label = doc["labels"][0].split(".")[0]
                print(json.dumps({"text": doc["text"], "label": label, "some": label * (number % 2)}), file=file)
        for number, (command, peer) in enumerate(commands.items()):
            cache = {"NUMBA_CACHE_DIR": str(Path(folder, str(number)))} if cold else {}
            repeats = range(1 if cold else 2)
            ours = min(process_time(["-m", "textlode", *command.split()], folder, **cache) for _ in repeats)
            script = peer and not cold and ["-c", PEER_PROCESS.format(peer), "docs.jsonl"]
            theirs = min(process_time(script, folder) for _ in repeats) if script else ""
            rows.append([f"`{command.split()[0]}`", ours, theirs])
    print_table(["first run" if cold else "100 documents", "seconds", "scikit-learn script"], rows)


if __name__ == "__main__":
    given = arguments(__doc__, "data", parts="inputs,commands", only="", peers="vectors,train,predict,cluster,k-means")
    logging.disable()
    warnings.simplefilter("ignore")
    for part in given.parts.split(","):
        time_inputs(given) if part == "inputs" else time_commands(given, part == "cold")
