"""Decides which pages and mentions stand for the same entity.

An inverted index of the names' words gives each name a canopy, the few others worth a look, and a strict comparison
decides each. In doubt two mentions stay apart, since a wrong merge gives one person another's facts.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rapidfuzz.distance import OSA

from textlode.analysis.folding import fold_accents, normalize

_FILLER = """and at default doc document dr for home homepage htm html index info information main mr mrs ms my
    of on page pages personal phd prof professor site the title to untitled web website welcome www"""
_FILLERS = frozenset(_FILLER.split())
_STOCK_NAME = 4  # so many pages of a site with one name have it from a template
_TYPO_LENGTH = 7  # shorter words that differ in a letter are different names
_COMPARED_LETTERS = 20

Name = tuple[str, ...]
Place = tuple[str, str]  # a word's part in a name, and the name's numbers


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
    names = [name for name in names if len(name) > 1]
    holders: defaultdict[tuple[Place, str], set[Name]] = defaultdict(set)
    for name in names:
        for place, word in _places(name):
            for key in [*_spellings(word), f"{word[0]}."]:
                holders[place, key].add(name)
    for name in names:
        # Each of its words has a counterpart in any name that agrees with it and is no shorter.
        by_word = [[holders.get((place, key), set()) for key in _counterparts(word)] for place, word in _places(name)]
        rarest, *others = sorted(by_word, key=lambda sets: sum(map(len, sets)))
        canopy = set().union(*rarest)
        for sets in others:
            canopy = set().union(*(canopy & each for each in sets))
        for other in canopy:
            if (len(name), name) < (len(other), other) and same_name(name, other):
                near[name].append(other)
                near[other].append(name)
    return near


def _places(name: Name) -> list[tuple[Place, str]]:
    numbers = " ".join(filter(str.isdigit, name))
    parts = ["first", *["middle"] * (len(name) - 2), "last"]
    return [((part, numbers), word) for part, word in zip(parts, name, strict=True)]


def _spellings(word: str) -> list[str]:
    """Two long words that differ by a slip have one of these in common."""
    word = word[:_COMPARED_LETTERS]
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word) if len(word) >= _TYPO_LENGTH else 0))]


def _counterparts(word: str) -> list[str]:
    """An initial stands for any word that starts with it, and the reverse."""
    return [f"{word}."] if len(word) == 1 else [*_spellings(word), word[0]]
