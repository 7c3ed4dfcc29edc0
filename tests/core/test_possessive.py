"""Patterns must mean the same on every Python that is supported.

Before 3.11.5, a possessive repeat of a group may keep what its last, failed round had read: ``(?:ab?c)*+`` matches all
of ``aca``. An atomic group gives that back, so ``(?>ab?c)*+`` is right everywhere, and backtracks no more.
"""

import ast
import re
from pathlib import Path
from re import _constants as ops
from re import _parser

import textlode

SAFE = (ops.ATOMIC_GROUP, ops.LITERAL, ops.NOT_LITERAL, ops.IN, ops.ANY)
REPEATED_GROUP = re.compile(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+")


def written(node):
    """The string that an expression makes, with a digit for each part that is worked out."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(bytes(data)):
            return data.decode("latin-1")
        case ast.JoinedStr(parts):
            return "".join(map(written, parts))
        case ast.BinOp(left, ast.Add(), right):
            return written(left) + written(right)
    return "1"


def strings(node):
    if REPEATED_GROUP.search(text := written(node)):
        yield text
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


def is_safe(tree):
    match tree:
        case (ops.POSSESSIVE_REPEAT, (_, _, body)) if len(body) != 1 or body[0][0] not in SAFE:
            return False
    return not isinstance(tree, _parser.SubPattern | list | tuple) or all(map(is_safe, tree))


def test_the_check_tells_the_two_forms_apart():
    assert is_safe(_parser.parse(r"(?>ab?c)*+[a-z]++(?:ab)*"))
    assert not is_safe(_parser.parse(r"x(y|(?=(?:ab?c)*+))"))


def test_each_group_that_is_repeated_possessively_is_atomic():
    sources = (file.read_text("utf-8") for file in Path(textlode.__file__).parent.rglob("*.py"))
    patterns = [text for source in sources if re.search(r"\)\S*\+", source) for text in strings(ast.parse(source))]
    assert len(patterns) > 30
    # A part of a pattern may refer to a group in another part.
    whole = (re.sub(r"\(\?P=\w+\)|\\[1-9]", "(?:11)", text) for text in patterns)
    assert [text for text in whole if not is_safe(_parser.parse(text))] == []
