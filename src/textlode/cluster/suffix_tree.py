"""Suffix-tree clustering of search results (Zamir and Etzioni 1998). Needs neither scikit-learn nor scipy.

Each phrase that several texts share, a node of their suffix tree over words, makes a base cluster. Here the
best base clusters claim their texts first, so that each text is in one cluster, and clusters merge while their
texts are alike on average. Merging by overlap alone chains unrelated phrases together.
"""

from collections import defaultdict
from itertools import chain

import numpy as np

LONGEST_PHRASE = 5
BREAK = -1  # stands between texts and sentences: no phrase crosses it

_COMMON = 0.8  # among ten texts or more, a word in a greater share of them tells nothing
_MERGE = 0.025  # the least mean cosine between two clusters that merge
_ABOVE_AVERAGE = 1.2  # and its least ratio to the mean of all cosines
_JOIN = 0.06  # the least affinity with which a text joins a cluster
_ROUNDS = 3
_CROWD, _FEW, _TOO_MANY = 0.35, 30, 100  # a share of the texts, and numbers of them
_LIKE_THE_REST = 0.3  # a cluster's mean cosine to other texts, over that within it
_SHARED, _MERGE_WITHIN, _JOIN_WITHIN = 0.7, 0.021, 0.036


def shared_phrases(terms: list[int], owners: list[int], stop: list[bool], dull: list[bool]) -> list[tuple[int, ...]]:
    """The texts of each phrase that several share, and that has a telling word and no stop word at either end.

    The tree is grown a level at a time from the root, and only below nodes that several texts share.
    """
    phrases, level = [], [[start for start, term in enumerate(terms) if term != BREAK and not stop[start]]]
    for length in range(1, LONGEST_PHRASE + 1):
        parents, level = level, []
        for starts in parents:
            children = defaultdict(list)
            for start in starts:
                children[terms[start + length - 1]].append(start)
            for term, places in children.items():
                if term != BREAK and owners[places[0]] != owners[places[-1]]:
                    level.append(places)
                    start, end = places[0], places[0] + length
                    if not (stop[end - 1] or all(dull[start:end])):
                        phrases.append(tuple(dict.fromkeys(owners[place] for place in places)))
    return phrases


def group_texts(terms: np.ndarray, owners: np.ndarray, stop: np.ndarray, ignored: np.ndarray, most: int) -> np.ndarray:
    """Each text's cluster, or -1.

    For each token, ``terms`` has its term or ``BREAK``, ``owners`` its text and ``stop`` whether it is a stop word.
    Every text ends with a break. ``ignored`` are terms that must make no cluster, such as the query's.
    """
    count, real = int(owners[-1]) + 1, (terms != BREAK) & ~stop
    text_of, term_of = np.divmod(np.unique(owners[real].astype(np.int64) << 32 | terms[real]), 1 << 32)
    frequencies = np.bincount(term_of, minlength=terms.max() + 2)
    dull = (frequencies > _COMMON * count) & (count >= 10)
    dull[ignored] = True
    if not (frequencies[~dull] > 1).any():  # the dull words are all that the texts share
        dull[:] = False
    phrases = shared_phrases(terms.tolist(), owners.tolist(), stop.tolist(), (stop | dull[terms]).tolist())
    if not phrases:
        return np.full(count, -1)
    weights = np.where(dull, 0, np.sqrt(np.log1p(count / np.maximum(frequencies, 1))))[term_of]
    weights /= np.sqrt(np.bincount(text_of, weights**2)[text_of]) + 1e-9
    shared = frequencies[term_of] > 1
    vectors = np.zeros((count, np.count_nonzero(frequencies > 1)), np.float32)
    vectors[text_of[shared], np.unique(term_of[shared], return_inverse=True)[1]] = weights[shared]
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    bases = list(dict.fromkeys(phrases))
    labels = _cluster(bases, cosines, max(_MERGE, _ABOVE_AVERAGE * cosines.mean()), _JOIN, most)
    if _is_crowded(labels == np.bincount(labels + 1, minlength=2)[1:].argmax(), cosines):
        # The results are on one subject. What they all share is taken off, as in the modularity of a graph.
        means = cosines.mean(axis=1)
        cosines -= _SHARED * np.outer(means, means) / means.mean()
        np.fill_diagonal(cosines, 0)
        labels = _cluster(bases, cosines, _MERGE_WITHIN, _JOIN_WITHIN, most)
    return np.where(np.bincount(labels + 1)[labels + 1] > 1, labels, -1)


def _is_crowded(inside: np.ndarray, cosines: np.ndarray) -> bool:
    """Whether the largest cluster is more of a crowd than a subject, such as one sense of the query."""
    if (size := inside.sum()) <= max(_CROWD * len(inside), _FEW) or inside.all():
        return bool(size > _TOO_MANY)
    own = cosines[inside]
    return bool(size > _TOO_MANY or own[:, ~inside].mean() > _LIKE_THE_REST * own[:, inside].mean())


def _cluster(bases: list[tuple[int, ...]], cosines: np.ndarray, merge: float, join: float, most: int) -> np.ndarray:
    labels = _merge(_claim(bases, cosines), cosines, merge)
    for _ in range(_ROUNDS):
        labels = _reassign(labels, cosines, join, most)
    return labels


def _claim(bases: list[tuple[int, ...]], cosines: np.ndarray) -> np.ndarray:
    """Let base clusters take their texts, the largest and most cohesive first. Other texts stand alone."""
    sizes = np.array([len(texts) for texts in bases])
    members = np.zeros((len(bases), len(cosines)), np.float32)
    members[np.repeat(np.arange(len(bases)), sizes), np.fromiter(chain.from_iterable(bases), int)] = 1
    cohesion = np.einsum("bt,bt->b", members @ cosines, members) / (sizes * (sizes - 1))
    labels, taken = np.arange(len(cosines)), set[int]()
    for base in np.argsort(-sizes * cohesion * np.abs(cohesion), kind="stable").tolist():
        free = [text for text in bases[base] if text not in taken]
        if len(free) >= max(2, len(bases[base]) / 2):
            labels[free] = free[0]
            taken.update(free)
    return np.unique(labels, return_inverse=True)[1]


def _merge(labels: np.ndarray, cosines: np.ndarray, least: float) -> np.ndarray:
    """Average-link merging, for as long as the mean cosine between two clusters is at ``least`` so high."""
    members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    sizes = members.sum(axis=0)
    means = members.T @ cosines @ members / np.outer(sizes, sizes)
    np.fill_diagonal(means, 0)
    while means.flat[best := int(means.argmax())] >= least:
        kept, gone = sorted(divmod(best, len(means)))
        means[kept] = means[:, kept] = sizes[[kept, gone]] @ means[[kept, gone]] / (sizes[kept] + sizes[gone])
        means[gone] = means[:, gone] = means[kept, kept] = 0
        sizes[kept] += sizes[gone]
        labels[labels == gone] = kept
    return labels


def _reassign(labels: np.ndarray, cosines: np.ndarray, least: float, most: int) -> np.ndarray:
    """Put each text in one of the largest clusters: where its cosines add up to most, over the root of the size."""
    sizes = np.bincount(labels + 1)[1:]
    largest = np.argsort(-sizes, kind="stable")[: min(most, int((sizes > 1).sum()))]
    if not len(largest):
        return np.full(len(labels), -1)
    members = (labels[:, None] == largest).astype(np.float32)
    affinities = cosines @ members / np.sqrt(sizes[largest] - members)
    return np.where(affinities.max(axis=1) >= least, affinities.argmax(axis=1), -1)
