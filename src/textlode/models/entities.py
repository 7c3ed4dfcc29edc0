"""Finds names with a pretrained encoder."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textlode.core.display import counted
from textlode.core.progress import notice, progress
from textlode.core.threads import chunks
from textlode.evaluate.tagging import OUTSIDE, split_tag
from textlode.extract.spans import Found, Span
from textlode.extract.tokens import Tokens
from textlode.models.pretrained import Pretrained, sentences

# The fields for the labels that models and data sets usually have.
_FIELDS = {
    **dict.fromkeys(("per", "person"), "person"),
    **dict.fromkeys(("org", "organization", "organisation"), "organization"),
    **dict.fromkeys(("loc", "location", "gpe", "place"), "place"),
    **dict.fromkeys(("misc", "other"), "other"),
}
NAME_FIELDS = tuple(dict.fromkeys(_FIELDS.values()))
_EDGE_SIGNS = " .,;:!?-–—/|\"'“”‘’"
_NAME = re.compile(r"\w.*\w|[^\W\0-\u2e7f]", re.DOTALL)  # A lone letter is none, but a Chinese character may be.
_OPEN_INITIALS = re.compile(r"(?<![^\W\d_])[^\W\d_]\.[^\W\d_]\Z")  # as in U.S
_LEAST_CONFIDENCE = 0.5  # Below it, a span is more likely wrong than right.
_SENTENCES_A_STEP = 256
_IDS_SHOWN = 3


def field_of(label: str) -> str:
    return _FIELDS.get(label.lower(), label)


def renamed(tags: Iterable[str]) -> list[str]:
    """Tags with the fields' names that a pretrained tagger uses: ``B-PER`` becomes ``B-person``."""
    labels = ((tag, split_tag(tag)[1]) for tag in tags)
    return [tag if tag == OUTSIDE else tag.removesuffix(label) + field_of(label) for tag, label in labels]


class EntityModel(Pretrained):
    """It reads a sentence at a time, as such models were trained to. Longer windows lose names and join lines."""

    def fields(self) -> list[str]:
        labels = self.encoder.labels
        self.encoder.tag([])  # refuses a model of another kind
        own = dict.fromkeys(field_of(split_tag(tag)[1]) for tag in labels if tag != OUTSIDE)
        return list(dict.fromkeys([*(field for field in NAME_FIELDS if field in own), *own]))

    def find(self, texts: Sequence[str], threads: int | None, ids: Sequence[object] | None = None) -> Found:
        """The spans of the texts in a language that the model knows. The others are reported, by any ``ids``."""
        if foreign := self.foreign(texts):
            shown = ", ".join(str(ids[place]) for place in list(foreign)[:_IDS_SHOWN]) if ids else ""
            which = f": {shown}{' and more' * (len(foreign) > _IDS_SHOWN)}" if shown else ""
            notice(
                f"{counted(len(foreign), 'document')} not tagged {self.describe_foreign(foreign)}{which}. "
                "Name another model with --model, or languages to try with --languages."
            )
        readable = ((place, text) for place, text in enumerate(texts) if place not in foreign)
        parts = [(place, start, text[start:stop]) for place, text in readable for start, stop in sentences(text)]
        tagged = self._spans([sentence for _, _, sentence in parts], threads)
        rows = [
            (place, span.field, span.value, start + span.start, start + span.end, span.confidence)
            for place, start, sentence in parts
            for span in tagged[sentence]
        ]
        kinds = np.int64, object, object, np.int64, np.int64, np.float64
        columns: list[Any] = [np.array([row[column] for row in rows], kind) for column, kind in enumerate(kinds)]
        return Found(*columns)

    def tag_lists(self, token_lists: Sequence[Sequence[str]], threads: int | None) -> list[list[str]]:
        """BIO tags for sentences that are split already. A token that two spans touch goes to the first."""
        tokens = Tokens.of(token_lists)
        texts = list(map(" ".join, token_lists))
        tagged, result = self._spans(texts, threads), []
        for number, text in enumerate(texts):
            own = slice(*tokens.starts[number : number + 2])
            begins, ends = (edges[own] - tokens.text.starts[number] for edges in (tokens.begins, tokens.ends))
            tags, done = [OUTSIDE] * len(begins), 0
            for span in tagged[text]:
                first = max(done, int(np.searchsorted(ends, span.start, "right")))
                if first < (done := int(np.searchsorted(begins, span.end))):
                    tags[first:done] = [f"B-{span.field}"] + [f"I-{span.field}"] * (done - first - 1)
            result.append(tags)
        return result

    def _spans(self, texts: list[str], threads: int | None) -> dict[str, list[Span]]:
        """The spans of each distinct sentence, so that a footer or a quotation is read once."""
        distinct, found = list(dict.fromkeys(texts)), {}
        with progress("Tagging sentences", len(distinct)) as advance:
            for start, stop in chunks(len(distinct), _SENTENCES_A_STEP):
                some = distinct[start:stop]
                tagged = self.encoder.tag(map(_in_usual_case, some), threads, pooled=True)
                for text, spans in zip(some, tagged, strict=True):
                    found[text] = _tidied(text, spans)
                advance(len(some))
        return found


def _in_usual_case(sentence: str) -> str:
    """A model that goes by capitals misreads a sentence that has nothing else."""
    return usual if sentence.isupper() and len(usual := sentence.title()) == len(sentence) else sentence


def _tidied(text: str, spans: Iterable[tuple[int, int, str, float]]) -> list[Span]:
    """Join the spans of one field that touch, as at the stop after an initial, and leave out the signs around them."""
    joined: list[tuple[int, int, str, float]] = []
    for start, stop, label, score in spans:
        reach = start - (text[start - 1 : start] == "-" and text[start].islower())  # as in Ban Ki-moon
        if joined and joined[-1][1:3] == (reach, label):
            start, _, _, earlier = joined.pop()
            score = min(score, earlier)
        joined.append((start, stop, label, score))
    tidy = []
    for start, stop, label, score in joined:
        value = text[start:stop].lstrip(_EDGE_SIGNS)
        start = stop - len(value)
        value = value.rstrip(_EDGE_SIGNS)
        if text.startswith(".", start + len(value)) and _OPEN_INITIALS.search(value):
            value += "."
        if score >= _LEAST_CONFIDENCE and _NAME.search(value):
            tidy.append(Span(field_of(label), value, start, start + len(value), score))
    return tidy
