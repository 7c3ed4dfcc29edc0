"""Made-up collections in which words and links say a known amount about the classes."""

import numpy as np

CLASSES = ["cats", "dogs", "fish"]


def word(kind, number):
    return f"{kind}q{'bcdfghjklmnpqrtvwxz'[number // 19]}{'bcdfghjklmnpqrtvwxz'[number % 19]}"


def texts(count, seed, own=0.5, words=12, shares=None):
    """Each class has 150 words of its own, of which a few examples show only a few."""
    random = np.random.default_rng(seed)
    labels = random.choice(CLASSES, count, p=shares).tolist()
    kinds = [np.where(random.random(words) < own, label, "any") for label in labels]
    return [" ".join(word(kind, random.integers(150)) for kind in each) for each in kinds], labels


def site(name, seed, count=150, own=0.12):
    """Pages whose words say little, and unlabelled lists that each link to pages of one class."""
    bodies, labels = texts(count, seed, own)
    pages = [
        {"url": f"http://{name}.example/{word('p', n)}", "text": body, "links": []} for n, body in enumerate(bodies)
    ]
    for label in CLASSES:
        members = [page["url"] for page, own_label in zip(pages[:count], labels, strict=False) if own_label == label]
        for part in range(2):
            links = [[url, "see"] for url in members[part::2]]
            pages.append({"url": f"http://{name}.example/list{len(pages)}", "text": f"list of {label}", "links": links})
    return pages, labels + [None] * (len(pages) - count)


def accuracy(found, labels):
    return np.mean([one == label for one, label in zip(found, labels, strict=True) if label is not None])
