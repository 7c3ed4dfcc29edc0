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
    """Each rule's rows of (start, end, part), from the tokens at ``starts``. ``given`` has those with no matcher."""
    matches = dict(given)
    found = {number: np.column_stack([spans, np.full(len(spans), -1)]) for number, spans in given.items()}
    for number in needed_stages(stages, wanted):
        matcher = stages[number].matcher
        if isinstance(matcher, Program):
            found[number] = rows = matcher.find(text, starts, matches)
            matches[number] = rows[rows[:, 2] < 0] if matcher.parts else rows
        elif matcher:
            matches[number] = matcher.find(text, starts)
    return found
