"""Which of a query's stars and question marks are wildcards, and its words with those inside them."""

import re

from textlode.analysis.tokenizer import is_unspaced
from textlode.search.query.tree import Word
from textlode.search.query.words import address_at, split_query

_PLAIN_PREFIX = re.compile(r"[A-Za-z]+\*").fullmatch
_CHUNK = re.compile(r"\S+")
_ADDRESS = re.compile(r"://|^www\.|\?\w+=")
_OPEN_DIGITS = re.compile(r"(?:\d|.-)\?\?+")  # as in 20?? and INV-?????
_OPEN_GROUP = re.compile(r"\d{0,3}[*?][\d*?]*")  # of a number such as 2,75*
# Letters that no text has beside others, and that normalising leaves alone. They keep a wildcard inside its word.
_STAND_INS = {"*": "ǂ", "?": "ǁ"}
_RESTORED = str.maketrans({letter: mark for mark, letter in _STAND_INS.items()})


def wildcard_places(text: str) -> list[int]:
    """Where a text has wildcards. A question mark is none in a web address, or ending a word that has no other."""
    places = []
    for chunk in _CHUNK.finditer(text) if "*" in text or "?" in text else ():
        own = chunk[0]
        last = max((at for at, mark in enumerate(own) if mark.isalnum() or mark == "*"), default=0)
        is_pattern = "?" in own[:last] or _OPEN_DIGITS.fullmatch(own, last)
        asks_from = 0 if _ADDRESS.search(own) else len(own) if is_pattern else last
        places += [chunk.start() + at for at, mark in enumerate(own) if mark == "*" or (mark == "?" and at < asks_from)]
    return places


def split_with_wildcards(text: str, offset: int, asks: bool = True) -> list[Word]:
    """``split_query``, with wildcards as letters.

    Stars alone are any one word, and are dropped at either end. Scripts without spaces need no wildcard, and have none.
    Unless the text ``asks`` a question, all its question marks are wildcards.
    """
    if _PLAIN_PREFIX(text):  # the commonest kind
        return [Word(text.lower(), text, offset, offset + len(text))]
    places = wildcard_places(text) if asks else [at for at, mark in enumerate(text) if mark in "*?"]
    if not places:
        return split_query(text, offset)
    letters = list(text)
    for at in places:
        if not any(map(is_unspaced, text[max(at - 1, 0) : at + 2])):
            letters[at] = _STAND_INS[text[at]]
    words = [
        word._replace(
            word=word.word.translate(_RESTORED),
            typed=word.typed.translate(_RESTORED),
            wholes=() if address_at(word) else word.wholes,  # the start of an address is not a whole one
        )
        for word in split_query("".join(letters), offset)
    ]
    for place in range(len(words) - 1, 0, -1):
        left, right = words[place - 1 : place + 1]
        if right.gap == "," and left.word.isdecimal() and _OPEN_GROUP.fullmatch(right.word):
            words[place - 1 : place + 1] = [left._replace(word=left.word + right.word, stop=right.stop, wholes=())]
    said = [place for place, word in enumerate(words) if word.word.strip("*")]
    return words[said[0] : said[-1] + 1] if said else []
