"""Warns of a filter whose words match several values of a field, since the user may have meant one."""

from collections.abc import Iterator

import numpy as np

from textlode.core.display import counted
from textlode.index import cells
from textlode.index.snapshot import Snapshot
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Boolean, Node, Words
from textlode.search.results.facets import count_values

_VALUES_SHOWN, _FEW_VALUES = 5, 20


def several_values(matcher: Matcher, node: Node) -> Iterator[str]:
    """A sentence for each clause such as ``party:Republican`` whose words are in several values of a short field."""
    snapshot = matcher.snapshot
    for leaf in dict.fromkeys(_fielded(node)):
        name = str(leaf.field)
        if name == "text" or not all(live.segment.has_column(name) for live in snapshot.parts):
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
