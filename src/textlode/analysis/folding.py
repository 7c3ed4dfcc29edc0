"""Makes the different spellings of one word equal."""

import re

from textlode.core.unicode import normalized

# Invisible characters vanish, and every apostrophe becomes the ASCII one.
_INVISIBLE = dict.fromkeys([0xAD, 0x200C, 0x200D, 0x2060, *range(0xFE00, 0xFE10), *range(0x1F3FB, 0x1F400)])
_TYPOGRAPHY = _INVISIBLE | {0x2019: "'", 0x2BC: "'"}
# Marks that writers often leave out: Latin and Greek accents, Hebrew points and Arabic vowel marks. The breve
# of й and the vowel signs of Indic scripts spell different words, so they stay.
_ACCENTS = re.compile("(?<!и)[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]+")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th"})


def normalize(word: str) -> str:
    """Fold case and compatibility forms (ﬁ, full-width letters), and compose accents. The accents stay."""
    if word.isascii():
        return word.lower()
    folded = normalized("NFKC", word.translate(_TYPOGRAPHY)).casefold().replace("i\u0307", "i")
    return normalized("NFC", folded)


def fold_accents(word: str) -> str:
    """Take the accents off a normalised word."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", normalized("NFD", word)).translate(_STROKED)
    return normalized("NFC", bare) or word
