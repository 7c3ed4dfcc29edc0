"""A query as the kernel holds it: a tree of nodes in prefix order, whose leaves are cursors over documents.

The tree says only which documents match. A score is the sum over all the leaves that a document has, except those
under an exclusion. So ranking works on a flat list of leaves, and asks the tree about a batch of documents at a time.
"""

import numpy as np

from textlode.index.layout import BLOCK
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Record, pointer, record

GROUP, WORDS, LISTED, BITS = range(4)  # the kinds of node: the last two were worked out before the kernel ran
SHOULD, MUST, MUST_NOT, OPTIONAL = b" +-?"  # a node's role in its group, which needs one SHOULD if it has any
MOST_LEAVES = 48  # to rank by, in one language. Past this, scoring every match beats looking each up in every list.
NOT_RUN, REFUSED = -2, -1  # in place of a result: pages must be checked first; the text is no plan

NODE = np.dtype(
    [
        # As it was read.
        ("kind", np.int64),
        ("role", np.int64),
        ("parent", np.int64),  # an address, as are all that follow without a type
        ("depth", np.int64),
        ("negated", np.int64),  # -1 under an odd number of exclusions, or else 0
        ("scores", np.int64),  # whether it is under no exclusion,
        ("decides", np.int64),  # under nothing optional,
        ("needed", np.int64),  # and required all the way up
        ("joint", np.int64),  # a group: what stands between its clauses,
        ("no_choice", np.int64),  # -1 if it has no SHOULD,
        ("bare", np.int64),  # a bit for each word that is one of its clauses and has no sign,
        ("anchored", np.int64),  # and whether it has any other clause that scores
        ("first", np.int64),  # a leaf: its first word's number, and how many it has
        ("words", np.int64),
        ("slop", np.int64),
        ("field", np.int64),  # a ``FIELD`` for each segment, or 0
        ("spare", np.int64),  # a cursor for the word's list in that field
        ("data", np.int64),  # a bit set, or int64 documents that ascend,
        ("frequencies", np.int64),  # with a float32 each,
        ("size", np.int64),  # and how many those are
        ("language", np.int64),
        ("pinned", np.int64),  # whether it was given that language, and is left out in others
        ("untyped", np.int64),  # whether its spelling has no say in ties
        ("boost", np.float64),
        ("begun", np.int64),  # while a group's bit set is made: whether any clause is in it
        # In the language being searched.
        ("dropped", np.int64),
        ("weight", np.float64),
        # In the open segment.
        ("df", np.int64),  # the most documents that it can have there; 0 if it has none
        ("order", np.int64),  # its cursors' addresses, rarest first
        ("rarest", np.int64),
        ("second", np.int64),  # the next rarest cursor, or the same
        ("dense", np.int64),  # whether all its lists are bit sets
        ("unsure", np.int64),  # whether only positions can tell that a document has it
        ("extents", np.int64),  # the segment's ``FIELD``
        ("start", np.int64),  # the place in ``data`` of the segment's first document
        ("codes", np.int64),  # uint16 a document,
        ("norms", np.int64),  # and BM25's float32 norm for each code
        ("step", np.float64),  # under a stored bound of x, it adds at most step · x + lift
        ("lift", np.float64),
        ("bound", np.float64),  # the most that it adds to any document
        ("required", np.int64),  # whether every document still to be found has it
        # For one batch: sets of slots.
        ("maybe", np.int64),  # a leaf: those that may have it, and those that do. A group: what its clauses allow,
        ("sure", np.int64),  # and which have one of its SHOULDs
        ("tfs", np.float32, BLOCK),  # the frequencies of a listed leaf, or upper bounds on those of an unsure one
    ]
)
WORD = np.dtype(
    [
        ("start", np.int64),  # where it is in the plan's text
        ("length", np.int64),
        ("stemmer", np.int64),  # the last that the kernel stemmed it with, or -1,
        ("stem_length", np.int64),  # and what that gave
    ]
)
PLAN = np.dtype(
    [
        ("nodes", np.int64),
        ("node_count", np.int64),
        ("words", np.int64),
        ("word_count", np.int64),
        ("cursors", np.int64),  # one a word, then the spare ones,
        ("spare", np.int64),  # which are handed out from the last
        ("orders", np.int64),  # int64 a word: the room for leaves' ``order``
        ("numbers", np.int64),  # int64 for each word in each segment: its term's number, or -1
        ("depth", np.int64),  # of the deepest node
        ("extents", np.int64),  # a ``FIELD`` of all fields for each segment, if a phrase has slop
        ("written", np.int64),  # whether it was written from a tree, so that each leaf has its own language
        ("weighed", np.int64),  # whether boosts are whole weights, with the idf in them
        # Arrays of leaves' addresses, each with its length. For the open segment:
        ("leads", np.int64),  # those that can lead, sparse before dense and then the rarest first,
        ("lead_count", np.int64),
        ("others", np.int64),  # and the rest that bear on a match.
        ("other_count", np.int64),
        ("live", np.int64),  # While one leads: it, and the later leads of its language.
        ("live_count", np.int64),
    ]
)
NODE_SIZE, WORD_SIZE, PLAN_SIZE = NODE.itemsize, WORD.itemsize, PLAN.itemsize


@helper(forceinline=True)
def node_at(plan: Record, number: int) -> Record:
    return record(plan.nodes + NODE_SIZE * number, NODE)


@helper(forceinline=True)
def leaf_in(leaves: int, place: int) -> Record:
    """One of ``leads``, ``others`` or ``live``."""
    return record(pointer(leaves, np.int64)[place], NODE)


@helper(forceinline=True)
def word_at(plan: Record, number: int) -> Record:
    return record(plan.words + WORD_SIZE * number, WORD)


@helper
def matching_slots(plan: Record, hopeful: int) -> int:
    """The slots that may match, with ``hopeful`` -1, or that surely do, with 0. Leaves groups ready for the next."""
    value = 0
    for number in range(plan.node_count - 1, -1, -1):
        node = node_at(plan, number)
        if node.kind == GROUP:
            value = node.maybe & (node.sure | node.no_choice)
            node.maybe = -1
            node.sure = 0
        else:
            value = node.maybe if hopeful ^ node.negated else node.sure
        parent = record(node.parent, NODE)
        if node.role == SHOULD:
            parent.sure |= value
        elif node.role != OPTIONAL:
            parent.maybe &= value if node.role == MUST else ~value
    return value
