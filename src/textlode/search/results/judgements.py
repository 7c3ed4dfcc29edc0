"""Matches relevance judgements to queries and documents, whose ids other programs may have spelled differently."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from textlode.core.display import counted
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.index import bitsets
from textlode.index.columns import spelled
from textlode.index.snapshot import Snapshot, id_strings
from textlode.search.query.paths import real_path
from textlode.search.results.facets import Facet, value_counts

Judgements = Mapping[Any, Mapping[Any, int]]

_WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0*)?")


def _key(id: Any) -> str:
    """The same for 1, 1.0 and 001."""
    text = spelled(id).strip()
    return number[1].lstrip("0") or "0" if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def judged_texts(queries: Mapping[Any, str], judgements: Judgements) -> dict[str, str]:
    """The judged queries that have a text, in their own order, under the ids that the judgements give them."""
    exact = set(map(spelled, judgements))
    alike = {_key(id): id for id in sorted(exact - set(map(spelled, queries)))}
    named = [(spelled(id) if spelled(id) in exact else alike.get(_key(id)), text) for id, text in queries.items()]
    texts = {id: text for id, text in named if id is not None and isinstance(text, str) and text.strip()}
    if not texts:
        raise InputError("No query has a judgement. Check that their ids agree.")
    if len(texts) < len(exact):
        notice(f"{len(exact) - len(texts):,} of the {len(exact):,} judged queries have no text, and score 0.")
    if unjudged := sum(id is None for id, _ in named):
        notice(f"{unjudged:,} of the {len(queries):,} queries have no judgement, and are left out.")
    return texts


def judged_documents(snapshot: Snapshot, judgements: Judgements) -> tuple[dict[str, dict[str, int]], bool]:
    """The judgements under the index's ids, and whether those are of the documents that its passages are from."""
    judged = list(dict.fromkeys(spelled(id) for grades in judgements.values() for id in grades))
    found = {id: id for id, doc in zip(judged, snapshot.find(id_strings(judged)).tolist(), strict=True) if doc >= 0}
    by_parent = False
    if len(found) < len(judged):
        ids = _ids(snapshot, snapshot.live_bits)
        found = _matched(judged, ids)
        if "parent" in snapshot.fields:
            parents = map(spelled, value_counts(snapshot, snapshot.live_bits, Facet("parent")))
            whole = _matched(judged, [*parents, *_ids(snapshot, snapshot.values("parent").lacking())])
            if by_parent := len(whole) > len(found):
                found = whole
        if not found:
            example = f", whose ids are like {ids[0]!r}" if ids else ""
            raise InputError(f"No judged document, such as {judged[0]!r}, is in the index{example}. Check the ids.")
    graded = {
        spelled(query): {found.get(spelled(id), spelled(id)): grade for id, grade in grades.items()}
        for query, grades in judgements.items()
    }
    relevant = {spelled(id) for grades in judgements.values() for id, grade in grades.items() if grade > 0}
    if missing := sorted(relevant - found.keys()):
        notice(f"The index lacks {counted(len(missing), 'relevant document')}, such as {missing[0]!r}.")
    return graded, by_parent


def _ids(snapshot: Snapshot, bits: np.ndarray) -> list[str]:
    return snapshot.cells(bitsets.members(bits & snapshot.live_bits), ["id"])["id"].tolist()


def _matched(judged: list[str], ids: list[str]) -> dict[str, str]:
    """For each judged id that has one, the id that is the same, the same number, or the same file's."""
    exact = set(ids)
    alike: dict[str, str | None] = {}
    for id in exact:
        key = _key(id)
        alike[key] = None if key in alike else id  # with both 01 and 001, neither is known to be 1
    found = {id: id if id in exact else alike.get(_key(id)) or alike.get(real_path(id)) for id in judged}
    return {id: own for id, own in found.items() if own is not None}
