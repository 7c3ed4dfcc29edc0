"""Writes the queries that the kernels can run as program lines. See ``program`` for the form."""

import re
from collections.abc import Iterable, Sequence

from textlode.analysis import folding
from textlode.search.execution.program import HEADS, OR
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.tree import Boolean, EachLanguage, Leaf, Node, Words, leaf_language, scores

MAX_TERMS = 48  # past this, scoring every match beats looking each one up in every other list
_EXPANDED = frozenset("*?~")  # a leaf with one of these in its label was not typed in any form

# Most queries are words alone, all required, or one phrase. Building their tree would take longer than searching,
# so these shapes are read straight into a line, if all their letters are Latin, Greek or Cyrillic.
_WORD = "a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03a1\u03a3-\u03ce\u0400-\u0481"
_SIMPLE = re.compile(rf'([{_WORD} ]+)|((?:\+[{_WORD}]+(?: +|$))+)|"([{_WORD}]+(?: +[{_WORD}]+)+)"').fullmatch
_GROUPED = re.compile(r"\d \d{3}").search
_OPERATORS = ("AND", "OR", "NOT")
_ROLES = ("", "?", "+", '"')


def simple_line(text: str, builder: QueryBuilder, plain: bool, keep_stop_words: bool) -> str | None:
    """The lines for a query of a simple shape, or None if it needs the parser."""
    shape = _SIMPLE(text) if type(text) is str else None
    if not shape or builder.has_long_synonyms:
        return None
    kind = shape.lastindex or 0
    body = shape[kind].replace("+", " ")
    lowered = folding.normalize(body)
    words, role = lowered.split(), "?" if plain else _ROLES[kind]
    if lowered != body and any(_is_telling(word, builder) for word in body.split()):
        return None
    if not 0 < len(words) <= MAX_TERMS or _GROUPED(body):
        return None
    is_ascii = lowered.isascii()
    is_settled = is_ascii and builder.reads_ascii_as_typed  # so no language need be asked if it has more to say
    if is_settled and builder.ascii_sees_accents:
        is_settled = not builder.vocabulary.has_accented(words)
    if not is_settled and role == "?" and builder.needs_refining(words):
        return None
    readers = builder.ascii_readers if is_ascii else [(own, [own.language]) for own in builder.languages]
    stops = None
    if role == "?" and not keep_stop_words and not builder.any_stop_words.isdisjoint(words):
        stops = builder.stop_words(words, [own for own, _ in readers])
    lines = []
    for place, (own, languages) in enumerate(readers):
        kept = [word for word in words if word not in stops[place]] or words if stops else words
        stems = own.analyzer.terms(kept)
        if not is_settled and not own.is_simple(kept, [own.language.tag + stem for stem in stems]):
            return None
        roles, stems = role * len(stems), ["", *stems]
        for language in languages:
            lines.append(HEADS[language.number] + roles + language.tab.join(stems))
    return OR.join(lines)


def _is_telling(typed: str, builder: QueryBuilder) -> bool:
    """Whether a word may be an operator, or a stop word that counts."""
    return typed.isupper() and (typed in _OPERATORS or folding.normalize(typed) in builder.any_stop_words)


def line_terms(lines: str) -> list[str]:
    return [term for line in re.split(f"[\n{OR}]", lines) for term in line.split("\t")[1:] if term]


def line_leaves(lines: str) -> list[Words]:
    """The words of what ``simple_line`` wrote."""
    found = []
    for line in lines.split(OR):
        roles, *terms = line.split("\t")
        found += [Words(tuple(terms), "")] if roles[-1] == '"' else [Words((term,), "") for term in terms]
    return found


def optional_line(terms: Sequence[str], language: int = 0) -> str:
    return HEADS[language] + "?" * len(terms) + "\t" + "\t".join(terms)


def typed_line(words: Iterable[Leaf]) -> str:
    """A line of the terms that a query's words were typed for, whatever their languages."""
    typed = (leaf for leaf in words if _EXPANDED.isdisjoint(leaf.label))
    return optional_line(list(dict.fromkeys(term for leaf in typed for term in leaf.terms))[: 4 * MAX_TERMS])


def tree_line(node: Node) -> tuple[str, Boolean] | None:
    """The lines for a query's words, and the restriction that goes with them; or None if the words are not flat."""
    if type(node) is not Boolean:
        node = Boolean(must=(node,))
    required = [child for child in node.must if scores(child)]
    clauses = [*(("?", child) for child in (*node.should, *node.optional)), *(("+", child) for child in required)]
    if not clauses or (node.should and required):
        return None
    rows: dict[int, list[tuple[str, Words]]] = {}
    for role, child in clauses:
        if not (readings := _readings(child)):
            return None
        for leaf in readings:
            rows.setdefault(leaf_language(leaf), []).append((role, leaf))
    has_phrase = any(leaf.terms[1:] for own in rows.values() for _, leaf in own)
    if has_phrase and any(own[1:] for own in rows.values()):
        return None
    must_not = []
    for child in node.must_not:
        if has_phrase or not (readings := _readings(child)) or any(leaf.terms[1:] for leaf in readings):
            must_not.append(child)
            continue
        for leaf in readings:
            rows.get(leaf_language(leaf), []).append(("-", leaf))
    whole = {language: own for language, own in rows.items() if sum(role == "+" for role, _ in own) == len(required)}
    lines = [_line(language, own) for language, own in whole.items()]
    if not lines or any(line.count("\t") > MAX_TERMS for line in lines):
        return None
    return OR.join(lines), Boolean(tuple(child for child in node.must if not scores(child)), must_not=tuple(must_not))


def _readings(node: Node) -> list[Words]:
    """A clause's one word or phrase in each language, or nothing if the kernels cannot take it."""
    nodes = node.should if type(node) is EachLanguage else (node,)
    found = [own for own in nodes if type(own) is Words and own.field is None and not own.slop and own.weight == 1]
    return found if len(found) == len(nodes) else []


def _line(language: int, words: list[tuple[str, Words]]) -> str:
    terms = [term for _, leaf in words for term in leaf.terms]
    roles = '"' * len(terms) if len(terms) > len(words) else "".join(role for role, _ in words)
    return "\t".join([HEADS[language] + roles, *terms])
