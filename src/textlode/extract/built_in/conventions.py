"""Chooses between a value's two readings, as for 03/04/2024 or 1.234, by what else its document shows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from textlode.analysis.detection import guess_language
from textlode.analysis.languages import code_of
from textlode.documents.spellings import CONVENTIONS
from textlode.extract.built_in.lexicon import customs
from textlode.extract.built_in.readings import Reading

_UNTOLD = "esperanto"  # stands for the language of a text that is too short to tell
_WRITTEN_WITH_POINT = ("$", "¥", "Rs", "USD", "GBP", "JPY", "CNY", "INR", "KRW", "yuan", "AUD", "NZD", "HKD", "SGD")
_HAVE_CENTS = ("$", "USD", "EUR", "CAD", "AUD", "NZD", "HKD", "SGD")


def settle(
    kind: str, readings: Sequence[Reading], documents: Sequence[int], text_of: Callable[[int], str], given: str | None
) -> list[Any]:
    """The normal form of each value of a ``kind``, number or date. Where nothing settles it, its partial form.

    A document's other values count first, then the ``given`` convention, and then the document's language.
    """
    conventions = CONVENTIONS[kind]
    forms: list[Any] = []
    open_places = []
    proofs: defaultdict[int, set[int]] = defaultdict(set)
    for place, (first, second, *_) in enumerate(readings):
        forms.append(second if first is None else first)
        if first != second:
            if first is None or second is None:
                proofs[documents[place]].add(first is None)
            else:
                open_places.append(place)

    @cache
    def custom(document: int) -> int | None:
        language = guess_language(text_of(document), _UNTOLD)
        found = None if language == _UNTOLD else customs(code_of(language)).get(kind)
        return conventions.index(found) if found else None

    for place in open_places:
        reading, document = readings[place], documents[place]
        proof = next(iter(proofs[document])) if len(proofs[document]) == 1 else None
        choice: int | None
        if proof is not None and (kind == "date" or proof == reading.usual or custom(document) in (None, proof)):
            choice = proof
        elif given:
            choice = conventions.index(given)
        elif proof is not None or (kind == "date" and proofs[document]):  # The evidence disagrees.
            choice = None
        else:
            choice = custom(document)
            if choice is None and reading.currency in _WRITTEN_WITH_POINT:
                choice = 0
            if reading.usual not in (None, choice):  # Money seldom has three decimals: that takes more than a custom.
                choice = None
        forms[place] = reading.partial if choice is None else reading[choice]
    return forms


def currencies(readings: Sequence[Reading], documents: Sequence[int]) -> list[str | None]:
    """Each amount's currency. Cents take that of their document's other amounts, if just one of those has cents."""
    found = [reading.currency for reading in readings]
    if None not in found:
        return found
    owners: dict[int, str | None] = {}
    for document, currency in set(zip(documents, found, strict=True)):
        if currency in _HAVE_CENTS:
            owners[document] = None if document in owners else currency
    return [currency or owners.get(document) for document, currency in zip(documents, found, strict=True)]
