"""Merges the spellings of a name, so that a facet counts each person, organisation or place once.

A wrong merge hides a name, where a missed one only lists it twice. So a short form is joined to a long one only on
the evidence of a document that has both.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

Key = tuple[str, ...]  # a name's words, without what varies among its spellings

_POSSESSIVE = re.compile(r"\s?['’]s$")
_WORD = re.compile(r"[^\s.,'’\"“”()\-‐‑–]+")
_LATIN_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_BEFORE = {"person": {"mr", "mrs", "ms", "miss", "dr", "prof", "sir"}}
_AFTER = {
    "organization": {
        *("inc", "incorporated", "corp", "corporation", "co", "company", "ltd", "limited", "llc", "llp", "plc"),
        *("gmbh", "ag", "sa", "nv", "bv", "spa", "pty", "and"),
    }
}
_LINKS = {"of", "the", "and", "for", "on", "in", "de"}  # which an acronym may leave out


def merge_spellings(
    documents: Sequence[Sequence[str] | None], field: str, settled: Iterable[str] = ()
) -> list[list[str] | None]:
    """Each document's names of one ``field``, with one spelling for each. Those in ``settled`` are preferred."""
    keys = {name: _key(name, field) for names in documents for name in names or ()}
    local = [_short_forms(names or (), keys, field) for names in documents]
    meanings: dict[Key, set[Key]] = defaultdict(set)
    for forms in local if field != "person" else ():  # An acronym holds in other documents too. A surname does not.
        for short, long in forms.items():
            meanings[short].add(long)
    shared = {short: min(longs) for short, longs in meanings.items() if len(longs) == 1}
    spelling = _usual_spellings(documents, keys) | {_key(name, field): name for name in sorted(settled)}
    merged = []
    for names, forms in zip(documents, local, strict=True):
        own = (keys[name] for name in names or ())
        merged.append(list(dict.fromkeys(spelling[forms.get(key) or shared.get(key, key)] for key in own)) or None)
    return merged


def _key(name: str, field: str) -> Key:
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name)).casefold().replace("&", " and ")
    words: list[str] = []
    after_letter = False
    for word in _WORD.findall(_POSSESSIVE.sub("", plain)):
        if after_letter and len(word) == 1:  # U.S. is US
            words[-1] += word
        else:
            words.append(word)
        after_letter = len(word) == 1
    while len(words) > 1 and words[0] in _BEFORE.get(field, ("the",)):
        del words[0]
    while len(words) > 1 and words[-1] in _AFTER.get(field, ()):
        del words[-1]
    return tuple(words) or (name,)


def _usual_spellings(documents: Sequence[Sequence[str] | None], keys: dict[str, Key]) -> dict[Key, str]:
    """The spelling that most documents have, but one in mixed case before any other. Of equals, the longest."""
    counts = Counter(name for names in documents for name in names or ())

    def merit(name: str) -> tuple[bool, bool, bool, int, int, str]:
        return not _POSSESSIVE.search(name), not name.islower(), not name.isupper(), counts[name], len(name), name

    return {keys[name]: name for name in sorted(counts, key=merit)}


def _short_forms(names: Sequence[str], keys: dict[str, Key], field: str) -> dict[Key, Key]:
    """The names in one document that can stand for just one of its longer names."""
    own = {keys[name] for name in names}
    longer: dict[Key, set[Key]] = defaultdict(set)
    for key in own:
        for short in _parts(key) if field == "person" else _acronyms(key):
            longer[short].add(key)
    shorts = own if field == "person" else {keys[name] for name in names if name.isupper()}
    fullest = {short: [key for key in longer[short] if not longer.get(key)] for short in shorts & longer.keys()}
    return {short: found[0] for short, found in fullest.items() if len(found) == 1}


def _parts(key: Key) -> set[Key]:
    """What else a person may be called: by the first name, the last ones, or both without what is between."""
    lasts = [key[start:] for start in range(1, len(key))]
    return {key[:1], *lasts, *((first, *last) for first in (key[0], key[0][0]) for last in lasts)} - {key}


def _acronyms(key: Key) -> set[Key]:
    letters = ("".join(word[0] for word in key if word not in left_out) for left_out in ((), _LINKS))
    return {(acronym,) for acronym in letters if len(acronym) > 1}
