"""Write the tokenizer's table of character classes from this Python's Unicode data.

The table ships with the package, so text splits the same way under every Python.
Run it with the newest Python, and raise analysis.analyzer.RULES_VERSION if the table changes.
"""

import unicodedata
from itertools import groupby
from pathlib import Path

TARGET = Path(__file__).parents[1] / "src/textlode/analysis/character_classes.txt"
SEPARATOR, LETTER, MARK, SINGLE = range(4)
# Scripts written without spaces (Thai, Lao, Myanmar, Khmer, Hangul, kana, Han): each letter is a token.
UNSPACED = [
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1100, 0x115F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x31FF),
    (0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0xF900, 0xFAFF), (0xFF66, 0xFFDC),
]  # fmt: skip
# Emoji, and the planes that are set aside for Han, assigned yet or not.
ALWAYS_SINGLE = [(0x2600, 0x27BF), (0x1F300, 0x1F3FA), (0x1F400, 0x1FAFF), (0x20000, 0x3FFFD)]
# Soft hyphen, Hangul vowels and finals, joiners, half-width voicing marks, skin tones.
ATTACHED = [(0xAD, 0xAD), (0x1160, 0x11FF), (0x200C, 0x200D), (0x2060, 0x2060), (0xFF9E, 0xFF9F), (0x1F3FB, 0x1F3FF)]


def classify(code):
    def within(ranges):
        return any(low <= code <= high for low, high in ranges)

    category = unicodedata.category(chr(code))
    if category[0] == "M" or within(ATTACHED):
        return MARK
    if within(ALWAYS_SINGLE):
        return SINGLE
    if category[0] == "L" or category in ("Nd", "Nl"):
        return SINGLE if within(UNSPACED) and category != "Nd" else LETTER
    # Subscript digits belong to their formula (CO₂); raised ones are mostly footnote marks.
    return LETTER if 0x2080 <= code <= 0x2089 else SEPARATOR


if __name__ == "__main__":
    runs = [f"{kind} {len(list(run))}" for kind, run in groupby(map(classify, range(0x110000)))]
    lines = ["  ".join(runs[start : start + 12]) for start in range(0, len(runs), 12)]
    header = f"# Pairs of class and run length over all code points. Unicode {unicodedata.unidata_version}."
    TARGET.write_text("\n".join([header, *lines]) + "\n")
