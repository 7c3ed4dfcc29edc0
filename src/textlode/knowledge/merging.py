"""Decides which pages and mentions stand for the same entity.

Canopies over the names' letters find the few pairs worth a look, and a strict comparison decides each. In doubt
two mentions stay apart, since a wrong merge gives one person another's facts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import OSA

from textlode.analysis.folding import fold_accents, normalize
from textlode.cluster import find_canopies
from textlode.core.sparse import SparseRows

_FILLER = """and at default doc document dr for home homepage htm html index info information main mr mrs ms my
    of on page pages personal phd prof professor site the title to untitled web website welcome www"""
_FILLERS = frozenset(_FILLER.split())
_LOOSE = 0.25  # one shared part of four
_STOCK_NAME = 4  # so many pages of a site with one name have it from a template
_TYPO_LENGTH = 7  # shorter words that differ in a letter are different names

Name = tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    """``lineage`` is its class and those above it. ``keys`` holds the (attribute, value) pairs that identify it."""

    name: str
    lineage: tuple[str, ...]
    site: str
    keys: frozenset[tuple[str, str]] = frozenset()
    is_page: bool = False


@dataclass
class _Entity:
    number: int
    lineage: tuple[str, ...]
    names: set[Name] = field(default_factory=set)
    keys: set[tuple[str, str]] = field(default_factory=set)

    def admits(self, mention: Mention, name: Name) -> bool:
        both = {kind for kind, _ in self.keys} & {kind for kind, _ in mention.keys}
        return (
            (mention.lineage[0] in self.lineage or self.lineage[0] in mention.lineage)
            and both <= {kind for kind, _ in self.keys & mention.keys}
            and all(same_name(name, other) for other in self.names)
        )


def name_words(name: str) -> Name:
    """The words that say who or what is meant. "Smith, John" is turned round."""
    if len(halves := name.split(",")) == 2 and len(halves[0].split()) == 1:
        name = f"{halves[1]} {halves[0]}"
    words = re.findall(r"\d+|[^\s\d!-/:-@\[-`{-~–—’]+", re.sub(r"['’]s\b", "", fold_accents(normalize(name))))
    return tuple(word for word in words if word not in _FILLERS)


def same_name(left: Name, right: Name) -> bool:
    """Whether the names agree, but for initials, middle names and a slip of one letter in a long word."""
    short, long = sorted((left, right), key=len)
    if len(short) < 2 or [word for word in left if word.isdigit()] != [word for word in right if word.isdigit()]:
        return bool(left) and left == right
    if (
        not (_same_word(short[0], long[0]) and _same_word(short[-1], long[-1], initials=False))
        or len(long) > len(short) + 1
    ):
        return False
    middle = iter(long[1:-1])
    return all(any(_same_word(word, other) for other in middle) for word in short[1:-1])


def _same_word(left: str, right: str, initials: bool = True) -> bool:
    short, long = sorted((left, right), key=len)
    if len(short) >= _TYPO_LENGTH:
        return OSA.distance(short, long, score_cutoff=1) <= 1
    return short == long or (initials and len(short) == 1 and short.isalpha() and long.startswith(short))


def merge(mentions: list[Mention]) -> list[int]:
    """The entity of each mention, numbered from 0.

    Pages go first, and fuller names before shorter ones. Each joins the one entity that has its name and either
    shares a key with it or is on its site. If two would do, as for "J. Smith", it joins neither.
    """
    words = [name_words(mention.name) for mention in mentions]
    near = _neighbours(list(dict.fromkeys(filter(None, words))))
    pages = Counter((name, mention.site) for name, mention in zip(words, mentions, strict=True) if mention.is_page)
    entities: list[_Entity] = []
    holders: defaultdict[tuple[Name, object], set[int]] = defaultdict(set)  # by name, and by site or key
    settled: dict[tuple[Name, Mention], int] = {}
    result = [0] * len(mentions)
    for at in sorted(range(len(mentions)), key=lambda at: (not mentions[at].is_page, -len("".join(words[at])))):
        mention, name = mentions[at], words[at]
        telling = len(name) > 1 and pages[name, mention.site] < _STOCK_NAME
        found = {settled[name, mention]} if (name, mention) in settled else set()
        for clues in mention.keys, [mention.site] * telling:
            numbers = {number for other in near.get(name, ()) for clue in clues for number in holders[other, clue]}
            found = found or {number for number in numbers if entities[number].admits(mention, name)}
        if len(found) != 1:
            entities.append(_Entity(len(entities), mention.lineage))
        entity = entities[found.pop() if len(found) == 1 else -1]
        entity.lineage = max(entity.lineage, mention.lineage, key=len)
        entity.names.add(name)
        entity.keys |= mention.keys
        for clue in [*mention.keys, *[mention.site] * telling]:
            holders[name, clue].add(entity.number)
        if not mention.is_page:
            settled[name, mention] = entity.number
        result[at] = entity.number
    return result


def _neighbours(names: list[Name]) -> dict[Name, list[Name]]:
    """For each name, those that agree with it, itself included."""
    near = {name: [name] for name in names}
    for left, right in _candidates(names) if names else ():
        if same_name(left, right):
            near[left].append(right)
            near[right].append(left)
    return near


def _candidates(names: list[Name]) -> Iterator[tuple[Name, Name]]:
    """The pairs that share a canopy, and each name that starts with an initial beside the full ones in its groups."""
    columns: dict[str, int] = {}
    rows = [{columns.setdefault(part, len(columns)) for part in _parts(name)} for name in names]
    indices = np.array([column for row in rows for column in row], np.int32)
    parts = SparseRows(np.cumsum([0, *map(len, rows)]), indices, np.ones(len(indices), np.float32), len(columns))
    for left, right in zip(*(ends.tolist() for ends in find_canopies(parts, _LOOSE, 1).pairs()), strict=True):
        yield names[left], names[right]
    full: defaultdict[str, set[Name]] = defaultdict(set)
    for name in names:
        for group in _groups(name) if len(name[0]) > 1 else ():
            full[group].add(name)
    for name in names:
        if len(name[0]) == 1:
            yield from ((name, other) for other in {other for group in _groups(name) for other in full[group]})


def _parts(name: Name) -> list[str]:
    """Its groups, divided by the two ends of the first word, since a site's titles often all end in the same words."""
    return [f"{group} {end}" for group in _groups(name) for end in (f"{name[0][:3]}-", f"-{name[0][-3:]}")]


def _groups(name: Name) -> list[str]:
    """The two ends of the last word, each with the first initial and the numbers. One end survives a slip."""
    common = f"{name[0][0]} {' '.join(filter(str.isdigit, name))}"
    return [f"{common} {name[-1][:3]}-", f"{common} -{name[-1][-3:]}"]
