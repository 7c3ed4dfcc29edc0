"""Reads the text of a plan. Its language is the core of the query language, so a simple query is its own plan:

    +word  -word  NOT word  "some words"~2  (side by side)  (a AND b)  (a OR b)

Whatever else the parser might read otherwise, such as two kinds of joint in one group, is refused. A plan that is
written from a tree has ``w`` for each word, and may also have these, where n is a number that ends with a semicolon:

    [ ]  a group whose unsigned clauses are SHOULD whatever else it has     ?    the sign of an optional clause
    #nnn a listed leaf: its documents, their frequencies and their count    @n   a bit set
    $n   before a leaf: its field                   %n  its language        ^n   its boost, as a float64's bits
    !    before a leaf: it has no say in ties       &n  the plan's extents  =n   first: 1 if boosts are whole weights
"""

import numpy as np

from textlode.index.cursors import CURSOR_SIZE
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, address, int64, load64, pointer, record
from textlode.search.execution.plan import (
    BITS,
    GROUP,
    LISTED,
    MOST_LEAVES,
    MUST,
    MUST_NOT,
    NODE,
    NODE_SIZE,
    OPTIONAL,
    PLAN_SIZE,
    SHOULD,
    WORD_SIZE,
    WORDS,
    node_at,
    word_at,
)

LINE_END, TAB = b"\n\t"
_SPACE, _QUOTE, _OPEN, _CLOSE, _OPEN_EXPLICIT, _CLOSE_EXPLICIT, _TILDE = b' "()[]~'
_LISTED, _BITS, _FIELD, _LANGUAGE, BOOST, _UNTYPED, _EXTENTS, _WRITTEN = b"#@$%^!&="
_AND, _OR, _NOT = (int.from_bytes(word, "little") for word in (b"AND", b"OR", b"NOT"))
_SIDE, _EXPLICIT = 1, 2  # the other joints
_READ_FIELDS = NODE.fields["dropped"][1] // 8  # type: ignore[index]
_LONGEST_SLOP, _DEEPEST = 9, 40


@helper(forceinline=True)
def is_letter(byte: int) -> bool:
    return byte >= 128 or 97 <= byte | 32 <= 122 or 48 <= byte <= 57


@helper
def read_number(at: int) -> tuple[int, int]:
    """The number at an address, and the address after its digits."""
    value = 0
    while 48 <= pointer(at, np.uint8)[0] <= 57:
        value = 10 * value + pointer(at, np.uint8)[0] - 48
        at += 1
    return value, at


@helper
def measure_plan(at: int) -> tuple[int, int, int]:
    """Upper bounds on a plan's words and spare cursors, and on its nodes; then the address after its line."""
    text: Pointer = pointer(at, np.uint8)
    words, others, place, before = 0, 3, 0, False
    while text[place] != LINE_END:
        byte = int64(text[place])
        words += is_letter(byte) and not before
        others += byte | 1 == _CLOSE or byte == _OPEN_EXPLICIT
        before = is_letter(byte)
        place += 1
    return words, words + others, at + place + 1


@helper(forceinline=True)
def plan_bytes(words: int, nodes: int, segments: int) -> int:
    return PLAN_SIZE + nodes * (NODE_SIZE + 24) + words * (WORD_SIZE + CURSOR_SIZE + 8 + 8 * segments)


@helper
def _new_node(plan: Record, parent: int) -> Record:
    """The node after the last, which is not yet counted."""
    node = node_at(plan, plan.node_count)
    for field in range(_READ_FIELDS):
        pointer(node, np.int64)[field] = 0
    node.role = SHOULD
    node.parent = parent
    node.depth = record(parent, NODE).depth + 1
    node.boost = 1.0
    node.maybe = -1
    node.sure = 0
    return node


