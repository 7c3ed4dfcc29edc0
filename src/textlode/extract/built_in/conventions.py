"""Chooses between a value's two readings, as for 03/04/2024 or 1.234, by what else its document shows.

Evidence from other documents would make a row depend on the selection, and is wrong for mail from many countries.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from textlode.analysis.detection import guess_language
from textlode.analysis.languages import code_of
from textlode.documents.spellings import CONVENTIONS
from textlode.extract.built_in.alike import Readings
from textlode.extract.built_in.lexicon import customs
from textlode.extract.built_in.readings import WRITTEN_WITH_POINT

_NONE = np.array(None)
_UNTOLD = "esperanto"  # stands for the language of a text that is too short to tell
_HAVE_CENTS = ("$", "USD", "EUR", "CAD", "AUD", "NZD", "HKD", "SGD")


def settle(
    kind: str, readings: Readings, documents: np.ndarray, text_of: Callable[[int], str], given: str | None
) -> np.ndarray:
    """The normal form of each value of a ``kind``, number or date. Where nothing settles it, its partial form.

    A document's other values count first, then the ``given`` convention, and then the document's language.
    """
    conventions = CONVENTIONS[kind]
    has_first, has_second = (np.not_equal(forms, _NONE) for forms in readings[:2])
    forms = np.where(has_first, readings.first, readings.second)
    shown = [set(documents[own].tolist()) for own in (has_first & ~has_second, has_second & ~has_first)]

    @cache
    def custom(document: int) -> int | None:
        language = guess_language(text_of(document), _UNTOLD)
        found = None if language == _UNTOLD else customs(code_of(language)).get(kind)
        return conventions.index(found) if found else None

    @cache
    def choose(document: int, usual: int | None, currency: str | None) -> int | None:
        proofs = [convention for convention in (0, 1) if document in shown[convention]]
        if len(proofs) == 1 and (kind == "date" or usual in proofs or custom(document) in (None, *proofs)):
            return proofs[0]
        if given:
            return conventions.index(given)
        if len(proofs) == 1 or (proofs and kind == "date"):  # The evidence disagrees.
            return None
        choice = custom(document)
        if currency in WRITTEN_WITH_POINT and choice != 1:
            return 0 if choice == 0 or usual != 1 else None
        return choice if usual in (None, choice) else None  # Three decimals are rare, so one custom is not enough.

    places = np.flatnonzero(has_first & has_second & (readings.first != readings.second))
    own = readings.take(places)
    choices = map(choose, documents[places].tolist(), own.usual, own.currency)
    forms[places] = np.choose([2 if choice is None else choice for choice in choices], own[:3]) if len(places) else []
    return forms


def currencies(readings: Readings, documents: np.ndarray) -> np.ndarray:
    """Each amount's currency. Cents take that of their document's other amounts, if just one of those has cents."""
    found = readings.currency.copy()
    if len(cents := np.flatnonzero(np.equal(found, _NONE))):
        owners: dict[int, str | None] = {}
        for document, currency in set(zip(documents.tolist(), found, strict=True)):
            if currency in _HAVE_CENTS:
                owners[document] = None if document in owners else currency
        found[cents] = list(map(owners.get, documents[cents].tolist()))
    return found
