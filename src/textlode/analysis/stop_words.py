"""Each language's function words. They are indexed like any word, but left out of rankings and topics."""

import re
from functools import cache
from pathlib import Path

from textlode.analysis.folding import normalize

_SAME_LIST = {"porter": "english", "dutch_porter": "dutch"}


@cache
def _lists() -> dict[str, str]:
    text = Path(__file__).with_name("stop_words.txt").read_text("utf-8")
    return dict(re.findall(r"^(\w+)((?:\n .*)+)", text, re.MULTILINE))


@cache
def stop_list(language: str, first_only: bool = False) -> frozenset[str]:
    """A language's stop words, normalised. Empty for "none". Models of format 1 know the first only."""
    first, _, later = _lists().get(_SAME_LIST.get(language, language), "").partition("|")
    return frozenset(map(normalize, (first if first_only else first + later).split()))
