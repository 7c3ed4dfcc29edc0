"""Scores for sequence tagging: by token, by field and by exact span."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from textlode.core.display import Section, Shown
from textlode.core.errors import InputError

OUTSIDE = "O"


def split_tag(tag: str) -> tuple[str, str]:
    """A tag's prefix letter, if it has one, and its field. Outside every span, both are empty."""
    if not isinstance(tag, str) or not tag.strip():
        raise InputError(f"A tag must be a string such as 'B-name' or 'O', not {tag!r}.")
    if len(tag) > 2 and tag[0] in "BIESLU" and tag[1] in "-_":
        return tag[0], tag[2:]
    return "", "" if tag == OUTSIDE else tag


def distinct_tags(tag_lists: Sequence[Sequence[str]]) -> list[str]:
    try:
        return list(dict.fromkeys(chain.from_iterable(tag_lists)))
    except TypeError as error:
        raise InputError(f"A tag must be a string such as 'B-name' or 'O' ({error}).") from error


def _read_tags(tag_lists: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """The prefix and the field of every token."""
    tags = list(chain.from_iterable(tag_lists))
    number = {tag: at for at, tag in enumerate(distinct_tags(tag_lists))}
    numbers = np.fromiter(map(number.__getitem__, tags), np.int64, len(tags))
    parts = np.array([split_tag(tag) for tag in number], object).reshape(-1, 2)
    return parts[:, 0].astype("U1")[numbers], parts[numbers, 1]


def tag_spans(tag_lists: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each span's first token, the token after its last, and its field. Tokens are counted across sequences.

    As in the CoNLL shared tasks, an ``I-`` tag that continues nothing starts a span.
    """
    prefixes, fields = _read_tags(tag_lists)
    cut = np.ones(len(fields) + 1, np.bool_)
    cut[1:-1] = (fields[1:] != fields[:-1]) | np.isin(prefixes[1:], list("BSU")) | np.isin(prefixes[:-1], list("ESLU"))
    cut[np.cumsum([len(tags) for tags in tag_lists], dtype=np.int64)] = True
    edges = np.flatnonzero(cut)
    named = fields[edges[:-1]] != ""
    return edges[:-1][named], edges[1:][named], fields[edges[:-1][named]].tolist()


@dataclass(frozen=True)
class TaggingScores(Shown):
    """``accuracy`` is the share of tokens put in the right field, and ``field_f1`` the mean of the fields' F1 over
    tokens. The span scores are pooled over fields, and count a span only if both its ends and its field are right.
    """

    tokens: int
    accuracy: float
    field_f1: float
    span_precision: float
    span_recall: float
    span_f1: float
    fields: list[dict[str, Any]]

    def sections(self, what: str = "tokens") -> Iterator[Section]:
        scores = f"mean field F1 {self.field_f1:.1%}, exact-span F1 {self.span_f1:.1%}"
        yield f"Accuracy {self.accuracy:.1%} on {self.tokens:,} {what}, {scores}", self.fields


def _measures(prefix: str, right: int, found: int, wanted: int) -> dict[str, float]:
    return {
        f"{prefix}_precision": right / max(found, 1),
        f"{prefix}_recall": right / max(wanted, 1),
        f"{prefix}_f1": 2 * right / max(found + wanted, 1),
    }


def tagging_scores(truth: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> TaggingScores:
    """Compare predicted tags with the true ones."""
    if list(map(len, truth)) != list(map(len, predicted)) or not any(map(len, truth)):
        raise InputError("Scoring needs some tokens, with one true and one predicted tag for each.")
    wanted, found = _read_tags(truth)[1], _read_tags(predicted)[1]
    tokens = [Counter(fields.tolist()) for fields in (found[wanted == found], found, wanted)]
    true_spans, found_spans = (set(zip(*tag_spans(tags), strict=True)) for tags in (truth, predicted))
    spans = [Counter(span[2] for span in group) for group in (true_spans & found_spans, found_spans, true_spans)]
    fields: list[dict[str, Any]] = [
        {"field": field, "tokens": tokens[2][field], "spans": spans[2][field]}
        | _measures("token", *(counts[field] for counts in tokens))
        | _measures("span", *(counts[field] for counts in spans))
        for field in sorted(spans[1] | spans[2])
    ]
    return TaggingScores(
        tokens=len(wanted),
        accuracy=tokens[0].total() / len(wanted),
        field_f1=fmean([row["token_f1"] for row in fields] or [0.0]),
        fields=fields,
        **_measures("span", *(counts.total() for counts in spans)),
    )
