"""Many queries at once, such as a list of names."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.search.searcher import Searcher

_NOTES_TOLD = 5
_QUOTATION_MARKS = re.compile('["“”„«»]')
_MARKS_AND_WILDCARDS = re.compile('["“”„«»*?]')


def listed(queries: Iterable[str], phrases: bool, options: dict[str, Any]) -> list[str]:
    """The queries to run. With ``phrases`` each is put in quotation marks, and ``plain`` leaves the ``options``."""
    if isinstance(queries, str):
        raise InputError("This takes a list of queries. For one query, use search or count.")
    if not phrases:
        return list(queries)
    marks = _MARKS_AND_WILDCARDS if options.pop("plain", False) else _QUOTATION_MARKS
    return [f'"{marks.sub(" ", query)}"' if isinstance(query, str) else query for query in queries]


def count_many(searcher: Searcher, queries: Iterable[str], phrases: bool, options: dict[str, Any]) -> list[int]:
    """``Index.count_many``."""
    texts = listed(queries, phrases, options)
    request, counts, notes = searcher.request(**options), {}, []
    for text in texts:
        query = request.parse(text)
        if text not in counts:
            counts[text] = request.count(query)
            notes += [f"{text[:100]}: {note}" for note in query.notes]
    for note in islice(notes, _NOTES_TOLD):
        notice(note)
    if len(notes) > _NOTES_TOLD:
        notice(f"There are {len(notes) - _NOTES_TOLD:,} more such notes. For names, use --phrases (phrases=True).")
    return [counts[text] for text in texts]