@helper
def _read_word(plan: Record, at: int) -> tuple[int, int]:
    """The operator that a word spells, or else 0 once it is added to the plan; and the address after it."""
    length = 0
    while is_letter(int64(pointer(at, np.uint8)[length])):
        length += 1
    letters = load64(at) & ((1 << 8 * min(length, 4)) - 1)
    if (letters == _AND) | (letters == _OR) | (letters == _NOT):
        return letters, at + length
    word = word_at(plan, plan.word_count)
    word.start = at
    word.length = length
    word.stemmer = -1
    plan.word_count += 1
    return 0, at + length


@helper
def _read_phrase(plan: Record, node: Record, at: int) -> int:
    """The address after a phrase and its slop, or 0. One quoted word is an exact form, which is no plan."""
    while pointer(at, np.uint8)[0] != _QUOTE:
        if pointer(at, np.uint8)[0] == _SPACE:
            at += 1
            continue
        operator, after = _read_word(plan, at)
        if operator or after == at:
            return 0
        at = after
    at += 1
    if pointer(at, np.uint8)[0] == _TILDE:
        node.slop, after = read_number(at + 1)
        at = after if 1 < after - at <= 1 + _LONGEST_SLOP else 0
    return at if plan.word_count - node.first > 1 else 0


@helper
def _close(plan: Record, group: Record) -> bool:
    """Give a group's clauses their roles. False if the parser must read it: it has only exclusions, or a signed OR."""
    signed = has_must = has_should = False
    for number in range((address(group) - plan.nodes) // NODE_SIZE + 1, plan.node_count):
        node = node_at(plan, number)
        if node.parent == address(group):
            signed |= node.role != SHOULD
            node.role = MUST if group.joint == _AND and node.role == SHOULD else node.role
            has_must |= node.role == MUST
            has_should |= node.role == SHOULD
            if node.role == SHOULD and node.words == 1 and not node.field and group.joint <= _SIDE:
                group.bare |= 1 << (node.first & 63)
            else:
                group.anchored |= node.role != MUST_NOT
    group.no_choice = -1 if not has_should or (has_must and group.joint != _EXPLICIT) else 0
    return group.joint == _EXPLICIT or ((has_must or has_should) and not (signed and group.joint == _OR))


@helper
def _hand_down(plan: Record) -> None:
    """Tell each node what its ancestors' roles mean for it."""
    root = node_at(plan, 0)
    root.scores = root.decides = root.needed = True
    plan.depth = 0
    for number in range(1, plan.node_count):
        node = node_at(plan, number)
        parent = record(node.parent, NODE)
        if node.role == SHOULD and parent.no_choice:
            node.role = OPTIONAL
        node.negated = ~parent.negated if node.role == MUST_NOT else parent.negated
        node.scores = parent.scores & (node.role != MUST_NOT)
        node.decides = parent.decides & (node.role != OPTIONAL)
        node.needed = parent.needed & ((node.role == MUST) | ((node.role == SHOULD) & (plan.node_count == 2)))
        plan.depth = max(plan.depth, node.depth)


@helper(forceinline=True)
def _lay_out(plan: Record, words: int, nodes: int) -> None:
    """Share out the ``plan_bytes`` of an empty plan."""
    plan.nodes = address(plan) + PLAN_SIZE + NODE_SIZE  # the root's parent comes first
    plan.leads = plan.nodes + NODE_SIZE * (nodes - 1)
    plan.others = plan.leads + 8 * nodes
    plan.live = plan.others + 8 * nodes
    plan.words = plan.live + 8 * nodes
    plan.cursors = plan.words + WORD_SIZE * words
    plan.orders = plan.spare = plan.cursors + CURSOR_SIZE * words
    plan.numbers = plan.orders + 8 * words
    plan.node_count = plan.word_count = plan.extents = plan.written = plan.weighed = 0
    node_at(plan, -1).depth = -1


@helper(forceinline=True)
def _read_mark(plan: Record, node: Record, mark: int, at: int) -> int:
    """Read what follows a mark that comes before a leaf. Returns the address after that, or 0 for no such mark."""
    value, after = read_number(at)
    if mark == _UNTYPED:
        node.untyped = True
        return at
    if mark == _FIELD:
        plan.spare -= CURSOR_SIZE
        node.field = value
        node.spare = plan.spare
    elif mark == _LANGUAGE:
        node.language = value
        node.pinned = True
    elif mark == BOOST:
        node.boost = int64(value).view(np.float64)
    elif mark == _EXTENTS:
        plan.extents = value
    elif mark == _WRITTEN:
        plan.written = True
        plan.weighed = value
    else:
        return 0
    return after + 1


@helper(forceinline=True)
def _read_atom(plan: Record, node: Record, byte: int, at: int) -> int:
    """Read a phrase, a listed leaf, a bit set or an opening bracket after its first byte. Returns as ``_read_mark``."""
    if byte == _QUOTE:
        node.kind = WORDS
        return _read_phrase(plan, node, at)
    if byte == _BITS:
        node.kind = BITS
        node.data, at = read_number(at)
        return at + 1
    if byte == _LISTED:
        node.kind = LISTED
        node.data, at = read_number(at)
        node.frequencies, at = read_number(at + 1)
        node.size, at = read_number(at + 1)
        return at + 1
    if byte == _OPEN_EXPLICIT:
        node.joint = _EXPLICIT
        return at
    return at if byte == _OPEN and not node.field and node.depth <= _DEEPEST else 0


@helper(forceinline=True)
def _ends_group(byte: int) -> bool:
    return (byte == LINE_END) | (byte == _CLOSE) | (byte == _CLOSE_EXPLICIT)


@helper
def read_plan(plan: Record, at: int, words: int, nodes: int) -> bool:
    """Fill in a plan that has room for so many words and nodes. False if the text is refused."""
    _lay_out(plan, words, nodes)
    group = _new_node(plan, address(node_at(plan, -1)))
    plan.node_count = 1
    node, joint = _new_node(plan, address(group)), _SIDE
    while True:
        byte, node.first = int64(pointer(at, np.uint8)[0]), plan.word_count
        is_fresh = node.role == SHOULD and not node.field  # the clause has no sign or field yet
        is_first = address(node) == address(group) + NODE_SIZE
        at += 1
        if byte == _SPACE:
            continue
        if (byte == MUST) | (byte == MUST_NOT) | (byte == OPTIONAL):
            if not is_fresh or pointer(at, np.uint8)[0] == _SPACE:
                return False
            node.role = byte
            continue
        if _ends_group(byte):
            if not is_fresh or joint != _SIDE or (byte == LINE_END) != (group.depth == 0) or not _close(plan, group):
                return False
            if byte == LINE_END:
                _hand_down(plan)
                return plan.written or plan.word_count <= MOST_LEAVES
            group = record(group.parent, NODE)
        else:
            if is_letter(byte):
                operator, at = _read_word(plan, at - 1)
                if operator:
                    is_joint = operator != _NOT
                    if not is_fresh or pointer(at, np.uint8)[0] != _SPACE or is_joint & (is_first | (joint != _SIDE)):
                        return False
                    joint = operator if is_joint else joint
                    node.role = SHOULD if is_joint else MUST_NOT
                    continue
                node.kind = WORDS
            else:
                after = _read_mark(plan, node, byte, at)
                if after:
                    at = after
                    continue
                at = _read_atom(plan, node, byte, at)
            if not at or (group.joint and group.joint != joint and group.joint != _EXPLICIT):
                return False
            if not is_first and not group.joint:
                group.joint = joint
            node.words = plan.word_count - node.first
            plan.node_count += 1
            joint = _SIDE
            if node.kind == GROUP:
                group = node
                node = _new_node(plan, address(group))
                continue
        following = int64(pointer(at, np.uint8)[0])
        if following != _SPACE and not _ends_group(following):
            return False
        node = _new_node(plan, address(group))
