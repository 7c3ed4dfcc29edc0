"""A small collection in which some documents share a theme with a query but none of its words."""

import zlib

import numpy as np

import textlode as tl

THEMES = {
    "car": "engine wheel brake driver road fuel garage tyre",
    "sea": "sailor harbour wave anchor mast ocean deck tide",
    "food": "oven flour butter recipe sugar dough kitchen bake",
}
NAMES = {"car": ("car", "automobile"), "sea": ("ship", "vessel"), "food": ("bread", "loaf")}
RANKINGS = ["rm3", "lsi", "plsa", "blend", "hybrid"]


def documents(count=36, seed=0):
    """Even documents of a theme call its subject by one name, and odd ones by the other."""
    random = np.random.default_rng(seed)
    return [
        {
            "id": f"{theme}{number}",
            "text": " ".join([NAMES[theme][number % 2], *random.choice(words.split(), 9)]),
            "year": 2020 + number % 3,
        }
        for number in range(count // 3)
        for theme, words in THEMES.items()
    ]


class Embedder:
    """Stands in for a model: a dimension for each theme, and five for other words. It keeps what it was given."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        places = {word: n for n, theme in enumerate(THEMES) for word in [*THEMES[theme].split(), *NAMES[theme]]}
        places["lorry"] = 0
        rows = [[places.get(word, 3 + zlib.crc32(word.encode()) % 5) for word in text.split()] for text in texts]
        return [np.bincount(row, minlength=8) for row in rows]


def build(docs=None, path=None):
    index = tl.Index.create(path)
    index.add(documents() if docs is None else docs)
    return index


def options(ranking):
    return {"ranking": ranking} | ({"embed": Embedder()} if ranking in ("hybrid", "embedding") else {})


def scores(hits):
    return dict(zip(hits.ids, hits.scores, strict=True))
