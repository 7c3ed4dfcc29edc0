"""Reads a rule file into stages. docs/extraction.md describes the language."""

import difflib
import re
from collections.abc import Callable

from textlode.core.errors import InputError
from textlode.extract.patterns import (
    Character,
    Choice,
    Earlier,
    Look,
    Part,
    Pattern,
    PatternError,
    PatternParser,
    RegexParser,
    Repeat,
    TokenPattern,
)
from textlode.extract.phrases import Phrases
from textlode.extract.program import Program
from textlode.extract.stages import Stage
from textlode.extract.text import CASELESS, DIGIT, LOWER, MARK, NEWLINE, SIGN, SINGLE, SPACE, UPPER, Text, describe
from textlode.extract.wildcards import WILDCARD, WildcardPhrases

_NAME = r"[^\W\d]\w*"
_QUOTED = r"""(?:"((?:\\.|[^"\\\n])*)"|“([^”\n]*)”|'([^'\n]*)')"""


def _run(*kinds: int, least: int = 1) -> Pattern:
    return Repeat(Character(kinds), least, None)


def _word(first: tuple[int, ...], *rest: int) -> Pattern:
    """Letters, which may go on after a hyphen or an apostrophe, but not into a possessive."""
    joint = RegexParser(r"-|['’](?=[^sS])|['’](?=.\w)", 0, 0).parse()
    return Character(first), _run(*rest, MARK, least=0), Repeat((joint, _run(*rest, MARK)), 0, None)


_LETTERS = (UPPER, LOWER, CASELESS)
_TOKEN_CLASSES: dict[str, Pattern] = {
    "word": TokenPattern(Choice((_word(_LETTERS, *_LETTERS), (Character((SINGLE,)), _run(MARK, least=0))))),
    "capitalized": TokenPattern(_word((UPPER,), *_LETTERS)),
    "uppercase": TokenPattern(_word((UPPER,), UPPER)),
    "lowercase": TokenPattern(_word((LOWER,), LOWER)),
    "number": TokenPattern(RegexParser(r"\d+([.,]\d+)*", 0, 0).parse()),
    "sign": TokenPattern((Character((SIGN,)), _run(MARK, least=0))),
    "token": TokenPattern(Choice((_run(DIGIT, MARK, *_LETTERS), (Character((SIGN, SINGLE)), _run(MARK, least=0))))),
    "gap": (_run(SPACE, NEWLINE), Look(Character((SPACE, NEWLINE)), 0, False)),
}


class RuleError(InputError):
    """A ``problem`` in a rule file, at a ``line`` and a ``column`` that count from 1."""

    def __init__(self, origin: str, line: int, column: int, problem: str) -> None:
        super().__init__(origin, line, column, problem)
        self.origin, self.line, self.column, self.problem = origin, line, column, problem

    def __str__(self) -> str:
        return f"{self.origin}, line {self.line}, column {self.column}: {self.problem}"


