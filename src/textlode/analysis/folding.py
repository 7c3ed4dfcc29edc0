"""Makes the different spellings of one word equal."""

import re
import unicodedata

from textlode.core.unicode import normalized

# Invisible characters vanish, and every apostrophe becomes the ASCII one.
_INVISIBLE = dict.fromkeys([0xAD, 0x200C, 0x200D, 0x2060, *range(0xFE00, 0xFE10), *range(0x1F3FB, 0x1F400)])
_TYPOGRAPHY = _INVISIBLE | {0x2019: "'", 0x2BC: "'"}
# Marks that writers often leave out: Latin and Greek accents, Hebrew points and Arabic vowel marks. The breve
# of й and the vowel signs of Indic scripts spell different words, so they stay.
_ACCENTS = re.compile("(?<!и)[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]+")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th"})
# Letters that keyboards and habits put for one another. The first of each group stands for the rest.
_VARIANT_LETTERS = "اٱٲٳ يىیېۍ كکڪ هةہەۃھ כך מם נן פף צץ гґ eə ंँ ংঁ ਂਁੰ ંઁ ଂଁ"
_VARIANTS: dict[int, str | None] = {ord(other): group[0] for group in _VARIANT_LETTERS.split() for other in group[1:]}
_VARIANTS |= dict.fromkeys(map(ord, "़়਼઼଼಼"))  # the nukta, a dot that is often left out
_VARIANTS |= str.maketrans({"װ": "וו", "ױ": "וי", "ײ": "יי", "ৎ": "ত্", "ॉ": "ा", "ऑ": "आ"})
_VARIANTS |= {ord(chillu): letter + "്" for chillu, letter in zip("ൺൻർൽൾൿ", "ണനരലളക", strict=True)}
_VARIANTS |= _STROKED | {0x2BB: "'"}  # the turned comma of Hawaiʻi and Oʻzbekiston is typed as an apostrophe
# A nasal before a consonant may be written as a dot (हिन्दी, हिंदी).
_NASAL = re.compile("[ङञणन]्(?=[क-घच-झट-ढत-धसश])|म्(?=[प-भ])")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def normalize(word: str) -> str:
    """Fold case and compatibility forms (ﬁ, full-width letters), and compose accents. The accents stay."""
    if word.isascii():
        return word.lower()
    folded = normalized("NFKC", word.translate(_TYPOGRAPHY)).casefold().replace("i\u0307", "i")
    return normalized("NFC", folded)


def fold_digits(word: str) -> str:
    """Write the digits of any script as 0 to 9."""
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), word)


def strip_marks(word: str) -> str:
    """Take the accents off a normalised word."""
    bare = _ACCENTS.sub("", normalized("NFD", word)).translate(_STROKED)
    return normalized("NFC", bare) or word


def fold_accents(word: str) -> str:
    """Take the accents off a normalised word, and give its variant letters and its digits one form."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", normalized("NFD", word).replace("и\u0301", "и")).translate(_VARIANTS)
    return normalized("NFC", fold_digits(_NASAL.sub("ं", bare))) or word
