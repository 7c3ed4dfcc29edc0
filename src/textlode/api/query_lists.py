"""Many queries at once, such as a list of names."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.search.request import Request

_NOTES_TOLD = 5
_QUOTATION_MARKS = re.compile('["“”„«»]')
_MARKS_AND_WILDCARDS = re.compile('["“”„«»*?]')


def listed(queries: Iterable[str], phrases: bool, options: Mapping[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The queries to run, and their options. With ``phrases`` each is put in quotation marks."""
    if isinstance(queries, str):
        raise InputError("This takes a list of queries. For one query, use search or count.")
    if not phrases:
        return list(queries), dict(options)
    marks = _MARKS_AND_WILDCARDS if options.get("plain") else _QUOTATION_MARKS
    texts = [f'"{marks.sub(" ", query)}"' if isinstance(query, str) else query for query in queries]
    return texts, {**options, "plain": False}


def counts(request: Request, texts: list[str]) -> list[int]:
    """Each query's number of matches. The first few of their notes are told."""
    found, notes = {}, []
    for text in texts:
        query = request.parse(text)
        if text not in found:
            found[text] = request.count(query)
            notes += [f"{text[:100]}: {note}" for note in query.notes]
    for note in islice(notes, _NOTES_TOLD):
        notice(note)
    if len(notes) > _NOTES_TOLD:
        notice(f"There are {len(notes) - _NOTES_TOLD:,} more such notes. For names, use --phrases (phrases=True).")
    return [found[text] for text in texts]
