"""Checks training examples, and brings their two forms (tokens with tags, text with spans) to one."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.evaluate.tagging import OUTSIDE, distinct_tags
from textlode.extract.offsets import recounted
from textlode.extract.spans import Found, Span
from textlode.extract.tokens import Tokenizer, Tokens

PREFIXED = re.compile(r"[BIESLU][-_].", re.IGNORECASE)


class ExampleError(InputError):
    """A fault in the example at ``place``, from 1, or on that line of a file."""

    def __init__(self, place: int, problem: str) -> None:
        super().__init__(f"Example {place}: {problem}")
        self.place, self.problem = place, problem


def check_token_lists(sequences: Iterable[Any]) -> list[Any]:
    sequences = list(sequences) if isinstance(sequences, Iterable) else [sequences]
    if not all(issubclass(kind, Sequence | np.ndarray) and kind is not str for kind in set(map(type, sequences))):
        raise InputError("Expected lists of tokens, such as [['Ada', 'wrote']]. For raw text, use extract(text).")
    return sequences


class Spelling:
    """Gives a field one spelling whatever its letter case: that in ``fields``, or else its first."""

    def __init__(self, fields: Iterable[str]) -> None:
        self._known = {field.casefold(): field for field in fields}

    def field(self, field: str) -> str:
        return self._known.setdefault(field.strip().casefold(), field.strip())

    def tags(self, tag_lists: list[Any]) -> list[Any]:
        """BIO tags with capital prefixes, and one spelling a field. Bare names, such as e-mail, stay as they are."""
        tags = distinct_tags(tag_lists)
        for tag in tags:
            if not isinstance(tag, str) or not tag.strip():
                place = next((place for place, given in enumerate(tag_lists, 1) if tag in list(given)), 1)
                raise ExampleError(place, f"a tag must be a string such as 'B-name' or 'O', not {tag!r}.")
        named = {tag: tag.strip() for tag in tags if tag.strip().upper() != OUTSIDE}
        if not all(map(PREFIXED.match, named.values())) or not any(tag[0] in "BbIi" for tag in named.values()):
            return tag_lists
        spelt = {tag: bare[:2].upper() + self.field(bare[2:]) for tag, bare in named.items()}
        if all(spelt.get(tag, OUTSIDE) == tag for tag in tags):
            return tag_lists
        return [[spelt.get(tag, OUTSIDE) for tag in given] for given in tag_lists]


class Examples:
    """``tokens`` and their ``tags``. Either ``texts`` or ``token_lists`` holds what was given."""

    def __init__(self, inputs: Iterable[Any], answers: Iterable[Any], fields: Iterable[str] = ()) -> None:
        self._spelling = Spelling(fields)
        inputs, answers = (list(given) if isinstance(given, Iterable) else [] for given in (inputs, answers))
        if len(inputs) != len(answers) or not inputs:
            raise InputError(f"Give some examples, each with its tags. There are {len(inputs)} and {len(answers)}.")
        if any(isinstance(answer, str) or not isinstance(answer, Sequence | np.ndarray) for answer in answers):
            raise InputError(
                "Each example needs a list: of tags for its tokens, or of (start, end, field) for its text."
            )
        self.texts = inputs if all(isinstance(item, str) for item in inputs) else None
        if self.texts is None:
            self.token_lists, self.tags = check_token_lists(inputs), self._spelling.tags(answers)
            self.tokens = Tokens.of(inputs)
            for number, (tokens, tags) in enumerate(zip(inputs, answers, strict=True)):
                if len(tokens) != len(tags):
                    raise ExampleError(
                        number + 1, f"it has {len(tokens)} tokens but {len(tags)} tags. Give one for each."
                    )
        else:
            self.tokens, answers = Tokenizer().split(inputs), recounted(inputs, answers)
            spans = [(number, *span) for number, given in enumerate(answers) for span in self._checked(number, given)]
            self.tags = self._tags(spans)

    def tags_of(self, found: Found) -> list[list[str]]:
        """The tags that say what an extractor found in ``texts``."""
        return self._tags(list(zip(found.documents, found.starts, found.ends, found.fields, strict=True)), strict=False)

    def _checked(self, number: int, spans: Iterable[Any]) -> list[tuple[int, int, str]]:
        """An example's distinct spans in order, with no white space at their ends and one spelling a field."""
        assert self.texts is not None
        text, checked = self.texts[number], set()
        for span in spans:
            match (span.start, span.end, span.field) if isinstance(span, Span) else span:
                case [int() | np.integer() as start, int() | np.integer() as end, str(field)] if field.strip():
                    value, field = text[start:end], self._spelling.field(field)
                case _:
                    raise ExampleError(number + 1, f"a span is a start, an end and a field's name, not {span!r}.")
            if not 0 <= start < end <= len(text) or value.isspace():
                raise ExampleError(
                    number + 1,
                    f"the span {start}-{end} ({field}) is blank or lies outside the text's {len(text)} characters. "
                    "Offsets count characters from 0, and the end is the first one after the span.",
                )
            checked.add((int(end) - len(value.lstrip()), int(start) + len(value.rstrip()), field))
        ordered = sorted(checked)
        for (a, b, first), (c, d, second) in pairwise(ordered):
            if c < b:
                raise ExampleError(
                    number + 1,
                    f"the spans {text[a:b][:60]!r} ({first}, {a}-{b}) and {text[c:d][:60]!r} ({second}, {c}-{d}) "
                    "overlap. A token can be in one field only: keep one span, or train a tagger for each field.",
                )
        return ordered

    def _tags(self, spans: list[tuple[Any, ...]], strict: bool = True) -> list[list[str]]:
        tokens = self.tokens
        offsets = np.array([span[:3] for span in spans], np.int64).reshape(-1, 3)
        starts, ends = offsets[:, 1:].T + tokens.text.starts[offsets[:, 0]]
        firsts, stops = np.searchsorted(tokens.ends, starts, "right"), np.searchsorted(tokens.begins, ends)
        tags = [OUTSIDE] * len(tokens)
        for (number, *place, field), start, end, first, stop in zip(spans, starts, ends, firsts, stops, strict=True):
            if first >= stop:
                continue
            if strict and (tokens.begins[first] < start or tokens.ends[stop - 1] > end):
                cut = first if tokens.begins[first] < start else stop - 1
                raise ExampleError(
                    number + 1,
                    f"the span {tokens.text.string[start:end][:60]!r} ({field}, {place[0]}-{place[1]}) cuts the token "
                    f"{tokens.text.string[tokens.begins[cut] : tokens.ends[cut]][:60]!r}. Make it cover whole words.",
                )
            tags[first:stop] = [f"B-{field}"] + [f"I-{field}"] * (stop - first - 1)
        return [tags[start:stop] for start, stop in pairwise(tokens.starts.tolist())]
