"""A cascade of finite-state rules, after FASTUS (Hobbs, Appelt and others, 1997)."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError
from textlode.core.protocols import StrPath
from textlode.core.saveable import Saveable
from textlode.extract.machine import token_starts
from textlode.extract.program import Program
from textlode.extract.rule_file import RuleParser, Stage
from textlode.extract.spans import Extractor, Found
from textlode.extract.text import Text
from textlode.reading.text_files import read_text, read_word_list

BUILT_IN = ("email", "url", "phone", "date", "money")


@cache
def _built_in_stages() -> list[Stage]:
    path = Path(__file__).with_name("built_in.rules")
    stages: list[Stage] = []
    RuleParser(path.read_text("utf-8"), path.name, stages).parse()
    return stages


class Rules(Extractor, Saveable, Shown):
    """Finds fields with no training. Each rule goes over the text once, and can match what those above it found.

    Args:
        source: the text of a rule file. Default: the built-in rules.
        folder: where ``file(...)`` lists are read from. Without one, the rules can open no file.
        origin: what error messages call the source.

    Raises:
        InputError: a rule has a fault. The message gives its line.

    Example:
        >>> [(span.field, span.value) for span in tl.Rules().extract("Write to ann@example.org")]
        [('email', 'ann@example.org')]
    """

    def __init__(self, source: str | None = None, folder: StrPath | None = None, origin: str = "Rules") -> None:
        if not isinstance(source, str | None):
            raise InputError("Rules takes the text of the rules. To read a file, use Rules.read(path).")
        self.source, self.origin = f"use {' '.join(BUILT_IN)}" if source is None else source, origin
        self.lists: dict[str, list[str]] = {}

        def read_list(name: str) -> list[str]:
            return self.lists.setdefault(name, read_word_list(Path(folder or "", name)))

        self._compile(None if folder is None else read_list)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._compile(self.lists.__getitem__)

    def _compile(self, read_list: Callable[[str], list[str]] | None) -> None:
        self._stages = list(_built_in_stages())
        self._reported = RuleParser(self.source, self.origin, self._stages, read_list).parse()
        if not self._reported:
            raise InputError(f"{self.origin}: no rule reports anything. Add one whose name does not start with _.")
        self._needed = set(self._reported)
        for number in reversed(range(len(self._stages))):
            if number in self._needed:
                self._needed |= self._stages[number].needs

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """The rules of the file at ``path``. Its word lists are found beside it."""
        return cls(read_text(path), Path(path).expanduser().parent, str(path))

    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for number in self._reported for name in self._names(number)))

    def sections(self) -> Iterator[Section]:
        yield self.origin, [{"field": name} for name in self.field_names()]

    def _names(self, number: int) -> list[str]:
        """A rule's name, and then ``rule.part`` for each of its parts."""
        stage = self._stages[number]
        assert isinstance(stage.matcher, Program)
        return [stage.name, *(f"{stage.name}.{part}" for part in stage.matcher.parts)]

    def _find(self, texts: Sequence[str]) -> Found:
        written = Text(texts)
        text, places = written.composed()
        starts = token_starts(text.symbols, text.kinds)
        found: dict[int, np.ndarray] = {}
        matches: dict[int, np.ndarray] = {}
        for number in sorted(self._needed):
            matcher = self._stages[number].matcher
            if isinstance(matcher, Program):
                found[number] = matcher.find(text, starts, matches)
                matches[number] = found[number][found[number][:, 2] < 0]
            else:
                matches[number] = matcher.find(text)
        rows = np.vstack([found[number] for number in self._reported])
        names = np.concatenate([np.array(self._names(n), object)[found[n][:, 2] + 1] for n in self._reported])
        match = np.flatnonzero(rows[:, 2] < 0)[np.cumsum(rows[:, 2] < 0) - 1]  # each part stays after its match
        order = np.lexsort((-rows[:, 1], rows[:, 0], match, -rows[match, 1], rows[match, 0]))
        starts, ends = (rows[order, :2] if places is None else places[rows[order, :2]]).T
        return Found.within(written, names[order], starts, ends, np.ones(len(rows)))
