"""The terms of documents that a search learns from, made again from their stored text."""

from typing import NamedTuple

import numpy as np

from textlode.analysis.lines import normalized
from textlode.analysis.stream import most_frequent_words
from textlode.analysis.tokenizer import Splitter
from textlode.index import forms
from textlode.index.languages import Language, languages_of
from textlode.index.snapshot import Snapshot
from textlode.index.words import NewWords
from textlode.kernels.strings import Strings

_MOST_CHARACTERS = 100_000  # that are read from a field


class TermCounts(NamedTuple):
    """``owners``, ``numbers`` and ``counts`` have a place for each term of each document."""

    terms: Strings
    words: list[str]  # each term's commonest
    owners: np.ndarray
    numbers: np.ndarray
    counts: np.ndarray


def term_counts(snapshot: Snapshot, docs: np.ndarray) -> TermCounts:
    """Stop words are left out, unless there are no others."""
    rows = [(place, *own) for place, doc in enumerate(docs.tolist()) for own in snapshot.texts(doc)]
    owners, repeats = np.array([row[0] for row in rows], int), np.array([row[2] for row in rows], int)
    texts = Strings.of([row[1][:_MOST_CHARACTERS] for row in rows])
    splitter = Splitter(len(texts.data))
    tokens, starts, _ = splitter.split_for_index(texts, np.array([*map(snapshot.language, docs[owners])], np.uint8))
    frequencies = np.bincount(tokens, minlength=len(splitter.words))
    found = NewWords(splitter.words.strings, frequencies, snapshot.analyzer)
    words, languages = normalized(forms.joined(found.spellings)), languages_of(found.terms.strings)[found.term_of_token]
    stops = {own: Language(snapshot.analyzer, own).analyzer.stop_words for own in set(languages.tolist())}
    is_stop = np.array([word in stops[own] for word, own in zip(words, languages.tolist(), strict=True)], np.bool_)
    kept = ~is_stop[tokens] | is_stop.all()
    text_of_token = np.repeat(np.arange(len(texts)), np.diff(starts))[kept]
    pairs, places = np.unique(owners[text_of_token] << 32 | found.term_of_token[tokens[kept]], return_inverse=True)
    shown = most_frequent_words(found.term_of_token, found.counts, len(found.terms))
    counts = np.bincount(places, repeats[text_of_token])
    return TermCounts(found.terms.strings, [words[own] for own in shown], pairs >> 32, pairs & 0xFFFFFFFF, counts)
