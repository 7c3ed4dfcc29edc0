"""A distance between web pages that looks at their markup and not at their words."""

import zlib
from functools import lru_cache
from html.parser import HTMLParser
from typing import Any

from rapidfuzz.distance import Levenshtein

MOST_TAGS = 2000


class _Tags(HTMLParser):
    """Collects the opening and closing tags, each as one character."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: Any = None) -> None:
        self.found.append(chr(0x10000 + zlib.crc32(tag.encode(errors="replace")) % 0x100000))

    def handle_endtag(self, tag: str) -> None:
        self.handle_starttag(f"/{tag}")


@lru_cache(maxsize=10_000)
def _tags(html: str) -> str:
    parser = _Tags()
    parser.feed(html)
    return "".join(parser.found[:MOST_TAGS])


def structure_distance(first: str, second: str) -> float:
    """The edit distance between two pages' first 2,000 tags, over the longer one's length: from 0 to 1."""
    return Levenshtein.normalized_distance(_tags(first), _tags(second))
