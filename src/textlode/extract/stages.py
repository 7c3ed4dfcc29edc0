"""The stages of a cascade of rules, and how they are run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from textlode.extract.phrases import Phrases
from textlode.extract.program import Program
from textlode.extract.text import Text
from textlode.extract.wildcards import WildcardPhrases


@dataclass
class Stage:
    """A rule or a word list. ``needs`` are the earlier stages that it matches. A built-in rule has no ``matcher``.

    ``copies`` has, for the rule (under "") and each part, the earlier stages of which it can be one whole match.
    """

    name: str
    matcher: Program | Phrases | WildcardPhrases | None
    needs: frozenset[int] = frozenset()
    copies: Mapping[str, frozenset[int]] = field(default_factory=dict)


def needed_stages(stages: list[Stage], wanted: Iterable[int]) -> list[int]:
    """The ``wanted`` stages and all that they match, in order."""
    needed = set(wanted)
    for number in reversed(range(len(stages))):
        if number in needed:
            needed |= stages[number].needs
    return sorted(needed)


def run_stages(
    stages: list[Stage], wanted: Iterable[int], text: Text, starts: np.ndarray, given: Mapping[int, np.ndarray]
) -> dict[int, np.ndarray]:
    """By stage, the rows of (start, end, part) from the tokens at ``starts``. Those that are ``given`` are not run."""
    found = dict(given)
    matches = dict(given)  # without their parts
    for number in needed_stages(stages, wanted):
        stage = stages[number]
        if number in found or stage.matcher is None:
            continue
        if not len(starts):
            found[number] = np.empty((0, 3), np.int64)
        elif isinstance(stage.matcher, Program):
            found[number] = stage.matcher.find(text, starts, matches)
        else:
            found[number] = as_matches(stage.matcher.find(text, starts))
        rows = found[number]
        matches[number] = rows[rows[:, 2] < 0] if isinstance(stage.matcher, Program) and stage.matcher.parts else rows
    return found


def as_matches(spans: np.ndarray) -> np.ndarray:
    """Rows of (start, end) as those of matches that have no parts."""
    rows = np.full((len(spans), 3), -1, np.int64)
    rows[:, :2] = spans
    return rows
