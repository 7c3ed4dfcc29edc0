"""Writes the queries that the kernels can run as program lines. See ``program`` for the form."""

import re

from textlode.analysis import folding
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.tree import Boolean, Node, Words, scores

MAX_TERMS = 48  # past this, scoring every match beats looking each one up in every other list

# Most queries are words alone, all required, or one phrase. Building their tree would take longer than searching,
# so these shapes are read straight into a line, if all their letters are Latin, Greek or Cyrillic.
_WORD = "a-zA-Z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0391-\u03a1\u03a3-\u03ce\u0400-\u0481"
_SIMPLE = re.compile(rf'([{_WORD} ]+)|((?:\+[{_WORD}]+(?: +|$))+)|"([{_WORD} ]+)"').fullmatch
_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b").search
_ROLES = ("", "?", "+", '"')


def simple_line(text: str, builder: QueryBuilder, plain: bool, keep_stop_words: bool) -> str | None:
    """The line for a query of a simple shape, or None if it needs the parser."""
    shape = _SIMPLE(text) if type(text) is str else None
    if not shape or builder.long_synonyms:
        return None
    kind = shape.lastindex or 0
    body = shape[kind]
    lowered = folding.normalize(body)
    if kind == 1 and lowered != body and not plain and _OPERATOR(body):
        return None
    words = lowered.replace("+", " ").split()
    analyzer, role = builder.analyzer, "?" if plain else _ROLES[kind]
    if role == "?" and not keep_stop_words:
        words = [word for word in words if word not in analyzer.stop_words] or words
    if not 0 < len(words) <= MAX_TERMS:
        return None
    terms = analyzer.terms(words)
    if analyzer.stems_see_accents and not builder.vocabulary.are_unambiguous(words, terms):
        return None
    return "\t".join([role * len(words), *terms])


def line_leaves(line: str) -> list[Words]:
    """The words of a line that ``simple_line`` wrote."""
    roles, *terms = line.split("\t")
    return [Words(tuple(terms), "")] if roles[0] == '"' else [Words((term,), "") for term in terms]


def tree_line(node: Node) -> tuple[str, Boolean] | None:
    """The line for a query's words, and the restriction that goes with it; or None if the words are not flat."""
    if not isinstance(node, Boolean):
        node = Boolean(must=(node,))
    words = [("?", child) for child in (*node.should, *node.optional)]
    words += [("+", child) for child in node.must if scores(child)]
    leaves = [child for _, child in words if isinstance(child, Words) and _is_ordinary(child)]
    if not words or len(leaves) < len(words) or (node.should and words[-1][0] == "+"):
        return None
    must, must_not = tuple(child for child in node.must if not scores(child)), node.must_not
    if len(leaves) == 1 and len(leaves[0].terms) > 1:
        roles, terms = '"' * len(leaves[0].terms), list(leaves[0].terms)
    elif all(len(leaf.terms) == 1 for leaf in leaves):
        excluded = [
            child for child in must_not if isinstance(child, Words) and _is_ordinary(child) and len(child.terms) == 1
        ]
        must_not = tuple(child for child in must_not if child not in excluded[:MAX_TERMS])
        roles = "".join(role for role, _ in words) + "-" * len(excluded)
        terms = [leaf.terms[0] for leaf in (*leaves, *excluded)]
    else:
        return None
    return ("\t".join([roles, *terms]), Boolean(must, must_not=must_not)) if len(terms) <= MAX_TERMS else None


def _is_ordinary(leaf: Words) -> bool:
    return leaf.field is None and not leaf.slop and leaf.weight == 1
