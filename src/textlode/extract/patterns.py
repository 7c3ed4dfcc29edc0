"""Patterns as trees, and their parser. Token patterns and regular expressions share one grammar of choice and
repetition, and both come down to tests of single characters, so one machine runs them together.
"""

import re
import warnings
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from textlode.core.errors import InputError

MAX_DEPTH = 40
MAX_REPEAT = 1000


@dataclass(frozen=True)
class Character:
    """One character that ``test`` accepts: a compiled expression, a tuple of kinds, or a folded code point."""

    test: re.Pattern[str] | tuple[int, ...] | int


@dataclass(frozen=True)
class Look:
    """Takes no text, and holds if the character ``offset`` places on is, or is not, as given."""

    character: Character
    offset: int
    wanted: bool


@dataclass(frozen=True)
class TokenPattern:
    """After any white space short of a blank line, ``body``, which must end where a token does."""

    body: "Pattern"


@dataclass(frozen=True)
class Earlier:
    """A match of an earlier stage. If not ``wanted``, it takes no text and holds where none starts."""

    stage: int
    wanted: bool = True


@dataclass(frozen=True)
class Part:
    name: str
    body: "Pattern"


@dataclass(frozen=True)
class Repeat:
    body: "Pattern"
    least: int
    most: int | None
    lazy: bool = False


@dataclass(frozen=True)
class Choice:
    options: tuple["Pattern", ...]


Pattern: TypeAlias = "Character | Look | TokenPattern | Earlier | Part | Repeat | Choice | tuple[Pattern, ...]"


class PatternError(InputError):
    """A mistake at ``position`` in the source."""

    def __init__(self, problem: str, position: int) -> None:
        super().__init__(problem)
        self.position = position


class PatternParser:
    """choice = sequence ("|" sequence)*;  sequence = (atom repeat?)*.  A subclass supplies ``atom``."""

    blank = re.compile("")  # what may stand between the pieces

    def __init__(self, source: str, position: int, depth: int = 0) -> None:
        self.source, self.position, self.depth = source, position, depth

    def atom(self) -> Pattern:
        raise NotImplementedError

    def fail(self, problem: str) -> NoReturn:
        raise PatternError(problem, self.position)

    def take(self, expression: str) -> re.Match[str] | None:
        blank = self.blank.match(self.source, self.position)
        self.position = blank.end() if blank else self.position
        if found := re.compile(expression).match(self.source, self.position):
            self.position = found.end()
        return found

    def choice(self) -> Pattern:
        options = [self.sequence()]
        while self.take(r"\|"):
            options.append(self.sequence())
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def sequence(self) -> tuple[Pattern, ...]:
        items = []
        while not self.take(r"(?=[|)\n]|\Z)"):
            items.append(self.item())
        return tuple(items)

    def item(self) -> Pattern:
        body = self.atom()
        found = self.take(r"(?:([*+?])|\{(?=,?\d)(\d*)(,?)(\d*)\})(\??)")
        if not found:
            return body
        sign, low, comma, high, lazy = found.groups()
        if sign:
            return Repeat(body, int(sign == "+"), 1 if sign == "?" else None, bool(lazy))
        least, most = float(low or 0), float(high or "inf") if comma else float(low)
        if not least <= most or max(least, float(high or 0)) > MAX_REPEAT:
            self.fail(f"In {found[0][:30]}, the smaller number comes first and neither may be above {MAX_REPEAT}.")
        return Repeat(body, int(least), int(most) if high or not comma else None, bool(lazy))

    def group(self) -> Pattern:
        """What stands between brackets, once the first is taken."""
        opened, self.depth = self.position - 1, self.depth + 1
        if self.depth > MAX_DEPTH:
            self.fail(f"Brackets are nested more than {MAX_DEPTH} deep. Give the inner part a rule of its own.")
        body = self.choice()
        if not self.take(r"\)"):
            raise PatternError("This ( is never closed. Add a ).", opened)
        self.depth -= 1
        return body


class RegexParser(PatternParser):
    """Python's regular expressions, less what cannot be matched in linear time. ``re`` judges single characters."""

    _CHARACTER = r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|[^\d])|[^\\\[*+?]"

    def __init__(self, source: str, flags: int, depth: int) -> None:
        super().__init__(source, 0, depth)
        self.flags = flags

    def parse(self) -> Pattern:
        if self.take(r"\(\?i\)"):
            self.flags |= re.IGNORECASE
        body = self.choice()
        if self.position < len(self.source):
            self.fail(r"This ) closes nothing. Write \) for the sign itself.")
        return body

    def atom(self) -> Pattern:
        if found := self.take(r"\(\?P?<([^\W\d]\w*)>"):
            return Part(found[1], self.group())
        if found := self.take(r"\(\?(<?)([=!])"):
            return self._look(self.group(), behind=bool(found[1]), wanted=found[2] == "=")
        if self.take(r"\(\?:|\((?!\?)"):
            return self.group()
        if self.take(r"\^"):
            return Look(self._character(r"[^\n\f]"), -1, False)
        if self.take(r"\$"):
            return Look(self._character(r"[^\r\n\f]"), 0, False)
        if found := self.take(r"\\[bB]"):
            word, edge = self._character(r"\w"), found[0] == r"\b"
            return Choice(tuple((Look(word, -1, side), Look(word, 0, side != edge)) for side in (True, False)))
        if self.take(r"(?=\\[\dAZ]|\()"):
            self.fail(r"Back-references, \A, \Z and this kind of (? group are not supported. Rephrase the expression.")
        if found := self.take(self._CHARACTER):
            return self._character(found[0])
        self.fail("This sign has nothing to repeat, or is never closed. Put \\ before it to mean the sign itself.")

    def _character(self, expression: str) -> Character:
        try:
            with warnings.catch_warnings(action="error"):
                return Character(re.compile(expression, self.flags))
        except (re.error, FutureWarning) as error:
            self.fail(f"Cannot read {expression} in the regular expression: {getattr(error, 'msg', error)}.")

    def _look(self, body: Pattern, behind: bool, wanted: bool) -> Pattern:
        characters = [item for item in body if isinstance(item, Character)] if isinstance(body, tuple) else []
        if not characters or tuple(characters) != body:
            self.fail("A look-ahead or look-behind may hold only a row of single characters, such as (?![.,]\\d).")
        looks = tuple(Look(item, at - behind * len(characters), wanted) for at, item in enumerate(characters))
        return looks if wanted else Choice(looks)
