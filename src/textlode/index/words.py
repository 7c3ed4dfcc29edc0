"""A segment's words as they were spelt, in the order of their terms. Wildcards and misspellings match these."""

import numpy as np

from textlode.analysis import Analyzer, folding
from textlode.analysis.lines import changed, changed_at, from_lines, normalized, unusual
from textlode.core.lazy import on_demand
from textlode.index import forms
from textlode.index.aliases import find_aliases
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.languages import Language
from textlode.kernels.strings import Strings, StringTable


def _prefixed(prefix: str, words: Strings) -> Strings:
    choice = np.zeros(2 * len(words), np.int64)
    choice[1::2] = np.arange(1, len(words) + 1)
    parts = Strings.concatenate([Strings.of([prefix]), words]).take(choice)
    return Strings(parts.data, parts.offsets[::2].copy())


class NewWords:
    """The terms of the tokens that ``Splitter.split_for_index`` has numbered. Each distinct word is stemmed once."""

    def __init__(self, tokens: Strings, counts: np.ndarray, analyzer: Analyzer) -> None:
        """``counts`` says how often each token stands. A term's commoner forms come first, and so take fewer bits."""
        self.spellings, languages, codes = forms.unmarked(tokens)
        hosts, aliases = find_aliases(self.spellings, languages, codes, analyzer)
        if len(hosts):  # They follow the tokens. Each has its word's code, as it was not typed by itself.
            self.spellings, codes = Strings.concatenate([self.spellings, aliases]), np.append(codes, codes[hosts] - 1)
            languages, counts = np.append(languages, languages[hosts]), np.append(counts, counts[hosts])
        self.terms, self._analyzer, self.counts = StringTable(), analyzer, counts
        self.term_of_token = np.empty(len(codes), np.int32)
        self._joined = forms.joined(self.spellings)
        present = np.flatnonzero(np.bincount(languages)).tolist()
        for number in present:
            own = np.flatnonzero(languages == number)
            words = self._joined.take(own) if present[1:] else self._joined
            self.term_of_token[own] = self._add_terms(words, Language(analyzer, number))
        self.firsts = np.cumulative_sum(np.bincount(self.term_of_token), include_initial=True)
        self._order, entries = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
        common_first = np.argsort(-np.frexp(counts)[1].astype(np.int8), kind="stable")
        forms.number_forms(common_first, self.term_of_token, codes, self.firsts, self._order, entries)
        self.codes = codes[self._order]
        self.entries = np.zeros((2, len(tokens)), np.int64)  # each token's own, and its alias's
        self.entries[0], self.entries[1, hosts] = entries[: len(tokens)], entries[len(tokens) :]
        self.entries[0, hosts] |= forms.HAS_ALIAS

    def _add_terms(self, words: Strings, language: Language) -> np.ndarray:
        (plain, places), distinct = language.analyzer.plain_terms(words), StringTable()
        numbers = distinct.add(words.take(places))
        stems = plain.replacing(places, changed(normalized(distinct.strings), language.stems).take(numbers))
        return self.terms.add(_prefixed(language.tag, stems) if language.tag else stems)

    def write(self, contents: Contents) -> None:
        spellings = self.spellings.take(self._order)
        contents.put_strings("words", spellings)
        contents.put("words.forms", np.diff(self.firsts).astype(np.int32), compress=True)
        contents.put("words.counts", self.counts[self._order].astype(np.int32), compress=True)
        others = unusual(spellings)
        joined = self._joined.take(self._order[others])
        bare = folding.fold_accents if self._analyzer.fold_accents else str
        keys = from_lines("\n".join([*changed_at(normalized(joined), range(len(joined)), bare), ""]))
        differing = np.flatnonzero(~keys.equals(joined))
        contents.put("words.unusual", others[differing].astype(np.int32), compress=True)
        contents.put_strings("words.folded", keys.take(differing))


class StoredWords:
    """Those of a segment on disk, with deleted documents counted."""

    def __init__(self, file: ArrayFile) -> None:
        self._file = file

    @on_demand
    def spellings(self) -> Strings:
        return self._file.strings("words")

    @on_demand
    def counts(self) -> np.ndarray:
        return self._file.array("words.counts")

    @on_demand
    def firsts(self) -> np.ndarray:
        """Each term's first word, with the end last."""
        return np.cumulative_sum(self._file.array("words.forms"), dtype=np.int64, include_initial=True)

    @on_demand
    def folded(self) -> Strings:
        """The keys of the words that have capitals, accents or variant letters outside ASCII."""
        return self._file.strings("words.folded")

    def keys(self) -> Strings:
        """Each word joined, with its case and accents folded."""
        keys, others = forms.joined(self.spellings), self._file.array("words.unusual")
        if not len(others):
            return keys
        return keys.replacing(others, self.folded)
