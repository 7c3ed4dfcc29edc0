"""Features that users bring: phrases, regular expressions and the values of fields (Sahami et al. 1998)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import re2

from textlode.core.errors import InputError
from textlode.kernels.strings import Strings
from textlode.vectors.batch import AnalyzedTexts
from textlode.vectors.features import Features, Occurrences
from textlode.vectors.text_analysis import TextAnalysis


class Phrases(Features):
    """Given runs of words, matched as a search would: by their terms, stop words included."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = list(dict.fromkeys(phrases))

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        as_indexed = TextAnalysis(analysis.analyzer, analysis.languages, whole_words=False)
        stream = as_indexed.stream(replace(batch.texts, marked_up=None)) if analysis.whole_words else batch.stream
        found = []
        for phrase in self.phrases:
            if not (tokens := as_indexed.terms(phrase))[0]:
                raise InputError(f"The phrase {phrase!r} holds no word. Match punctuation with a pattern.")
            first, *others = [stream.terms.find(terms) for terms in zip(*tokens, strict=True)]
            places = np.flatnonzero(np.isin(stream.term_ids, first))
            texts = np.searchsorted(stream.starts, places, "right") - 1
            matches = places + len(others) < stream.starts[texts + 1]
            for offset, terms in enumerate(others, 1):
                matches &= np.isin(stream.term_ids.take(places + offset, mode="clip"), terms)
            found.append(texts[matches])
        return _occurrences([f'"{phrase}"' for phrase in self.phrases], found, len(stream))


class Patterns(Features):
    """Matches of regular expressions in the text as it was written. RE2 runs them, in linear time."""

    def __init__(self, patterns: Iterable[str] | Mapping[str, str]) -> None:
        self.patterns = dict(patterns) if isinstance(patterns, Mapping) else {each: each for each in patterns}

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        texts, found = batch.texts.written.tolist(), []
        for pattern in self.patterns.values():
            matches = _compile(pattern).findall
            found.append(np.repeat(np.arange(len(texts)), [len(matches(text)) for text in texts]))
        return _occurrences([f"/{name}/" for name in self.patterns], found, len(texts))


class Metadata(Features):
    """One feature, ``field=value``, for each value of the given fields. Case and outer spaces do not count."""

    def occurrences(self, batch: AnalyzedTexts, analysis: TextAnalysis) -> Occurrences:
        keys: list[str] = []
        starts = np.zeros(len(batch.stream) + 1, np.int64)
        first = len(batch.stream) - len(batch.texts)  # the values go with the last field
        for row in range(len(batch.texts)):
            for name, column in batch.texts.metadata.items():
                values = column[row] if isinstance(column[row], list) else [column[row]]
                keys += [f"{name}={value}" for value in map(_spelled, values) if value]
            starts[first + row + 1] = len(keys)
        return Occurrences(Strings.of(keys), starts)


def _spelled(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip().casefold()


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InputError(f"Cannot use the pattern {pattern}: {reason}. Patterns follow RE2's syntax.") from error


def _occurrences(names: list[str], found: list[np.ndarray], text_count: int) -> Occurrences:
    """Put in order the matches of each name, which are given as the numbers of their texts."""
    texts = np.concatenate(found)
    order = np.argsort(texts, kind="stable")
    units = np.repeat(np.arange(len(names), dtype=np.int32), [len(each) for each in found])[order]
    return Occurrences(Strings.of(names), np.searchsorted(texts[order], np.arange(text_count + 1)), units)
