"""Where a filter may not mean what it seems to: paths as tables show them, and words that several values have."""

import os
from collections.abc import Iterator

import numpy as np

from textlode.core.display import counted
from textlode.index import cells
from textlode.index.snapshot import Snapshot, id_strings
from textlode.search.facets import count_values
from textlode.search.matching import Matcher
from textlode.search.query import Boolean, Equals, Node, Words

_PATH_FIELDS = ("id", "path", "parent")
_VALUES_SHOWN, _FEW_VALUES = 5, 20


def real_path(shown: str) -> str:
    """A path as an index has it, from one that starts at the working folder or with ``~``."""
    try:
        return shown and os.path.realpath(os.path.expanduser(shown))  # noqa: PTH111  (Path raises on an unknown user)
    except (OSError, ValueError):
        return shown


def with_real_paths(node: Node, snapshot: Snapshot, folders: bool) -> Node:
    """The same, but a value of ``id``, ``path`` or ``parent`` also finds the file that it is the path of.

    With ``folders``, a folder's ``path`` finds all that is in it. An id that a document has stands only for itself.
    """
    if "path" not in snapshot.fields:
        return node

    def each(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(with_real_paths(child, snapshot, folders) for child in nodes)

    def any_of(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        """Alternatives stay side by side, since a long list of them is matched in one pass."""
        return tuple(own for child in nodes for own in _readings(child, snapshot, folders))

    if not isinstance(node, Boolean):
        readings = _readings(node, snapshot, folders)
        return Boolean(should=readings) if readings[1:] else node
    changed = Boolean(each(node.must), any_of(node.should), any_of(node.must_not), node.optional)
    return node if changed == node else changed


def _readings(node: Node, snapshot: Snapshot, folders: bool) -> tuple[Node, ...]:
    if isinstance(node, Boolean):
        return (with_real_paths(node, snapshot, folders),)
    if not (isinstance(node, Equals) and node.field in _PATH_FIELDS and isinstance(node.value, str) and node.value):
        return (node,)
    if node.prefix:  # its star stays on for the while, so that a closing slash does too
        meant = node._replace(value=real_path(f"{node.value}*").removesuffix("*"))
    elif node.field == "id" and snapshot.find(id_strings(node.value))[0] >= 0:
        meant = node
    else:
        path = real_path(node.value)
        meant = node._replace(value=path)
        if folders and node.field == "path" and (node.value[-1] in ("/", os.sep) or os.path.isdir(path)):  # noqa: PTH112
            meant = node._replace(value=path.rstrip(os.sep) + os.sep, prefix=True)
    return (node,) if meant == node else (node, meant)


def several_values(matcher: Matcher, node: Node) -> Iterator[str]:
    """A sentence for each clause such as ``party:Republican`` whose words are in several values of a short field."""
    snapshot = matcher.snapshot
    for leaf in dict.fromkeys(_fielded(node)):
        name = str(leaf.field)
        if name == "text" or not all(part.segment.has_column(name) for part in snapshot.parts):
            continue
        docs, column = np.flatnonzero(matcher.mask(leaf)), snapshot.column(name)
        codes = np.unique(column.codes[docs]).astype(np.int64)
        if len(codes) < 2 or len(codes) > max(_FEW_VALUES, len(docs) // 2):  # the field is prose, not categories
            continue
        counts = count_values(snapshot, docs, name, None, None)
        if any(isinstance(cells.decode(cell), list) for cell in cells.split(column.values.take(codes))):
            counts = {value: count for value, count in counts.items() if _has(snapshot, str(value), leaf)}
        if len(counts) > 1:
            shown = [f"{value!r} ({count:,})" for value, count in list(counts.items())[:_VALUES_SHOWN]]
            yield (
                f"{leaf.label!r} is in {counted(len(counts), 'value')} of {name}: {', '.join(shown)}"
                f'{" and others" * (len(counts) > _VALUES_SHOWN)}. All match; {name}:="VALUE" is exact.'
            )


def _fielded(node: Node) -> Iterator[Words]:
    if isinstance(node, Boolean):
        for child in (*node.must, *node.should, *node.must_not):
            yield from _fielded(child)
    elif isinstance(node, Words) and node.field:
        yield node


def _has(snapshot: Snapshot, value: str, leaf: Words) -> bool:
    return {token.term for token in snapshot.analyzer.tokens(value)} >= set(leaf.terms)
