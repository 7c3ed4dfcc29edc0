"""Runs the built-in rules. A rule proposes a value, which must then make sense and be whole.

Each has a file, in the language of users' rules. It is tried only near a character that all its matches have and, if it
has rules whose names end in ``_key``, only near their matches. Those for numbers read the ``_plain`` text.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from copy import copy
from functools import cache
from pathlib import Path

import numpy as np

from textlode.extract.built_in.alike import Reader, Readings
from textlode.extract.built_in.lexicon import DIRECTION_MARKS, lexicon
from textlode.extract.built_in.phones import phone_length
from textlode.extract.built_in.readings import read_amount, read_day
from textlode.extract.built_in.starts import near_anchors, near_keys
from textlode.extract.built_in.wholeness import are_whole
from textlode.extract.program import Program
from textlode.extract.rule_file import RuleParser
from textlode.extract.stages import Stage, run_stages
from textlode.extract.text import DIGIT, EDGE_SYMBOL, SINGLE, SPACE, Text

BUILT_IN = ("email", "url", "phone", "date", "money")
_ANCHORS = {"email": "@", "url": ".:"}  # Every match holds one of these, as every other value holds a digit.
_WORDS_BEFORE, _WORDS_AFTER = 3, 4  # how far from a digit the words of a value may start
_KEY_REACH = {"date": 24, "money": 48}  # how many characters from a key a part of its value may start
_PLAIN = dict(zip("．／－−‐‑＋＄￡￥￦（）’٫٬", "./----+$£¥₩()'.,", strict=True))


@cache
def _stages(name: str) -> list[Stage]:
    stages: list[Stage] = []
    source = Path(__file__).with_name(f"{name}.rules").read_text("utf-8")
    if "EXACT_SIGNS" in source:
        source = source.replace("EXACT_SIGNS", "|".join(map(re.escape, lexicon().exact_signs)))
    RuleParser(source, name, stages, lambda name: lexicon().lists[name]).parse()
    return stages


def _plain(text: Text) -> Text:
    """The text with ASCII for other digits and signs, and with each digit and each Korean syllable a token."""
    plain, first = copy(text), EDGE_SYMBOL + 1
    plain.kinds = np.where(text.kinds == DIGIT, SINGLE, text.kinds).astype(np.uint8)
    symbols, codes = np.arange(len(text.alphabet), dtype=np.int32), list(text.alphabet)
    for symbol, letter in enumerate(text.alphabet[first:], first):
        if "가" <= letter <= "힣" or letter in DIRECTION_MARKS:
            plain.kinds[symbol] = SPACE if letter in DIRECTION_MARKS else SINGLE
        elif other := str(unicodedata.decimal(letter)) if letter.isdecimal() else _PLAIN.get(letter):
            codes[symbol] = other
            if other.isascii():
                symbols[symbol] = ord(other)
    if (alphabet := "".join(codes)) != text.alphabet:
        plain.alphabet, plain.symbols = alphabet, symbols.take(text.symbols)
        plain.string = str(plain.code_points().take(text.symbols).data, "utf-32-le", "surrogatepass")
    return plain


def _proposals(name: str, text: Text, starts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A rule's rows of (start, end, part), and the names of its parts."""
    stages, found = _stages(name), {}
    last, rule = len(stages) - 1, stages[-1].matcher
    assert isinstance(rule, Program)
    if keys := [number for number, stage in enumerate(stages) if stage.name.endswith("_key")]:
        found = run_stages(stages, keys, text, starts, {})
        starts = near_keys(text, np.sort(np.concatenate([found[key][:, 0] for key in keys])), _KEY_REACH[name])
    return run_stages(stages, [last], text, starts, found)[last], list(rule.parts)


class Finder:
    """Finds some of the ``BUILT_IN`` values in batch after batch, and reads each distinct spelling once."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._readers = {"date": Reader(read_day), "money": Reader(read_amount)}
        self._phones: dict[tuple[str, bool], int] = {}

    def find(self, text: Text) -> tuple[dict[str, np.ndarray], dict[str, Readings]]:
        """The (start, end) rows of each rule, and what the dates and the amounts say, if there are any."""
        spans = {name: np.empty((0, 2), np.int64) for name in self._names}
        readings: dict[str, Readings] = {}
        for name, own, starts in self._searches(text):
            rows, parts = _proposals(name, own, starts)
            if not len(rows):
                continue
            if name in self._readers:
                found, readings[name] = self._readers[name](own, rows, parts)
            else:
                found = self._phone_numbers(own.string, rows, parts) if name == "phone" else rows[:, :2]
            kept = np.flatnonzero(are_whole(name, own, found))
            spans[name] = found[kept]
            if name in readings:
                readings[name] = readings[name].take(kept)
        return spans, readings

    def _searches(self, text: Text) -> Iterator[tuple[str, Text, np.ndarray]]:
        """Each rule that may match, with the text that it reads and the tokens that it is tried from."""
        for name in _ANCHORS.keys() & self._names:
            if len(starts := near_anchors(text, _ANCHORS[name])):
                yield name, text, starts
        if names := [name for name in self._names if name not in _ANCHORS]:
            plain = _plain(text)
            if len(starts := near_anchors(plain, "0123456789", _WORDS_BEFORE, _WORDS_AFTER)):
                yield from ((name, plain, starts) for name in names)

    def _phone_numbers(self, string: str, rows: np.ndarray, parts: list[str]) -> np.ndarray:
        """A match has one part, which is the number without the word that announces it."""
        found = []
        for start, end, part in rows[rows[:, 2] >= 0].tolist():
            asked = string[start:end], parts[part] == "cued"
            if asked not in self._phones:
                self._phones[asked] = phone_length(*asked)
            if length := self._phones[asked]:
                found.append((start, start + length))
        return np.array(found, np.int64).reshape(-1, 2)
