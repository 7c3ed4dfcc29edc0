"""Seeded documents with every kind of field, and an index of them in several segments."""

from unittest.mock import patch

import numpy as np
from planted import FILLER, THEMES

import textlode as tl


def articles(count=600, seed=0):
    random, found = np.random.default_rng(seed), []
    for number in range(count):
        theme = list(THEMES)[random.integers(len(THEMES))]
        words = [
            *random.choice(THEMES[theme].split(), random.integers(3, 14)),
            *random.choice(" ".join(THEMES.values()).split(), 3),
            *random.choice(FILLER.split(), 6),
            f"rare{random.integers(number + 1) // 20}",  # so that later segments have words that earlier ones lack
        ]
        record = {"id": f"d{number}", "text": " ".join(random.permutation(words)), "label": theme}
        record |= {"year": int(random.integers(2015, 2025)), "date": f"2021-{number % 12 + 1:02}-{number % 28 + 1:02}"}
        if number % 3:
            record["title"] = " ".join(random.choice(THEMES[theme].split(), 2))
        if number % 5:
            record["labels"] = [f"Tag{random.integers(9)}" for _ in range(random.integers(1, 3))]
        if number % 50 == 0:
            record["text"] += f" write to desk{number}@shop.example"
        found.append(record)
    return found


def in_segments(path, documents, segments=5, **settings):
    """An index that has not merged its segments, some of whose documents are deleted or have values set."""
    index, size = tl.Index.create(path, **settings), -(-len(documents) // segments)
    with patch("textlode.index.merge_policy._MIN_RUN", 1000):
        for start in range(0, len(documents), size):
            index.add(documents[start : start + size])
        index.delete([document["id"] for document in documents[7::31]])
    index.update([document["id"] for document in documents[8::31]], checked="yes")
    assert index.info()["segments"] == segments
    return index
