"""The query language. From tightest to loosest: ``+`` ``-`` and NOT, AND, OR, then clauses side by side."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from textlode.core.errors import QueryError
from textlode.documents.names import same_fields
from textlode.index import fields
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.in_language import Bare
from textlode.search.query.restrictions import read_exact, read_value, resolve_field
from textlode.search.query.tree import EVERYTHING, NOTHING, Boolean, Equals, Node, Query, Word, leaves, scores
from textlode.search.query.words import split_query

MAX_DEPTH = 50
MAX_LENGTH = 1_000_000
MAX_PATTERNS, MAX_EXPANSION = 1000, 200_000  # prefixes and fuzzy words; the terms after which no more may come

_QUOTES = str.maketrans("“”„«»", '"""""')
_PIECE = re.compile(
    r"""(?P<operator>(?:AND|OR|NOT)(?![^\s()"]))
    | (?P<sign>[+-](?=[^\s+\-)]))? (?:(?P<field>\w[\w.-]*):(?P<exact>=)?(?=[^\s):]))?
      (?: (?P<open>\() | (?P<close>\)) | "(?P<quoted>[^"]*)"(?:~(?P<slop>\d{1,9}))? | (?P<stray>")
        | (?P<word>[^\s()"]+(?:\([^\s()"]*\)[^\s()"]*)*) )""",
    re.VERBOSE,
)
_MISTYPED = re.compile(r"(\w+)(?:!?=|[<>]|:$)|(?:and|or|not)$")
_FUZZY = re.compile(r"~([012]?)$")


@dataclass
class _Clause:
    node: Node
    sign: str = ""
    bare: list[Bare] = field(default_factory=list)  # what it is side by side, if that is bare words
    words: Sequence[Word] = ()

    @property
    def signed(self) -> Node:
        return Boolean(must_not=(self.node,)) if self.sign == "-" else self.node


