"""Runs the built-in rules. A rule proposes a value, which must then make sense and be whole."""

import re
import unicodedata
from collections.abc import Callable, Collection
from copy import copy
from functools import cache
from pathlib import Path

import numpy as np

from textlode.extract.built_in.lexicon import lexicon
from textlode.extract.built_in.phones import phone_length
from textlode.extract.built_in.readings import Parts, Reading, read_amount, read_day
from textlode.extract.built_in.wholeness import are_whole
from textlode.extract.machine import starts_near
from textlode.extract.program import Program
from textlode.extract.rule_file import RuleParser
from textlode.extract.stages import Stage, run_stages
from textlode.extract.text import DIGIT, SINGLE, SPACE, Text

BUILT_IN = ("email", "url", "phone", "date", "money")
_READERS: dict[str, Callable[[Parts], Reading | None]] = {"date": read_day, "money": read_amount}
_ANCHORS = {"email": "@", "url": ".:"}  # Every match holds one of these, as every other value holds a digit.
_WORDS_BEFORE, _WORDS_AFTER = 3, 4  # how far from a digit the words of a value may start
_PLAIN = dict(zip("．／－−‐‑＋＄￡￥￦（）’٫٬", "./----+$£¥₩()'.,", strict=True))
_DIRECTION_MARKS = "\u200e\u200f\u061c"


@cache
def _stages(file_name: str) -> list[Stage]:
    stages: list[Stage] = []
    source = Path(__file__).with_name(file_name).read_text("utf-8")
    if "EXACT_SIGNS" in source:
        source = source.replace("EXACT_SIGNS", "|".join(map(re.escape, lexicon().exact_signs)))
    RuleParser(source, file_name, stages, lambda name: lexicon().lists[name]).parse()
    return stages


def _plain(text: Text) -> Text:
    """The text with ASCII for other digits and signs, and with each digit and each Korean syllable a token."""
    plain, first = copy(text), len(Text([]).alphabet)
    plain.kinds = np.where(text.kinds == DIGIT, SINGLE, text.kinds).astype(np.uint8)
    symbols, codes = np.arange(len(text.alphabet), dtype=np.int32), list(text.alphabet)
    for symbol, letter in enumerate(text.alphabet[first:], first):
        if "가" <= letter <= "힣" or letter in _DIRECTION_MARKS:
            plain.kinds[symbol] = SPACE if letter in _DIRECTION_MARKS else SINGLE
        elif other := str(unicodedata.decimal(letter)) if letter.isdecimal() else _PLAIN.get(letter):
            codes[symbol] = other
            if other.isascii():
                symbols[symbol] = ord(other)
    if (alphabet := "".join(codes)) != text.alphabet:
        plain.alphabet, plain.symbols = alphabet, symbols.take(text.symbols)
        points = np.frombuffer(alphabet.encode("utf-32-le", "surrogatepass"), np.int32)
        plain.string = str(points.take(text.symbols).data, "utf-32-le", "surrogatepass")
    return plain


def _starts(text: Text, anchors: str, before: int = 0, after: int = 0) -> np.ndarray:
    is_anchor = np.zeros(len(text.alphabet), np.bool_)
    is_anchor[list(anchors.encode())] = True
    return starts_near(text.symbols, text.kinds, is_anchor, before, after)


class Finder:
    """Finds some of the ``BUILT_IN`` values in batch after batch, and reads each distinct spelling once."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._readings: dict[str, dict[str, Reading | None]] = {name: {} for name in _READERS}
        self._phones: dict[tuple[str, bool], int] = {}

    def find(self, text: Text) -> tuple[dict[str, np.ndarray], dict[str, list[Reading]]]:
        """The (start, end) rows of each rule, and what each date and each amount says."""
        spans: dict[str, np.ndarray] = {}
        readings: dict[str, list[Reading]] = {}
        for name in _ANCHORS.keys() & self._names:
            rows, _ = self._propose("addresses.rules", [name], text, _starts(text, _ANCHORS[name]))[name]
            spans[name] = rows[are_whole(name, text.string, rows[:, :2]), :2]
        if names := [name for name in self._names if name not in _ANCHORS]:
            text = _plain(text)
            starts = _starts(text, "0123456789", _WORDS_BEFORE, _WORDS_AFTER)
            for name, (rows, parts) in self._propose("values.rules", names, text, starts).items():
                if name == "phone":
                    found = self._phone_numbers(text.string, rows, parts)
                    spans[name] = found[are_whole(name, text.string, found)]
                else:
                    found, own = self._read(name, text.string, rows, parts)
                    kept = np.flatnonzero(are_whole(name, text.string, found))
                    spans[name], readings[name] = found[kept], list(map(own.__getitem__, kept.tolist()))
        return spans, readings

    def _propose(
        self, file_name: str, names: list[str], text: Text, starts: np.ndarray
    ) -> dict[str, tuple[np.ndarray, list[str]]]:
        """Each rule's rows of (start, end, part), and the names of its parts."""
        stages = _stages(file_name)
        wanted = {number: stage.matcher for number, stage in enumerate(stages) if stage.name in names}
        found = run_stages(stages, wanted, text, starts, {})
        return {stages[n].name: (found[n], list(rule.parts)) for n, rule in wanted.items() if isinstance(rule, Program)}

    def _read(self, name: str, string: str, rows: np.ndarray, parts: list[str]) -> tuple[np.ndarray, list[Reading]]:
        """The matches that make sense, and what they say. A match's parts follow it, the last first."""
        known, read = self._readings[name], _READERS[name]
        heads = np.flatnonzero(rows[:, 2] < 0)
        starts, ends, numbers = rows.T.tolist()
        kept, readings = [], []
        for head, stop in zip(heads.tolist(), [*heads[1:].tolist(), len(rows)], strict=False):
            value = string[starts[head] : ends[head]]
            if value not in known:
                own = [(parts[numbers[row]], string[starts[row] : ends[row]]) for row in range(stop - 1, head, -1)]
                known[value] = read(own)
            if reading := known[value]:
                kept.append(head)
                readings.append(reading)
        return rows[kept, :2], readings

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
