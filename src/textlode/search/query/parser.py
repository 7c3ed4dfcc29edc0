"""The query language. From tightest to loosest: ``+`` ``-`` and NOT, AND, OR, then clauses side by side."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from textlode.analysis.tokenizer import is_unspaced
from textlode.core.errors import QueryError
from textlode.documents.names import same_fields
from textlode.index import fields
from textlode.index.snapshot import Snapshot
from textlode.search.query.builder import QueryBuilder, each_language
from textlode.search.query.in_language import Bare
from textlode.search.query.restrictions import nearest_field, read_exact, read_value, resolve_field
from textlode.search.query.slips import is_flag_or_number, is_number, slips
from textlode.search.query.tree import EVERYTHING, NOTHING, Boolean, Equals, Node, Query, Word, leaves, scores
from textlode.search.query.wildcards import split_with_wildcards
from textlode.search.query.words import is_wildcard, split_query

MAX_DEPTH = 50
MAX_LENGTH = 1_000_000
MAX_IN_A_PHRASE = 10  # wildcards
MAX_PATTERNS, MAX_EXPANSION = 1000, 200_000  # wildcards and fuzzy words; the terms after which no more may come

_QUOTES = str.maketrans("“”„«»", '"""""')
# After a field, a range may have quotation marks: >"1 Jan", 2001.."1 Jan" or "1 Jan"..2001.
_UP_TO_QUOTED = r'(?(field) (?: [<>]=? | [^\s()".]* (?:\.[^\s()".]+)* \.\. ) "[^"]*" | (?!))'
_ON_FROM_QUOTED = r'(?(field) (?P<until> \.\. (?: "[^"]*" | [^\s()".][^\s()"]* )? ) | (?!))'
_PIECE = re.compile(
    rf"""(?P<operator>(?:AND|OR|NOT)(?![^\s()"]))
    | (?P<sign>[+-](?=[^\s+\-)]))? (?:(?P<field>\w[\w.-]*):(?P<exact>=)?(?=[^\s):]))?
      (?: (?P<open>\() | (?P<close>\)) | "(?P<quoted>[^"]*)" (?: ~(?P<slop>\d{{1,9}}) | {_ON_FROM_QUOTED} )?
        | (?P<stray>") | (?P<word> {_UP_TO_QUOTED} | [^\s()"]+(?:\([^\s()"]*\)[^\s()"]*)*) )""",
    re.VERBOSE,
)
_MISTYPED = re.compile(r"(\w+)(?:!?=|[<>]|:$)")
_LONE_QUESTION = re.compile(r"\s*[\w-]*\w\?+\s*")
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
        self, text: str, builder: QueryBuilder, snapshot: Snapshot, keep_stop_words: bool, strict: bool, exact: bool
    ) -> None:
        if not isinstance(text, str):
            raise QueryError(f"A query is a string, not {type(text).__name__}.")
        if len(text) > MAX_LENGTH:
            raise QueryError(f"A query has at most {MAX_LENGTH:,} characters. Shorten it.")
        self.query = Query(NOTHING, text)
        self.text, self.builder = text if text.isascii() else text.translate(_QUOTES), builder
        self.snapshot, self.types = snapshot, snapshot.fields
        self.keep_stop_words, self.strict, self.exact = keep_stop_words, strict, exact
        self.values: list[tuple[int, int]] = []  # the spans of what was read as a field's value, whatever it holds
        self.pieces: list[re.Match[str]] = []  # the last is read next
        self.depth, self.has_operators = 0, False
        self.patterns = self.expansion = 0

    def plain(self) -> Query:
        self.query.tokens = tokens = split_query(self.text)
        self.query.root = self._side_by_side([self._bare(tokens, None, plain=True)] if tokens else [], None) or NOTHING
        return self.query

    def parse(self) -> Query:
        self.pieces = list(_PIECE.finditer(self.text))[::-1]
        self.has_operators = any(piece["operator"] for piece in self.pieces)
        self.query.root = self._sequence(None) or NOTHING
        edges = [0, *(edge for span in self.values for edge in span), len(self.text)]
        rest = "_".join(self.text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
        for problem in slips(rest, self.builder.any_stop_words, self.strict):
            self._doubt(problem)
        if _LONE_QUESTION.fullmatch(self.text) and not any(map(is_wildcard, self.query.tokens)):
            self.query.notes.append("A question mark at the end of a word is no wildcard. For any ending, write *.")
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
        said = [word for clause in unsigned for word in clause.words]
        if self.builder.has_long_synonyms and not self.exact:
            words += self.builder.synonyms(said, name)
        required = any(map(scores, must))
        if not self.keep_stop_words:
            words = self.builder.without_stop_words(words, required)
        words, hints = (words, ()) if self.exact else self.builder.refined(words, said, name)
        others = tuple(word.node for word in words)
        if not (must_not or required or hints) and len(must) + len(others) <= 1:
            return next(iter([*must, *others]), None)
        return Boolean(
            tuple(must), () if required else others, tuple(must_not), (*(others if required else ()), *hints)
        )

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
        if (sign := piece["sign"]) == "-" and self._minus_is_text(piece, name):
            sign, is_value = None, name and self.types[name] != fields.TEXT
            clause = self._value(piece, piece.start(), name) if is_value else self._words(*piece.span(), name)
        else:
            clause = self._atom(piece, name)
        if clause and (negations or sign):
            return _Clause(clause.node, "-" if (negations + (sign == "-")) % 2 else "+")
        return clause

    def _minus_is_text(self, piece: re.Match[str], name: str | None) -> bool:
        """Whether a piece's minus belongs to a number, to a command's flag, or to a word such as "oil"-based."""
        if piece["word"] is None or (piece["field"] and not piece["field"].isdecimal()):
            return False
        word = piece[0][1:]
        if name and self.types[name] != fields.TEXT:
            return self.types[name] == fields.NUMBER and is_number(word)
        if self.text.endswith(('"', ")"), 0, piece.start()):
            return True
        if is_flag_or_number(self.text, piece.start(), word):
            shown = word[:40].rstrip("?.,")
            self._doubt(f"-{shown} is a number or a flag. To exclude it, write NOT {shown}.", "It was read as a word.")
            return True
        return False

    def _atom(self, piece: re.Match[str], name: str | None) -> _Clause | None:
        if piece["operator"]:
            self._doubt(f"{piece['operator']} lacks something to work on.", "It was read as a word.")
            return self._words(*piece.span(), None)
        if piece["close"] or piece["stray"]:
            self._doubt(f"A {'bracket' if piece['close'] else 'quotation mark'} has no partner.", "It was left out.")
            return self._words(*piece.span(), None)
        if piece["word"] and (piece["field"] or "").isdecimal() and piece["field"] not in self.types:  # as in 10:30
            return self._words(piece.start("field"), piece.end(), name)
        if piece["field"] and not (piece["word"] or "").startswith("//"):
            try:
                name = resolve_field(piece["field"], self.types)
            except QueryError as error:
                self._doubt(str(error), f"{piece['field']}: was read as a word.")
                if (meant := nearest_field(piece["field"], self.types)) and not same_fields([meant], piece["field"]):
                    self.query.mended.append((*piece.span("field"), re.sub(r"[^\w.-]+", "_", meant)))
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
        is_value = name and (piece["exact"] or self.types[name] != fields.TEXT)
        if not quoted and text[0] not in "'‘[{" and (is_value or "://" in text):
            self.values.append((start, stop))
        if name and piece["exact"]:
            return _Clause(read_exact(self.snapshot, name, text))
        if text == "*" and not quoted:
            return _Clause(Boolean(must_not=(Equals(name, None),)) if name else EVERYTHING)
        if name and self.types[name] != fields.TEXT:
            try:
                node = read_value(self.snapshot, name, text + (piece["until"] or ""), quoted)
            except QueryError as error:
                self._doubt(str(error))
                return self._words(*piece.span(), None)
            return _Clause(self._expanded(lambda: node, type(node) is Equals and node.wildcard))
        if not quoted:
            if not name:
                self._check_typing(text)
            return self._words(start, stop, name, piece["field"] is not None)
        if not (tokens := self._tokens(start, stop)):
            return self._wordless(text)
        is_one_word = len(self.text[tokens[0].start : tokens[-1].stop].split()) == 1 and not is_unspaced(tokens[0].word)
        phrase = partial(self.builder.together, tokens, name, int(piece["slop"] or 0), self.exact or is_one_word)
        self.query.quoted.append(self._expanded(phrase, sum(map(is_wildcard, tokens))))
        return _Clause(self.query.quoted[-1])

    def _check_typing(self, text: str) -> None:
        """year<2000 in a filter would pick, and perhaps delete, the wrong documents."""
        slip = _MISTYPED.match(text)
        if slip and same_fields(self.types, slip[1]):
            self._doubt(f"{text!r} is not a clause. Write {slip[1]}:value, {slip[1]}:=value or {slip[1]}:<value.")

    def _wordless(self, text: str) -> _Clause | None:
        if self.strict and text.strip():
            raise QueryError(f"{text!r} has no word in it. Write a comparison without spaces, such as year:>2001.")
        return None

    def _tokens(self, start: int, stop: int) -> list[Word]:
        tokens = split_with_wildcards(self.text[start:stop], start)
        if tokens and _LONE_QUESTION.fullmatch(self.text) and not self._is_known(tokens[-1]):
            tokens = split_with_wildcards(self.text[start:stop], start, asks=False)
        self.query.tokens += tokens
        return tokens

    def _is_known(self, word: Word) -> bool:
        return bool(self.builder.vocabulary.present(self.builder.terms(word.word)))

    def _bare(self, tokens: list[Word], name: str | None, plain: bool = False) -> _Clause:
        bare = self.builder.apart(self.text, tokens, name, plain, self.exact)
        if plain or (
            len(tokens) == 1 and len(bare) == len(self.builder.languages) and not self.builder.has_long_synonyms
        ):
            return _Clause(each_language(clause.node for clause in bare), "", bare, tokens)
        return _Clause(self.builder.one_clause(self.text, tokens, name, self.exact), "", bare, tokens)

    def _words(self, start: int, stop: int, name: str | None, whole: bool = False) -> _Clause | None:
        tokens = self._tokens(start, stop)
        if not tokens:
            return self._wordless(self.text[start:stop])
        if count := sum(map(is_wildcard, tokens)):
            return _Clause(self._expanded(partial(self.builder.together, tokens, name, 0, self.exact), count))
        if fuzzy := _FUZZY.fullmatch(self.text, tokens[0].stop, stop):
            del self.query.tokens[-len(tokens) :]
            edits = int(fuzzy[1]) if fuzzy[1] else None
            return _Clause(self._expanded(partial(self.builder.fuzzy, tokens[0], edits, name), 1))
        if whole:
            return _Clause(self.builder.one_clause(self.text, tokens, name, self.exact))
        return self._bare(tokens, name)

    def _expanded(self, build: Callable[[], Node], patterns: int) -> Node:
        """A clause with some wildcards or fuzzy words. Each reads the whole vocabulary, so they have a limit."""
        if not patterns:
            return build()
        self.patterns += patterns
        if self.patterns > MAX_PATTERNS or patterns > MAX_IN_A_PHRASE or self.expansion > MAX_EXPANSION:
            raise QueryError("The query has too many words with *, ? or ~. Use fewer, or give them more letters.")
        node = build()
        self.expansion += sum(len(leaf.terms) for leaf in leaves(node))
        return node