class RuleParser(PatternParser):
    """Appends a source's stages to ``stages``, and lists in ``reported`` those whose matches are results."""

    # Spaces, comments, and line ends after which comes an indented line that does not start a statement.
    blank = re.compile(
        r"(?>[^\S\n]|#.*+|\n(?>[^\S\n]*+(?:#.*+)?\n)*+[^\S\n]++(?=[^\s#])(?!\w+[^\S\n]*=|use[^\S\n]+\w))*+"
    )

    def __init__(
        self, source: str, origin: str, stages: list[Stage], read_list: Callable[[str], list[str]] | None = None
    ) -> None:
        super().__init__(re.sub("\r\n?", "\n", source), 0)
        self.origin, self.stages, self.read_list = origin, stages, read_list
        self.names = {stage.name: number for number, stage in enumerate(stages) if stage.name[:1].isalpha()}
        self.built_in = dict(self.names)
        self.reported: list[int] = []
        self.needs: set[int] = set()

    def parse(self) -> list[int]:
        try:
            while not self.take(r"\s*+(?>#.*+\s*+)*+\Z"):
                self.take(r"\s*(?:#.*\s*)*")
                self._statement()
                if not self.take(r"\n|\Z"):
                    self.fail(f"Did not expect {self.source[self.position]} here. To match it, put it in quotes.")
        except PatternError as error:
            before = self.source[: error.position].split("\n")
            raise RuleError(self.origin, len(before), len(before[-1]) + 1, str(error)) from None
        return self.reported

    def _statement(self) -> None:
        if self.take(r"use\b(?!\s*=)"):
            while found := self.take(_NAME):
                if found[0] not in self.built_in:
                    self.fail(f"There is no built-in rule {found[0]}. They are: {', '.join(self.built_in)}.")
                self._report(self.built_in[found[0]])
                self.take(",")
            return
        found = self.take(rf"({_NAME})[^\S\n]*=")
        if not found:
            self.fail('Expected a rule, such as: greeting = "dear" capitalized. Indent a line to continue a rule.')
        name, self.needs = found[1], set()
        if self.names.get(name) != self.built_in.get(name):
            self.fail(f"{name} is already defined. Join the two patterns with |, or choose another name.")
        pattern = self.choice()
        try:
            program = Program(pattern)
        except InputError as error:
            raise PatternError(str(error), found.start()) from None
        self.names[name] = len(self.stages)
        self.stages.append(Stage(name, program, frozenset(self.needs), _copies(pattern)))
        if not name.startswith("_"):
            self._report(self.names[name])

    def _report(self, stage: int) -> None:
        if stage not in self.reported:
            self.reported.append(stage)

    def sequence(self) -> tuple[Pattern, ...]:
        return super().sequence() or self.fail("A pattern is missing here.")

    def item(self) -> Pattern:
        if found := self.take(rf"({_NAME}):"):
            return Part(found[1], super().item())
        return super().item()

    def atom(self) -> Pattern:
        if self.take(r"\("):
            return self.group()
        if self.take("!"):
            return self._negation()
        if (words := self._quoted()) is not None:
            return _literal(_composed(words))
        if found := self.take(r"/((?>\[\^?\]?(?>\\.|[^\]\\\n])*+\]|\\.|[^/\\\n])++)/(i\b)?"):
            try:
                return TokenPattern(
                    RegexParser(_composed(found[1]), re.IGNORECASE if found[2] else 0, self.depth).parse()
                )
            except PatternError as error:
                raise PatternError(str(error), found.start(1) + error.position) from None
        found = self.take(rf"(?=({_NAME}))")
        if found and found[1] in _TOKEN_CLASSES and found[1] not in self.names:
            self.position = found.end(1)
            return _TOKEN_CLASSES[found[1]]
        return TokenPattern(Earlier(self._stage()))

    def _negation(self) -> Pattern:
        words = self._quoted()
        return Earlier(self._stage() if words is None else self._list([], [words]), wanted=False)

    def _quoted(self) -> str | None:
        found = self.take(_QUOTED)
        words = found and re.sub(r'\\(["\\])', r"\1", found[found.lastindex or 0])
        if words is not None and not words.strip():
            self.fail("There is nothing between these quotes.")
        return words

    def _stage(self) -> int:
        """A word list, or the name of an earlier rule."""
        if self.take(r"\["):
            opened, entries, quoted = self.position - 1, [], []
            while not self.take(r"\n?\]"):
                if words := self._quoted():
                    quoted.append(words)
                elif found := self.take(r"(?>(?!\s#\s)[^,\]\n])++|(?=,)"):  # up to any comment
                    entries.append(found[0])
                else:
                    raise PatternError(
                        "This [ is never closed. Add a ], or indent the lines that it runs on to.", opened
                    )
                self.take(",")
            return self._list(entries, quoted)
        if self.take(r"file\("):
            name = self._quoted()
            if name is None or not self.take(r"\)"):
                self.fail('Name the file in quotes and brackets: file("cities.txt").')
            if self.read_list is None:
                self.fail("These rules have no folder to read files from. Write the list out: [Oslo, New York].")
            try:
                return self._list(self.read_list(name), [])
            except InputError as error:
                self.fail(str(error))
        found = self.take(rf"(?=({_NAME}))")
        if not found:
            sign = self.source[self.position : self.position + 1].strip() or "the end of the line"
            self.fail(f"This {sign} is never closed." if sign in "\"'/“" else f"Expected a pattern, but found {sign}.")
        if found[1] in _TOKEN_CLASSES and found[1] not in self.names:
            self.fail(f"! needs a rule, a list or quoted words. Define one first: _{found[1]} = {found[1]}")
        if found[1] not in self.names:
            close = difflib.get_close_matches(found[1], [*self.names, *_TOKEN_CLASSES], 1)
            advice = f"Did you mean {close[0]}?" if close else f'To match the word itself, write "{found[1]}".'
            self.fail(f"No rule named {found[1]} is defined above this one. {advice}")
        self.position = found.end(1)
        self.needs.add(self.names[found[1]])
        return self.names[found[1]]

    def _list(self, entries: list[str], quoted: list[str]) -> int:
        """A stage for ``entries``, which may have wildcards, and for ``quoted`` ones, which have none."""
        plain = [*quoted, *(re.sub(r"\\([*?])", r"\1", entry) if "\\" in entry else entry for entry in entries)]
        if not any(map(str.strip, plain)):
            self.fail("This word list is empty.")
        self.needs.add(len(self.stages))
        patterns = [entry for entry in entries if ("*" in entry or "?" in entry) and WILDCARD.search(entry)]
        self.stages.append(Stage("", WildcardPhrases(plain, patterns) if patterns else Phrases(plain)))
        return len(self.stages) - 1


def _copies(pattern: Pattern) -> dict[str, frozenset[int]]:
    """For a rule (under "") and each of its parts, the earlier stages of which it can be one whole match."""
    copies: dict[str, frozenset[int]] = {}

    def visit(own: Pattern) -> frozenset[int]:
        match own:
            case TokenPattern(Earlier(stage)):
                return frozenset([stage])
            case Part(name, body):
                copies[name] = (stages := visit(body)) | copies.get(name, frozenset())
                return stages
            case Repeat(body):
                return visit(body)
            case Choice(options):
                return frozenset().union(*map(visit, options))
            case tuple():
                found = list(map(visit, own))
                needed = [stages for item, stages in zip(own, found, strict=True) if not _is_optional(item)]
                return frozenset().union(*(needed or found)) if len(needed) < 2 else frozenset()
        return frozenset()

    copies[""] = visit(pattern)
    return copies


def _is_optional(item: Pattern) -> bool:
    return isinstance(item, Earlier) or (isinstance(item, Repeat) and not item.least)


def _composed(pattern: str) -> str:
    """Rules run on composed text, so that an accent matches however it was typed."""
    return Text([pattern]).composed()[0].string[1:-1]


def _literal(words: str) -> Pattern:
    """The same tokens in any letter case, however they are spaced."""
    tokens: list[list[Pattern]] = []
    before = SPACE
    for kind, folded in map(describe, words):
        if kind >= SIGN:
            if not (min(before, kind) >= MARK or (kind == MARK and before >= SIGN)):
                tokens.append([])
            tokens[-1].append(Character(folded))
        before = kind
    return tuple(TokenPattern(tuple(token)) for token in tokens)