class Parser:
    """Parses one query. A malformed operator is read as words, with a note, or is an error if ``strict``."""

    def __init__(
        self, text: str, builder: QueryBuilder, types: Mapping[str, str], keep_stop_words: bool, strict: bool
    ) -> None:
        if not isinstance(text, str):
            raise QueryError(f"A query is a string, not {type(text).__name__}.")
        if len(text) > MAX_LENGTH:
            raise QueryError(f"A query has at most {MAX_LENGTH:,} characters. Shorten it.")
        self.query = Query(NOTHING, text)
        self.text, self.builder, self.types = text if text.isascii() else text.translate(_QUOTES), builder, types
        self.keep_stop_words, self.strict = keep_stop_words, strict
        self.pieces: list[re.Match[str]] = []  # the last is read next
        self.depth, self.has_operators = 0, False
        self.patterns = self.expansion = 0

    def plain(self) -> Query:
        tokens = self._tokens(0, len(self.text))
        self.query.root = self._side_by_side([self._bare(tokens, None, plain=True)] if tokens else [], None) or NOTHING
        return self.query

    def parse(self) -> Query:
        self.pieces = list(_PIECE.finditer(self.text))[::-1]
        self.has_operators = any(piece["operator"] for piece in self.pieces)
        self.query.root = self._sequence(None) or NOTHING
        return self.query

    def _doubt(self, problem: str, reading: str = "It was read as words.") -> None:
        if self.strict:
            raise QueryError(problem)
        if (note := f"{problem} {reading}") not in self.query.notes[-20:]:
            self.query.notes.append(note)

    def _next_is(self, group: str, value: str | None = None) -> bool:
        found = self.pieces[-1][group] if self.pieces else None
        return found is not None and value in (None, found)

    def _sequence(self, name: str | None) -> Node | None:
        clauses = []
        while self.pieces and not (self.depth and self._next_is("close")):
            if clause := self._operands("OR", name) if self.has_operators else self._unary(name):
                clauses.append(clause)
        return self._side_by_side(clauses, name)

    def _side_by_side(self, clauses: list[_Clause], name: str | None) -> Node | None:
        """Join adjacent clauses. Words are alternatives unless some are required; other clauses are filters."""
        by_sign: dict[str, list[Node]] = {"": [], "+": [], "-": []}
        unsigned = []
        for clause in clauses:
            if not clause.sign and scores(clause.node):
                unsigned.append(clause)
            else:
                by_sign[clause.sign].append(clause.node)
        values, must, must_not = by_sign.values()
        must += [Boolean(should=tuple(values))] if name and values[1:] else values  # labels:(a b) allows either
        words = [word for clause in unsigned for word in clause.bare or [Bare(clause.node)]]
        if self.builder.has_long_synonyms:
            words += self.builder.synonyms([word for clause in unsigned for word in clause.words], name)
        required = any(map(scores, must))
        if not self.keep_stop_words:
            words = self.builder.without_stop_words(words, required)
        others = tuple(word.node for word in words)
        if not must_not and not required and len(must) + len(others) <= 1:
            return next(iter([*must, *others]), None)
        return Boolean(tuple(must), () if required else others, tuple(must_not), others if required else ())

    def _operands(self, operator: str, name: str | None) -> _Clause | None:
        clauses = []
        while True:
            if clause := self._operands("AND", name) if operator == "OR" else self._unary(name):
                clauses.append(clause)
            if not self._next_is("operator", operator) or not self._has_operand():
                break
            self.pieces.pop()
        if len(clauses) <= 1:
            return next(iter(clauses), None)
        if operator == "OR":
            return _Clause(Boolean(should=tuple(clause.signed for clause in clauses)))
        must = tuple(clause.node for clause in clauses if clause.sign != "-")
        return _Clause(Boolean(must, must_not=tuple(clause.node for clause in clauses if clause.sign == "-")))

    def _has_operand(self) -> bool:
        """Whether something follows the operator that is next."""
        return len(self.pieces) > 1 and not self.pieces[-2]["close"] and self.pieces[-2]["operator"] in (None, "NOT")

    def _unary(self, name: str | None) -> _Clause | None:
        negations = 0
        while self._next_is("operator", "NOT") and self._has_operand():
            self.pieces.pop()
            negations += 1
        piece = self.pieces.pop()
        clause = self._atom(piece, name)
        if clause and (negations or piece["sign"]):
            return _Clause(clause.node, "-" if (negations + (piece["sign"] == "-")) % 2 else "+")
        return clause

    def _atom(self, piece: re.Match[str], name: str | None) -> _Clause | None:
        if piece["operator"]:
            self._doubt(f"{piece['operator']} lacks something to work on.", "It was read as a word.")
            return self._words(*piece.span(), None)
        if piece["close"] or piece["stray"]:
            self._doubt(f"A {'bracket' if piece['close'] else 'quotation mark'} has no partner.", "It was left out.")
            return self._words(*piece.span(), None)
        if piece["field"] and not (piece["word"] or "").startswith("//"):
            try:
                name = resolve_field(piece["field"], self.types)
            except QueryError as error:
                self._doubt(str(error), f"{piece['field']}: was read as a word.")
                if piece["word"] is None:
                    self.pieces.append(
                        _PIECE.match(
                            self.text, piece.end("exact" if piece["exact"] else "field") + (not piece["exact"])
                        )
                        or piece
                    )
                return self._words(piece.start("field"), piece.end("word" if piece["word"] else "field"), None)
        elif piece["field"]:
            return self._value(piece, piece.start("field"), name)
        if piece["open"]:
            return self._group(name)
        return self._value(piece, piece.start("word" if piece["word"] else "quoted"), name)

    def _group(self, name: str | None) -> _Clause | None:
        if self.depth == MAX_DEPTH:
            self._doubt(f"Brackets nest more than {MAX_DEPTH} deep.", "The inner ones were left out.")
            return None
        self.depth += 1
        node = self._sequence(name)
        self.depth -= 1
        if self.pieces:
            self.pieces.pop()
        else:
            self._doubt("A bracket has no partner.", "It was closed at the end.")
        return _Clause(node) if node else None

    def _value(self, piece: re.Match[str], start: int, name: str | None) -> _Clause | None:
        quoted = piece["word"] is None
        stop = piece.end("quoted" if quoted else "word")
        text = self.query.text[start:stop]
        if name and piece["exact"]:
            return _Clause(read_exact(name, self.types[name], text))
        if text == "*" and not quoted:
            return _Clause(Boolean(must_not=(Equals(name, None),)) if name else EVERYTHING)
        if name and self.types[name] != fields.TEXT:
            try:
                return _Clause(read_value(name, self.types[name], text, quoted))
            except QueryError as error:
                self._doubt(str(error))
                return self._words(*piece.span(), None)
        if not quoted:
            if not name:
                self._check_typing(text)
            return self._words(start, stop, name, piece["field"] is not None)
        if not (tokens := self._tokens(start, stop)):
            return self._wordless(text)
        self.query.quoted.append(self.builder.together(tokens, name, int(piece["slop"] or 0), len(tokens) == 1))
        return _Clause(self.query.quoted[-1])

    def _check_typing(self, text: str) -> None:
        """year<2000 or a lower-case "or" in a filter would pick, and perhaps delete, the wrong documents."""
        slip = _MISTYPED.match(text)
        if slip and slip[1] and same_fields(self.types, slip[1]):
            self._doubt(f"{text!r} is not a clause. Write {slip[1]}:value, {slip[1]}:=value or {slip[1]}:<value.")
        elif slip and not slip[1] and self.strict:
            raise QueryError(f'Write {text.upper()} in capitals for the operator, or "{text}" in quotes for the word.')

    def _wordless(self, text: str) -> _Clause | None:
        if self.strict and text.strip():
            raise QueryError(f"{text!r} has no word in it. Write a comparison without spaces, such as year:>2001.")
        return None

    def _tokens(self, start: int, stop: int) -> list[Word]:
        tokens = split_query(self.text[start:stop], start)
        self.query.tokens += tokens
        return tokens

    def _bare(self, tokens: list[Word], name: str | None, plain: bool = False) -> _Clause:
        bare = self.builder.apart(self.text, tokens, name, plain)
        is_same = plain or (len(tokens) == len(bare) == 1 and not self.builder.has_long_synonyms)
        return _Clause(bare[0].node if is_same else self.builder.one_clause(self.text, tokens, name), "", bare, tokens)

    def _words(self, start: int, stop: int, name: str | None, whole: bool = False) -> _Clause | None:
        tokens = self._tokens(start, stop)
        if not tokens:
            return self._wordless(self.text[start:stop])
        last = tokens[-1]
        fuzzy = _FUZZY.fullmatch(self.text, tokens[0].stop, stop)
        if fuzzy:
            del self.query.tokens[-len(tokens) :]
            return _Clause(self._expanded(self.builder.fuzzy, tokens[0], int(fuzzy[1]) if fuzzy[1] else None, name))
        if self.text[last.stop : stop] == "*" and self.text[start] != "*":
            del self.query.tokens[-1]
            pattern = [*tokens[:-1], last._replace(word=f"{last.word}*")]
            return _Clause(self._expanded(self.builder.together, pattern, name))
        return _Clause(self.builder.one_clause(self.text, tokens, name)) if whole else self._bare(tokens, name)

    def _expanded(self, expand: Callable[..., Node], *arguments: Any) -> Node:
        """A prefix or a fuzzy word. Each reads the whole vocabulary, so a short query could otherwise take minutes."""
        if self.patterns == MAX_PATTERNS or self.expansion > MAX_EXPANSION:
            raise QueryError("The query has too many words with * or ~. Use fewer, or make their beginnings longer.")
        node = expand(*arguments)
        self.patterns += 1
        self.expansion += sum(len(leaf.terms) for leaf in leaves(node))
        return node
