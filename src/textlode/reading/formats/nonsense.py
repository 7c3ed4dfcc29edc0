"""Whether a PDF's text layer is in no language, as when its fonts map their glyphs to the wrong letters."""

import re
import string

_SAMPLE, _FEWEST = 1200, 40  # characters
_UNMAPPED = re.compile("[\x01\x03-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")
_OTHER, _COMMON, _RARE, _ACCENTED, _SYMBOL = range(5)


def _classes() -> bytes:
    """Of the characters in Latin-1. The common letters make up over half of a text in any language that has them."""
    members = {
        _RARE: string.ascii_letters,
        _COMMON: "aeilnorstuAEILNORSTU",
        _ACCENTED: "".join(map(chr, range(0xC0, 0x100))),
        _SYMBOL: "!\"#$&'*+;<=>?@[\\]^`{}~" + "".join(map(chr, range(0xA1, 0xB7))),
    }
    classes = {ord(letter): kind for kind, letters in members.items() for letter in letters}
    return bytes(classes.get(code, _OTHER) for code in range(256))


_CLASSES = _classes()


def is_nonsense(text: str) -> bool:
    """A page of codes or formulas may be taken for nonsense too, so this is only a reason to look at it."""
    start = max(0, (len(text) - _SAMPLE) // 2)
    sample = text[start : start + _SAMPLE]
    shown = len(sample) - sample.count(" ")
    if len(_UNMAPPED.findall(sample)) > 0.2 * shown:
        return True
    classes = sample.encode("latin-1", "ignore").translate(_CLASSES)
    common, rare, accented, symbols = map(classes.count, (_COMMON, _RARE, _ACCENTED, _SYMBOL))
    if shown < _FEWEST:
        return False
    if symbols > 0.3 * shown or accented > 0.5 * shown:  # The second is Cyrillic or Greek, shown as Latin-1.
        return True
    return common + rare > max(_FEWEST, 0.5 * shown) and common + accented < 0.5 * (common + rare + accented)
