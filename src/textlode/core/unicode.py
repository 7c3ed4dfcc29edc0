"""Unicode normalisation in time that is in proportion to the text, and a rough test of script."""

import re
import unicodedata
from functools import partial
from itertools import groupby
from typing import Literal

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

# Chinese, Japanese and Korean start here, where one character can be a word. This is for estimates:
# ``analysis.tokenizer.is_unspaced`` is exact, but loads Numba.
FIRST_CJK = "\u2e80"

_LONG_RUN = 64
# Whatever decomposes into combining marks alone is no letter, but for two half-width signs of Japanese.
_MAYBE_MARKS = re.compile(rf"(?>[^\w\s\0-\x7f]|[\uff9e\uff9f]){{{_LONG_RUN},}}+")


def normalized(form: Form, text: str) -> str:
    """The same as ``unicodedata.normalize``, which takes quadratic time to put a run of combining marks in order."""
    if len(text) >= _LONG_RUN and not text.isascii():
        text = _MAYBE_MARKS.sub(partial(_in_order, "NFKD" if "K" in form else "NFD"), text)
    return unicodedata.normalize(form, text)


def _in_order(form: Form, found: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize(form, character) for character in found[0])
    runs = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join(character for _, run in runs for character in sorted(run, key=unicodedata.combining))
