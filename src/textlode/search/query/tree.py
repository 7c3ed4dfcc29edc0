"""A parsed query: a tree of words, which score, and restrictions, which do not."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, TypeGuard

from textlode.analysis import folding
from textlode.index.columns import spelled
from textlode.index.languages import language_of
from textlode.kernels.strings import Strings


class Word(NamedTuple):
    """One word of a query's text."""

    word: str  # normalised. With * or ? in it, it is a wildcard.
    typed: str
    start: int
    stop: int
    gap: str = " "  # what stands before it, since the last word
    wholes: tuple[tuple[str, int], ...] = ()  # those that start with it, normalised, each with its number of words


@dataclass(unsafe_hash=True, slots=True)  # never changed, but a frozen one takes three times as long to make
class Words:
    """One term, or a phrase. With ``slop``, its words in any order with at most that many others among them."""

    terms: tuple[str, ...]
    label: str  # as the user would recognise it
    field: str | None = None
    slop: int = 0
    weight: float = 1.0


@dataclass(frozen=True)
class AnyTerm:
    """Several terms that score as one: what a prefix or a fuzzy word stands for."""

    terms: tuple[str, ...]
    label: str
    field: str | None = None
    weight: float = 1.0


class Slot(NamedTuple):
    """One place of a pattern. Any of ``terms`` fills it or, with a ``spelling`` or some ``forms``, only those."""

    terms: tuple[str, ...]
    spelling: str = ""
    match_case: bool = False
    forms: tuple[str, ...] = ()  # as documents spell them

    def takes(self, form: str) -> bool:
        """An article or an ending behind an apostrophe does not make a word another form."""
        spelled = (form if self.match_case else folding.normalize(form)).replace("’", "'")
        return self.spelling == spelled or self.spelling in spelled.split("'")


@dataclass(frozen=True)
class Pattern:
    """A word in one exact form, or a phrase that has such a word or a wildcard."""

    slots: tuple[Slot, ...]
    label: str
    field: str | None = None
    slop: int = 0
    weight: float = 1.0

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(term for slot in self.slots for term in slot.terms)


@dataclass(frozen=True)
class IdSet:
    """Any number of ids, as one value of ``Equals``. Its digest stands for them, so a tree stays quick to compare."""

    digest: str
    strings: Strings = field(repr=False, compare=False)

    @classmethod
    def of(cls, ids: Strings) -> "IdSet":
        digest = hashlib.sha256(ids.data[ids.offsets[0] : ids.offsets[-1]].data)
        digest.update((ids.offsets - ids.offsets[0]).data)
        return cls(digest.hexdigest(), ids)


class Equals(NamedTuple):
    """A field has this value, or a list holds it. None stands for no value."""

    field: str
    value: Any
    ignore_case: bool = False
    prefix: bool = False
    wildcard: bool = False  # whether * and ? in the value stand for other characters


class Between(NamedTuple):
    """A number or an instant from ``low`` to ``high``, both included, as ``index.magnitudes`` compares them.

    With ``by_day`` the two count days, and a date is on the day that it was written with, whatever its offset.
    """

    field: str
    low: tuple[float, float]
    high: tuple[float, float]
    by_day: bool = False


@dataclass(frozen=True)
class Boolean:
    """Matches all of ``must``, none of ``must_not`` and, if there are any, one of ``should``.

    ``optional`` only adds to the score. With no clause at all it matches every document.
    """

    must: tuple["Node", ...] = ()
    should: tuple["Node", ...] = ()
    must_not: tuple["Node", ...] = ()
    optional: tuple["Node", ...] = ()

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The two constants stay themselves when they are sent to another process."""
        return "NOTHING" if self is NOTHING else "EVERYTHING" if self is EVERYTHING else super().__reduce_ex__(protocol)


class EachLanguage(Boolean):
    """One clause as each language reads it. ``should`` has a node for each, which finds only its documents."""


class Hints(Boolean):
    """Among a node's ``optional`` clauses: what only BM25 scores, and nothing shows as a match."""


Leaf: TypeAlias = Words | AnyTerm | Pattern
Node: TypeAlias = Leaf | Equals | Between | Boolean

EVERYTHING = Boolean()
NOTHING = Boolean(must_not=(EVERYTHING,))


@dataclass
class Query:
    root: Node
    text: str = ""
    notes: list[str] = field(default_factory=list)  # what looked like an operator but was read as words
    tokens: list[Word] = field(default_factory=list)  # with their offsets in ``text``
    mended: list[tuple[int, int, str]] = field(default_factory=list)  # spans of ``text``, with the fields meant
    quoted: list[Node] = field(default_factory=list)  # the clauses that stood in quotation marks


def is_phrase(leaf: Leaf) -> TypeGuard[Words]:
    return type(leaf) is Words and len(leaf.terms) > 1


def is_plain(leaf: Leaf) -> bool:
    """Whether a leaf is one term in any field, so that its posting list says all about it."""
    return len(leaf.terms) == 1 and not leaf.field and type(leaf) is not Pattern


def leaf_language(leaf: Leaf) -> int:
    """All of a leaf's terms are of one language."""
    return language_of(terms[0]) if (terms := leaf.terms) else 0


def with_ids(ids: Iterable[str] | IdSet) -> Boolean:
    """Matches the documents that have these ids."""
    ids = ids if isinstance(ids, IdSet) else IdSet.of(Strings.of(list(map(spelled, ids))))
    return Boolean(should=(Equals("id", ids),)) if len(ids.strings) else NOTHING


def leaves(node: Node, hints: bool = False) -> list[Leaf]:
    """The words that score: all but those that are excluded and, unless they are wanted, the ``hints``."""
    if isinstance(node, Boolean) and (hints or type(node) is not Hints):
        return [leaf for child in (*node.must, *node.should, *node.optional) for leaf in leaves(child, hints)]
    return [node] if isinstance(node, Leaf) else []


def scaled(node: Node, factor: float) -> Node:
    """A clause with the weights of its words multiplied."""
    if isinstance(node, Boolean):
        lists = (node.must, node.should, node.must_not, node.optional)
        return type(node)(*(tuple(scaled(child, factor) for child in own) for own in lists)) if scores(node) else node
    return replace(node, weight=node.weight * factor) if isinstance(node, Leaf) else node


def scores(node: Node) -> bool:
    if isinstance(node, Boolean):
        return any(map(scores, (*node.must, *node.should, *node.optional)))
    return isinstance(node, Leaf)
