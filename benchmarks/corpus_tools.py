"""Corpus tools against quanteda: whether the counts agree on the inaugural addresses, and speed on 20 Newsgroups.

It needs R with quanteda: micromamba create -p DIR -c conda-forge r-quanteda, and then --rscript DIR/bin/Rscript.
--what names quanteda's tokenizer: "fastestword" splits at spaces alone, and leaves punctuation on the words.
"""

import csv
import json
import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import yaml
from harness import arguments, best_time, print_table, read_jsonl

import textlode as tl
from textlode.core.threads import thread_count

options = arguments(__doc__, "data", rscript="Rscript", repeats=3, only="", what="word")
NODE, WINDOW = "government", 5


def made_dictionary(corpus):
    """3,000 entries in 20 nested categories, drawn from the commonest words and phrases. A third have wildcards."""
    draw = random.Random(0)
    words = [row["word"] for row in corpus.frequent_words(6000) if row["word"].isalpha()]
    phrases = [row["words"] for size in (2, 3) for row in corpus.ngrams(size, 1000) if row["words"].isascii()]

    def entries():
        some = draw.sample(words, 135)
        wild = [f"{word[:6]}*" for word in some[85:] if len(word) > 3] + [f"*{max(some, key=len)[-4:]}"]
        return some[:85] + wild + [phrase + "*" * (place < 3) for place, phrase in enumerate(draw.sample(phrases, 15))]

    return {f"outer{outer}": {f"inner{inner}": entries() for inner in range(4)} for outer in range(5)}


def run_quanteda(task, docs, categories, folder, *more):
    (folder / "docs.json").write_text(json.dumps(docs), encoding="utf-8")
    (folder / "dictionary.yml").write_text(yaml.safe_dump(categories), encoding="utf-8")
    script = Path(__file__).with_suffix(".R")
    subprocess.run(
        [options.rscript, script, task, folder, *map(str, [thread_count(), NODE, WINDOW, *more])], check=True
    )


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def agreement(folder):
    speeches = read_jsonl(options.data / "inaugural" / "speeches.jsonl.gz")
    docs = [{"id": doc["id"], "text": doc["text"], "group": doc["party"]} for doc in speeches]
    corpus = tl.Corpus(docs)
    categories = made_dictionary(corpus)
    corpus.matrix().save(folder / "ours.mtx")
    run_quanteda("agree", docs, categories, folder)
    counts = corpus.counts(tl.Dictionary.read(folder / "dictionary.yml"))
    keyness = corpus.keyness("group", "Republican", "Democratic", k=None)
    pairs = corpus.cooccurrences(None, WINDOW, None, stop_words=True)
    ours = {
        "matrix": {(row["id"], row["word"]): row["count"] for row in corpus.matrix().to_arrow().to_pylist()},
        "dictionary": {(row["id"], name): row[name] for row in counts for name in list(row)[2:] if row[name]},
        "keyness": {(row["group"], row["word"]): row["g2"] for row in keyness},
        "collocates": {(NODE, row["word"]): row["count"] for row in corpus.collocates(NODE, WINDOW, None, min_count=1)},
        "pairs": {tuple(sorted([row["first"], row["second"]])): row["count"] for row in pairs},
    }
    ours["reopened"], table = ours["matrix"], []
    for name, mine in ours.items():
        rows = rows_of(folder / f"{name}.csv")
        key = sorted if name == "pairs" else list
        theirs = {tuple(key([row["row"], row["column"]])): float(row["value"]) for row in rows}
        keys = list(mine.keys() | theirs.keys())
        same = np.isclose(*([side.get(key, np.nan) for key in keys] for side in (mine, theirs)), rtol=1e-9, atol=1e-7)
        table.append([name, f"{len(keys):,}", int((~same).sum())])
    print_table(["table", "values", "that differ"], table)


def speed(folder):
    posts = [
        doc for part in ("train", "test") for doc in read_jsonl(options.data / "20newsgroups" / f"{part}.jsonl.gz")
    ]
    docs = [{"id": doc["id"], "text": doc["text"], "group": doc["labels"][0]} for doc in posts]
    categories = made_dictionary(tl.Corpus(docs))
    dictionary = tl.Dictionary(categories)
    jobs = {
        "dictionary": lambda: tl.Corpus(docs).counts(dictionary),
        "keyness": lambda: tl.Corpus(docs).keyness("group", "sci.space", k=None),
        "collocates": lambda: tl.Corpus(docs).collocates(NODE, WINDOW, None, min_count=1),
        "pairs": lambda: tl.Corpus(docs).cooccurrence_matrix(None, WINDOW, stop_words=True),
        "matrix": lambda: tl.Corpus(docs).matrix(),
    }
    names = [name for name in jobs if name in options.only.split(",")] or list(jobs)
    warm = tl.Corpus(docs[:500])  # to load the kernels and SciPy
    warm.counts(NODE), warm.matrix(), warm.cooccurrences()
    seconds = {name: best_time(jobs[name], options.repeats)[0] for name in names}
    run_quanteda("time", docs, categories, folder, options.repeats, options.what, *names)
    theirs = {row["row"]: float(row["value"]) for row in rows_of(folder / "times.csv")}
    rows = [[name, own, theirs[name], theirs[name] / own] for name, own in seconds.items()]
    print_table(["job", "textlode, s", f"quanteda, s ({options.what})", "times as fast"], rows)


with tempfile.TemporaryDirectory() as scratch:
    if options.only in ("", "agreement"):
        agreement(Path(scratch))
        print()
    if options.only != "agreement":
        speed(Path(scratch))
