"""The words of texts that were analysed in partitions, numbered as if they had been analysed in one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textlode.analysis.stream import most_frequent_words
from textlode.documents.partitions import ByPartition, Partitions
from textlode.kernels.strings import Strings, StringTable
from textlode.vectors.batch import AnalyzedTexts
from textlode.vectors.features import WordGrams, packed


class _Survey(NamedTuple):
    """One partition's words. Each array has a value a word."""

    words: Strings
    terms: Strings
    is_stop: np.ndarray
    counts: np.ndarray
    places: np.ndarray  # of its first token, among the tokens of all the partitions


@dataclass
class MergedVocabulary:
    """Words and terms are numbered by first appearance, reading one field of all the documents after another.

    A word that has different terms in different languages is listed once for each.
    """

    words: list[str]
    is_stop: np.ndarray
    word_counts: np.ndarray
    first_places: np.ndarray  # for each word, how many tokens come before its first
    term_of_word: np.ndarray
    terms: StringTable

    @classmethod
    def of(cls, batches: Partitions) -> "MergedVocabulary":
        """The partitions are each an ``AnalyzedTexts``."""
        own = list(batches.each(_tokens_by_field))
        tokens = np.zeros((max(map(len, own)), len(own)), np.int64)
        for partition, sizes in enumerate(own):
            tokens[: len(sizes), partition] = sizes
        starts = (tokens.cumsum() - tokens.ravel()).reshape(tokens.shape)
        return cls._merged(batches.each(_survey, ByPartition(list(starts.T))))

    @classmethod
    def _merged(cls, surveys: Iterable[_Survey]) -> "MergedVocabulary":
        words, terms, pairs = StringTable(), StringTable(), StringTable()
        counts, places, is_stop = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.bool_)
        for survey in surveys:
            own = np.column_stack([words.add(survey.words), terms.add(survey.terms)])
            numbers = pairs.add(packed(own.ravel(), len(own), 2))
            counts, is_stop = _with_room(counts, len(pairs)), _with_room(is_stop, len(pairs))
            places = _with_room(places, len(pairs), np.iinfo(np.int64).max)
            np.add.at(counts, numbers, survey.counts)
            np.minimum.at(places, numbers, survey.places)
            is_stop[numbers[survey.is_stop]] = True
        order, ordered = np.argsort(places[: len(pairs)], kind="stable"), StringTable()
        word_numbers, term_numbers = WordGrams(2).terms(pairs.strings)[order].T
        renumbered = ordered.add(terms.strings.take(term_numbers))
        spellings = words.strings.take(word_numbers).tolist()
        return cls(spellings, is_stop[order], counts[order], places[order], renumbered, ordered)

    def display_numbers(self) -> np.ndarray:
        return most_frequent_words(self.term_of_word, self.word_counts, len(self.terms))


def _field_starts(batch: AnalyzedTexts) -> np.ndarray:
    return batch.stream.starts[np.arange(len(batch.texts.weights) + 1) * len(batch.texts)]


def _tokens_by_field(batch: AnalyzedTexts) -> np.ndarray:
    return np.diff(_field_starts(batch))


def _survey(batch: AnalyzedTexts, starts: np.ndarray) -> _Survey:
    """``starts`` has the place of this partition's first token in each field."""
    stream, own = batch.stream, _field_starts(batch)
    firsts = np.searchsorted(np.maximum.accumulate(stream.word_ids), np.arange(len(stream.words), dtype=np.int32))
    fields = np.searchsorted(own, firsts, "right") - 1
    terms = stream.terms.strings.take(stream.term_of_word)
    places = firsts - own[fields] + starts[fields]
    return _Survey(Strings.of(stream.words), terms, stream.is_stop, stream.word_counts(), places)


def counted_keys(partitions: Iterator[tuple[StringTable, np.ndarray]]) -> tuple[StringTable, np.ndarray]:
    """The keys of several partitions, each with the sum of its counts. They are added to the first one's table."""
    table, totals = next(partitions)
    for keys, counts in partitions:
        numbers = table.add(keys.strings)
        totals = _with_room(totals, len(table))
        totals[numbers] += counts
    return table, totals[: len(table)]


def _with_room(values: np.ndarray, size: int, fill: int = 0) -> np.ndarray:
    """At least ``size`` values. They double, so that thousands of partitions do not each copy all of them."""
    if size <= len(values):
        return values
    return np.pad(values, (0, max(size - len(values), len(values))), constant_values=fill)
