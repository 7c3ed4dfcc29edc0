"""A cascade of finite-state rules, after FASTUS (Hobbs, Appelt and others, 1997)."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError, check_choice
from textlode.core.protocols import StrPath
from textlode.core.saveable import Saveable
from textlode.documents.spellings import CONVENTIONS
from textlode.extract.built_in.conventions import currencies, settle
from textlode.extract.built_in.finder import BUILT_IN, Finder
from textlode.extract.machine import token_starts
from textlode.extract.program import Program
from textlode.extract.rule_file import RuleParser
from textlode.extract.spans import Extractor, Found, in_batches
from textlode.extract.stages import Stage, as_matches, needed_stages, run_stages
from textlode.extract.text import Text
from textlode.reading.text_files import read_text, read_word_list

_BATCH = 1 << 20  # characters. The built-in rules make some hundred calls a batch, and each waits for the GIL.
_NORMAL_FORMS = {"date": ["iso_date"], "money": ["amount", "currency"]}


class Rules(Extractor, Saveable, Shown):
    """Finds fields with no training. Each rule goes over the text once, and can match what those above it found.

    Args:
        source: the text of a rule file. Default: the built-in rules.
        folder: where ``file(...)`` lists are read from. Without one, the rules can open no file.
        origin: what error messages call the source.

    Raises:
        InputError: a rule has a fault. The message gives its line and column.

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
        self._stages = [Stage(name, None) for name in BUILT_IN]
        self._reported = RuleParser(self.source, self.origin, self._stages, read_list).parse()
        if not self._reported:
            raise InputError(f"{self.origin}: no rule reports anything. Add one whose name does not start with _.")
        needed = needed_stages(self._stages, self._reported)
        self._built_in = [BUILT_IN[number] for number in needed if number < len(BUILT_IN)]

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
        parts = stage.matcher.parts if isinstance(stage.matcher, Program) else ()
        return [stage.name, *(f"{stage.name}.{part}" for part in parts)]

    def normal_forms(self) -> dict[str, list[str]]:
        kinds: list[dict[str, set[str]]] = []  # by stage and part, the built-in rules of which it can be one match
        for stage in self._stages:
            own = {
                part: {kind for n in copied for kind in kinds[n].get("", ())} for part, copied in stage.copies.items()
            }
            kinds.append(own if stage.matcher else {"": {stage.name}})
        forms: dict[str, list[str]] = {}
        for number in self._reported:
            for name in self._names(number):
                for kind in sorted(kinds[number][name.partition(".")[2]] & _NORMAL_FORMS.keys()):
                    forms[name] = list(dict.fromkeys(forms.get(name, []) + _NORMAL_FORMS[kind]))
        return forms

    def find(
        self,
        texts: Sequence[str],
        threads: int | None = None,
        ids: Sequence[object] | None = None,
        *,
        titles: Sequence[str | None] | None = None,
        dates: str | None = None,
        decimal: str | None = None,
    ) -> Found:
        """The spans of many ``texts`` and of their ``titles``. For ``dates`` and ``decimal``, see ``extract_table``."""
        given = {"date": dates, "number": decimal}
        for option, kind in ("dates", "date"), ("decimal", "number"):
            if given[kind] is not None:
                check_choice(option, given[kind], CONVENTIONS[kind])
        finder = Finder(self._built_in)

        def find(some: slice) -> Found:
            return self._find_titled(texts[some], titles[some] if titles else None, finder, given)

        is_small = 2 * sum(map(len, texts)) < _BATCH  # Threads would only wait for each other.
        return in_batches(find, texts, 1 if is_small else threads, _BATCH)

    def _find_one(self, text: str, title: str | None) -> Found:
        return self.find([text], 1, titles=[title] if isinstance(title, str) else None)

    def _find_titled(
        self, texts: Sequence[str], titles: Sequence[str | None] | None, finder: Finder, given: dict[str, str | None]
    ) -> Found:
        """With ``titles``, each goes before its text as a text of its own."""
        step, pieces = 1, texts
        if titles:
            pairs = (
                ("" if not title or title in text else title, text) for title, text in zip(titles, texts, strict=True)
            )
            step, pieces = 2, list(chain.from_iterable(pairs))
        written = Text(pieces)
        text, places = written.composed()
        spans, readings = finder.find(text)
        names, rows = self._match(text, spans)
        starts, ends = (rows if places is None else places[rows]).T
        found = Found.within(written, names, starts, ends, np.ones(len(rows)))
        found.details["source"] = np.array(["title", "text"][-step:], object)[found.documents % step]
        found.documents //= step

        def text_of(document: int) -> str:
            return "\n".join(pieces[step * document : step * (document + 1)])

        for name in self._built_in:
            found.details |= {form: np.full(len(rows), None) for form in _NORMAL_FORMS.get(name, ())}
        for name, own in readings.items():
            documents = (np.searchsorted(text.starts, spans[name][:, 0], "right") - 1) // step
            kind = "date" if name == "date" else "number"
            columns = [settle(kind, own, documents, text_of, given[kind])]
            columns += [currencies(own, documents)] if name == "money" else []
            same = _same_spans(rows, spans[name])
            for form, column in zip(_NORMAL_FORMS[name], columns, strict=True):
                found.details[form] = np.append(column, np.array(None))[same]
        return found

    def _match(self, text: Text, built_in: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The field and the (start, end) of all that is reported, in order."""
        has_own = len(self._stages) > len(BUILT_IN)
        starts = token_starts(text.symbols, text.kinds) if has_own else np.empty(0, np.int64)
        given = {BUILT_IN.index(name): as_matches(spans) for name, spans in built_in.items()}
        found = run_stages(self._stages, self._reported, text, starts, given)
        rows = np.vstack([found[number] for number in self._reported])
        names = np.concatenate([np.array(self._names(n), object)[found[n][:, 2] + 1] for n in self._reported])
        match = np.flatnonzero(rows[:, 2] < 0)[np.cumsum(rows[:, 2] < 0) - 1]  # each part stays after its match
        order = np.lexsort((-rows[:, 1], rows[:, 0], match, -rows[match, 1], rows[match, 0]))
        return names[order], rows[order, :2]


def _same_spans(rows: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each (start, end) row, its place among the ordered ``spans``, or -1."""
    places = np.searchsorted(spans[:, 0], rows[:, 0])
    return np.where((np.vstack([spans, [[-1, -1]]])[places] == rows).all(axis=1), places, -1)
