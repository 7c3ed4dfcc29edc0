"""Splits a query's text by the rules of the index, and says which of its words belong together."""

from collections.abc import Iterator, Sequence

from textlode.analysis.lines import normalized
from textlode.analysis.tokenizer import index_spans, is_unspaced
from textlode.index import forms
from textlode.kernels.strings import Strings
from textlode.search.query.tree import Word

_ALWAYS_JOIN = (".", "_", "::", "&")
_JOIN_DIGITS = ("-", "/", ":", ",", "#")


def split_query(text: str, offset: int = 0) -> list[Word]:
    """The words of a text that stands at ``offset`` in its query."""
    if text.isascii() and text.isalnum():  # most parts of a query are one plain word
        return [Word(text.lower(), text, offset, offset + len(text))]
    found, wholes = (own.tolist() for own in index_spans(text))
    spellings, count = [text[start:stop] for start, stop in found], len(found) - len(wholes)
    for place, (_, width) in enumerate(wholes, count):
        spellings[place] = f"<{spellings[place]}>" if width < 0 else spellings[place]
    words = normalized(forms.joined(Strings.of(spellings)))
    starting: dict[int, tuple[tuple[str, int], ...]] = {}
    for word, (first, width) in zip(words[count:], wholes, strict=True):
        starting[first] = (*starting.get(first, ()), (word, abs(width)))
    gaps = [" ", *(text[found[place - 1][1] : found[place][0]] for place in range(1, count))]
    return [
        Word(words[place], spellings[place], start + offset, stop + offset, gaps[place], starting.get(place, ()))
        for place, (start, stop) in enumerate(found[:count])
    ]


def is_wildcard(word: Word) -> bool:
    return "*" in word.word or "?" in word.word


def address_at(word: Word) -> tuple[str, int] | None:
    """The e-mail address or URL that starts with a word, and its number of words."""
    return word.wholes[0] if word.wholes and word.wholes[0][0][0] == "<" else None


def joined_words(words: Sequence[Word]) -> Iterator[tuple[int, int, str]]:
    """Each run of the words that has punctuation inside: its start, its stop, and its spelling without that."""
    for start, word in enumerate(words):
        for whole, width in word.wholes:
            covered = words[start : start + width]
            if len(covered) == width and whole[0] != "<" and not is_unspaced(whole):
                yield from [] if any(map(is_wildcard, covered)) else [(start, start + width, whole)]


def runs(words: Sequence[Word], plain: bool) -> Iterator[Sequence[Word]]:
    """Cut bare words into names, numbers and text without spaces. Most runs are one word."""
    start = 0
    for stop in range(1, len(words) + 1):
        if stop == len(words) or not _continues(words[stop - 1], words[stop], plain):
            yield words[start:stop]
            start = stop


def _continues(left: Word, right: Word, plain: bool) -> bool:
    """Whether two words read as one: os.path, INV-20417, 3.14, AT&T or e-mail, but not well-known.

    In ``plain`` text, only a name such as AT&T is one.
    """
    if is_unspaced(left.word) or is_unspaced(right.word):
        return not right.gap and is_unspaced(left.word) and is_unspaced(right.word)
    has_letter = any(len(word.word) == 1 and word.word.isalpha() for word in (left, right))
    if has_letter and right.gap in (("&",) if plain else ("-", "/", "*", *_ALWAYS_JOIN)):
        return True
    has_digit = any(map(str.isdigit, left.word + right.word))
    return not plain and (right.gap in _ALWAYS_JOIN or (right.gap in _JOIN_DIGITS and has_digit))
