"""Search in seven languages with no setting, apart and in one index: python benchmarks/languages.py DATA"""

import gzip
import json
from collections import Counter

import numpy as np
from harness import arguments, print_table

import textlode as tl
from textlode.analysis.languages import named


def lines(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def load(folder):
    """The paragraphs, and each question with its paragraph's id. Ids start with the language's code."""
    paragraphs = [json.loads(line) for line in lines(folder / "corpus.jsonl.gz")]
    answers = {query: f"{folder.name}-{id}" for query, _, id, _ in map(str.split, lines(folder / "qrels.txt.gz"))}
    questions = [(row["text"], answers[row["id"]]) for row in map(json.loads, lines(folder / "queries.jsonl.gz"))]
    return [{"id": f"{folder.name}-{row['id']}", "text": row["text"]} for row in paragraphs], questions


def indexed(paragraphs):
    index = tl.Index.create()
    index.add(paragraphs)
    return index


def reciprocal_ranks(index, questions, **options):
    found = ((index.search(text, k=10, **options).ids, answer) for text, answer in questions)
    return np.array([1 / (ids.index(answer) + 1) if answer in ids else 0 for ids, answer in found])


def measure(code, paragraphs, questions, mixed):
    index = indexed(paragraphs)
    told = Counter(index.select(fields=["language"])["language"].to_pylist())[named(code)] / len(paragraphs)
    plain = reciprocal_ranks(index, questions, plain=True)
    others = reciprocal_ranks(index, questions), reciprocal_ranks(mixed, questions, plain=True)
    return [told, plain.mean(), plain[::2].mean(), plain[1::2].mean(), *(ranks.mean() for ranks in others)]


if __name__ == "__main__":
    sets = {folder.name: load(folder) for folder in sorted((arguments(__doc__, "data").data / "xquad").iterdir())}
    mixed = indexed([paragraph for paragraphs, _ in sets.values() for paragraph in paragraphs])
    rows = {code: measure(code, *own, mixed) for code, own in sets.items()}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    headings = ["MRR@10", "language right", "plain", "odd questions", "even questions", "as a query", "in one index"]
    print_table(headings, [[code, *(f"{value:.3f}" for value in row)] for code, row in rows.items()])
