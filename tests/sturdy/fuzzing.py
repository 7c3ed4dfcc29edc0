"""Seeded mutation. The suite runs a few rounds; ``TEXTLODE_FUZZ=100 pytest tests/sturdy`` runs 100 times as many."""

import os
import random
from contextlib import contextmanager

import numpy as np

from textlode.core.errors import TextlodeError

ODD_VALUES = [None, True, -1, 0, 1, 3, 10**6, 2**40, 0.5, float("nan"), "", "word", [], [None], [7, "x"], {}]


def rounds(count, name=""):
    """A generator of random numbers for each round. Each depends on its number alone, so a failure repeats."""
    for number in range(count * int(os.environ.get("TEXTLODE_FUZZ", "1"))):
        yield random.Random(f"{name}{number}")


@contextmanager
def works_or_refuses(case, refusal=TextlodeError):
    """Anything but one of our own errors fails the test, and names the case."""
    try:
        yield
    except refusal:
        pass
    except Exception as error:
        error.add_note(f"The case: {case!r}"[:2000])
        raise


def mutated_bytes(rng, content, words=()):
    """A few cuts, repeats, flipped bits and inserted words."""
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        start = rng.randint(0, len(content))
        stop = min(start + rng.choice([0, 0, 1, 2, 8, 40]), len(content))
        part, other = content[start:stop], rng.randint(0, len(content))
        choices = [b"", part * rng.choice([2, 30]), content[other : other + rng.randint(1, 30)], rng.randbytes(1)]
        choices += [bytes(byte ^ 1 << rng.randrange(8) for byte in part[:1]) + part[1:]]
        choices += [word.encode() for word in rng.choices(words, k=6)] if words else []
        content = content[:start] + rng.choice(choices) + (content[stop:] if rng.random() < 0.95 else b"")
    return content


def mutated_array(rng, array):
    """The array with another length, shape or type, or with values out of range."""
    changed = array.copy()
    if array.size and array.dtype.kind in "iuf" and rng.random() < 0.4:
        odd = [-1, -(10**6), 0, 1, len(array), 10**6, 2**31 - 1] + [np.nan, np.inf] * (array.dtype.kind == "f")
        with np.errstate(all="ignore"):
            value = np.array(rng.choice(odd)).astype(array.dtype)
        changed.reshape(-1)[rng.choice([rng.randrange(array.size), 0, -1, slice(None)])] = value
        return changed
    with np.errstate(all="ignore"):
        retyped = array.astype(rng.choice(["u1", "i2", "i4", "i8", "f2", "f4", "f8", "?"]))
    shorter = [array[:0], array[:1], array[:-1], array[..., :-1], array[..., :0], array[..., :1]]
    others = [np.concatenate([array, array]), array.reshape(-1), array[..., None], array.T, array[::-1]]
    return np.ascontiguousarray(rng.choice([retyped, retyped, *shorter, *others]))


def places(tree):
    """Every (container, key) in nested lists and dicts."""
    if isinstance(tree, list | dict):
        for key in range(len(tree)) if isinstance(tree, list) else tree:
            yield tree, key
            yield from places(tree[key])


def mutate_place(rng, container, key):
    """Drop a value of some JSON, or put another in its place. Returns what was done."""
    old = container[key]
    if rng.random() < 0.2:
        del container[key]
        return key, "dropped"
    near = (
        [old + 1, old - 1, old * 2]
        if isinstance(old, int | float)
        else [old[1:], old * 2]
        if isinstance(old, list)
        else []
    )
    container[key] = rng.choice(near if near and rng.random() < 0.5 else ODD_VALUES)
    return key, container[key]
