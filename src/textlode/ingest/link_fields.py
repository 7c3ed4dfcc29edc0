"""The fields that make a document a linked page."""

from collections.abc import Iterable, Mapping

import numpy as np

from textlode.index import cells
from textlode.index.fields import ID
from textlode.kernels.strings import Strings

LINKS, URL = "links", "url"
ATTACHMENT = "links"  # where a commit keeps its ``PageTable``


def link_fields(names: Iterable[str]) -> list[str]:
    """Those that are ``url`` or ``links`` in any letter case."""
    return sorted({name for name in names if name.lower() in (URL, LINKS)})


def page_cells(found: Mapping[str, Strings]) -> tuple[Strings, Strings, Strings]:
    """Documents' ids, URLs and links, from their cells of ``id`` and of the ``link_fields``."""
    merged: dict[str, Strings] = {}
    for name in link_fields(found):
        own = found[name]
        if name.lower() in merged:
            own = choose_cells(cells.first_bytes(own) != cells.NULL[0], own, merged[name.lower()])
        merged[name.lower()] = own
    nulls = cells.nulls(len(found[ID]))
    return found[ID], merged.get(URL, nulls), merged.get(LINKS, nulls)


def choose_cells(first: np.ndarray, one: Strings, other: Strings) -> Strings:
    """The cells of ``one`` where ``first`` is true, and elsewhere those of ``other``."""
    return Strings.concatenate([one, other]).take(np.arange(len(one)) + len(one) * ~first)
