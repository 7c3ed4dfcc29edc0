"""Warns of a filter that may not mean what it seems to: words that several values have, a number's spelling."""

from collections.abc import Iterator
from itertools import islice

from textlode.core.display import counted
from textlode.index import bitsets, cells, fields
from textlode.index.languages import Language
from textlode.index.snapshot import Snapshot
from textlode.search.execution.matching import Matcher
from textlode.search.query.restrictions import equal_to
from textlode.search.query.tree import Boolean, Equals, Node, Words, leaf_language
from textlode.search.query.words import split_query
from textlode.search.results.facets import Facet, value_counts

_VALUES_SHOWN, _FEW_VALUES = 5, 20


def several_values(matcher: Matcher, node: Node) -> Iterator[str]:
    """A sentence for each clause such as ``party:Republican`` whose words are in several values of a short field."""
    snapshot = matcher.snapshot
    readings: dict[tuple[str, str], list[Words]] = {}  # of each clause, one for each language
    for own in _clauses(node):
        if isinstance(own, Words) and own.field:
            readings.setdefault((own.field, own.label), []).append(own)
    for (name, label), leaves in readings.items():
        if name == "text" or not all(live.segment.has_column(name) for live in snapshot.segments):
            continue
        bits = matcher.bits(Boolean(should=tuple(leaves)))
        values = snapshot.values(name).counted(bits)[0].values
        if not 2 <= len(values) <= max(_FEW_VALUES, bitsets.count(bits) // 2):  # the field is prose, not categories
            continue
        counts = value_counts(snapshot, bits, Facet(name))
        if any(isinstance(cells.decode(cell), list) for cell in cells.split(values)):
            held = (value for value in counts if any(_has(snapshot, str(value), leaf) for leaf in leaves))
            counts = {value: counts[value] for value in held}
        if len(counts) > 1:
            shown = [f"{value!r} ({count:,})" for value, count in list(counts.items())[:_VALUES_SHOWN]]
            yield (
                f"{label!r} is in {counted(len(counts), 'value')} of {name}: {', '.join(shown)}"
                f'{" and others" * (len(counts) > _VALUES_SHOWN)}. All match; {name}:="VALUE" is exact.'
            )


def other_spellings(matcher: Matcher, node: Node) -> Iterator[str]:
    """A sentence for each of the first few clauses such as ``price:=12`` that miss a number by its spelling."""
    types = matcher.snapshot.fields
    exact = (own for own in _clauses(node) if isinstance(own, Equals) and types[own.field] == fields.NUMBER)
    for leaf in islice(exact, _VALUES_SHOWN):
        name, text = leaf.field, leaf.value
        if text and not matcher.bits(leaf).any() and matcher.bits(equal_to(matcher.snapshot, name, text)).any():
            yield f"No {name} is spelled {text!r}. {name}:{text} finds that number in any spelling."


def _clauses(node: Node) -> Iterator[Node]:
    if isinstance(node, Boolean):
        for child in (*node.must, *node.should, *node.must_not):
            yield from _clauses(child)
    else:
        yield node


def _has(snapshot: Snapshot, value: str, leaf: Words) -> bool:
    terms = Language(snapshot.analyzer, leaf_language(leaf)).terms([word.word for word in split_query(value)])
    return set(terms) >= set(leaf.terms)
