"""What HTML's tags and character references mean, as a hash table for the scanner."""

from collections import Counter
from functools import cache, reduce
from html import unescape
from html.entities import html5

import numpy as np

from textlode.documents.html.marks import LOWERED, RAISED, READING, SMALL_END
from textlode.kernels.jit import helper

# The parts of a page that the scanner writes out. The first three are elements whose text is copied as they close.
LINK, HEADING, HEADER, TITLE, BASE, TEXT = range(6)
# The gap that a tag leaves in the text is the low three bits of its meaning.
SPACE, CELL, LINE, PARAGRAPH, GAP = 1, 2, 3, 4, 7
OPENS, CLOSES = 3, 6  # each is the place of the first of three bits: for LINK, HEADING and HEADER
UNSEEN, LITERAL, PREFORMATTED, BREAK, PICTURE, EMPTY, IS_TITLE, IS_BASE, IS_SVG = (1 << bit for bit in range(9, 18))
IS_MENU, IS_INPUT, LABELLED, APART, NO_PLACE = (1 << bit for bit in range(18, 23))
OPENING_MARK, CLOSING_MARK, MARK = 23, 26, 7  # the places of the marks that a tag writes, and their mask
# The attributes that matter. Those of one number serve one purpose, and the first that a tag has is taken.
HREF, SRC, ALT, ID, NAME, VALUE, TYPE, ROLE, STYLE = range(1, 10)

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_TAGS = {
    SPACE: "audio button canvas embed iframe img input label marquee math meter noembed noscript object output "
    "progress q select svg text tspan video",
    CELL: "td th",
    LINE: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr legend li listing main menu nav noframes ol optgroup option plaintext pre "
    "search section summary table textarea title tr ul xmp",
    PARAGRAPH: f"p {_HEADINGS}",
    1 << OPENS + LINK: "a area frame",
    1 << OPENS + HEADING: _HEADINGS,
    1 << OPENS + HEADER: "th",
    # An element that is never closed ends where a browser would end it, at the latest at the next of its kind.
    1 << CLOSES + LINK: "a area frame td tr",
    1 << CLOSES + HEADING: f"p {_HEADINGS}",
    1 << CLOSES + HEADER: "th td tr table",
    UNSEEN: "script style template",
    LITERAL: "textarea xmp",  # what looks like markup in them is text
    PREFORMATTED: "pre listing plaintext",
    BREAK: "br",
    PICTURE: "img area",
    EMPTY: "area frame",
    IS_TITLE: "title",
    IS_BASE: "base",
    IS_SVG: "svg",
    IS_MENU: "nav",
    IS_INPUT: "input",
    NO_PLACE: "link meta script style template input",  # a link to the id of one of these would lead nowhere
    LABELLED: "input textarea option optgroup",
    APART: "a del ins s strike time data abbr cite kbd mi mn mo mtext",  # two of these that touch are two words
    RAISED << OPENING_MARK: "sup",
    LOWERED << OPENING_MARK: "sub",
    READING << OPENING_MARK: "rt rp",
    SMALL_END << OPENING_MARK: "rb",
    SMALL_END << CLOSING_MARK: "sup sub rt rp ruby",
}
_ATTRIBUTES = {
    HREF: "href",
    SRC: "src",
    ALT: "alt placeholder label",
    ID: "id",
    NAME: "name",
    VALUE: "value",
    TYPE: "type",
    ROLE: "role",
    STYLE: "style",
}
_VALUES = {UNSEEN: "hidden password checkbox radio range color file image", IS_MENU: "navigation"}  # of type and role
_SLOTS = 8191
_KEY_MASK = (1 << 55) - 1


@helper(forceinline=True)
def extend(key: int, byte: int) -> int:
    """A name's key, from that of the name without its last byte."""
    return (131 * key + byte) & _KEY_MASK


def key_of(name: str) -> int:
    return reduce(extend.py_func, name.encode())


@cache
def name_table() -> np.ndarray:
    """Rows of key and value, in open addressing. ``<p`` has a tag's meaning, and ``&amp;`` its UTF-8 as an integer.

    So have the numbers 128 to 159, which browsers read as Windows-1252. An attribute's name follows a space, and
    its value an equals sign.
    """
    values: Counter[int] = Counter()
    for sign, meanings in (("<", _TAGS), (" ", _ATTRIBUTES), ("=", _VALUES)):
        for meaning, words in meanings.items():
            values.update({key_of(sign + word): meaning for word in words.split()})
    letters = {key_of(f"&{name}"): text for name, text in html5.items()}
    letters |= {number: unescape(f"&#{number};") for number in range(128, 160)}
    values.update({key: int.from_bytes(text.encode(), "little") for key, text in letters.items()})
    table = [(0, 0)] * _SLOTS
    for key, value in values.items():
        slot = key % _SLOTS
        while table[slot][0]:
            slot = (slot + 1) % _SLOTS
        table[slot] = key, value
    return np.array(table, np.int64)


@helper(forceinline=True)
def look_up(names: np.ndarray, key: int) -> int:
    """A key's value, or 0."""
    slot = key % _SLOTS
    while names[slot, 0] and names[slot, 0] != key:
        slot = (slot + 1) % _SLOTS
    return names[slot, 1]
